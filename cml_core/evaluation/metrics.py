"""Multi-label metrics, and what each one means.

One policy covers 0/0. An overlap (F1, Jaccard, precision, recall) is 1 when truth and prediction
are both empty and 0 when only one is, except that a label with no true row earns no F1. A row or
label on which a ranking is undefined is left out and counted; a metric with nothing left is NaN. An
unknown label is treated as if it were not there.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from cml_core.components.alignment import AS_COLUMNS, as_array, require_same_order
from cml_core.errors import DataError, SettingError

EmptyRows = Literal["skip", "error", "correct"]
EMPTY_ROWS: dict[EmptyRows, str] = {
    "skip": "left out",
    "error": "counted as errors",
    "correct": "counted as correct",
}

DEFAULT_METRICS = ("hamming_loss", "subset_loss", "ranking_loss")

_SMALLEST_PROBABILITY = 1e-15


@dataclass(frozen=True)
class Metric:
    """A metric's name, its one-line definition and which way is better."""

    key: str
    name: str
    higher_is_better: bool
    definition: str
    needs_probabilities: bool = False

    def step(self, rows: float, labels: int) -> float:
        """Say how far one more mistake moves a metric that counts them, at the least; 0 for any other."""
        if self.key in ("subset_loss", "one_error"):
            return 1 / rows
        return 0.0 if self.needs_probabilities or self.key.endswith("auc") else 1 / (rows * labels)

    @property
    def heading(self) -> str:
        return f"{self.name} {'↑' if self.higher_is_better else '↓'}"

    @property
    def direction(self) -> str:
        return f"{'higher' if self.higher_is_better else 'lower'} is better"

    @property
    def in_a_sentence(self) -> str:
        is_proper = self.name.startswith(("Hamming", "Jaccard", "Brier", "F1"))
        return self.name if is_proper else self.name[0].lower() + self.name[1:]


METRICS: dict[str, Metric] = {
    metric.key: metric
    for metric in [
        Metric("hamming_loss", "Hamming loss", False, "The share of label decisions that are wrong."),
        Metric("subset_loss", "Subset loss", False, "The share of rows with at least one wrong label."),
        Metric("jaccard", "Jaccard", True, "Labels both true and predicted, over those that are either."),
        Metric("row_f1", "F1 by row", True, "The harmonic mean of each row's precision and recall."),
        Metric("precision", "Precision", True, "The share of a row's predicted labels that are true."),
        Metric("recall", "Recall", True, "The share of a row's true labels that are predicted."),
        Metric("micro_f1", "Micro F1", True, "F1 of all decisions pooled, so frequent labels count most."),
        Metric("macro_f1", "Macro F1", True, "The mean of each label's F1, so rare labels count equally."),
        Metric("one_error", "One-error", False, "The share of rows whose top-ranked label is not true."),
        Metric("coverage", "Coverage", False, "Steps down a row's ranking to reach all its true labels."),
        Metric(
            "ranking_loss",
            "Ranking loss",
            False,
            "The share of a row's (true, false) label pairs ranked wrongly or tied.",
        ),
        Metric(
            "average_precision",
            "Average precision",
            True,
            "For each true label, the share of true ones among the labels ranked at least as high.",
        ),
        Metric("micro_auc", "Micro AUC", True, "The area under the ROC curve of all decisions pooled."),
        Metric("macro_auc", "Macro AUC", True, "The mean area under each label's own ROC curve."),
        Metric("log_loss", "Log loss", False, "The mean of −ln(probability given to the truth).", True),
        Metric("brier", "Brier score", False, "The mean squared gap between probability and truth.", True),
    ]
}


class Scores(dict[str, float]):
    """Metric values by key. `left_out` counts the rows (labels, for macro AUC) that each one skipped."""

    left_out: dict[str, int]


def find_metric(key: str) -> Metric:
    if not isinstance(key, str) or key not in METRICS:
        raise SettingError(f"There is no metric {key!r}. Choose from {', '.join(METRICS)}.")
    return METRICS[key]


def score(
    truth: ArrayLike,
    predicted: ArrayLike,
    scores: ArrayLike,
    *,
    empty_rows: EmptyRows = "skip",
    probabilistic: bool = True,
    weights: ArrayLike | None = None,
) -> Scores:
    """Compute every metric in `METRICS`, by key, from three tables of shape (rows, labels).

    DataFrames are matched by the names of their columns. Log loss and the Brier score are NaN unless the
    scores are probabilities.

    Args:
        truth: 0 or 1, or NaN for an unknown label. Metrics by cell skip those cells, and metrics by row
            use each row's known labels.
        predicted: The 0/1 decisions.
        scores: Higher for a likelier label.
        empty_rows: What one-error makes of a row with no true label: "skip", "error" or "correct".
        probabilistic: False for vote shares.
        weights: How much each row counts.

    >>> score([[1, 0], [0, 1]], [[1, 0], [1, 1]], [[0.9, 0.2], [0.7, 0.6]])["hamming_loss"]
    0.25
    """
    if empty_rows not in EMPTY_ROWS:
        raise SettingError(f"empty_rows is {empty_rows!r}; choose from {', '.join(EMPTY_ROWS)}.")
    actual, decisions, values = _checked({"truth": truth, "predicted": predicted, "scores": scores})
    row_weights = _checked_weights(weights, len(actual))
    rows = ~np.isnan(actual).all(axis=1) & (row_weights > 0)
    result = Scores(dict.fromkeys(METRICS, np.nan))
    result.left_out = {}
    if not rows.any():
        return result

    row_weights = row_weights[rows]
    values = values[rows]
    known = ~np.isnan(actual[rows])
    true = actual[rows] == 1
    cell_weights = known * row_weights[:, None]
    found = _decision_metrics(true, known & (decisions[rows] == 1), cell_weights, row_weights)

    # An unknown label ranks below all others, where no metric counts it.
    by_row = _ranking_parts(true, known, np.where(known, values, -np.inf), empty_rows)
    found |= {key: _mean_defined(part, row_weights) for key, part in by_row.items()}
    by_label = np.array([_auc(*label) for label in zip(true.T, values.T, cell_weights.T, strict=True)])
    found["macro_auc"] = _mean_defined(by_label, np.ones(len(by_label)))
    found["micro_auc"] = _auc(true.ravel(), values.ravel(), cell_weights.ravel())

    if probabilistic and values.min() >= 0 and values.max() <= 1:
        given_to_truth = np.where(true, values, 1 - values)
        surprise = -np.log(np.maximum(given_to_truth, _SMALLEST_PROBABILITY))
        found["log_loss"] = np.average(surprise, weights=cell_weights)
        found["brier"] = np.average(np.square(1 - given_to_truth), weights=cell_weights)

    result.update({key: float(value) for key, value in found.items()})
    undefined = {key: int(np.isnan(part).sum()) for key, part in (by_row | {"macro_auc": by_label}).items()}
    result.left_out = {key: number for key, number in undefined.items() if number}
    return result


def overlap(hits: np.ndarray, size: np.ndarray, if_empty: np.ndarray | float) -> np.ndarray:
    """Divide elementwise. Return `if_empty` where the size is 0."""
    return np.where(size > 0, hits / np.where(size > 0, size, 1), if_empty)


def _checked_weights(weights: ArrayLike | None, rows: int) -> np.ndarray:
    array = np.ones(rows) if weights is None else np.asarray(weights, float)
    if array.shape != (rows,) or not np.isfinite(array).all() or (array < 0).any():
        raise DataError(f"weights must be {rows} numbers of 0 or more, one for each row.")
    return array


def _checked(given: dict[str, Any]) -> list[np.ndarray]:
    """Return the truth, the decisions and the scores as floats, with their columns in one order."""
    require_same_order(**given)
    frames = {name: table for name, table in given.items() if isinstance(table, pd.DataFrame)}
    order = next((frame.columns for frame in frames.values() if not _is_unnamed(frame)), None)
    tables = given | {name: _in_order(name, frame, order) for name, frame in frames.items()}
    arrays = {name: _as_table(name, table) for name, table in tables.items()}
    if len({array.shape for array in arrays.values()}) > 1:
        raise DataError(
            f"The shapes differ: {', '.join(f'{name} {each.shape}' for name, each in arrays.items())}."
        )
    for name, array in arrays.items():
        cells = array[~np.isnan(array)] if name == "truth" else array
        if not np.isfinite(cells).all():
            raise DataError(f"{name} has missing or infinite values.")
        if name != "scores" and ((cells != 0) & (cells != 1)).any():
            raise DataError(f"{name} must hold only 0 and 1. {AS_COLUMNS}")
    return list(arrays.values())


def _is_unnamed(frame: pd.DataFrame) -> bool:
    return frame.columns.equals(pd.RangeIndex(frame.shape[1]))


def _in_order(name: str, frame: pd.DataFrame, order: pd.Index | None) -> pd.DataFrame:
    """Order the columns by name, unless they share none with `order`. Scores may be headed p_NAME."""
    if order is None or frame.columns.equals(order):
        return frame
    frame = frame.rename(columns=str)
    labels = [str(label) for label in order]
    if name == "scores" and all(f"p_{label}" in frame for label in labels):
        labels = [f"p_{label}" for label in labels]
    absent = [label for label in labels if label not in frame]
    if absent and absent != labels:
        raise DataError(f"Labels are matched by name, and {name} has no column {absent[0]!r}.")
    return frame if absent else frame[labels]


def _as_table(name: str, table: Any) -> np.ndarray:
    advice = "" if name == "scores" else f" {AS_COLUMNS}"
    cells = table if isinstance(table, pd.DataFrame) else as_array(table, name)
    try:
        array = np.asarray(cells.astype(float))
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} must be a table of numbers.{advice}") from error
    if array.ndim != 2 or array.size == 0:
        raise DataError(
            f"{name} has shape {array.shape}; it needs at least one row and one label column.{advice}"
        )
    return array


def _auc(true: np.ndarray, values: np.ndarray, weights: np.ndarray) -> float:
    """Compute Mann and Whitney's statistic, a tie counting half. It is NaN if there is only one class."""
    _, level = np.unique(values, return_inverse=True)
    positives = np.bincount(level, weights * true)
    negatives = np.bincount(level, weights * ~true)
    wins = positives @ (negatives.cumsum() - negatives / 2)
    return float(overlap(wins, positives.sum() * negatives.sum(), np.nan))


def _decision_metrics(
    true: np.ndarray, chosen: np.ndarray, cell_weights: np.ndarray, row_weights: np.ndarray
) -> dict[str, Any]:
    hits = (true & chosen).sum(axis=1)
    either = (true | chosen).sum(axis=1)
    n_true = true.sum(axis=1)
    n_chosen = chosen.sum(axis=1)
    both_empty = either == 0
    by_row = {
        "subset_loss": hits != either,
        "jaccard": overlap(hits, either, both_empty),
        "precision": overlap(hits, n_chosen, both_empty),
        "recall": overlap(hits, n_true, both_empty),
        "row_f1": overlap(2 * hits, n_true + n_chosen, both_empty),
    }
    label_hits = row_weights @ (true & chosen)
    label_sizes = row_weights @ true + row_weights @ chosen
    return {key: np.average(part, weights=row_weights) for key, part in by_row.items()} | {
        "hamming_loss": np.average(true != chosen, weights=cell_weights),
        "macro_f1": overlap(2 * label_hits, label_sizes, 0)[cell_weights.any(axis=0)].mean(),
        "micro_f1": overlap(2 * label_hits.sum(), label_sizes.sum(), 0),
    }


def _ranking_parts(
    true: np.ndarray, known: np.ndarray, values: np.ndarray, empty_rows: EmptyRows
) -> dict[str, np.ndarray]:
    """Give each ranking metric row by row, NaN where it is undefined. Tied labels take their worst rank."""
    relevant = true.sum(axis=1)
    rank = rankdata(-values, method="max", axis=1)
    rank_among_true = rankdata(np.where(true, -values, np.inf), method="max", axis=1)
    top_is_false = ~true[np.arange(len(true)), values.argmax(axis=1)]
    for_empty_row = {"skip": np.nan, "error": 1.0, "correct": 0.0}[empty_rows]
    misordered = ((rank - rank_among_true) * true).sum(axis=1)
    return {
        "one_error": np.where(relevant > 0, top_is_false, for_empty_row),
        "coverage": np.where(relevant > 0, (rank * true).max(axis=1) - 1, np.nan),
        "ranking_loss": overlap(misordered, relevant * (known.sum(axis=1) - relevant), np.nan),
        "average_precision": overlap((rank_among_true / rank * true).sum(axis=1), relevant, np.nan),
    }


def _mean_defined(values: np.ndarray, weights: np.ndarray) -> float:
    is_defined = ~np.isnan(values)
    return float(np.average(values[is_defined], weights=weights[is_defined])) if is_defined.any() else np.nan
