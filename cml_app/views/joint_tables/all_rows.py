"""The tabs about the pairs as a whole: whether their tables help, and which have one."""

import numpy as np
import pandas as pd
import streamlit as st

from cml_app.session import datasets, method_choice
from cml_app.ui import controls, pickers, widgets
from cml_app.views import inside
from cml_app.views.inside import Fit
from cml_app.views.joint_tables import analysis, words
from cml_app.views.joint_tables.analysis import Pair
from cml_core._text import count
from cml_core.inspection._joint_tables.figures import pair_matrix
from cml_core.inspection._joint_tables.pair_tables import as_matrix, label_correlations, labels_of_strongest

_BASELINES = {"models": "The labels' own models", "marginals": "The table's own marginals"}
_MARKS = {"better": "▲", "worse": "▼"}


def uses_own_marginals() -> bool:
    return controls.read_choice("jt.baseline", _BASELINES) == "marginals"


def _draw(
    fit: Fit,
    matrix: np.ndarray,
    pair: Pair,
    unit: str,
    *,
    key: str,
    reading: str,
    marks: np.ndarray | None = None,
) -> None:
    shown = labels_of_strongest(matrix, inside.read_label_count(len(fit.names)), pair)
    widgets.chart(
        pair_matrix(matrix, fit.names, shown, pair, unit, marks),
        key=key,
        reading=f"{reading}{words.which(shown, matrix)} Click a pair.",
        on_click=pickers.click_sets_pair([fit.names[label] for label in shown]),
    )


def _named(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    return table.assign(**{end: np.array(names)[table[end]] for end in ("first", "second")})


def gain(fit: Fit, pair: Pair) -> None:
    names, gains = fit.names, analysis.gains(fit, uses_own_marginals())
    widgets.sentence(words.about_gains(gains, names, pair, len(fit.test.labels)))
    pairs = gains[["first", "second"]].to_numpy()
    marks = np.full((len(names),) * 2, "")
    marks[tuple(pairs.T)] = marks[tuple(pairs.T[::-1])] = [
        _MARKS.get(verdict, "") for verdict in gains.verdict
    ]
    reading = (
        "The mean log probability of the true cell, less that under independence: blue where the table is "
        "better. ▲ and ▼ are significant at a false discovery rate of 5%."
    )
    _draw(
        fit,
        as_matrix(gains.gain.to_numpy(), pairs, len(names)),
        pair,
        "Gain (nats a row)",
        key="joint-gains",
        reading=reading,
        marks=marks,
    )
    help = (
        "A table can beat the labels' own models just by being a more flexible model of each label. Against "
        "the product of its own marginals, only the dependence between the two counts."
    )
    with st.container(horizontal=True):
        controls.segments("Independence is the product of", _BASELINES, key="jt.baseline", help=help)
        inside.label_count_control(len(names))
    table = _named(gains, names)
    if (truth := datasets.truth()) is not None:
        table["simulated_truth"] = [
            truth.relation(*ends) for ends in zip(table["first"], table["second"], strict=True)
        ]
    widgets.table(table.sort_values("gain", ascending=False), key="joint-gains")


def kept(fit: Fit, pair: Pair) -> None:
    names, pairs = fit.names, fit.model.pairs_
    total, alone = len(names) * (len(names) - 1) // 2, len(names) - len(np.unique(pairs))
    lonely = f" That leaves {count(alone, 'label')} in no table at all." * bool(alone)
    widgets.sentence(
        f"The model has a table for {len(pairs):,} of the {count(total, 'pair')}: those with the most mutual "
        f"information in the training rows. The others have a weight of zero.{lonely}"
    )
    phi = np.nan_to_num(label_correlations(fit.train.labels)[tuple(pairs.T)])
    reading = "A coloured pair has a table: blue if its labels go together in training, orange if apart."
    _draw(fit, as_matrix(phi, pairs, len(names)), pair, "Correlation φ", key="pairs-kept", reading=reading)
    with st.container(horizontal=True):
        method_choice.parameter_control(fit.method, "max_pairs", width=240)
        inside.label_count_control(len(names))
    table = pd.DataFrame({"first": pairs[:, 0], "second": pairs[:, 1], "phi": phi})
    widgets.table(_named(table, names).sort_values("phi", key=abs, ascending=False), key="pairs-kept")
