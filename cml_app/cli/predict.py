"""`cml-explorer predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cml_app.cli import inputs, output
from cml_core import progress
from cml_core.errors import DataError, SettingError, TooManyLabelsError
from cml_core.files import write_atomically

if TYPE_CHECKING:
    from cml_core.data import Dataset
    from cml_core.evaluation import MethodSpec

_DEFAULT_METHOD = "cmm"
_TRAIN_HELP = f"{inputs.FILE_HELP} Or a saved workspace, to label rows as its Predict page would."
_NEW_HELP = "The rows to label; any labels in it are kept.  [default: TRAIN's rows with unknown labels]"
_METHOD_HELP = (
    "A key or module.Class, with any parameters, as in iblr:n_neighbors=5/10:threshold=tuned.  "
    f"[default: the workspace's, or {_DEFAULT_METHOD}]"
)
_ID_HELP = "The column to carry into the output.  [default: any that look like identifiers]"
_IGNORE_HELP = "Predict every label from the features, and use NEW's own labels only to score that."
_EXPLAIN_HELP = "Add each predicted label's chief features or words (linear methods)."


@inputs.reads_files
def predict(
    train: Annotated[str, typer.Argument(metavar="TRAIN", help=_TRAIN_HELP)],
    new: Annotated[Path | None, typer.Argument(metavar="[NEW]", help=_NEW_HELP)] = None,
    method: Annotated[str | None, typer.Option(help=_METHOD_HELP)] = None,
    destination: Annotated[
        Path | None,
        typer.Option("--output", dir_okay=False, help="The CSV file.  [default: standard output]"),
    ] = None,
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
    from cml_core.export.tables import to_csv
    from cml_core.inspection._completion import can_complete, completion
    from cml_core.inspection._prediction import known_labels, predictions
    from cml_core.io import load_new_rows
    from cml_core.io.new_rows import incomplete_rows

    output.check_table_output(destination, as_json, [train, new, reading.labels])
    if ignore_labels and new is None:
        raise SettingError("--ignore-labels goes with a file of new rows.")
    data, training, spec = _load(train, method, reading)
    training = training.most_frequent_labels(max_labels) if max_labels else training
    rows = load_new_rows(new, like=data, identifier=identifier) if new else incomplete_rows(data, identifier)
    if new is None and not len(rows.features):
        raise DataError(f"Every row of {data.name} has its labels. Name a file of new rows to predict.")
    inputs.note_quality(training)

    completes = not ignore_labels and can_complete(training, known_labels(rows, list(training.labels)))
    try:
        with output.progress_bar("Fitting") as advance, progress.watch(advance):
            with progress.stage(0, 0.5 if completes else 1):
                model = spec.fit(training, seed)
            with progress.stage(0.5 if completes else 1, 1):
                others = completion(training, random_state=seed) if completes else None
    except TooManyLabelsError as error:
        raise SettingError(f"{error} To do so, add --max-labels {error.limit}.") from None
    found = predictions(model, rows, completion=others, ignore_labels=ignore_labels)
    table = found.frame(explain=explain)
    for message in (
        *found.model_notes(training),
        *(f"New rows: {note}" for note in found.notes),
        found.summary(),
    ):
        output.note(message)
    if destination:
        write_atomically(destination, to_csv(table))
        output.note(f"Wrote {len(table):,} rows to {destination}.")
    elif as_json:
        named = table.columns[: table.columns.get_loc(found.labels.columns[0])]
        output.print_json(table.astype(dict.fromkeys(named.difference(["row in file"]), "str")))
    else:
        output.write_stdout(to_csv(table))


def _load(
    train: str, method: str | None, reading: inputs.Reading
) -> tuple["Dataset", "Dataset", "MethodSpec"]:
    """The data, the part of it to learn from, and the method."""
    from cml_app.cli.running import chosen_method
    from cml_core.evaluation import method_spec
    from cml_core.methods import METHODS
    from cml_core.project.workspace import is_workspace, load_workspace

    if not is_workspace(train):
        spec, data = chosen_method(method or _DEFAULT_METHOD), reading.load(train)
        data.require_labelled_rows()
        return data, data, spec
    if reading != inputs.Reading():
        raise SettingError("A workspace says how its files are read. Leave out --labels and the like.")
    workspace = load_workspace(train)
    if not method and workspace.method not in METHODS:
        raise SettingError(
            f"A workspace never imports code. To use its method, add --method {workspace.method}."
        )
    spec = chosen_method(method) if method else method_spec((workspace.method, workspace.parameters))
    return workspace.data, workspace.training_data(), spec
