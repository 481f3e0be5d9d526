from functools import partial
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from cml_app import navigation
from cml_app.runtime.cache import cached
from cml_app.session import datasets
from cml_app.ui import controls, widgets
from cml_app.ui.network_tables import PAIR_COLUMNS
from cml_app.ui.text import MARKDOWN
from cml_core.data import Dataset, Dials
from cml_core.inspection import Sandbox, sandbox

_PREVALENCES = (0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.02)
_RARITY = "The share of people who have each hobby."
_SLIDERS = {
    "shared": ("Shared feature", 0.25, "%.2f", "How strongly age drives both gardening and bridge."),
    "coupling": ("Direct coupling", 0.25, "%.2f", "The log odds ratio of the pairs that attract and repel."),
    "hidden": ("Hidden cause", 0.25, "%.2f", "How strongly something in no column drives several hobbies."),
    "reach": ("Its hobbies", 1, "%d", "How many hobbies the hidden cause drives, from baking and chess on."),
    "noise": ("Noise", 0.02, "percent", "The share of labels that are recorded the wrong way round."),
    "rows": ("People", 100, "%d", "The number of rows."),
}


@cached(slow="Fitting the label network")
def _tested(dials: Dials) -> tuple[Sandbox, go.Figure]:
    result = sandbox(dials)
    return result, result.plot()


def warm(data: Dataset) -> None:
    _tested(Dials())


def _use_the_sandbox() -> None:
    """Make the sandbox every page's data when a dial turns, unless the visitor is working on their own."""
    if not datasets.is_upload():
        datasets.use(datasets.SANDBOX)


def _draw_dials(dials: Dials) -> None:
    """Let the dials wrap, since on a phone columns would push the chart off the screen."""
    ranges = datasets.SANDBOX_RANGES
    common: dict[str, Any] = {"on_change": _use_the_sandbox, "width": 115}

    def slider(name: str) -> None:
        label, step, style, meaning = _SLIDERS[name]
        options = {"step": step, "format": style, "help": meaning, "default": getattr(dials, name)}
        controls.slider(label, *ranges[name], key=f"sim.{name}", **options | common)

    shares = {p: f"{100 * p:g}%" for p in sorted({*_PREVALENCES, dials.prevalence}, reverse=True)}
    with st.container(horizontal=True):
        slider("shared")
        slider("coupling")
        slider("hidden")
        slider("reach")
        controls.steps(
            "Rarity", shares, key="sim.prevalence", default=dials.prevalence, help=_RARITY, **common
        )
        slider("noise")
        slider("rows")
        controls.number("Seed", *ranges["seed"], key="sim.seed", default=0, **common)


def _ways_on() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Take this data to", width="content")
        for name in ("dependencies", "joint_tables", "mean_field", "compare"):
            info = navigation.PAGES[name]
            if st.button(info.title, key=f"sandbox-to-{name}", icon=f":material/{info.icon}:"):
                datasets.use(datasets.SANDBOX)
                st.switch_page(navigation.page(name))


def _table(result: Sandbox) -> None:
    widgets.table(
        result.frame(), key="sandbox-pairs", column_config=PAIR_COLUMNS, column_order=list(PAIR_COLUMNS)
    )


def show() -> None:
    dials = datasets.dials()
    _draw_dials(dials)
    result, figure = _tested(dials)
    widgets.sentence(result.summary(MARKDOWN))
    widgets.chart(figure, key="sandbox", reading=result.caption)
    if controls.is_shown("data"):
        _ways_on()
    controls.section(
        "Every pair, beside its truth", partial(_table, result), key="pairs", icon=":material/table:"
    )
    widgets.python(
        "from cml_core import inspection\n"
        "from cml_core.data.simulation import Dials\n"
        f"result = inspection.sandbox({dials})\n"
        "figure = result.plot()",
        load=False,
    )
