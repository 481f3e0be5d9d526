"""One row's prediction by IBLR: its terms, its neighbours, and other models' answers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.special import expit

from cml_core.components.arrays import dense, inner_products
from cml_core.components.neighbours import nearest
from cml_core.data import Dataset
from cml_core.data.frames import take_rows
from cml_core.data.simulation import Truth
from cml_core.errors import DataError
from cml_core.evaluation import score
from cml_core.inspection._example import (
    MOST_LABELS,
    Example,
    constant_labels,
    features_of,
    row_titles,
    which_labels,
)
from cml_core.inspection._influence import figures
from cml_core.methods import IBLRPlus
from cml_core.plotting.label_dots import label_dots, likeliest_labels
from cml_core.plotting.waterfall import largest_terms, waterfall
from cml_core.result import Result, View
from cml_core.wording import PLAIN, TextStyle, count, sentences

_BYSTANDERS = 60
_MOST_PICTURES = 12


def _chance(log_odds: float) -> str:
    """Write log odds as a probability, with a third decimal where two would show a certainty."""
    return f"{expit(log_odds):.{2 if abs(log_odds) < 4.5 else 3}f}"


def prediction(row: Example, target: int) -> View:
    """Show one row's log odds for the target, term by term."""
    model = row.model
    terms = model.decision_terms(row.features)[0, target]  # the bias, each label's, and the features'
    evidence = model.evidence(row.features)[0]
    total = terms.sum()

    def summary(style: TextStyle) -> str:
        name = style.name(row.names[target])
        if why := constant_labels(model).get(target):
            return f"{name} {why}, so it gets {_chance(total)} whatever the neighbours say."
        sources = [*(f"the evidence for {style.name(each)}" for each in row.names), "the row's own features"]
        largest = int(abs(terms[1:]).argmax())
        return (
            f"From the bias alone, {name} would get {_chance(terms[0])}. The other "
            f"terms take it to {style.name(_chance(total))}, so it is predicted "
            f"{'present' if total > 0 else 'absent'}{row.verdict(target, total > 0)}. The largest is "
            f"{sources[largest]} ({terms[1 + largest]:+.2f} in log odds)."
        )

    titles = [f"{name} (e = {value:.3g})" for name, value in zip(row.names, evidence, strict=True)]
    moves = largest_terms(titles, terms[1:-1].tolist())
    reads_features = isinstance(model, IBLRPlus)
    if reads_features:
        moves.append(("The row's features", terms[-1]))
    columns = {
        "Label": row.names,
        "Evidence": evidence,
        "Coefficient": model.coef_[target],
        "Term": terms[1:-1],
    }
    return View(
        summary,
        waterfall(("Bias", terms[0]), moves, f"Probability {_chance(total)}", x="Log odds", cut=0),
        pd.DataFrame(columns),
        "Each bar is a label's evidence times its coefficient. Right of the dashed line, the target is "
        "predicted.",
        _sum_formula(terms, reads_features),
    )


def _sum_formula(terms: np.ndarray, reads_features: bool) -> str:
    bias, features, total = np.round([terms[0], terms[-1], terms.sum()], 2)  # so that the figures add up
    symbols = r"\omega + \textstyle\sum_j \alpha_j e_j"
    numbers = f"{bias:.2f} {total - bias - features:+.2f}"
    if reads_features:
        symbols += r" + \beta^\top x"
        numbers += f" {features:+.2f}"
    lines = [
        f"z &= {symbols}",
        f"&= {numbers} = {total:.2f}",
        rf"P &= \frac{{1}}{{1 + e^{{-z}}}} = \mathbf{{{_chance(terms.sum())}}}",
    ]
    return r"\begin{aligned}" + r" \\[5pt] ".join(lines) + r"\end{aligned}"


def neighbourhood(row: Example) -> pd.DataFrame:
    """Find the row's neighbours and some that just missed, nearest first, by their training positions.

    `angle` is where each lies around the others, in the plane that shows most of their spread.
    """
    encoded = row.model.encoder_.transform(row.features)
    training = row.model.training_features_
    found = nearest(training, min(row.model.n_neighbors_ + _BYSTANDERS, training.shape[0]), encoded)
    offsets = dense(training[found.indices[0]]) - dense(encoded)
    offsets -= offsets.mean(axis=0)
    spreads, axes = np.linalg.eigh(inner_products(offsets, offsets))
    plane = axes[:, -2:] * np.sqrt(np.maximum(spreads[-2:], 0))
    angles = np.arctan2(plane[:, 0], plane[:, -1])
    return pd.DataFrame({"Distance": found.distances[0], "angle": angles}, found.indices[0])


def neighbours(row: Example, target: int, train: Dataset | None) -> View:
    around = neighbourhood(row)
    k = row.model.n_neighbors_
    names = np.array(row.names)
    labels = row.model.training_labels_[around.index]
    numbered = [f"Training row {position + 1}" for position in around.index]
    around.insert(0, "Neighbour", numbered if train is None else row_titles(train, around.index))
    around["Labels"] = [
        "; ".join([*names[line == 1], *(f"{name}?" for name in names[np.isnan(line)])]) for line in labels
    ]
    if train is not None:
        for column in train.text_columns:
            around[f"Text: {column}"] = train.features[column].iloc[around.index].to_numpy()
    having = (labels[:k, target] == 1).sum()
    known = np.isfinite(labels[:k, target]).sum()
    share = pd.Series(row.model.training_labels_[:, target]).mean()

    def summary(style: TextStyle) -> str:
        name = style.name(names[target])
        if not known:
            votes = f"{name} is not known for any of this row's {count(k, 'neighbour')}."
        else:
            voters = count(known, "neighbour") + (" for which it is known" if known < k else "")
            votes = (
                f"{name} is present in {having} of this row's {voters} ({having / known:.0%}), against "
                f"{share:.0%} of all training rows."
            )
        nearest, furthest = around.Distance.iloc[[0, k - 1]]
        own = ", ".join(map(style.name, names[row.labels == 1])) or "no label"
        return sentences(
            votes,
            f"They lie {nearest:.3g} to {furthest:.3g} away, each feature scaled to its training range.",
            row.if_known(f"The row itself has {own}"),
        )

    caption = sentences(
        "The neighbours lie within the dashed circle. Distance from the middle is exact; direction is a",
        "rough guide to which rows are alike.",
        np.isnan(labels).any() and "A label with a question mark is not known.",
    )
    figure = figures.neighbour_map(around, k, labels[:, target])
    return View(summary, figure, around.head(k).drop(columns="angle"), caption)


def pictures(row: Example, train: Dataset) -> View:
    if train.image_shape is None:
        raise DataError(f"The features of {train.name} are not the pixels of pictures.")
    near = take_rows(train.features, row.model.neighbours(row.features).indices[0, :_MOST_PICTURES])
    pixels = pd.concat([row.features[near.columns], near], ignore_index=True)
    text = "The features as pictures: this row, and its nearest neighbours."
    strip = figures.picture_strip(pixels.to_numpy(float).reshape(-1, *train.image_shape))
    return View(lambda _: text, strip, pixels, text)


@dataclass(frozen=True, eq=False, repr=False)
class ModelComparison(Example, Result):
    """`plot()` shows the row's probabilities. `frame()` has the scores, or without labels those."""

    probabilities: dict[str, np.ndarray]
    scores: pd.DataFrame | None

    @classmethod
    def predict(
        cls, models: Mapping[str, Any], rows: Any, position: int, truth: Truth | None
    ) -> "ModelComparison":
        first = next(iter(models.values()))
        labels = Example(first, rows, position, truth).all_labels
        found = {title: model.predict_proba(features_of(rows)) for title, model in models.items()}
        scores = None
        if not np.isnan(labels).all():
            scores = pd.DataFrame(
                {title: dict(score(labels, p > 0.5, p, weights=rows.weights)) for title, p in found.items()}
            ).T
        return cls(first, rows, position, truth, found, scores)

    def frame(self) -> pd.DataFrame:
        return self.by_label(self._row) if self.scores is None else self.scores.rename_axis("Method")

    def summary(self, style: TextStyle = PLAIN) -> str:
        disputed = np.ptp([(values > 0.5).astype(int) for values in self._row.values()], axis=0).sum()
        outcome = f"differ about {count(disputed, 'label')}" if disputed else "decide alike"
        text = f"On this row they {outcome}."
        if self.scores is None:
            return text
        losses = self.scores.hamming_loss.sort_values(kind="stable").items()
        return (
            f"{text} Hamming loss on {count(len(self.all_labels), 'held-out row')}, lowest first: "
            f"{', '.join(f'{style.literal(title)} {loss:.3f}' for title, loss in losses)}. That is one "
            "split; a comparison tests whether such gaps are real."
        )

    def plot(self) -> go.Figure:
        return label_dots(self.names, self._shown, self._row, self.facts)

    @property
    def caption(self) -> str:
        return sentences(
            "Each model's probabilities.", which_labels(self._shown, len(self.names), "likeliest")
        )

    @property
    def _row(self) -> dict[str, np.ndarray]:
        return {title: values[self.position] for title, values in self.probabilities.items()}

    @property
    def _shown(self) -> list[int]:
        return likeliest_labels(list(self._row.values()), self.facts, MOST_LABELS)
