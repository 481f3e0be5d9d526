"""What the pages inside a model share: the model, its tables for a row, and what is known of that row."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from cml_app.runtime.cache import cached
from cml_app.session import datasets, method_choice
from cml_app.session.holdout import HoldoutSplit, fitted, model_code
from cml_app.ui import controls, widgets
from cml_app.ui.pickers import Row
from cml_core._plotting.label_dots import Facts
from cml_core.data import Dataset
from cml_core.inference import Tables
from cml_core.inspection._joint_tables.pair_tables import vary_feature
from cml_core.methods import METHODS, make_model

WITH_TABLES = ("cmm", "cmm_plus")
# These act after the tables or the coefficients are fitted, so changing them must not refit those.
_AFTERWARDS = {"cmm": ("weight", "inference"), "cmm_plus": ("loss",)}
_NOT_APPLIED = ("bags", "threshold")
_LABEL_COUNTS = (14, 20, 30, 60)


@dataclass(frozen=True)
class Fit:
    """A method on a study's split, as something that `@cached` can take."""

    train: Dataset
    test: Dataset
    method: str
    parameters: dict[str, Any] = field(default_factory=dict)

    @property
    def model(self) -> Any:
        return fitted(self.train, self.method, self.parameters)

    @property
    def names(self) -> list[str]:
        return list(self.train.labels.columns)

    @property
    def code(self) -> str:
        """The Python expression for `model`."""
        return model_code(self.train, self.method, self.parameters)


def chosen_fit(study: HoldoutSplit, method: str, **overrides: Any) -> Fit:
    """With the visitor's parameters, and then those of `overrides` that the method has."""
    defaults = {parameter.name: parameter.default for parameter in METHODS[method].parameters}
    left_out = (*_NOT_APPLIED, *_AFTERWARDS.get(method, ()))
    parameters = {
        name: value
        for name, value in (method_choice.parameters(method) | overrides).items()
        if name in defaults and name not in left_out and value != defaults[name]
    }
    return Fit(study.train, study.test, method, parameters)


def chosen_value(method: str, name: str) -> Any:
    """A parameter as the visitor has it on the Methods page."""
    return method_choice.parameters(method).get(name, getattr(make_model(method), name, None))


def method_title(method: str, *, short: bool = False) -> str:
    info = METHODS[method]
    if short:
        return info.short_name + " (extension)" * info.extension
    return info.name + " (this project's extension)" * info.extension


def model_picker(methods: tuple[str, ...]) -> str:
    titles = {method: method_title(method, short=True) for method in methods}
    help = "CMM is the paper's composite marginal model. CMM+ is this project's extension of it."
    return controls.select("Model", titles, key="mf.model", help=help)


@cached(slow="Reading the tables")
def held_out_tables(fit: Fit) -> Tables:
    return fit.model.tables(fit.test.features)


@cached
def tables_for(fit: Fit, features: pd.DataFrame) -> Tables:
    return fit.model.tables(features)


def row_tables(fit: Fit, row: Row) -> Tables:
    return (
        tables_for(fit, row.features) if row.position is None else held_out_tables(fit).take([row.position])
    )


@cached(slow="Predicting")
def held_out_probabilities(fit: Fit) -> np.ndarray:
    return fit.model.predict_proba(fit.test.features)


def row_probabilities(fit: Fit, row: Row) -> np.ndarray:
    if row.position is None:
        return fit.model.predict_proba(row.features)[0]
    return held_out_probabilities(fit)[row.position]


def true_tables(names: list[str], row: Row, moved: tuple[str, Any] | None = None) -> np.ndarray | None:
    """The simulator's P(y_i=a, y_j=b | x) at [i, j, a, b], if the data is simulated and the row complete.

    `moved` is a feature and the value to give it.
    """
    if (truth := datasets.truth()) is None:
        return None
    features = row.features if moved is None else vary_feature(row.features, moved[0], [moved[1]])
    tables = truth.select_labels(names).tables(features)[0]
    return None if np.isnan(tables).any() else tables


def facts(names: list[str], row: Row) -> Facts:
    tables = true_tables(names, row)
    return Facts(row.labels, None if tables is None else np.diag(tables[..., 1, 1]))


def fit_note(fit: Fit) -> None:
    """What the visitor might take for granted about the model, and should not."""
    notes = []
    if METHODS[fit.method].extension:
        notes.append(
            f"{METHODS[fit.method].short_name} is this project's extension, and is in neither paper."
        )
    if fit.method in WITH_TABLES:
        kept, pairs = len(fit.model.pairs_), len(fit.names) * (len(fit.names) - 1) // 2
        if kept < pairs:
            notes.append(
                f"Only the {kept:,} most dependent of {pairs:,} pairs have a table; "
                "**Pairs kept** on the Joint tables page shows which."
            )
    if set(method_choice.parameters(fit.method)) & set(_NOT_APPLIED):
        notes.append("This page shows one model, cut at 0.5; your bags and threshold are not applied.")
    if notes:
        st.caption(" ".join(notes))


def python(study: HoldoutSplit, fit: Fit, row: Row | None, body: str) -> None:
    """`body` may use `model`, and `row` if there is one."""
    chosen_row = f"row = {row.code}\n" if row else ""
    widgets.python(f"model = {fit.code}\n{chosen_row}{body}", study=study)


def _label_counts(total: int) -> dict[int, str]:
    options = {most: f"{most} labels" for most in _LABEL_COUNTS if most < total}
    return options | ({total: f"All {total}"} if total <= _LABEL_COUNTS[-1] else {})


def read_label_count(total: int) -> int:
    """How many labels a matrix shows."""
    return controls.read_choice("show", _label_counts(total))


def label_count_control(total: int) -> None:
    if total > _LABEL_COUNTS[0]:
        controls.select("Show", _label_counts(total), key="show", width=140)
