"""Which held-out rows are worth watching mean field on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.errors import SettingError
from cml_core.inference import MeanField, Tables
from cml_core.inspection._mean_field.figures import survey_figure
from cml_core.result import Result
from cml_core.wording import PLAIN, TextStyle, count

KINDS = {
    "changed": "The pairs changed a decision",
    "disagree": "Robust and KL disagree",
    "slow": "Slowest to settle",
    "errors": "Errors",
}
_COLUMNS = {
    "repaired": "Put right",
    "spoilt": "Put wrong",
    "errors": "Errors",
    "disagreements": "KL differs",
    "sweeps": "Sweeps",
}
# The lit segments of 0 to 9, in the order a to g.
_GLYPHS = ("abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg")
_DIGITS = {tuple(int(segment in lit) for segment in "abcdefg"): digit for digit, lit in enumerate(_GLYPHS)}


def digit_shown(segments: Any) -> int | None:
    """Read the digit that seven 0/1 segments spell, if any."""
    return _DIGITS.get(tuple(segments))


def survey_rows(
    tables: Tables, labels: Any, weight: float = 1.0, divergence: str = "composite", *, digits: bool = False
) -> pd.DataFrame:
    """Tabulate, for each row, what the pairs did to its decisions, and how the two divergences differ.

    With `digits`, the labels are seven segments, and two more columns say whether they spell one.
    """
    truth = np.asarray(labels, float)  # an unknown label, NaN, is neither right nor wrong
    runs = {name: MeanField(tables, weight, name).run() for name in ("composite", "kl")}
    run = runs[divergence]
    robust = runs["composite"].marginals
    kl = runs["kl"].marginals
    before = tables.unary > 0.5
    after = run.marginals > 0.5
    # A change that starts or ends near 0.5 looks like a toss-up on the chart.
    margins = np.minimum(abs(tables.unary - 0.5), abs(run.marginals - 0.5))
    spelt = {"digit_before": before, "digit_after": after} if digits else {}
    return pd.DataFrame(
        {
            "repaired": ((before != after) & (after == truth)).sum(axis=1),
            "spoilt": ((before != after) & (before == truth)).sum(axis=1),
            "errors": (~after == truth).sum(axis=1),
            "largest_move": abs(run.marginals - tables.unary).max(axis=1),
            "clearest_change": (margins * (before != after)).max(axis=1),
            "disagreements": ((robust > 0.5) != (kl > 0.5)).sum(axis=1),
            "largest_gap": abs(robust - kl).max(axis=1),
            "sweeps": run.sweeps,
            "converged": run.converged,
            **{name: [tuple(row) in _DIGITS for row in rows.tolist()] for name, rows in spelt.items()},
        }
    )


def find_rows(survey: pd.DataFrame, kind: str) -> pd.DataFrame:
    """Find the rows of a kind (changed, disagree, slow or errors), the most striking first.

    A slow row takes more sweeps than the median.
    """
    if kind not in KINDS:
        raise SettingError(f"kind must be one of {', '.join(KINDS)}, not {kind!r}.")
    size, tie_break = {
        "changed": (survey.repaired + survey.spoilt, survey.largest_move),
        "disagree": (survey.disagreements, survey.largest_gap),
        "slow": (survey.sweeps - survey.sweeps.median(), survey.largest_move),
        "errors": (survey.errors, survey.largest_move),
    }[kind]
    order = np.lexsort((-tie_break, -size))
    return survey.iloc[order[size.to_numpy()[order] > 0]]


def opening_row(survey: pd.DataFrame) -> int:
    """Choose the row with the clearest change, of those that only gain; if possible, that become a digit."""
    only_repaired = (survey.repaired > 0) & (survey.spoilt == 0)
    becomes_digit = only_repaired & (survey.errors == 0) & ~survey.get("digit_before", only_repaired)
    return int(np.lexsort((survey.largest_move, survey.clearest_change, only_repaired, becomes_digit))[-1])


@dataclass(frozen=True, eq=False, repr=False)
class Survey(Result):
    """`table` is that of `survey_rows`. `frame()` lists the rows of one `kind`, indexed by their position."""

    table: pd.DataFrame
    row_names: list[str]
    kind: str
    chosen: int | None

    @property
    def caption(self) -> str:
        return "A dot for each held-out row."

    def frame(self) -> pd.DataFrame:
        found = find_rows(self.table, self.kind)[list(_COLUMNS)].rename(columns=_COLUMNS)
        found.insert(0, "Row", [self.row_names[position] for position in found.index])
        return found

    def plot(self) -> go.Figure:
        return survey_figure(self.table, self.row_names, self.frame().index.tolist(), self.chosen)

    def summary(self, style: TextStyle = PLAIN) -> str:
        survey = self.table
        kind = self.kind
        rows = count(len(self.table), "held-out row")
        if kind == "disagree":
            return (
                "Robust and KL mean field decide a label differently in "
                f"{(survey.disagreements > 0).mean():.0%} of the {rows}. Their probabilities differ by up to "
                f"{survey.largest_gap.max():.2f}."
            )
        if kind == "slow":
            unsettled = int((~survey.converged).sum())
            return (
                f"The median of the {rows} takes {survey.sweeps.median():g} sweeps, and the slowest "
                f"takes {survey.sweeps.max()}."
                + (f" {unsettled:,} had not settled by then." if unsettled else "")
            )
        if kind == "errors":
            before = survey.errors + survey.repaired - survey.spoilt
            return (
                f"{(survey.errors > 0).mean():.0%} of the {rows} have a wrong label after mean field, "
                f"against {(before > 0).mean():.0%} from the labels' own models. The worst has "
                f"{survey.errors.max()}."
            )
        changes = survey.repaired + survey.spoilt
        if not changes.any():
            return f"The pairs change no decision in any of the {rows}."
        text = (
            f"The pairs change a decision in {(changes > 0).mean():.0%} of the {rows}, and "
            f"{survey.repaired.sum() / changes.sum():.0%} of the {count(changes.sum(), 'change')} are right."
        )
        if "digit_before" in survey:
            before = survey.digit_before.mean()
            after = survey.digit_after.mean()
            text += f" The segments spell a digit in {before:.0%} of the rows before, and {after:.0%} after."
        return text
