"""How common the labels are, alone and in sets."""

from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go

from cml_core.data import Dataset
from cml_core.inspection._label_sets import figures
from cml_core.inspection._label_sets.statistics import LabelStatistics, label_statistics
from cml_core.result import Result
from cml_core.wording import PLAIN, TextStyle, count, listing


@dataclass(frozen=True, eq=False, repr=False)
class LabelSets(Result):
    """What `label_sets` returns."""

    name: str
    statistics: LabelStatistics
    """Cardinality, density, imbalance, and tables by label and by the size of the set."""

    def frame(self) -> pd.DataFrame:
        """List the commonest sets: their `labels`, `rows`, and the rows `expected` of independent labels."""
        sets = [
            (", ".join(map(str, each.labels)), each.rows, each.expected)
            for each in self.statistics.common_sets
        ]
        return pd.DataFrame(sets, columns=["labels", "rows", "expected"])

    def summary(self, style: TextStyle = PLAIN) -> str:
        found = self.statistics
        opening = (
            f"A row of {style.name(self.name)} has {found.cardinality:.2f} of "
            f"{count(len(found.by_label), 'label')} on average"
        )
        if found.is_weighted:
            opening += ", by the rows' weights"
        if not found.complete_rows:
            return f"{opening}, going by the known cells. No row is wholly known, so no set is counted."
        rows = count(found.complete_rows, "row shows", "rows show")
        if found.complete_rows < found.rows:
            opening += ", going by the known cells"
            rows = f"the {found.complete_rows:,} of {found.rows:,} rows with every label known show"
        top = found.common_sets[0]
        members = listing([style.name(name) for name in top.labels], 4) or "no label at all"
        if len(top.labels) == 1:
            members += " alone"
        having = count(round(top.rows), "weighted row" if found.is_weighted else "row")
        expected = "fewer than one" if top.expected < 1 else f"about {top.expected:,.0f}"
        return (
            f"{opening}, and {rows} {count(found.distinct_sets, 'different set')}. The commonest is "
            f"{members}: {having}, where independent labels would give {expected}."
        )

    def plot(self) -> go.Figure:
        """Draw the UpSet plot: a bar for each common set, above dots that mark its labels."""
        return figures.upset(self.statistics)

    def plot_frequencies(self) -> go.Figure:
        """Draw how many rows have each label."""
        return figures.label_frequencies(self.statistics)

    def plot_sizes(self) -> go.Figure:
        """Draw how many rows have each number of labels."""
        return figures.labels_in_a_row(self.statistics)


def label_sets(data: Dataset) -> LabelSets:
    """Show which sets of labels occur, and how often, against what independent labels would give.

    Args:
        data: A data set with at least one labelled row. Sets are counted in the rows whose labels
            are all known, and everything else over the known cells. Rows count by their weights.

    >>> from cml_core import inspection, load_sample
    >>> sets = inspection.label_sets(load_sample("digits"))
    >>> sets.statistics.distinct_sets
    10
    >>> list(sets.frame())
    ['labels', 'rows', 'expected']
    """
    data.require_labelled_rows()
    return LabelSets(data.name, label_statistics(data.labels, data.weights))
