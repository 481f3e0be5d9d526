"""One model of label sets, read in two ways: each label by itself, or the likeliest whole set."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cml_core.data import Dataset
from cml_core.evaluation import score
from cml_core.methods import make_model

DECODERS = {"hamming": "Each label by itself", "subset": "The likeliest set"}
LOSSES = ("hamming_loss", "subset_loss")


@dataclass(frozen=True)
class DecoderContest:
    names: list[str]
    losses: pd.DataFrame
    """A row for each decoder, with `LOSSES` and `unseen`: the share of its sets that training never had."""
    predicted: dict[str, np.ndarray]
    marginals: np.ndarray


def exclusive_pets(cat_share: float, rows: int = 2000) -> Dataset:
    """Simulated owners of exactly one pet, in turn, so that any long run of rows has these shares.

    The one feature is noise, so the best that a model can do is to learn the shares.
    """
    golden_steps = np.arange(rows) * (np.sqrt(5) - 1) / 2 % 1
    pet = np.digitize(golden_steps, [cat_share, (1 + cat_share) / 2])
    labels = pd.DataFrame(np.eye(3, dtype=np.int8)[pet], columns=["cat", "dog", "fish"])
    features = pd.DataFrame({"house number": np.random.default_rng(0).integers(1, 100, rows)})
    return Dataset("simulated pets", features, labels)


def top_of_image(data: Dataset, pixel_rows: int) -> Dataset:
    """The same pictures, with only their top rows of pixels as features."""
    assert data.image_shape is not None
    width = data.image_shape[1]
    return replace(
        data, features=data.features.iloc[:, : pixel_rows * width], image_shape=(pixel_rows, width)
    )


def compare_decoders(data: Dataset, n_train: int = 600) -> DecoderContest:
    """Fit label powerset once on the first rows, and score both its decoders on the rest."""
    train, test = data.take(slice(n_train)), data.take(slice(n_train, None))
    model = make_model("lp", random_state=0).fit(train.features, train.labels)
    marginals = model.predict_proba(test.features)
    known = {tuple(row) for row in train.labels.to_numpy().tolist()}
    predicted, losses = {}, {}
    for loss in DECODERS:
        predicted[loss] = sets = model.set_params(loss=loss).predict(test.features)
        scores = score(test.labels, sets, marginals)
        unseen = np.mean([tuple(row) not in known for row in sets.tolist()])
        losses[loss] = {**{name: scores[name] for name in LOSSES}, "unseen": unseen}
    return DecoderContest(list(data.labels.columns), pd.DataFrame(losses).T, predicted, marginals)
