"""What the page says about a result. Every phrase is chosen by the numbers."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from cml_app.ui.text import bold
from cml_core._text import count, listing
from cml_core.evaluation import METRICS
from cml_core.inspection._mean_field.field_details import DIVERGENCE_NAMES
from cml_core.inspection._mean_field.field_steps import Run, Terms
from cml_core.inspection._mean_field.row_survey import digit_shown

_NO_MOVE = 0.005
_LEVEL = 0.01  # losses closer than this are called level


def ending(run: Run) -> str:
    sweeps = count(run.sweeps, "sweep")
    return f"settles in {sweeps}" if run.inference.converged[0] else f"has not settled after {sweeps}"


def about_run(run: Run, names: Sequence[str], truth: np.ndarray | None, digits: bool) -> str:
    """Which decisions the other labels changed, and whether rightly."""
    decided = run.final > 0.5
    wrong = None if truth is None else int((decided != truth).sum())
    left = "" if wrong is None else f", with {count(wrong, 'label') if wrong else 'no label'} wrong"
    if run.field is None:
        predicted = listing([bold(names[label]) for label in np.flatnonzero(decided).tolist()]) or "no label"
        return f"From the label frequencies, the updates lead to {predicted}. It {ending(run)}{left}."

    def move(label: int) -> str:
        return f"{run.before[label]:.2f} → {run.final[label]:.2f}"

    def change(label: int) -> str:
        verdict = "" if truth is None else ", rightly" if decided[label] == truth[label] else ", wrongly"
        return f"{bold(names[label])} {'on' if decided[label] else 'off'} ({move(label)}{verdict})"

    label = run.most_moved()
    if run.flipped.any():
        text = (
            f"The pairs turn {listing([change(label) for label in np.flatnonzero(run.flipped).tolist()], 3)}."
        )
    elif abs(run.final - run.before).max() < _NO_MOVE:
        text = "The pairs move no label: each keeps the probability from its own model."
    else:
        text = f"The pairs change no decision here; {bold(names[label])} moves most ({move(label)})."
    if digits:
        before, after = (digit_shown(state > 0.5) for state in (run.before, run.final))
        was, now = ("no digit" if digit is None else f"the digit {digit}" for digit in (before, after))
        text += f" The segments spell {now}." if was == now else f" The segments go from {was} to {now}."
    return f"{text} {'KL' if run.field.is_kl else 'Robust'} mean field {ending(run)}{left}."


def about_update(terms: Terms, names: Sequence[str], old: float) -> str:
    up, down = int(terms.pulls.argmax()), int(terms.pulls.argmin())
    pulls = [
        f"{bold(names[label])} pulls it {way} most ({terms.pulls[label]:+.3f})"
        for label, way, sign in ((up, "up", 1), (down, "down", -1))
        if sign * terms.pulls[label] >= 0.0005
    ]
    moved = f"This update takes {bold(names[terms.label])} from {old:.2f} to {terms.probability:.2f}."
    return f"{moved} {'Its pair with ' + ', and that with '.join(pulls) if pulls else 'No pair pulls on it'}."


def update_formula(terms: Terms, parts: pd.DataFrame, weight: float) -> str:
    """The update in symbols, and then with this row's numbers."""
    lean = parts["D_j"].sum()
    if terms.is_log_odds:
        lines = [
            r"D_j &= \textstyle\sum_b Q_j(b) \log \dfrac{f_{ij}(1,b)}{f_{ij}(0,b)}",
            r"\operatorname{logit} Q_i &\leftarrow \operatorname{logit} u_i + \lambda \textstyle\sum_j D_j",
            rf"&= {terms.own:.3f} + {weight:g} \cdot ({lean:.3f})",
            rf"&= {terms.total:.3f}, \quad Q_i = \mathbf{{{terms.probability:.3f}}}",
        ]
    else:
        purity = parts["S_j"].sum()
        clipped = "" if 0 <= terms.total <= 1 else rf"{terms.total:.3f}, \text{{ clipped to }}"
        lines = [
            r"S_j &= Q_j^2 + (1 - Q_j)^2",
            r"D_j &= \textstyle\sum_b Q_j(b) \big(f_{ij}(1,b) - f_{ij}(0,b)\big)",
            r"Q_i &\leftarrow \frac{2 u_i + \lambda \sum_j (S_j + D_j)}{2 + 2 \lambda \sum_j S_j}",
            rf"&= \frac{{2 \cdot {terms.own:.3f} + {weight:g} \cdot ({purity:.3f} {lean:+.3f})}}"
            rf"{{2 + 2 \cdot {weight:g} \cdot {purity:.3f}}}",
            rf"&= {clipped} \mathbf{{{terms.probability:.3f}}}",
        ]
    return r"\begin{aligned}" + r" \\[5pt] ".join(lines) + r"\end{aligned}"


def about_rivals(results: Mapping[str, np.ndarray], names: Sequence[str], truth: np.ndarray | None) -> str:
    """Where several kinds of inference part, and how sure each is."""
    decided = np.array([values > 0.5 for values in results.values()])
    disputed = [
        bold(names[label]) for label in np.flatnonzero(decided.any(axis=0) != decided.all(axis=0)).tolist()
    ]
    text = (
        f"They decide {listing(disputed, 3)} differently." if disputed else "They reach the same decisions."
    )
    sureness = [f"{title} {np.maximum(values, 1 - values).mean():.0%}" for title, values in results.items()]
    text += f" Mean confidence in those decisions: {', '.join(sureness)}."
    if truth is not None:
        errors = [f"{title} {(line != truth).sum()}" for title, line in zip(results, decided, strict=True)]
        text += f" Wrong labels: {', '.join(errors)}."
    return text


def about_paths(runs: Mapping[str, Run], pair: Sequence[int], names: Sequence[str]) -> str:
    ends = [
        f"{DIVERGENCE_NAMES[key]} takes its objective from {run.objective[0]:.3g} to "
        f"{run.objective[-1]:.3g}, and ends at ({run.final[pair[0]]:.2f}, {run.final[pair[1]]:.2f})."
        for key, run in runs.items()
    ]
    return f"For {bold(names[pair[0]])} and {bold(names[pair[1]])}: {' '.join(ends)}"


def _standing(losses: pd.Series) -> str:
    if abs(losses["composite"] - losses["kl"]) < _LEVEL:
        return f"the two are level ({losses['composite']:.3f} for robust, {losses['kl']:.3f} for KL)"
    best = "robust" if losses["composite"] < losses["kl"] else "KL"
    return f"**{best}** is better ({losses.min():.3f} against {losses.max():.3f})"


def about_damage(untouched: pd.DataFrame, damaged: pd.DataFrame | None, rows: int) -> str:
    metric = "subset_loss"
    text = f"By {METRICS[metric].name.lower()} on {count(rows, 'held-out row')}, with untouched tables "
    text += f"{_standing(untouched[metric])}."
    if damaged is None:
        return f"{text} Drag the slider to damage them."
    change = damaged[metric] - untouched[metric]
    return (
        f"{text} With damaged ones {_standing(damaged[metric])}: the damage changes robust's loss by "
        f"{change['composite']:+.3f} and KL's by {change['kl']:+.3f}."
    )


def about_survey(survey: pd.DataFrame, kind: str) -> str:
    rows = count(len(survey), "held-out row")
    if kind == "disagree":
        return (
            f"Robust and KL mean field decide a label differently in {(survey.disagreements > 0).mean():.0%} "
            f"of the {rows}. Their probabilities differ by up to {survey.largest_gap.max():.2f}."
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
            f"{(survey.errors > 0).mean():.0%} of the {rows} have a wrong label after mean field, against "
            f"{(before > 0).mean():.0%} from the labels' own models. The worst has {survey.errors.max()}."
        )
    changes = survey.repaired + survey.spoilt
    if not changes.any():
        return f"The pairs change no decision in any of the {rows}."
    text = (
        f"The pairs change a decision in {(changes > 0).mean():.0%} of the {rows}, and "
        f"{survey.repaired.sum() / changes.sum():.0%} of the {count(changes.sum(), 'change')} are right."
    )
    if "digit_before" in survey:
        before, after = survey.digit_before.mean(), survey.digit_after.mean()
        text += f" The segments spell a digit in {before:.0%} of the rows before, and {after:.0%} after."
    return text
