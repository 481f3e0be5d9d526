"""A fitted method as a list of factors: what to draw, what to multiply and how much to fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Literal

import pandas as pd
import plotly.graph_objects as go

from cml_core.components.component import Component
from cml_core.inspection._structure.figures import factor_graph
from cml_core.methods import IBLR, METHODS, IBLRPlus, LabelFrequencies, MLkNN, PairwiseCRF
from cml_core.result import Result
from cml_core.wording import PLAIN, TextStyle, count

Reads = Literal["features", "nothing", "own count", "evidence", "evidence and features"]

_INPUTS = {
    "features": ["x"],
    "nothing": [],
    "own count": ["c_{{{}}}"],
    "evidence": ["e"],
    "evidence and features": ["e", "x"],
}
_READS = {
    "features": "All read the features.",
    "nothing": "None reads the features.",
    "own count": "Each reads c, how many neighbours have its label.",
    "evidence": "e is the neighbours' evidence for all labels.",
    "evidence and features": "e is the neighbours' evidence for all labels. All read the features too.",
}


def method_title(method: str, *, short: bool = False) -> str:
    """Name a method, by its key. One that is in neither paper says so."""
    info = METHODS[method]
    if short:
        return f"{info.short_name} (extension)" if info.extension else info.short_name
    return f"{info.name} (this project's extension)" if info.extension else info.name


@dataclass(frozen=True, eq=False, repr=False)
class Structure(Result):
    factors: tuple[Component, ...]
    reads: Reads = "features"
    """What every factor is given besides labels."""
    is_joint: bool = False
    """The factors are trained together under one normaliser, not as separate problems."""
    names: tuple[str, ...] = ()
    title: str = ""
    short_title: str = ""

    @property
    def subproblems(self) -> int:
        return 1 if self.is_joint else len(self.factors)

    @property
    def members(self) -> int:
        return len({factor.member for factor in self.factors})

    def of_member(self, member: int) -> "Structure":
        return replace(self, factors=tuple(factor for factor in self.factors if factor.member == member))

    def frame(self) -> pd.DataFrame:
        """List the factors."""
        rows = [
            (f.member, *(", ".join(self.names[i] for i in part) for part in (f.labels, f.given)), f.weight)
            for f in self.factors
        ]
        return pd.DataFrame(rows, columns=["member", "predicts", "given", "weight"])

    def summary(self, style: TextStyle = PLAIN) -> str:
        return contrast([(self, 1)], style)

    def plot(self, member: int = 0) -> go.Figure:
        """Draw the factor graph. Of an ensemble it shows one `member`."""
        factors = self.of_member(member).factors
        return factor_graph(factors, self.names, self.title, self.reads.startswith("evidence"))

    @property
    def caption(self) -> str:
        if self.is_joint:
            return (
                "The squares are trained as one. A single label's reads the features; a pair's is one "
                "weight, the same for every row."
            )
        if any(factor.given for factor in self.factors):
            return f"A square predicts along its solid line and reads its dotted ones. {_READS[self.reads]}"
        return f"A square is a classifier. {_READS[self.reads]}"

    def factor_latex(self, factor: Component) -> str:
        """Write one factor. Labels are y_1, y_2, ..., so that no name is ever read as LaTeX."""
        about = (r" \ge " if factor.kind == "ranking" else ", ").join(map(_symbol, factor.labels))
        inputs = [symbol.format(factor.labels[0] + 1) for symbol in _INPUTS[self.reads]]
        if self.is_joint:
            return rf"\psi({about}{', x' if len(factor.labels) == 1 else ''})"
        given = ", ".join([*inputs, *map(_symbol, factor.given)])
        condition = rf" \mid {given}" if given else ""
        power = "" if factor.weight == 1 else f"^{{{factor.weight:.3g}}}"
        return f"f({about}{condition}){power}"

    def latex(self, most: int = 12) -> str:
        """Write the product of the first `most` factors. In running text, a line may break between two."""
        terms = [self.factor_latex(factor) for factor in self.factors[:most]]
        if self.is_joint:
            terms.insert(0, r"\tfrac{1}{Z(x)}")
        if len(self.factors) > most:
            terms.append(rf"\cdots\, \text{{({len(self.factors) - most} more)}}")
        return r" \, \allowbreak ".join(f"{{{term}}}" for term in terms)


def _symbol(label: int) -> str:
    return f"y_{{{label + 1}}}"


def contrast(bagged: Sequence[tuple[Structure, int]], style: TextStyle = PLAIN) -> str:
    """Say how many subproblems each fits for the same labels, with its number of bags."""
    (first, bags), *others = bagged
    fits = [f"{style.name(first.short_title)} fits {count(first.subproblems * bags, 'subproblem')}"]
    fits += [f"{style.name(other.short_title)} fits {other.subproblems * bags:,}" for other, bags in others]
    return f"For {count(len(first.names), 'label')}, {' and '.join(fits)}."


def structure_of(model: Any) -> Structure:
    """Show the factors whose product a fitted `model` is, as a table, a graph and a formula.

    >>> from cml_core import load_sample, make_model
    >>> data = load_sample("hobbies").most_frequent_labels(3)
    >>> structure_of(make_model("cmm").fit(data.features, data.labels)).summary()
    'For 3 labels, CMM fits 6 subproblems.'
    """
    key = next((key for key, info in METHODS.items() if info.estimator is type(model)), None)
    title, short = (method_title(key, short=s) if key else type(model).__name__ for s in (False, True))
    return replace(_factors(model), names=tuple(map(str, model.label_names_)), title=title, short_title=short)


def _factors(model: Any) -> Structure:
    """Read the factors from `components_`. The methods without that list have a fixed shape."""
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
    """Leave out the parameters that repeat a fit or follow it, and leave its factors as they are."""
    return {name: value for name, value in parameters.items() if name not in ("bags", "threshold")}
