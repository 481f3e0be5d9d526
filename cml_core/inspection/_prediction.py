"""A fitted model's labels and probabilities for new rows, as one table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core._plotting import theme
from cml_core._results import Result
from cml_core._text import PLAIN, TextStyle, count, listing
from cml_core.data.messages import listed, shown
from cml_core.data.new_rows import NewRows
from cml_core.errors import DataError

MOST_LABELS = 16
_ROWS_IN_CHART = 20


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(Result):
    identifiers: pd.DataFrame
    labels: pd.DataFrame
    scores: pd.DataFrame
    probabilistic: bool
    notes: tuple[str, ...]
    """What was decided in reading the rows, and what the model could not use."""

    def frame(self) -> pd.DataFrame:
        """The identifiers, a 0/1 column under each label's name, and its probability under `p_NAME`."""
        return pd.concat([self.identifiers, self.labels, self.scores.add_prefix("p_")], axis=1)

    def summary(self, style: TextStyle = PLAIN) -> str:
        totals, sizes = self.labels.sum(), self.labels.sum(axis=1)
        text = f"{count(len(sizes), 'row gets', 'rows get')} {sizes.mean():.2f} labels on average."
        if totals.any():
            text += f" The commonest is {style.name(totals.idxmax())}, in {count(totals.max(), 'row')}."
        empty = (sizes == 0).sum()
        return text + (f" {count(empty, 'row gets', 'rows get')} no label." if empty else "")

    def row_summary(self, row: int, style: TextStyle = PLAIN) -> str:
        decided = self.scores.iloc[row][self.labels.iloc[row] == 1].sort_values(ascending=False)
        labels = listing([f"{style.name(name)} ({score:.2f})" for name, score in decided.items()], 10)
        return f"{style.literal(self._title(row))} gets {labels or 'no label'}."

    def rows_beside(self, row: int) -> range:
        """The rows that share a chart with this one."""
        start = row - row % _ROWS_IN_CHART
        return range(start, min(start + _ROWS_IN_CHART, len(self.labels)))

    def plot(self, row: int = 0) -> go.Figure:
        """A column for this row and each one beside it, and a line for each of their likeliest labels."""
        rows = self.rows_beside(row)
        scores, decided = self.scores.to_numpy()[rows].T, self.labels.to_numpy()[rows].T
        kept = np.sort(np.argsort(-(decided + scores).sum(axis=1), kind="stable")[:MOST_LABELS])
        names = list(self.labels.columns[kept])
        titles = [theme.plain(self._title(each)) for each in rows]
        hover = [
            [f"{title}<br>{theme.plain(name)}: {p:.2f}" for title, p in zip(titles, line, strict=True)]
            for name, line in zip(names, scores[kept], strict=True)
        ]
        figure = theme.add_heatmap(
            go.Figure(),
            scores[kept],
            names,
            [str(each + 1) for each in rows],
            unit="Probability" if self.probabilistic else "Share of votes",
            limit=1,
            diverging=False,
            text=np.where(decided[kept], "●", ""),
            hover=hover,
        )
        figure.add_shape(**theme.cell_outline(0, rows.index(row)) | {"y1": len(names) - 0.5})
        figure.update_xaxes(tickangle=0)
        return theme.finish(figure, x="New row", y="Label", height=max(300, 80 + 19 * len(names)))

    def least_certain_row(self) -> int:
        """The row whose scores are, on average, nearest to one half."""
        return int(np.abs(self.scores.to_numpy() - 0.5).mean(axis=1).argmin())

    def _title(self, row: int) -> str:
        names = ", ".join(f"{name}: {values.iloc[row]}" for name, values in self.identifiers.items())
        return f"New row {row + 1}" + (f" ({names})" if names else "")


def predictions(model: Any, rows: NewRows | pd.DataFrame) -> Predictions:
    """A fitted model's labels and probabilities for `rows`: features, or what `load_new_rows` gives."""
    if isinstance(rows, pd.DataFrame):
        rows = NewRows("", rows, pd.DataFrame())
    names = model.label_names_
    if clashes := sorted(set(names) & {f"p_{name}" for name in names}):
        raise DataError(
            f"The label {shown(clashes[0])} has the name that the probability of {shown(clashes[0][2:])} "
            "gets in the output. Rename one of them."
        )
    prediction = model.predict_all(rows.features)
    notes = [*rows.notes, *_unseen_categories(model, rows.features)]
    if not model.probabilistic:
        notes.append("This method's scores are shares of votes, not probabilities.")
    taken = {*names, *(f"p_{name}" for name in names)}
    identifiers = pd.DataFrame(
        {
            f"{name} (identifier)" if name in taken else name: _as_typed(ids)
            for name, ids in rows.identifiers.items()
        },
        index=range(len(rows.features)),
    )
    labels, scores = (pd.DataFrame(part, columns=names) for part in (prediction.labels, prediction.scores))
    return Predictions(identifiers, labels, scores, model.probabilistic, tuple(notes))


def _unseen_categories(model: Any, features: pd.DataFrame) -> list[str]:
    return [
        f"{shown(column)} has values that training never showed, in "
        f"{count(features[column].astype('str').isin(values).sum(), 'row')}: {listed(values)}. "
        "They count as none of the known categories."
        for column, values in model.encoder_.unseen_categories(features).items()
    ]


def _as_typed(column: pd.Series) -> pd.Series:
    """17, not 17.0."""
    is_whole = (
        column.dtype.kind == "f" and ((column.dropna() % 1 == 0) & (column.dropna().abs() < 2**53)).all()
    )
    return column.astype("Int64") if is_whole else column
