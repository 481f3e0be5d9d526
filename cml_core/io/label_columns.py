"""Which columns are the labels: those that the user, MULAN's XML or MEKA's -C names, or else a proposal."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import takewhile

from cml_core.data.messages import NO_HEADER, ORIGIN_OF_LABELS, listed, no_such_column, shown, suggestion
from cml_core.data.names import split_names
from cml_core.errors import DataError
from cml_core.io.labels import is_binary
from cml_core.io.separators import USUAL, find_separator, split
from cml_core.io.table import Table, TextColumn, match_names
from cml_core.io.values import is_code_list, is_number
from cml_core.wording import count

_ENDS = re.compile(r"\s*(first|last)\s*:\s*([0-9]{1,9})\s*", re.IGNORECASE)
_MEKA_COUNT = re.compile(r"(?:^|[\s:])-C\s*([+-]?[0-9]{1,9})(?!\.?[0-9])")
_LABEL_PREFIX = re.compile(r"(tag|label|class|target|topic|category)(?![a-z])", re.IGNORECASE)
# How REDCap, LimeSurvey, Google Forms and ODK name the boxes of one question.
_QUESTION = re.compile(r"(.+?)(___| \(choice=| \[|/).+")
_LIST = re.compile(r"[\w.]*\(.*\)|\[.*\]|\{.*\}|<.*>", re.DOTALL)
_TAGS_NAME = re.compile(r"tag|label|genre|categor|topic|class|keyword", re.IGNORECASE)


def chosen_columns(table: Table, choice: str | Sequence[str]) -> list[str]:
    """Find the columns that a list of names, names joined by commas, "first:N" or "last:N" chooses."""
    if not isinstance(choice, str):
        return named_columns(table, [str(name) for name in choice])
    if ends := _ENDS.fullmatch(choice):
        return _at_end(table, int(ends[2]) * (1 if ends[1].lower() == "first" else -1), choice)
    if choice.lower().startswith(("first:", "last:")) and choice not in table.columns:
        raise DataError(f"{shown(choice)} needs a whole number of label columns, as in last:6.")
    return named_columns(table, split_names(choice, table.columns))


def names_in(choice: str | Sequence[str] | None) -> list[str]:
    if isinstance(choice, str):
        return [] if _ENDS.fullmatch(choice) else split_names(choice)
    return [] if choice is None else [str(name) for name in choice]


def named_columns(table: Table, names: list[str]) -> list[str]:
    if not names:
        raise DataError("No label columns were chosen. Name at least one.")
    matches = match_names(names, table.columns)
    if absent := [name for name in names if name not in matches]:
        message = no_such_column(absent, table.columns, "to use as a label")
        if table.header_line and absent[0].lower().startswith("column "):
            message += f" {NO_HEADER}"
        raise DataError(message)
    chosen = {each for name in matches.values() for each in table.namesakes.get(name, [name])}
    return [name for name in table.columns if name in chosen]


def tag_columns(table: Table, names: list[str]) -> list[str]:
    """Find the named columns, and their namesakes that pandas has numbered, as "tags.1"."""
    found = named_columns(table, names)
    return [name for name in table.columns if name in found or re.sub(r"\.\d+$", "", name) in found]


def xml_columns(table: Table, names: list[str], xml_name: str) -> list[str]:
    columns = {_composed(name) for name in table.columns}
    if absent := [name for name in names if _composed(name) not in columns]:
        raise DataError(
            f"It has no column for the label {listed(absent)} that {xml_name} names."
            f"{suggestion(absent[0], table.columns)} Check that the two files belong together."
        )
    return named_columns(table, names)


def meka_count(relation: str) -> int | None:
    """Find N in MEKA's -C N. Its options follow the first colon of the relation's name."""
    options = relation.partition(":")[2]
    found = _MEKA_COUNT.search(options) or _MEKA_COUNT.search(relation) or _MEKA_COUNT.search(options.upper())
    return int(found[1]) if found else None


def declared_columns(table: Table, xml_labels: list[str], xml_name: str | None) -> list[str]:
    """Find the labels that the files themselves name."""
    n_labels = meka_count(table.relation)
    columns = _counted_columns(table)
    if xml_name is not None:
        names = xml_columns(table, xml_labels, xml_name)
        table.notes.append(f"{ORIGIN_OF_LABELS} those named in {xml_name}.")
        if n_labels and names != (columns[:n_labels] if n_labels > 0 else columns[n_labels:]):
            table.notes.append(f"The relation's -C {n_labels} points at other columns and is ignored.")
        return names
    if table.labels:
        table.notes.append(f"{ORIGIN_OF_LABELS} the numbers that begin each line of this LIBSVM text.")
        return table.labels
    if n_labels is None:
        raise _nothing_names_the_labels(table)
    names = _at_end(table, n_labels, f"-C {n_labels}")
    table.notes.append(
        f"No XML file names the labels, so -C {n_labels} in the relation's name makes them the "
        f"{'first' if n_labels > 0 else 'last'} {abs(n_labels):,}: {listed(names)}. Check that this is right."
    )
    return names


def propose_labels(table: Table) -> list[str]:
    """Guess the labels among the binary columns.

    Those named like labels or like one question's boxes come first, then the longer run at either end.
    """
    names = _counted_columns(table)
    binary = dict.fromkeys(name for name in names if is_binary(table, name))
    last = list(takewhile(binary.__contains__, reversed(names)))[::-1]
    first = list(takewhile(binary.__contains__, names))
    for run in (last[::-1], first):
        prefixed = set(takewhile(_LABEL_PREFIX.match, run))
        if 2 <= len(prefixed) < len(names):
            return [name for name in names if name in prefixed]
    if len(binary) == len(names):
        return [] if table.declares_features else names
    run = max(last, first, key=len)
    boxes = _boxes_of_a_question(binary)
    if len(boxes) > max(2, len(run) / 2):
        return boxes
    return run if len(run) >= 2 else list(binary)


def _boxes_of_a_question(names: Iterable[str]) -> list[str]:
    """Find the largest set of columns that are named as the boxes of one question."""
    questions: dict[str, list[str]] = {}
    for box in filter(None, map(_QUESTION.fullmatch, names)):
        questions.setdefault(box[1], []).append(box[0])
    return max(questions.values(), key=len, default=[])


def propose_tags(table: Table, surely: bool = False) -> str | None:
    """Find the likeliest column of tag lists. `surely` asks for both a telling name and recurring tags."""
    found = []
    for name in table.columns:
        cells = _cells_that_may_be_tags(table, name)
        if cells is None:
            continue
        is_named = _TAGS_NAME.search(name) is not None
        do_recur = _has_recurring_tags(cells, is_named)
        is_possible = is_named or do_recur or any(map(_LIST.fullmatch, cells[:5]))
        if (is_named and do_recur) if surely else is_possible:
            found.append((not is_named, not do_recur, len(set(cells)), name))
    return min(found)[-1] if found else None


def _cells_that_may_be_tags(table: Table, name: str) -> list[str] | None:
    """Return a column's first filled cells, or None if it is binary, constant or of plain numbers."""
    column = table.columns[name]
    if not (isinstance(column, TextColumn) or column.dtype.kind == "O") or is_binary(table, name):
        return None
    text = table.text(name)
    cells = [text.texts[code] for code in text.codes[:500] if text.texts[code]]
    may_be_codes = _TAGS_NAME.search(name) and any(map(is_code_list, cells))
    are_numbers = all(map(is_number, cells)) and not may_be_codes
    return None if are_numbers or len(text.texts) == 1 < len(text.codes) else cells


def tag_family(table: Table, name: str) -> list[str]:
    """List the columns that are named as this one is, but for a number: "tag 1", "tag 2"."""

    def bare(title: str) -> str:
        return re.sub(r"[\W_]*\d+\)?$", "", title)

    is_question = re.fullmatch(r"(?i)q(uestion)?|column|v|x|", bare(name))
    return [name] if is_question else [other for other in table.columns if bare(other) == bare(name)]


def _has_recurring_tags(cells: list[str], is_named: bool) -> bool:
    distinct = [cell[:500] for cell in dict.fromkeys(cells)]
    if (separator := find_separator(distinct[:100])) is None:
        return False
    lists = [split(cell[:500], separator) for cell in cells]
    pieces = [piece.strip("[]{}'\" ") for each in lists for piece in each]
    is_short = sum(len(piece.split()) for piece in pieces) < 4 * len(pieces)
    # Words recur in any text, and numbers in any date. Tags are few, and rows differ in how many they have.
    is_plain = separator in USUAL or is_named
    lengths_vary = len(set(map(len, lists))) > 1
    are_few = len(set(pieces)) < len(distinct) and lengths_vary and len(pieces) < 4 * len(cells)
    do_recur = len(cells) < len(pieces) and len(set(pieces)) < 0.8 * len(pieces)
    return (is_plain or are_few) and is_short and do_recur


def at_either_end(table: Table, labels: list[str]) -> str | None:
    """Write the same choice as "first:N" or "last:N", if it is one."""
    names = _counted_columns(table)
    ends = {"last": names[-len(labels) :], "first": names[: len(labels)]}
    return next((f"{end}:{len(labels)}" for end in ends if ends[end] == labels), None)


def _nothing_names_the_labels(table: Table) -> DataError:
    labels = propose_labels(table)
    tags = propose_tags(table)
    advice = ""
    if labels:
        option = at_either_end(table, labels)
        flag = f" (--labels {option})" if option else ""
        advice += f" The likely ones are {listed(labels, 30)}{flag}."
    if tags:
        advice += f" The column {shown(tags)} looks like a list of tags (--tags)."
    return DataError(
        f"Nothing says which columns are the labels.{advice} Put MULAN's XML file beside it, or name them "
        "(--labels with names, first:N, last:N or a second table, or --tags; in Python, labels= or tags=)."
    )


def _at_end(table: Table, n_labels: int, source: str) -> list[str]:
    names = _counted_columns(table)
    if not 0 < abs(n_labels) <= len(names):
        raise DataError(
            f"{source} asks for {count(abs(n_labels), 'label')}, but the file has "
            f"{count(len(names), 'column')} (attributes). Correct the count, or name the labels."
        )
    return names[:n_labels] if n_labels > 0 else names[n_labels:]


def _counted_columns(table: Table) -> list[str]:
    """List the columns that "first:N" and "last:N" count: not an index, nor ARFF's weights."""
    return [name for name in table.columns if name != table.index_column and name not in table.roles]


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip()
