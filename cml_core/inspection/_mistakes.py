"""What a method gets wrong on held-out rows: label by label, and which label it takes for which."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core import progress
from cml_core.components.folds import Rows
from cml_core.components.text import embed_texts
from cml_core.data import Dataset
from cml_core.data.frames import for_showing, take_rows
from cml_core.errors import DataError, SettingError
from cml_core.evaluation import MethodSpec, method_spec
from cml_core.evaluation.cuts import Cuts, check_precision, choose_cuts, needs_review
from cml_core.evaluation.drift import Timeline, find_timeline
from cml_core.evaluation.held_out import out_of_fold
from cml_core.evaluation.metrics import overlap
from cml_core.inspection._decisions import Decisions, joined_names
from cml_core.inspection._example import MOST_LABELS, label_position
from cml_core.plotting import assemble, heatmap, theme, titled
from cml_core.result import Result
from cml_core.wording import PLAIN, TextStyle, count, listing

# With more rows than this, three folds train nearly as well as five, in half the time.
_MANY_ROWS = 2000
# More columns than this are a bag of words.
_MANY_FEATURES = 500
_LEAST_ROWS = 4


def mistakes(
    data: Dataset, model: Any = None, *, precision: float | None = None, random_state: int = 0
) -> "Mistakes":
    """Predict each labelled row from the others, choose cuts on those scores, and count what goes wrong.

    Args:
        data: The labelled rows.
        model: An estimator, or a method in any form that `compare` takes. By default, Predict's.
        precision: Give a label only above a cut at which this share is right, as in 0.8.
        random_state: Seeds the folds.

    >>> from cml_core import load_sample
    >>> found = mistakes(load_sample("hobbies"), "br")
    >>> worst = found.confusions().iloc[0]
    >>> len(found.rows(worst.missed, worst.instead)) == int(worst.rows)
    True
    """
    check_precision(precision)
    data.require_labelled_rows()
    if len(data.labels) < _LEAST_ROWS:
        raise DataError(
            f"Holding rows out takes {_LEAST_ROWS} with known labels. {data.name} has {len(data.labels)}."
        )
    spec = method_spec(usual_method(data) if model is None else model)
    spec.check_size(data.labels.shape[1])
    rows = Rows.of(data.features)
    folds = rows.folds(np.random.default_rng(random_state), _folds(len(rows)))
    embedding_share = 0.5 if data.embed else 0
    with progress.stage(0, embedding_share):
        embed_texts(data.features)
    with progress.stage(embedding_share, 1):
        scores = out_of_fold(partial(spec.fit, seed=random_state), data, folds).scores
    cuts = choose_cuts(data.labels.to_numpy(float), scores, rows, precision)
    return Mistakes(data, spec, random_state, scores, cuts)


def usual_method(data: Dataset) -> str:
    """Choose Predict's method. On words, the CMM's pair tables would take most of the time."""
    return "br" if data.text_columns or data.features.shape[1] > _MANY_FEATURES else "cmm"


def seconds_for_mistakes(spec: MethodSpec, rows: int, width: int, labels: int) -> float:
    """Guess how long `mistakes` takes on features that are encoded as `width` columns."""
    folds = _folds(rows)
    return folds * spec.seconds(rows - rows // folds, width, labels)


def _folds(rows: int) -> int:
    return 3 if rows > _MANY_ROWS else 5


@dataclass(frozen=True, eq=False, repr=False)
class Mistakes(Result):
    """What `mistakes` returns. Give its `cuts` to `predictions`, to decide new rows in the same way."""

    data: Dataset
    spec: MethodSpec
    random_state: int
    scores: np.ndarray
    """(rows, labels), each from a model that saw neither the row nor its group."""
    cuts: Cuts

    def at_precision(self, precision: float | None) -> "Mistakes":
        """Choose the cuts again for another promise, or for none. Nothing is refitted."""
        return replace(
            self, cuts=choose_cuts(self._truth, self.scores, Rows.of(self.data.features), precision)
        )

    def frame(self) -> pd.DataFrame:
        """Give each label's rows, predictions, precision, recall, F1 and cut."""
        decisions = self.decisions
        hits, given, present = decisions.by_label()
        return pd.DataFrame(
            {
                "label": self._names,
                "support": (self._truth == 1).sum(axis=0),
                "predicted": decisions.chosen.sum(axis=0),
                "precision": overlap(hits, given, np.nan),
                "recall": overlap(hits, present, np.nan),
                "f1": overlap(2 * hits, given + present, np.nan),
                "cut": np.where(np.isfinite(self.cuts.values), self.cuts.values, np.nan),
                "share_of_rows": given / decisions.weights.sum(),
            }
        )

    def confusions(self) -> pd.DataFrame:
        """Count the rows in which one label is `missed` and another given `instead`, commonest first."""
        missed, instead = np.nonzero(self._confusion_counts)
        table = pd.DataFrame(
            {
                "missed": self._names[missed],
                "instead": self._names[instead],
                "rows": self._confusion_counts[missed, instead],
            }
        )
        return table.sort_values("rows", ascending=False, kind="stable", ignore_index=True)

    def rows(self, missed: str | None = None, instead: str | None = None) -> pd.DataFrame:
        """List the rows behind a confusion, the surest mistake first. Either label may be left out."""
        chosen = (self._is_missed | self._is_false).any(axis=1)
        sureness = np.zeros(len(chosen))
        for name, is_wrong, sign in ((missed, self._is_missed, -1), (instead, self._is_false, 1)):
            if name is not None:
                chosen &= is_wrong[:, self._position(name)]
                sureness += sign * self.scores[:, self._position(name)]
        rows = np.flatnonzero(chosen)[np.argsort(-sureness[chosen], kind="stable")]
        table = for_showing(take_rows(self.data.features, rows))
        added = {
            "has": joined_names(self._truth[rows] == 1, self._names),
            "predicted": joined_names(self.decisions.chosen[rows], self._names),
        }
        table = table.assign(
            **{f"{name} (labels)" if name in table else name: v for name, v in added.items()}
        )
        return table.set_axis(pd.Index(self.data.row_numbers[rows], name="row in file"))

    def merged(self, label: str, into: str) -> "Merge":
        """Refit with `label` merged into another, to compare the held-out scores before and after."""
        if self._position(label) == self._position(into):
            raise SettingError("A merge takes two different labels.")
        data = self.data.rename_labels({label: into})
        after = mistakes(data, self.spec, precision=self.cuts.precision, random_state=self.random_state)
        return Merge(self, after, label, into)

    def summary(self, style: TextStyle = PLAIN) -> str:
        found = self._promise(style) if self.cuts.precision else self._scores_and_confusion(style)
        text = f"With each of {count(len(self.scores), 'row')} held out in turn, {found}"
        if self.data.weights is not None:
            text += " Shares go by the rows' weights."
        if (timeline := self._timeline) and timeline.drifting:
            text += (
                f" The labels drift with {style.name(timeline.column)}, so later rows may fare worse; "
                "a comparison gives the score in time order."
            )
        return text

    @property
    def caption(self) -> str:
        text = (
            "Each cell counts the rows that have the label on the left, and get the one below in its place."
        )
        if len(self._names) > MOST_LABELS:
            text += f" These are the {MOST_LABELS} labels of the commonest confusions."
        return text

    def plot(self, missed: str | None = None, instead: str | None = None) -> go.Figure:
        """Draw the confusions, with one outlined. A click reports the two labels' names."""
        pair = [name for name in (missed, instead) if name is not None]
        confused = self.confusions()[["missed", "instead"]].to_numpy().ravel().tolist()
        chosen = set(list(dict.fromkeys([*pair, *confused, *self._names]))[:MOST_LABELS])
        kept = [position for position, name in enumerate(self._names) if name in chosen]
        names = self._names[kept].tolist()
        counts = self._confusion_counts[np.ix_(kept, kept)]
        hover = [
            [
                f"{theme.plain(a)} is taken for {theme.plain(b)}<br>{count(n, 'row')}"
                for b, n in zip(names, line, strict=True)
            ]
            for a, line in zip(names, counts, strict=True)
        ]
        panel = heatmap(
            np.where(np.eye(len(kept), dtype=bool), np.nan, counts),
            names,
            names,
            diverging=False,
            text=np.where(counts > 0, counts.astype(str), ""),
            hover=hover,
            clicks=[[a, b] for a in names for b in names],
            selected=[(names.index(missed), names.index(instead))] if len(pair) == 2 else [],
        )
        return assemble(panel.changed({"xaxis": titled("Given instead"), "yaxis": titled("Missed")}))

    @cached_property
    def decisions(self) -> Decisions:
        return Decisions.of(self._truth, self.cuts(self.scores), self.data.weights)

    @property
    def unattended_share(self) -> float:
        """The share of the rows that need no review."""
        return float(np.average(self._is_unattended, weights=self.data.weights))

    @property
    def unattended_recall(self) -> float:
        """The share of those rows' true labels that they get. Nobody will add the others."""
        return replace(self.decisions, weights=self.decisions.weights * self._is_unattended).recall

    @cached_property
    def _is_unattended(self) -> np.ndarray:
        return ~needs_review(self.cuts(self.scores), self.scores)

    @cached_property
    def _timeline(self) -> Timeline | None:
        return find_timeline(self.data)

    def _scores_and_confusion(self, style: TextStyle) -> str:
        text = self.decisions.against_baseline()
        if len(confusions := self.confusions()):
            missed, instead, rows = confusions.iloc[0]
            pair = f"{style.name(missed)} is taken for {style.name(instead)}"
            text += f" Most often, {pair} ({count(rows, 'row')})."
        return text

    def _promise(self, style: TextStyle) -> str:
        kept = self._names[np.isfinite(self.cuts.values)]
        target = f"{self.cuts.precision:.0%}"
        if not len(kept):
            return (
                f"no label can be shown to be right {target} of the time. Ask for less, or label more rows."
            )
        text = (
            f"{self.decisions.precision:.0%} of the labels given are right. "
            f"{self.unattended_share:.0%} of the rows need no review"
        )
        if self.unattended_share:
            text += f", and get {self.unattended_recall:.0%} of their true labels"
        text += f". {target} is promised for "
        if len(kept) == len(self._names):
            return text + "every label."
        promised = listing([style.name(name) for name in kept])
        left = listing([style.name(name) for name in self._names if name not in kept])
        return text + f"{promised}. That leaves {left} to people."

    def _position(self, name: str) -> int:
        return label_position(self._names.tolist(), name)

    @cached_property
    def _names(self) -> np.ndarray:
        return np.array([str(name) for name in self.data.labels.columns], object)

    @cached_property
    def _truth(self) -> np.ndarray:
        return self.data.labels.to_numpy(float)

    @property
    def _is_missed(self) -> np.ndarray:
        return self.decisions.true & ~self.decisions.chosen

    @property
    def _is_false(self) -> np.ndarray:
        return self.decisions.chosen & ~self.decisions.true

    @cached_property
    def _confusion_counts(self) -> np.ndarray:
        return (self._is_missed.T.astype(float) @ self._is_false.astype(float)).astype(int)


@dataclass(frozen=True, eq=False, repr=False)
class Merge(Result):
    """Held-out scores before and after `label` is merged `into` another."""

    before: Mistakes
    after: Mistakes
    label: str
    into: str

    def frame(self) -> pd.DataFrame:
        """Give the two labels before, the merged one after, and all the labels pooled each time."""
        columns = ["label", "support", "precision", "recall", "f1"]
        parts = []
        for when, found, names in (
            ("before", self.before, [self.label, self.into]),
            ("after", self.after, [self.into]),
        ):
            table = found.frame()
            pooled = found.decisions
            everything = ["all labels", table["support"].sum(), pooled.precision, pooled.recall, pooled.f1]
            own = table.loc[table["label"].isin(names), columns]
            parts.append(pd.concat([own, pd.DataFrame([everything], columns=columns)]).assign(when=when))
        return pd.concat(parts, ignore_index=True)[["when", *columns]]

    def summary(self, style: TextStyle = PLAIN) -> str:
        apart = self.before.frame().set_index("label")["f1"].fillna(0)
        together = self.after.frame().set_index("label")["f1"].fillna(0)
        return (
            f"Apart, {style.name(self.label)} has an F1 of {apart[self.label]:.2f} and "
            f"{style.name(self.into)} of {apart[self.into]:.2f}. As one label they have "
            f"{together[self.into]:.2f}. Over all labels, F1 goes from {self.before.decisions.f1:.3f} "
            f"to {self.after.decisions.f1:.3f}."
        )

    @property
    def caption(self) -> str:
        return "Most merges raise the scores, by making the task easier. Merge what you need not tell apart."

    def plot(self) -> go.Figure:
        """Draw the confusions that are left."""
        return self.after.plot()
