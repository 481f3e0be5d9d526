"""Change some cells of a text file, and leave every other byte as it is."""

import json
import re
from collections.abc import Callable

from cml_core.data.messages import shown
from cml_core.errors import DataError
from cml_core.io.formula_marks import marked
from cml_core.io.records import FASTTEXT_LABEL
from cml_core.io.table import Table
from cml_core.io.text import LINE_END

Changes = dict[int, list[dict[str, str]]]
"""By line, the row that replaces it, as the new text of some columns. Only where a tag has a line to itself
may no row or several replace it."""

IN_ONE_CELL = "Each of its rows is in one cell, which cannot be corrected in place."
_LINE_END = re.compile(f"{LINE_END}|\n")
_ONE_LINE = re.compile(r"[^\r\n]*")
_ARFF_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|@data|[^\s,{}%]+|[{}]|%.*""", re.IGNORECASE)


class Text:
    """A file's text, which can be written back in its own encoding."""

    def __init__(self, content: bytes, table: Table) -> None:
        self.encoding = table.storage.encoding
        self.text = content.decode(self.encoding)

    def encoded(self, replacements: list[tuple[int, int, str]]) -> bytes:
        """Encode the text, with each stretch from a start to an end replaced."""
        pieces = []
        done = 0
        for start, end, new in sorted(replacements):
            pieces += [self.text[done:start], new]
            done = end
        try:
            return "".join([*pieces, self.text[done:]]).encode(self.encoding)
        except UnicodeEncodeError as error:
            problem = shown(error.object[error.start : error.end])
            raise DataError(f"Its encoding, {self.encoding}, cannot hold {problem}.") from None

    def with_rows(
        self, changes: Changes, row: re.Pattern[str], change: Callable[[str, dict[str, str]], str]
    ) -> bytes:
        """Rewrite the rows that start on these lines. `row` matches one, without its line end."""
        starts = [len(self.text) - len(self.text.lstrip("\ufeff"))]
        starts += [found.end() for found in _LINE_END.finditer(self.text)]
        first_end = _LINE_END.search(self.text)
        line_end = first_end[0] if first_end else "\n"
        replacements = []
        for line, versions in changes.items():
            old = row.match(self.text, starts[line - 1])
            assert old is not None
            ending = _LINE_END.match(self.text, old.end())
            end = ending.end() if ending and not versions else old.end()
            replacements.append(
                (old.start(), end, line_end.join(change(old[0], cells) for cells in versions))
            )
        return self.encoded(replacements)


def delimited(content: bytes, table: Table, changes: Changes) -> bytes:
    whole = Text(content, table)
    storage = table.storage
    separator = storage.separator or ","
    quote = storage.quote or ""
    gap = " +" if separator == " " else re.escape(separator)
    inside = r"(?:[^'\\]|\\.)*+" if quote == "'" else r'(?:[^"]|"")*+'
    cell = rf" *+(?:{quote}{inside}{quote})?[^{re.escape(separator)}\r\n]*+" if quote else r"[^\t\r\n]*+"

    def written(text: str, old: str) -> str:
        """Quote a cell that needs it, or that was quoted, and keep the spaces around it."""
        if not re.search(rf'[{re.escape(separator)}"\n]{re.escape(text[:3])}', whole.text):
            text = marked(text)  # unless the file has such cells without a mark
        needs_quotes = any(char in text for char in f"{separator}{quote}\r\n")
        if quote and (needs_quotes or old.lstrip().startswith(quote)):
            text = quote + text.replace(quote, "\\'" if quote == "'" else '""') + quote
        return old.replace(old.strip(), text) if old.strip() else text

    def change(row: str, cells: dict[str, str]) -> str:
        pieces = [list(found) for found in re.findall(rf"({gap})({cell})", separator + row)]
        for name, text in cells.items():
            if storage.places[name] >= len(pieces):
                raise DataError(IN_ONE_CELL)
            piece = pieces[storage.places[name]]
            piece[1] = written(text, piece[1])
        return "".join(map("".join, pieces))[1:] or 2 * quote

    return whole.with_rows(changes, re.compile(rf"{cell}(?:{gap}{cell})*+"), change)


def arff(content: bytes, table: Table, changes: Changes) -> bytes:
    def change(row: str, cells: dict[str, str]) -> str:
        for name, text in cells.items():
            value = (
                text if re.fullmatch(r"[\w.+-]+", text) else "'" + re.sub(r"['\\]", r"\\\g<0>", text) + "'"
            )
            row = _with_arff_value(row, table.storage.places[name], value)
        return row

    return Text(content, table).with_rows(changes, _ONE_LINE, change)


def _with_arff_value(row: str, place: int, value: str) -> str:
    tokens = [token for token in _ARFF_TOKEN.finditer(row) if token[0].lower() != "@data"]
    if tokens[0][0] != "{":
        return row[: tokens[place].start()] + value + row[tokens[place].end() :]
    closing = next(at for at, token in enumerate(tokens) if token[0] == "}")
    for index, old in zip(tokens[1:closing:2], tokens[2:closing:2], strict=True):
        if int(index[0]) == place:
            return row[: old.start()] + value + row[old.end() :]
    # Weka wants the indices in rising order.
    if later := [index for index in tokens[1:closing:2] if int(index[0]) > place]:
        return f"{row[: later[0].start()]}{place} {value},{row[later[0].start() :]}"
    end = tokens[closing - 1].end()
    return f"{row[:end]}{',' if closing > 1 else ''}{place} {value}{row[end:]}"


def libsvm(content: bytes, table: Table, changes: Changes) -> bytes:
    def change(row: str, cells: dict[str, str]) -> str:
        listed = re.match(r"(?:[-+\d.]++(?!:)(?:, ?)?)*", row)
        assert listed is not None
        kept = [label for label in re.findall(r"[^, ]+", listed[0]) if str(int(float(label))) not in cells]
        labels = sorted([*kept, *(label for label, text in cells.items() if text == "1")], key=float)
        rest = row[listed.end() :]
        return ",".join(labels) + (rest if rest[:1].isspace() else f" {rest}")

    return Text(content, table).with_rows(changes, _ONE_LINE, change)


def fasttext(content: bytes, table: Table, changes: Changes) -> bytes:
    def change(row: str, cells: dict[str, str]) -> str:
        wanted = json.loads(cells["labels"] or "[]")
        added = [f"__label__{tag} " for tag in wanted if tag not in FASTTEXT_LABEL.findall(row)]
        kept = re.sub(
            rf"{FASTTEXT_LABEL.pattern} ?", lambda found: found[0] if found[1] in wanted else "", row
        )
        return "".join([*added, kept])

    return Text(content, table).with_rows(changes, _ONE_LINE, change)


def one_row_each(changes: Changes) -> dict[int, dict[str, str]]:
    """Refuse changes that add or remove a row, for the formats in which that would move others."""
    if any(len(versions) != 1 for versions in changes.values()):
        raise DataError("It has a row for each tag, and rows cannot be added to it or removed in place.")
    return {line: versions[0] for line, versions in changes.items()}


def typed(text: str, is_text: bool = False) -> object:
    """Turn a cell's text back into the value that it stands for, unless the cell holds text."""
    if text == "null" or is_text:
        return None if text == "null" else text
    if text in ("TRUE", "FALSE"):
        return text == "TRUE"
    return json.loads(text) if re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", text) else text
