"""`influence`, and the views of its result. A coefficient is evidence for a prediction, never a cause."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.special import ndtri

from cml_core.data import Dataset
from cml_core.data.simulation import Truth
from cml_core.errors import SettingError
from cml_core.inspection._example import (
    MOST_LABELS,
    Example,
    by_chance,
    constant_labels,
    label_position,
    which_labels,
)
from cml_core.inspection._influence import figures, one_row
from cml_core.inspection._pairs import labels_of_strongest
from cml_core.methods import IBLR
from cml_core.result import Result, View
from cml_core.wording import PLAIN, TextStyle, sentences

UNITS = {
    "spread": "log odds per standard deviation of evidence",
    "raw": "log odds per unit of evidence",
    "neighbour": "log odds per neighbour with the label",
}
_STEPS = {
    UNITS["spread"]: "one standard deviation more evidence for {} among the neighbours",
    UNITS["raw"]: "one unit more evidence for {} among the neighbours",
    UNITS["neighbour"]: "one more neighbour with {}",
}
_Z = float(ndtri(0.975))


def influence(
    model: IBLR,
    unit: str = "spread",
    errors: np.ndarray | None = None,
    *,
    cell: Sequence[str] | None = None,
    max_labels: int = MOST_LABELS,
) -> "Influence":
    """Show which labels among a row's neighbours are evidence for which, with 95% intervals.

    Parameters
    ----------
    model : a fitted IBLR-ML or IBLR-ML+.
    unit : log odds per "spread" (standard deviation) of evidence, per "raw" unit, or per "neighbour".
        The last suits uniform weights only.
    errors : `model.standard_errors()`, if they are at hand.
    cell : the names of the evidence and the target to explain. By default, the surest.
    max_labels : how many labels a figure shows.

    >>> from cml_core import inspection, load_sample, make_model
    >>> data = load_sample("hobbies")
    >>> model = make_model("iblr", random_state=0).fit(data.features[100:], data.labels[100:])
    >>> result = inspection.influence(model, cell=("gardening", "bridge"))
    >>> "the model thinks bridge more likely" in result.summary()
    True
    >>> len(result.neighbours(data.features.iloc[[0]]).frame())
    10
    """
    if not isinstance(model, IBLR):
        raise SettingError(
            f"{type(model).__name__} does not weigh neighbours' labels. Use IBLR-ML or IBLR-ML+."
        )
    if unit not in UNITS:
        raise SettingError(f"unit must be one of {', '.join(UNITS)}, not {unit!r}.")
    errors = model.standard_errors() if errors is None else errors
    names = model.label_names_
    step = {
        "spread": model.training_evidence_.std(axis=0)[:, None],
        "raw": 1,
        "neighbour": 1 / max(model.n_neighbors_, 1),
    }[unit]
    # A label that never varies still gets coefficients, but they only stand in for a bias.
    varies = ~np.isin(np.arange(len(names)), list(constant_labels(model)))
    step = step * np.outer(varies, varies)
    values = model.coef_.T * step
    margin = _Z * errors.T * step
    chosen = None if cell is None else (label_position(names, cell[0]), label_position(names, cell[1]))
    return Influence(names, UNITS[unit], values, values - margin, values + margin, model, chosen, max_labels)


@dataclass(frozen=True, eq=False, repr=False)
class Influence(Result):
    """Coefficients and their 95% intervals, each indexed [evidence, target].

    The methods that take a `row` explain the cell's target. As in `mean_field`, `row` may be several rows
    or a `Dataset`, with `position` choosing among them.
    """

    names: list[str]
    unit: str
    values: np.ndarray
    low: np.ndarray
    high: np.ndarray
    model: IBLR
    chosen: tuple[int, int] | None
    max_labels: int

    @property
    def certain(self) -> np.ndarray:
        """Where the interval excludes zero."""
        return self.clearance > 0

    @property
    def links(self) -> np.ndarray:
        """The certain coefficients between two different labels, and 0 elsewhere."""
        return np.where(self.certain & ~np.eye(len(self.names), dtype=bool), self.values, 0)

    @property
    def between_labels(self) -> int:
        return int(np.count_nonzero(self.links))

    @property
    def clearance(self) -> np.ndarray:
        """How far each interval stays from zero; negative where it includes zero."""
        return np.maximum(self.low, -self.high)

    @property
    def cell(self) -> tuple[int, int]:
        return self.chosen or self.strongest()

    @property
    def shown(self) -> list[int]:
        """The labels that the figures show."""
        return labels_of_strongest((self.links != 0) * self.clearance, self.max_labels, self.cell)

    def strongest(self) -> tuple[int, int]:
        """Find the cell whose interval is furthest from zero: between two labels, if any of those is sure."""
        clearance = np.where(self.high > self.low, self.clearance, -1e300)
        if self.between_labels or not self.certain.any():
            np.fill_diagonal(clearance, -np.inf)
        evidence, target = np.unravel_index(clearance.argmax(), clearance.shape)
        return int(evidence), int(target)

    def frame(self) -> pd.DataFrame:
        columns = {
            "coefficient": self.values,
            "low": self.low,
            "high": self.high,
            "excludes_zero": self.certain,
        }
        cells = pd.MultiIndex.from_product([self.names] * 2, names=["evidence", "target"])
        return pd.DataFrame({title: values.ravel() for title, values in columns.items()}, cells).reset_index()

    def summary(self, style: TextStyle = PLAIN) -> str:
        cell = self.cell
        constant = constant_labels(self.model)
        evidence, target = (style.name(self.names[label]) for label in cell)
        value = self.values[cell]
        low = self.low[cell]
        high = self.high[cell]
        if cell[1] in constant:
            return f"{target} {constant[cell[1]]}, so nothing is evidence for or against it."
        if cell[0] in constant:
            return f"{evidence} {constant[cell[0]]}, so it says nothing about {target}."
        if low == high:
            return f"The evidence for {evidence} never varies in training, so it says nothing about {target}."
        step = _STEPS[self.unit].format(evidence)
        interval = f"{value:+.2f} in log odds, 95% interval {low:+.2f} to {high:+.2f}"
        if not self.certain[cell]:
            return f"It is unclear whether {step} makes the model expect {target} more or less ({interval})."
        return (
            f"With {step}, the model thinks {target} {'more' if value > 0 else 'less'} likely: odds "
            f"× {np.exp(min(value, 700)):.3g} ({interval})."
        )

    def overview(self) -> str:
        """Say how many coefficients are sure, against what chance would give."""
        labels = len(self.names) - len(constant_labels(self.model))
        own = f"The 95% interval excludes zero for {np.diag(self.certain).sum()} of {labels} on the diagonal"
        if not (cells := labels * (labels - 1)):
            return f"{own}."
        return (
            f"{own}, and for {self.between_labels:,} of the {cells:,} cells off it. If no label were "
            f"evidence for another, chance could still give {by_chance(cells)} of those."
        )

    def plot(self) -> go.Figure:
        intervals = figures.Intervals(self.values, self.low, self.high)
        # On one scale, a model whose coefficients fade looks paler.
        least_limit = 0.5 if self.unit == UNITS["spread"] else 0
        return figures.coefficient_map(intervals, self.names, self.shown, self.cell, least_limit)

    @property
    def caption(self) -> str:
        return sentences(
            f"In {self.unit}; not a cause. Blue makes the target likelier, orange less so; a cell is faded",
            "if its interval includes zero.",
            which_labels(self.shown, len(self.names), "in the surest cells"),
            constant_labels(self.model) and "A label that never varies in training is blank.",
        )

    def prediction(self, row: Any, *, position: int = 0) -> View:
        """Show one row's log odds for the target, term by term."""
        return one_row.prediction(Example(self.model, row, position, None), self.cell[1])

    def neighbours(self, row: Any, *, position: int = 0, train: Dataset | None = None) -> View:
        """Show one row's neighbours, marked by whether they have the target. `train` gives their names."""
        return one_row.neighbours(Example(self.model, row, position, None), self.cell[1], train)

    def pictures(self, row: Any, *, position: int = 0, train: Dataset) -> View:
        """Show one row and its nearest neighbours, where the features of `train` are pixels."""
        return one_row.pictures(Example(self.model, row, position, None), train)

    def compare(
        self, models: Mapping[str, Any], row: Any, *, position: int = 0, truth: Truth | None = None
    ) -> one_row.ModelComparison:
        """Compare up to three fitted models, by their titles, on one row and on all."""
        return one_row.ModelComparison.predict(models, row, position, truth)
