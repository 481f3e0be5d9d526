"""Saying how much of the data a page works on, and offering more or less."""

import streamlit as st

from cml_app.session import EndOfPage, datasets, holdout, url_state
from cml_app.ui import controls, long_fits
from cml_app.ui.text import bold
from cml_core.data import PATIENCE_SECONDS, Cost, Dataset, Scope
from cml_core.errors import DataError
from cml_core.wording import count, duration

_LEAST_ROWS = 6


def require_features(data: Dataset) -> None:
    """End the page, and say why, if the data has no feature in use."""
    if not data.has_features:
        st.warning(
            f"No feature of {bold(data.name)} is in use, so a model would say the same of every row. "
            "**Dependencies** needs none. To use a column, choose its role on the **Data** page.",
            icon=":material/warning:",
        )
        raise EndOfPage


def current_split() -> holdout.HoldoutSplit:
    """Split the current data, and say what is used. Large data is cut down unless more is asked for."""
    data = datasets.dataset()
    data.require_labelled_rows()
    if len(data.labels) < _LEAST_ROWS:
        raise DataError(
            f"This page fits a model, which takes at least {_LEAST_ROWS} rows with known labels. "
            f"{data.name} has {len(data.labels)}."
        )
    require_features(data)
    whole, usual = holdout.training_scopes(data)
    keys = ("train", "top")
    split = holdout.split(data, holdout.read_scope(whole, usual, keys))
    tested = len(split.test.labels)
    ending = f"; {tested:,} held out"
    if data.test and whole.rows == len(data.labels):
        ending = f"; tested on {count(tested, 'row')} of your test file"
        if tested < len(data.test.labels):
            ending += ", without any that repeat a training row or share its group"
    elif data.test and len(data.test.labels):
        ending += ", since every row of your test file repeats a training row or shares its group"
    size_picker("Trained on", holdout.training_cost(data), whole, usual, keys, ending)
    return split


def size_picker(
    lead: str, cost: Cost, whole: Scope, usual: Scope, keys: tuple[str, str], ending: str = ""
) -> Scope:
    """Draw one line on the rows and labels in use, and the way to others, each with its estimated time."""
    scope = holdout.read_scope(whole, usual, keys)
    is_chosen = any(url_state.get(key) for key in keys)
    long_fits.note_size(keys[0], accepted_seconds=cost(*scope) if is_chosen else 0)

    used = count(scope.rows, "row")
    if scope.rows < whole.rows:
        used = f"a random {scope.rows:,} of {whole.rows:,} rows"
    if scope.labels < whole.labels:
        used += f" and the {scope.labels} most frequent of {whole.labels:,} labels"
    line = f"{lead} {used}{ending}."
    if scope != whole and cost(*whole) > PATIENCE_SECONDS:
        line += f" All would take {duration(cost(*whole))}."
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="scope"):
        st.caption(line, width="content")
        with controls.popover("Change", type="tertiary"):
            titles = {n: f"{n:,} ({duration(cost(n, scope.labels))})" for n in whole.row_choices}
            controls.select("Rows", titles, key=keys[0], default=usual.rows, width=300)
            titles = {n: f"{n:,} ({duration(cost(scope.rows, n))})" for n in whole.label_choices}
            controls.select("Most frequent labels", titles, key=keys[1], default=usual.labels, width=300)
    return scope
