"""`cml-explorer reproduce`"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cml_app.cli import inputs, results, running
from cml_app.cli.output import check_destination, print_json, print_table, print_text
from cml_core.errors import SettingError

if TYPE_CHECKING:
    from cml_core.evaluation import Comparison, Paper

_BRIEF_HELP = "Also write the paper's metrics alone, as the Papers page stores them."


@inputs.reads_files
def reproduce(
    paper: Annotated[Literal["zhang-schneider", "cheng-huellermeier"], typer.Argument(metavar="PAPER")],
    files: Annotated[list[str] | None, typer.Argument(metavar="[FILE]...", help="Further data sets.")] = None,
    only: Annotated[str | None, typer.Option(help="Some of the paper's data sets, joined by commas.")] = None,
    repeats: Annotated[int | None, typer.Option(min=1, help="Runs, or repeats of cross-validation.")] = None,
    seed: inputs.Seed = 0,
    jobs: running.Jobs = None,
    scheduler: running.Scheduler = None,
    save: running.Save = None,
    brief: Annotated[Path | None, typer.Option(metavar="FILE.json", dir_okay=False, help=_BRIEF_HELP)] = None,
    json: inputs.Json = False,
    *,
    reading: inputs.Reading,
) -> None:
    """Run a paper's experiment, and judge its claims.

    PAPER is zhang-schneider or cheng-huellermeier.
    """
    from cml_core.evaluation import PAPERS, save_comparison
    from cml_core.io import load_benchmark

    source = PAPERS[paper]
    protocol = replace(source.protocol, seed=seed, repeats=repeats or source.protocol.repeats)
    names = source.data_sets if only is None else inputs.split_list(only)
    if unknown := [name for name in names if name not in source.data_sets]:
        raise SettingError(f"{paper} does not use {unknown[0]!r}. Choose from {', '.join(source.data_sets)}.")
    if brief:
        check_destination(brief, [*(files or ()), reading.labels, save])
    datasets = [load_benchmark(name, download=reading.download) for name in names]
    further = [reading.load(file) for file in files or ()]
    running.note_quality(further)

    def show(comparison: "Comparison") -> None:
        (_print_json if json else _print)(source, comparison)
        if brief:
            save_comparison(source.brief(comparison), brief)

    with running.saved_at(save) as saved:
        experiment = running.plan(datasets + further, source.methods, protocol, saved=saved)
        if len(experiment.comparison.contenders) > len(source.methods):
            raise SettingError(
                f"{save} holds methods that the paper did not compare. Give --save another name."
            )
        running.run(experiment, jobs, scheduler, save, show)


def _print_json(paper: "Paper", comparison: "Comparison") -> None:
    tables = {study.name: paper.published_on(comparison, study) for study in comparison.studies}
    more = {
        "published": {name: table.to_dict("index") for name, table in tables.items() if len(table)},
        "claims": [claim._asdict() for claim in paper.judge(comparison)],
        "caveats": paper.caveats,
    }
    print_json(results.as_json(comparison, paper.metrics) | more)


def _print(paper: "Paper", comparison: "Comparison") -> None:
    import pandas as pd

    from cml_core.export import paper_tables

    for result in paper_tables(paper, comparison):
        results.print_result(result)
    if claims := paper.judge(comparison):
        table = pd.DataFrame(claims).rename(columns=str.capitalize)
        print_table(table, "The claims, judged by these results (a cell is one data set and one metric)")
    print_text(paper.summary(comparison), *paper.caveats)
