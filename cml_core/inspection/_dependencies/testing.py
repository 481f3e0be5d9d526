"""The tests of one set of labels, each built on the simpler ones and run when it is first needed."""

import warnings
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cml_core.errors import SettingError
from cml_core.inspection._dependencies.count_tests import conditional_count_test, count_test
from cml_core.inspection._dependencies.direct_test import direct_test
from cml_core.inspection._dependencies.pair_tests import (
    PairTest,
    conditional_test,
    marginal_test,
    pair_counts,
    square,
)
from cml_core.inspection._label_models import checked_inputs, checked_labels, out_of_fold
from cml_core.methods import make_model
from cml_core.wording import listing

_MAY_BE_LINKED = 0.05


class Tests:
    """With `keep_counts`, every test but `marginal` allows for the number of labels in each row."""

    def __init__(self, labels: np.ndarray, keep_counts: bool, random_state: int | None) -> None:
        self.labels, self.keep_counts, self._random_state = labels, keep_counts, random_state
        self.counts = pair_counts(labels)

    @cached_property
    def marginal(self) -> PairTest:
        return marginal_test(self.counts)

    @cached_property
    def baseline(self) -> PairTest:
        """The test that ignores the features."""
        if not self.keep_counts:
            return self.marginal
        return count_test(self.labels, self.counts, np.random.default_rng(self._random_state))

    def conditional(self, probabilities: np.ndarray) -> PairTest:
        if not self.keep_counts:
            return conditional_test(self.labels, probabilities)
        # A pair that attracts leaves less room for the rest, which this test alone takes for repulsion.
        test = conditional_count_test(self.labels, self.counts, probabilities)
        return replace(test, p_value=np.maximum(test.p_value, self.baseline.p_value))

    def direct(self, probabilities: np.ndarray) -> tuple[PairTest, np.ndarray]:
        beyond_counts = square(self.baseline.p_value < _MAY_BE_LINKED) if self.keep_counts else None
        return direct_test(self.labels, probabilities, beyond_counts)


def label_dependencies(
    features: Any,
    labels: Any,
    *,
    conditional: bool,
    random_state: int | None = 0,
    model: Any = None,
    direct: bool = False,
    keep_counts: bool = False,
) -> pd.DataFrame:
    """Test every pair of labels for dependence.

    Parameters
    ----------
    features : DataFrame, array or sparse matrix
        Not read unless `conditional`.
    labels : DataFrame, array or sparse matrix
        0, 1, or NaN for unknown. A pair is tested on the rows in which both of its labels are known.
    conditional : bool
        If False, the strength is φ and the test is Fisher's. If True, it is the correlation of the labels'
        out-of-fold residuals, a test that is only as good as `model`, and weak for very rare labels.
    random_state : int or None
        Seeds the folds and the random tables.
    model : estimator or None
        The model of the features, binary relevance by default.
    direct : bool
        Also hold the other labels fixed. The strength is then a partial correlation. If the others
        predict a label perfectly, there is a warning, and its pairs get NaN.
    keep_counts : bool
        Allow for the number of labels in each row. Where most rows have one, nearly every pair seems to
        repel without this.

    Returns
    -------
    DataFrame
        A row for each pair: `a` and `b` (names, or positions for an array), the signed `strength`, its
        `p_value`, and its `q_value` after Benjamini and Hochberg's correction.

    Examples
    --------
    >>> from cml_core import load_sample
    >>> data = load_sample("hobbies")
    >>> pairs = label_dependencies(data.features, data.labels, conditional=True, direct=True)
    >>> pairs.loc[pairs.q_value < 0.05, ["a", "b"]].to_numpy().tolist()
    [['hiking', 'camping'], ['sunrise yoga', 'clubbing']]
    """
    if direct and not conditional:
        raise SettingError("direct=True holds the features fixed too, so it needs conditional=True.")
    matrix, names = checked_labels(labels)
    tests = Tests(matrix, keep_counts, random_state)
    if conditional:
        features = checked_inputs(features, matrix, ())[0]
        model = make_model("br", random_state=random_state) if model is None else model
        probabilities = out_of_fold(model, features, matrix, random_state)
    if direct:
        test, determined = tests.direct(probabilities)
        if determined.any():
            which = listing([repr(name) for name in names[determined].tolist()])
            warnings.warn(f"The other labels predict {which} perfectly: no direct test.", stacklevel=2)
    else:
        test = tests.conditional(probabilities) if conditional else tests.baseline
    a, b = (names[side] for side in np.triu_indices(len(names), 1))
    strength = np.where(np.isnan(test.p_value), np.nan, test.correlation)
    return pd.DataFrame(
        {"a": a, "b": b, "strength": strength, "p_value": test.p_value, "q_value": test.q_value}
    )
