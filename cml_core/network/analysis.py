"""From features and labels to every estimate of dependence. Each is computed when it is first needed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_expit, logit
from sklearn.base import clone

from cml_core import progress
from cml_core.components.arrays import Matrix, column_variances
from cml_core.components.component import subproblem
from cml_core.components.encoding import FeatureEncoder
from cml_core.components.folds import Rows, cross_predict
from cml_core.components.logistic import linear_learner
from cml_core.data.frames import take_rows
from cml_core.errors import SettingError
from cml_core.methods import make_model
from cml_core.methods.base import label_frequencies
from cml_core.methods.composite import univariate
from cml_core.network.effects import FeatureEffects
from cml_core.network.estimates import Estimates, plain_estimates
from cml_core.network.fit import Network, fit_network, given_counts
from cml_core.network.inputs import checked_features, checked_labels, with_periods
from cml_core.network.regressions import Regressions
from cml_core.network.tables import cross_tables, ratio, totals
from cml_core.network.terms import FeatureTerms, feature_terms

_FOLDS_OF_A_CHOSEN_MODEL = 5
_LEAST_CHANCE = 1e-4
_MOST_PAIRS = 2 / 3


@dataclass(frozen=True, eq=False)
class Analysis:
    """`labels` are 0, 1 or NaN. `model` stands for the features in place of the usual terms."""

    features: Any
    labels: np.ndarray
    rows: Rows
    model: Any
    keep_counts: bool | None
    random_state: int | None

    @classmethod
    def of(
        cls,
        features: Any,
        labels: np.ndarray,
        *,
        model: Any = None,
        hide: Sequence[str] = (),
        keep_counts: bool | None = None,
        random_state: int | None = 0,
    ) -> "Analysis":
        """Prepare checked features and labels. `model` may be a base learner's name."""
        rows = Rows.of(features)
        shown = features.drop(columns=list(hide)) if hide else features
        if isinstance(model, str):
            is_usual = model == "logistic"
            model = None if is_usual else make_model("br", base_learner=model, random_state=random_state)
        return cls(with_periods(shown), labels, rows, model, keep_counts, random_state)

    def take(self, rows: np.ndarray) -> "Analysis":
        """Analyse some of the rows in the same way."""
        return replace(
            self,
            features=take_rows(self.features, rows),
            labels=self.labels[rows],
            rows=self.rows.take(rows),
            keep_counts=self.keeps_counts,
        )

    @cached_property
    def tables(self) -> np.ndarray:
        """Each pair's 2×2 table, in rows, whatever their weights."""
        return cross_tables(self.labels).astype(int)

    @cached_property
    def plain(self) -> Estimates:
        return plain_estimates(self.labels, self.rows)

    @cached_property
    def keeps_counts(self) -> bool:
        return _counts_drive(self.tables, self.plain) if self.keep_counts is None else self.keep_counts

    @cached_property
    def baseline(self) -> Estimates:
        """The estimates that ignore the features: given the number of labels, if that is kept."""
        if not self.keeps_counts:
            return self.plain
        return given_counts(Regressions(self.labels, self.rows, FeatureTerms.none(self.labels), True))

    @cached_property
    def encoder(self) -> FeatureEncoder:
        return FeatureEncoder()

    @cached_property
    def encoded(self) -> Matrix | None:
        """The features as numbers, or None if none is of use."""
        if not self.features.shape[1]:
            return None
        encoded = self.encoder.fit_transform(self.features)
        return encoded if column_variances(encoded).any() else None

    @cached_property
    def held_out_logits(self) -> np.ndarray:
        """Each cell's log odds from the features, under a model that has not seen its row."""
        rng = np.random.default_rng(self.random_state)
        if self.encoded is None:
            return FeatureTerms.none(self.labels).offsets
        if self.model is None:
            components = univariate(self.labels.shape[1])
            problems = [subproblem(component, self.labels, self.rows.weights) for component in components]
            learner = linear_learner(has_text=self.encoder.has_text)
            fitted = learner.fit(self.encoded, self.labels, problems, self.rows.folds(rng), True)
            chances = np.column_stack([table[:, 1] for table in fitted.held_out]).astype(float)
        else:
            chances = cross_predict(self._predict, self.rows.folds(rng, _FOLDS_OF_A_CHOSEN_MODEL))
        return logit(chances.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE))

    def _predict(self, train: np.ndarray, held: np.ndarray) -> np.ndarray:
        labels = self.labels if np.isnan(self.labels).any() else self.labels.astype(np.int8)
        fitted = clone(self.model).fit(take_rows(self.features, train), labels[train])
        return fitted.predict_proba(take_rows(self.features, held))

    @cached_property
    def regressions(self) -> Regressions:
        terms = FeatureTerms.none(self.labels)
        if self.encoded is not None:
            rng = np.random.default_rng(self.random_state)
            is_linear = self.model is None
            terms = feature_terms(self.encoded, self.labels, self.held_out_logits, self.rows, rng, is_linear)
        return Regressions(self.labels, self.rows, terms, self.keeps_counts)

    @cached_property
    def network(self) -> Network:
        with progress.stage(0, 0.3):
            regressions = self.regressions
        with progress.stage(0.3, 1):
            return fit_network(regressions)

    @cached_property
    def effects(self) -> FeatureEffects | None:
        if self.encoded is None:
            return None
        return FeatureEffects(self.encoder, self.encoded, self.labels, self.rows, self.random_state)

    @cached_property
    def skill(self) -> np.ndarray:
        """For each label, the share of its log loss that the features save, out of fold."""
        signs = 2 * self.labels - 1
        with_features = -np.nansum(log_expit(signs * self.held_out_logits), axis=0)
        without = -np.nansum(log_expit(signs * logit(label_frequencies(self.labels))), axis=0)
        return np.maximum(ratio(without - with_features, without), 0)


def _counts_drive(tables: np.ndarray, plain: Estimates) -> bool:
    """Tell whether a shortfall common to most pairs makes up half of what the repelling pairs lack.

    Where most rows have one tag, a row with one tag seldom has another, and nearly every pair seems to repel.
    """
    repelling = (plain.q_value < 0.05) & (plain.excess < 0)
    if repelling.sum() < 2:
        return False
    rows, first, second = totals(tables.astype(float))
    weights = ratio(first * (rows - first) * second * (rows - second), rows**2)
    # In the mean, a few pairs that attract can cancel the shortfall of all the rest.
    typical = np.quantile(ratio(plain.excess, weights), _MOST_PAIRS, weights=weights, method="inverted_cdf")
    common = min(typical, plain.excess.sum() / weights.sum()) * weights
    return bool(common[repelling].sum() < plain.excess[repelling].sum() / 2)


def label_dependencies(
    features: Any,
    labels: Any,
    *,
    conditional: bool,
    random_state: int | None = 0,
    model: Any = None,
    direct: bool = False,
    keep_counts: bool | None = None,
) -> pd.DataFrame:
    """Test every pair of labels for dependence: one of the tests of `inspection.dependencies`, by itself.

    Args:
        features: A DataFrame, an array, a sparse matrix or None.
        labels: 0, 1, or NaN for unknown, in a DataFrame, an array or a sparse matrix.
        conditional: If False, the strength is φ and the test is Fisher's. If True, the features are held
            fixed, and the strength is the correlation of the labels' residuals.
        random_state: Seeds the folds.
        model: A multi-label estimator to stand for the features, in place of their columns and curves.
        direct: Also allow for the other labels and any hidden causes. The strength is a partial correlation.
        keep_counts: Allow for the number of labels in each row. By default the conditional tests do, if
            that number is what makes pairs repel.

    Returns:
        A row for each pair: `a` and `b` (names, or positions for an array), the signed `strength`, its
        `p_value`, and its `q_value` after Benjamini and Hochberg's correction.

    >>> from cml_core import load_sample
    >>> data = load_sample("hobbies")
    >>> pairs = label_dependencies(data.features, data.labels, conditional=True, direct=True)
    >>> pairs.loc[pairs.q_value < 0.05, ["a", "b"]].to_numpy().tolist()
    [['hiking', 'camping'], ['sunrise yoga', 'clubbing']]
    """
    if direct and not conditional:
        raise SettingError("direct=True holds the features fixed too, so it needs conditional=True.")
    matrix, names = checked_labels(labels)
    features = checked_features(features, labels)
    keep_counts = keep_counts if conditional else bool(keep_counts)
    analysis = Analysis.of(features, matrix, model=model, keep_counts=keep_counts, random_state=random_state)
    if direct:
        estimates = analysis.network.links
    else:
        estimates = analysis.regressions.given_terms if conditional else analysis.baseline
    first, second = np.triu_indices(len(names), 1)
    columns = {
        "a": [names[label] for label in first],
        "b": [names[label] for label in second],
        "strength": estimates.correlation,
        "p_value": estimates.p_value,
        "q_value": estimates.q_value,
    }
    return pd.DataFrame(columns)
