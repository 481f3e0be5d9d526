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
from cml_core.wording import PLAIN, TextStyle, count

_BYSTANDERS = 60
_MOST_PICTURES = 12


def _chance(log_odds: float) -> str:
    """As a probability, with a third decimal where two would show a certainty."""
    return f"{expit(log_odds):.{2 if abs(log_odds) < 4.5 else 3}f}"


def prediction(row: Example, target: int) -> View:
    model, names, reads_features = row.model, row.names, isinstance(row.model, IBLRPlus)
    terms, evidence = model.decision_terms(row.features)[0, target], model.evidence(row.features)[0]
    total, largest = terms.sum(), int(abs(terms[1:]).argmax())

    def summary(style: TextStyle) -> str:
        if why := constant_labels(model).get(target):
            return (
                f"{style.name(names[target])} {why}, so it gets {_chance(total)} whatever the neighbours say."
            )
        sources = [*(f"the evidence for {style.name(name)}" for name in names), "the row's own features"]
        return (
            f"From the bias alone, {style.name(names[target])} would get {_chance(terms[0])}. The other "
            f"terms take it to {style.name(_chance(total))}, so it is predicted "
            f"{'present' if total > 0 else 'absent'}{row.verdict(target, total > 0)}. The largest is "
            f"{sources[largest]} ({terms[1 + largest]:+.2f} in log odds)."
        )

    titles = [f"{name} (e = {value:.3g})" for name, value in zip(names, evidence, strict=True)]
    moves = largest_terms(titles, terms[1:-1].tolist()) + [("The row's features", terms[-1])] * reads_features
    end = f"Probability {_chance(total)}"
    bias, features, whole = np.round([terms[0], terms[-1], total], 2)  # so that the rounded figures add up
    lines = [
        r"z &= \omega + \textstyle\sum_j \alpha_j e_j" + r" + \beta^\top x" * reads_features,
        f"&= {bias:.2f} {whole - bias - features:+.2f}{f' {features:+.2f}' * reads_features} = {whole:.2f}",
        rf"P &= \frac{{1}}{{1 + e^{{-z}}}} = \mathbf{{{_chance(total)}}}",
    ]
    return View(
        summary,
        waterfall(("Bias", terms[0]), moves, end, x="Log odds", y="Evidence for", cut=0),
        pd.DataFrame(
            {"Label": names, "Evidence": evidence, "Coefficient": model.coef_[target], "Term": terms[1:-1]}
        ),
        "Each bar is a label's evidence times its coefficient. Right of the dashed line, the target is "
        "predicted.",
        r"\begin{aligned}" + r" \\[5pt] ".join(lines) + r"\end{aligned}",
    )


def neighbourhood(row: Example) -> pd.DataFrame:
    """The row's neighbours and some that just missed being among them, nearest first, by training position.

    `angle` is where each lies around the others, in the plane that shows most of their spread.
    """
    encoded, training = row.model.encoder_.transform(row.features), row.model.training_features_
    found = nearest(training, min(row.model.n_neighbors_ + _BYSTANDERS, training.shape[0]), encoded)
    offsets = dense(training[found.indices[0]]) - dense(encoded)
    offsets -= offsets.mean(axis=0)
    spreads, axes = np.linalg.eigh(inner_products(offsets, offsets))
    plane = axes[:, -2:] * np.sqrt(np.maximum(spreads[-2:], 0))
    angles = np.arctan2(plane[:, 0], plane[:, -1])
    return pd.DataFrame({"Distance": found.distances[0], "angle": angles}, found.indices[0])


def neighbours(row: Example, target: int, train: Dataset | None) -> View:
    around, k, names = neighbourhood(row), row.model.n_neighbors_, np.array(row.names)
    labels = row.model.training_labels_[around.index]
    numbered = [f"Training row {position + 1}" for position in around.index]
    around.insert(0, "Neighbour", numbered if train is None else row_titles(train, around.index))
    around["Labels"] = [
        ", ".join([*names[line == 1], *(f"{name}?" for name in names[np.isnan(line)])]) for line in labels
    ]
    having, known = (labels[:k, target] == 1).sum(), np.isfinite(labels[:k, target]).sum()
    share = pd.Series(row.model.training_labels_[:, target]).mean()

    def summary(style: TextStyle) -> str:
        name, (first, last) = style.name(names[target]), around.Distance.iloc[[0, k - 1]]
        text = f"{name} is not known for any of this row's {count(k, 'neighbour')}."
        if known:
            text = (
                f"{name} is present in {having} of this row's {count(known, 'neighbour')}"
                f"{' for which it is known' * bool(known < k)} ({having / known:.0%}), against {share:.0%} "
                "of all training rows."
            )
        text += f" They lie {first:.3g} to {last:.3g} away, with each feature scaled to its training range."
        own = ", ".join(map(style.name, names[row.labels == 1])) or "no label"
        return text + row.if_known(f" The row itself has {own}")

    return View(
        summary,
        figures.neighbour_map(around, k, row.names[target], labels[:, target]),
        around.head(k).drop(columns="angle"),
        "The neighbours lie within the dashed circle. Distance is exact, on the scale shown; direction is a "
        "rough guide to which rows are alike."
        + " A label with a question mark is not known."
        * bool(np.isnan(labels).any()),
    )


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
            scores = pd.DataFrame({title: dict(score(labels, p > 0.5, p)) for title, p in found.items()}).T
        return cls(first, rows, position, truth, found, scores)

    def frame(self) -> pd.DataFrame:
        return self.by_label(self._row) if self.scores is None else self.scores.rename_axis("Method")

    def summary(self, style: TextStyle = PLAIN) -> str:
        disputed = np.ptp([(values > 0.5) * 1 for values in self._row.values()], axis=0).sum()
        text = (
            f"On this row they {'differ about ' + count(disputed, 'label') if disputed else 'decide alike'}."
        )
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
        return f"Each model's probabilities.{which_labels(self._shown, len(self.names), 'likeliest')}"

    @property
    def _row(self) -> dict[str, np.ndarray]:
        return {title: values[self.position] for title, values in self.probabilities.items()}

    @property
    def _shown(self) -> list[int]:
        return likeliest_labels(list(self._row.values()), self.facts, MOST_LABELS)
