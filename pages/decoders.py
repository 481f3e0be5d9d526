import streamlit as st

from cml_app.ui import controls, inside, widgets
from cml_app.ui.text import MARKDOWN


def show() -> None:
    left, right = st.columns(2, gap="large")
    with left:
        examples = {"pets": "One pet each (simulated)", "digits": "Partly hidden digits"}
        example = controls.segments("Example", examples, key="dec.example")
    with right:
        if example == "pets":
            label = "Owners with a cat (the rest divide equally between dog and fish)"
            dial = controls.slider(label, 40, 90, key="dec.cats", default=40, step=5, format="%d%%")
            imports = "inspection"
            data = f"exclusive_pets({dial / 100})"
        else:
            label = "Rows of pixels that the model sees, from the top"
            dial = controls.slider(label, 1, 8, key="dec.pixels", default=1)
            imports = "inspection, load_sample"
            data = f"top_of_image(load_sample('digits'), {dial})"

    result = inside.two_decoders(example, dial)
    inside.sentence(result)
    inside.chart(result, "two-decoders")
    st.markdown(result.example(MARKDOWN))
    st.markdown(r"Each label by itself: $\hat y_i = [\,P(y_i = 1 \mid x) > 1/2\,]$")
    st.markdown(r"The likeliest set: $\hat y = \arg\max_y P(y \mid x)$")
    inside.figures(result, "two-decoders", index=True)
    widgets.python(
        f"from cml_core import {imports}\nresult = inspection.decoders(inspection.{data})\n"
        "print(result.summary())\nresult.plot()",
        load=False,
    )
