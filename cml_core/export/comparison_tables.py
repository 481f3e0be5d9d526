"""A comparison's tables, in the paper's style: mean (standard error), best starred, its equals bold."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from cml_core.evaluation.comparison import Comparison
from cml_core.evaluation.metrics import Metric, find_metric
from cml_core.evaluation.records import Study
from cml_core.evaluation.significance import ALPHA


class Cell(NamedTuple):
    figure: str
    starred: bool = False
    bold: bool = False

    @property
    def text(self) -> str:
        return self.figure + "*" * self.starred


@dataclass(frozen=True)
class ResultTable:
    """A row of cells for each method. Every string is plain text, for each format to escape."""

    title: str
    metrics: list[Metric]
    rows: dict[str, list[Cell]]
    verdicts: list[str]
    notes: list[str]


_NO_FIGURE = Cell("n/a")


def result_tables(comparison: Comparison, metrics: Sequence[str]) -> list[ResultTable]:
    """A table for each data set and, if there are several, one of mean ranks."""
    tables = [study_table(comparison, study, metrics) for study in comparison.studies]
    return [*tables, rank_table(comparison, metrics)] if len(tables) > 1 else tables


def study_table(comparison: Comparison, study: Study, metrics: Sequence[str]) -> ResultTable:
    standings = [comparison.standing(study, metric).table for metric in metrics]
    size = f"{study.rows:,} rows, {len(study.labels):,} labels"
    return ResultTable(
        title=f"{study.name}: {size}. {comparison.protocol.describe()}",
        metrics=[find_metric(metric) for metric in metrics],
        rows={
            each.name: [
                _cell(table.loc[each.name]) if each.name in table.index else _NO_FIGURE for table in standings
            ]
            for each in comparison.contenders
        },
        verdicts=[comparison.verdict(metric, study.name) for metric in metrics],
        notes=comparison.problems(study) + comparison.footnotes(study, metrics),
    )


def rank_table(comparison: Comparison, metrics: Sequence[str]) -> ResultTable:
    tests = [comparison.rank_test(metric) for metric in metrics]
    rows: dict[str, list[Cell]] = {spec.name: [] for spec in comparison.contenders}
    for test in tests:
        for name, cells in rows.items():
            if test is None or name not in test.mean_ranks:
                cells.append(_NO_FIGURE)
                continue
            rank, leader = test.mean_ranks[name], test.leader
            cells.append(
                Cell(f"{rank:.2f}", bool(rank == test.mean_ranks[leader]), not test.differ(leader, name))
            )
    return ResultTable(
        title=f"Mean ranks across {len(comparison.studies)} data sets",
        metrics=[find_metric(metric) for metric in metrics],
        rows=rows,
        verdicts=[comparison.verdict(metric) for metric in metrics],
        notes=[
            "Rank 1 is the best, whichever way the metric runs. A star marks the best, and bold the "
            f"methods not detectably worse (Friedman's test, then Nemenyi's, at the {ALPHA:.0%} level)."
        ],
    )


def _cell(row: pd.Series) -> Cell:
    if np.isnan(row["mean"]):
        return _NO_FIGURE
    error = "" if np.isnan(row["standard_error"]) else f" ({row['standard_error']:.4f})"
    return Cell(f"{row['mean']:.4f}{error}", bool(row["best"]), bool(row["as_good"]))


def to_markdown(comparison: Comparison, metrics: Sequence[str]) -> str:
    blocks = []
    for table in result_tables(comparison, metrics):
        blocks += [f"## {_markdown(table.title)}", markdown_grid(table, _markdown)]
        blocks += [
            "\n".join(f"- {_markdown(verdict)}" for verdict in table.verdicts),
            *map(_markdown, table.notes),
        ]
    return "\n\n".join(blocks) + "\n"


def markdown_grid(table: ResultTable, escape: Callable[[str], str]) -> str:
    def cell(each: Cell) -> str:
        text = each.figure + r"\*" * each.starred
        return f"**{text}**" if each.bold else text

    lines = [
        ["Method", *(metric.heading for metric in table.metrics)],
        ["---"] * (len(table.metrics) + 1),
        *([escape(name), *map(cell, cells)] for name, cells in table.rows.items()),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _markdown(text: str) -> str:
    """Escapes what could start markup or a link, and leaves the rest readable as source."""
    markup = r"[\\`*_\[\]<>|#&$~!@{}^]|^[-+]|(?<=\d)[.)](?= )|:(?=\S)|(?<=www)\."
    return re.sub(markup, r"\\\g<0>", " ".join(text.split()))


def to_latex(comparison: Comparison, metrics: Sequence[str]) -> str:
    tables = map(_latex_table, result_tables(comparison, metrics))
    return "% Needs \\usepackage{booktabs} and \\usepackage[T1]{fontenc}.\n" + "\n".join(tables)


def _latex_table(table: ResultTable) -> str:
    def cell(each: Cell) -> str:
        text = each.figure + "*" * each.starred
        return rf"\textbf{{{text}}}" if each.bold else text

    def line(cells: list[str]) -> str:
        return " & ".join(cells) + r" \\"

    arrows = {True: r"$\uparrow$", False: r"$\downarrow$"}
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_latex(' '.join([f'{table.title}.', *table.notes]))}}}",
        rf"\begin{{tabular}}{{{'l' * (len(table.metrics) + 1)}}}",
        r"\toprule",
        line(["Method", *(f"{metric.name} {arrows[metric.higher_is_better]}" for metric in table.metrics)]),
        r"\midrule",
        *(line([_latex(name), *map(cell, cells)]) for name, cells in table.rows.items()),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "#$%&_{}"}
    # At the start of a row these would be read as part of the \\ before them.
    | {char: f"{{{char}}}" for char in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "λ": r"$\lambda$",
    }
)


def _latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", " ".join(text.split()).translate(_LATEX))
