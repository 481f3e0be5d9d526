"""The tables that the mean field part starts from: made-up ones, and those of real rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from cml_core.inference import MeanField, Tables
from cml_core.wording import count, listing

MOST_LABELS = 4


@dataclass(frozen=True)
class PlaygroundExample:
    """One row's tables. Inference uses the labels at the positions `shown`, from `start` if there is one."""

    key: str
    title: str
    note: str
    names: list[str]
    tables: Tables
    shown: list[int]
    weight: float = 1.0
    start: list[float] | None = None
    truth: list[int | None] | None = None
    query: list[float] | None = None
    """Where the row lies in the IBLR part's plane."""
    omitted: str = ""
    """What a real row's model has that the playground leaves out, in words."""

    @property
    def shown_tables(self) -> Tables:
        return restricted(self.tables, self.shown)

    def as_json(self) -> dict[str, object]:
        cells = self.tables.joint[0].reshape(-1, 4).tolist()
        pairs = [
            {"i": i, "j": j, "cells": four}
            for (i, j), four in zip(self.tables.pairs.tolist(), cells, strict=True)
        ]
        tables = {"own": self.tables.unary[0].tolist(), "pairs": pairs}
        tables |= {name: getattr(self, name) for name in ("shown", "weight", "start")}
        plain = ("key", "title", "note", "omitted", "names", "truth", "query")
        return {name: getattr(self, name) for name in plain} | {"tables": tables}


def restricted(tables: Tables, labels: Sequence[int]) -> Tables:
    """Keep only these labels, given in rising order, and the tables among them."""
    kept = np.isin(tables.pairs, labels).all(axis=1)
    return Tables(tables.unary[:, labels], np.searchsorted(labels, tables.pairs[kept]), tables.joint[:, kept])


def movement(tables: Tables, weight: float = 1.0) -> np.ndarray:
    """Measure how far the pairs move each label of each row. A changed decision counts treble."""
    after = MeanField(tables, weight).run().marginals
    return abs(after - tables.unary) * np.where((after > 0.5) != (tables.unary > 0.5), 3, 1)


def telling_labels(tables: Tables) -> list[int]:
    """Choose the label that the pairs move most in these rows, and those with most to say to it."""
    single = np.stack([1 - tables.unary, tables.unary], axis=-1)
    first, second = tables.pairs.T
    surprise = abs(tables.joint - single[:, first, :, None] * single[:, second, None, :])
    ties = np.zeros((tables.unary.shape[1],) * 2)
    ties[first, second] = ties[second, first] = surprise.sum(axis=(0, 2, 3))
    chosen = [int(movement(tables).sum(axis=0).argmax())]
    while len(chosen) < min(MOST_LABELS, len(ties)):
        others = [label for label in range(len(ties)) if label not in chosen]
        chosen.append(max(others, key=lambda label: ties[label, chosen].sum()))
    return sorted(chosen)


def row_example(
    title: str, names: Sequence[str], tables: Tables, labels: list[int], weight: float
) -> PlaygroundExample:
    """Make an example of one row's `tables`, which cover all of `names`."""
    kept = restricted(tables, labels)
    shown = [names[label] for label in labels]
    omitted = []
    if left_out := len(names) - len(labels):
        whole = MeanField(tables, weight).run().marginals[0, labels]
        omitted.append(
            f"Left out: {left_out} of the model's {len(names)} labels, and their "
            f"{count(len(tables.pairs) - len(kept.pairs), 'table')}. With them, robust mean field at "
            f"λ = {weight:g} ends at {listing([f'{p:.2f}' for p in whole])}."
        )
    if missing := len(labels) * (len(labels) - 1) // 2 - len(kept.pairs):
        omitted.append(f"The model has no table for {missing} of the pairs shown.")
    note = f"{title}, as seen by a model that was not trained on it. Drag any probability, or λ."
    return PlaygroundExample(
        title, title, note, shown, kept, list(range(len(labels))), weight, omitted=" ".join(omitted)
    )


_TAGS = ["beach", "sea", "sunset", "boat"]
_SAME = (0.48, 0.02, 0.02, 0.48)
_OPPOSITE = (0.06, 0.44, 0.44, 0.06)


def _preset(
    key: str, title: str, note: str, own: Sequence[float], cells: dict[tuple[int, int], Sequence[float]]
) -> PlaygroundExample:
    """Make up an example. Cells run neither, second, first, both; other labels and pairs say nothing."""
    unary = np.array([*own, *[0.5] * (MOST_LABELS - len(own))])
    single = np.column_stack([1 - unary, unary])
    pairs = list(combinations(range(MOST_LABELS), 2))
    joint = [np.reshape(cells.get((i, j), np.outer(single[i], single[j])), (2, 2)) for i, j in pairs]
    tables = Tables(unary[None], np.array(pairs), np.array(joint)[None])
    return PlaygroundExample(key, title, note, _TAGS, tables, list(range(len(own))))


PRESETS = (
    _preset(
        "two",
        "Two labels",
        "Made-up tags of a photo. Its own model doubts sea, but the pair's table expects it with a beach. "
        "Drag a cell, or take λ down to 0.",
        (0.8, 0.4),
        {(0, 1): (0.17, 0.05, 0.1, 0.68)},
    ),
    _preset(
        "zero",
        "A cell at zero",
        "Everything speaks for both beach and sea, but their own table calls that impossible. Under KL it "
        "vetoes one of them; under the robust divergence it has one vote. Drag that cell up from 1e−9.",
        (0.9, 0.85, 0.8),
        {(0, 1): (0.1, 0.45, 0.45, 1e-9), (0, 2): (0.05, 0.05, 0.15, 0.75), (1, 2): (0.06, 0.08, 0.14, 0.72)},
    ),
    _preset(
        "contradiction",
        "Tables that contradict",
        "Beach goes with sea, and sea with sunset, but beach and sunset exclude each other. No label set "
        "suits all three tables. KL gives up the weakest and is sure of itself; robust stays in doubt.",
        (0.7, 0.6, 0.6),
        {(0, 1): _SAME, (1, 2): _SAME, (0, 2): _OPPOSITE},
    ),
    replace(
        _preset(
            "minima",
            "KL with two minima",
            "The table says both or neither, and hardly which. KL falls into one of two valleys. Drag the "
            "ring, where it starts, below the middle: KL changes its answer, and robust does not.",
            (0.55, 0.55),
            {(0, 1): _SAME},
        ),
        start=[0.2, 0.7],
    ),
    _preset(
        "four",
        "Four labels",
        "These tables roughly agree. KL and exact inference multiply them, and grow surer than any one of "
        "them; robust averages them. Press Play, then raise λ.",
        (0.7, 0.75, 0.35, 0.45),
        {
            (0, 1): (0.2, 0.1, 0.05, 0.65),
            (0, 2): (0.22, 0.08, 0.43, 0.27),
            (0, 3): (0.15, 0.15, 0.25, 0.45),
            (1, 2): (0.18, 0.07, 0.47, 0.28),
            (1, 3): (0.22, 0.03, 0.18, 0.57),
            (2, 3): (0.27, 0.38, 0.13, 0.22),
        },
    ),
)
