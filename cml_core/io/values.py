"""One cell as people write it: a number with a decimal point or comma, a date, a yes, or nothing."""

import datetime
import json
import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

# Spreadsheets save TRUE and FALSE in their own language.
_RELEVANT = ("true", "yes", "t", "y", "wahr", "vrai", "verdadero", "vero", "waar")
_IRRELEVANT = ("false", "no", "f", "n", "falsch", "faux", "falso", "onwaar")
WORDS = dict.fromkeys(_RELEVANT, 1.0) | dict.fromkeys(_IRRELEVANT, 0.0)
# "None" and "-" are often real categories, so they mean missing only among numbers.
NO_TEXT = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "\\n"})
# A CSV holds them in the spreadsheet's own language.
SHEET_ERRORS = frozenset(
    """#n/a #na #div/0! #value! #ref! #num! #name? #null! #spill! #calc!
    #nv #wert! #bezug! #zahl! #valeur! #nom? #nombre! #n/b #waarde! #verw!
    #n/d #valor! #¡valor! #¡ref! #¡div/0! #¿nombre? #valore! #rif! #nome?""".split()  # noqa: SIM905
)
NO_NUMBER = NO_TEXT | {
    *("none", "nil", "missing", "n.a.", "n.a", "n/d", "-nan", "-", "--", "–", "—", ".", ".."),
    *SHEET_ERRORS,
}
DASHES = frozenset({"-", "--", "---", "–", "—", "−"})
UNITS = "%$€£¥"

_PLAIN = re.compile(r"[0-9eE+.-]*")
_SIGNS = str.maketrans({"−": "-", "–": "-", "’": "'"})
_CLOCK = re.compile(r"(?:(\d{1,6}) days?,? )?(?:(\d{1,6}):)?(\d{1,6}):([0-5]\d(?:[.,]\d+)?)", re.ASCII)
_PERIOD = re.compile(r"P(?:(\d+)D)?T(?=\d)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?", re.ASCII)
_SIGN_AFTER = re.compile(r"\(([\d.,' ]+)\)|([\d.,' ]+)-")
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


def cell_text(value: object) -> str:
    """Write a typed value, from a workbook or a record, as a cell of text would hold it."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, datetime.timedelta):
        value = value.total_seconds()
    if not isinstance(value, float):
        return "null" if value is None else str(value).encode(errors="replace").decode()
    text = repr(value).removesuffix(".0")
    # A fourth decimal keeps 1.234 from looking like a thousand to a reader of decimal commas.
    return text + "0" if text[-4:-3] == "." and text[-3:].isdigit() else text


def missing_words(texts: list[str]) -> set[str]:
    """Find those of a column's texts that stand for a missing value."""
    absent = {text for text in texts if text.lower() in NO_TEXT or text.lower() in SHEET_ERRORS}
    # "Na" is sodium and "Nan" a name; among two-letter codes, NA is Namibia or North America.
    absent -= {"Na", "Nan", "Nat"}
    others = set(texts) - absent
    if len(others) > 1 and all(re.fullmatch("[A-Z]{2}", text) for text in others):
        absent.discard("NA")
    return absent


def is_code_list(text: str) -> bool:
    """Say whether the cell holds several answers' numbers, as "1,3,4" does."""
    return re.fullmatch(r"\d{1,3}(([,;|] ?| )\d{1,2})+|\[[\d\s,.]*\]", text) is not None


def read_dates(texts: list[str]) -> tuple[np.ndarray, bool] | None:
    """Read the dates, if every text is one, and say whether day and month could be swapped."""
    texts = [_ZONE_NAME.sub("", text) if text[:1].isdigit() else text for text in texts]
    if not all(_PLAIN_DATE.fullmatch(text) or _YEAR_LAST.fullmatch(text) for text in texts):
        return None
    year_last = [_YEAR_LAST.fullmatch(text) for text in texts]
    pairs = [(int(found[1]), int(found[3])) for found in year_last if found]
    month_first = any(second > 12 for _, second in pairs)
    ambiguous = all(max(pair) <= 12 for pair in pairs) and any(first != second for first, second in pairs)
    day_first = all(year_last) and not month_first
    dates = to_dates(texts, dayfirst=day_first)
    return None if np.isnat(dates).any() else (dates, ambiguous and day_first)


def to_dates(texts: Any, format: str = "mixed", **options: Any) -> np.ndarray:
    """Parse dates to the millisecond, in UTC, with NaT for any text that is none."""
    dates = pd.to_datetime(texts, format=format, errors="coerce", utc=True, **options)
    return dates.tz_localize(None).as_unit("ms").to_numpy()


def _form(mark: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands} '])\d{{3}}(\2\d{{3}})*)"
    return re.compile(rf"[+-]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?", re.ASCII)


_FORMS = {".": _form(".", ","), ",": _form(",", ".")}


def plain_numbers(texts: list[str]) -> np.ndarray | None:
    """Read a column of nothing but digits, signs and points quickly, or return None."""
    if _PLAIN.fullmatch("".join(texts)):
        try:
            return np.array(texts, dtype=object).astype(float)
        except ValueError:
            pass
    return None


def read_number(text: str, mark: str) -> float:
    """Read a number with this decimal mark, or return NaN."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    if text.lower().lstrip("+-") in ("inf", "infinity", "∞"):
        return np.inf
    if ":" in text or text.startswith("P"):
        return read_duration(text)
    text = re.sub(f"^(-?)[{UNITS}] ?| ?[{UNITS}]$", r"\1", text, count=1)
    if negative := _SIGN_AFTER.fullmatch(text):
        text = "-" + (negative[1] or negative[2])
    if not _FORMS[mark].fullmatch(text):
        return np.nan
    return float(re.sub(r"[, ']" if mark == "." else r"[. ']", "", text).replace(",", "."))


def read_duration(text: str) -> float:
    """Read 1:02:03, "2 days 01:02:03" or PT1M5S as seconds, and 12:30 as 750 of its smaller unit."""
    found = _CLOCK.fullmatch(text) or _PERIOD.fullmatch(text)
    if found is None:
        return np.nan
    days, hours, minutes, seconds = (float(part.replace(",", ".")) for part in found.groups("0"))
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def is_number(text: str) -> bool:
    return not (np.isnan(read_number(text, ".")) and np.isnan(read_number(text, ",")))
