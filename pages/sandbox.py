import streamlit as st

from cml_app.session.dependence import PAIR_COLUMNS
from cml_app.ui import widgets
from cml_app.views import sandbox


def show() -> None:
    dials = sandbox.draw_dials()
    widgets.sentence(sandbox.finding(dials))
    widgets.chart(
        sandbox.figure(dials),
        key="sandbox",
        reading="Each line is one simulated pair of hobbies. Bars are estimates, with a 95% interval on the "
        "right; green triangles are the truth.",
    )
    sandbox.ways_on()

    with st.expander("Every pair, beside its truth", icon=":material/table:"):
        widgets.table(sandbox.table(dials), key="sandbox-pairs", column_config=PAIR_COLUMNS)
    widgets.python(
        "from cml_core import label_dependencies\n"
        "from cml_core.data.simulation import Dials, simulate\n"
        f"data, truth = simulate({dials})\n"
        "found = label_dependencies(data.features, data.labels, conditional=True)\n"
        "print(found[found.q_value < 0.05], truth.correlations(data.features, conditional=True))",
        load=False,
    )
