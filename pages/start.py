import streamlit as st

from cml_app import navigation
from cml_app.lessons import panel
from cml_app.ui import controls, widgets
from cml_app.views import start


def show() -> None:
    st.html(
        '<div class="page-title"><h1>When labels come together</h1>'
        "<p>A song has several moods, a gene several functions. See how labels depend on each other, "
        "and what a classifier can do with that.</p></div>"
    )
    demonstration, lessons = st.columns([10, 9], gap="large")

    with demonstration:
        groups = controls.segments("Compare 600 simulated people", start.GROUPINGS, key="ages")
        widgets.sentence(start.finding(groups))
        widgets.chart(
            start.figure(groups),
            key="hobbies-by-age",
            reading="Where the two bars differ, the first hobby tells you about the second.",
        )

    with lessons:
        panel.lesson_list()
        st.caption("About five minutes each: predict, try, see why. Your own data stays as it is.")
        st.subheader("Or analyse a file", anchor=False)
        if st.button(
            "Upload ARFF, CSV or Excel", key="start-upload", icon=":material/upload:", type="primary"
        ):
            st.switch_page(navigation.page("data"))
