"""The network of labels that LEAD learns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.data.simulation import Truth
from cml_core.inspection._pairs import as_matrix, label_correlations, labels_of_strongest
from cml_core.plotting.arrows import Arrow, arrow_graph
from cml_core.result import Result
from cml_core.wording import PLAIN, TextStyle, count, listing


@dataclass(frozen=True, eq=False, repr=False)
class LabelNetwork(Result):
    """`arrows` holds each parent's and child's position among `names`, and their φ, the strongest first."""

    names: list[str]
    arrows: list[tuple[int, int, float]]

    def frame(self) -> pd.DataFrame:
        rows = [(self.names[i], self.names[j], phi) for i, j, phi in self.arrows]
        return pd.DataFrame(rows, columns=["Parent", "Child", "φ"])

    def summary(self, style: TextStyle = PLAIN) -> str:
        if not self.arrows:
            return "LEAD learns no arrow here, so it is the same as binary relevance."
        pairs = [f"{style.name(self.names[i])} → {style.name(self.names[j])}" for i, j, _ in self.arrows]
        learnt = count(len(pairs), "arrow")
        return f"From what the features leave unexplained, LEAD learns {learnt}: {listing(pairs, 3)}."

    def against(self, truth: Truth) -> str:
        """Say how the arrows compare with the couplings of simulated data."""
        coupled = np.argwhere(np.triu(truth.select_labels(self.names).couplings.to_numpy() != 0)).tolist()
        found = sum(sorted((i, j)) in coupled for i, j, _ in self.arrows)
        return (
            f"{count(len(coupled), 'pair is', 'pairs are')} coupled. It found {found}, and drew "
            f"{count(len(self.arrows) - found, 'other arrow')}."
        )

    def plot(self, most: int = 14) -> go.Figure:
        """Draw at most this many labels: those of the most correlated arrows."""
        names = self.names
        table = np.reshape(self.arrows, (-1, 3))
        strengths = as_matrix(abs(table[:, 2]) + 1, table[:, :2].astype(int), len(names))
        arrows = [Arrow(*arrow) for arrow in self.arrows]
        return arrow_graph(names, labels_of_strongest(strengths, most), arrows)


def label_network(model: Any, labels: pd.DataFrame) -> LabelNetwork:
    """Show which labels a fitted LEAD `model` reads for each label. `labels` are its training labels.

    >>> from cml_core import LEAD, load_sample
    >>> data = load_sample("hobbies")
    >>> network = label_network(LEAD(random_state=0).fit(data.features, data.labels), data.labels)
    >>> list(network.frame().columns)
    ['Parent', 'Child', 'φ']
    """
    phi = np.nan_to_num(label_correlations(labels))
    arrows = [(int(i), int(j), float(phi[i, j])) for i, j in model.network_.edges]
    return LabelNetwork(list(labels.columns), sorted(arrows, key=lambda arrow: -abs(arrow[2])))
