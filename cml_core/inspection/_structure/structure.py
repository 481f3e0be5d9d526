"""A fitted method as a list of factors: what to draw, what to multiply and how much to fit."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

import numpy as np

from cml_core.components.component import Component
from cml_core.methods import IBLR, IBLRPlus, LabelFrequencies, MLkNN, PairwiseCRF, make_model

Reads = Literal["features", "nothing", "own count", "evidence", "evidence and features"]

_INPUTS = {
    "features": ["x"],
    "nothing": [],
    "own count": ["c_{{{}}}"],
    "evidence": ["e"],
    "evidence and features": ["e", "x"],
}
_SYMBOLS_A_LINE = 14  # as many as fit in half a page


@dataclass(frozen=True)
class Structure:
    factors: tuple[Component, ...]
    reads: Reads = "features"
    """What every factor is given besides labels."""
    is_joint: bool = False
    """The factors are trained together under one normaliser, not as separate problems."""

    @property
    def subproblems(self) -> int:
        return 1 if self.is_joint else len(self.factors)

    @property
    def members(self) -> int:
        return len({factor.member for factor in self.factors})

    def of_member(self, member: int) -> "Structure":
        return Structure(tuple(f for f in self.factors if f.member == member), self.reads, self.is_joint)

    def factor_latex(self, factor: Component) -> str:
        """Labels are y_1, y_2, ..., so that no name is ever read as LaTeX."""
        about = (r" \ge " if factor.kind == "ranking" else ", ").join(map(_symbol, factor.labels))
        inputs = [symbol.format(factor.labels[0] + 1) for symbol in _INPUTS[self.reads]]
        if self.is_joint:
            return rf"\psi({about}{', x' if len(factor.labels) == 1 else ''})"
        given = ", ".join([*inputs, *map(_symbol, factor.given)])
        condition = rf" \mid {given}" if given else ""
        power = "" if factor.weight == 1 else f"^{{{factor.weight:.3g}}}"
        return f"f({about}{condition}){power}"

    def latex(self, most: int = 12) -> str:
        """The product of the first `most` factors."""
        terms = [self.factor_latex(factor) for factor in self.factors[:most]]
        if self.is_joint:
            terms.insert(0, r"\tfrac{1}{Z(x)}")
        if len(self.factors) > most:
            terms.append(rf"\cdots\, \text{{({len(self.factors) - most} more)}}")
        lines, used = [""], 0
        for term in terms:
            width = 2 + term.count("y_")
            if used and used + width > _SYMBOLS_A_LINE:
                lines, used = [*lines, r"\times"], 0
            lines[-1] += rf" \, {term}"
            used += width
        return r"\begin{gathered}" + r" \\ ".join(lines) + r"\end{gathered}"


def _symbol(label: int) -> str:
    return f"y_{{{label + 1}}}"


def structure_of(model: Any) -> Structure:
    """From `components_`. The methods without that list have a fixed shape."""
    if hasattr(model, "components_"):
        return Structure(tuple(model.components_))
    labels = range(len(model.label_names_))
    singles = tuple(Component((label,)) for label in labels)
    if isinstance(model, PairwiseCRF):
        return Structure(singles + tuple(map(Component, combinations(labels, 2))), is_joint=True)
    if isinstance(model, IBLR):
        return Structure(singles, "evidence and features" if isinstance(model, IBLRPlus) else "evidence")
    if isinstance(model, MLkNN):
        return Structure(singles, "own count")
    return Structure(singles, "nothing" if isinstance(model, LabelFrequencies) else "features")


def shape_parameters(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that repeat a fit or follow it, and leave its factors as they are."""
    return {name: value for name, value in parameters.items() if name not in ("bags", "threshold")}


def count_subproblems(method: str, n_labels: int, parameters: Mapping[str, Any] | None = None) -> int:
    """What the method fits for this many labels, found by fitting it to a few made-up rows.

    Raises `TooManyLabelsError` where the method would refuse them.
    """
    parameters = parameters or {}
    model = make_model(method, random_state=0, **shape_parameters(parameters))
    cheapest = {"base_learner": "logistic", "C": 1.0, "max_parents": 0, "n_trees": 0, "views": ("linear",)}
    model.set_params(**{name: value for name, value in cheapest.items() if name in model.get_params()})
    rng = np.random.default_rng(0)
    model.fit(rng.random((12, 1)), rng.integers(2, size=(12, n_labels)))
    return structure_of(model).subproblems * (parameters.get("bags") or 1)
