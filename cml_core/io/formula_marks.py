"""The apostrophe that keeps a spreadsheet from running a CSV's cell. Writing adds it; reading removes it."""

import re

from cml_core.io.values import is_number

MARK = "'"
# Spreadsheets skip leading white space, and East Asian ones accept the full-width signs too.
SIGN = r"'*\s*[=+\-@＝＋－＠]"
_SIGN = re.compile(SIGN)
# Signs alone, and phone numbers, are shown as they are.
_HARMLESS = re.compile(r"[=+\-@]+|[+-]\d[\d ]*")


def needs_mark(text: str) -> bool:
    """Say whether a spreadsheet would run the text, or `unmarked` would take its apostrophe for a mark."""
    if not _SIGN.match(text):
        return False
    bare = text.lstrip(MARK).strip()
    return not (_HARMLESS.fullmatch(bare) or is_number(bare))


def marked(text: str) -> str:
    return MARK + text if needs_mark(text) else text


def unmarked(text: str) -> str:
    return text[1:] if text.startswith(MARK) and needs_mark(text) else text
