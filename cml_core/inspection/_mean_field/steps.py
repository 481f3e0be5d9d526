"""One row's mean field, taken apart: its steps, the terms of each, and its objective over a pair."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from cml_core.errors import SettingError
from cml_core.inference import Inference, MeanField, Tables
from cml_core.inference.tables import safe_log

DIVERGENCE_NAMES = {"composite": "Robust", "kl": "KL"}
_VISIBLE_MOVE = 5e-4
_MOST_STEPS = 90
_GRID_POINTS = 41


def inference_settings(model: Any, weight: float | None, inference: str | None) -> tuple[float, str]:
    """Settle λ and the kind of inference: these, or else the model's own."""
    inference = inference or getattr(model, "inference", "composite")
    if inference not in (*DIVERGENCE_NAMES, "exact"):
        raise SettingError(f'inference must be "composite", "kl" or "exact", not {inference!r}.')
    return getattr(model, "weight", 1.0) if weight is None else weight, inference


@dataclass(frozen=True)
class Terms:
    """`own + pulls.sum()` is the label's new probability, or its log odds under KL."""

    label: int
    own: float
    pulls: np.ndarray  # (labels,), 0 where there is no table
    is_log_odds: bool

    @property
    def total(self) -> float:
        return self.own + float(self.pulls.sum())

    @property
    def probability(self) -> float:
        return float(expit(self.total) if self.is_log_odds else np.clip(self.total, 0, 1))


@dataclass(frozen=True)
class Run:
    """A traced inference on one row. PCL and FCL have no `field`, and so no terms."""

    inference: Inference
    field: MeanField | None = None

    @property
    def states(self) -> np.ndarray:
        """(steps, labels): the start, then the probabilities after each update."""
        assert self.inference.trace is not None
        return self.inference.trace.marginals[:, 0]

    @property
    def objective(self) -> np.ndarray:
        assert self.inference.trace is not None
        return self.inference.trace.objective[:, 0]

    @property
    def final(self) -> np.ndarray:
        return self.states[-1]

    @property
    def before(self) -> np.ndarray:
        """What the labels' probabilities would be without each other."""
        return self.states[0] if self.field is None else self.field.tables.unary[0]

    @property
    def sweeps(self) -> int:
        return int(self.inference.sweeps[0])

    def place(self, step: int) -> tuple[int, int]:
        """Find the sweep, from 1, and the label of the update that led to this step."""
        sweep, label = divmod(step - 1, len(self.final))
        return sweep + 1, label

    def step_of(self, sweep: int, label: int) -> int:
        return (sweep - 1) * len(self.final) + label + 1

    def terms(self, step: int) -> Terms | None:
        if self.field is None or not step:
            return None
        label = self.place(step)[1]
        found = self.field.pulls(label, self.states[[step - 1]])
        pulls = np.zeros(len(self.final))
        pulls[found.partners] = found.pulls[0]
        return Terms(label, float(found.own[0]), pulls, self.field.is_kl)

    @property
    def flipped(self) -> np.ndarray:
        """Where the decision differs from that of `before`."""
        return (self.final > 0.5) != (self.before > 0.5)

    def most_moved(self) -> int:
        """Find the label that moved furthest, among those whose decision changed if any did."""
        return int(np.argmax(abs(self.final - self.before) + self.flipped))

    def two_most_moved(self) -> list[int]:
        """Find the two labels that moved furthest. A single label stands for both."""
        order = np.argsort(-abs(self.final - self.before), kind="stable").tolist()
        return (order + order)[:2]

    def steps_to_show(self, labels: Sequence[int], by_sweep: bool) -> list[int]:
        """List the start and each sweep's end, or each update of these labels, while anything moves."""
        count = len(self.final)
        moving = np.flatnonzero(abs(np.diff(self.states[::count], axis=0)).max(axis=1) > _VISIBLE_MOVE)
        sweeps = range(1, (moving[-1] if len(moving) else 0) + 2)
        updated = [count - 1] if by_sweep else labels
        return [0, *(self.step_of(sweep, label) for sweep in sweeps for label in updated)][:_MOST_STEPS]


def update_table(run: Run, step: int) -> pd.DataFrame:
    """Tabulate the parts of one update, a line for each partner j, in the symbols of equations 18 to 21."""
    terms = run.terms(step)
    assert run.field is not None and terms is not None
    tables = run.field.tables
    touching = (tables.pairs == terms.label).any(axis=1)
    ends = tables.pairs[touching]
    cells = tables.joint[0, touching]
    is_first = ends[:, 0] == terms.label
    partners = np.where(is_first, ends[:, 1], ends[:, 0])
    cells = np.where(is_first[:, None, None], cells, cells.swapaxes(1, 2))
    current = run.states[step - 1, partners]
    sides = np.column_stack([1 - current, current])
    read = safe_log(cells) if terms.is_log_odds else cells
    columns = {"Q_j": current, **{f"f({a},{b})": cells[:, a, b] for a in (1, 0) for b in (1, 0)}}
    if not terms.is_log_odds:
        columns["S_j"] = (sides**2).sum(axis=1)
    columns |= {"D_j": (sides * (read[:, 1] - read[:, 0])).sum(axis=1), "pull": terms.pulls[partners]}
    return pd.DataFrame(columns, index=partners)


def update_formula(terms: Terms, parts: pd.DataFrame, weight: float) -> str:
    """Write the update in symbols, and then with this row's numbers."""
    D = parts["D_j"].sum()
    if terms.is_log_odds:
        lines = [
            r"D_j &= \textstyle\sum_b Q_j(b) \log \dfrac{f_{ij}(1,b)}{f_{ij}(0,b)}",
            r"\operatorname{logit} Q_i &\leftarrow \operatorname{logit} u_i + \lambda \textstyle\sum_j D_j",
            rf"&= {terms.own:.3f} + {weight:g} \cdot ({D:.3f})",
            rf"&= {terms.total:.3f}, \quad Q_i = \mathbf{{{terms.probability:.3f}}}",
        ]
    else:
        S = parts["S_j"].sum()
        clipped = "" if 0 <= terms.total <= 1 else rf"{terms.total:.3f}, \text{{ clipped to }}"
        lines = [
            r"S_j &= Q_j^2 + (1 - Q_j)^2",
            r"D_j &= \textstyle\sum_b Q_j(b) \big(f_{ij}(1,b) - f_{ij}(0,b)\big)",
            r"Q_i &\leftarrow \frac{2 u_i + \lambda \sum_j (S_j + D_j)}{2 + 2 \lambda \sum_j S_j}",
            rf"&= \frac{{2 \cdot {terms.own:.3f} + {weight:g} \cdot ({S:.3f} {D:+.3f})}}"
            rf"{{2 + 2 \cdot {weight:g} \cdot {S:.3f}}}",
            rf"&= {clipped} \mathbf{{{terms.probability:.3f}}}",
        ]
    return r"\begin{aligned}" + r" \\[5pt] ".join(lines) + r"\end{aligned}"


def labels_to_watch(run: Run, present: np.ndarray, most: int) -> list[int]:
    """Choose the labels that change their decision, then the present, likely, moving or pulling ones."""
    interest = 4 * run.flipped + np.maximum(run.final, run.before) + abs(run.final - run.before)
    if terms := run.terms(run.step_of(run.sweeps, run.most_moved())):
        interest += 0.5 * abs(terms.pulls) / (abs(terms.pulls).max() or 1)
    return sorted(np.argsort(-(interest + present), kind="stable")[:most].tolist())


@dataclass(frozen=True)
class Surface:
    """`heights[r, c]` is the objective with the first label at `grid[c]` and the second at `grid[r]`."""

    grid: np.ndarray
    heights: np.ndarray
    path: np.ndarray  # (steps, 2)


def objective_surface(run: Run, pair: Sequence[int]) -> Surface:
    """Compute the objective over two labels, with the others at their final values, and those two's path."""
    assert run.field is not None
    field = run.field
    tables = run.field.tables
    # The other pairs add the same to every point, so they are summed only once.
    touching = np.isin(tables.pairs, pair).any(axis=1)
    near = Tables(tables.unary, tables.pairs[touching], tables.joint[:, touching])
    part = MeanField(near, field.weight, "kl" if field.is_kl else "composite")
    grid = np.linspace(0, 1, _GRID_POINTS)
    states = np.tile(run.final, (_GRID_POINTS, _GRID_POINTS, 1, 1))
    states[:, :, 0, pair[0]], states[:, :, 0, pair[1]] = np.meshgrid(grid, grid)
    rest = run.objective[-1] - part.objective(run.final[None])[0]
    path = run.states[:, list(pair)]
    moved = np.append(True, np.diff(path, axis=0).any(axis=1))
    return Surface(grid, part.objective(states)[..., 0] + rest, path[moved])
