"""What stands in a column of tags but is none: a sign that fills a place, or a code for no answer."""

import re
from dataclasses import replace

from cml_core.data.messages import listed, shown
from cml_core.data.options import ReadOptions
from cml_core.io.table import TextColumn
from cml_core.io.values import DASHES, is_number, missing_words

OTHERS_UNKNOWN = "?"
"""Among a row's tags, this says that they are only those known so far."""
_NO_ANSWER = re.compile(r"-\d{1,4}(\.0)?|9{2,4}(\.0)?")
_SIGNS = {".", *DASHES}
_FILLERS = {"0", "0.0", "none", *_SIGNS}


def with_blanks(column: TextColumn, n_columns: int, said: set[str], notes: list[str]) -> TextColumn:
    """Empty the cells that only fill a place. `said` are the texts whose meaning is settled."""
    others = [text for text in (*column.texts, *said) if text and text.lower() not in _FILLERS]
    are_words = bool(others) and not any(re.search(r"\b\d+\b", text) for text in others)

    def is_filler(code: int, text: str) -> bool:
        if text in said or text.lower() not in _FILLERS:
            return False
        # "None" may be an option, and 0 a class. But no row gives one tag in two columns.
        comes_twice = ((column.codes == code).reshape(n_columns, -1).sum(axis=0) > 1).any()
        return bool(comes_twice) or text in _SIGNS or (are_words and text.startswith("0"))

    fillers = [text for code, text in enumerate(column.texts) if is_filler(code, text)]
    if not fillers:
        return column
    notes.append(
        f"In {shown(column.name)}, {listed(fillers)} is read as an empty cell. Say so if it is a tag "
        "(--positive) or means not known (--unknown)."
    )
    return replace(column, texts=["" if text in fillers else text for text in column.texts])


def unknown_cells(column: TextColumn, options: ReadOptions, notes: list[str]) -> set[str]:
    """Find the cells that say that their row's tags are not known."""
    unknown = {*missing_words(column.texts), *options.unknown} - {"", *options.positive, *options.negative}
    if options.blank == "unknown":
        unknown.add("")
    # A survey's code for no answer stands alone in its cell. Among class numbers, only a negative one does.
    others = [
        text for text in column.texts if text and text not in unknown and not _NO_ANSWER.fullmatch(text)
    ]
    are_words = not any(re.fullmatch(r"[\d\W]+", text) for text in others)
    said = {*unknown, *options.positive, *options.negative}
    codes = [
        text
        for text in column.texts
        if _NO_ANSWER.fullmatch(text)
        and text not in said
        and (are_words or text.startswith("-"))
        and not any(text in other for other in others)
    ]
    if codes and others:
        notes.append(
            f"In {shown(column.name)}, {listed(codes)} is read as a code for no answer, so those rows' tags "
            "are not known. Say so if it means no tags (--negative) or is a tag (--positive)."
        )
        unknown.update(codes)
    return unknown


def without_codes(tag_sets: dict[int, set[str]], said: set[str], notes: list[str]) -> dict[int, set[str]]:
    """Leave out a code such as -99 that was joined to words. A cell of nothing else is not known."""
    tags = set().union(*tag_sets.values())
    codes = {tag for tag in tags - said if tag.startswith("-") and _NO_ANSWER.fullmatch(tag)}
    if not codes or codes == tags or any(map(is_number, tags - codes)):
        return tag_sets
    notes.append(
        f"{listed(sorted(codes))} is read as a code for no answer. Say so if it is a tag (--positive)."
    )
    return {code: each and (each - codes or {OTHERS_UNKNOWN}) for code, each in tag_sets.items()}
