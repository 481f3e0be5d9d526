"""One cell as people write it: a number with a decimal point or comma, a date, a yes, or nothing."""

import re
import unicodedata

import numpy as np
import pandas as pd

# Spreadsheets save TRUE and FALSE in their own language.
_RELEVANT = ("true", "yes", "t", "y", "wahr", "vrai", "verdadero", "vero", "waar")
_IRRELEVANT = ("false", "no", "f", "n", "falsch", "faux", "falso", "onwaar")
WORDS = dict.fromkeys(_RELEVANT, 1.0) | dict.fromkeys(_IRRELEVANT, 0.0)
# "None" and "-" are often real categories, so they mean missing only among numbers.
NO_TEXT = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "\\n"})

_INVISIBLE = str.maketrans({"\xa0": " ", "\u202f": " ", "\u200b": None, "\ufeff": None})
# As Google Forms writes it. pandas refuses some of these, and takes GMT+1 for an hour behind.
_ZONE_NAME = re.compile(r" (GMT[+-][\d:]+|[A-Z]{1,3}T)$")
_TIME = r"([ T,]+\d{1,2}:\d\d(:\d\d([.,]\d+)?)?( ?[AP]M)?( ?(Z|UTC|[+-]\d\d:?\d\d))?)?"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR_LAST = re.compile(rf"(\d\d?)([/.-])(\d\d?)\2(\d{{4}}|\d\d){_TIME}", re.IGNORECASE)
_PLAIN_DATE = re.compile(
    rf"(\d{{4}}([/.-])\d\d?\2\d\d?|\d\d?[ -]{_MONTH}[ ,-]+\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}){_TIME}",
    re.IGNORECASE,
)


def clean(cell: str) -> str:
    return (cell if cell.isascii() else unicodedata.normalize("NFC", cell).translate(_INVISIBLE)).strip()


def missing_words(texts: list[str]) -> set[str]:
    """Those of a column's texts that stand for a missing value."""
    # "Na" is sodium and "Nan" a name; among two-letter codes, NA is Namibia or North America.
    absent = {text for text in texts if text.lower() in NO_TEXT} - {"Na", "Nan", "Nat"}
    others = set(texts) - absent
    if len(others) > 1 and all(re.fullmatch("[A-Z]{2}", text) for text in others):
        absent.discard("NA")
    return absent


def is_code_list(text: str) -> bool:
    """Several answers' numbers in one cell, as in "1,3,4"."""
    return re.fullmatch(r"\d{1,3}(([,;|] ?| )\d{1,2})+|\[[\d\s,.]*\]", text) is not None


def read_dates(texts: list[str]) -> tuple[np.ndarray, bool] | None:
    """The dates, if every text is one, and whether day and month could be the other way round."""
    texts = [_ZONE_NAME.sub("", text) if text[:1].isdigit() else text for text in texts]
    if not all(_PLAIN_DATE.fullmatch(text) or _YEAR_LAST.fullmatch(text) for text in texts):
        return None
    year_last = [_YEAR_LAST.fullmatch(text) for text in texts]
    pairs = [(int(found[1]), int(found[3])) for found in year_last if found]
    month_first = any(second > 12 for _, second in pairs)
    ambiguous = all(max(pair) <= 12 for pair in pairs) and any(first != second for first, second in pairs)
    day_first = all(year_last) and not month_first
    dates = pd.to_datetime(texts, format="mixed", dayfirst=day_first, errors="coerce", utc=True)
    if dates.isna().any():
        return None
    return dates.tz_localize(None).as_unit("ms").to_numpy(), ambiguous and day_first


NO_NUMBER = NO_TEXT | {
    *("none", "nil", "missing", "n.a.", "n.a", "n/d", "-nan", "-", "--", "–", "—", ".", ".."),
    *("#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#nv"),
}
DASHES = frozenset({"-", "--", "---", "–", "—"})
UNITS = "%$€£¥"

_PLAIN = re.compile(r"[0-9eE+.-]*")
_SIGNS = str.maketrans({"−": "-", "–": "-", "’": "'"})
_SIGN_AFTER = re.compile(r"\(([\d.,' ]+)\)|([\d.,' ]+)-")


def _form(mark: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands} '])\d{{3}}(\2\d{{3}})*)"
    return re.compile(rf"[+-]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?", re.ASCII)


_FORMS = {".": _form(".", ","), ",": _form(",", ".")}


def plain_numbers(texts: list[str]) -> np.ndarray | None:
    """The quick way, for a column of nothing but digits, signs and points."""
    if _PLAIN.fullmatch("".join(texts)):
        try:
            return np.array(texts, dtype=object).astype(float)
        except ValueError:
            pass
    return None


def read_number(text: str, mark: str) -> float:
    """NaN if the text is not a number with this decimal mark."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    if text.lower().lstrip("+-") in ("inf", "infinity", "∞"):
        return np.inf
    text = re.sub(f"^(-?)[{UNITS}] ?| ?[{UNITS}]$", r"\1", text, count=1)
    if negative := _SIGN_AFTER.fullmatch(text):
        text = "-" + (negative[1] or negative[2])
    if not _FORMS[mark].fullmatch(text):
        return np.nan
    return float(re.sub(r"[, ']" if mark == "." else r"[. ']", "", text).replace(",", "."))


def is_number(text: str) -> bool:
    return not (np.isnan(read_number(text, ".")) and np.isnan(read_number(text, ",")))
