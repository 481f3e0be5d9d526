"""One HTML file on a data set, its label dependencies and a comparison. It needs no network."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import jinja2
import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from cml_core.data import FEATURE_ROLES, Dataset
from cml_core.data.quality import check_data_quality
from cml_core.evaluation.comparison import DEFAULT_METRICS, Comparison
from cml_core.evaluation.figures import main_figure
from cml_core.evaluation.metrics import METRICS
from cml_core.evaluation.records import Study
from cml_core.export.comparison_tables import Cell, ResultTable, rank_table, study_table
from cml_core.export.network_files import methods_paragraph
from cml_core.inspection._dependencies import words
from cml_core.inspection._dependencies.headings import MAIN_PAIR_COLUMNS, headings
from cml_core.inspection._dependencies.result import Dependence
from cml_core.inspection._label_sets import label_sets
from cml_core.wording import FLAGS

_PAIRS_SHOWN = 30
_PAIRS_EXPLAINED = 3
_PAIR_HEADINGS = headings(*MAIN_PAIR_COLUMNS)
_RULE_HEADINGS = headings("a", "rule", "b", "rows_with_a")
_LABEL_HEADINGS = headings("label", "rows", "chief_features", "linked_to")
_CHART = {
    "displaylogo": False,
    "responsive": True,
    "modeBarButtons": [["toImage"]],
    "toImageButtonOptions": {"format": "svg"},
}


class Figure(NamedTuple):
    figure: go.Figure
    caption: str


@dataclass(frozen=True)
class Section:
    """What stands under one heading, in this order. All of it is plain text, which the template escapes."""

    title: str
    level: int = 3
    finding: str = ""
    text: str = ""
    headings: Sequence[str] = ()
    rows: Sequence[Sequence[Cell]] = ()
    points: Sequence[str] = ()
    notes: Sequence[str] = ()
    figures: Sequence[Figure] = ()


def html_report(
    data: Dataset | None,
    dependence: Dependence | None,
    comparison: Comparison | None,
    metrics: Sequence[str] = DEFAULT_METRICS,
) -> str:
    """Write the report, without the parts that are None."""
    sections = [
        *([_data_section(data)] if data else ()),
        *(_dependence_sections(dependence) if dependence else ()),
        *(_comparison_sections(comparison, metrics) if comparison else ()),
    ]
    title = f"{data.name}: a multi-label report" if data else "A comparison of multi-label methods"
    environment = jinja2.Environment(autoescape=True, trim_blocks=True)
    environment.filters["chart"] = partial(
        go.Figure.to_html, full_html=False, include_plotlyjs=False, config=_CHART
    )
    template = environment.from_string(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"))
    return template.render(title=title, sections=sections, plotly=get_plotlyjs()).lstrip()


def _data_section(data: Dataset) -> Section:
    sets = label_sets(data)
    statistics = sets.statistics
    sizes = {
        "Rows": f"{statistics.rows:,}",
        "Features": f"{sum(role in FEATURE_ROLES for role in data.column_roles.values()):,}",
        "Labels": f"{data.labels.shape[1]:,}",
        "Cardinality": f"{statistics.cardinality:.2f}",
        "Density": f"{statistics.density:.3f}",
        "Label sets": f"{statistics.distinct_sets:,}",
        "Mean imbalance ratio": f"{statistics.mean_imbalance:.1f}",
    }
    issues = (*check_data_quality(data), *statistics.warnings)
    notes = (*data.notes, *(issue.message for issue in issues))
    return Section(
        "The data",
        level=2,
        finding=sets.summary(),
        text=data.description,
        headings=list(sizes),
        rows=[[Cell(size) for size in sizes.values()]],
        points=[FLAGS.sub("", note) for note in notes],
        figures=[
            Figure(sets.plot_frequencies(), "The commonest labels, and how many rows have each."),
            Figure(sets.plot(), "Each bar counts the rows with exactly the labels marked below it."),
        ],
    )


def _dependence_sections(result: Dependence) -> Iterator[Section]:
    yield Section(
        "Dependence between the labels",
        level=2,
        finding=result.summary(),
        points=[cause.summary() for cause in result.causes()],
        notes=[methods_paragraph(result), result.caveat],
        figures=[Figure(result.plot(), result.caption)],
    )
    pairs = result.frame()
    firsts = pairs[result.findings.related[pairs.index]].drop_duplicates("reason").head(_PAIRS_EXPLAINED)
    examples = [Figure(pair.plot(), pair.summary()) for pair in map(result.pair_at, firsts.index)]
    yield _frame_section("The strongest pairs", pairs.head(_PAIRS_SHOWN), _PAIR_HEADINGS, examples)
    if len(rules := result.rules()):
        cut = f": the surest {_PAIRS_SHOWN} of {len(rules):,}" if len(rules) > _PAIRS_SHOWN else ""
        yield _frame_section(f"Implications and exclusions{cut}", rules.head(_PAIRS_SHOWN), _RULE_HEADINGS)
    yield _frame_section("Each label", result.labels(), _LABEL_HEADINGS)


def _frame_section(
    title: str, frame: pd.DataFrame, headings: Mapping[str, str], figures: Sequence[Figure] = ()
) -> Section:
    """Show the columns that have `headings`. Floats are odds ratios."""

    def cell(value: object) -> Cell:
        if pd.isna(value):
            return Cell("")
        return Cell(words.figure(value) if isinstance(value, float) else str(value))

    rows = [[cell(value) for value in row] for row in frame[list(headings)].itertuples(index=False)]
    return Section(title, headings=list(headings.values()), rows=rows, figures=figures)


def _comparison_sections(comparison: Comparison, metrics: Sequence[str]) -> Iterator[Section]:
    def figures(study: Study | None) -> list[Figure]:
        # A learning curve or a diagram of ranks shows one metric.
        groups = [metrics] if study and not study.sizes else [[metric] for metric in metrics]
        return [Figure(*found) for group in groups if (found := main_figure(comparison, study, group))]

    yield Section("The methods compared", level=2)
    for study in comparison.studies:
        yield _scores_section(study_table(comparison, study, metrics), figures(study))
    if len(comparison.studies) > 1:
        yield _scores_section(rank_table(comparison, metrics), figures(None))
    versions = [
        ", ".join(f"{package} {version}" for package, version in environment.items())
        for environment in comparison.environments
    ]
    yield Section(
        "Definitions and versions",
        points=[
            f"{METRICS[key].name} ({METRICS[key].direction}). {METRICS[key].definition}" for key in metrics
        ],
        notes=[
            *(f"Computed with {each}." for each in versions),
            *(f"SHA-256 digest of the content of {each.name}: {each.digest}" for each in comparison.studies),
        ],
    )


def _scores_section(table: ResultTable, figures: Sequence[Figure]) -> Section:
    return Section(
        table.title,
        finding=table.verdicts[0],
        headings=table.headings,
        rows=[[Cell(name), *cells] for name, cells in table.rows.items()],
        points=table.verdicts[1:],
        notes=[" ".join(table.notes)],
        figures=figures,
    )
