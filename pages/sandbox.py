from functools import partial

import plotly.graph_objects as go
import streamlit as st

from cml_app import navigation
from cml_app.runtime.cache import cached
from cml_app.session import datasets
from cml_app.session.dependence import PAIR_COLUMNS
from cml_app.ui import controls, widgets
from cml_app.ui.text import MARKDOWN
from cml_core.data import Dataset
from cml_core.data.simulation import Dials
from cml_core.inspection._sandbox import Sandbox, sandbox

_PREVALENCES = (0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.02)
_RARITY = "The share of people who have each hobby."
_SLIDERS = {
    "shared": ("Shared feature", 0.25, "%.2f", "How strongly age drives both gardening and bridge."),
    "coupling": ("Direct coupling", 0.25, "%.2f", "The log odds ratio of the pairs that attract and repel."),
    "noise": ("Noise", 0.02, "percent", "The share of labels that are recorded the wrong way round."),
    "rows": ("People", 100, "%d", "The number of rows."),
}


@cached(slow="Testing every pair")
def _tested(dials: Dials) -> tuple[Sandbox, go.Figure]:
    result = sandbox(dials)
    return result, result.plot()


def warm(data: Dataset) -> None:
    _tested(Dials())


def _use_the_sandbox() -> None:
    """Turning a dial makes the sandbox every page's data, unless the visitor is working on their own."""
    if not datasets.is_upload():
        datasets.use(datasets.SANDBOX)


def _draw_dials(dials: Dials) -> None:
    shared, coupling, rarity, noise, rows, last = st.columns([3, 3, 3, 3, 3, 2], gap="medium")
    ranges, turned = datasets.SANDBOX_RANGES, _use_the_sandbox
    with rarity:
        shares = {p: f"{100 * p:g}%" for p in sorted({*_PREVALENCES, dials.prevalence}, reverse=True)}
        key = "sim.prevalence"
        controls.steps("Rarity", shares, key=key, default=dials.prevalence, help=_RARITY, on_change=turned)
    for column, name in zip((shared, coupling, noise, rows), _SLIDERS, strict=True):
        label, step, style, meaning = _SLIDERS[name]
        with column:
            options = {"step": step, "format": style, "help": meaning, "default": getattr(dials, name)}
            controls.slider(label, *ranges[name], key=f"sim.{name}", on_change=turned, **options)
    with last:
        controls.number("Seed", *ranges["seed"], key="sim.seed", default=0, on_change=turned)


def _ways_on() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Take this data to", width="content")
        for name in ("dependencies", "joint_tables", "mean_field", "compare"):
            info = navigation.PAGES[name]
            if st.button(info.title, key=f"sandbox-to-{name}", icon=f":material/{info.icon}:"):
                datasets.use(datasets.SANDBOX)
                st.switch_page(navigation.page(name))


def show() -> None:
    dials = datasets.dials()
    _draw_dials(dials)
    result, figure = _tested(dials)
    widgets.sentence(result.summary(MARKDOWN))
    widgets.chart(
        figure,
        key="sandbox",
        reading="Each line is one simulated pair of hobbies. Bars are estimates, with a 95% interval on the "
        "right; green triangles are the truth.",
    )
    if controls.is_shown("data"):
        _ways_on()
    table = partial(widgets.table, result.frame(), key="sandbox-pairs", column_config=PAIR_COLUMNS)
    controls.section("Every pair, beside its truth", table, key="pairs", icon=":material/table:")
    widgets.python(
        "from cml_core import inspection\n"
        "from cml_core.data.simulation import Dials\n"
        f"result = inspection.sandbox({dials})\n"
        "figure = result.plot()",
        load=False,
    )
