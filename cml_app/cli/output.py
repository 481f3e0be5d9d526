"""Results on standard output and progress on standard error. Users' text is never read as markup."""

import json
import math
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cml_core.errors import SettingError
from cml_core.files import check_writable, write_atomically

if TYPE_CHECKING:
    import pandas as pd

_WIDE = 10_000
_SPELT_OUT = {"↓": "(lower)", "↑": "(higher)", "−": "-", "≥": ">=", "≤": "<=", "λ": "lambda", "→": "->"}


def check_destination(destination: Path, sources: Iterable[str | Path | None]) -> None:
    """Refuse a bad destination before the work. `sources` are all the values that may name an input."""
    if not destination.parent.is_dir():
        raise SettingError(f"There is no folder {destination.parent} to write {destination.name} in.")
    for source in filter(None, sources):
        is_same = os.path.exists(source) and destination.exists() and destination.samefile(source)
        if is_same or os.path.realpath(source) == os.path.realpath(destination):
            raise SettingError(f"{destination} is one of the input files. Give the output another name.")
    # A labels file or a benchmark is read without being named.
    if destination.is_file() and {".xml", ".arff"} & {destination.resolve().suffix.lower()}:
        raise SettingError(f"{destination} may be one of the input files. Give the output another name.")
    check_writable(destination)


def check_table_output(destination: Path | None, as_json: bool, sources: Iterable[str | Path | None]) -> None:
    """Check the options of a command whose table is printed, given as --json, or written to --output."""
    from cml_core.export import TableFormat

    if destination:
        if as_json:
            raise SettingError("Give --json or --output, not both.")
        check_destination(destination, sources)
        TableFormat.of(destination)


def write_table(frame: "pd.DataFrame", destination: Path | None) -> None:
    """Write in the format that the file's ending names, or with no file as CSV on standard output."""
    from cml_core.export import TableFormat, count_marks, table_bytes, to_csv
    from cml_core.wording import count

    form = TableFormat.of(destination) if destination else TableFormat.CSV
    if destination:
        write_atomically(destination, table_bytes(frame, form))
    else:
        text = to_csv(frame)
        # Excel needs the byte-order mark in a saved file, and a program at the end of a pipe does not.
        write_stdout(text, "utf-8-sig" if not text.isascii() and _stdout_is_a_new_file() else "utf-8")
    if form == TableFormat.CSV and (n_marks := count_marks(frame)):
        note(
            f"A spreadsheet would run {count(n_marks, 'cell')} of this CSV, so each has an apostrophe. "
            "A file that ends in .xlsx, .jsonl or .parquet needs none."
        )


def _stdout_is_a_new_file() -> bool:
    try:
        status = os.fstat(sys.stdout.fileno())
    except OSError:
        return False
    return stat.S_ISREG(status.st_mode) and status.st_size == 0


def write_stdout(text: str, encoding: str = "utf-8") -> None:
    """Write it all, or raise an `OSError`. Python's stream ignores a short write, or fails only at exit."""
    sys.stdout.flush()
    stream = getattr(sys.stdout.buffer, "raw", sys.stdout.buffer)
    rest = memoryview(text.encode(encoding, "backslashreplace"))
    while rest:
        rest = rest[stream.write(rest) or 0 :]


def print_json(content: Any) -> None:
    """Print strict JSON: a DataFrame becomes a list of rows, and NaN becomes null."""
    write_stdout(json.dumps(_plain(content), indent=2, allow_nan=False) + "\n")


def print_table(frame: "pd.DataFrame", title: str = "", decimals: int = 4) -> None:
    """Print the columns, not the index. A cell may be a Rich `Text`, to give it a style."""
    from pandas.api import types
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(value: object) -> Text:
        if isinstance(value, float):
            return Text("" if math.isnan(value) else f"{value:.{decimals}f}")
        return value if isinstance(value, Text) else Text(_printable("" if value is None else str(value)))

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, kind in frame.dtypes.items():
        numeric = types.is_numeric_dtype(kind)
        table.add_column(cell(str(name)), justify="right" if numeric else "left", overflow="fold")
    for row in frame.itertuples(index=False):
        table.add_row(*map(cell, row))
    console = Console(width=None if sys.stdout.isatty() else _WIDE)
    with console.capture() as captured:
        if title:
            console.print(Text(_printable(title), style="bold"))
        console.print(table)
    write_stdout(captured.get() + "\n", sys.stdout.encoding)


def print_text(*lines: str) -> None:
    write_stdout("\n".join([*map(_printable, lines), "\n"]), sys.stdout.encoding)


def note(message: str) -> None:
    print(_printable(message), file=sys.stderr)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share done, which suits `cml_core.progress.watch`."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    if not sys.stderr.isatty():
        yield _line_for_each_tenth(title)
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Progress(
        *columns, TimeElapsedColumn(), console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(_printable(title), total=1)
        yield lambda share: bar.update(task, completed=share)


def _line_for_each_tenth(title: str) -> Callable[[float], None]:
    """Report progress in lines, since a log file cannot redraw a bar."""
    shown = 0

    def advance(share: float) -> None:
        nonlocal shown
        if int(10 * share) > shown:
            shown = int(10 * share)
            note(f"{title}: {10 * shown}%")

    return advance


def _printable(text: str) -> str:
    """Replace the control characters that a terminal would obey, and those that its encoding lacks."""

    def shown(char: str) -> str:
        char = "�" if char not in "\n\t" and (char < " " or "\x7f" <= char < "\xa0") else char
        fits = char.encode(sys.stdout.encoding, "ignore")
        return char if fits else _SPELT_OUT.get(char) or char.encode("ascii", "backslashreplace").decode()

    return "".join(map(shown, text))


def _plain(content: Any) -> Any:
    if hasattr(content, "columns"):
        return _plain(content.to_dict("records"))
    if hasattr(content, "tolist"):
        content = content.tolist()
    if isinstance(content, Mapping):
        return {str(key): _plain(value) for key, value in content.items()}
    if isinstance(content, list | tuple):
        return [_plain(item) for item in content]
    return None if isinstance(content, float) and not math.isfinite(content) else content
