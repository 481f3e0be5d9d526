"""The labelled points of the IBLR part: simulated ones, or a few real rows along two axes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.decomposition import PCA

from cml_core.components.encoding import FeatureEncoder
from cml_core.data import Dataset
from cml_core.data.frames import densify

USUAL_NEIGHBOURS = 5
MOST_NEIGHBOURS = 15
USUAL_POINTS = 40
LEAST_POINTS = 10
MOST_POINTS = 100
_REACH = 0.571  # from the centre, in spans: a half, and the margin that iblr_part.js draws
_ROWS_READ = 1000
# Among more features than this, no two say much about where a row lies.
_FEW_FEATURES = 30
_COMPONENTS = ["First principal component", "Second principal component"]


@dataclass(frozen=True)
class Plane:
    note: str
    axes: list[str]
    names: list[str]
    points: np.ndarray  # (rows, 2)
    labels: np.ndarray  # (rows, names), with both values in every column
    is_real: bool = False
    C: float = 10.0

    @property
    def most_neighbours(self) -> int:
        return min(MOST_NEIGHBOURS, len(self.points) // 2)

    def holds(self, point: Sequence[float]) -> bool:
        """Tell whether a point lies in the picture, which has a margin around the rows."""
        centre = (self.points.max(0) + self.points.min(0)) / 2
        span = np.ptp(self.points, axis=0)
        return bool((abs(point - centre) <= _REACH * span).all())

    @property
    def settings(self) -> dict[str, object]:
        """What the part opens with."""
        return {"query": self.points.mean(axis=0).tolist(), "k": USUAL_NEIGHBOURS, "weighting": "uniform"}

    def as_json(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("note", "axes", "names", "settings")} | {
            "points": self.points.tolist(),
            "labels": self.labels.tolist(),
            "C": self.C,
            "mostNeighbours": self.most_neighbours,
        }


def simulated_plane(reason: str = "") -> Plane:
    rng = np.random.default_rng(4)
    # One person in each cell of a grid, so that no disc hides another.
    places = (np.indices((7, 6)).reshape(2, -1).T + rng.uniform(0.15, 0.85, (42, 2))) / [7, 6]
    old, tall = (places - 0.5).T
    logits = np.column_stack([-9 * old - 2 * tall, -0.4 - 2 * old + 9 * tall, -0.6 + 9 * old])
    return Plane(
        f"{reason}Simulated people and their sports. Drag the query, “?”: its neighbours' labels are all "
        "that the three regressions see of it.",
        ["age", "height (cm)"],
        ["football", "basketball", "golf"],
        (places * [54, 45] + [16, 155]).round(),
        (rng.random(logits.shape) < expit(logits)).astype(int),
    )


def numeric_features(data: Dataset) -> list[str]:
    """List the numbers that models use. Never an identifier, which must not end up in a handout."""
    numbers = (name for name, kind in data.features.dtypes.items() if pd.api.types.is_numeric_dtype(kind))
    return [name for name in numbers if data.uses(name)]


def real_plane(
    train: Dataset, queries: pd.DataFrame, axes: Sequence[str] | None = None, points: int = USUAL_POINTS
) -> tuple[Plane, list[list[float] | None]]:
    """Place some training rows, and find the place among them of each of `queries`, if it has one.

    Data that gives no such picture gets the simulated plane, whose note says so.
    """
    known = train.take(train.labels.notna().all(axis=1).to_numpy()).subsample(_ROWS_READ)
    nowhere: list[list[float] | None] = [None] * len(queries)
    if len(known.labels) < LEAST_POINTS:
        return simulated_plane(f"Too few rows of {train.name} have these labels known. "), nowhere
    titles, places, query_places = _coordinates(known, queries, axes)
    rows = _draw_rows(places, known.labels.to_numpy(int), points)
    labels = known.labels.iloc[rows].astype(int)
    labels = labels.loc[:, labels.nunique() == 2]
    if len(rows) < LEAST_POINTS or labels.shape[1] < 2 or not np.ptp(places[rows], axis=0).all():
        return simulated_plane(f"In {train.name}, two features and two labels do not vary enough. "), nowhere
    note = (
        f"{len(rows)} training rows of {train.name}, drawn so that each label occurs. This IBLR is fitted to "
        "them alone, on these two axes, so it is not the model of the whole data. Drag the query, “?”."
    )
    plane = Plane(note, titles, list(labels.columns), places[rows], labels.to_numpy(), is_real=True)
    return plane, [place.tolist() if plane.holds(place) else None for place in query_places]


def _coordinates(
    data: Dataset, queries: pd.DataFrame, axes: Sequence[str] | None
) -> tuple[list[str], np.ndarray, np.ndarray]:
    if chosen := list(axes or _telling_features(data)):
        places, query_places = (_numbers(rows, chosen).to_numpy() for rows in (data.features, queries))
        return chosen, places, query_places
    encoder = FeatureEncoder(text_columns=data.text_columns)
    encoded = encoder.fit_transform(data.features)
    if encoded.shape[1] < 3:  # an iterative solver needs more columns than components
        return _COMPONENTS, np.zeros((encoded.shape[0], 2)), np.zeros((len(queries), 2))
    pca = PCA(2, svd_solver="arpack", random_state=0).fit(encoded)
    return _COMPONENTS, pca.transform(encoded), pca.transform(encoder.transform(queries))


def _numbers(features: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    return densify(features[names]).astype(float)


def _telling_features(data: Dataset) -> list[str]:
    """Choose two features that follow the labels more than each other, or none."""
    if data.features.shape[1] > _FEW_FEATURES:
        return []
    numbers = _numbers(data.features, numeric_features(data))
    ranks = numbers.loc[:, (numbers.nunique() >= LEAST_POINTS) & (numbers.notna().mean() > 0.5)].rank()
    if ranks.shape[1] < 2:
        return []
    ranks = (ranks - ranks.mean()).fillna(0) / ranks.std()
    labels = data.labels.to_numpy(float)
    strength = (
        (ranks.T @ ((labels - labels.mean(axis=0)) / np.maximum(labels.std(axis=0), 1e-9))).abs().sum(axis=1)
    )
    first = strength.idxmax()
    return [first, (strength * (1 - ranks.corrwith(ranks[first]) ** 2)).drop(first).idxmax()]


def _draw_rows(places: np.ndarray, labels: np.ndarray, points: int) -> np.ndarray:
    """Draw rows, without the outliers that would squeeze the rest, and with each label's two values."""
    low, high = pd.DataFrame(places).quantile([0.1, 0.9]).to_numpy()
    reach = np.where(high > low, high - low, np.inf)
    inside = (abs(places - (low + high) / 2) <= reach).all(axis=1)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(inside))
    needed = [rows[column == value][: points // 8] for column in labels[rows].T for value in (1, 0)]
    return pd.unique(np.concatenate([*needed, rows]))[:points]
