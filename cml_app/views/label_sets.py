"""A row's likeliest label sets under CMM+, for the Mean field and Joint tables pages."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import streamlit as st

from cml_app.session.holdout import HoldoutSplit
from cml_app.ui import widgets
from cml_app.ui.pickers import Row
from cml_app.ui.text import bold
from cml_app.views import inside
from cml_app.views.inside import Fit
from cml_core._plotting.set_bars import set_bars
from cml_core._text import listing
from cml_core.inference import LabelSetDistribution
from cml_core.inspection._joint_tables.pair_tables import set_probabilities

_LISTED = 8


@dataclass(frozen=True)
class _Forecast:
    distribution: LabelSetDistribution
    decisions: dict[str, np.ndarray]


def _forecast(fit: Fit, features: pd.DataFrame) -> _Forecast:
    distribution = fit.model.label_sets(features)
    decisions = {
        "Hamming loss": fit.model.predict_proba(features)[0] > 0.5,
        "subset loss": distribution.mode[0],
        "F1": distribution.best_for_f1()[0],
    }
    return _Forecast(distribution, decisions)


def _in_words(labels: np.ndarray, names: list[str]) -> str:
    return listing([bold(names[label]) for label in np.flatnonzero(labels)], 6) or "no label"


def _about_truth(distribution: LabelSetDistribution, truth: np.ndarray | None) -> str:
    if truth is None:
        return ""
    matches = (distribution.sets == truth).all(axis=1)
    if not matches.any():
        return " The true set is none of those that the model lists, as no training row has it."
    chances = distribution.probabilities[0]
    chance = chances[matches].max()
    rank = int((chances > chance).sum()) + 1
    return " That is the true set." if rank == 1 else f" The true set is number {rank:,}, at {chance:.2g}."


def likeliest(study: HoldoutSplit, row: Row) -> None:
    fit = inside.chosen_fit(study, "cmm_plus")
    names = fit.names
    found = _forecast(fit, row.features)
    sets, chances = (part[0] for part in found.distribution.likeliest(_LISTED))
    sets, chances = sets[chances > 0].astype(int), chances[chances > 0]
    widgets.sentence(
        f"By CMM+, this project's extension, the likeliest set is {_in_words(sets[0], names)}, with a "
        f"probability of {chances[0]:.2f}.{_about_truth(found.distribution, row.labels)}"
    )
    is_true = [row.labels is not None and bool((labels == row.labels).all()) for labels in sets]
    titles = [f"{rank}{' (true)' * true}" for rank, true in enumerate(is_true, 1)]
    known = inside.true_tables(names, row)
    widgets.chart(
        set_bars(
            sets,
            chances,
            titles,
            names,
            is_true.index(True) if any(is_true) else None,
            None if known is None else set_probabilities(known, sets),
        ),
        key="likeliest-sets",
        reading=f"Each line is one whole answer. Together these {len(sets)} hold {chances.sum():.0%} of the "
        "probability. They use CMM+ as it was fitted, whatever the controls above.",
    )
    st.markdown(
        "\n".join(
            f"- The best answer for {loss}: {_in_words(labels, names)}."
            for loss, labels in found.decisions.items()
        )
    )
    blend = listing([f"{source} {share:.0%}" for source, share in fit.model.blend_.items()])
    st.caption(f"CMM+'s probability for a single label is a learnt average: {blend}.")
    with st.expander("The figures", icon=":material/table:"):
        listed = [", ".join(names[label] for label in np.flatnonzero(labels)) for labels in sets]
        table = pd.DataFrame({"Rank": titles, "Labels": listed, "Probability": chances})
        widgets.table(table, key="likeliest-sets")
    inside.fit_note(fit)
    inside.python(study, fit, row, f"sets, probabilities = model.label_sets(row).likeliest({_LISTED})")
