import plotly.graph_objects as go
import streamlit as st

from cml_app import navigation, server
from cml_app.runtime.cache import cached
from cml_app.session import datasets
from cml_app.ui import controls, keeping, widgets
from cml_app.ui.text import MARKDOWN
from cml_core.data import Dataset
from cml_core.inspection import age_groups

_GROUPINGS = {1: "All together", 5: "With others of their age"}


@cached
def _demonstration(groups: int) -> tuple[str, go.Figure, str]:
    result = age_groups(datasets.sample(datasets.SIMULATED_SAMPLE), groups)
    return result.summary(MARKDOWN), result.plot(), result.caption


def warm(data: Dataset) -> None:
    for groups in _GROUPINGS:
        _demonstration(groups)


def show() -> None:
    st.html(
        '<div class="page-title"><h1>When labels come together</h1>'
        "<p>A song has several moods, a gene several functions. See how labels depend on each other, "
        "and what a classifier can do with that.</p></div>"
    )
    keeping.recent_work()
    demonstration, lessons = st.columns([10, 9], gap="large")

    with demonstration:
        groups = controls.segments("Compare 600 simulated people", _GROUPINGS, key="ages")
        sentence, figure, caption = _demonstration(groups)
        widgets.sentence(sentence)
        widgets.chart(figure, key="hobbies-by-age", reading=caption)

    # Only now, so that a server that has just started shows the chart while it loads the rest.
    server.load_libraries()
    from cml_app.lessons import panel

    with lessons:
        panel.lesson_list()
        st.caption("About five minutes each: predict, try, see why. Your own data stays as it is.")
        st.subheader("Or analyse a file", anchor=False)
        if st.button(
            "Upload ARFF, CSV or Excel", key="start-upload", icon=":material/upload:", type="primary"
        ):
            st.switch_page(navigation.page("data"))
