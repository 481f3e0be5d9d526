"""The Sandbox page's dials, and its reading of the result."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from cml_app import navigation
from cml_app.runtime.cache import cached
from cml_app.session import datasets
from cml_app.session.dependence import tested
from cml_app.ui import controls
from cml_app.ui.text import bold
from cml_core._text import count, listing
from cml_core.data.simulation import PAIRS, Dials, Truth
from cml_core.inspection._dependencies import EXPLAINED, UNEXPLAINED
from cml_core.inspection._sandbox import planted_and_found

_PREVALENCES = (0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.02)
_RARITY = "The share of people who have each hobby."
_SLIDERS = {
    "shared": ("Shared feature", 0.25, "%.2f", "How strongly age drives both gardening and bridge."),
    "coupling": ("Direct coupling", 0.25, "%.2f", "The log odds ratio of the pairs that attract and repel."),
    "noise": ("Noise", 0.02, "percent", "The share of labels that are recorded the wrong way round."),
    "rows": ("People", 100, "%d", "The number of rows."),
}


def draw_dials() -> Dials:
    """Turning one makes the sandbox every page's data, unless the visitor is working on their own."""
    before, defaults = st.session_state.get("_dials_drawn"), Dials()
    shared, coupling, rarity, noise, rows, last = st.columns([3, 3, 3, 3, 3, 2], gap="medium")
    with rarity:
        shares = sorted({*_PREVALENCES, datasets.dials().prevalence}, reverse=True)
        titles = {share: f"{100 * share:g}%" for share in shares}
        controls.steps(
            "Rarity", titles, key="sim.prevalence", default=datasets.dials().prevalence, help=_RARITY
        )
    for column, name in zip((shared, coupling, noise, rows), _SLIDERS, strict=True):
        label, step, style, meaning = _SLIDERS[name]
        with column:
            options = {"step": step, "format": style, "help": meaning, "default": getattr(defaults, name)}
            controls.slider(label, *datasets.SANDBOX_RANGES[name], key=f"sim.{name}", **options)
    with last:
        controls.number("Seed", *datasets.SANDBOX_RANGES["seed"], key="sim.seed", default=0)
    dials = st.session_state["_dials_drawn"] = datasets.dials()
    if before not in (None, dials) and not datasets.is_upload():
        datasets.use(datasets.SANDBOX)
    return dials


def table(dials: Dials) -> pd.DataFrame:
    return tested(datasets.simulated(dials)).table(Truth(dials))


@cached
def figure(dials: Dials) -> go.Figure:
    return planted_and_found(dials, table(dials).set_index(["a", "b"]).loc[list(PAIRS.values())])


@cached
def finding(dials: Dials) -> str:
    truth, pairs = Truth(dials), table(dials)
    relation = pd.Series([truth.relation(a, b) for a, b in zip(pairs.a, pairs.b, strict=True)], pairs.index)
    coupled, flagged = relation.isin(["attract", "repel"]), pairs.verdict == UNEXPLAINED
    alarms = int((flagged & ~coupled).sum())
    others = f"{count(alarms, 'false alarm') if alarms else 'no false alarm'} among the {(~coupled).sum()}"
    if coupled.any():
        found = bold(f"finds {(flagged & coupled).sum()} of the {coupled.sum()} coupled pairs")
        text = f"Given the features, the test {found}, with {others} others."
    else:
        text = f"No pair is coupled. Given the features, the test raises {others} pairs."
    names = listing(PAIRS["shared feature"]).capitalize()
    for pair in pairs[relation == "shared feature"].itertuples():
        outcome = {EXPLAINED: "rightly", UNEXPLAINED: "wrongly"}.get(pair.verdict)
        verdict = f"are {outcome} called" if outcome else "get the verdict"
        text += f" {names} correlate at {pair.phi:+z.2f} through age, and {verdict} “{pair.verdict}”."
    return text


def ways_on() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Take this data to", width="content")
        for name in ("dependencies", "joint_tables", "mean_field", "compare"):
            info = navigation.PAGES[name]
            if st.button(info.title, key=f"sandbox-to-{name}", icon=f":material/{info.icon}:"):
                datasets.use(datasets.SANDBOX)
                st.switch_page(navigation.page(name))
