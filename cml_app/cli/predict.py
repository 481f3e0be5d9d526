"""`cml-explorer predict`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from cml_app.cli import inputs, output
from cml_core import progress
from cml_core.errors import DataError, SettingError, TooManyLabelsError
from cml_core.files import write_atomically

_NEW_HELP = "The rows to label; label columns are not needed.  [default: TRAIN's rows with unknown labels]"
_METHOD_HELP = "A key, with any parameters as in iblr:n_neighbors=5:threshold=tuned."
_ID_HELP = "The column to carry into the output.  [default: any that look like identifiers]"


def predict(
    train: Annotated[str, typer.Argument(metavar="TRAIN", help=inputs.FILE_HELP)],
    new: Annotated[Path | None, typer.Argument(metavar="[NEW]", help=_NEW_HELP)] = None,
    method: Annotated[str, typer.Option(help=_METHOD_HELP)] = "cmm",
    destination: Annotated[
        Path | None,
        typer.Option("--output", dir_okay=False, help="The CSV file.  [default: standard output]"),
    ] = None,
    identifier: Annotated[str | None, typer.Option("--id", help=_ID_HELP)] = None,
    text: Annotated[list[str] | None, typer.Option(help="A text column to use through TF-IDF.")] = None,
    max_labels: Annotated[
        int | None, typer.Option(min=1, help="Keep this many of the most frequent labels.")
    ] = None,
    seed: inputs.Seed = 0,
    labels: inputs.Labels = None,
    tags: inputs.Tags = None,
    download: inputs.Download = False,
    as_json: inputs.Json = False,
) -> None:
    """Fit on TRAIN, then give each new row its labels and their probabilities."""
    from cml_core.data import load_new_rows
    from cml_core.data.arrival import check_arrival
    from cml_core.data.new_rows import unlabelled_rows
    from cml_core.evaluation.contenders import contenders_of
    from cml_core.export.tables import to_csv
    from cml_core.inspection._prediction import predictions
    from cml_core.methods import make_model

    if destination:
        if as_json:
            raise SettingError("Give --json or --output, not both.")
        _check_destination(destination, [Path(train), *([new] if new else [])])
    (choice,) = contenders_of([method])
    data = inputs.load(train, labels, tags, download).with_text_columns(text or ())
    data.require_labelled_rows()
    data = data.most_frequent_labels(max_labels) if max_labels else data
    if new is None and not len(data.unlabelled):
        raise DataError(f"Every row of {data.name} has its labels. Name a file of new rows to predict.")
    rows = load_new_rows(new, like=data, identifier=identifier) if new else unlabelled_rows(data, identifier)
    for message in (*data.notes, *(finding.message for finding in check_arrival(data))):
        output.note(message)

    model = make_model(choice.key, **choice.params, random_state=seed, text_columns=data.text_columns)
    try:
        with output.progress_bar("Fitting") as advance, progress.watch(advance):
            model.fit(data.features, data.labels)
    except TooManyLabelsError as error:
        raise SettingError(f"{error} To do so, add --max-labels {error.limit}.") from None
    found = predictions(model, rows)
    for message in found.notes:
        output.note(f"New rows: {message}")
    if destination:
        write_atomically(destination, to_csv(found.frame()))
        output.note(f"Wrote {len(found.labels):,} rows to {destination}.")
    elif as_json:
        output.print_json(found.frame().astype(dict.fromkeys(found.identifiers, "str")))
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(to_csv(found.frame()).encode())


def _check_destination(destination: Path, sources: list[Path]) -> None:
    """Before the fit, which may be long."""
    if not destination.parent.is_dir():
        raise SettingError(f"There is no folder {destination.parent} to write {destination.name} in.")
    if destination.exists() and any(source.exists() and destination.samefile(source) for source in sources):
        raise SettingError(f"{destination} is one of the input files. Give --output another name.")
