"""The simulator's wiring, and what the tests recover of it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.data.simulation import PAIRS, Dials, simulate
from cml_core.inspection._dependencies import EXPLAINED, UNEXPLAINED, dependencies
from cml_core.inspection._dependencies.figures import CONDITIONAL_TITLE, MARGINAL_TITLE
from cml_core.plotting.assembly import HIDDEN, MUTE, Spec, assemble, markers, note, titled
from cml_core.plotting.theme import INK, MUTED, NEGATIVE, POSITIVE, TRUTH, fade, name_axis
from cml_core.result import Result
from cml_core.wording import PLAIN, TextStyle, count, listing


@dataclass(frozen=True, repr=False)
class Sandbox(Result):
    """`pairs` has each pair's estimates beside their `true_` values, and `planted` its true relation."""

    dials: Dials
    pairs: pd.DataFrame
    planted: pd.Series

    def frame(self) -> pd.DataFrame:
        return self.pairs

    def summary(self, style: TextStyle = PLAIN) -> str:
        coupled, flagged = self.planted.isin(["attract", "repel"]), self.pairs.verdict == UNEXPLAINED
        alarms = int((flagged & ~coupled).sum())
        others = f"{count(alarms, 'false alarm') if alarms else 'no false alarm'} among the {sum(~coupled)}"
        if coupled.any():
            found = style.name(f"finds {(flagged & coupled).sum()} of the {coupled.sum()} coupled pairs")
            text = f"Given the features, the test {found}, with {others} others."
        else:
            text = f"No pair is coupled. Given the features, the test raises {others} pairs."
        names = listing(PAIRS["shared feature"]).capitalize()
        for pair in self.pairs[self.planted == "shared feature"].itertuples():
            outcome = {EXPLAINED: "rightly", UNEXPLAINED: "wrongly"}.get(pair.verdict)
            verdict = f"are {outcome} called" if outcome else "get the verdict"
            text += f" {names} correlate at {pair.phi:+z.2f} through age, and {verdict} “{pair.verdict}”."
        return text

    def plot(self) -> go.Figure:
        return _planted_and_found(self.dials, self.pairs.set_index(["a", "b"]).loc[list(PAIRS.values())])


def sandbox(dials: Dials | None = None) -> Sandbox:
    """Simulate hobbies with these `dials`, test every pair, and set the findings beside what was planted.

    >>> "finds 2 of the 2 coupled pairs" in sandbox(Dials(coupling=3.0)).summary()
    True
    """
    data, truth = simulate(dials)
    pairs = dependencies(data).table(truth)
    return Sandbox(truth.dials, pairs, pd.Series(list(map(truth.relation, pairs.a, pairs.b)), pairs.index))


def _wiring(dials: Dials) -> list[Spec]:
    links: dict[str, tuple[float, str, list[int], list[float]]] = {
        "attract": (dials.coupling, POSITIVE, [-1, 1], [0, 0]),
        "repel": (dials.coupling, NEGATIVE, [-1, 1], [0, 0]),
        "shared feature": (dials.shared, MUTED, [-1, 0, 1], [0, -0.3, 0]),
    }
    traces: list[Spec] = []
    for level, (relation, names) in enumerate(PAIRS.items()):
        weight, colour, x, lift = links.get(relation, (0, "", [], []))
        if weight:
            line = {"color": colour, "width": 1 + 2 * weight}
            traces.append({"x": x, "y": [level + dy for dy in lift], "mode": "lines", "line": line})
            if relation == "shared feature":
                traces.append(markers([0], [level - 0.3], "", MUTED, "square", 16))
            text, height = ("age", -0.55) if relation == "shared feature" else (relation, -0.22)
            traces.append({"x": [0], "y": [level + height], "mode": "text", "text": [text]})
        named: Spec = {"mode": "markers+text", "text": list(names), "textposition": "bottom center"}
        traces.append(markers([-1, 1], [level, level], "", INK, size=17, **named))
    return [trace | MUTE | {"type": "scatter", "cliponaxis": False} for trace in traces]


def _found(estimates: pd.Series, truth: pd.Series, **bar_options: Spec) -> list[Spec]:
    levels = np.arange(len(estimates))
    bars = {
        "type": "bar",
        "x": estimates.tolist(),
        "y": levels,
        "orientation": "h",
        "width": 0.45,
        "marker": {"color": [fade(POSITIVE if value > 0 else NEGATIVE, 0.75) for value in estimates]},
        "hovertemplate": "Estimate: %{x:+.2f}<extra></extra>",
    }
    triangles = markers(truth.tolist(), levels - 0.33, "", TRUTH, "triangle-down", 14)
    return [bars | bar_options, triangles | {"hovertemplate": "Truth: %{x:+.2f}<extra></extra>"}]


def _planted_and_found(dials: Dials, pairs: pd.DataFrame) -> go.Figure:
    """`pairs` has a row for each of `PAIRS`, with its estimates and their `true_` values."""
    above, below = (pairs.high - pairs.residual).tolist(), (pairs.residual - pairs.low).tolist()
    interval = {"array": above, "arrayminus": below, "color": INK, "thickness": 1.2}
    panels = {
        2: ("labels", _found(pairs.phi, pairs.true_phi)),
        3: ("residuals", _found(pairs.residual, pairs.true_residual, error_x=interval)),
    }
    domains = {n: [0.35 * (n - 1), 0.35 * (n - 1) + 0.3] for n in (1, 2, 3)}
    titles = zip(("What is planted", MARGINAL_TITLE, CONDITIONAL_TITLE), domains.values(), strict=True)
    down = {"range": [len(pairs) - 0.45, -0.55]}
    # The wiring names the pairs. These names show only when a narrow screen puts a panel on its own line.
    names = name_axis([f"{a}, {b}" for a, b in pairs.index], width=14) | down | {"showticklabels": False}
    traces = _wiring(dials)
    layout: Spec = {
        "height": 370,
        "showlegend": False,
        "margin": {"t": 36},
        "annotations": [
            note(title, sum(span) / 2, 1, font={"color": INK, "size": 16}) for title, span in titles
        ],
        "xaxis": HIDDEN | {"range": [-1.8, 1.8], "domain": domains[1]},
        "yaxis": HIDDEN | down,
    }
    for n, (what, found) in panels.items():
        traces += [trace | {"xaxis": f"x{n}", "yaxis": f"y{n}"} for trace in found]
        across = {"range": [-1, 1], "tickvals": [-0.5, 0, 0.5], "domain": domains[n], "anchor": f"y{n}"}
        layout[f"xaxis{n}"] = titled(f"Correlation of the {what}", zeroline=True, showgrid=True, **across)
        layout[f"yaxis{n}"] = names | {"anchor": f"x{n}"}
    return assemble(traces, layout)
