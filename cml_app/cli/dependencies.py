"""`cml-explorer dependencies`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cml_app.cli import inputs, output
from cml_core.errors import SettingError
from cml_core.files import write_atomically

if TYPE_CHECKING:
    import pandas as pd

    from cml_core.inspection import Dependence

_SHOWN_IN_A_TABLE = 30


@inputs.reads_files
def dependencies(
    file: inputs.File,
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Compare this column's segments.")] = None,
    around: Annotated[str | None, typer.Option(metavar="LABEL", help="Show only this label's pairs.")] = None,
    pair: Annotated[
        tuple[str, str] | None, typer.Option(metavar="A B", help="Explain these two labels in full.")
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option(
            "--output", metavar="FOLDER", help="Write the figure, the links and a methods paragraph."
        ),
    ] = None,
    fdr: Annotated[float, typer.Option(help="The false discovery rate.")] = 0.05,
    learner: Annotated[
        str, typer.Option(help="Model of the features: logistic, rbf or forest.")
    ] = "logistic",
    keep_counts: Annotated[
        bool | None,
        typer.Option(help="Allow for the number of labels in a row. By default, if that makes pairs repel."),
    ] = None,
    top: Annotated[
        int | None,
        typer.Option(
            min=0, help=f"The strongest pairs to list; 0 is all. A table lists {_SHOWN_IN_A_TABLE}, JSON all."
        ),
    ] = None,
    rows: Annotated[int | None, typer.Option(min=2, help="Use a random sample of this many rows.")] = None,
    seed: inputs.Seed = 0,
    json: inputs.Json = False,
    *,
    reading: inputs.Reading,
) -> None:
    """Fit the label network: direct links, hidden causes, and a reason for each pair."""
    from cml_core import inspection, progress
    from cml_core.network import positions

    if folder:
        _prepare(folder, [file, reading.labels])
    data = reading.load(file)
    data = data if rows is None else data.subsample(rows, seed)
    centre = [] if around is None else [around]
    for names in (pair or (), centre):  # a mistyped name is refused before the work
        positions(list(data.labels.columns), names)
    inputs.note_quality(data)
    with output.progress_bar("Fitting the label network") as advance, progress.watch(advance):
        result = inspection.dependencies(
            data, by=by, model=learner, keep_counts=keep_counts, level=fdr, random_state=seed
        )
    if folder:
        _write(result, folder, centre)

    pairs = result.frame()
    if pair:
        pairs = pairs.loc[[result.pair(*pair).place]]
    elif around is not None:
        pairs = pairs[(pairs.a == around) | (pairs.b == around)]
    usual = None if json else _SHOWN_IN_A_TABLE
    most = usual if top is None else top or None
    if json:
        content = {
            "rows": len(data.labels),
            "fdr": fdr,
            "keep_counts": result.findings.analysis.keeps_counts,
            "pairs": pairs.iloc[:most],
            "hidden_causes": result.hidden_causes().reset_index(),
            "rules": result.rules(),
            "labels": result.labels(),
        }
        output.print_json(content if by is None else content | {"differences": result.differences()})
    elif pair:
        chosen = result.pair(*pair)
        output.print_text(chosen.summary(), chosen.advice)
        output.print_table(chosen.frame().reset_index(), "The odds ratio, as more is allowed for", decimals=2)
        output.print_text(f"With both. {chosen.rows().sentence}", result.caveat)
    else:
        from cml_core.inspection import MAIN_PAIR_COLUMNS, headings

        output.print_text(result.summary(), *(cause.summary() for cause in result.causes()))
        if by is not None:
            _print_first(result.differences(), most, "Differences")
        columns = headings(*MAIN_PAIR_COLUMNS, "phi")
        _print_first(pairs[list(columns)].rename(columns=columns), most, "Pairs")
        if around is None:
            _print_first(result.rules(), most, "Implications and exclusions")
            labels = result.labels().astype({"group": "string"}).fillna({"group": ""})
            columns = headings("label", "rows", "group", "chief_features")
            output.print_table(labels[list(columns)].rename(columns=columns), "Each label")
        output.print_text(result.caveat)


def _print_first(table: "pd.DataFrame", most: int | None, title: str) -> None:
    if most and most < len(table):
        title += f": the first {most:,} of {len(table):,} (--top 0 lists all)"
    if len(table):
        output.print_table(table.iloc[:most], title, decimals=2)


def _prepare(folder: Path, sources: list[str | None]) -> None:
    """Make the folder, and check before the work that each file can be written there."""
    from cml_core.export import FILE_NAMES

    if folder.is_file():
        raise SettingError(f"{folder} is a file. Give --output a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name in FILE_NAMES:
        output.check_destination(folder / name, sources)


def _write(result: "Dependence", folder: Path, around: list[str]) -> None:
    from cml_core.export import files_of_network

    files = files_of_network(result, around)
    for name, content in files.items():
        write_atomically(folder / name, content)
    output.note(f"Wrote {', '.join(files)} to {folder}.")
