"""The simulator's wiring, and what the tests recover of it."""

from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from cml_core._plotting import theme
from cml_core._plotting.theme import INK, MUTED, NEGATIVE, POSITIVE, TRUTH
from cml_core._results import Result
from cml_core._text import PLAIN, TextStyle, count, listing
from cml_core.data.simulation import PAIRS, Dials, simulate
from cml_core.inspection._dependencies import EXPLAINED, UNEXPLAINED, dependencies
from cml_core.inspection._dependencies.figures import CONDITIONAL_TITLE, MARGINAL_TITLE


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


def _draw_wiring(figure: go.Figure, dials: Dials) -> None:
    links: dict[str, tuple[float, str, list[int], list[float]]] = {
        "attract": (dials.coupling, POSITIVE, [-1, 1], [0, 0]),
        "repel": (dials.coupling, NEGATIVE, [-1, 1], [0, 0]),
        "shared feature": (dials.shared, MUTED, [-1, 0, 1], [0, -0.3, 0]),
    }
    for level, (relation, names) in enumerate(PAIRS.items()):
        weight, colour, x, lift = links.get(relation, (0, "", [], []))
        if weight:
            line = {"color": colour, "width": 1 + 2 * weight}
            figure.add_scatter(x=x, y=[level + dy for dy in lift], mode="lines", line=line)
            if relation == "shared feature":
                age = {"symbol": "square", "size": 16, "color": MUTED}
                figure.add_scatter(x=[0], y=[level - 0.3], mode="markers", marker=age)
            text, height = ("age", -0.55) if relation == "shared feature" else (relation, -0.22)
            figure.add_scatter(x=[0], y=[level + height], mode="text", text=[text])
        figure.add_scatter(
            x=[-1, 1],
            y=[level, level],
            mode="markers+text",
            marker={"size": 17, "color": INK},
            text=names,
            textposition="bottom center",
        )
    figure.update_traces(hoverinfo="skip", showlegend=False, cliponaxis=False)


def _planted_and_found(dials: Dials, pairs: pd.DataFrame) -> go.Figure:
    """`pairs` has a row for each of `PAIRS`, with its estimates and their `true_` values."""
    titles = ["What is planted", MARGINAL_TITLE, CONDITIONAL_TITLE]
    figure = make_subplots(cols=3, shared_yaxes=True, horizontal_spacing=0.04, subplot_titles=titles)
    _draw_wiring(figure, dials)
    levels = list(range(len(pairs)))
    interval = {"array": pairs.high - pairs.residual, "arrayminus": pairs.residual - pairs.low, "color": INK}
    for panel, column in ((2, "phi"), (3, "residual")):
        estimates = go.Bar(
            x=pairs[column],
            y=levels,
            orientation="h",
            width=0.45,
            marker_color=[theme.fade(POSITIVE if value > 0 else NEGATIVE, 0.75) for value in pairs[column]],
            error_x={**interval, "thickness": 1.2} if column == "residual" else None,
            hovertemplate="Estimate: %{x:+.2f}<extra></extra>",
            showlegend=False,
        )
        truth = go.Scatter(
            x=pairs[f"true_{column}"],
            y=[level - 0.33 for level in levels],
            mode="markers",
            marker={"symbol": "triangle-down", "size": 14, "color": TRUTH},
            hovertemplate="Truth: %{x:+.2f}<extra></extra>",
            showlegend=False,
        )
        figure.add_traces([estimates, truth], rows=1, cols=panel)
        title = "Correlation of the labels" if column == "phi" else "Correlation of the residuals"
        figure.update_xaxes(
            range=[-1, 1], title_text=title, zeroline=True, showgrid=True, dtick=0.5, col=panel
        )
    figure.update_xaxes(range=[-1.8, 1.8], visible=False, col=1).update_xaxes(fixedrange=True)
    figure.update_yaxes(range=[len(pairs) - 0.45, -0.55], visible=False, fixedrange=True)
    return theme.finish(figure, height=370)
