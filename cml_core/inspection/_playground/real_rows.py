"""The playground on rows of a data set."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cml_core.data import Dataset
from cml_core.errors import DataError, SettingError
from cml_core.inference import Tables
from cml_core.inspection._playground import examples, plane
from cml_core.inspection._playground.examples import MOST_LABELS, PRESETS
from cml_core.inspection._playground.handout import Playground
from cml_core.methods import make_model
from cml_core.wording import count, listing

USUAL_ROWS = 5
_LEAST_TRAINING_ROWS = 4
_MOST_TRAINING_ROWS = 2000
_CANDIDATE_ROWS = 200
_CANDIDATE_LABELS = 12


def playground(
    data: Dataset | None = None,
    *,
    rows: Sequence[int] | None = None,
    labels: Sequence[str] | None = None,
    axes: Sequence[str] | None = None,
    points: int = plane.USUAL_POINTS,
) -> Playground:
    """Make mean field and IBLR to drag by hand, in a notebook or as a handout that needs no server.

    A composite marginal model is fitted to at most 2,000 other rows, and gives each chosen row's tables.

    Args:
        data: Without it, the playground has only its made-up examples.
        rows: Up to 20 row numbers, as in the file. By default, five rows that the pair tables change most.
        labels: Two to four names. By default, four of the 12 most frequent, whose tables have most to say.
        axes: Two numeric features for the IBLR part. By default the two that follow the labels best, or
            with many features the first two principal components.
        points: How many training rows the IBLR part shows, from 10 to 100. With 0 they are simulated.

    >>> from cml_core import load_sample
    >>> handout = playground(load_sample("hobbies"), rows=[7], labels=["hiking", "camping"], points=0)
    >>> handout.examples[0].title, handout.html().startswith("<!doctype html>")
    ('Row 7', True)
    """
    if data is None:
        return Playground()
    data.require_labelled_rows()
    _check(data, labels, axes, points)
    modelled = data.select_labels(labels) if labels else data.most_frequent_labels(_CANDIDATE_LABELS)
    shuffled = np.random.default_rng(0).permutation(len(data.labels))
    held_out = _positions(data, rows) if rows else shuffled[: min(len(shuffled) // 3, _CANDIDATE_ROWS)]
    groups = np.arange(len(shuffled)) if data.groups is None else data.groups
    training = shuffled[~np.isin(groups[shuffled], groups[held_out])][:_MOST_TRAINING_ROWS]
    if len(training) < _LEAST_TRAINING_ROWS:
        raise DataError(
            f"A handout's model needs at least {_LEAST_TRAINING_ROWS} rows besides those shown, and "
            f"{data.name} has {count(len(data.labels), 'labelled row')} in all."
        )
    train = modelled.take(training)
    test = modelled.take(held_out)
    model = make_model("cmm", random_state=0).fit(train.features, train.labels)
    tables = model.tables(test.features)
    shown = examples.telling_labels(tables)
    if not rows:
        test = test.take(telling_rows(tables, shown))
    return rows_playground(model, train, test, shown, axes=axes, points=points)


def telling_rows(tables: Tables, labels: list[int], weight: float = 1.0) -> list[int]:
    """Find the positions of a few rows in which the tables among these labels change most."""
    moved = examples.movement(examples.restricted(tables, labels), weight).sum(axis=1)
    return np.argsort(-moved, kind="stable")[:USUAL_ROWS].tolist()


def rows_playground(
    model: Any,
    train: Dataset,
    rows: Dataset | pd.DataFrame,
    shown: list[int],
    *,
    weight: float = 1.0,
    axes: Sequence[str] | None = None,
    points: int = plane.USUAL_POINTS,
) -> Playground:
    """Make a playground of held-out rows, or of one new row's features, from a model fitted to `train`."""
    if isinstance(rows, Dataset):
        titles = [f"Row {number}" for number in rows.row_numbers]
        features = rows.features
        truth = rows.labels
    else:
        titles = ["New row"]
        features = rows
        truth = None
    names = list(train.labels.columns)
    tables = model.tables(features)
    chosen = [names[label] for label in shown]
    picture, queries = (
        plane.real_plane(train.select_labels(chosen), features, axes, points)
        if points
        else (plane.simulated_plane(), [None] * len(titles))
    )
    made = [
        replace(
            examples.row_example(title, names, tables.take([row]), shown, weight),
            truth=None if truth is None else [None if pd.isna(y) else int(y) for y in truth.iloc[row, shown]],
            query=queries[row],
        )
        for row, title in enumerate(titles)
    ]
    contents = _contents(train, titles, chosen, picture)
    about = textwrap.shorten(train.description, 700, placeholder=" ...")
    return Playground(f"Playground: {train.name}", (*made, *PRESETS), picture, contents, about)


def _contents(train: Dataset, titles: Sequence[str], labels: list[str], picture: plane.Plane) -> str:
    rows = listing([title.removeprefix("Row ") for title in titles], Playground.MOST_ROWS)
    words = (
        f"This file holds {count(len(titles), 'row')} of {train.name} ({rows}): their known values of "
        f"the labels {listing(labels)}, and the probabilities given them by a model fitted to "
        f"{count(len(train.labels), 'other row')}."
    )
    made_up = "The examples with beach and sea are made up"
    if not picture.is_real:
        return f"{words} It holds no features. {made_up}, and the points for IBLR are simulated."
    return (
        f"{words} For IBLR it holds those labels of {len(picture.points)} of the other rows, and where all "
        f"these rows lie on two axes: {listing(picture.axes)}. It holds no other features. {made_up}."
    )


def _check(data: Dataset, labels: Sequence[str] | None, axes: Sequence[str] | None, points: int) -> None:
    if data.labels.shape[1] < 2:
        raise DataError(f"The playground is about pairs of labels, and {data.name} has one label.")
    if labels and not 2 <= len(set(labels)) <= MOST_LABELS:
        raise SettingError(f"The playground shows two to four labels, not {len(set(labels))}.")
    if unknown := [name for name in labels or () if name not in data.labels]:
        known = listing([repr(name) for name in data.labels], _CANDIDATE_LABELS)
        raise SettingError(f"{data.name} has no label {unknown[0]!r}. It has {known}.")
    if points and not plane.LEAST_POINTS <= points <= plane.MOST_POINTS:
        raise SettingError(
            f"The IBLR part shows {plane.LEAST_POINTS} to {plane.MOST_POINTS} points, or 0 for simulated "
            f"ones, not {points}."
        )
    if axes and (len(set(axes)) != 2 or len(axes) != 2 or not set(axes) <= set(plane.numeric_features(data))):
        raise SettingError(
            f"The axes must be two numeric features of {data.name}, not {listing(list(map(repr, axes)))}. "
            f"It has {listing(plane.numeric_features(data)) or 'none'}."
        )


def _positions(data: Dataset, rows: Sequence[int]) -> np.ndarray:
    wanted = list(dict.fromkeys(rows))
    if len(wanted) > Playground.MOST_ROWS:
        raise SettingError(f"A handout holds at most {Playground.MOST_ROWS} rows, not {len(wanted):,}.")
    positions = pd.Index(data.row_numbers).get_indexer(wanted)
    if (positions < 0).any():
        absent = wanted[positions.argmin()]
        last = max(data.row_numbers)
        reason = "That row's labels are unknown" if 1 <= absent < last else f"Its rows go from 1 to {last}"
        raise SettingError(f"{data.name} has no labelled row {absent}. {reason}.")
    return positions
