"""A model of each label given the features and any other labels, and the two functions that use it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from cml_core import progress
from cml_core.components.arrays import Matrix, chunks
from cml_core.components.component import subproblem
from cml_core.components.encoding import FeatureEncoder
from cml_core.components.folds import Rows
from cml_core.errors import DataError
from cml_core.methods.composite import univariate
from cml_core.methods.pooling import PooledTables, fit_views
from cml_core.network.conditionals import Conditionals
from cml_core.network.inputs import checked_features, checked_labels
from cml_core.network.slips import NONE, Auditor, slip_rates

FOLDS = 5
LEAST_ROWS = 2 * FOLDS
# The first view's weights are the ones that reasons quote: it favours few features.
_VIEWS = ("relevant_linear", "linear", "kernel")
# The features' models learn from a sample this large, since a kernel on more takes gigabytes.
_MOST_FITTED_ROWS = 15_000
_LEAST_CHANCE = 1e-6


@dataclass(frozen=True, eq=False)
class CompletionModel:
    names: list[Any]
    encoder: FeatureEncoder
    tables: PooledTables
    conditionals: Conditionals
    training_rows: dict[float, int]
    random_state: int | None

    @cached_property
    def auditor(self) -> Auditor:
        return Auditor(
            self.conditionals, slip_rates(self.conditionals, np.random.default_rng(self.random_state))
        )

    def suggestions(self) -> pd.DataFrame:
        """Give every training row its likeliest mistake and a score, the most suspect first."""
        labels = self.conditionals.labels
        with progress.stage(0, 0.6):
            auditor = self.auditor
        with progress.stage(0.6, 1):
            return auditor.suggestions(labels, np.arange(len(labels)))

    def filled(self) -> np.ndarray:
        """Return the training labels, with a probability in each unknown cell."""
        labels = self.conditionals.labels.copy()
        rows = np.flatnonzero(np.isnan(labels).any(axis=1))
        guesses = expit(self.conditionals.held_out(labels[rows], rows))
        labels[rows] = np.where(np.isnan(labels[rows]), guesses, labels[rows])
        return labels

    def given(self, features: Any, labels: Any, known: Any) -> np.ndarray:
        """Fill the NaN cells of `known` with probabilities.

        A row with a training row's features and `labels` is that row, and must not vouch for itself.
        """
        X = self.encoder.transform(features)
        known = np.asarray(known, float)
        if known.shape != (X.shape[0], len(self.names)):
            raise DataError(f"The known labels have shape {known.shape}, not {X.shape[0], len(self.names)}.")
        rows = np.array([self.training_rows.get(key, NONE) for key in _row_keys(X, labels)], int)
        is_new = rows == NONE
        log_odds = np.empty(known.shape)
        log_odds[~is_new] = self.conditionals.held_out(known[~is_new], rows[~is_new])
        log_odds[is_new] = self.conditionals.new(
            _logits(self.tables, X[np.flatnonzero(is_new)]), known[is_new]
        )
        return np.where(np.isnan(known), expit(log_odds), known)


def fit_completion(
    features: Any, labels: Any, text_columns: Sequence[str] | None = None, random_state: int | None = 0
) -> CompletionModel:
    Y, names = checked_labels(labels)
    features = checked_features(features, labels)
    if (usable := np.isfinite(Y).any(axis=1).sum()) < LEAST_ROWS:
        raise DataError(
            f"Learning how labels go together takes {LEAST_ROWS} rows with a known label, not {usable}."
        )
    rng = np.random.default_rng(random_state)
    encoder = FeatureEncoder(text_columns=text_columns or ())
    X = encoder.fit_transform(features)
    rows = Rows.of(features)
    folds = rows.folds(rng, FOLDS)
    fitted = (
        np.arange(len(Y)) if len(Y) <= _MOST_FITTED_ROWS else rows.sample(rng, _MOST_FITTED_ROWS / len(Y))
    )
    problems = [
        subproblem(component, Y[fitted], rows.weights[fitted]) for component in univariate(len(names))
    ]
    with progress.stage(0, 0.7):
        no_pairs = np.empty((0, 2), int)
        held = np.arange(len(fitted))
        tables, held_out = fit_views(
            _VIEWS, X[fitted], Y[fitted], problems, no_pairs, folds[fitted], held, rng
        )
    logits = np.full(Y.shape, np.nan)
    logits[fitted] = _log_odds(held_out.unary)
    # No model was fitted to an unknown cell, or to a row outside the sample, so the final one may speak.
    is_unseen = np.isnan(logits) | np.isnan(Y)
    unseen = np.flatnonzero(is_unseen.any(axis=1))
    logits[unseen] = np.where(is_unseen[unseen], _logits(tables, X[unseen]), logits[unseen])
    with progress.stage(0.7, 1):
        conditionals = Conditionals(logits, Y, rows, folds, rng)
    places = {key: row for row, key in enumerate(_row_keys(X, Y))}
    return CompletionModel(names, encoder, tables, conditionals, places, random_state)


def seconds_to_complete(n_rows: int, n_features: int, n_labels: int) -> float:
    """Estimate a fit's time on one core. Wider data is nearly always sparse, and costs no more."""
    return 0.1 + n_rows * n_labels * (5e-5 + 2e-8 * min(n_features, 1000))


def complete_labels(
    features: Any, labels: Any, *, random_state: int | None = 0, text_columns: Sequence[str] | None = None
) -> Any:
    """Give the unknown labels probabilities, from each row's features and its known labels.

    Args:
        features: An array, a sparse matrix or a DataFrame.
        labels: An array or a DataFrame of 0, 1, and NaN for unknown.
        random_state: Seeds the folds.
        text_columns: Columns to read as words, besides those that hold free text.

    Returns:
        A DataFrame if `labels` is one, and otherwise an array. Known cells come back unchanged.

    >>> from cml_core import load_sample
    >>> data = load_sample("hobbies")
    >>> labels = data.labels.astype(float)
    >>> labels.loc[:99, "camping"] = float("nan")
    >>> filled = complete_labels(data.features, labels)[:100]
    >>> bool(filled.camping[filled.hiking == 1].mean() > 2 * filled.camping[filled.hiking == 0].mean())
    True
    """
    filled = fit_completion(features, labels, text_columns, random_state).filled()
    return pd.DataFrame(filled, labels.index, labels.columns) if isinstance(labels, pd.DataFrame) else filled


def audit_labels(
    features: Any, labels: Any, *, random_state: int | None = 0, text_columns: Sequence[str] | None = None
) -> pd.DataFrame:
    """Find each row's most doubtful label, given its features and other labels, the most suspect row first.

    Args:
        features: An array, a sparse matrix or a DataFrame.
        labels: An array or a DataFrame of 0, 1, and NaN for unknown.
        random_state: Seeds the folds. No row is judged by a model that was fitted to it.
        text_columns: Columns to read as words, besides those that hold free text.

    Returns:
        A line for each row: `row` (its position), `label` (a name, or a position for an array), the `given`
        value, a `replacement` if another label seems meant, and `score`: roughly the chance that the row has
        a mistake. A row with no known label scores 0.

    >>> from cml_core import load_sample
    >>> data = load_sample("digits").take(slice(400))
    >>> labels = data.labels.copy()
    >>> labels.loc[7, "top"] = 0
    >>> found = audit_labels(data.features, labels).head(3).set_index("row")
    >>> found.label[7], int(found.given[7])
    ('top', 0)
    """
    with progress.stage(0, 0.8):
        model = fit_completion(features, labels, text_columns, random_state)
    with progress.stage(0.8, 1):
        best = model.suggestions()
    names = np.array([*model.names, None], object)
    only_adds = best["remove"] == NONE
    label = np.where(only_adds, best["add"], best["remove"])
    columns = {
        "row": best.row,
        "label": names[label].tolist(),
        "score": best.score,
        "given": model.conditionals.labels[best.row, label],
        "replacement": names[np.where(only_adds, NONE, best["add"])],
    }
    return pd.DataFrame(columns)


def _logits(tables: PooledTables, X: Matrix) -> np.ndarray:
    """Predict from the features alone, a block at a time, since the kernel is wide."""
    logits = np.empty((X.shape[0], tables.n_labels))
    for block in chunks(X.shape[0], 1000):
        logits[block] = _log_odds(tables(X[block]).unary)
    return logits


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    return logit(probabilities.astype(float).clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE))


def _row_keys(X: Matrix, labels: Any) -> list[float]:
    """Project each row at random, which gives the same for equal rows and all but never for others."""
    rng = np.random.default_rng(0)
    states = np.nan_to_num(np.asarray(labels, float), nan=2)
    return (X @ rng.normal(size=X.shape[1]) + states @ rng.normal(size=states.shape[1])).round(9).tolist()
