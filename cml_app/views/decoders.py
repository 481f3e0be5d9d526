"""The results and the words of the page on two decoders."""

import numpy as np
import plotly.graph_objects as go

from cml_app.runtime.cache import cached
from cml_app.session import datasets
from cml_core._text import listing
from cml_core.inspection._decoders.decoders import (
    DECODERS,
    DecoderContest,
    compare_decoders,
    exclusive_pets,
    top_of_image,
)
from cml_core.inspection._decoders.figures import decoder_losses

LEVEL = 0.01
"""Losses closer than this are called level."""


@cached(slow="Fitting label powerset")
def contest(example: str, dial: int) -> DecoderContest:
    """`dial` is the percentage of cats, or the rows of pixels."""
    if example == "pets":
        return compare_decoders(exclusive_pets(dial / 100))
    return compare_decoders(top_of_image(datasets.sample("digits"), dial))


@cached
def figure(example: str, dial: int) -> go.Figure:
    return decoder_losses(contest(example, dial))


def winner(result: DecoderContest, loss: str) -> str | None:
    """The title of the decoder with the lower loss, or None if they are level."""
    losses = result.losses[loss]
    return DECODERS[losses.idxmin()] if np.ptp(losses) >= LEVEL else None


def finding(result: DecoderContest) -> str:
    def verdict(loss: str, name: str) -> str:
        best, (low, high) = winner(result, loss), sorted(result.losses[loss])
        outcome = f"**{best.lower()}** wins" if best else "the two are **level**"
        return f"On {name}, {outcome} ({low:.2f} against {high:.2f})."

    return f"{verdict('hamming_loss', 'Hamming loss')} {verdict('subset_loss', 'subset loss')}"


def example_row(result: DecoderContest) -> str:
    """The first held-out row on which the decoders differ, with its numbers."""
    differ = (result.predicted["hamming"] != result.predicted["subset"]).any(axis=1)
    row = int(differ.argmax())

    def answer(loss: str) -> str:
        return listing(np.array(result.names)[result.predicted[loss][row] == 1].tolist(), 7) or "nothing"

    chances = ", ".join(
        f"{name} {p:.0%}" for name, p in zip(result.names, result.marginals[row], strict=True)
    )
    return (
        f"The decoders differ on {differ.mean():.0%} of the held-out rows. For one row the model says: "
        f"{chances}. Taking each label above 50% gives **{answer('hamming')}**; the likeliest set is "
        f"**{answer('subset')}**."
    )
