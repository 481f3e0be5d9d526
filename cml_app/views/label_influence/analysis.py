"""The page's cached results, and the cell of the coefficients that it explains."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import streamlit as st

from cml_app.runtime.cache import cached
from cml_app.session import datasets, url_state
from cml_app.session.holdout import HoldoutSplit
from cml_app.ui import controls
from cml_app.ui.pickers import Row
from cml_app.views import inside
from cml_app.views.inside import Fit
from cml_core.evaluation import score
from cml_core.inspection._influence.coefficients import Influence, Inputs, influence

Cell = tuple[int, int]
"""The positions of the evidence and of the target."""

_NEIGHBOURS = (1, 2, 3, 5, 10, 15, 20, 30, 50, 100)
_WEIGHTINGS = {"uniform": "Equal", "distance": "1 / distance"}


@dataclass(frozen=True)
class Settings:
    n_neighbors: int
    weights: str

    def fit(self, study: HoldoutSplit, method: str) -> Fit:
        return inside.chosen_fit(study, method, n_neighbors=self.n_neighbors, weights=self.weights)


def neighbour_control(study: HoldoutSplit, method: str) -> int:
    """It starts from the visitor's parameter, and offers no more neighbours than there are."""
    most = len(study.train.labels) - 1
    own = min(inside.chosen_value(method, "n_neighbors"), most)
    options = sorted({own, *(k for k in _NEIGHBOURS if k <= most)})
    return controls.steps("Neighbours k", options, key="li.k", default=own)


def weighting_control(method: str) -> str:
    help = (
        "Equal: the evidence for a label is the share of the neighbours that have it. 1 / distance: each "
        "neighbour adds 1 / distance if it has the label, and takes that away if not."
    )
    own = inside.chosen_value(method, "weights")
    return controls.segments("Weighting", _WEIGHTINGS, key="li.weights", default=own, help=help)


@cached(slow="Working out the intervals")
def _standard_errors(fit: Fit) -> np.ndarray:
    return fit.model.standard_errors()


def coefficients(fit: Fit, unit: str = "spread") -> Influence:
    return influence(fit.model, unit, _standard_errors(fit))


@cached(slow="Finding neighbours")
def _held_out_inputs(fit: Fit) -> Inputs:
    return Inputs.of(fit.model, fit.test.features)


def inputs(fit: Fit, row: Row) -> Inputs:
    return (
        Inputs.of(fit.model, row.features)
        if row.position is None
        else _held_out_inputs(fit).take(row.position)
    )


@cached
def held_out_scores(fit: Fit) -> pd.Series:
    probabilities = inside.held_out_probabilities(fit)
    return pd.Series(dict(score(fit.test.labels, probabilities > 0.5, probabilities)))


def set_cell(evidence: str, target: str) -> None:
    """Off the diagonal it is the pair that all pages share. A label paired with itself is this page's own."""
    url_state.put("li.self", target if evidence == target else None)
    if evidence != target:
        datasets.set_pair(evidence, target)
    elif url_state.get("a") == target:
        datasets.set_pair(url_state.get("b") or target, target)
    else:
        url_state.put("b", target)


def read_cell(fit: Fit) -> Cell:
    """Until the visitor chooses, it is the surest coefficient between two labels."""
    names = fit.names
    if len(names) == 1:
        return 0, 0
    if not {url_state.get("a"), url_state.get("b")} & set(names):
        set_cell(*(names[label] for label in coefficients(fit).strongest()))
    target = controls.read_choice("b", names, next(name for name in names if name != url_state.get("a")))
    evidence = controls.read_choice("a", [name for name in names if name != target])
    return names.index(target if url_state.get("li.self") == target else evidence), names.index(target)


def label_picker(title: str, names: Sequence[str], cell: Cell, side: int) -> None:
    """A select box for one side of the cell: 0 is the evidence and 1 the target."""
    key, ends = ("li.evidence", "li.target")[side], [names[label] for label in cell]

    def choose() -> None:
        ends[side] = st.session_state[key]
        set_cell(*ends)

    controls.tie(key, ends[side])
    st.selectbox(title, names, key=key, on_change=choose)


def warm(study: HoldoutSplit) -> None:
    fit = Fit(study.train, study.test, "iblr")
    coefficients(fit)
    _held_out_inputs(fit)
