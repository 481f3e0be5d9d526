"""One cell of tags as programs print it: the lists, sets and objects of Python, JSON, NumPy, R and SQL."""

import codecs
import re
from typing import Any

from cml_core.io.values import NO_NUMBER, WORDS, is_number

_QUOTED = r"""[ub]?'(?:[^'\\]|\\.)*+'|[ub]?"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(
    rf"""[\s,]*+(?:({_QUOTED})|([\w.]*+\(|[\[{{])|([\])}}])|(:)|((?!')[^\s,:"()\[\]{{}}]++))""", re.S
)
_ESCAPE = re.compile(r"""\\(?:[\\'"bfnrt]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})""")
_NESTED = re.compile(
    r"""\[(?![^\[\]'"]*\]\s*\S)|\{|\(\s*([ub]?['"]|\))|(c|list|set|frozenset|tensor|(np\.)?array)\("""
)
_UNQUOTED = re.compile(
    r"""\[((?:[^\[\]{}'"]|(?<=\w\w)')*+)\]|\{((?:[^\[\]{}'":]|(?<=\w\w)')*+)\}|\(([\d\s,]++)\)"""
    r"""|(?:character|integer|numeric)\(0\)|(?:WrappedArray|ArraySeq|List)\(([^()'"]*+)\)"""
)
_CLOSING = {"[": "]", "(": ")", "{": "}"}
_MOST_DEPTH = 20
# Where a record keeps its tag, the likeliest first. Label Studio has the first two.
_TAG_FIELDS = (
    r"\w*labels",
    "choices",
    "tags",
    "label",
    "(display_?)?name",
    "tag",
    "title",
    "value",
    "result",
)


def parse_cell(cell: str) -> Any:
    """Parse a cell into nested lists and dicts of text. Tags with no quotes come back as one text.

    Raises a ValueError if it begins like a list and is none. Python's own parser will not do: it
    would join NumPy's ['a' 'b'] into one word.
    """
    if re.fullmatch(r"(<[^<>/]++>)++", cell):  # as Stack Exchange writes them
        return cell[1:-1].split("><")
    if (unquoted := _UNQUOTED.fullmatch(cell)) and not re.search(r"\bnp\.", cell):
        # NumPy prints the number 2 as "2."
        return re.sub(r"(?<![^\s,])(-?\d+)\.0*(?![^\s,])", r"\1", "".join(unquoted.groups("")).strip())
    if re.fullmatch(r"'[^']++'(, ?'[^']++')*+", cell):  # a list that has lost its brackets
        cell = f"[{cell}]"
    if not _NESTED.match(cell):
        return cell
    return _parse_nested(re.sub(r",\s*dtype=[^()]*\)$", ")", cell))


def _parse_nested(cell: str) -> Any:
    # Each bracket that is still open, with the items in it so far.
    stack: list[tuple[str, list[Any]]] = [("", [])]
    start = 0
    while token := _TOKEN.match(cell, start):
        quoted, opening, closing, colon, bare = token.groups()
        start = token.end()
        if opening and len(stack) < _MOST_DEPTH:
            stack.append((opening, []))
        elif closing and closing == _CLOSING.get(stack[-1][0][-1:]):
            opened, items = stack.pop()
            stack[-1][1].append(_container(opened, items))
        elif quoted or bare or (colon and stack[-1][0] == "{"):
            stack[-1][1].append(_unquote(quoted) if quoted else bare)
        else:
            raise ValueError(cell)
    if start < len(cell) or len(stack) > 1 or len(stack[0][1]) != 1:
        raise ValueError(cell)
    (value,) = stack[0][1]
    return [value] if isinstance(value, str) else value


def _container(opening: str, items: list[Any]) -> Any:
    """Build a list or a dict from the items between two brackets. None stands for a colon."""
    if None not in items:
        return items[0] if len(opening) > 1 and len(items) == 1 else items  # as in np.int64(3)
    keys = items[::3]
    colons = items[1::3]
    values = items[2::3]
    if any(colons) or None in values or not all(isinstance(key, str) for key in keys):
        raise ValueError(items)
    return dict(zip(keys, values, strict=True))


def _unquote(literal: str) -> str:
    text = literal.lstrip("ub")[1:-1].replace("\\/", "/")
    text = _ESCAPE.sub(lambda escape: codecs.decode(escape[0], "unicode_escape"), text)
    # JSON writes a character beyond the first plane as two escapes.
    return text.encode("utf-16", "surrogatepass").decode("utf-16")


def tags_in(value: Any, nested: bool = False) -> list[str]:
    """List the tags in what `parse_cell` gave. Raise a ValueError if no field of a record stands out."""
    if isinstance(value, str):
        return [value]
    if isinstance(value, list):
        named = [item for item in value if not is_score(item)]
        if nested and len(named) == 1:
            value = named  # a tag with its score, or with where it starts and ends
        return [tag for item in value for tag in tags_in(item, nested=True)]
    return _tags_in_record(value, nested)


def _tags_in_record(value: dict[str, Any], nested: bool) -> list[str]:
    if nested and any(_is_off(value.get(flag, "1")) for flag in ("selected", "checked", "present")):
        return []
    if isinstance(paths := value.get("taxonomy"), list):  # Label Studio's, in which each path is one tag
        return [" > ".join(tags_in(path)) for path in paths]
    for field in _TAG_FIELDS:
        for key, item in value.items():
            may_be_a_number = nested and field != "value"
            if re.fullmatch(field, key, re.IGNORECASE) and (may_be_a_number or not is_score(item)):
                return tags_in(item)
    if all(map(is_score, value.values())) or all(isinstance(item, dict) for item in value.values()):
        return [key for key, item in value.items() if not _is_off(item)]
    lists = [item for item in value.values() if isinstance(item, list)]
    named = lists or [item for item in value.values() if not is_score(item)]
    if len(named) > 1 and (nested or len(named) < len(value)):
        raise ValueError(value)
    return [tag for item in named for tag in tags_in(item)]


def is_score(value: Any) -> bool:
    """Say whether the value is a number, a yes or no, or missing."""
    return isinstance(value, str) and (
        value.lower() in WORDS or value.lower() in NO_NUMBER or is_number(value)
    )


def _is_off(value: Any) -> bool:
    text = value.lower() if isinstance(value, str) else "1"
    return text in NO_NUMBER or WORDS.get(text) == 0 or re.fullmatch(r"0(\.0*)?", text) is not None
