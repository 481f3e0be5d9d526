"""The labels that are most likely wrong, each with a plain reason. docs/labels.md has the method."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.special import expit, log_expit

from cml_core.data import Dataset
from cml_core.inspection._audit_reasons import Reasons
from cml_core.inspection._completion import MOST_LABELS, Completion, completion, fit_completion
from cml_core.inspection._conditionals import Conditionals
from cml_core.plotting import theme
from cml_core.plotting.assembly import assemble, names_down, rows_height, titled
from cml_core.result import Result
from cml_core.wording import PLAIN, TextStyle, count, listing

NONE = -1
"""In place of a label's position."""
LEAST_SCORE = 0.15
# The chances, before a row is looked at, that it lost a label, gained one, or has one in place of another.
_LOST, _GAINED, _SWAPPED = 0.04, 0.04, 0.02
# Two changes ask more of the user than one, so a swap is suggested only if it is this much likelier.
_SWAP_MARGIN = 3


class Change(NamedTuple):
    """A row, and the label to add to it, to remove from it, or both. All are positions."""

    row: int
    add: int = NONE
    remove: int = NONE


def audit_labels(
    features: Any, labels: Any, *, random_state: int | None = 0, text_columns: Sequence[str] | None = None
) -> pd.DataFrame:
    """Each row's most doubtful label, given its features and other labels, the most suspect row first.

    Parameters
    ----------
    features : array, sparse matrix or DataFrame, (rows, features)
    labels : array or DataFrame, (rows, labels), of 0, 1 and NaN for unknown
    random_state : the seed of the folds; no row is judged by a model that was fitted to it
    text_columns : the columns to read as words; by default, those that hold free text

    Returns a line for each row: `row` (its position), `label` (a name, or a position for an array), the
    `given` value, a `replacement` if another label seems meant, and `score`: roughly the chance that this
    is a mistake, if one row in ten has one. A row with no known label scores 0.

    >>> from cml_core import load_sample
    >>> data = load_sample("digits").take(slice(400))
    >>> labels = data.labels.copy()
    >>> labels.loc[7, "top"] = 0
    >>> found = audit_labels(data.features, labels).head(3).set_index("row")
    >>> found.label[7], int(found.given[7])
    ('top', 0)
    """
    fitted = fit_completion(features, labels, text_columns, random_state)
    known, names = fitted.conditionals.labels, np.array([*fitted.names, None], object)
    best = _suggestions(fitted.conditionals, known, np.arange(len(known)))
    label = np.where(best["remove"] == NONE, best["add"], best["remove"])
    lines = {
        "row": best.row,
        "label": names[label].tolist(),
        "score": best.score,
        "given": known[best.row, label],
        "replacement": names[np.where(best["remove"] == NONE, NONE, best["add"])],
    }
    return pd.DataFrame(lines)


def label_audit(data: Dataset, *, random_state: int | None = 0) -> "LabelAudit":
    """The rows whose labels deserve a second look, with a suggested change and a reason for each.

    Parameters
    ----------
    data : the rows to audit; their labels may be partly known
    random_state : the seed of the folds

    >>> from cml_core import load_sample
    >>> list(label_audit(load_sample("hobbies")).frame())
    ['row', 'name', 'add', 'remove', 'score', 'reason']
    """
    return LabelAudit.of(data, completion(data, random_state=random_state))


def _suggestions(
    model: Conditionals, known: np.ndarray, rows: np.ndarray, barred: Iterable[Change] = ()
) -> pd.DataFrame:
    """The likeliest mistake in each of `rows`, whose labels are `known`, most suspect first.

    The odds of a mistake are P(the row mended) / P(the row as it is), times the chance of such a slip.
    A label is gained by mistake in proportion to its frequency, or every rare label would look wrong.
    """
    each, has = np.arange(len(rows)), known == 1
    sizes, frequencies = has.sum(axis=1, keepdims=True), model.frequencies
    gained = np.log(frequencies / (frequencies + (~has @ frequencies)[:, None]))
    z = model.held_out(known, rows)
    # Where a row has one tag, neither half of a swap is likely by itself, so swaps are weighed whole.
    weakest = np.where(has, model.logits[rows] - gained, np.inf).argmin(axis=1)
    swapped = _swapped(model, known, rows, weakest) - log_expit(z[each, weakest, None])
    swapped += gained[each, weakest, None] - np.log(sizes.clip(1))
    log_odds = np.stack(
        [
            np.where(known == 0, np.log(_LOST / (sizes + 1)) + z, -np.inf),
            np.where(has, np.log(_GAINED) + gained - z, -np.inf),
            np.where(sizes > 0, np.log(_SWAPPED) + swapped, -np.inf),
        ],
        axis=1,
    )
    place = dict(zip(rows.tolist(), each, strict=True))
    for row, add, remove in barred:
        if add == NONE or remove == NONE:
            log_odds[place[row], int(add == NONE), max(add, remove)] = -np.inf
        if remove == weakest[place[row]]:
            log_odds[place[row], 2] = -np.inf
        elif remove == NONE:
            log_odds[place[row], 2, add] = -np.inf
    preferred = log_odds - np.log([1, 1, _SWAP_MARGIN])[:, None]
    kind, label = np.divmod(preferred.reshape(len(rows), -1).argmax(axis=1), known.shape[1])
    best = {
        "row": rows,
        "add": np.where(kind == 1, NONE, label),
        "remove": np.choose(kind, [NONE, label, weakest]),
        "score": expit(log_odds.max(axis=(1, 2))),
    }
    return _by_score(pd.DataFrame(best))


def _swapped(model: Conditionals, known: np.ndarray, rows: np.ndarray, removed: np.ndarray) -> np.ndarray:
    """log P(a label is present and `removed` is not) / P(that label is absent), given the row's others.

    Only the absent label that the row's features favour most has a value. The rest are -inf.
    """
    each, trial = np.arange(len(rows)), known.copy()
    trial[each, removed] = np.nan
    log_odds = np.where(known == 0, model.held_out(trial, rows), -np.inf)
    added = np.where(known == 0, model.logits[rows], -np.inf).argmax(axis=1)
    trial[each, added] = 1
    is_absent = log_expit(-model.held_out(trial, rows)[each, removed, None])
    return np.where(np.arange(known.shape[1]) == added[:, None], log_odds + is_absent, -np.inf)


def _by_score(lines: pd.DataFrame) -> pd.DataFrame:
    return lines.sort_values(["score", "row"], ascending=[False, True], ignore_index=True)


@dataclass(frozen=True, eq=False, repr=False)
class LabelAudit(Result):
    """What `label_audit` returns."""

    data: Dataset
    labels: np.ndarray
    """The data's labels, with any accepted changes."""
    lines: pd.DataFrame
    """Each row's best `Change` and its score."""
    _reasons: Reasons

    @classmethod
    def of(cls, data: Dataset, fitted: Completion) -> "LabelAudit":
        known = fitted.conditionals.labels
        lines = _suggestions(fitted.conditionals, known, np.arange(len(known)))
        return cls(data, known, lines, Reasons(fitted, data.features))

    @property
    def suspects(self) -> pd.DataFrame:
        return self.lines[self.lines.score >= LEAST_SCORE]

    def suspects_of(self, label: str) -> pd.DataFrame:
        is_named = self.suspects[["add", "remove"]] == self.data.labels.columns.get_loc(label)
        return self.suspects[is_named.any(axis=1)]

    def after(self, accepted: Sequence[Change], dismissed: Sequence[Change]) -> "LabelAudit":
        """The audit once these are decided. Their rows are judged afresh, by the same models."""
        if not accepted and not dismissed:
            return self
        labels, barred = self.labels.copy(), list(dismissed)
        for row, add, remove in accepted:
            if add != NONE:
                labels[row, add] = 1
                barred.append(Change(row, remove=add))
            if remove != NONE:
                labels[row, remove] = 0
                barred.append(Change(row, add=remove))
        rows = np.unique([change.row for change in barred])
        again = _suggestions(self._reasons.model, labels[rows], rows, barred)
        lines = _by_score(pd.concat([self.lines[~self.lines.row.isin(rows)], again]))
        return replace(self, labels=labels, lines=lines)

    def reason(self, change: Change, style: TextStyle = PLAIN) -> str:
        row, add, remove = change
        if add != NONE and remove != NONE:
            return self._reasons.for_swap(row, add, remove, style)
        return self._reasons.for_value(row, self.labels[row], max(add, remove), int(add != NONE), style)

    def frame(self, most: int | None = None) -> pd.DataFrame:
        """The suspects, or the first `most` of all rows. `row` is the number in the file."""
        lines = self.suspects if most is None else self.lines[self.lines.score > 0].head(most)
        names = np.array([*self.data.labels.columns, None], object)
        changes = lines[list(Change._fields)].itertuples(index=False)
        frame = {
            "row": np.asarray(self.data.row_numbers)[lines.row],
            "name": self.data.row_names(lines.row.to_numpy()),
            "add": names[lines["add"]],
            "remove": names[lines["remove"]],
            "score": lines.score.to_numpy(),
            "reason": [self.reason(Change(*change)) for change in changes],
        }
        return pd.DataFrame(frame)

    def by_label(self) -> pd.DataFrame:
        """How often each label is suggested for adding and for removing, the commonest first."""
        positions, names = range(self.labels.shape[1]), self.data.labels.columns
        counts = {kind: self.suspects[kind].value_counts().reindex(positions) for kind in ("add", "remove")}
        frame = pd.DataFrame(counts).fillna(0).astype(int).set_axis(names)
        frame = frame.iloc[np.argsort(-frame.to_numpy().sum(axis=1), kind="stable")]
        return frame[frame.any(axis=1)]

    def summary(self, style: TextStyle = PLAIN) -> str:
        suspects, n_rows = self.suspects, len(self.labels)
        if suspects.empty:
            return (
                f"None of the {n_rows:,} rows has a label that its features and other labels speak against."
            )
        adds, removes = suspects["add"] != NONE, suspects["remove"] != NONE
        kinds = {
            "may lack a label": (adds & ~removes).sum(),
            "may have one too many": (removes & ~adds).sum(),
            "may have the wrong one": (adds & removes).sum(),
        }
        totals = self.by_label().sum(axis=1)
        return (
            f"{len(suspects):,} of {n_rows:,} rows {'deserves' if len(suspects) == 1 else 'deserve'} a "
            f"second look: {listing([f'{number:,} {kind}' for kind, number in kinds.items() if number])}. "
            f"Most often in doubt is {style.name(totals.index[0])}, in {count(totals.iloc[0], 'row')}."
        )

    def plot(self) -> go.Figure:
        """The suggestions for each label."""
        counts = self.by_label().head(MOST_LABELS)
        bars = [
            {
                "type": "bar",
                "orientation": "h",
                "name": title,
                "x": counts[kind].tolist(),
                "y": np.arange(len(counts)),
                "marker": {"color": theme.fade(colour, 0.85)},
                "customdata": self.data.labels.columns.get_indexer(counts.index)[:, None].tolist(),
                "hovertemplate": "%{x} rows<extra>%{fullData.name}</extra>",
            }
            for kind, title, colour in (
                ("add", "Add it", theme.POSITIVE),
                ("remove", "Remove it", theme.NEGATIVE),
            )
        ]
        names = counts.index.tolist() or [""]
        layout = {
            "height": rows_height(names, 120 + 6 * len(names), 200),
            "barmode": "stack",
            "legend": {"traceorder": "normal"},
            "xaxis": titled("Rows with a suggestion", tickformat="d"),
            "yaxis": names_down(names) | titled("Label"),
        }
        return assemble(bars, layout)
