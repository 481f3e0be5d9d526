"""One model of label sets, read in two ways: each label by itself, or the likeliest whole set."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.data import Dataset
from cml_core.errors import DataError, SettingError
from cml_core.evaluation import score
from cml_core.methods import make_model
from cml_core.plotting import HIDDEN, Panel, assemble, grid, theme
from cml_core.result import Result
from cml_core.wording import PLAIN, TextStyle, listing

DECODERS = {"hamming": "Each label by itself", "subset": "The likeliest set"}
_PANELS = {
    "hamming_loss": "<b>Hamming loss</b><br>share of labels<br>that are wrong",
    "subset_loss": "<b>Subset loss</b><br>share of rows with<br>any label wrong",
    "unseen": "<b>Impossible</b><br>share of rows given<br>an unseen set",
}


def exclusive_pets(cat_share: float, rows: int = 2000) -> Dataset:
    """Simulate `rows` owners of one pet each: `cat_share` of them a cat, the rest a dog or a fish.

    They come in turn, so any long run of rows has these shares. The one feature is noise, so the best that
    a model can do is to learn the shares.

    >>> exclusive_pets(0.4).labels.mean().round(1).tolist()
    [0.4, 0.3, 0.3]
    """
    golden_steps = np.arange(rows) * (np.sqrt(5) - 1) / 2 % 1
    pet = np.digitize(golden_steps, [cat_share, (1 + cat_share) / 2])
    labels = pd.DataFrame(np.eye(3, dtype=np.int8)[pet], columns=["cat", "dog", "fish"])
    features = pd.DataFrame({"house number": np.random.default_rng(0).integers(1, 100, rows)})
    return Dataset("simulated pets", features, labels)


def top_of_image(data: Dataset, pixel_rows: int) -> Dataset:
    """Keep only the top `pixel_rows` of the pictures of `data` as features.

    >>> from cml_core import load_sample
    >>> top_of_image(load_sample("digits"), 1).features.shape[1]
    8
    """
    if data.image_shape is None:
        raise DataError(f"The rows of {data.name} are not pictures.")
    width = data.image_shape[1]
    return replace(
        data, features=data.features.iloc[:, : pixel_rows * width], image_shape=(pixel_rows, width)
    )


def decoders(data: Dataset, n_train: int = 600) -> "Decoders":
    """Read one label-powerset model in two ways: each label by itself, or the likeliest whole set.

    Parameters
    ----------
    data : the model is fitted to its first rows, and both decoders are scored on the rest.
    n_train : how many rows it is fitted to.

    >>> decoders(exclusive_pets(0.4)).winner("subset_loss")
    'The likeliest set'
    """
    if not 0 < n_train < len(data.labels):
        raise SettingError(
            f"n_train must leave some of the {len(data.labels):,} rows to test on, not {n_train}."
        )
    train = data.take(slice(n_train))
    test = data.take(slice(n_train, None))
    model = make_model("lp", random_state=0).fit(train.features, train.labels)
    marginals = model.predict_proba(test.features)
    known = {tuple(row) for row in train.labels.to_numpy().tolist()}
    predicted = {}
    losses = {}
    for loss in DECODERS:
        predicted[loss] = sets = model.set_params(loss=loss).predict(test.features)
        scores = score(test.labels, sets, marginals, weights=test.weights)
        unseen = np.average([tuple(row) not in known for row in sets.tolist()], weights=test.weights)
        losses[loss] = {**{name: scores[name] for name in ("hamming_loss", "subset_loss")}, "unseen": unseen}
    return Decoders(list(data.labels.columns), pd.DataFrame(losses).T, predicted, marginals)


@dataclass(frozen=True, eq=False, repr=False)
class Decoders(Result):
    names: list[str]
    losses: pd.DataFrame
    """A row for each decoder. `unseen` is the share of its sets that training never had."""
    predicted: dict[str, np.ndarray]
    marginals: np.ndarray

    LEVEL: ClassVar[float] = 0.01
    """Losses closer than this are called level."""

    def winner(self, loss: str) -> str | None:
        """Name the decoder with the lower loss, or None if they are level."""
        return DECODERS[self.losses[loss].idxmin()] if np.ptp(self.losses[loss]) >= self.LEVEL else None

    def frame(self) -> pd.DataFrame:
        return self.losses.rename(index=DECODERS).rename_axis("decoder")

    def summary(self, style: TextStyle = PLAIN) -> str:
        def verdict(loss: str, name: str) -> str:
            best = self.winner(loss)
            low, high = sorted(self.losses[loss])
            outcome = f"{style.name(best.lower())} wins" if best else f"the two are {style.name('level')}"
            return f"On {name}, {outcome} ({low:.2f} against {high:.2f})."

        return f"{verdict('hamming_loss', 'Hamming loss')} {verdict('subset_loss', 'subset loss')}"

    def example(self, style: TextStyle = PLAIN) -> str:
        """Describe the first held-out row on which the decoders differ, with its numbers."""
        differ = (self.predicted["hamming"] != self.predicted["subset"]).any(axis=1)
        names = np.array(self.names)
        row = int(differ.argmax())
        single, whole = (
            style.name(listing(list(names[self.predicted[loss][row] == 1]), 7) or "nothing")
            for loss in DECODERS
        )
        chances = ", ".join(
            f"{style.literal(name)} {p:.0%}" for name, p in zip(names, self.marginals[row], strict=True)
        )
        return (
            f"The decoders differ on {differ.mean():.0%} of the held-out rows. For one row the model says: "
            f"{chances}. Taking each label above 50% gives {single}; the likeliest set is {whole}."
        )

    def plot(self) -> go.Figure:
        panels: list[Panel] = []
        for column in _PANELS:
            bars = [
                {
                    "type": "bar",
                    "y": [float(self.losses.loc[decoder, column])],
                    "name": DECODERS[decoder],
                    "showlegend": not panels,
                    "marker": {"color": colour},
                    "texttemplate": "%{y:.2f}",
                    "textposition": "outside",
                    "hoverinfo": "skip",
                }
                for decoder, colour in (("hamming", theme.POSITIVE), ("subset", theme.HIGHLIGHT))
            ]
            layout = {"xaxis": HIDDEN, "yaxis": {"range": [0, 1.1], "visible": False}, "bargroupgap": 0.1}
            panels.append(Panel(bars, layout, width=100, height=220))
        return assemble(grid(panels, titles=list(_PANELS.values())))

    @property
    def caption(self) -> str:
        return "One fitted label-powerset model, read in two ways, on held-out rows. Lower is better."
