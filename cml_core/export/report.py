"""One HTML file on a data set, its label dependencies and a comparison. It needs no network."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape

import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from cml_core.data import Dataset
from cml_core.data.quality import check_data_quality
from cml_core.evaluation import figures as comparison_plots
from cml_core.evaluation.comparison import DEFAULT_METRICS, Comparison
from cml_core.evaluation.metrics import METRICS
from cml_core.export.comparison_tables import Cell, ResultTable, rank_table, study_table
from cml_core.inspection._dependencies import Dependence, words
from cml_core.inspection._label_sets import label_sets

_PAIRS_SHOWN, _PAIRS_EXPLAINED = 30, 3
_PAIR_COLUMNS = {
    "a": "Label",
    "b": "Other label",
    "both": "Rows with both",
    "phi": "Correlation",
    "residual": "Given the features",
    "partial": "Given the other labels",
    "why": "Why",
}
_CHART = {
    "displaylogo": False,
    "responsive": True,
    "modeBarButtons": [["toImage"]],
    "toImageButtonOptions": {"format": "svg"},
}
# The browser itself then refuses any request, whatever the file may contain.
_POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"
_STYLE = """
body { max-width: 62rem; margin: 2rem auto; padding: 0 1.5rem; font: 16px/1.5 system-ui, sans-serif;
  color: #1c2330; background: white; overflow-wrap: anywhere; }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #d5d9df; }
table { border-collapse: collapse; margin: 1rem 0;
  font-variant-numeric: tabular-nums; overflow-wrap: normal; }
th, td { padding: 0.3rem 1.2rem 0.3rem 0; border-bottom: 1px solid #e3e6ea; text-align: left; }
figure { margin: 1.5rem 0; break-inside: avoid; }
figcaption, .note { color: #5a6370; font-size: 0.9rem; }
.finding { padding: 0.55rem 0.9rem; border-left: 4px solid #2f86c9; background: #ecf4fa; }
"""


def html_report(
    data: Dataset | None,
    dependence: Dependence | None,
    comparison: Comparison | None,
    metrics: Sequence[str] = DEFAULT_METRICS,
) -> str:
    """A part that is None is left out. `dependence` may be of some of the data's rows and labels."""
    title = escape(f"{data.name}: a multi-label report" if data else "A comparison of multi-label methods")
    body = [
        *(_data_section(data) if data else ()),
        *(_dependence_section(dependence, data) if dependence else ()),
        *(_comparison_section(comparison, metrics) if comparison else ()),
    ]
    head = (
        f'<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f'<meta name="viewport" content="width=device-width"><title>{title}</title>'
        f"<style>{_STYLE}</style><script>{get_plotlyjs()}</script>"
    )
    lines = ["<!doctype html>", f'<html lang="en"><head>{head}</head><body><h1>{title}</h1>', *body]
    return "\n".join([*lines, "</body></html>\n"])


def _data_section(data: Dataset) -> Iterator[str]:
    sets = label_sets(data)
    statistics = sets.statistics
    yield "<h2>The data</h2>"
    yield _paragraph(sets.summary(), "finding")
    if data.description:
        yield _paragraph(data.description)
    figures = {
        "Rows": f"{statistics.rows:,}",
        "Features": f"{data.features.shape[1]:,}",
        "Labels": f"{data.labels.shape[1]:,}",
        "Cardinality": f"{statistics.cardinality:.2f}",
        "Density": f"{statistics.density:.3f}",
        "Label sets": f"{statistics.distinct_sets:,}",
        "Mean imbalance ratio": f"{statistics.mean_imbalance:.1f}",
    }
    yield _table(figures, [map(Cell, figures.values())])
    findings = [finding.message for finding in (*check_data_quality(data), *statistics.warnings)]
    yield _list([*data.notes, *findings])
    yield _figure(sets.plot_frequencies(), "The commonest labels, and how many rows have each.")
    yield _figure(sets.plot(), "Each bar counts the rows with exactly the labels marked below it.")


def _dependence_section(result: Dependence, data: Dataset | None) -> Iterator[str]:
    yield "<h2>Dependence between the labels</h2>"
    yield _paragraph(result.summary(), "finding")
    if data and (result.n_rows, len(result.names)) != data.labels.shape:
        tested = f"{result.n_rows:,} rows and {len(result.names):,} labels"
        yield _paragraph(f"To save time, this was tested on {tested} only.")
    layer = result.usual_layer
    links = f"{words.LAYERS[layer]}, at a false discovery rate of {result.level:.0%}."
    yield _figure(result.plot(layer), f"{links} {words.map_reading(result, layer, result.shown())}")
    yield _list(words.group_lines(result))
    yield "<h3>The strongest pairs</h3>"
    yield _frame(result.frame().head(_PAIRS_SHOWN), _PAIR_COLUMNS)
    firsts = result.frame()[result.related[result.order]].drop_duplicates("reason").head(_PAIRS_EXPLAINED)
    for pair in map(result.pair_at, firsts.index):
        yield _figure(pair.plot(), pair.summary())
    if len(rules := result.rules()):
        cut = f": the surest {_PAIRS_SHOWN} of {len(rules):,}" if len(rules) > _PAIRS_SHOWN else ""
        yield f"<h3>Implications and exclusions{cut}</h3>"
        yield _frame(rules.head(_PAIRS_SHOWN), words.RULE_HEADINGS)
    yield "<h3>Each label</h3>"
    yield _frame(result.labels(), words.LABEL_HEADINGS)
    yield _paragraph(words.CAVEAT, "note")


def _comparison_section(comparison: Comparison, metrics: Sequence[str]) -> Iterator[str]:
    yield "<h2>The methods compared</h2>"
    for study in comparison.studies:
        yield from _result(study_table(comparison, study, metrics))
        yield _figure(
            comparison_plots.scores_figure(comparison, study, metrics), comparison_plots.SCORES_GUIDE
        )
        for metric in metrics if study.sizes else ():
            curve = comparison_plots.learning_curve_figure(comparison, study, metric)
            yield _figure(curve, comparison_plots.CURVE_GUIDE)
    if len(comparison.studies) > 1:
        yield from _result(rank_table(comparison, metrics))
        for metric in metrics:
            if test := comparison.rank_test(metric):
                diagram = comparison_plots.critical_difference_figure(test, metric)
                yield _figure(diagram, comparison_plots.RANKS_GUIDE)
    yield "<h3>Definitions and versions</h3>"
    yield _list(
        f"{METRICS[key].name} ({METRICS[key].direction}). {METRICS[key].definition}" for key in metrics
    )
    for environment in comparison.environments:
        versions = ", ".join(f"{package} {version}" for package, version in environment.items())
        yield _paragraph(f"Computed with {versions}.", "note")
    for study in comparison.studies:
        yield _paragraph(f"SHA-256 digest of the content of {study.name}: {study.digest}", "note")


def _result(table: ResultTable) -> Iterator[str]:
    yield f"<h3>{escape(table.title)}</h3>"
    yield _paragraph(table.verdicts[0], "finding")
    yield _table(table.headings, [[Cell(name), *cells] for name, cells in table.rows.items()])
    yield _list(table.verdicts[1:])
    yield _paragraph(" ".join(table.notes), "note")


def _paragraph(text: str, style: str = "") -> str:
    return f'<p class="{style}">{escape(text)}</p>'


def _list(items: Iterable[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(item)}</li>' for item in items)}</ul>"


def _table(headings: Iterable[str], rows: Iterable[Iterable[Cell]]) -> str:
    def cell(each: Cell) -> str:
        return f"<td><b>{escape(each.text)}</b></td>" if each.bold else f"<td>{escape(each.text)}</td>"

    head = "".join(f"<th>{escape(heading)}</th>" for heading in headings)
    body = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in rows)
    return f'<div style="overflow-x: auto"><table><tr>{head}</tr>{body}</table></div>'


def _frame(frame: pd.DataFrame, headings: Mapping[str, str]) -> str:
    """Its floats are correlations."""

    def text(value: object) -> str:
        return "" if pd.isna(value) else f"{value:+z.2f}" if isinstance(value, float) else str(value)

    rows = frame[list(headings)].itertuples(index=False)
    return _table(headings.values(), ([Cell(text(value)) for value in row] for row in rows))


def _figure(figure: go.Figure, caption: str) -> str:
    chart = figure.to_html(full_html=False, include_plotlyjs=False, config=_CHART)
    return f"<figure>{chart}<figcaption>{escape(caption)}</figcaption></figure>"
