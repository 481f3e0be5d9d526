"""Multi-label metrics, and what each one means.

One policy covers 0/0. An overlap (F1, Jaccard, precision, recall) is 1 when truth and prediction
are both empty and 0 when only one is. A row or label on which a ranking is undefined is left out
and counted; a metric with nothing left is NaN.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.stats import rankdata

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

    @property
    def heading(self) -> str:
        return f"{self.name} {'↑' if self.higher_is_better else '↓'}"

    @property
    def direction(self) -> str:
        return f"{'higher' if self.higher_is_better else 'lower'} is better"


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
    if key not in METRICS:
        raise SettingError(f"There is no metric {key!r}. Choose from {', '.join(METRICS)}.")
    return METRICS[key]


def score(
    truth: ArrayLike,
    predicted: ArrayLike,
    scores: ArrayLike,
    *,
    empty_rows: EmptyRows = "skip",
    probabilistic: bool = True,
) -> Scores:
    """Every metric in `METRICS`, from three arrays of shape (rows, labels).

    `empty_rows` says what one-error makes of a row with no true label. Log loss and the Brier score
    are NaN unless `scores` are probabilities: pass `probabilistic=False` for vote shares.

    >>> score([[1, 0], [0, 1]], [[1, 0], [1, 1]], [[0.9, 0.2], [0.7, 0.6]])["hamming_loss"]
    0.25
    """
    if empty_rows not in EMPTY_ROWS:
        raise SettingError(f"empty_rows is {empty_rows!r}; choose from {', '.join(EMPTY_ROWS)}.")
    true, chosen, values = checked_predictions(truth, predicted, scores)
    parts = _ranking_parts(true, values, empty_rows) | {"macro_auc": auc_by_column(true, values)}
    found = _decision_metrics(true, chosen) | {key: _mean_defined(part) for key, part in parts.items()}
    found["micro_auc"] = auc_by_column(true.reshape(-1, 1), values.reshape(-1, 1))[0]
    if probabilistic and values.min() >= 0 and values.max() <= 1:
        given_to_truth = np.where(true, values, 1 - values)
        found["log_loss"] = -np.log(np.maximum(given_to_truth, _SMALLEST_PROBABILITY)).mean()
        found["brier"] = np.square(1 - given_to_truth).mean()
    result = Scores({key: float(found.get(key, np.nan)) for key in METRICS})
    result.left_out = {key: count for key, part in parts.items() if (count := int(np.isnan(part).sum()))}
    return result


def checked_predictions(
    truth: ArrayLike, predicted: ArrayLike, scores: ArrayLike
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Truth and prediction as booleans and the scores as floats, or a `DataError`."""
    given = {"truth": truth, "predicted": predicted, "scores": scores}
    true, chosen, values = arrays = [_as_table(name, table) for name, table in given.items()]
    if not true.shape == chosen.shape == values.shape:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in zip(given, arrays, strict=True))
        raise DataError(f"The shapes differ: {shapes}.")
    for name, array in (("truth", true), ("predicted", chosen)):
        if ((array != 0) & (array != 1)).any():
            raise DataError(f"{name} must hold only 0 and 1.")
    return true == 1, chosen == 1, values


def overlap(hits: np.ndarray, size: np.ndarray, both_empty: np.ndarray) -> np.ndarray:
    """hits / size under the 0/0 policy."""
    return np.where(size > 0, hits / np.maximum(size, 1), both_empty)


def auc_by_column(true: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Mann and Whitney's statistic; NaN for a column with one class."""
    positives = true.sum(axis=0)
    wins = (rankdata(values, axis=0) * true).sum(axis=0) - positives * (positives + 1) / 2
    return _share(wins, positives * (len(true) - positives))


def _as_table(name: str, table: ArrayLike) -> np.ndarray:
    try:
        array = np.asarray(sparse.csr_array(table).toarray() if sparse.issparse(table) else table, float)
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} must be a table of numbers: {error}") from error
    if array.ndim != 2 or array.size == 0:
        raise DataError(f"{name} has shape {array.shape}; it needs at least one row and one label column.")
    if not np.isfinite(array).all():
        raise DataError(f"{name} has missing or infinite values.")
    return array


def _decision_metrics(true: np.ndarray, chosen: np.ndarray) -> dict[str, float]:
    def f1(axis: int | None) -> float:
        size = true.sum(axis=axis) + chosen.sum(axis=axis)
        return overlap(2 * (true & chosen).sum(axis=axis), size, size == 0).mean()

    hits, either = (true & chosen).sum(axis=1), (true | chosen).sum(axis=1)
    return {
        "hamming_loss": (true != chosen).mean(),
        "subset_loss": (hits != either).mean(),
        "jaccard": overlap(hits, either, either == 0).mean(),
        "precision": overlap(hits, chosen.sum(axis=1), either == 0).mean(),
        "recall": overlap(hits, true.sum(axis=1), either == 0).mean(),
        "row_f1": f1(axis=1),
        "macro_f1": f1(axis=0),
        "micro_f1": f1(axis=None),
    }


def _ranking_parts(true: np.ndarray, values: np.ndarray, empty_rows: EmptyRows) -> dict[str, np.ndarray]:
    """Each ranking metric row by row, NaN where it is undefined. Tied labels all take their worst rank."""
    relevant = true.sum(axis=1)
    rank = rankdata(-values, method="max", axis=1)
    rank_among_true = rankdata(np.where(true, -values, np.inf), method="max", axis=1)
    top_is_false = ~true[np.arange(len(true)), values.argmax(axis=1)]
    for_empty_row = {"skip": np.nan, "error": 1.0, "correct": 0.0}[empty_rows]
    misordered = ((rank - rank_among_true) * true).sum(axis=1)
    return {
        "one_error": np.where(relevant > 0, top_is_false, for_empty_row),
        "coverage": np.where(relevant > 0, (rank * true).max(axis=1) - 1, np.nan),
        "ranking_loss": _share(misordered, relevant * (true.shape[1] - relevant)),
        "average_precision": _share((rank_among_true / rank * true).sum(axis=1), relevant),
    }


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.where(whole > 0, part / np.maximum(whole, 1), np.nan)


def _mean_defined(values: np.ndarray) -> float:
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if defined.size else np.nan
