"""A comparison's tables, in the paper's style: mean (standard error), best starred, its equals bold."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from cml_core.errors import SettingError
from cml_core.evaluation import DEFAULT_METRICS, Comparison
from cml_core.evaluation.metrics import find_metric
from cml_core.evaluation.papers import Paper
from cml_core.evaluation.records import Study
from cml_core.evaluation.significance import RankTest, Standing
from cml_core.evaluation.specs import unused_name
from cml_core.export import footnotes, latex
from cml_core.export.tables import Cell, ResultTable
from cml_core.wording import count

By = Literal["data-set", "metric"]

_NO_FIGURE = Cell("n/a")


def to_latex(comparison: Comparison, metrics: Sequence[str] = DEFAULT_METRICS, by: By = "data-set") -> str:
    r"""Write the tables in LaTeX, each within the text of an `article` page. They need booktabs and T1
    fontenc.

    Args:
        comparison: From `compare` or `load_comparison`.
        metrics: Keys of `METRICS`.
        by: "data-set" gives each data set a table of methods by metrics. Several data sets also get
            their mean ranks, and the first metric's table of data sets by methods. "metric" gives only
            tables of data sets by methods, one for each metric.

    >>> from cml_core import compare, load_sample
    >>> to_latex(compare(load_sample("hobbies"), ["prior", "br"]), ["micro_f1"]).count(r"\begin{table}")
    1
    """
    return latex.document_part(result_tables(comparison, metrics, by))


def paper_to_latex(paper: Paper, comparison: Comparison) -> str:
    """Write a reproduction's tables in LaTeX, with the published figures beside ours."""
    return latex.document_part(paper_tables(paper, comparison))


def to_markdown(comparison: Comparison, metrics: Sequence[str] = DEFAULT_METRICS, by: By = "data-set") -> str:
    """Write the tables of `to_latex` in Markdown, with their verdicts."""
    blocks = []
    for table in result_tables(comparison, metrics, by):
        blocks += [f"## {_markdown(table.title)}", markdown_grid(table, _markdown)]
        blocks += ["\n".join(f"- {_markdown(each)}" for each in table.verdicts), *map(_markdown, table.notes)]
    return "\n\n".join(blocks) + "\n"


def result_tables(comparison: Comparison, metrics: Sequence[str], by: By = "data-set") -> list[ResultTable]:
    if by not in ("data-set", "metric") or not metrics:
        raise SettingError('Tables need at least one metric, and are by "data-set" or by "metric".')
    if by == "metric":
        return [metric_table(comparison, metric) for metric in metrics]
    tables = [study_table(comparison, study, metrics) for study in comparison.studies]
    if len(tables) > 1:
        tables += [rank_table(comparison, metrics), metric_table(comparison, metrics[0])]
    return tables


def study_table(comparison: Comparison, study: Study, metrics: Sequence[str]) -> ResultTable:
    """Tabulate methods by metrics, on one data set."""
    standings = [comparison.standing(study, metric) for metric in metrics]
    size = f"{count(study.rows, 'row')}, {count(len(study.labels), 'label')}"
    headings = ["Method", *(standing.metric.heading for standing in standings)]
    rows = {spec.name: [_mean(each, spec.name) for each in standings] for spec in comparison.contenders}
    if comparison.drifts(study):
        headings.append(f"{standings[0].metric.name} in time order")
        for name, value in comparison.in_time_order(study, metrics[0]).items():
            rows[name].append(_plain(value))
    return ResultTable(
        title=f"{study.name}: {size}. {comparison.protocol.describe()}",
        headings=headings,
        rows=rows,
        verdicts=[comparison.verdict(metric, study.name) for metric in metrics],
        notes=[
            *comparison.problems(study),
            footnotes.how_to_read(comparison, len(study.positions())),
            *footnotes.on_data_set(comparison, study, metrics),
            *footnotes.on_fits(comparison, study),
            *footnotes.on_methods(comparison, metrics),
        ],
    )


def paper_tables(paper: Paper, comparison: Comparison) -> list[ResultTable]:
    tables = [paper_table(paper, comparison, study) for study in comparison.studies]
    return [*tables, rank_table(comparison, paper.metrics)] if len(tables) > 1 else tables


def paper_table(paper: Paper, comparison: Comparison, study: Study) -> ResultTable:
    """Build `study_table`, with the paper's figure beside each of ours where it printed one."""
    table = study_table(comparison, study, paper.metrics)
    published = paper.published_on(comparison, study)
    if published.empty:
        return table
    rows = {
        name: [
            each
            for ours, theirs in zip(cells, published.loc[name], strict=True)
            for each in (ours, Cell(f"{theirs:.4f}"))
        ]
        for name, cells in table.rows.items()
    }
    headings = [each for heading in table.headings[1:] for each in (heading, "Paper")]
    return replace(table, headings=[table.headings[0], *headings], rows=rows)


def metric_table(comparison: Comparison, metric: str) -> ResultTable:
    """Tabulate data sets by methods, on one metric."""
    found = find_metric(metric)
    names = [spec.name for spec in comparison.contenders]
    studies = comparison.studies
    rows = {}
    for study in studies:
        rows[study.name] = [_mean(comparison.standing(study, metric), name) for name in names]
        if comparison.drifts(study):
            rows[f"{study.name}, in time order"] = list(map(_plain, comparison.in_time_order(study, metric)))
    notes = [problem for study in studies for problem in comparison.problems(study)]
    notes.append(footnotes.how_to_read(comparison, len(studies[0].positions())))
    last_row = None
    if test := comparison.rank_test(metric):
        last_row = unused_name("Mean rank", list(rows))
        rows[last_row] = [_rank(test, name) for name in names]
        notes.append(f"Mean ranks: Friedman's test by permutation (p = {test.p_value:.2g}), then Nemenyi's.")
    for study in studies:
        own = [*footnotes.on_data_set(comparison, study, []), *footnotes.on_fits(comparison, study)]
        notes += [f"On {study.name}: {note}" for note in own]
    return ResultTable(
        title=f"{found.name} ({found.direction}). {comparison.protocol.describe()}",
        headings=["Data set", *names],
        rows=rows,
        verdicts=[comparison.verdict(metric)],
        notes=[*notes, *footnotes.on_methods(comparison, [metric])],
        last_row=last_row,
    )


def rank_table(comparison: Comparison, metrics: Sequence[str]) -> ResultTable:
    """Tabulate methods by metrics, as mean ranks across the data sets."""
    tests = [comparison.rank_test(metric) for metric in metrics]
    return ResultTable(
        title=f"Mean ranks across {len(comparison.studies)} data sets",
        headings=["Method", *(find_metric(metric).heading for metric in metrics)],
        rows={spec.name: [_rank(test, spec.name) for test in tests] for spec in comparison.contenders},
        verdicts=[comparison.verdict(metric) for metric in metrics],
        notes=[footnotes.RANKS],
    )


def _rank(test: RankTest | None, name: str) -> Cell:
    if test is None or name not in test.mean_ranks:
        return _NO_FIGURE
    rank = test.mean_ranks[name]
    return Cell(f"{rank:.2f}", bool(rank == test.mean_ranks[test.leader]), not test.differ(test.leader, name))


def _plain(value: float) -> Cell:
    return _NO_FIGURE if np.isnan(value) else Cell(f"{value:.4f}")


def _mean(standing: Standing, name: str) -> Cell:
    if name not in standing.table.index or np.isnan((row := standing.table.loc[name])["mean"]):
        return _NO_FIGURE
    error = "" if np.isnan(row["standard_error"]) else f" ({row['standard_error']:.4f})"
    return Cell(f"{row['mean']:.4f}{error}", bool(row["best"]), bool(row["as_good"]))


def markdown_grid(table: ResultTable, escape: Callable[[str], str]) -> str:
    def cell(each: Cell) -> str:
        text = each.text.replace("*", r"\*")
        return f"**{text}**" if each.bold else text

    lines = [
        [escape(heading) for heading in table.headings],
        ["---"] * len(table.headings),
        *([escape(name), *map(cell, cells)] for name, cells in table.rows.items()),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _markdown(text: str) -> str:
    """Escape what could start markup or a link, and leave the rest readable as source."""
    markup = r"[\\`*_\[\]<>|#&$~!@{}^]|^[-+]|(?<=\d)[.)](?= )|:(?=\S)|(?<=www)\."
    return re.sub(markup, r"\\\g<0>", " ".join(text.split()))
