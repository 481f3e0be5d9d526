"""What joins the tags of a column, and its cells split there."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from cml_core.data.messages import shown

USUAL = ("|", "\n", "\t", ";", ",", ";#", "、", "，", "；")
"""In order of preference when two fit equally well. SharePoint writes ;#."""
# These are as often part of a tag, so they separate only where the pieces recur in other combinations.
_OTHER = re.compile(r"<br ?/?>|\\n| and | ?[^\w\s()\[\]'\"]++ ?| {2,}")
_MOST_OTHERS = 4
_MOST_CELLS_JUDGED = 2000
_MOST_PIECES_IN_A_TAG = 8
_SPOKEN = {" ": "spaces", "\n": "line breaks", "\t": "tabs"}


def spoken(separator: str) -> str:
    return _SPOKEN.get(separator) or shown(separator)


def split(cell: str, separator: str | None) -> list[str]:
    """Within brackets, or a tag's own quotes, only a bar or a line break separates."""
    if separator is None:
        return [cell]
    mark = r"\s" if separator == " " else re.escape(separator)
    if separator in ("|", "\n") or not re.search(r'[("\[]', cell):
        return [piece.strip() for piece in re.split(mark, cell) if piece.strip()]
    piece = rf'\s*+(?:"([^"]*+)" *?|((?:\([^()]*+\)|\[[^\[\]]*+\]|(?!{mark}).)*+))(?:{mark}|\Z)'
    return [tag for found in re.findall(piece, cell, re.DOTALL) if (tag := "".join(found).strip())]


def find_separator(distinct_cells: list[str]) -> str | None:
    """The one that fits the whole column: a wrong one leaves many more distinct tags."""
    cells = distinct_cells[:_MOST_CELLS_JUDGED]
    marks = Counter(mark for cell in cells for mark in dict.fromkeys(_OTHER.findall(cell)))
    others = [mark for mark, _ in marks.most_common() if not any(each in mark for each in USUAL)]
    others = [*others[:_MOST_OTHERS], " "]
    present = [each for each in USUAL if any(each in cell for cell in cells)]
    lists = {each: [split(cell, each) for cell in cells] for each in (*present, *others)}
    splits = {each: sum(len(tags) > 1 for tags in found) for each, found in lists.items()}
    tags = {each: {tag for tags in found for tag in tags} for each, found in lists.items()}
    if splits[" "] and all(re.fullmatch(r"[-\d\s.]+", cell) for cell in cells):
        return " "
    usual = [each for each in present if splits[each] or any(cell.endswith(each) for cell in cells)]
    best = min(usual, key=lambda each: (len(tags[each]), -len(each)), default=None)

    def beats_the_usual(other: str) -> bool:
        if best is None or splits[best] < len(cells) / 10:
            return True
        is_spaced = other.strip() and other.startswith(" ")  # as in "Bus, tram / Bike"
        return bool(is_spaced) and splits[other] >= splits[best] / 2 and len(tags[other]) < len(tags[best])

    fitting = [each for each in others if splits[each] and beats_the_usual(each) and _recombine(lists[each])]
    # The shortest description of the column: each tag spelt once, and a sign for each use of it.
    return min(fitting, key=lambda each: sum(map(len, [*tags[each], *lists[each]])), default=best)


def _recombine(lists: list[list[str]]) -> bool:
    """Whether pieces recur, and not always in one place, as "issue" does in "login issue"."""
    pieces = {piece for each in lists for piece in each}
    if sum(map(len, pieces)) > 0.85 * sum(len(piece) for each in lists for piece in each):
        return False
    first, later = {each[0] for each in lists if each}, {piece for each in lists for piece in each[1:]}
    alone = {each[0] for each in lists if len(each) == 1}
    pair_up = [len(alone.intersection(each)) > 1 for each in lists if len(each) > 1]
    return (
        len(first & later) > 1
        or sum(pair_up) >= len(pair_up) / 2
        or (len(lists) > len(pieces) and len(set(map(len, lists))) > 2)
    )


def options_with_commas(cells: Collection[str]) -> set[str]:
    """Forms join the ticked options with commas, though an option may hold one: "Bus, tram or train".

    Such an option's pieces never come apart, and are also written unlike the others: the later ones
    in small letters among capitals, or after a space where commas have none.
    """
    lists = [split(cell, ",") for cell in cells]
    before: dict[str, set[str | None]] = defaultdict(set)
    after: dict[str, set[str | None]] = defaultdict(set)
    for pieces in lists:
        for place, piece in enumerate(pieces):
            before[piece].add(pieces[place - 1] if place else None)
            after[piece].add(pieces[place + 1] if place + 1 < len(pieces) else None)
    tied = {piece for piece, earlier in before.items() if len(earlier) == 1 and None not in earlier}
    free = [piece for pieces in lists for piece in pieces if piece not in tied]
    has_capitals = sum(piece[0].islower() for piece in free) < len(free) / 5
    text = "\n".join(cells)
    spaced = {piece.strip() for piece in re.findall(r", ([^,\n]+)", text)}
    is_tight = spaced <= tied and re.search(r",\S", text) is not None
    endings = {
        piece
        for piece in tied
        if (has_capitals and piece[0].islower())
        or (is_tight and piece in spaced)
        or piece.startswith(("or ", "and ", "but ", "etc"))
    }
    endings = {piece for piece in endings if all(after[str(each)] <= endings for each in before[piece])}
    options = set()
    for pieces in lists:
        starts = [place for place, piece in enumerate(pieces) if piece not in endings]
        runs = (pieces[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False))
        options |= {", ".join(run) for run in runs if len(run) > 1}
    return options


class Splitter:
    """Splits cells at a separator, but not inside the tags that are known to hold it."""

    def __init__(self, separator: str | None, known: Iterable[str]) -> None:
        self.separator = separator
        pieces = {tuple(split(tag, separator)): tag for tag in sorted(known)}
        self._whole = {parts: tag for parts, tag in pieces.items() if len(parts) > 1}

    def __call__(self, cell: str) -> list[str]:
        pieces, tags, start = split(cell, self.separator), [], 0
        if not self._whole:
            return pieces
        while start < len(pieces):
            runs = (tuple(pieces[start : start + size]) for size in range(_MOST_PIECES_IN_A_TAG, 1, -1))
            run = next((run for run in runs if run in self._whole), (pieces[start],))
            tags.append(self._whole.get(run, run[0]))
            start += len(run)
        return tags
