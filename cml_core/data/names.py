"""When two names are the same name."""

import re
import unicodedata
from collections.abc import Iterable, Mapping


def name_key(name: object) -> str:
    """Give a key that is equal for names that differ only in letter case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def spelling_key(name: str) -> str:
    """Give `name_key`, less a full stop after the last word."""
    return re.sub(r"(?<=[^\W\d]{2})\.$", "", name_key(name))


def commonest_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Map each name to the commonest of those that differ from it only in case, spacing or a full stop."""
    chosen: dict[str, str] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        chosen.setdefault(spelling_key(name), name)
    return {name: chosen[spelling_key(name)] for name in counts}


def split_names(text: str, known: Iterable[str] = ()) -> list[str]:
    """Split names that are joined by commas, but not inside a known name that holds one."""
    whole = {tuple(map(name_key, name.split(","))): name for name in known if "," in name}
    pieces = text.split(",")
    names = []
    while pieces:
        keys = tuple(map(name_key, pieces))
        size = max((len(parts) for parts in whole if keys[: len(parts)] == parts), default=1)
        names.append(whole.get(keys[:size], pieces[0].strip()))
        del pieces[:size]
    return [name for name in names if name]
