"""Predictions for each training row from a model that never saw it, or its group."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cml_core import progress
from cml_core.data import Dataset
from cml_core.methods import Prediction


def out_of_fold(fit: Callable[[Dataset], Any], data: Dataset, folds: np.ndarray) -> Prediction:
    """Predict each fold's rows with `fit` of the other rows."""
    labels = np.zeros(data.labels.shape, int)
    scores = np.zeros(data.labels.shape)
    names = np.unique(folds)
    for step, fold in enumerate(names):
        is_held = folds == fold
        with progress.stage(step / len(names), (step + 1) / len(names)):
            model = fit(data.take(~is_held))
        with progress.stage((step + 1) / len(names), (step + 1) / len(names)):
            prediction = model.predict_all(data.take(is_held).features)
        labels[is_held] = prediction.labels
        scores[is_held] = prediction.scores
    return Prediction(labels, scores)
