"""IBLR's coefficients with their uncertainty, and the rows around one prediction."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cml_core.components.arrays import Matrix, dense, inner_products
from cml_core.components.neighbours import nearest
from cml_core.methods import IBLR, IBLRPlus

UNITS = {
    "spread": "log odds per standard deviation of evidence",
    "raw": "log odds per unit of evidence",
    "neighbour": "log odds per neighbour with the label",
}
_Z = float(ndtri(0.975))
_BYSTANDERS = 60


@dataclass(frozen=True)
class Influence:
    """Coefficients and their 95% intervals, each indexed [evidence, target]."""

    names: list[str]
    unit: str
    values: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @property
    def certain(self) -> np.ndarray:
        """Where the interval excludes zero."""
        return (self.low > 0) | (self.high < 0)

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

    def strongest(self) -> tuple[int, int]:
        """The cell off the diagonal whose interval is furthest from zero."""
        clearance = np.where(self.high > self.low, self.clearance, -1e300)
        np.fill_diagonal(clearance, -np.inf)
        evidence, target = np.unravel_index(clearance.argmax(), clearance.shape)
        return int(evidence), int(target)

    def table(self) -> pd.DataFrame:
        cells = pd.MultiIndex.from_product([self.names] * 2, names=["evidence", "target"]).to_frame(
            index=False
        )
        return cells.assign(
            coefficient=self.values.ravel(),
            low=self.low.ravel(),
            high=self.high.ravel(),
            excludes_zero=self.certain.ravel(),
        )


def influence(model: IBLR, unit: str = "spread", errors: np.ndarray | None = None) -> Influence:
    """In one of `UNITS`; "neighbour" suits uniform weights only. `errors` saves `standard_errors()`."""
    errors = model.standard_errors() if errors is None else errors
    step = {
        "spread": model.training_evidence_.std(axis=0)[:, None],
        "raw": 1,
        "neighbour": 1 / max(model.n_neighbors_, 1),
    }[unit]
    values, margin = model.coef_.T * step, _Z * errors.T * step
    return Influence(model.label_names_, UNITS[unit], values, values - margin, values + margin)


@dataclass(frozen=True)
class Neighbourhood:
    """The training rows nearest to one row, nearest first. The first `k` are its neighbours."""

    k: int
    positions: np.ndarray
    distances: np.ndarray
    angles: np.ndarray
    """In radians: where each lies around the others, in the plane that shows most of their spread."""
    labels: np.ndarray


@dataclass(frozen=True)
class Inputs:
    """Rows as a model sees them. Encoding a wide table is slow however few its rows, so it is done once."""

    encoded: Matrix
    evidence: np.ndarray

    @classmethod
    def of(cls, model: IBLR, features: Any) -> "Inputs":
        return cls(model.encoder_.transform(features), model.evidence(features))

    def take(self, position: int) -> "Inputs":
        return Inputs(self.encoded[[position]], self.evidence[[position]])


def prediction_terms(model: IBLR, row: Inputs, target: int) -> np.ndarray:
    """What `decision_terms` gives for one row and one target."""
    weights = (
        model.feature_coefficients_.iloc[target].to_numpy() if isinstance(model, IBLRPlus) else np.empty(0)
    )
    from_features = dense(row.encoded)[0, : len(weights)] @ weights
    return np.array([model.intercept_[target], *(model.coef_[target] * row.evidence[0]), from_features])


def neighbourhood(model: IBLR, row: Inputs) -> Neighbourhood:
    """The neighbours of one row, and some of the rows that just missed being among them."""
    encoded, training = row.encoded, model.training_features_
    found = nearest(training, min(model.n_neighbors_ + _BYSTANDERS, training.shape[0]), encoded)
    positions = found.indices[0]
    offsets = dense(training[positions]) - dense(encoded)
    offsets -= offsets.mean(axis=0)
    spreads, axes = np.linalg.eigh(inner_products(offsets, offsets))
    plane = axes[:, -2:] * np.sqrt(np.maximum(spreads[-2:], 0))
    angles = np.arctan2(plane[:, 0], plane[:, -1])
    return Neighbourhood(
        model.n_neighbors_, positions, found.distances[0], angles, model.training_labels_[positions]
    )
