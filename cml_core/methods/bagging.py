"""Bagging for any method."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from cml_core import progress
from cml_core.components.arrays import Matrix
from cml_core.components.encoding import FeatureEncoder
from cml_core.components.folds import Rows
from cml_core.data.frames import take_rows
from cml_core.errors import SettingError
from cml_core.inference.voting import vote_scores
from cml_core.methods.base import MultiLabelModel, Prediction, labelled_rows
from cml_core.methods.parameters import estimator, python_setting, setting


@estimator
class Bagging(MultiLabelModel):
    """Fits `model` to `bags` random 63% samples of the rows. Decisions are by vote; scores are means.

    The samples hold as many distinct rows as a bootstrap, without its repeats: a repeated row would
    be its own nearest neighbour, and sit on both sides of the member's cross-validation.

    >>> from cml_core import BinaryRelevance
    >>> X, Y = [[0], [1], [2], [7], [8], [9]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> Bagging(model=BinaryRelevance(C=10), bags=5, random_state=0).fit(X, Y).predict([[8]])
    array([[0, 1]])

    Breiman (1996), "Bagging predictors".
    """

    model: Any = python_setting(None, "An unfitted estimator of this package.")
    bags: int = setting(10, "Bags", "The number of models that vote.", low=1, high=200)

    @property
    def probabilistic(self) -> bool:  # type: ignore[override]
        return bool(self.model.probabilistic)

    @property
    def uses_weights(self) -> bool:
        return bool(self.model.uses_weights)

    def partial_labels_note(self, labels: Any) -> str | None:
        return self.model.partial_labels_note(labels)

    def check_size(self, n_labels: int) -> None:
        if not isinstance(self.model, MultiLabelModel):
            raise SettingError(f"model must be one of this package's estimators, not {self.model!r}.")
        self.model.check_size(n_labels)

    def _learn_encoding(self, X: Any) -> Matrix:
        # Members learn their own encodings from the rows as given. This one only reports on new rows.
        self.encoder_ = FeatureEncoder(text_columns=self._text_columns())
        self.encoder_.fit_transform(X)
        return X

    def _blocks(self, X: Any) -> Iterator[Matrix]:
        yield X

    def _text_columns(self) -> Sequence[str]:
        return self.text_columns or self.model.text_columns

    def _fit(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator, rows: Rows) -> None:
        self.models_ = []
        labelled = labelled_rows(Y)
        for bag in range(self.bags):
            sample = labelled[rows.take(labelled).sample(rng)]
            seed = int(rng.integers(2**31))
            member = clone(self.model).set_params(text_columns=self._text_columns(), random_state=seed)
            with progress.stage(bag / self.bags, (bag + 1) / self.bags):
                self.models_.append(member.fit(take_rows(X, sample), Y[sample]))

    def _predict(self, X: Matrix) -> Prediction:
        voters = [model.predict_all(X) for model in self.models_]
        scores = np.mean([voter.scores for voter in voters], axis=0)
        votes = np.sum([voter.labels for voter in voters], axis=0)
        return Prediction(vote_scores(votes, self.bags, scores) > 0.5, scores)
