"""The page's cached results. All are read from tables that are fitted once."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cml_app.runtime.cache import cached
from cml_app.session.holdout import HoldoutSplit
from cml_app.ui.pickers import Row
from cml_app.views import inside
from cml_app.views.inside import Fit
from cml_core.inference import Tables
from cml_core.inspection._joint_tables import pair_tables

Pair = tuple[int, int]


class Moved(NamedTuple):
    """The values to try for a feature, the place of the row's own among them, and the tables with each."""

    values: list[Any]
    own: int | None
    tables: Tables


@cached
def gains(fit: Fit, own_marginals: bool = False) -> pd.DataFrame:
    return pair_tables.joint_gains(inside.held_out_tables(fit), fit.test.labels, own_marginals=own_marginals)


@cached
def first_view(fit: Fit) -> tuple[Pair, int]:
    """The pair and the row to open on: the pair most dependent over all rows, where it is most so."""
    tables = inside.held_out_tables(fit)
    if not len(tables.pairs):
        return (0, 1), 0
    strength = abs(pair_tables.excess(tables.joint))
    best = int(strength.mean(axis=0).argmax())
    first, second = tables.pairs[best].tolist()
    return (first, second), int(strength[:, best].argmax())


@cached
def _relevance(fit: Fit) -> pd.DataFrame:
    return pair_tables.feature_relevance(
        fit.train.features.drop(columns=list(fit.train.text_columns)), fit.train.labels
    )


def movable_features(fit: Fit) -> list[str]:
    """Free text has no range to move along."""
    return [name for name in fit.train.features.columns if name not in fit.train.text_columns]


def telling_feature(fit: Fit, pair: Pair) -> str | None:
    """The numeric feature that is most correlated with the pair's labels."""
    strengths = _relevance(fit)[list(pair)].sum(axis=1)
    return strengths.idxmax() if len(strengths) else None


def _moved(fit: Fit, features: pd.DataFrame, feature: str) -> Moved:
    own = features[feature].iloc[0]
    values = pair_tables.feature_values(fit.train.features[feature], own)
    tables = fit.model.tables(pair_tables.vary_feature(features, feature, values or [np.nan]))
    return Moved(values, None if pd.isna(own) else values.index(own), tables)


@cached
def _held_out_moved(fit: Fit, position: int, feature: str) -> Moved:
    return _moved(fit, fit.test.take([position]).features, feature)


def moved_tables(fit: Fit, row: Row, feature: str) -> Moved:
    if row.position is None:
        return _moved(fit, row.features, feature)
    return _held_out_moved(fit, row.position, feature)


def warm(study: HoldoutSplit) -> None:
    first_view(Fit(study.train, study.test, "cmm"))
