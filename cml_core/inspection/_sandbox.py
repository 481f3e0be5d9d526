"""The simulator's wiring, beside what the label network recovers of it."""

from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go

from cml_core.data.simulation import PAIRS, Dials, Truth, simulate
from cml_core.inspection._dependencies import drawing
from cml_core.inspection._dependencies.entrance import dependencies
from cml_core.inspection._dependencies.result import Dependence
from cml_core.inspection._dependencies.ring import Hub, Link, Ring
from cml_core.network import Step
from cml_core.network.tables import upper
from cml_core.plotting import assemble, grid
from cml_core.plotting.theme import MUTED
from cml_core.result import Result
from cml_core.wording import PLAIN, TextStyle, count, listing


@dataclass(frozen=True, eq=False, repr=False)
class Sandbox(Result):
    truth: Truth
    found: Dependence

    def frame(self) -> pd.DataFrame:
        """List every pair's estimates, with the `true_` values beside its two correlations."""
        table = self.found.frame()
        for column, is_given in (("phi", False), ("residual", True)):
            true = self.truth.correlations(self.found.data.features, conditional=is_given).to_numpy()
            table.insert(
                table.columns.get_loc(column) + 1, f"true_{column}", pd.Series(upper(true)).round(6) + 0.0
            )
        return table

    def summary(self, style: TextStyle = PLAIN) -> str:
        is_planted = upper(self.truth.couplings.to_numpy()) != 0
        is_found = self.found.findings.found(Step.DIRECT)
        n_others = (is_found & ~is_planted).sum()
        n_causes = self.found.hidden_causes().shape[1]
        parts = [
            count(n_others, "link that was not planted", "links that were not planted")
            if n_others
            else "no other link",
            count(n_causes, "hidden cause") if n_causes else "no hidden cause",
        ]
        if is_planted.any():
            parts.insert(
                0, style.name(f"{(is_found & is_planted).sum()} of the {is_planted.sum()} planted links")
            )
        text = f"The network finds {listing(parts)}."
        if self.truth.dials.shared:
            text += f" {self.found.pair(*PAIRS['shared feature']).summary(style)}"
        return text

    def plot(self) -> go.Figure:
        """Draw what is planted beside what is found, in one layout."""
        names = self.found.names
        findings = self.found.findings
        dials = self.truth.dials
        ring = Ring(range(len(names)), names, least_width=170)
        couplings = upper(self.truth.couplings.to_numpy())
        planted = [Link(i, j, value) for (i, j), value in zip(findings.ends.tolist(), couplings, strict=True)]
        through_age = [names.index(hobby) for hobby in PAIRS["shared feature"]]
        age = Hub("age", "Feature", dict.fromkeys(through_age, dials.shared / 2), "square", MUTED)
        cause = Hub("?", "Hidden cause", {k: self.truth.loading(name) / 2 for k, name in enumerate(names)})
        true_hubs = [hub for hub, strength in ((age, dials.shared), (cause, dials.hidden)) if strength]

        links = drawing.links_of(
            findings, Step.DIRECT, drawing.drawn_pairs(findings, Step.DIRECT, ring.labels), names
        )
        hubs = drawing.hubs_of(findings)
        effects = findings.analysis.effects
        if effects and all("higher age" in effects.of_label(label, 2) for label in through_age):
            hubs.append(age)
        panels = [ring.draw(planted, true_hubs), ring.draw(links, hubs)]
        return assemble(
            grid(panels, titles=["<b>Planted</b>", "<b>Found</b>"]).changed({"showlegend": False})
        )

    @property
    def caption(self) -> str:
        return (
            "Blue lines join hobbies that attract, and orange ones hobbies that repel. The square is a "
            "feature, and a diamond is a cause that is in no column."
        )


def sandbox(dials: Dials | None = None) -> Sandbox:
    """Simulate hobbies with these `dials`, fit the label network, and set it beside what was planted.

    >>> sandbox(Dials(coupling=3.0)).found.links().a.sort_values().tolist()
    ['hiking', 'sunrise yoga']
    """
    data, truth = simulate(dials)
    return Sandbox(truth, dependencies(data))
