"""`cml-explorer audit`."""

from pathlib import Path
from typing import Annotated

import typer

from cml_app.cli import inputs, output
from cml_core import progress

_PRINTED = 20
_TOP_HELP = f"List this many rows, however low they score.  [default: all suspects; in a table, {_PRINTED}]"


@inputs.reads_files
def audit(
    file: inputs.File,
    top: Annotated[int | None, typer.Option(min=1, help=_TOP_HELP)] = None,
    destination: Annotated[
        Path | None,
        typer.Option(
            "--output", dir_okay=False, help="Write the list to this .csv, .xlsx, .jsonl or .parquet file."
        ),
    ] = None,
    seed: inputs.Seed = 0,
    as_json: inputs.Json = False,
    *,
    reading: inputs.Reading,
) -> None:
    """List the labels that are most likely wrong, each with a reason. FILE is not changed."""
    from cml_core.inspection import label_audit

    output.check_table_output(destination, as_json, [file, reading.labels])
    data = reading.load(file)
    data.require_labelled_rows()
    inputs.note_quality(data)
    with output.progress_bar("Fitting") as advance, progress.watch(advance):
        found = label_audit(data, random_state=seed)
    if as_json:
        output.print_json(found.frame(top))
        return
    output.print_text(found.summary())
    if destination:
        lines = found.frame(top)
        output.write_table(lines, destination)
        output.note(f"Wrote {len(lines):,} rows to {destination}.")
    elif most := top or min(len(found.suspects), _PRINTED):
        output.print_table(found.frame(most).fillna({"add": "", "remove": ""}), decimals=2)
