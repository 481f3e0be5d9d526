"""`cml-explorer compare`"""

from itertools import zip_longest
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from cml_app.cli import inputs, results, running
from cml_app.cli.output import print_json, write_stdout, write_table
from cml_core.errors import SettingError

if TYPE_CHECKING:
    from cml_core.evaluation import Comparison, Protocol

Format = Literal["text", "markdown", "latex", "csv", "folds", "differences"]

_PROTOCOL_HELP = (
    "kfold, stratified, grouped, holdout, ordered, test-file, small-sample or learning-curve.  "
    "[default: kfold, or the one that the other options imply]"
)
# The first of these settings that is given decides the protocol, if none is named.
_IMPLIES = {
    "group_by": "grouped",
    "sizes": "learning-curve",
    "train_rows": "small-sample",
    "test_share": "holdout",
}


@inputs.reads_files
def compare(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help=inputs.FILE_HELP)],
    methods: running.Methods = None,
    metrics: results.Metrics = None,
    goal: Annotated[
        Literal["labels", "set", "f1", "ranking"] | None,
        typer.Option(help="What to get right. It picks the methods and metrics that are not given."),
    ] = None,
    protocol: Annotated[str | None, typer.Option(help=_PROTOCOL_HELP)] = None,
    folds: Annotated[int | None, typer.Option(help="Folds of cross-validation.  [default: 5]")] = None,
    repeats: Annotated[int | None, typer.Option(help="Times to split the rows afresh.")] = None,
    test_share: Annotated[float | None, typer.Option(help="Share of rows held out.  [default: 0.3]")] = None,
    group_by: Annotated[
        str | None, typer.Option(help="Keep rows that agree in this column together.")
    ] = None,
    test: Annotated[list[str] | None, typer.Option(help="A test file; give one for each FILE.")] = None,
    train_rows: Annotated[int | None, typer.Option(help="Rows in a small sample.  [default: 200]")] = None,
    sizes: Annotated[str | None, typer.Option(help="A learning curve's sizes, as in 50,100,200.")] = None,
    max_labels: Annotated[
        int | None, typer.Option(help="Keep this many of the most frequent labels.")
    ] = None,
    max_rows: Annotated[int | None, typer.Option(help="Use a random subsample of this many rows.")] = None,
    empty_rows: Annotated[
        str | None, typer.Option(help="One-error on a row with no labels: skip, error or correct.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Seed of the splits and models.  [default: 0]")] = None,
    jobs: running.Jobs = None,
    scheduler: running.Scheduler = None,
    save: running.Save = None,
    output_format: Annotated[
        Format,
        typer.Option(
            "--format", help="folds is a CSV of every split's scores, and differences one of the tests."
        ),
    ] = "text",
    by: Annotated[
        Literal["data-set", "metric"],
        typer.Option(help="A table for each data set, or one of data sets by methods for each metric."),
    ] = "data-set",
    json: inputs.Json = False,
    *,
    reading: inputs.Reading,
) -> None:
    """Score methods on the same splits, and test the differences.

    Given a saved comparison (FILE.json) in place of data, print it again.
    """
    from cml_core.evaluation import GOALS, load_comparison

    if json and output_format != "text":
        raise SettingError("Give --json or --format, not both.")
    shown = list(GOALS[goal].metrics) if goal and not metrics else results.chosen_metrics(metrics)
    settings = {
        "kind": protocol or ("test-file" if test else None),
        "folds": folds,
        "repeats": repeats,
        "test_share": test_share,
        "group_by": group_by,
        "train_rows": train_rows,
        "sizes": None if sizes is None else [_number(size) for size in inputs.split_list(sizes)],
        "max_labels": max_labels,
        "max_rows": max_rows,
        "empty_rows": empty_rows,
        "seed": seed,
    }
    given = {name: value for name, value in settings.items() if value is not None}

    def show(comparison: "Comparison") -> None:
        _check_something_ran(comparison)
        if json:
            print_json(results.as_json(comparison, shown))
        else:
            _print(comparison, shown, output_format, by)

    if any(file.lower().endswith(".json") for file in files):
        if len(files) > 1 or given or methods or save:
            raise SettingError(
                "A saved comparison is opened by itself. To resume or add to it, name its data files "
                "and give the saved file to --save."
            )
        show(load_comparison(files[0]))
        return
    if goal and methods is None:
        methods = ",".join(GOALS[goal].methods)
    with running.saved_at(save) as saved:
        chosen = _protocol(given, saved)
        contenders = saved.contenders if saved and methods is None else running.chosen_methods(methods)
        if test and len(test) != len(files):
            raise SettingError(f"Give --test once for each FILE: {len(files)} times, not {len(test)}.")
        if test and chosen.kind != "test-file":
            raise SettingError(f"The {chosen.kind} protocol does not use --test.")
        datasets = [reading.load(file, own) for file, own in zip_longest(files, test or ())]
        running.note_quality(datasets)
        running.run(running.plan(datasets, contenders, chosen, saved), jobs, scheduler, save, show)


def _check_something_ran(comparison: "Comparison") -> None:
    """Refuse a comparison in which all failed.

    One method's failure is a footnote; the failure of all is an error.
    """
    runs = [comparison.run(study, spec) for study in comparison.studies for spec in comparison.contenders]
    if all(run.failure for run in runs):
        raise SettingError(" ".join(comparison.problems(comparison.studies[0])))


def _number(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _protocol(given: dict[str, Any], saved: "Comparison | None") -> "Protocol":
    """Build the protocol. A saved comparison supplies the settings that are not given."""
    from cml_core.evaluation import Protocol

    if saved and given.items() <= saved.protocol.settings().items():
        return saved.protocol
    implied = next((kind for setting, kind in _IMPLIES.items() if setting in given), "kfold")
    return Protocol(**{"kind": implied, **given})


def _print(
    comparison: "Comparison", metrics: list[str], output_format: Format, by: Literal["data-set", "metric"]
) -> None:
    from cml_core.export import to_latex, to_markdown

    if output_format == "text":
        results.print_comparison(comparison, metrics, by)
    elif output_format in ("markdown", "latex"):
        write_stdout((to_latex if output_format == "latex" else to_markdown)(comparison, metrics, by))
    elif output_format == "folds":
        write_table(comparison.scores(), None)
    else:
        write_table((comparison.summary if output_format == "csv" else comparison.differences)(metrics), None)
