"""Printing a comparison."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cml_app.cli.inputs import split_list
from cml_app.cli.output import print_table, print_text

if TYPE_CHECKING:
    from cml_core.evaluation import Comparison
    from cml_core.export import By, Cell, ResultTable

Metrics = Annotated[
    str | None,
    typer.Option(help="Metrics joined by commas, or all.  [default: hamming_loss,subset_loss,ranking_loss]"),
]


def chosen_metrics(text: str | None) -> list[str]:
    from cml_core.evaluation import DEFAULT_METRICS, METRICS, find_metric

    keys = METRICS if text == "all" else split_list(text or "") or DEFAULT_METRICS
    return [find_metric(key).key for key in dict.fromkeys(keys)]


def as_json(comparison: "Comparison", metrics: Sequence[str]) -> dict[str, Any]:
    """Give the tables' content. The saved file, unlike this, has every fold."""
    from cml_core.export import study_table

    studies = comparison.studies
    scores = comparison.scores()
    across = {metric: comparison.rank_test(metric) for metric in metrics}
    return {
        "protocol": comparison.protocol.settings(),
        "methods": [spec.record() for spec in comparison.contenders],
        "results": comparison.summary(metrics),
        "differences": comparison.differences(metrics),
        "chosen": scores[["data_set", "method", "split", "chosen"]].query("chosen != ''")
        if "chosen" in scores
        else [],
        "verdicts": {
            study.name: {key: comparison.verdict(key, study.name) for key in metrics} for study in studies
        },
        "across_data_sets": {
            metric: {
                "mean_ranks": test.mean_ranks.to_dict(),
                "friedman_p": test.p_value,
                "critical_difference": test.critical_difference,
                "verdict": comparison.verdict(metric),
            }
            for metric, test in across.items()
            if test
        },
        "notes": {study.name: study_table(comparison, study, metrics).notes for study in studies},
        "problems": [problem for study in studies for problem in comparison.problems(study)],
    }


def print_result(table: "ResultTable") -> None:
    import pandas as pd
    from rich.text import Text

    def marked(cell: "Cell") -> Text:
        """Style a cell. Bold is lost in a file or a pipe, so the best's equals are marked as well."""
        text = f"{cell.text}=" if cell.bold and not cell.starred else cell.text
        return Text(text, style="bold" if cell.bold else "")

    rows = [[name, *map(marked, cells)] for name, cells in table.rows.items()]
    print_table(pd.DataFrame(rows, columns=table.headings), table.title)
    print_text(*table.verdicts, *(text.replace("and bold the", "and = the") for text in table.notes))


def print_comparison(comparison: "Comparison", metrics: Sequence[str], by: "By") -> None:
    from cml_core.export import result_tables

    for table in result_tables(comparison, metrics, by):
        print_result(table)
    for study in comparison.studies if by == "data-set" else ():
        for metric in metrics if study.sizes else ():
            means = comparison.learning_curve(study, metric).rename(columns="{:,} rows".format)
            print_table(means.reset_index(names="Method"), f"{study.name}: {metric} by training size")
        times = comparison.times(study).set_axis(["Fit", "Predict"], axis=1).reset_index(names="Method")
        print_table(times, f"{study.name}: seconds for one split", decimals=3)
