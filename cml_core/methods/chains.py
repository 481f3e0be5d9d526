"""Classifier chains: each label is predicted from the features and the labels before it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from cml_core.components.arrays import Matrix
from cml_core.components.component import Component, Predictor
from cml_core.components.folds import Rows
from cml_core.errors import SettingError
from cml_core.inference import LabelSetDistribution
from cml_core.inference.chains import Link, beam, greedy, sampled_marginals
from cml_core.inference.voting import vote_scores
from cml_core.methods.base import Prediction, label_frequencies
from cml_core.methods.composite import CompositeModel
from cml_core.methods.parameters import estimator, setting

_ENUMERATE_UP_TO = 12
_BEAM_WIDTH = 32
_SAMPLES = 200


def _chain_order() -> Any:
    return setting(
        "random",
        "Label order",
        "random, as in the papers; the file's; or the most frequent label first.",
        choices=("random", "file", "frequency"),
        also=lambda value: isinstance(value, list | tuple | np.ndarray),
    )


def _chain_count() -> Any:
    return setting(10, "Chains", "Each has its own random order and bootstrap sample.", low=1, high=100)


class _Chains(CompositeModel):
    def _orders(self, Y: np.ndarray, rng: np.random.Generator) -> list[list[int]]:
        raise NotImplementedError

    def _components(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator) -> list[Component]:
        self.orders_ = self._orders(Y, rng)
        self._sampling_seed = int(rng.integers(2**31))
        # Equation 11, for each order: L_CC = Π_i f(y_(i) | x, y_(1), ..., y_(i-1))
        return [
            Component((label,), tuple(order[:place]), 1 / len(self.orders_), member=member)
            for member, order in enumerate(self.orders_)
            for place, label in enumerate(order)
        ]

    def _chains(self, table: Predictor) -> list[list[Link]]:
        chains: list[list[Link]] = [[] for _ in self.orders_]
        for index, component in enumerate(self.components_):
            chains[component.member].append((component.labels[0], partial(_conditional, table, index)))
        return chains

    def _marginals(self, chain: list[Link], rows: int) -> np.ndarray:
        if len(chain) > _ENUMERATE_UP_TO:
            return sampled_marginals(chain, rows, _SAMPLES, self._sampling_seed)
        return _joint(chain, rows).marginals

    def _search_size(self) -> int:
        count = len(self.label_names_)
        return count * (2**count if count <= _ENUMERATE_UP_TO else _SAMPLES)


@estimator
class ClassifierChain(_Chains):
    """Decides the labels one after another, each from the features and the decisions so far.

    `order` may also list the label positions. Scores are the probabilities along the chosen path.

    >>> X, Y = [[0], [1], [2], [7], [8], [9]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> model = ClassifierChain(order=[1, 0], C=10).fit(X, Y)
    >>> model.orders_, model.predict([[8]])
    ([[1, 0]], array([[0, 1]]))

    Read, Pfahringer, Holmes and Frank (2009); Zhang and Schneider (2012), equation 11.
    """

    order: str | Sequence[int] = _chain_order()

    _decisions_only = True

    def _orders(self, Y: np.ndarray, rng: np.random.Generator) -> list[list[int]]:
        count = Y.shape[1]
        if isinstance(self.order, str):
            keys: dict[str, np.ndarray] = {"random": rng.random((count,)), "file": np.arange(count)}
            keys["frequency"] = -label_frequencies(Y)
            return [np.argsort(keys[self.order], kind="stable").tolist()]
        if len(self.order) != count or set(self.order) != set(range(count)):
            raise SettingError(
                f"order must list each position from 0 to {count - 1} once, not {self.order!r}."
            )
        return [[int(label) for label in self.order]]

    def _decode(self, table: Predictor, rows: int) -> Prediction:
        return Prediction(*greedy(self._chains(table)[0], rows))


@estimator
class ProbabilisticClassifierChain(ClassifierChain):
    """Reads the chain as a joint distribution. Its scores are that distribution's marginals.

    Up to 12 labels it lists all label sets. Beyond, it samples 200 for the marginals and finds the
    likeliest by beam search.

    >>> X, Y = [[0], [1], [2], [7], [8], [9]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> ProbabilisticClassifierChain(loss="subset", C=10).fit(X, Y).predict([[8]])
    array([[0, 1]])

    Dembczyński, Cheng and Hüllermeier (2010).
    """

    loss: str = setting(
        "hamming",
        "Loss to minimise",
        "hamming thresholds each label's probability; subset takes the likeliest set.",
        choices=("hamming", "subset"),
    )

    max_labels = 200
    _limit_reason = "searches label sets at a cost that grows with the square of the labels"
    _decisions_only = False

    def _decode(self, table: Predictor, rows: int) -> Prediction:
        chain = self._chains(table)[0]
        marginals = self._marginals(chain, rows)
        if self.loss == "hamming":
            return Prediction.from_scores(marginals)
        if len(chain) <= _ENUMERATE_UP_TO:
            return Prediction(_joint(chain, rows).mode, marginals)
        paths, mass = beam(chain, rows, _BEAM_WIDTH)
        return Prediction(paths[mass.argmax(axis=0), np.arange(rows)], marginals)

    def _fit_cost(self, rows: int, labels: int) -> float:
        return 5 * labels

    def _numbers_per_row(self) -> int:
        return self._search_size()


@estimator
class EnsembleOfChains(_Chains):
    """A vote among chains, each with its own random order and bootstrap sample.

    >>> X, Y = [[0], [1], [2], [7], [8], [9]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> EnsembleOfChains(n_chains=5, C=10, random_state=0).fit(X, Y).predict([[8]])
    array([[0, 1]])

    Read, Pfahringer, Holmes and Frank (2009).
    """

    n_chains: int = _chain_count()

    max_labels = 200
    probabilistic = False
    _limit_reason = "fits many chains, each growing with the square of the labels"
    _decisions_only = True

    def _orders(self, Y: np.ndarray, rng: np.random.Generator) -> list[list[int]]:
        return [rng.permutation(Y.shape[1]).tolist() for _ in range(self.n_chains)]

    def _member_weights(self, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        times_drawn = np.bincount(rng.integers(len(rows), size=len(rows)), minlength=len(rows))
        return rows.weights * times_drawn

    def _fit_cost(self, rows: int, labels: int) -> float:
        return self.n_chains * labels

    def _decode(self, table: Predictor, rows: int) -> Prediction:
        votes, support = np.sum([greedy(chain, rows) for chain in self._chains(table)], axis=0)
        return Prediction.from_scores(vote_scores(votes, self.n_chains, support / self.n_chains))


@estimator
class EnsembleOfProbabilisticChains(EnsembleOfChains):
    """The mean of several probabilistic chains' marginals.

    >>> X, Y = [[0], [1], [2], [7], [8], [9]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> EnsembleOfProbabilisticChains(n_chains=5, C=10, random_state=0).fit(X, Y).predict([[8]])
    array([[0, 1]])

    Dembczyński, Cheng and Hüllermeier (2010).
    """

    max_labels = 60
    probabilistic = True
    _decisions_only = False

    def _decode(self, table: Predictor, rows: int) -> Prediction:
        marginals = [self._marginals(chain, rows) for chain in self._chains(table)]
        return Prediction.from_scores(np.mean(marginals, axis=0))

    def _fit_cost(self, rows: int, labels: int) -> float:
        return 4 * self.n_chains * labels

    def _numbers_per_row(self) -> int:
        return self._search_size()


def _conditional(table: Predictor, index: int, labels: np.ndarray) -> np.ndarray:
    return table(index, labels)[..., 1]


def _joint(chain: list[Link], rows: int) -> LabelSetDistribution:
    paths, mass = beam(chain, rows, 2 ** len(chain))
    return LabelSetDistribution(paths[:, 0], mass.T)
