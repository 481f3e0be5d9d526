"""The labels that are most likely wrong, each with a plain reason. docs/labels.md has the method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core import progress
from cml_core.data import Dataset
from cml_core.inspection._audit_reasons import Reasons
from cml_core.inspection._completion import MOST_LABELS, Completion, completion
from cml_core.network import NONE, Auditor, Change, by_score
from cml_core.plotting import Panel, assemble, names_down, theme, titled
from cml_core.result import Result
from cml_core.wording import PLAIN, TextStyle, count, listing

LEAST_SCORE = 0.15


def label_audit(data: Dataset, *, random_state: int | None = 0) -> "LabelAudit":
    """List the rows whose labels deserve a second look, with a suggested change and a reason for each.

    Args:
        data: The rows to audit. Their labels may be partly known.
        random_state: Seeds the folds.

    >>> from cml_core import load_sample
    >>> list(label_audit(load_sample("hobbies")).frame())
    ['row', 'name', 'add', 'remove', 'score', 'reason']
    """
    with progress.stage(0, 0.8):
        fitted = completion(data, random_state=random_state)
    with progress.stage(0.8, 1):
        return LabelAudit.of(data, fitted)


@dataclass(frozen=True, eq=False, repr=False)
class LabelAudit(Result):
    """What `label_audit` returns."""

    data: Dataset
    labels: np.ndarray
    """The data's labels, with any accepted changes."""
    lines: pd.DataFrame
    """Each row's best `Change` and its score."""
    _auditor: Auditor
    _reasons: Reasons

    @classmethod
    def of(cls, data: Dataset, fitted: Completion) -> "LabelAudit":
        model = fitted.model
        lines = model.suggestions()
        return cls(data, model.conditionals.labels, lines, model.auditor, Reasons(model, data.features))

    @property
    def suspects(self) -> pd.DataFrame:
        return self.lines[self.lines.score >= LEAST_SCORE]

    def suspects_of(self, label: str) -> pd.DataFrame:
        is_named = self.suspects[["add", "remove"]] == self.data.labels.columns.get_loc(label)
        return self.suspects[is_named.any(axis=1)]

    def after(self, accepted: Sequence[Change], dismissed: Sequence[Change]) -> "LabelAudit":
        """Apply these decisions, and judge their rows afresh by the same models."""
        if not accepted and not dismissed:
            return self
        labels = self.labels.copy()
        barred = list(dismissed)
        for row, add, remove in accepted:
            if add != NONE:
                labels[row, add] = 1
                barred.append(Change(row, remove=add))
            if remove != NONE:
                labels[row, remove] = 0
                barred.append(Change(row, add=remove))
        rows = np.unique([change.row for change in barred])
        again = self._auditor.suggestions(labels[rows], rows, barred)
        lines = by_score(pd.concat([self.lines[~self.lines.row.isin(rows)], again]))
        return replace(self, labels=labels, lines=lines)

    def reason(self, change: Change, style: TextStyle = PLAIN) -> str:
        row, add, remove = change
        if add != NONE and remove != NONE:
            return self._reasons.for_swap(row, add, remove, style)
        return self._reasons.for_value(row, self.labels[row], max(add, remove), int(add != NONE), style)

    def frame(self, most: int | None = None) -> pd.DataFrame:
        """List the suspects, or the first `most` of all rows. `row` is the number in the file."""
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
        """Count how often each label is suggested for adding and for removing, the commonest first."""
        positions = range(self.labels.shape[1])
        counts = {kind: self.suspects[kind].value_counts().reindex(positions) for kind in ("add", "remove")}
        frame = pd.DataFrame(counts).fillna(0).astype(int).set_axis(self.data.labels.columns)
        frame = frame.iloc[np.argsort(-frame.to_numpy().sum(axis=1), kind="stable")]
        return frame[frame.any(axis=1)]

    def summary(self, style: TextStyle = PLAIN) -> str:
        suspects = self.suspects
        n_rows = len(self.labels)
        if suspects.empty:
            return (
                f"None of the {n_rows:,} rows stands out: their labels are no more surprising than correct "
                "ones would be. Mistakes that the features cannot show may still be there."
            )
        adds = suspects["add"] != NONE
        removes = suspects["remove"] != NONE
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
        """Draw the number of suggestions for each label."""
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
            "barmode": "stack",
            "legend": {"traceorder": "normal"},
            "xaxis": titled("Rows with a suggestion", tickformat="d"),
            "yaxis": names_down(names),
        }
        return assemble(Panel(bars, layout))
