"""Running every test on a data set."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import xlogy

from cml_core import progress
from cml_core.data import Dataset
from cml_core.errors import DataError, SettingError
from cml_core.inspection._dependencies.count_tests import counts_drive
from cml_core.inspection._dependencies.features import FeatureEffects
from cml_core.inspection._dependencies.pair_tests import (
    expected_both,
    ratio,
)
from cml_core.inspection._dependencies.result import Dependence, check_level
from cml_core.inspection._dependencies.testing import Tests
from cml_core.inspection._label_models import FOLDS, checked_labels, out_of_fold
from cml_core.methods import make_model


def dependencies(
    data: Dataset,
    *,
    model: Any = None,
    hide: Sequence[str] = (),
    keep_counts: bool | None = None,
    level: float = 0.05,
    random_state: int | None = 0,
) -> Dependence:
    """Which labels go together, and one reason for each pair.

    A pair is linked directly, or is explained by the features, by other labels or by the number of labels
    in a row, or has too little evidence. Something that the features lack can look like a direct link.

    Parameters
    ----------
    data : Dataset
        Its labels may be partly unknown.
    model : str, estimator or None
        The model of the features: "logistic" (the default), "rbf", "forest" or a multi-label estimator.
    hide : list of str
        Features to leave out.
    keep_counts : bool or None
        Whether to allow for the number of labels in each row. By default, if that is what makes pairs repel.
    level : float
        The false discovery rate.
    random_state : int or None
        Seeds the folds and the random tables.

    Returns
    -------
    Dependence
        With `frame()`, `summary()`, `plot()`, `plot_matrix()`, `labels()`, `rules()` and `pair(a, b)`.

    Examples
    --------
    >>> from cml_core import load_sample
    >>> result = dependencies(load_sample("hobbies"))
    >>> result.pair("hiking", "camping").why(), result.pair("gardening", "bridge").why()
    ('direct link', 'features: age')
    """
    check_level(level)
    labels, names = checked_labels(data.labels)
    if len(names) < 2:
        raise DataError("Dependence takes at least two labels, and the data has one.")
    for name in set(hide) - set(data.features.columns):
        raise SettingError(f"{data.name} has no feature {name!r} to hide.")
    features = data.features.drop(columns=list(hide)) if hide else data.features
    if hide and not features.shape[1]:
        raise DataError("Every feature is hidden. Leave the model at least one.")
    text = tuple(column for column in data.text_columns if column not in hide)
    if model is None or isinstance(model, str):
        model = make_model(
            "br", base_learner=model or "logistic", random_state=random_state, text_columns=text
        )

    tests = Tests(labels, bool(keep_counts), random_state)
    if keep_counts is None:
        tests.keep_counts = counts_drive(tests.counts, tests.marginal.q_value < 0.05)
    share = 0.8 / (FOLDS + 1)
    with progress.stage(0, FOLDS * share):
        probabilities = out_of_fold(model, features, labels, random_state)
    with progress.stage(FOLDS * share, 0.8):
        effects = FeatureEffects(features, labels, text, random_state)
    with progress.stage(0.8, 0.85):
        conditional = tests.conditional(probabilities)
    with progress.stage(0.85, 1):
        direct, determined = tests.direct(probabilities)
    return Dependence(
        data,
        *(tests.counts, tests.marginal, tests.baseline, conditional, direct),
        expected_both(labels, probabilities),
        determined,
        _skill(labels, probabilities),
        effects,
        tests.keep_counts,
        level,
    )


def _skill(labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    shares = ratio(np.nansum(labels, axis=0), (~np.isnan(labels)).sum(axis=0))
    model, prior = (
        -np.nansum(xlogy(labels, p) + xlogy(1 - labels, 1 - p), axis=0)
        for p in (probabilities.clip(1e-6, 1 - 1e-6), shares)
    )
    return np.maximum(ratio(prior - model, prior), 0)
