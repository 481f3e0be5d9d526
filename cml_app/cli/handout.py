"""`cml-explorer handout`"""

from pathlib import Path
from typing import Annotated

import typer

from cml_app.cli import inputs
from cml_app.cli.output import check_destination, note, progress_bar
from cml_core import progress
from cml_core.errors import SettingError


@inputs.reads_files
def handout(
    file: inputs.File,
    output: Annotated[Path, typer.Option(dir_okay=False, help="The HTML file to write.")] = Path(
        "handout.html"
    ),
    rows: Annotated[
        str | None,
        typer.Option(metavar="N,N,...", help="Row numbers. Default: five that the pair tables change most."),
    ] = None,
    show: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL,...", help="Two to four labels. Default: four with strong tables."),
    ] = None,
    axes: Annotated[
        list[str] | None, typer.Option(metavar="X,Y", help="Two numeric features for the IBLR part.")
    ] = None,
    points: Annotated[int, typer.Option(help="Real rows in the IBLR part; 0 shows simulated ones.")] = 40,
    *,
    reading: inputs.Reading,
) -> None:
    """Write the playground on some of the data's rows, as one HTML file that opens offline."""
    from cml_core.inspection import playground

    if output.suffix.lower() not in (".html", ".htm"):
        raise SettingError(f"A browser opens the handout only if its name ends in .html, unlike {output}.")
    check_destination(output, [file])
    numbers = inputs.split_list(rows or "")
    if not all(number.isdecimal() for number in numbers):
        raise SettingError(f"--rows takes row numbers joined by commas, such as 3,17, not {rows!r}.")
    data = reading.load(file)
    inputs.note_quality(data)
    labels = _names(show, list(data.labels.columns))
    features = _names(axes, list(data.features.columns))
    with progress_bar("Fitting") as advance, progress.watch(advance):
        made = playground(data, rows=list(map(int, numbers)), labels=labels, axes=features, points=points)
    made.save(output)
    note(f"Wrote {output}. {made.contents}")


def _names(given: list[str] | None, known: list[str]) -> list[str]:
    """Split lists of names. A name with a comma in it is given by repeating the option."""
    return [name for text in given or () for name in ([text] if text in known else inputs.split_list(text))]
