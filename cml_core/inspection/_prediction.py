"""A fitted model's labels and probabilities for new rows, which keep the labels they already have."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.data import Dataset
from cml_core.data.frames import take_rows
from cml_core.data.messages import listed, shown
from cml_core.errors import DataError, SettingError
from cml_core.evaluation import score
from cml_core.inspection._completion import Completion, partly_labelled
from cml_core.inspection._contributions import Contributions
from cml_core.io.new_rows import NewRows, as_new_rows
from cml_core.plotting import theme
from cml_core.result import Result
from cml_core.wording import PLAIN, TextStyle, count, listing

MOST_LABELS = 16
_ROWS_IN_CHART = 20
_LONGEST_TICK = 7
_LEAST_EXPLAINED = 3


def predictions(
    model: Any,
    rows: NewRows | Dataset | pd.DataFrame,
    *,
    completion: Completion | None = None,
    ignore_labels: bool = False,
) -> "Predictions":
    """A fitted model's labels and probabilities for some rows. A known label is never overwritten.

    Parameters
    ----------
    model : any fitted method
    rows : what `load_new_rows` gives, a data set, or a table of features
    completion : from `completion(train)`; it fills the gaps of partly labelled rows from their known labels
    ignore_labels : predict every cell from the features, and use the known labels only to score that

    >>> from cml_core import load_sample, make_model
    >>> data = load_sample("hobbies")
    >>> model = make_model("br", random_state=0).fit(data.features[:500], data.labels[:500])
    >>> predictions(model, data.features[500:]).frame().shape
    (100, 16)
    """
    names = model.label_names_
    if clashes := sorted(set(names) & {f"p_{name}" for name in names}):
        raise DataError(
            f"The label {shown(clashes[0])} has the name that the probability of {shown(clashes[0][2:])} "
            "gets in the output. Rename one of them."
        )
    if completion and list(map(str, completion.names)) != names:
        raise SettingError("The model and the completion were fitted to different labels.")
    if isinstance(rows, pd.DataFrame):
        rows = Dataset("", rows, pd.DataFrame(index=rows.index))
    rows = rows_of(rows) if isinstance(rows, Dataset) else rows
    prediction, known = model.predict_all(rows.features), known_labels(rows, names)
    labels, scores = prediction.labels.copy(), prediction.scores.copy()
    notes = [*rows.notes, *_cell_notes(model, rows.features)]
    is_given, measured = np.isfinite(known) & (not ignore_labels), None
    if np.isfinite(known).any() and (ignore_labels or is_given.all()):
        measured = score(known, labels, scores, probabilistic=model.probabilistic)
    partly = partly_labelled(known) if completion and not ignore_labels else np.empty(0, int)
    if completion and partly.size:
        scores[partly] = completion.predict_proba(take_rows(rows.features, partly), known[partly])
        cuts = getattr(model, "thresholds_", None) if model.probabilistic else None
        labels[partly] = scores[partly] > (0.5 if cuts is None else cuts)
    labels[is_given] = known[is_given]
    if is_given.size and is_given.all():
        notes.append("With every label given, the probabilities are from the features alone.")
    else:
        scores[is_given] = known[is_given]
    named = partial(pd.DataFrame, columns=names)
    return Predictions(
        model, rows, named(labels), named(scores), named(is_given), len(partly), measured, tuple(notes)
    )


def rows_of(data: Dataset) -> NewRows:
    labels = data.labels.reset_index(drop=True)
    return as_new_rows(data.features, like=data, labels=labels, row_numbers=data.row_numbers)


def known_labels(rows: NewRows, names: list[str]) -> np.ndarray:
    return rows.labels.reindex(range(len(rows.features)), columns=names).to_numpy(float)


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(Result):
    """What `predictions` returns."""

    model: Any
    rows: NewRows
    labels: pd.DataFrame
    scores: pd.DataFrame
    is_given: pd.DataFrame
    n_completed: int
    measured: dict[str, float] | None
    """The model's scores against the rows' own labels, where it did not see them."""
    notes: tuple[str, ...]
    """What was decided in reading the rows, and what the model could not use."""

    def frame(self, *, explain: bool = False) -> pd.DataFrame:
        """The identifiers, a 0/1 column under each label's name, and its probability under `p_NAME`.

        Where some labels were given, "filled in" names the others. `explain` adds "chief features".
        """
        before = {name: _as_typed(column).array for name, column in self.rows.identifiers.items()}
        if not np.array_equal(self.rows.row_numbers, np.arange(len(self.labels)) + 1):
            before = {"row in file": self.rows.row_numbers} | before
        after = {}
        if self.is_given.any(axis=None):
            gaps = ~self.is_given.to_numpy()
            after["filled in"] = ["all" if row.all() else "; ".join(self.labels.columns[row]) for row in gaps]
        if explain:
            after["chief features"] = self._chief_features()
        body = pd.concat([self.labels, self.scores.add_prefix("p_")], axis=1)
        ends = (
            pd.DataFrame(
                {f"{name} ({kind})" if name in body else name: v for name, v in end.items()}, body.index
            )
            for kind, end in (("identifier", before), ("note", after))
        )
        return pd.concat([next(ends), body, next(ends)], axis=1)

    def summary(self, style: TextStyle = PLAIN) -> str:
        totals, sizes, gaps = self.labels.sum(), self.labels.sum(axis=1), ~self.is_given.to_numpy()
        if gaps.all() and len(sizes) == 1:
            text = self.row_summary(0, style)
        elif gaps.all():
            text = f"{count(len(sizes), 'row gets', 'rows get')} {sizes.mean():.2f} labels on average."
            if totals.any():
                text += f" The commonest is {style.name(totals.idxmax())}, in {count(totals.max(), 'row')}."
            if not sizes.all():
                text += f" {count((sizes == 0).sum(), 'row gets', 'rows get')} no label."
        elif not gaps.any():
            text = f"Every label of the {count(len(sizes), 'row')} was given, and is kept."
        else:
            text = (
                f"{count(gaps.sum(), 'unknown label is', 'unknown labels are')} filled in, "
                f"{self.labels.to_numpy()[gaps].sum():,} of them as present. The "
                f"{count((~gaps).sum(), 'known one is', 'known ones are')} kept"
            )
            helped = f", and inform the rest in {count(self.n_completed, 'row')}"
            text += helped * bool(self.n_completed) + "."
        if self.measured:
            loss = f", with a log loss of {self.measured['log_loss']:.3f}" if self.model.probabilistic else ""
            right = 1 - self.measured["hamming_loss"]
            text += f" From the features alone, {right:.1%} of labels are right{loss}."
        return text

    def model_notes(self, train: Dataset) -> list[str]:
        """What tuning chose, which rows the model could learn from, and which it does not label."""
        best = getattr(self.model, "best_params_", {})
        chosen = [f"{name} = {'automatic' if value is None else value}" for name, value in best.items()]
        tuning = chosen and f"Tuning on the training rows chose {listing(chosen)}."
        shared = self.n_completed and (
            "Rows with some known labels are filled in by the completion model, at this method's threshold."
        )
        return [note for note in (tuning, self.model.partial_labels_note(train.labels), shared) if note]

    @cached_property
    def row_names(self) -> list[str]:
        return self.rows.row_names()

    def row_summary(self, row: int, style: TextStyle = PLAIN) -> str:
        present, is_given = self.labels.iloc[row] == 1, self.is_given.iloc[row]
        decided = self.scores.iloc[row][present & ~is_given].sort_values(ascending=False)
        gets = listing([f"{style.name(name)} ({p:.2f})" for name, p in decided.items()], 10)
        has = listing([style.name(name) for name in present.index[present & is_given]], 10)
        name = style.literal(self.row_names[row])
        if has:
            return f"{name} has {has}, and gets {gets or 'no further label'}."
        return f"{name} gets {gets or 'no label'}."

    @property
    def is_linear(self) -> bool:
        """Whether each label has a linear model of the features, so that they can be listed."""
        return self._weights is not None

    def chief_features(self, row: int) -> pd.DataFrame:
        """The features or words that count most for and against a row's likeliest labels, in log odds."""
        terms = self._contributions(take_rows(self.rows.features, np.array([row])))
        scores, present = self.scores.iloc[row].to_numpy(), self.labels.iloc[row].to_numpy()
        order = [label for label in np.lexsort((-scores, -present)) if not self.is_given.iloc[row, label]]
        lines = [
            (
                self.labels.columns[label],
                scores[label],
                *(", ".join(f"{n} ({w:+.1f})" for n, w in terms.chief(0, label, sign)) for sign in (1, -1)),
            )
            for label in order[: max(present[order].sum() + 1, _LEAST_EXPLAINED)]
        ]
        return pd.DataFrame(lines, columns=["label", "probability", "for", "against"])

    def rows_beside(self, row: int) -> range:
        """The rows that share a chart with this one."""
        start = row - row % _ROWS_IN_CHART
        return range(start, min(start + _ROWS_IN_CHART, len(self.labels)))

    def plot(self, row: int = 0) -> go.Figure:
        """A column for this row and each one beside it, and a line for each of their likeliest labels."""
        rows = self.rows_beside(row)
        scores, present, given = (
            part.to_numpy()[rows].T for part in (self.scores, self.labels, self.is_given)
        )
        kept = np.sort(np.argsort(-(present + scores).sum(axis=1), kind="stable")[:MOST_LABELS])
        names, titles = list(self.labels.columns[kept]), [self.row_names[each] for each in rows]
        values = np.where(
            given & ~given.all(), np.where(present, "given", "given as absent"), scores.round(2)
        )
        hover = [
            [
                f"{theme.plain(title)}<br>{theme.plain(name)}: {v}"
                for title, v in zip(titles, line, strict=True)
            ]
            for name, line in zip(names, values[kept], strict=True)
        ]
        are_short = max(map(len, titles)) <= _LONGEST_TICK and not titles[0].startswith("Row ")
        figure = theme.add_heatmap(
            go.Figure(),
            np.where(given & ~given.all(), np.nan, scores)[kept],
            names,
            titles if are_short else np.asarray(self.rows.row_numbers)[rows].tolist(),
            unit="Probability" if self.model.probabilistic else "Share of votes",
            limit=1,
            diverging=False,
            text=np.select([given & (present == 1), given, present == 1], ["✓", "·", "●"], "")[kept],
            hover=hover,
        )
        figure.add_shape(**theme.cell_outline(0, rows.index(row)) | {"y1": len(names) - 0.5})
        figure.update_xaxes(tickangle=0)
        across = "Row" if are_short else "Row in its file"
        return theme.finish(figure, x=across, y="Label", height=max(300, 80 + 19 * len(names)))

    def least_certain_row(self) -> int:
        """The row whose scores are, on average, nearest to one half."""
        return int(np.abs(self.scores.to_numpy() - 0.5).mean(axis=1).argmin())

    @cached_property
    def _weights(self) -> np.ndarray | None:
        return linear_weights(self.model)

    def _contributions(self, features: pd.DataFrame) -> Contributions:
        if self._weights is None:
            raise SettingError(NOT_LINEAR)
        return Contributions(self.model.encoder_, self._weights, features)

    def _chief_features(self) -> list[str]:
        terms, lines = self._contributions(self.rows.features), []
        for row, predicted in enumerate(((self.labels == 1) & ~self.is_given).to_numpy()):
            reasons = {label: terms.chief(row, label, 1) for label in np.flatnonzero(predicted).tolist()}
            parts = (
                f"{self.labels.columns[k]}: {', '.join(n for n, _ in why)}"
                for k, why in reasons.items()
                if why
            )
            lines.append("; ".join(parts))
        return lines


NOT_LINEAR = "Chief features are listed for linear models: BR, CMM and CLR with the logistic base learner."


def linear_weights(model: Any) -> np.ndarray | None:
    try:
        return model.feature_weights().to_numpy()
    except (AttributeError, SettingError):
        return None


def _cell_notes(model: Any, features: pd.DataFrame) -> list[str]:
    notes = [] if model.probabilistic else ["This method's scores are shares of votes, not probabilities."]
    if encoder := getattr(model, "encoder_", None):
        notes += [
            f"{shown(column)} has values that training never showed, in "
            f"{count(features[column].astype('str').isin(values).sum(), 'row')}: {listed(values)}. "
            "They count as none of the known categories."
            for column, values in encoder.unseen_categories(features).items()
        ]
        notes += [
            f"{shown(column)} lies far beyond its training values in {count(number, 'row')}, and counts "
            "there as only just beyond them. If that is a code or a slip, mark it as missing."
            for column, number in encoder.clipped_cells(features).items()
        ]
    return notes


def _as_typed(column: pd.Series) -> pd.Series:
    """17, not 17.0."""
    is_whole = (
        column.dtype.kind == "f" and ((column.dropna() % 1 == 0) & (column.dropna().abs() < 2**53)).all()
    )
    return column.astype("Int64") if is_whole else column
