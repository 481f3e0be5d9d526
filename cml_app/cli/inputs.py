"""The options of commands that read a file, and the reading."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from cml_app.cli import output
from cml_core.errors import SettingError

if TYPE_CHECKING:
    from cml_core.data import Dataset

FILE_HELP = "A table, workbook, JSON, Parquet, ARFF, LIBSVM or fastText file, or a sample or benchmark."

File = Annotated[str, typer.Argument(metavar="FILE", help=FILE_HELP)]
Json = Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")]
Seed = Annotated[int, typer.Option("--seed", min=0, max=2**31 - 1, help="Seed of everything random.")]


def split_list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _repeatable(flag: str, metavar: str, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=f"{help} May be repeated.")


@dataclass(frozen=True)
class Reading:
    """The options that `reads_files` adds to a command."""

    labels: Annotated[
        str | None,
        typer.Option(
            "--labels",
            help="Label columns: names joined by commas, first:N, last:N, an XML file or a second table.",
        ),
    ] = None
    tags: Annotated[list[str] | None, _repeatable("--tags", "COLUMN", "A column that holds tags.")] = None
    rename: Annotated[
        list[str] | None, _repeatable("--rename", "OLD=NEW", "Rename or merge a label; OLD= drops it.")
    ] = None
    text: Annotated[list[str] | None, _repeatable("--text", "COLUMN", "Short for --role COLUMN=text.")] = None
    roles: Annotated[
        list[str] | None,
        _repeatable("--role", "COLUMN=ROLE", "Roles: number, category, text, id, date, group, weight, drop."),
    ] = None
    no_header: Annotated[
        bool, typer.Option("--no-header", help="The first row is data. Columns are 'column 1' and so on.")
    ] = False
    tag_separator: Annotated[
        str | None,
        typer.Option("--tag-separator", help="What joins the tags; \\n is a line break, \\t a tab."),
    ] = None
    unknown: Annotated[
        list[str] | None, _repeatable("--unknown", "VALUE", "A label value that means not known.")
    ] = None
    positive: Annotated[
        list[str] | None, _repeatable("--positive", "VALUE", "A label value that means yes; '>0' for counts.")
    ] = None
    negative: Annotated[
        list[str] | None, _repeatable("--negative", "VALUE", "A label value that means no.")
    ] = None
    blank: Annotated[
        Literal["no", "unknown"] | None, typer.Option("--blank", help="What an empty label cell means.")
    ] = None
    encoding: Annotated[
        str | None,
        typer.Option("--encoding", help="For text that is not UTF or Windows-1252, such as cp1251."),
    ] = None
    embed: Annotated[
        str | None,
        typer.Option("--embed", metavar="MODEL", help="A sentence model for text: a hub name or a folder."),
    ] = None
    download: Annotated[
        bool, typer.Option("--download", help="Fetch a benchmark that is not on this machine.")
    ] = False

    def load(self, source: str, test: str | None = None) -> "Dataset":
        """Load the file of that name if there is one, and otherwise the sample or benchmark."""
        from cml_core.data import split_names
        from cml_core.io import BENCHMARKS, SAMPLES, load_benchmark, load_dataset, load_sample

        roles = {**dict.fromkeys(self.text or (), "text"), **dict(map(_role, self.roles or ()))}
        separator = self.tag_separator and self.tag_separator.replace("\\n", "\n").replace("\\t", "\t")
        for_files: dict[str, Any] = {
            "tags": self.tags,
            "test": test,
            "tag_separator": separator,
            "unknown": self.unknown,
            "positive": self.positive,
            "negative": self.negative,
            "blank": self.blank,
            "encoding": self.encoding,
        }
        rename = dict(map(_renaming, self.rename or ()))
        if Path(source).is_file() or (source not in SAMPLES and source not in BENCHMARKS):
            return load_dataset(
                source,
                labels=self.labels,
                roles=roles,
                rename=rename,
                embed=self.embed,
                header=not self.no_header,
                **for_files,
            )
        if given := [name for name, value in {**for_files, "no_header": self.no_header}.items() if value]:
            raise SettingError(f"--{given[0].replace('_', '-')} goes with a file, and {source} is built in.")
        data = load_sample(source) if source in SAMPLES else load_benchmark(source, download=self.download)
        if self.labels is not None:
            data = data.select_labels(split_names(self.labels, data.labels.columns))
        return data.with_roles(roles).rename_labels(rename).with_embedding(self.embed)


def _role(text: str) -> tuple[str, str]:
    column, _, role = text.rpartition("=")
    if not column:
        raise SettingError(f"--role takes COLUMN=ROLE, as in zone=category, and not {text!r}.")
    return column, role.strip().lower()


def _renaming(text: str) -> tuple[str, str | None]:
    old, _, new = text.rpartition("=")
    if not old:
        raise SettingError(f"--rename takes OLD=NEW, or OLD= to drop a label, and not {text!r}.")
    return old.strip(), new.strip() or None


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command every reading option. They reach it as one, in its keyword `reading`."""
    options = [
        inspect.Parameter(
            each.name, inspect.Parameter.KEYWORD_ONLY, default=each.default, annotation=each.type
        )
        for each in fields(Reading)
    ]
    own = [each for each in inspect.signature(command).parameters.values() if each.name != "reading"]

    @functools.wraps(command)
    def run(**given: Any) -> None:
        reading = Reading(**{option.name: given.pop(option.name) for option in options})
        command(**given, reading=reading)

    run.__signature__ = inspect.Signature([*own, *options])  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in (*own, *options)}
    return run


def note_quality(data: "Dataset") -> None:
    """Print on standard error how the file was read, and what the check on arrival found."""
    from cml_core.data import check_data_quality

    for message in (*data.notes, *(issue.message for issue in check_data_quality(data))):
        output.note(message)
