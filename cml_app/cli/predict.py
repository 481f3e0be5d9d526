"""`cml-explorer predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

import typer

from cml_app.cli import inputs, output
from cml_core import progress
from cml_core.errors import DataError, SettingError, TooManyLabelsError

if TYPE_CHECKING:
    from cml_core.data import Dataset
    from cml_core.evaluation import MethodSpec
    from cml_core.inspection import Mistakes

_TRAIN_HELP = f"{inputs.FILE_HELP} Or a saved workspace, to label rows as its Predict page would."
_NEW_HELP = "The rows to label; any labels in it are kept.  [default: TRAIN's rows with unknown labels]"
_METHOD_HELP = (
    "A key or module.Class, with any parameters, as in iblr:n_neighbors=5/10:threshold=tuned.  "
    "[default: the workspace's; else br for text, and cmm for other data]"
)
_ID_HELP = "The column to carry into the output.  [default: any that look like identifiers]"
_IGNORE_HELP = "Predict every label from the features, and use NEW's own labels only to score that."
_PRECISION_HELP = (
    "Give a label only where this share will be right, as in 0.8, and mark the other rows for review."
)
_OWN_RULE_HELP = "Decide as the method does, usually at 0.5, and not by a cut chosen on held-out rows."
_UNLISTED_HELP = "What it means that a new row does not list a tag. unknown completes its list."
_OUTPUT_HELP = "A .csv, .xlsx, .jsonl or .parquet file.  [default: CSV on standard output]"
_EXPLAIN_HELP = "Add each predicted label's chief features or words (linear methods)."


@inputs.reads_files
def predict(
    train: Annotated[str, typer.Argument(metavar="TRAIN", help=_TRAIN_HELP)],
    new: Annotated[Path | None, typer.Argument(metavar="[NEW]", help=_NEW_HELP)] = None,
    method: Annotated[str | None, typer.Option(help=_METHOD_HELP)] = None,
    destination: Annotated[
        Path | None,
        typer.Option("--output", dir_okay=False, help=_OUTPUT_HELP),
    ] = None,
    precision: Annotated[float | None, typer.Option(help=_PRECISION_HELP)] = None,
    own_rule: Annotated[bool, typer.Option("--own-rule", help=_OWN_RULE_HELP)] = False,
    unlisted: Annotated[Literal["no", "unknown"], typer.Option(help=_UNLISTED_HELP)] = "no",
    identifier: Annotated[str | None, typer.Option("--id", help=_ID_HELP)] = None,
    max_labels: Annotated[
        int | None, typer.Option(min=1, help="Keep this many of the most frequent labels.")
    ] = None,
    ignore_labels: Annotated[bool, typer.Option("--ignore-labels", help=_IGNORE_HELP)] = False,
    explain: Annotated[bool, typer.Option("--explain", help=_EXPLAIN_HELP)] = False,
    seed: inputs.Seed = 0,
    as_json: inputs.Json = False,
    *,
    reading: inputs.Reading,
) -> None:
    """Fit on TRAIN, then label each new row. A row's known labels are kept, and inform its unknown ones."""
    from cml_core import inspection
    from cml_core.evaluation import check_precision
    from cml_core.io import incomplete_rows, load_new_rows

    output.check_table_output(destination, as_json, [train, new, reading.labels])
    check_precision(precision)
    if precision and own_rule:
        raise SettingError("Give --precision or --own-rule, not both.")
    if new is None and (ignore_labels or unlisted != "no"):
        raise SettingError("--ignore-labels and --unlisted go with a file of new rows.")
    job = _load(train, method, reading)
    training = job.training.most_frequent_labels(max_labels) if max_labels else job.training
    if not (precision or own_rule):
        precision = job.precision
        own_rule = job.own_rule
    untagged = _untagged_note(inspection.count_untagged(job.data))
    if new:
        rows = load_new_rows(new, like=job.data, identifier=identifier, unlisted=unlisted)
    else:
        rows = incomplete_rows(job.data, identifier)
        if not len(rows.features):
            why = untagged or f"Every row of {job.data.name} has its labels."
            raise DataError(f"{why} {'Or name' if untagged else 'Name'} a file of new rows to predict.")
    inputs.note_quality(training)
    if untagged:
        output.note(untagged)

    known = inspection.known_labels(rows, list(training.labels))
    completes = not (ignore_labels or precision) and inspection.can_complete(training, known)
    held_out = None
    try:
        with output.progress_bar("Fitting") as advance, progress.watch(advance):
            with progress.stage(0, 0.6):
                if not own_rule:
                    held_out = inspection.mistakes(training, job.spec, precision=precision, random_state=seed)
            with progress.stage(0.6, 0.8):
                model = job.spec.fit(training, seed)
            with progress.stage(0.8, 0.9):
                completion = inspection.completion(training, random_state=seed) if completes else None
            with progress.stage(0.9, 1):
                found = inspection.predictions(
                    model,
                    rows,
                    completion=completion,
                    ignore_labels=ignore_labels,
                    cuts=held_out.cuts if held_out else None,
                    train=training,
                )
    except TooManyLabelsError as error:
        raise SettingError(f"{error} To do so, add --max-labels {error.limit}.") from None

    table = found.frame(explain=explain)
    if held_out:
        _note_held_out(held_out)
    for message in (
        *found.model_notes(training),
        *(f"New rows: {note}" for note in found.notes),
        found.summary(),
    ):
        output.note(message)
    if as_json:
        named = table.columns[: table.columns.get_loc(found.labels.columns[0])]
        output.print_json(table.astype(dict.fromkeys(named.difference(["row in file"]), "str")))
    else:
        output.write_table(table, destination)


def _untagged_note(n_rows: int) -> str:
    advice = "To predict them instead, add --blank unknown."
    return f"Rows without tags ({n_rows:,}) are taken to deserve none. {advice}" if n_rows else ""


def _note_held_out(held_out: "Mistakes") -> None:
    output.note(held_out.summary())
    if held_out.cuts.precision:
        for row in held_out.frame().dropna(subset="cut").itertuples():
            output.note(
                f"  {row.label}: above {row.cut:.2f}, precision {row.precision:.0%}, "
                f"recall {row.recall:.0%}, on {row.share_of_rows:.1%} of the rows"
            )


class _Job(NamedTuple):
    data: "Dataset"
    training: "Dataset"
    spec: "MethodSpec"
    own_rule: bool
    precision: float | None = None


def _load(train: str, method: str | None, reading: inputs.Reading) -> _Job:
    """Read a data file, or a workspace with the choices of its Predict page."""
    from cml_app.own_methods import import_method
    from cml_app.session.decision_rule import Rule, read_rule
    from cml_core.evaluation import method_spec
    from cml_core.inspection import usual_method
    from cml_core.methods import METHODS
    from cml_core.project import is_workspace, load_workspace

    spec = import_method(method) if method else None
    if not is_workspace(train):
        data = reading.load(train)
        data.require_labelled_rows()
        spec = spec or method_spec(usual_method(data))
        return _Job(data, data, spec, spec.has_own_rule)
    if reading != inputs.Reading(embed=reading.embed):
        raise SettingError("A workspace says how its files are read. Leave out --labels and the like.")
    workspace = load_workspace(train)
    if not spec and workspace.method not in METHODS:
        raise SettingError(
            f"A workspace never imports code. To use its method, add --method {workspace.method}."
        )
    spec = spec or method_spec((workspace.method, workspace.parameters))
    rule, precision = read_rule(workspace.settings, spec)
    for notice in workspace.notices:
        output.note(notice)
    model = reading.embed or workspace.data.embed
    training = workspace.training_data().with_embedding(model)
    return _Job(workspace.data.with_embedding(model), training, spec, rule == Rule.OWN, precision)
