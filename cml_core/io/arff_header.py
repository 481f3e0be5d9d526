"""ARFF's tokens, by the rules of Weka's tokenizer, and the part of a file up to @data.

Commas count as spaces, `%` starts a comment, and escapes are undone only inside quotes.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from cml_core.data.messages import at_line, shown, suggestion
from cml_core.errors import DataError
from cml_core.io import limits

MISSING = b"?"
# These bytes never occur in UTF-8, so no quoted text can be mistaken for them.
OPEN = b"\xfd"
CLOSE = b"\xfe"
QUOTED_QUESTION_MARK = b"\xff"
_SPELLING = {OPEN: "{", CLOSE: "}", QUOTED_QUESTION_MARK: "?"}

_TO_SPACES = bytes.maketrans(bytes(range(32)) + b",", b" " * 33)
_TOKEN = re.compile(
    rb"""
      '(?:[^'\\]++|\\.)*+'
    | "(?:[^"\\]++|\\.)*+"
    | (?:[^\0-\ ,{}%'"\\]++|\\['"]?)++   # unlike in Weka, \' may stand in a word: MULAN's files need it
    | [{}]
    | [%'"].*                            # a comment, or a quote that is never closed
    """,
    re.VERBOSE,
)
_CLOSED = re.compile(rb"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\"""")
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|[0-7]{1,2}|.)")
_ESCAPED = {b"a": b"\a", b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t", b"v": b"\v"}
_BRACES = {b"{": OPEN, b"}": CLOSE}
_APOSTROPHE, _QUOTE, _PERCENT = b"'\"%"


def tokenize(line: bytes, number: int) -> list[bytes]:
    if _APOSTROPHE not in line and _QUOTE not in line and _PERCENT not in line:
        return line.translate(_TO_SPACES).replace(b"{", b" \xfd ").replace(b"}", b" \xfe ").split()
    tokens = _TOKEN.findall(line)
    last = tokens[-1]
    if last[0] == _PERCENT:
        tokens.pop()
    elif last[0] in b"'\"" and not _CLOSED.fullmatch(last):
        raise at_line(
            number,
            f"a quote is never closed: {shown(line.decode().strip())}. Close it, "
            "or put a backslash before a quote that is part of the text.",
        )
    return [_unquote(token) if token[0] in b"'\"" else _BRACES.get(token, token) for token in tokens]


def spell(token: bytes) -> str:
    return _SPELLING.get(token) or token.decode()


def _unquote(token: bytes) -> bytes:
    text = _ESCAPE.sub(_unescape, token[1:-1]) if b"\\" in token else token[1:-1]
    return QUOTED_QUESTION_MARK if text == MISSING else text


def _unescape(escape: re.Match[bytes]) -> bytes:
    code = escape[1]
    return chr(int(code, 8)).encode() if code[0] in b"01234567" else _ESCAPED.get(code, code)


KEYWORDS = ("@relation", "@attribute", "@data")
_NUMERIC = re.compile(r"(numeric|real|integer)([\[(].*)?")
_TYPES = ("numeric", "real", "integer", "string", "date")
_MOST_COMMENTS = 200


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: Literal["numeric", "nominal", "string", "date"]
    values: tuple[str, ...] = ()
    date_pattern: str = "yyyy-MM-dd'T'HH:mm:ss"


@dataclass
class Header:
    relation: str
    attributes: list[Attribute]
    comments: list[str] = field(default_factory=list)
    """The comments above @relation."""
    data_line: int = 0
    first_row: list[bytes] = field(default_factory=list)
    """What follows @data on its own line."""


def read_header(lines: Iterator[tuple[int, bytes]]) -> Header:
    relation: str | None = None
    attributes: dict[str, Attribute] = {}
    comments: list[str] = []
    for number, line in lines:
        tokens = tokenize(line, number)
        if not tokens:
            if relation is None and line.startswith(b"%") and len(comments) < _MOST_COMMENTS:
                comments.append(line.decode().lstrip("%").strip()[:1000])
            continue
        keyword = spell(tokens[0]).lower()
        if relation is None and keyword == "@relation":
            relation = " ".join(map(spell, tokens[1:]))
        elif relation is not None and keyword == "@attribute":
            attribute = _attribute(tokens[1:], number)
            if attributes.setdefault(attribute.name, attribute) is not attribute:
                raise at_line(
                    number, f"the attribute {shown(attribute.name)} is declared twice. Rename the duplicate."
                )
            limits.check(len(attributes), limits.MAX_COLUMNS, "columns")
        elif relation is not None and attributes and keyword == "@data":
            return Header(relation, list(attributes.values()), comments, number, tokens[1:])
        elif relation is None:
            raise _unexpected(spell(tokens[0]), line, number, "@relation")
        else:
            expected = "@attribute or @data" if attributes else "@attribute"
            raise _unexpected(spell(tokens[0]), line, number, expected)
    raise DataError("There is no data: the file ends before any @data line. It may have been cut short.")


def _unexpected(word: str, line: bytes, number: int, expected: str) -> DataError:
    if word.startswith("@") and word.lower() not in KEYWORDS:
        advice = suggestion(word, KEYWORDS)
        return at_line(number, f"{shown(word)} is not an ARFF keyword; {expected} should stand here.{advice}")
    if "@" + word.lower() in KEYWORDS:
        return at_line(number, f"{shown(word)} lacks its @. Write @{word}.")
    advice = {
        "@relation": "Only % comments may come before it. If this is a plain table, end its name in .csv.",
        "@attribute": "Declare each column before @data.",
    }.get(expected, "Put a line with @data above the first row, and % before a comment.")
    return at_line(number, f"{expected} should stand in place of {shown(line.decode().strip())}. {advice}")


def _attribute(tokens: list[bytes], number: int) -> Attribute:
    if len(tokens) < 2 or tokens[0] in (OPEN, CLOSE):
        found = " ".join(map(spell, tokens))
        raise at_line(number, f"@attribute needs a name and a type, but has only {shown(found)}.")
    name = spell(tokens[0])
    if tokens[1] == OPEN:
        return Attribute(name, "nominal", _nominal_values(name, tokens[2:], number))
    kind = spell(tokens[1]).lower()
    rest = [spell(token) for token in tokens[2:]]
    if kind == "relational":
        raise at_line(
            number, f"{shown(name)} is relational. Multi-instance data is not supported: flatten it."
        )
    if kind == "hierarchical":
        raise at_line(
            number,
            f"{shown(name)} holds CLUS's hierarchical labels, which are not read. Give each label a 0/1 "
            "column, or save the paths in one column of a table, as tags.",
        )
    # Weka ignores the rest of the line, where a range may stand. A type there shows a mistake.
    if not any(word.lower() in _TYPES or word.startswith("@") for word in rest):
        if _NUMERIC.fullmatch(kind):
            return Attribute(name, "numeric")
        if kind == "string":
            return Attribute(name, "string")
        if kind == "date" and rest and tokens[2] != OPEN:
            return Attribute(name, "date", date_pattern=" ".join(rest))
        if kind == "date":
            return Attribute(name, "date")
    raise at_line(
        number,
        f"the attribute {shown(name)} has the unknown type {shown(' '.join(map(spell, tokens[1:])))}. Use "
        "numeric, string, date or a list such as {0,1}, and put a name with spaces in quotes.",
    )


def _nominal_values(name: str, tokens: list[bytes], number: int) -> tuple[str, ...]:
    end = tokens.index(CLOSE) if CLOSE in tokens else 0
    if CLOSE not in tokens or OPEN in tokens[:end]:
        raise at_line(number, f"the list of values of {shown(name)} is not closed. End it with a brace, }}.")
    rest = tokens[end + 1 :]
    is_weight = len(rest) == 3 and rest[0] == OPEN and rest[2] == CLOSE
    if rest and not is_weight:
        raise at_line(number, f"{shown(spell(rest[0]))} follows the values of {shown(name)}. Remove it.")
    values = tuple(map(spell, tokens[:end]))
    if len(set(values)) < len(values):
        repeated = Counter(values).most_common(1)[0][0]
        raise at_line(
            number,
            f"{shown(name)} declares the value {shown(repeated)} twice. Remove the duplicate, "
            "and put a value with spaces in quotes.",
        )
    return values
