import streamlit as st

from cml_app.ui import controls, widgets
from cml_app.views import decoders
from cml_core.inspection._decoders.decoders import DECODERS


def show() -> None:
    left, right = st.columns(2, gap="large")
    with left:
        examples = {"pets": "One pet each (simulated)", "digits": "Partly hidden digits"}
        example = controls.segments("Example", examples, key="dec.example")
    with right:
        if example == "pets":
            label = "Owners with a cat (the rest divide equally between dog and fish)"
            dial = controls.slider(label, 40, 90, key="dec.cats", default=40, step=5, format="%d%%")
            data = f"exclusive_pets({dial / 100})"
        else:
            dial = controls.slider(
                "Rows of pixels that the model sees, from the top", 1, 8, key="dec.pixels", default=1
            )
            data = f"top_of_image(load_sample('digits'), {dial})"

    result = decoders.contest(example, dial)
    widgets.sentence(decoders.finding(result))
    widgets.chart(
        decoders.figure(example, dial),
        key="two-decoders",
        reading="One fitted label-powerset model, read in two ways, on held-out rows. Lower is better.",
    )
    st.markdown(decoders.example_row(result))
    left, right = st.columns(2, gap="large")
    left.latex(r"\text{Each label by itself: } \hat y_i = [\,P(y_i = 1 \mid x) > 1/2\,]")
    right.latex(r"\text{The likeliest set: } \hat y = \arg\max_y P(y \mid x)")

    with st.expander("The figures", icon=":material/table:"):
        widgets.table(
            result.losses.rename(index=DECODERS).rename_axis("decoder"), key="two-decoders", index=True
        )
    widgets.python(
        "from cml_core import make_model, score\n"
        + ("" if example == "pets" else "from cml_core.data import load_sample\n")
        + f"from cml_core.insight.decoders import {data.partition('(')[0]}\n"
        f"data = {data}\n"
        "train, test = data.take(slice(600)), data.take(slice(600, None))\n"
        "scores = {}\n"
        "for loss in ('hamming', 'subset'):\n"
        "    model = make_model('lp', loss=loss, random_state=0).fit(train.features, train.labels)\n"
        "    scores[loss] = score(test.labels, model.predict(test.features), "
        "model.predict_proba(test.features))",
        load=False,
    )
