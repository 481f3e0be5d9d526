"""A fitted model's labels and probabilities for new rows, which keep the labels they already have."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.components.text import embed_texts
from cml_core.data import Dataset
from cml_core.data.frames import for_showing, stack, take_rows
from cml_core.data.messages import listed, shown
from cml_core.data.roles import Role, column_roles
from cml_core.data.rows import row_groups, row_weights, unseen_rows
from cml_core.errors import DataError, SettingError
from cml_core.evaluation import score
from cml_core.evaluation.cuts import Cuts, needs_review
from cml_core.evaluation.qualifiers import fit_notes
from cml_core.inspection._completion import Completion, partly_labelled
from cml_core.inspection._contributions import Contributions
from cml_core.inspection._decisions import Decisions, joined_names
from cml_core.io.new_rows import NewRows, as_new_rows
from cml_core.plotting import assemble, heatmap, titled
from cml_core.result import Result
from cml_core.wording import PLAIN, TextStyle, count, listing, sentences

_LABELS_IN_CHART = 16
_ROWS_IN_CHART = 20
_LEAST_EXPLAINED = 3


def predictions(
    model: Any,
    rows: NewRows | Dataset | pd.DataFrame,
    *,
    completion: Completion | None = None,
    ignore_labels: bool = False,
    cuts: Cuts | None = None,
    train: Dataset | None = None,
) -> "Predictions":
    """Give some rows a fitted model's labels and probabilities. A known label is never overwritten.

    Parameters
    ----------
    model : any fitted method
    rows : what `load_new_rows` gives, a data set, or a table of features
    completion : from `completion(train)`; it fills the gaps of partly labelled rows from their known labels.
        A promised precision was measured without it, and so leaves it unused
    ignore_labels : predict every cell from the features, and use the known labels only to score that
    cuts : `mistakes(train, model).cuts`, to decide as Predict does; by default the model decides
    train : the training data. A row that repeats one of its rows, or shares its group, is then not scored

    >>> from cml_core import load_sample, make_model
    >>> data = load_sample("hobbies")
    >>> model = make_model("br", random_state=0).fit(data.features[:500], data.labels[:500])
    >>> predictions(model, data.features[500:]).frame().shape
    (100, 16)
    """
    names = model.label_names_
    _check_labels(names, completion, cuts)
    if isinstance(rows, pd.DataFrame):
        rows = Dataset("", rows, pd.DataFrame(index=rows.index))
    rows = rows_of(rows) if isinstance(rows, Dataset) else rows
    known = known_labels(rows, names)
    is_given = np.isfinite(known) & (not ignore_labels)
    notes = [*rows.notes, *_cell_notes(model, rows.features)]

    embed_texts(rows.features)
    prediction = model.predict_all(rows.features)
    scores = prediction.scores.copy()
    labels = cuts(scores) if cuts else prediction.labels.copy()
    measured = decisions = None
    if np.isfinite(known).any() and (ignore_labels or is_given.all()):
        fresh = _unseen(rows.features, train)
        if n_seen := len(known) - len(fresh):
            seen = count(
                n_seen, "row repeats a training row or shares", "rows repeat a training row or share"
            )
            notes.append(f"{seen} its group. Such rows are left out of the score.")
        if np.isfinite(known[fresh]).any():
            weights = _weights_if_whole(take_rows(rows.features, fresh))
            truth = known[fresh]
            measured = score(
                truth, labels[fresh], scores[fresh], probabilistic=model.probabilistic, weights=weights
            )
            decisions = Decisions.of(truth, labels[fresh], weights)

    partly = np.empty(0, int)
    if completion and not ignore_labels and not (cuts and cuts.precision):
        partly = partly_labelled(known)
    if completion and partly.size:
        scores[partly] = completion.predict_proba(take_rows(rows.features, partly), known[partly])
        thresholds = getattr(model, "thresholds_", None) if model.probabilistic else None
        labels[partly] = scores[partly] > (0.5 if thresholds is None else thresholds)

    if is_given.size and is_given.all():
        notes.append("With every label given, the probabilities are from the features alone.")
    else:
        scores[is_given] = known[is_given]
    if cuts:  # again, since a row that was given a label needs no other
        labels = cuts(scores)
    labels[is_given] = known[is_given]
    named = partial(pd.DataFrame, columns=names)
    return Predictions(
        model=model,
        rows=rows,
        labels=named(labels),
        scores=named(scores),
        is_given=named(is_given),
        cuts=cuts,
        n_completed=len(partly),
        measured=measured,
        decisions=decisions,
        notes=tuple(notes),
    )


def _check_labels(names: list[str], completion: Completion | None, cuts: Cuts | None) -> None:
    if clashes := sorted(set(names) & {f"p_{name}" for name in names}):
        raise DataError(
            f"The label {shown(clashes[0])} has the name that the probability of {shown(clashes[0][2:])} "
            "gets in the output. Rename one of them."
        )
    if completion and list(map(str, completion.names)) != names:
        raise SettingError("The model and the completion were fitted to different labels.")
    if cuts and len(cuts.values) != len(names):
        raise SettingError("The model and the cuts are for different labels.")


def _unseen(features: pd.DataFrame, train: Dataset | None) -> np.ndarray:
    """Find the positions of the rows that neither repeat a training row nor share its group."""
    if train is None:
        return np.arange(len(features))
    n_train = len(train.features)
    groups = row_groups(stack(train.features, features[train.features.columns]))
    return unseen_rows(np.arange(n_train), n_train + np.arange(len(features)), groups) - n_train


def count_untagged(data: Dataset) -> int:
    """Count the rows whose list of tags is empty, unless the user has said what that means."""
    is_open = data.options.tags and not data.options.blank
    return int((data.labels == 0).all(axis=1).sum()) if is_open else 0


def _weights_if_whole(features: pd.DataFrame) -> np.ndarray | None:
    """Return the rows' weights. New rows need none, and then count alike."""
    try:
        return row_weights(features)
    except DataError:
        return None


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
    cuts: Cuts | None
    n_completed: int
    measured: dict[str, float] | None
    """The model's scores against the rows' own labels, where it did not see them."""
    decisions: Decisions | None
    """Its decisions against the same labels."""
    notes: tuple[str, ...]
    """What was decided in reading the rows, and what the model could not use."""

    def frame(self, *, explain: bool = False) -> pd.DataFrame:
        """Give the identifiers and any text, each label as 0/1, and its probability under `p_NAME`.

        Where some labels were given, "filled in" names the others. Cuts add "predicted" and "doubt", and
        a promised precision "review" and "suggested". `explain` adds "chief features".
        """
        body = pd.concat([self.labels, self.scores.add_prefix("p_")], axis=1)
        before = _named_apart(self._carried_columns(), body, "identifier")
        after = _named_apart(self._note_columns(explain), pd.concat([before, body], axis=1), "note")
        return pd.concat([before, body, after], axis=1)

    @cached_property
    def needs_review(self) -> np.ndarray:
        """For each row, whether a promised precision leaves it to a person."""
        if self.cuts is None or not self._precision:
            return np.zeros(len(self.labels), bool)
        is_open = ~self.is_given.to_numpy().all(axis=1)
        return is_open & needs_review(self.labels.to_numpy(), self.scores.to_numpy())

    @cached_property
    def doubt(self) -> np.ndarray:
        """For each row, the chance that its suggested labels are not all right, taken as independent."""
        scores = self.scores.to_numpy()
        chance_right = np.where(self._suggested, scores, 1 - scores)
        return 1 - np.where(self.is_given, 1, chance_right).prod(axis=1)

    def summary(self, style: TextStyle = PLAIN) -> str:
        text = self._what_was_decided(style)
        if self.decisions and self.measured:
            n_scored = int(self.decisions.known.any(axis=1).sum())
            against = (
                "their own labels"
                if n_scored == len(self.labels)
                else f"the labels of {count(n_scored, 'row')}"
            )
            text += f" Against {against}, {self.decisions.against_baseline()}"
            if self.model.probabilistic and not self._precision:
                text += f" The probabilities have a log loss of {self.measured['log_loss']:.3f}."
        return text

    def model_notes(self, train: Dataset) -> list[str]:
        """Say what tuning chose, how the labels are decided, and what the model could not use."""
        notes = []
        if best := getattr(self.model, "best_params_", {}):
            chosen = [f"{name} = {'automatic' if value is None else value}" for name, value in best.items()]
            notes.append(f"Tuning on the training rows chose {listing(chosen)}.")
        if self.cuts and not self._precision:
            ending = ", and each row gets at least its likeliest." if self.cuts.at_least_one else "."
            notes.append(
                f"A label is given above {self.cuts.values[0]:.2f}, a cut chosen on held-out rows{ending}"
            )
        if self.n_completed:
            notes.append(
                "Rows with some known labels are filled in by the completion model, at the same cut."
            )
        return [*notes, *fit_notes(self.model, train)]

    @property
    def _precision(self) -> float | None:
        return self.cuts.precision if self.cuts else None

    @cached_property
    def _suggested(self) -> np.ndarray:
        """The labels that each row has, or else those that it would get if nothing were promised."""
        labels = self.labels.to_numpy() == 1
        if self.cuts and self._precision:
            labels[self.needs_review] |= self.cuts.suggest(self.scores.to_numpy()[self.needs_review]) == 1
        return labels

    def _carried_columns(self) -> dict[str, Any]:
        columns = {}
        if not np.array_equal(self.rows.row_numbers, np.arange(len(self.labels)) + 1):
            columns["row in file"] = self.rows.row_numbers
        columns |= {name: column.array for name, column in for_showing(self.rows.identifiers).items()}
        texts = [name for name, role in column_roles(self.rows.features).items() if role == Role.TEXT]
        return columns | {str(name): self.rows.features[name].array for name in texts}

    def _note_columns(self, explain: bool) -> dict[str, Any]:
        names = self.labels.columns
        columns: dict[str, Any] = {}
        if self.is_given.any(axis=None):
            gaps = ~self.is_given.to_numpy()
            columns["filled in"] = np.where(gaps.all(axis=1), "all", joined_names(gaps, names))
        if self.cuts:
            columns["predicted"] = joined_names(self.labels.to_numpy() == 1, names)
        if self._precision:
            columns["review"] = self.needs_review
            columns["suggested"] = joined_names(self._suggested & self.needs_review[:, None], names)
        if self.cuts:
            columns["doubt"] = self.doubt
        if explain:
            columns["chief features"] = self._chief_features()
        return columns

    def _what_was_decided(self, style: TextStyle) -> str:
        sizes = self.labels.sum(axis=1)
        gaps = ~self.is_given.to_numpy()
        if not gaps.any():
            return f"Every label of the {count(len(sizes), 'row')} was given, and is kept."
        if self._precision:
            n_open = int(gaps.any(axis=1).sum())
            n_left = int(self.needs_review.sum())
            return sentences(
                f"At a promised precision of {self._precision:.0%}, {n_open - n_left:,} of",
                f"{count(n_open, 'row is', 'rows are')} labelled unattended, and {n_left:,} left for review.",
                n_open < len(sizes) and f"Another {len(sizes) - n_open:,} came with every label.",
            )
        if not gaps.all():
            helped = f", and inform the rest in {count(self.n_completed, 'row')}" if self.n_completed else ""
            return (
                f"{count(gaps.sum(), 'unknown label is', 'unknown labels are')} filled in, "
                f"{self.labels.to_numpy()[gaps].sum():,} of them as present. The "
                f"{count((~gaps).sum(), 'known one is', 'known ones are')} kept{helped}."
            )
        if len(sizes) == 1:
            return self.row_summary(0, style)
        text = f"{count(len(sizes), 'row gets', 'rows get')} {sizes.mean():.2f} labels on average."
        if not sizes.all():
            text += f" {count((sizes == 0).sum(), 'row gets', 'rows get')} none."
        return text

    @cached_property
    def row_names(self) -> list[str]:
        return self.rows.row_names()

    def row_summary(self, row: int, style: TextStyle = PLAIN) -> str:
        present = self.labels.iloc[row] == 1
        is_given = self.is_given.iloc[row]
        decided = self.scores.iloc[row][present & ~is_given].sort_values(ascending=False)
        gets = listing([f"{style.name(name)} ({p:.2f})" for name, p in decided.items()], 10)
        has = listing([style.name(name) for name in present.index[present & is_given]], 10)
        name = style.literal(self.row_names[row])
        if self.needs_review[row]:
            return f"{name} gets {gets}, and is left for review." if gets else f"{name} is left for review."
        if has:
            return f"{name} has {has}, and gets {gets or 'no further label'}."
        return f"{name} gets {gets or 'no label'}."

    @property
    def is_linear(self) -> bool:
        """Whether each label has a linear model of the features, so that they can be listed."""
        return self._weights is not None

    def chief_features(self, row: int) -> pd.DataFrame:
        """List the features or words that count most for and against a row's likeliest labels."""
        terms = self._contributions(take_rows(self.rows.features, np.array([row])))
        scores = self.scores.iloc[row].to_numpy()
        present = self.labels.iloc[row].to_numpy()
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

    @property
    def caption(self) -> str:
        return "● marks a predicted label; stronger blue is likelier. ✓ and · were given as yes and no."

    def plot(self, row: int = 0) -> go.Figure:
        """Draw a column for this row and each one beside it, and a line for each likely label."""
        start = row - row % _ROWS_IN_CHART
        rows = slice(start, start + _ROWS_IN_CHART)
        scores, present, given = (
            part.to_numpy()[rows].T for part in (self.scores, self.labels, self.is_given)
        )
        kept = np.sort(np.argsort(-(present + scores).sum(axis=1), kind="stable")[:_LABELS_IN_CHART])
        panel = heatmap(
            np.where(given & ~given.all(), np.nan, scores)[kept],
            list(self.labels.columns[kept]),
            self.rows.row_numbers[rows].tolist(),
            unit="Probability" if self.model.probabilistic else "Share of votes",
            limit=1,
            diverging=False,
            text=np.select([given & (present == 1), given, present == 1], ["✓", "·", "●"], "")[kept],
        )
        return assemble(panel.changed({"xaxis": titled("Row in its file")}))

    @cached_property
    def _weights(self) -> np.ndarray | None:
        return linear_weights(self.model)

    def _contributions(self, features: pd.DataFrame) -> Contributions:
        if self._weights is None:
            raise SettingError(NOT_LINEAR)
        return Contributions(self.model.encoder_, self._weights, features)

    def _chief_features(self) -> list[str]:
        terms = self._contributions(self.rows.features)
        lines = []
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


def _named_apart(columns: dict[str, Any], others: pd.DataFrame, kind: str) -> pd.DataFrame:
    """Make a table of the columns, adding their `kind` to any name that `others` has too."""
    return pd.DataFrame(
        {f"{name} ({kind})" if name in others else name: values for name, values in columns.items()},
        others.index,
    )
