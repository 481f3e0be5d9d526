"""Which held-out rows are worth watching mean field on."""

from typing import Any

import numpy as np
import pandas as pd

from cml_core.inference import MeanField, Tables

_CLEAR_MARGIN = 0.05  # a decision nearer to 0.5 than this looks like a toss-up on the chart
# The lit segments of 0 to 9, in the order a to g.
_GLYPHS = ("abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg")
_DIGITS = {tuple(int(segment in lit) for segment in "abcdefg"): digit for digit, lit in enumerate(_GLYPHS)}


def digit_shown(segments: Any) -> int | None:
    """The digit that seven 0/1 segments spell, if any."""
    return _DIGITS.get(tuple(int(segment) for segment in segments))


def survey_rows(
    tables: Tables, labels: Any, weight: float = 1.0, divergence: str = "composite", *, digits: bool = False
) -> pd.DataFrame:
    """A line for each row: what the pairs did to its decisions, and how the two divergences differ.

    With `digits`, the labels are seven segments, and two more columns say whether they spell one.
    """
    truth = np.asarray(labels, bool)
    runs = {name: MeanField(tables, weight, name).run() for name in ("composite", "kl")}
    run, robust, kl = runs[divergence], runs["composite"].marginals, runs["kl"].marginals
    before, after = tables.unary > 0.5, run.marginals > 0.5
    spelt = {"digit_before": before, "digit_after": after} if digits else {}
    return pd.DataFrame(
        {
            "repaired": ((before != after) & (after == truth)).sum(axis=1),
            "spoilt": ((before != after) & (after != truth)).sum(axis=1),
            "errors": (after != truth).sum(axis=1),
            "largest_move": abs(run.marginals - tables.unary).max(axis=1),
            "margin": abs(run.marginals - 0.5).min(axis=1),
            "disagreements": ((robust > 0.5) != (kl > 0.5)).sum(axis=1),
            "largest_gap": abs(robust - kl).max(axis=1),
            "sweeps": run.sweeps,
            "converged": run.converged,
            **{name: [digit_shown(row) is not None for row in rows.tolist()] for name, rows in spelt.items()},
        }
    )


def find_rows(survey: pd.DataFrame, kind: str) -> pd.DataFrame:
    """The rows of a kind (changed, disagree, slow or errors), the most striking first.

    A slow row takes more sweeps than the median.
    """
    size, tie_break = {
        "changed": (survey.repaired + survey.spoilt, survey.largest_move),
        "disagree": (survey.disagreements, survey.largest_gap),
        "slow": (survey.sweeps - survey.sweeps.median(), survey.largest_move),
        "errors": (survey.errors, survey.largest_move),
    }[kind]
    order = np.lexsort((-tie_break, -size))
    return survey.iloc[order[size.to_numpy()[order] > 0]]


def opening_row(survey: pd.DataFrame) -> int:
    """A row where mean field has plenty to do and does it well; if possible, one that becomes a digit."""
    mended = (survey.repaired > 0) & (survey.errors == 0)
    becomes_digit = mended & ~survey.get("digit_before", mended)
    is_clear = mended & (survey.margin > _CLEAR_MARGIN)
    keys = survey.largest_move, survey.repaired - survey.spoilt, mended, is_clear, becomes_digit
    return int(np.lexsort(keys)[-1])
