"""How likely each row's labels are to be a mistake, and what mistakes this data has.

A mistake's odds are P(the row mended) / P(the row as it is), times the chance of such a slip. Those
chances are estimated: slips are planted in the data, to see how many real rows look as bad.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import nnls
from scipy.special import expit

from cml_core import progress
from cml_core.components.arrays import chunks
from cml_core.network.conditionals import Conditionals

NONE = -1
"""In place of a label's position."""

_MOST_SAMPLED_ROWS = 4000
_MOST_SWAPPED = 3
_LARGEST_LOG_ODDS = 12
# Shares of the planted slips, from the most glaring down, at which real rows are counted.
_MIX_SHARES = np.array([0.15, 0.3, 0.5])
_RATE_SHARES = np.array([0, 0.12, 0.2, 0.3, 0.4, 0.5])
# Rows that are only surprising thin out as about this power of that share. Mistakes do as the first power.
_SURPRISE_POWER = 1.75
# Slips do not stand out if more real rows than this look as bad as the worse half of them.
_MOST_AS_BAD = 0.1
# The same for planted confusions, and how far the two counts that they give may differ.
_CONFUSION_SHARES = np.array([0.7, 0.9])
_MOST_GROWTH = 1.3
_ROWS_BY_CHANCE = 5
_MOST_CONFUSED = 0.17
_LEAST_GAIN = 3  # in log likelihood
_EM_STEPS = 200
_LEAST_RATE = 0.005
# Two changes ask more of the user than one, so a swap is suggested only if it is this much likelier.
_SWAP_MARGIN = 3


class Slip(IntEnum):
    LOST = 0
    GAINED = 1  # more often a common label
    STRAY = 2  # gained, and any label as often as another
    SWAPPED = 3


class Change(NamedTuple):
    """A row, and the label to add to it, to remove from it, or both. All are positions."""

    row: int
    add: int = NONE
    remove: int = NONE


class _Mendings(NamedTuple):
    """Each way to mend some rows, with its odds if every row had a slip of that kind."""

    single: np.ndarray
    """(the kinds before SWAPPED, rows, labels): adding or removing that label."""
    swaps: np.ndarray
    """(`_MOST_SWAPPED`, rows, labels): adding that label in place of `removed`."""
    removed: np.ndarray
    discounts: np.ndarray
    """(rows, kinds). A row with many labels has many ways to look odd, and one wrong label is less of it."""

    def odds(self) -> np.ndarray:
        """Add up each row's mendings, (rows, kinds)."""
        return np.column_stack([*self.single.sum(axis=2), self.swaps.sum(axis=(0, 2))])

    def by_kind(self) -> np.ndarray:
        return self.odds() * self.discounts

    def bar(self, place: int, add: int, remove: int) -> None:
        """Rule out a change to one row, and the swaps that would include it."""
        if remove == NONE:
            self.single[Slip.LOST, place, add] = 0
            self.swaps[:, place, add] = 0
            return
        if add == NONE:
            self.single[Slip.GAINED :, place, remove] = 0
        self.swaps[self.removed[:, place] == remove, place] = 0


def _mendings(model: Conditionals, known: np.ndarray, rows: np.ndarray) -> _Mendings:
    has = known == 1
    lacks = known == 0
    sizes = has.sum(axis=1, keepdims=True)
    frequencies = model.frequencies
    lacked = (~has @ frequencies)[:, None]
    usual_size = max(frequencies.sum(), 1)
    gain_discount = (usual_size + 1) / sizes.clip(1)
    swap_discount = (usual_size / sizes.clip(1)) ** 2
    discounts = np.hstack([np.ones_like(sizes), gain_discount, gain_discount, swap_discount])

    def odds_in(labels: np.ndarray, which: np.ndarray) -> np.ndarray:
        return np.exp(model.held_out(labels, which).clip(-_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS))

    odds = odds_in(known, rows)
    single = {
        Slip.LOST: lacks * odds / (sizes + 1),
        Slip.GAINED: has / odds * frequencies / (frequencies + lacked),
        Slip.STRAY: has / odds / (known.shape[1] - sizes + 1),
    }
    chances = expit(model.logits[rows])
    support = np.where(has, model.logits[rows] - np.log(frequencies), np.inf)
    removed = np.argsort(support, axis=1)[:, :_MOST_SWAPPED].T
    swaps = np.zeros((len(removed), *known.shape))
    for turn, labels in enumerate(removed):
        places = np.flatnonzero(has[np.arange(len(rows)), labels])
        labels = labels[places]
        without = known[places]
        without[np.arange(len(places)), labels] = 0
        mended = lacks[places] * odds_in(without, rows[places]) / odds[places, labels, None]
        # Where the other labels fix a cell, its model has learnt to ignore the features, which decide a swap.
        by_features = chances[places] / chances[places, labels, None]
        mended = np.maximum(mended, by_features * np.minimum(mended, 1))
        frequency = frequencies[labels, None]
        drawn = frequency / (frequency + (lacked[places] - frequencies).clip(0))
        swaps[turn, places] = mended * drawn / sizes[places]
    return _Mendings(np.array(list(single.values())), swaps, removed, discounts)


def _planted(model: Conditionals, rows: np.ndarray, slip: Slip, rng: np.random.Generator) -> np.ndarray:
    """Give this slip to each of the rows that can have it, and return their odds, (rows, kinds)."""
    labels = model.labels[rows]
    has = labels == 1
    lacks = labels == 0
    each = np.arange(len(rows))
    draws = rng.gumbel(size=labels.shape)
    can_slip = np.ones(len(rows), bool)
    if slip in (Slip.LOST, Slip.SWAPPED):
        labels[each, np.where(has, draws, -np.inf).argmax(axis=1)] = 0
        can_slip &= has.any(axis=1)
    if slip != Slip.LOST:
        appeal = 0 if slip == Slip.STRAY else np.log(model.frequencies)
        labels[each, np.where(lacks, draws + appeal, -np.inf).argmax(axis=1)] = 1
        can_slip &= lacks.any(axis=1)
    return _mendings(model, labels[can_slip], rows[can_slip]).by_kind()


def slip_rates(model: Conditionals, rng: np.random.Generator) -> np.ndarray:
    """Estimate the share of rows with each kind of `Slip`."""
    labelled = np.flatnonzero(np.isfinite(model.labels).any(axis=1))
    rows = rng.permutation(labelled)[:_MOST_SAMPLED_ROWS]
    mendings = _mendings(model, model.labels[rows], rows)
    real = mendings.by_kind()
    planted = {}
    for slip in Slip:
        progress.report(slip / len(Slip))
        if len(odds := _planted(model, rows, slip, rng)):
            planted[slip] = odds

    # If a third of the planted slips look this bad, and 3% of the real rows do, at most 9% have that slip.
    bounds = np.zeros(len(Slip))
    for slip, odds in planted.items():
        as_bad = (real[:, slip, None] > np.quantile(odds[:, slip], 1 - _MIX_SHARES)).sum(axis=0)
        bounds[slip] = ((as_bad + 0.5) / _MIX_SHARES).min()
    # One kind of slip also looks somewhat like the others, which the square takes out.
    mix = bounds**2 / (bounds**2).sum()

    rate = max(_rate_from_tails(mendings.odds()), _rate_from_planting(real, planted, mix), _LEAST_RATE)
    rates = rate * mix
    rates[Slip.SWAPPED] = max(rates[Slip.SWAPPED], _rate_of_confusions(model, rows, real, rng))
    return rates


def _rate_from_tails(odds: np.ndarray) -> float:
    """Find by EM the likeliest share of slips, where more rows are very surprising than the model expects."""
    rates = np.full(len(Slip), 0.1 / len(Slip))
    for _ in range(_EM_STEPS):
        slipped = odds * rates
        rates = (slipped / (1 - rates.sum() + slipped.sum(axis=1, keepdims=True))).mean(axis=0)
    # Where the model knows little, any share fits as well as none.
    gain = np.log(1 - rates.sum() + odds @ rates).sum()
    return float(rates.sum()) if gain > _LEAST_GAIN else 0


def _rate_from_planting(real: np.ndarray, planted: dict[Slip, np.ndarray], mix: np.ndarray) -> float:
    """Count real rows that look like planted slips, which finds mistakes that the model has learnt."""
    scores = np.concatenate([odds @ mix for odds in planted.values()])
    weights = np.concatenate([np.full(len(odds), mix[slip] / len(odds)) for slip, odds in planted.items()])
    cuts = np.quantile(scores, 1 - _RATE_SHARES[1:], weights=weights, method="inverted_cdf")
    as_bad = ((real @ mix)[:, None] >= cuts).sum(axis=0)
    if as_bad[-1] > _MOST_AS_BAD * len(real):
        return 0
    counts = np.diff(as_bad, prepend=0)
    sources = len(real) * np.diff([_RATE_SHARES, _RATE_SHARES**_SURPRISE_POWER]).T
    precision = 1 / np.sqrt(counts + 1)
    (rate, _), _ = nnls(sources * precision[:, None], counts * precision)
    return float(rate)


def _rate_of_confusions(
    model: Conditionals, rows: np.ndarray, real: np.ndarray, rng: np.random.Generator
) -> float:
    """Count the swaps that leave a usual label set, where the features set them apart from all other rows.

    Most planted swaps leave an odd set, and beside those a real confusion of two topics looks harmless.
    """
    confused, can_slip = model.seen_sets.one_swap_from(model.labels[rows], rng)
    if not can_slip.any():
        return 0
    odds = _mendings(model, confused[can_slip], rows[can_slip]).by_kind()[:, Slip.SWAPPED]
    is_as_bad = real[:, Slip.SWAPPED, None] >= np.quantile(odds, 1 - _CONFUSION_SHARES)
    from_most, from_nearly_all = is_as_bad.sum(axis=0) / _CONFUSION_SHARES
    # Confusions give one count from both shares. Rows that are only surprising give more from the second.
    is_steady = from_nearly_all <= _MOST_GROWTH * from_most + _ROWS_BY_CHANCE
    if not is_steady or from_nearly_all > _MOST_CONFUSED * len(real):
        return 0
    needs_swap = real[:, Slip.SWAPPED] > _SWAP_MARGIN * real[:, : Slip.SWAPPED].max(axis=1)
    return float((is_as_bad[:, -1] & needs_swap).mean() / _CONFUSION_SHARES[-1])


@dataclass(frozen=True, eq=False)
class Auditor:
    model: Conditionals
    rates: np.ndarray
    """The share of rows with each kind of `Slip`."""

    def suggestions(self, known: np.ndarray, rows: np.ndarray, barred: Iterable[Change] = ()) -> pd.DataFrame:
        """Give each of `rows`, whose labels are `known`, its likeliest `Change`, and a score.

        The score is roughly the chance that the row has a mistake. The most suspect row comes first.
        """
        barred = list(barred)
        blocks = []
        for block in chunks(len(rows), 20 * known.shape[1]):
            progress.report(block.start / len(rows))
            mendings = _mendings(self.model, known[block], rows[block])
            for row, add, remove in barred:
                for place in np.flatnonzero(rows[block] == row).tolist():
                    mendings.bar(place, add, remove)
            blocks.append(self._likeliest(mendings).assign(row=rows[block]))
        return by_score(pd.concat(blocks)[[*Change._fields, "score"]])

    def _likeliest(self, mendings: _Mendings) -> pd.DataFrame:
        chances = (self.rates * mendings.discounts).T[..., None]
        single = mendings.single * chances[: Slip.SWAPPED]
        swaps = mendings.swaps * chances[Slip.SWAPPED] / _SWAP_MARGIN
        ways = np.stack([single[Slip.LOST], single[Slip.GAINED] + single[Slip.STRAY], *swaps], axis=1)
        way, label = np.divmod(ways.reshape(len(ways), -1).argmax(axis=1), ways.shape[2])
        is_removal = way == 1
        odds = mendings.by_kind() @ self.rates
        columns = {
            "add": np.where(is_removal, NONE, label),
            "remove": np.choose(way, [NONE, label, *mendings.removed]),
            "score": odds / (1 + odds),
        }
        return pd.DataFrame(columns)


def by_score(lines: pd.DataFrame) -> pd.DataFrame:
    return lines.sort_values(["score", "row"], ascending=[False, True], ignore_index=True)
