"""What joins the tags of a column, and its cells split there."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import pairwise

from cml_core.data.messages import shown

SHAREPOINT = ";#"
USUAL = ("|", "\n", "\t", ";", ",", SHAREPOINT, "、", "，", "；")
"""In order of preference when two fit equally well."""
# These are as often part of a tag, so they separate only where the pieces recur in other combinations.
_UNUSUAL = re.compile(r"<br ?/?>|\\n| and | ?[^\w\s()\[\]'\"]++ ?| {2,}")
_MOST_UNUSUAL_TRIED = 4
_MOST_CELLS_JUDGED = 2000
_MOST_PIECES_IN_A_TAG = 8
# Pieces recur if spelling each once takes less than this share of the column's text.
_RECURRING = 0.85
# Two rare tags may well be seen side by side once or twice.
_LEAST_ROWS_TOGETHER = 3
_CONTINUATIONS = ("or ", "and ", "but ", "etc")
_JOINS_WORDS = re.compile(" (and|or|&) ")
_AMOUNT = re.compile(r"[$€£¥] ?\d+$")
_SHAREPOINT_TERM = re.compile(r"\|[0-9a-f-]{36}$")
_SPOKEN = {" ": "spaces", "\n": "line breaks", "\t": "tabs"}


def spoken(separator: str) -> str:
    return _SPOKEN.get(separator) or shown(separator)


def split(cell: str, separator: str | None) -> list[str]:
    """Split a cell. Within brackets, or a tag's own quotes, only a bar or a line break separates."""
    if separator is None:
        return [cell]
    mark = r"\s" if separator == " " else re.escape(separator)
    if separator in ("|", "\n") or not re.search(r'[("\[]', cell):
        return [piece.strip() for piece in re.split(mark, cell) if piece.strip()]
    quoted = r'"([^"]*+)" *?'
    bare = rf"((?:\([^()]*+\)|\[[^\[\]]*+\]|(?!{mark}).)*+)"
    found = re.findall(rf"\s*+(?:{quoted}|{bare})(?:{mark}|\Z)", cell, re.DOTALL)
    return [tag for groups in found if (tag := "".join(groups).strip())]


class _Trial:
    """The cells of a column, split at one separator."""

    def __init__(self, cells: list[str], separator: str) -> None:
        self.separator = separator
        self.lists = [split(cell, separator) for cell in cells]
        self.tags = {tag for tags in self.lists for tag in tags}
        self.alone = {tags[0] for tags in self.lists if len(tags) == 1}
        self.n_split = sum(len(tags) > 1 for tags in self.lists)

    @property
    def description_length(self) -> int:
        """The cost of spelling each tag once, and of one sign for each use of it."""
        return sum(map(len, self.tags)) + sum(map(len, self.lists))

    def recombines(self) -> bool:
        """Say whether the pieces recur, and not always in one place, as "issue" does in "login issue"."""
        total_length = sum(len(tag) for tags in self.lists for tag in tags)
        if sum(map(len, self.tags)) > _RECURRING * total_length:
            return False
        first = {tags[0] for tags in self.lists if tags}
        later = {tag for tags in self.lists for tag in tags[1:]}
        n_made_of_single_tags = sum(len(self.alone.intersection(tags)) > 1 for tags in self.lists)
        lengths_vary = len(self.lists) > len(self.tags) and len(set(map(len, self.lists))) > 2
        return len(first & later) > 1 or n_made_of_single_tags >= self.n_split / 2 or lengths_vary

    def beats(self, usual: "_Trial | None") -> bool:
        if usual is None or usual.n_split < len(self.lists) / 10:
            return True
        if self.separator.isspace() or len(self.tags) >= len(usual.tags):
            return False
        # As in "Bus, tram / Bike", and in "Billing, refunds#Login" beside cells of "Login".
        is_spaced = self.separator.startswith(" ") and self.n_split >= usual.n_split / 2
        return is_spaced or len(self.alone) >= len(self.tags) / 2


def find_separator(distinct_cells: list[str]) -> str | None:
    """Find the separator that fits the whole column: a wrong one leaves many more distinct tags."""
    cells = distinct_cells[:_MOST_CELLS_JUDGED]
    spaces = _Trial(cells, " ")
    if spaces.n_split and all(re.fullmatch(r"[-\d\s.]+", cell) for cell in cells):
        return " "

    present = [_Trial(cells, each) for each in USUAL if any(each in cell for cell in cells)]
    usual = [each for each in present if each.n_split or any(cell.endswith(each.separator) for cell in cells)]
    best = min(usual, key=lambda trial: (len(trial.tags), -len(trial.separator)), default=None)

    marks = Counter(mark for cell in cells for mark in dict.fromkeys(_UNUSUAL.findall(cell)))
    unusual = [mark for mark, _ in marks.most_common() if not any(each in mark for each in USUAL)]
    trials = [*(_Trial(cells, mark) for mark in unusual[:_MOST_UNUSUAL_TRIED]), spaces]
    better = [trial for trial in trials if trial.n_split and trial.beats(best) and trial.recombines()]
    best = min(better, key=lambda trial: trial.description_length, default=best)
    return best.separator if best else None


def are_lists(cells: list[str], separator: str) -> bool:
    """Say whether cells that may each be one tag are lists: then their pieces are also seen alone."""
    trial = _Trial(cells, separator)
    return any(len(trial.alone.intersection(tags)) > 1 for tags in trial.lists)


def options_with_commas(cells: Mapping[str, int]) -> set[str]:
    """Find the tags that hold a comma, in cells that are joined by commas. `cells` counts each one's rows.

    Forms join the ticked options with commas, though an option may hold one: "Bus, tram or train".
    """
    lists = {cell: split(cell, ",") for cell in cells}
    endings = _endings(lists, cells)
    options = set()
    for cell, pieces in lists.items():
        starts = [place for place, piece in enumerate(pieces) if piece not in endings]
        for start, end in pairwise([*starts, len(pieces)]):
            as_written = end - start > 1 and re.search(
                r"\s*,\s*".join(map(re.escape, pieces[start:end])), cell
            )
            if as_written:
                options.add(as_written[0])
    return options


def _endings(lists: dict[str, list[str]], n_rows: Mapping[str, int]) -> set[str]:
    """Find the pieces that only continue the piece before them."""
    # What stands before each piece and after it. "" is the start or the end of a cell.
    before: dict[str, set[str]] = defaultdict(set)
    after: dict[str, set[str]] = defaultdict(set)
    uses: Counter[str] = Counter()
    for cell, pieces in lists.items():
        for previous, piece, following in zip(["", *pieces], pieces, [*pieces[1:], ""], strict=False):
            before[piece].add(previous)
            after[piece].add(following)
            uses[piece] += n_rows[cell]

    text = "\n".join(lists)
    never_first = {piece for piece in before if "" not in before[piece]}
    starts = [piece for pieces in lists.values() for piece in pieces if piece not in never_first]
    have_capitals = sum(piece[0].islower() for piece in starts) < len(starts) / 5
    after_a_space = {piece.strip() for piece in re.findall(r", ([^,\n]+)", text)}
    # As in "Bike,Bus, tram": the form joins without a space, and people write with one.
    are_joined_tightly = after_a_space <= never_first and re.search(r",[^\s\d]", text) is not None

    def continues(piece: str) -> bool:
        if piece.startswith(_CONTINUATIONS) or (have_capitals and piece[0].islower()):
            return True
        is_inseparable = all(
            after[previous] == {piece} and uses[previous] >= _LEAST_ROWS_TOGETHER
            for previous in before[piece]
        )
        is_phrase = have_capitals or _JOINS_WORDS.search(piece) is not None
        return piece in after_a_space and (are_joined_tightly or (is_inseparable and is_phrase))

    def ends_a_number(piece: str) -> bool:
        if not piece[0].isdigit() or not all(previous[-1:].isdigit() for previous in before[piece]):
            return False
        is_written_apart = bool(after_a_space) and piece not in after_a_space
        return is_written_apart or piece.startswith("000") or all(map(_AMOUNT.search, before[piece]))

    endings = set(filter(continues, never_first))
    # "Car" is a tag of its own if it is ever seen without an ending.
    endings = {piece for piece in endings if all(after[each] <= endings for each in before[piece])}
    return endings | set(filter(ends_a_number, before))


class Splitter:
    """Splits a column's cells at a separator, but not inside the tags that are known to hold it."""

    def __init__(self, separator: str | None, known: Collection[str], cells: Iterable[str]) -> None:
        self.separator = separator
        by_pieces = {tuple(split(tag, separator)): tag for tag in sorted(known)}
        self._whole = {pieces: tag for pieces, tag in by_pieces.items() if len(pieces) > 1}
        self._names = _places_of_names(cells, known) if separator == SHAREPOINT else None

    def __call__(self, cell: str) -> list[str]:
        pieces = split(cell, self.separator)
        if self._names and len(pieces) > 1:
            return [_SHAREPOINT_TERM.sub("", name) for name in pieces[self._names]]
        if not self._whole:
            return pieces
        tags = []
        start = 0
        while start < len(pieces):
            runs = (tuple(pieces[start : start + size]) for size in range(_MOST_PIECES_IN_A_TAG, 1, -1))
            run = next((run for run in runs if run in self._whole), (pieces[start],))
            tags.append(self._whole.get(run, run[0]))
            start += len(run)
        return tags


def _places_of_names(cells: Iterable[str], known: Collection[str]) -> slice | None:
    """Find the names among the pieces, if SharePoint has written a number after each one, or before it."""
    lists = [pieces for cell in cells if len(pieces := split(cell, SHAREPOINT)) > 1]
    even = slice(0, None, 2)
    odd = slice(1, None, 2)
    for names, numbers in ((even, odd), (odd, even)):
        pairs = {pair for pieces in lists for pair in zip(pieces[names], pieces[numbers], strict=False)}
        # In a list of years, one would also stand among the names.
        are_apart = {name for name, _ in pairs}.union(known).isdisjoint(number for _, number in pairs)
        if are_apart and all(number.lstrip("-").isdecimal() for _, number in pairs):
            return names
    return None
