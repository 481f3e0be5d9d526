"""CMM+'s likeliest whole label sets for one row."""

import numpy as np
import pandas as pd

from cml_core.inference import LabelSetDistribution
from cml_core.inspection._decisions import joined_names
from cml_core.inspection._example import Example
from cml_core.inspection._mean_field.figures import set_bars
from cml_core.inspection._pairs import set_probabilities
from cml_core.result import View
from cml_core.wording import TextStyle, listing, sentences


def likeliest_sets(row: Example, most: int) -> View:
    distribution = row.model.label_sets(row.features)
    sets, chances = (part[0] for part in distribution.likeliest(most))
    sets = sets[chances > 0].astype(int)
    chances = chances[chances > 0]
    names = np.array(row.names)
    best_for_hamming = row.model.predict_proba(row.features)[0] > 0.5
    best_for_f1 = distribution.best_for_f1()[0]

    def summary(style: TextStyle) -> str:
        likeliest, hamming, f1 = (
            listing([style.name(name) for name in names[labels == 1]], 6) or "no label"
            for labels in (sets[0], best_for_hamming, best_for_f1)
        )
        others = f"For Hamming loss the best is {hamming}, and for F1 {f1}."
        return sentences(
            f"By CMM+, this project's extension, the likeliest set is {likeliest}, with a probability of",
            f"{chances[0]:.2f}. It is the best answer for subset loss.",
            "So it is for Hamming loss and F1." if likeliest == hamming == f1 else others,
            _rank_of_truth(distribution, row.labels),
        )

    is_true = (sets == row.labels).all(axis=1)
    ranks = [f"{rank} (true)" if true else str(rank) for rank, true in enumerate(is_true.tolist(), 1)]
    true_tables = row.true_tables()
    true_chances = None if true_tables is None else set_probabilities(true_tables, sets)
    members = joined_names(sets == 1, names)
    blend = listing([f"{source} {share:.0%}" for source, share in row.model.blend_.items()])
    return View(
        summary,
        set_bars(sets, chances, ranks, row.names, is_true, true_chances),
        pd.DataFrame({"Rank": ranks, "Labels": members, "Probability": chances}),
        f"Each line is one whole answer. Together these {len(sets)} hold {chances.sum():.0%} of the "
        f"probability. CMM+'s probability for a single label is a learnt average: {blend}.",
    )


def _rank_of_truth(distribution: LabelSetDistribution, labels: np.ndarray) -> str:
    """Say where the row's true set stands, if all its labels are known."""
    if np.isnan(labels).any():
        return ""
    chance = distribution.probabilities[0, (distribution.sets == labels).all(axis=1)].max(initial=0)
    if not chance:
        return "The true set is none of those that the model lists, as no training row has it."
    rank = (distribution.probabilities > chance).sum() + 1
    return (
        f"The true set is number {rank:,}, at {chance:.2g}."
        if rank > 1
        else "The likeliest set is the true one."
    )
