"""What the page says about a result. Every phrase is chosen by the numbers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cml_app.ui.text import bold, literal
from cml_app.views.joint_tables.analysis import Pair
from cml_core._text import count, listing
from cml_core.inspection._joint_tables.pair_tables import SMALLEST_CELL, excess, log_odds_ratio

_NEARLY_INDEPENDENT = 0.5  # in log odds ratio
_SLIGHT = 0.005  # in probability
_FAR_FETCHED = 0.02


def _both(names: Sequence[str], pair: Pair) -> str:
    return f"{bold(names[pair[0]])} and {bold(names[pair[1]])}"


def _cell(names: Sequence[str], cell: Sequence[int]) -> str:
    return "“both”" if all(cell) else f"only {bold(names[cell[1]])}" if any(cell) else "“neither”"


def which(shown: Sequence[int], matrix: np.ndarray) -> str:
    blank = np.isnan(matrix[np.ix_(shown, shown)]).sum() > len(shown)
    some = f" These {len(shown)} of {len(matrix)} labels are in the strongest pairs."
    return some * (len(shown) < len(matrix)) + " A blank pair has no table." * bool(blank)


def no_table(names: Sequence[str], pair: Pair) -> str:
    return (
        f"{_both(names, pair)} have no table: other pairs were more dependent in training, and took the "
        "whole budget. **Pairs kept** shows which."
    )


def about_table(
    table: np.ndarray, apart: np.ndarray, names: Sequence[str], pair: Pair, truth: Sequence[int] | None
) -> str:
    ratio = float(log_odds_ratio(table))
    if abs(ratio) < _NEARLY_INDEPENDENT:
        lean = "as nearly independent"
    else:
        lean = "as going together" if ratio > 0 else "as avoiding each other"
    text = f"For this row, the table has {_both(names, pair)} {lean} (log odds ratio {ratio:+.2f})"
    if abs(ratio) >= _NEARLY_INDEPENDENT and abs(excess(table)) < _SLIGHT:
        text += f", though that moves no cell by more than {_SLIGHT}"
    cell = (1, 1) if truth is None else (truth[0], truth[1])
    what = "“both”" if truth is None else f"the true cell ({_cell([names[i] for i in pair], cell)})"
    return (
        f"{text}. It gives {what} {table[cell]:.2f}, where the two labels' own models give {apart[cell]:.2f}."
    )


def odds_formula(table: np.ndarray) -> str:
    (neither, second), (first, both) = (
        [_number(value) for value in line] for line in table.clip(SMALLEST_CELL)
    )
    return (
        r"\text{log odds ratio} = \ln \frac{f(1,1)\, f(0,0)}{f(1,0)\, f(0,1)} = "
        rf"\ln \frac{{{both} \cdot {neither}}}{{{first} \cdot {second}}} = {log_odds_ratio(table):+.2f}"
    )


def _number(value: float) -> str:
    digits, _, power = f"{value:.3g}".partition("e")
    return rf"({digits} \times 10^{{{int(power)}}})" if power else digits


def about_ranking(counts: np.ndarray) -> str:
    used = int(counts[0, 1] + counts[1, 0])
    return (
        f"Pairwise ranking would learn from the {used:,} of {count(int(counts.sum()), 'training row')} that "
        "have exactly one of the two labels; the table learns from all."
    )


def about_supposing(
    names: Sequence[str], label: int, is_present: bool, before: np.ndarray, after: np.ndarray, chance: float
) -> str:
    moves = np.nan_to_num(abs(after - before))
    moved = [
        f"{bold(names[other])} {'rises' if after[other] > before[other] else 'falls'} from "
        f"{before[other]:.2f} to {after[other]:.2f}"
        for other in np.argsort(-moves, kind="stable")[:2].tolist()
        if moves[other] >= 2 * _SLIGHT
    ]
    text = f"If {bold(names[label])} is {'present' if is_present else 'absent'}, "
    text += f"{listing(moved)}." if moved else f"no other label moves by {2 * _SLIGHT} or more."
    doubt = " So they have seen little like it, and these figures are shaky." * bool(chance < _FAR_FETCHED)
    return f"{text} Its tables give that supposition a probability of {chance:.2g}, on average.{doubt}"


def conditional_formula(table: np.ndarray, given: int) -> str:
    absent, present = np.maximum(table[given], 1e-300)
    return (
        rf"P(y_j = 1 \mid y_i = {given}, x) = \frac{{f({given},1)}}{{f({given},0) + f({given},1)}} = "
        rf"\frac{{{_number(present)}}}{{{_number(absent)} + {_number(present)}}} = "
        f"{present / (absent + present):.2f}"
    )


def about_opinions(
    opinions: np.ndarray, names: Sequence[str], label: int, own: np.ndarray, final: np.ndarray
) -> str:
    ending = f"Its own model says {own[label]:.2f}, and mean field settles on {final[label]:.2f}."
    tables = int(np.isfinite(opinions).sum())
    if not tables:
        return f"{bold(names[label])} is in no pair with a table. {ending}"
    low, high = (
        f"{opinions[partner]:.2f} (with {bold(names[partner])})"
        for partner in (int(np.nanargmin(opinions)), int(np.nanargmax(opinions)))
    )
    spread = f"tables put {bold(names[label])} between {low} and {high}"
    return (
        f"{tables:,} {spread}. {ending}"
        if tables > 1
        else f"One table puts {bold(names[label])} at {low}. {ending}"
    )


def about_moving(
    feature: str, was: str, value: str, old: np.ndarray, new: np.ndarray, names: Sequence[str]
) -> str:
    move = f"With {bold(feature)} at {literal(value)} instead of {literal(was)}"
    if abs(new - old).max() < _SLIGHT:
        return f"{move}, no cell of the table moves by {_SLIGHT} or more."
    cell = divmod(int(abs(new - old).argmax()), 2)
    return (
        f"{move}, the cell that moves most is {_cell(names, cell)}, from {old[cell]:.2f} to {new[cell]:.2f}. "
        f"The log odds ratio goes from {log_odds_ratio(old):+.2f} to {log_odds_ratio(new):+.2f}."
    )


def about_gains(gains: pd.DataFrame, names: Sequence[str], pair: Pair, rows: int) -> str:
    better, worse = (int((gains.verdict == verdict).sum()) for verdict in ("better", "worse"))
    text = (
        f"On {count(rows, 'held-out row')}, the table predicts better than independence for {better:,} of "
        f"{count(len(gains), 'pair')}, and worse for {worse:,}."
    )
    chosen = gains[(gains["first"] == min(pair)) & (gains["second"] == max(pair))]
    if chosen.empty:
        return f"{text} {_both(names, pair)} have no table."
    line = chosen.iloc[0]
    verdict = f"it is {line.verdict}" if line.verdict in ("better", "worse") else f"there is {line.verdict}"
    return (
        f"{text} For {_both(names, pair)} {verdict}: {line.gain:+.3f} nats a row (95% interval "
        f"{line.low:+.3f} to {line.high:+.3f})."
    )
