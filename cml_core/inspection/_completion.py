"""Unknown labels from the known ones, and what knowing them is worth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core import progress
from cml_core.data import Dataset
from cml_core.data.messages import shown
from cml_core.errors import SettingError
from cml_core.network import LEAST_ROWS, CompletionModel, fit_completion
from cml_core.network.terms import varies
from cml_core.plotting import Panel, assemble, markers, names_down, theme, titled
from cml_core.plotting.label_dots import Facts, label_dots
from cml_core.result import Result
from cml_core.wording import PLAIN, TextStyle, count, listing

MOST_LABELS = 20
_MOST_SCORED_ROWS = 6000
_NOTICEABLE = 0.05
_MOST_MOVES_NAMED = 3
_Z_95 = 1.96


def completion(data: Dataset, *, random_state: int | None = 0) -> "Completion":
    """Fit a model of each label given the features and any other labels, and measure what those are worth.

    Args:
        data: The rows to learn from. Their labels may be partly known.
        random_state: Seeds the folds.

    >>> from cml_core import load_sample
    >>> data = load_sample("hobbies")
    >>> found = completion(data)
    >>> found.frame().set_index("label").most_telling["camping"]
    'hiking'
    >>> found.what_if(data.features.iloc[[0]], {"hiking": 1}).frame().label[0]
    'camping'
    """
    return Completion(fit_completion(data.features, data.labels, random_state=random_state))


def partly_labelled(known: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.isnan(known).any(axis=1) & np.isfinite(known).any(axis=1))


def can_complete(train: Dataset, known: np.ndarray) -> bool:
    """Tell whether some of these rows are partly labelled, and there are enough to learn from."""
    return len(train.labels) >= LEAST_ROWS and bool(partly_labelled(known).size)


@dataclass(frozen=True, eq=False, repr=False)
class Completion(Result):
    """What `completion` returns. Every figure in `frame` is measured out of fold."""

    model: CompletionModel

    @property
    def names(self) -> list[Any]:
        return self.model.names

    def predict_proba(self, features: Any, known: Any) -> np.ndarray:
        """Fill the NaN cells of `known`, (rows, labels), with probabilities. The rest are unchanged."""
        return self.model.given(features, known, known)

    def what_if(self, row: Any, ticks: Mapping[Any, int], labels: Any = None) -> "WhatIf":
        """Compare one row of features before and after some labels are known: `{"hiking": 1, "chess": 0}`.

        For a training row, pass its `labels` too, so that it is known and left out.
        """
        for name, value in ticks.items():
            if name not in self.names or value not in (0, 1):
                raise SettingError(
                    f"A tick is 0 or 1 for one of the labels, not {value!r} for {shown(name)}."
                )
        known = np.array([[ticks.get(name, np.nan) for name in self.names]], float)
        labels = known * np.nan if labels is None else labels
        before, after = (self.model.given(row, labels, each)[0] for each in (known * np.nan, known))
        return WhatIf(self.names, known[0], before, after)

    def frame(self) -> pd.DataFrame:
        """List the labels by the share of their log loss that knowing the others saves.

        `margin` is half the width of that share's 95% interval. `wrong_alone` and `wrong_given` are shares
        of rows. The first labels also have their `most_telling` other label, and what it saves by itself.
        """
        return self._worth.copy()

    @cached_property
    def _worth(self) -> pd.DataFrame:
        model = self.model.conditionals
        rows = np.random.default_rng(0).permutation(len(model.labels))[:_MOST_SCORED_ROWS]
        labels = model.labels[rows]
        scored = np.maximum(np.isfinite(labels).sum(axis=0), 1)

        def losses(given: Sequence[int]) -> np.ndarray:
            known = np.where(np.isin(range(len(self.names)), given), labels, np.nan)
            signed = np.nan_to_num(1 - 2 * labels) * model.held_out(known, rows)
            return np.isfinite(labels) * np.logaddexp(0, signed)

        alone = losses([])
        given = losses(range(len(self.names)))
        total = np.maximum(alone.sum(axis=0), 1e-9)
        left = given.sum(axis=0) / total
        # A label that never varies has nothing to learn, however its tiny loss moves.
        can_learn = varies(labels)
        frame = pd.DataFrame(
            {
                "label": self.names,
                "saved": np.where(can_learn, 1 - left, 0),
                "margin": can_learn * _Z_95 * np.sqrt(((given - left * alone) ** 2).sum(axis=0)) / total,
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
        saved = 1 - worth.log_loss_given.sum() / worth.log_loss_alone.sum()
        best = helped.iloc[0]
        return (
            f"On held-out rows, knowing a row's other labels {_saves(saved)} the log loss, and clearly helps "
            f"{len(helped)} of the {len(worth)} labels. For {style.name(best.label)} it saves "
            f"{best.saved:.0%}: {best.wrong_given:.1%} of rows are wrong with the other labels, and "
            f"{best.wrong_alone:.1%} without. Knowing only {style.name(best.most_telling)} "
            f"{_saves(best.saved_by_it)} its loss."
        )

    def plot(self) -> go.Figure:
        """Draw the share of log loss saved, for the labels that gain most surely."""
        worth = self._worth.head(MOST_LABELS)
        lines = np.arange(len(worth))
        opacities = np.where(worth.saved > worth.margin, 0.7, 0.25)
        hover = "%{x:.1%}<extra>%{fullData.name}</extra>"
        bars = {
            "type": "bar",
            "orientation": "h",
            "name": "Knowing all the others",
            "x": worth.saved.tolist(),
            "y": lines,
            "marker": {"color": [theme.fade(theme.POSITIVE, opacity) for opacity in opacities]},
            "error_x": {"array": worth.margin.tolist(), "color": theme.MUTED, "thickness": 1.2},
            "hovertemplate": hover,
        }
        title = "Knowing only the one in brackets"
        one = markers(worth.saved_by_it.tolist(), lines, title, theme.INK, "diamond", 9, hovertemplate=hover)
        names = [
            f"{label} ({partner})" if pd.notna(partner) else label
            for label, partner in zip(worth.label, worth.most_telling, strict=True)
        ]
        layout = {
            "xaxis": titled("Log loss saved on held-out rows", tickformat=".0%"),
            "yaxis": names_down(names),
        }
        return assemble(Panel([bars, one], layout))


def _saves(share: float) -> str:
    return f"saves {share:.0%} of" if share >= 0 else f"adds {-share:.0%} to"


@dataclass(frozen=True, eq=False, repr=False)
class WhatIf(Result):
    """One row's probabilities from its features alone, and given the ticked labels too."""

    names: list[Any]
    known: np.ndarray
    before: np.ndarray
    after: np.ndarray

    def frame(self) -> pd.DataFrame:
        """List the labels that are not ticked, by how far they move."""
        frame = pd.DataFrame({"label": self.names, "before": self.before, "after": self.after})
        frame = frame.assign(change=self.after - self.before)[np.isnan(self.known)]
        return frame.sort_values("change", key=abs, ascending=False, kind="stable", ignore_index=True)

    def summary(self, style: TextStyle = PLAIN) -> str:
        moves = self.frame()
        ticked = count(len(self.names) - np.isnan(self.known).sum(), "label")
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
        text = f"With {ticked} known, {listing(moved[:_MOST_MOVES_NAMED]) or nothing}."
        if unnamed := moved[_MOST_MOVES_NAMED:]:
            text += f" {count(len(unnamed), 'more label moves', 'more labels move')} too."
        return text

    def plot(self) -> go.Figure:
        """Draw the labels that are likely or that move, before and after."""
        is_open = np.isnan(self.known)
        interest = np.maximum(self.before, self.after) + abs(self.after - self.before)
        labels = sorted(np.argsort(-interest, kind="stable")[:MOST_LABELS].tolist())
        marks = {1: "✓ ", 0: "✗ "}
        names = [f"{marks.get(value, '')}{name}" for name, value in zip(self.names, self.known, strict=True)]
        after = {"Given the ticks": self.after}
        before = {"Features alone": np.where(is_open, self.before, np.nan)}
        return label_dots(names, labels, after, Facts(np.zeros(len(names))), before, is_open)
