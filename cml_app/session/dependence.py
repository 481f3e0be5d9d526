"""The tests of every pair of labels, which the Dependencies page, its lesson and the report share."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import streamlit as st

from cml_app.runtime.cache import cached
from cml_app.session import holdout
from cml_core.data import Dataset
from cml_core.data.scope import Scope
from cml_core.inspection._dependencies import Dependence, dependencies
from cml_core.inspection._label_models import FOLDS
from cml_core.methods import estimate_seconds, make_model

_PER_LABEL_CELL = 1e-5  # seconds of the direct test
_SIGNED, _SMALL = "%+.2f", "%.2g"
PAIR_COLUMNS = {
    "a": st.column_config.Column("First label"),
    "b": st.column_config.Column("Second label"),
    "reason": st.column_config.Column("Reason"),
    "why": st.column_config.Column("Why"),
    "verdict": st.column_config.Column("Given the features alone"),
    "both": st.column_config.NumberColumn("Rows with both"),
    "expected": st.column_config.NumberColumn("From the features", format="%.1f"),
    "phi": st.column_config.NumberColumn("φ", format=_SIGNED),
    "true_phi": st.column_config.NumberColumn("True φ", format=_SIGNED),
    "phi_q": st.column_config.NumberColumn("q of φ", format=_SMALL),
    "beyond_counts": st.column_config.NumberColumn("Given the number of labels", format=_SIGNED),
    "beyond_counts_q": st.column_config.NumberColumn("q given the number", format=_SMALL),
    "residual": st.column_config.NumberColumn("Given features", format=_SIGNED),
    "true_residual": st.column_config.NumberColumn("True, given features", format=_SIGNED),
    "low": st.column_config.NumberColumn("95% from", format=_SIGNED),
    "high": st.column_config.NumberColumn("95% to", format=_SIGNED),
    "residual_q": st.column_config.NumberColumn("q given features", format=_SMALL),
    "partial": st.column_config.NumberColumn("Given other labels", format=_SIGNED),
    "partial_q": st.column_config.NumberColumn("q given other labels", format=_SMALL),
}


@cached(slow="Testing every pair")
def _fitted(data: Dataset, learner: str, hide: tuple[str, ...], keep_counts: bool | None) -> Dependence:
    return dependencies(data, model=learner, hide=hide, keep_counts=keep_counts)


@cached
def _at_level(
    data: Dataset, learner: str, hide: tuple[str, ...], keep: bool | None, level: float
) -> Dependence:
    return replace(_fitted(data, learner, hide, keep), level=level)


def tested(
    data: Dataset,
    learner: str = "logistic",
    hide: Sequence[str] = (),
    keep_counts: bool | None = None,
    level: float = 0.05,
) -> Dependence:
    """Another false discovery rate refits nothing."""
    result = _fitted(data, learner, tuple(hide), keep_counts)
    return result if level == result.level else _at_level(data, learner, tuple(hide), keep_counts, level)


def seconds_to_test(data: Dataset, rows: int, labels: int, learner: str = "logistic") -> float:
    """A rough cost, for this many of the data's rows and labels."""
    width, model = holdout.width(data), make_model("br", base_learner=learner)
    folds = FOLDS * estimate_seconds(model, rows - rows // FOLDS, width, labels)
    return folds + estimate_seconds(make_model("br"), rows, width, labels) + _PER_LABEL_CELL * rows * labels


def usual_scope(data: Dataset, learner: str = "logistic") -> Scope:
    """Size the data for the page and the report. They wait longer than others: few rows show little."""
    return Scope.of(data).affordable(partial(seconds_to_test, data, learner=learner), seconds=30)
