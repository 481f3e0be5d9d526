"""Which labels go together, and whether the features explain it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.stats import false_discovery_control

from cml_core._results import Result
from cml_core._text import PLAIN, TextStyle
from cml_core.data import Dataset
from cml_core.data.simulation import Truth
from cml_core.errors import DataError, SettingError
from cml_core.inspection._dependencies import figures, words
from cml_core.inspection._dependencies.pair_tests import conditional_test, marginal_test
from cml_core.inspection._dependencies.words import NARROW, VERDICTS
from cml_core.inspection._label_models import checked_inputs, checked_labels, out_of_fold
from cml_core.methods import make_model


def label_dependencies(
    features: Any, labels: Any, *, conditional: bool, random_state: int | None = 0, model: Any = None
) -> pd.DataFrame:
    """Test every pair of labels for dependence, either plainly or given the features.

    Returns a row for each pair: `a` and `b` (names, or positions for an array), the signed
    `strength`, its `p_value`, and its `q_value` after Benjamini and Hochberg's correction.

    Plainly, the strength is φ and the test is Fisher's. Given the features, it is the correlation
    of the labels' out-of-fold residuals under `model`, binary relevance by default. That test is
    only as good as the model, and weak for very rare labels.

    >>> from cml_core.data import load_sample
    >>> data = load_sample("hobbies")
    >>> pairs = label_dependencies(data.features, data.labels, conditional=True)
    >>> pairs.loc[pairs.q_value < 0.05, ["a", "b"]].to_numpy().tolist()
    [['hiking', 'camping'], ['sunrise yoga', 'clubbing']]
    """
    matrix, names = checked_labels(labels)
    if conditional:
        test = conditional_test(matrix, _probabilities(features, matrix, model, random_state))
        strength, p_value = test.correlation, test.p_value
    else:
        _, strength, p_value = marginal_test(matrix)
    a, b = (names[side] for side in np.triu_indices(len(names), 1))
    return pd.DataFrame({"a": a, "b": b, "strength": strength, "p_value": p_value, "q_value": _q(p_value)})


@dataclass(frozen=True, eq=False, repr=False)
class Dependence(Result):
    """Both tests of every pair. The rows of `pairs` are in `np.triu_indices` order, with the columns:

    `i`, `j` (positions), `both` (rows with both labels), `phi`, `phi_q`, `expected` (rows with both
    that the features predict), `residual` (correlation), its 95% `low` and `high`, and `residual_q`.
    """

    data: Dataset
    names: tuple[str, ...]
    n_rows: int
    totals: np.ndarray
    pairs: pd.DataFrame
    level: float = 0.05
    """The false discovery rate of the verdicts."""

    def __post_init__(self) -> None:
        if not 0 < self.level < 1:
            raise SettingError(f"The false discovery rate must be between 0 and 1, not {self.level}.")

    def place(self, i: Any, j: Any) -> Any:
        """The row of `pairs` for two different labels, or the rows for arrays of them."""
        i, j = np.minimum(i, j), np.maximum(i, j)
        return i * (2 * len(self.names) - i - 1) // 2 + j - i - 1

    def among(self, labels: list[int], values: Any) -> np.ndarray:
        """One value for each pair, as a symmetric matrix over these labels with NaN on its diagonal."""
        i, j = np.meshgrid(labels, labels, indexing="ij")
        return np.where(i == j, np.nan, np.asarray(values, float)[np.where(i == j, 0, self.place(i, j))])

    def counts(self, i: int, j: int) -> np.ndarray:
        """The pair's 2×2 table, at [value of label i, value of label j]."""
        both, first, second = self.pairs.both.iloc[self.place(i, j)], self.totals[i], self.totals[j]
        return np.array([[self.n_rows - first - second + both, second - both], [first - both, both]])

    @property
    def marginal_found(self) -> np.ndarray:
        return self.pairs.phi_q.to_numpy() < self.level

    @property
    def conditional_found(self) -> np.ndarray:
        return self.pairs.residual_q.to_numpy() < self.level

    @property
    def verdicts(self) -> pd.Categorical:
        """A large p-value alone explains nothing: the interval must hold zero, be narrow and exclude φ."""
        low, high, phi = (self.pairs[column].to_numpy() for column in ("low", "high", "phi"))
        vanishes = (low <= 0) & (high >= 0) & (np.maximum(-low, high) < np.minimum(NARROW, abs(phi)))
        codes = np.select([self.conditional_found, self.marginal_found & vanishes], [0, 1], 2)
        return pd.Categorical.from_codes(codes, VERDICTS)

    @property
    def interest(self) -> np.ndarray:
        """The larger of each pair's two strengths, less its uncertainty, so that flukes do not lead.

        Every significant pair comes ahead of the rest.
        """
        phi, residual, low, high = self.pairs[["phi", "residual", "low", "high"]].to_numpy().T
        doubt = np.minimum(np.maximum(high - residual, residual - low), 1)
        return (
            np.maximum(abs(phi) + 2 * self.marginal_found, abs(residual) + 2 * self.conditional_found) - doubt
        )

    def frame(self) -> pd.DataFrame:
        """The pairs by name, with their verdicts, strongest first."""
        named = {side: pd.Categorical.from_codes(self.pairs[at], self.names) for side, at in ("ai", "bj")}
        frame = pd.concat([pd.DataFrame({**named, "verdict": self.verdicts}), self.pairs], axis=1)
        return frame.drop(columns=["i", "j"]).iloc[np.argsort(-self.interest, kind="stable")]

    def table(self, truth: Truth | None = None) -> pd.DataFrame:
        """`frame()`, with a simulation's truth beside each estimate."""
        table = self.frame()
        if truth is None:
            return table
        for column, given in (("phi", False), ("residual", True)):
            matrix = truth.select_labels(self.names).correlations(self.data.features, conditional=given)
            true = pd.Series(matrix.to_numpy()[self.pairs.i, self.pairs.j]).round(6) + 0.0
            table.insert(table.columns.get_loc(column) + 1, f"true_{column}", true)
        return table

    def summary(self, style: TextStyle = PLAIN) -> str:
        return words.overview(self, style.name)

    def plot(self, *, most: int = 16, focus: Sequence[str] = (), pair: Sequence[str] = ()) -> go.Figure:
        """Both correlations, for the `most` labels in the strongest pairs or around those in `focus`."""
        shown = figures.labels_to_show(self, most, [self.names.index(name) for name in focus])
        return figures.dependence_heatmaps(self, shown, [self.names.index(name) for name in pair])

    def rules(self) -> pd.DataFrame:
        """Implications and exclusions that no row breaks, and that chance does not account for."""
        found = self.pairs[self.marginal_found]
        i, j, both = (found[column].to_numpy() for column in ("i", "j", "both"))
        # Only the rarer label can imply the other.
        i, j = np.where(self.totals[i] <= self.totals[j], [i, j], [j, i])
        cases = [both == 0, both == self.totals[j], both == self.totals[i]]
        names = np.array(self.names, dtype=object)
        rules = pd.DataFrame(
            {
                "a": names[i],
                "rule": np.select(cases, ["excludes", "equals", "implies"], ""),
                "b": names[j],
                "rows_with_a": self.totals[i],
                "rows_with_b": self.totals[j],
                "q_value": found.phi_q.to_numpy(),
            }
        )
        return rules[rules.rule != ""].sort_values("q_value", kind="stable", ignore_index=True)


def dependencies(
    data: Dataset,
    *,
    model: Any = None,
    hide: Sequence[str] = (),
    level: float = 0.05,
    random_state: int | None = 0,
) -> Dependence:
    """Both tests in `label_dependencies`, with `model` blind to the features in `hide`."""
    matrix, names = checked_labels(data.labels)
    features = data.features.drop(columns=list(hide))
    if hide and not features.shape[1]:
        raise DataError("Every feature is hidden. Leave the model at least one.")
    text = tuple(column for column in data.text_columns if column not in hide)
    if model is None or isinstance(model, str):
        model = make_model(
            "br", base_learner=model or "logistic", random_state=random_state, text_columns=text
        )
    if len(names) < 2:
        raise DataError("Dependence takes at least two labels, and the data has one.")
    conditional = conditional_test(matrix, _probabilities(features, matrix, model, random_state))
    marginal = marginal_test(matrix)
    i, j = np.triu_indices(len(names), 1)
    pairs = {
        "i": i.astype(np.int32),
        "j": j.astype(np.int32),
        "both": marginal.both,
        "phi": marginal.phi,
        "phi_q": _q(marginal.p_value),
        "expected": conditional.expected,
        "residual": conditional.correlation,
        "low": np.maximum(conditional.correlation - conditional.margin, -1),
        "high": np.minimum(conditional.correlation + conditional.margin, 1),
        "residual_q": _q(conditional.p_value),
    }
    return Dependence(
        data, tuple(map(str, names)), len(matrix), matrix.sum(axis=0).astype(int), pd.DataFrame(pairs), level
    )


def _probabilities(features: Any, labels: np.ndarray, model: Any, random_state: int | None) -> np.ndarray:
    model = make_model("br", random_state=random_state) if model is None else model
    return out_of_fold(model, checked_inputs(features, labels, ())[0], labels, random_state)


def _q(p_values: np.ndarray) -> np.ndarray:
    return false_discovery_control(p_values) if len(p_values) else p_values
