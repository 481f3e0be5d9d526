"""Unknown labels from the known ones, and what knowing them is worth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.special import expit, logit

from cml_core import progress
from cml_core.components.arrays import Matrix, chunks
from cml_core.components.component import subproblem
from cml_core.components.encoding import FeatureEncoder
from cml_core.components.folds import assign_folds
from cml_core.data import Dataset
from cml_core.data.messages import shown
from cml_core.errors import DataError, SettingError
from cml_core.inspection._conditionals import FOLDS, Conditionals
from cml_core.inspection._label_models import checked_inputs
from cml_core.methods.composite import univariate
from cml_core.methods.pooling import PooledTables, fit_views
from cml_core.plotting import theme
from cml_core.plotting.assembly import assemble, markers, names_down, rows_height, titled
from cml_core.plotting.label_dots import Facts, label_dots
from cml_core.result import Result
from cml_core.wording import PLAIN, TextStyle, count, listing

# The first view's weights are the ones that reasons quote: it favours few features.
_VIEWS = ("relevant_linear", "linear", "kernel")
_LEAST_ROWS = 2 * FOLDS
_MOST_SCORED_ROWS = 6000
MOST_LABELS = 20
_NOTICEABLE = 0.05


def complete_labels(
    features: Any, labels: Any, *, random_state: int | None = 0, text_columns: Sequence[str] | None = None
) -> Any:
    """Probabilities for the unknown labels, given each row's features and its known labels.

    Parameters
    ----------
    features : array, sparse matrix or DataFrame, (rows, features)
    labels : array or DataFrame, (rows, labels), of 0, 1 and NaN for unknown
    random_state : the seed of the folds
    text_columns : the columns to read as words; by default, those that hold free text

    Returns a DataFrame if `labels` is one, and otherwise an array. Known cells come back unchanged.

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


def completion(data: Dataset, *, random_state: int | None = 0) -> "Completion":
    """A model of each label given the features and any other labels, and what those labels are worth.

    Parameters
    ----------
    data : the rows to learn from; their labels may be partly known
    random_state : the seed of the folds

    >>> from cml_core import load_sample
    >>> data = load_sample("hobbies")
    >>> found = completion(data)
    >>> found.frame().set_index("label").most_telling["camping"]
    'hiking'
    >>> found.what_if(data.features.iloc[[0]], {"hiking": 1}).frame().label[0]
    'camping'
    """
    return fit_completion(data.features, data.labels, data.text_columns, random_state)


def fit_completion(
    features: Any, labels: Any, text_columns: Sequence[str] | None, random_state: int | None
) -> "Completion":
    features, Y, names, text_columns = checked_inputs(features, labels, text_columns)
    if (usable := np.isfinite(Y).any(axis=1).sum()) < _LEAST_ROWS:
        raise DataError(
            f"Learning how labels go together takes {_LEAST_ROWS} rows with a known label, not {usable}."
        )
    rng, encoder = np.random.default_rng(random_state), FeatureEncoder(text_columns=text_columns)
    X, folds = encoder.fit_transform(features), assign_folds(len(Y), rng, FOLDS)
    problems = [subproblem(component, Y) for component in univariate(len(names))]
    with progress.stage(0, 0.8):
        no_pairs, rows = np.empty((0, 2), int), np.arange(len(Y))
        tables, held_out = fit_views(_VIEWS, X, Y, problems, no_pairs, folds, rows, rng)
    alone = held_out.unary
    if (gappy := np.flatnonzero(np.isnan(Y).any(axis=1))).size:
        # No model was fitted to an unknown cell, so the one that saw every fold may speak for it.
        alone[gappy] = np.where(np.isnan(Y[gappy]), tables(X[gappy]).unary, alone[gappy])
    with progress.stage(0.8, 1):
        conditionals = Conditionals(_log_odds(alone), Y, folds, rng)
    places = {key: row for row, key in enumerate(_row_keys(X, Y))}
    return Completion(names.tolist(), encoder, tables, conditionals, places)


def partly_labelled(known: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.isnan(known).any(axis=1) & np.isfinite(known).any(axis=1))


def can_complete(train: Dataset, known: np.ndarray) -> bool:
    """Whether some of these rows are partly labelled, and there are enough rows to learn what that tells."""
    return len(train.labels) >= _LEAST_ROWS and bool(partly_labelled(known).size)


def seconds_to_complete(n_rows: int, n_features: int, n_labels: int) -> float:
    """On one core. Wider data is nearly always sparse, and costs no more."""
    return 0.1 + n_rows * n_labels * (3.5e-5 + 2e-8 * min(n_features, 1000))


@dataclass(frozen=True, eq=False, repr=False)
class Completion(Result):
    """What `completion` returns. Every figure in `frame` is measured out of fold."""

    names: list[Any]
    encoder: FeatureEncoder
    tables: PooledTables
    conditionals: Conditionals
    training_rows: dict[float, int]

    def filled(self) -> np.ndarray:
        """The training labels, with a probability in each unknown cell."""
        labels = self.conditionals.labels.copy()
        rows = np.flatnonzero(np.isnan(labels).any(axis=1))
        guesses = expit(self.conditionals.held_out(labels[rows], rows))
        labels[rows] = np.where(np.isnan(labels[rows]), guesses, labels[rows])
        return labels

    def predict_proba(self, features: Any, known: Any) -> np.ndarray:
        """Probabilities for the NaN cells of `known`, (rows, labels). Its other cells are unchanged."""
        return self._given(features, known, known)

    def what_if(self, row: Any, ticks: Mapping[Any, int], labels: Any = None) -> "WhatIf":
        """One row of features, before and after some labels are known: `{"hiking": 1, "chess": 0}`.

        For a training row, pass its `labels` too, so that it is known and left out.
        """
        for name, value in ticks.items():
            if name not in self.names or value not in (0, 1):
                raise SettingError(
                    f"A tick is 0 or 1 for one of the labels, not {value!r} for {shown(name)}."
                )
        known = np.array([[ticks.get(name, np.nan) for name in self.names]], float)
        labels = known * np.nan if labels is None else labels
        before, after = (self._given(row, labels, each)[0] for each in (known * np.nan, known))
        return WhatIf(self.names, known[0], before, after)

    def _given(self, features: Any, labels: Any, known: Any) -> np.ndarray:
        """A row with a training row's features and `labels` is that row, and must not vouch for itself."""
        X, known = self.encoder.transform(features), np.asarray(known, float)
        if known.shape != (X.shape[0], len(self.names)):
            raise DataError(f"The known labels have shape {known.shape}, not {X.shape[0], len(self.names)}.")
        rows = np.array([self.training_rows.get(key, -1) for key in _row_keys(X, labels)], int)
        log_odds, new = np.empty(known.shape), np.flatnonzero(rows < 0)
        log_odds[rows >= 0] = self.conditionals.held_out(known[rows >= 0], rows[rows >= 0])
        for part in chunks(len(new), 8 * len(self.names)):
            alone = _log_odds(self.tables(X[new[part]]).unary)
            log_odds[new[part]] = self.conditionals.new(alone, known[new[part]])
        return np.where(np.isnan(known), expit(log_odds), known)

    def frame(self) -> pd.DataFrame:
        """A line for each label, by the share of its log loss that knowing the others saves.

        `margin` is half the width of that share's 95% interval. `wrong_alone` and `wrong_given` are shares
        of rows. The first labels also have their `most_telling` other label, and what it saves by itself.
        """
        return self._worth.copy()

    @cached_property
    def _worth(self) -> pd.DataFrame:
        model = self.conditionals
        rows = np.random.default_rng(0).permutation(len(model.labels))[:_MOST_SCORED_ROWS]
        labels = model.labels[rows]
        scored = np.maximum(np.isfinite(labels).sum(axis=0), 1)

        def losses(given: Sequence[int]) -> np.ndarray:
            known = np.where(np.isin(range(len(self.names)), given), labels, np.nan)
            signed = np.nan_to_num(1 - 2 * labels) * model.held_out(known, rows)
            return np.isfinite(labels) * np.logaddexp(0, signed)

        alone, given = losses([]), losses(range(len(self.names)))
        total = np.maximum(alone.sum(axis=0), 1e-9)
        left = given.sum(axis=0) / total
        # A label that never varies has nothing to learn, however its tiny loss moves.
        varies = (labels == 0).any(axis=0) & (labels == 1).any(axis=0)
        frame = pd.DataFrame(
            {
                "label": self.names,
                "saved": np.where(varies, 1 - left, 0),
                "margin": varies * 1.96 * np.sqrt(((given - left * alone) ** 2).sum(axis=0)) / total,
                "most_telling": None,
                "saved_by_it": np.nan,
                "log_loss_alone": alone.sum(axis=0) / scored,
                "log_loss_given": given.sum(axis=0) / scored,
                "wrong_alone": (alone > np.log(2)).sum(axis=0) / scored,
                "wrong_given": (given > np.log(2)).sum(axis=0) / scored,
                "rows": np.isfinite(labels).sum(axis=0),
            }
        )
        frame = frame.iloc[np.argsort(frame.margin - frame.saved, kind="stable")]
        helped = frame.index[frame.saved > frame.margin][:MOST_LABELS]
        partners = model.closest_partners()[helped]
        for done, partner in enumerate(distinct := np.unique(partners)):
            progress.report(done / len(distinct))
            served = helped[partners == partner]
            frame.loc[served, "most_telling"] = self.names[partner]
            frame.loc[served, "saved_by_it"] = (1 - losses([partner]).sum(axis=0) / total)[served]
        return frame.reset_index(drop=True)

    def summary(self, style: TextStyle = PLAIN) -> str:
        worth = self._worth
        helped = worth[worth.saved > worth.margin]
        if helped.empty:
            return "On held-out rows, knowing a row's other labels adds nothing clear to its features."
        saved, best = 1 - worth.log_loss_given.sum() / worth.log_loss_alone.sum(), helped.iloc[0]
        return (
            f"On held-out rows, knowing a row's other labels saves {saved:z.0%} of the log loss, and clearly "
            f"helps {len(helped)} of the {len(worth)} labels. For {style.name(best.label)} it saves "
            f"{best.saved:.0%}, and cuts the errors from {best.wrong_alone:.1%} to {best.wrong_given:.1%} of "
            f"rows. Knowing only {style.name(best.most_telling)} saves {best.saved_by_it:z.0%}."
        )

    def plot(self) -> go.Figure:
        """The share of log loss saved, for the labels that gain most surely."""
        worth = self._worth.head(MOST_LABELS)
        lines, names = np.arange(len(worth)), worth.label.tolist()
        is_clear = (worth.saved > worth.margin).tolist()
        bars = {
            "type": "bar",
            "orientation": "h",
            "name": "Knowing all the others",
            "x": worth.saved.tolist(),
            "y": lines,
            "marker": {"color": [theme.fade(theme.POSITIVE, 0.7 if clear else 0.25) for clear in is_clear]},
            "error_x": {"array": worth.margin.tolist(), "color": theme.MUTED, "thickness": 1.2},
            "hovertemplate": "%{x:.1%}<extra>%{fullData.name}</extra>",
        }
        one = markers(
            worth.saved_by_it.tolist(), lines, "Knowing only the one named", theme.INK, "diamond", 9
        )
        partners = {
            "type": "scatter",
            "mode": "text",
            "x": (worth.saved + worth.margin).tolist(),
            "y": lines,
            "text": [f"  {theme.plain(name)}" if pd.notna(name) else "" for name in worth.most_telling],
            "textposition": "middle right",
            "textfont": {"color": theme.INK, "size": 12},
            "hoverinfo": "skip",
            "showlegend": False,
        }
        low, high = min((worth.saved - worth.margin).min(), 0), max((worth.saved + worth.margin).max(), 0.1)
        layout = {
            "height": rows_height(names, 130 + 8 * len(names)),
            "xaxis": titled("Log loss saved on held-out rows", tickformat=".0%", range=[low, 1.45 * high]),
            "yaxis": names_down(names) | titled("Label"),
        }
        return assemble([bars, one | {"hovertemplate": bars["hovertemplate"]}, partners], layout)


@dataclass(frozen=True, eq=False, repr=False)
class WhatIf(Result):
    """One row's probabilities from its features alone, and given the ticked labels too."""

    names: list[Any]
    known: np.ndarray
    before: np.ndarray
    after: np.ndarray

    def frame(self) -> pd.DataFrame:
        """The labels that are not ticked, by how far they move."""
        frame = pd.DataFrame({"label": self.names, "before": self.before, "after": self.after})
        frame = frame.assign(change=self.after - self.before)[np.isnan(self.known)]
        return frame.sort_values("change", key=abs, ascending=False, kind="stable", ignore_index=True)

    def summary(self, style: TextStyle = PLAIN) -> str:
        moves, ticked = self.frame(), count(len(self.names) - np.isnan(self.known).sum(), "label")
        if len(moves) == len(self.names):
            best = self.before.argmax()
            return (
                f"From its features alone, this row's likeliest label is {style.name(self.names[best])} "
                f"({self.before[best]:.0%}). Tick what you know, and watch the rest."
            )
        if moves.empty:
            return "Every label is ticked. Clear one to see what the others say of it."
        moved = [
            f"{style.name(move.label)} {'rises' if move.change > 0 else 'falls'} from {move.before:.0%} to "
            f"{move.after:.0%}"
            for move in moves[moves.change.abs() >= _NOTICEABLE].itertuples()
        ]
        nothing = f"no other moves by {100 * _NOTICEABLE:.0f} points"
        more = f" {count(len(moved) - 3, 'more label moves', 'more labels move')} too." * (len(moved) > 3)
        return f"With {ticked} known, {listing(moved[:3]) or nothing}.{more}"

    def plot(self) -> go.Figure:
        """The labels that are likely or that move, before and after."""
        is_open = np.isnan(self.known)
        interest = np.maximum(self.before, self.after) + abs(self.after - self.before)
        labels = sorted(np.argsort(-interest, kind="stable")[:MOST_LABELS].tolist())
        marks = {1: "✓ ", 0: "✗ "}
        names = [f"{marks.get(value, '')}{name}" for name, value in zip(self.names, self.known, strict=True)]
        after = {"Given the ticks": self.after}
        before = {"Features alone": np.where(is_open, self.before, np.nan)}
        return label_dots(names, labels, after, Facts(np.zeros(len(names))), before, is_open)


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    return logit(probabilities.clip(1e-6, 1 - 1e-6))


def _row_keys(X: Matrix, labels: Any) -> list[float]:
    """A random projection, which is the same for equal rows and all but never for others."""
    rng, states = np.random.default_rng(0), np.nan_to_num(np.asarray(labels, float), nan=2)
    return (X @ rng.normal(size=X.shape[1]) + states @ rng.normal(size=states.shape[1])).round(9).tolist()
