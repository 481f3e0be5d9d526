"""Predictions for each training row from a model that never saw it, or its group."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cml_core import progress
from cml_core.components.folds import cross_predict
from cml_core.data import Dataset
from cml_core.methods import Prediction


def out_of_fold(fit: Callable[[Dataset], Any], data: Dataset, folds: np.ndarray) -> Prediction:
    """Predict each fold's rows with `fit` of the other rows."""

    def predict(train: np.ndarray, held: np.ndarray) -> np.ndarray:
        model = fit(data.take(train))
        with progress.stage(1, 1):
            prediction = model.predict_all(data.take(held).features)
        return np.stack([prediction.labels, prediction.scores], axis=1)

    both = cross_predict(predict, folds)
    return Prediction(both[:, 0].astype(int), both[:, 1].astype(float))
