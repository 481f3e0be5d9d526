"""Wording that the readers' errors and notes share."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from cml_core.errors import DataError

ORIGIN_OF_LABELS = "The labels are"
"""How the one routine note begins. Every other note reports a decision that deserves a look."""
NO_HEADER = "If the file has no header, say so (--no-header)."


def shown(value: object) -> str:
    """Quote a name or value: as typed, but short, and without characters that steer a terminal."""
    text = str(value)
    text = text if len(text) <= 60 else text[:57] + "..."
    return "'" + "".join(char if char.isprintable() else repr(char)[1:-1] for char in text) + "'"


def listed(values: Iterable[object], most: int = 6) -> str:
    items = list(values)
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(shown, items[:most])) + rest


def suggestion(name: str, known: Iterable[str]) -> str:
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    close = get_close_matches(name.lower()[:200], by_lower_case, n=1, cutoff=0.75)
    return f" Did you mean {shown(by_lower_case[close[0]])}?" if close else ""


def no_such_column(absent: list[str], columns: Collection[str], purpose: str) -> str:
    advice = suggestion(absent[0], columns) or f" Its columns are {listed(columns, 12)}."
    return f"It has no column {listed(absent)} {purpose}.{advice}"


def running_number_note(column: str) -> str:
    return (
        f"{shown(column)} numbers the rows, so it is an identifier and not a feature. If it is a "
        "measurement, give it the role number (--role)."
    )


def at_line(line: int, problem: str) -> DataError:
    return DataError(f"On line {line}, {problem}")


@contextmanager
def naming(file_name: str) -> Iterator[None]:
    """Put the file's name before the message of a `DataError`."""
    try:
        yield
    except DataError as error:
        error.args = (f"{file_name}: {error}",)
        raise
