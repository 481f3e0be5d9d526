"""Which labels go together, and whether the features explain it."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import false_discovery_control
from sklearn.base import clone
from sklearn.model_selection import KFold

from cml_core import progress
from cml_core.data.frames import take_rows
from cml_core.errors import DataError, SettingError
from cml_core.inspection._dependencies.dependence_tests import conditional_test, marginal_test
from cml_core.methods import estimate_seconds, make_model

UNEXPLAINED = "not explained by this model"
EXPLAINED = "explained by the features"
UNDECIDED = "too little evidence"
VERDICTS = (UNEXPLAINED, EXPLAINED, UNDECIDED)

FOLDS = 5
NARROW = 0.2
"""An interval for the residual correlation counts as narrow if it lies within plus or minus this."""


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
    matrix, names = _checked(labels)
    if conditional:
        test = conditional_test(matrix, _out_of_fold(features, matrix, model, random_state))
        strength, p_value = test.correlation, test.p_value
    else:
        _, strength, p_value = marginal_test(matrix)
    a, b = (names[side] for side in np.triu_indices(len(names), 1))
    return pd.DataFrame({"a": a, "b": b, "strength": strength, "p_value": p_value, "q_value": _q(p_value)})


@dataclass(frozen=True)
class Dependence:
    """Both tests of every pair. The rows of `pairs` are in `np.triu_indices` order, with the columns:

    `i`, `j` (positions), `both` (rows with both labels), `phi`, `phi_q`, `expected` (rows with both
    that the features predict), `residual` (correlation), its 95% `low` and `high`, and `residual_q`.
    """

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

    def table(self) -> pd.DataFrame:
        """The pairs by name, with their verdicts, strongest first."""
        named = {side: pd.Categorical.from_codes(self.pairs[at], self.names) for side, at in ("ai", "bj")}
        frame = pd.concat([pd.DataFrame({**named, "verdict": self.verdicts}), self.pairs], axis=1)
        return frame.drop(columns=["i", "j"]).iloc[np.argsort(-self.interest, kind="stable")]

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


def analyse_dependence(
    features: Any, labels: Any, *, random_state: int | None = 0, model: Any = None, level: float = 0.05
) -> Dependence:
    """Run both of the tests in `label_dependencies`, and keep what the verdicts need."""
    matrix, names = _checked(labels)
    if len(names) < 2:
        raise DataError("Dependence takes at least two labels, and the data has one.")
    conditional = conditional_test(matrix, _out_of_fold(features, matrix, model, random_state))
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
    return Dependence(tuple(map(str, names)), len(matrix), matrix.sum(axis=0), pd.DataFrame(pairs), level)


def seconds_to_analyse(model: Any, n_rows: int, n_features: int, n_labels: int) -> float:
    """A rough cost."""
    return FOLDS * estimate_seconds(model, n_rows - n_rows // FOLDS, n_features, n_labels)


def _q(p_values: np.ndarray) -> np.ndarray:
    return false_discovery_control(p_values) if len(p_values) else p_values


def _checked(labels: Any) -> tuple[np.ndarray, np.ndarray]:
    matrix = labels.toarray() if sparse.issparse(labels) else np.asarray(labels)
    if matrix.ndim != 2:
        raise DataError(f"Labels must be a table of rows by labels, not an array of shape {matrix.shape}.")
    names = np.asarray(getattr(labels, "columns", np.arange(matrix.shape[1])))
    wrong = pd.isna(matrix)
    wrong = wrong if wrong.any() else (matrix != 0) & (matrix != 1)
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        raise DataError(f"Labels must be 0 or 1, but label {names[column]} holds {matrix[row, column]}.")
    if len(matrix) < 2:
        raise DataError(f"Dependence takes at least two rows with known labels, and there are {len(matrix)}.")
    return matrix.astype(np.int8), names


def _out_of_fold(features: Any, labels: np.ndarray, model: Any, random_state: int | None) -> np.ndarray:
    if sparse.issparse(features):
        features = sparse.csr_array(features)
    elif not isinstance(features, pd.DataFrame):
        features = np.asarray(features)
    if features.ndim != 2 or features.shape[0] != len(labels):
        raise DataError(f"The labels have {len(labels)} rows, but the features have shape {features.shape}.")
    rows = partial(take_rows, features) if isinstance(features, pd.DataFrame) else features.__getitem__
    model = make_model("br", random_state=random_state) if model is None else model
    folds = KFold(min(FOLDS, len(labels)), shuffle=True, random_state=random_state)
    probabilities = np.empty(labels.shape)
    for fold, (train, held) in enumerate(folds.split(labels)):
        with progress.stage(fold / folds.n_splits, (fold + 1) / folds.n_splits):
            probabilities[held] = clone(model).fit(rows(train), labels[train]).predict_proba(rows(held))
    return probabilities
