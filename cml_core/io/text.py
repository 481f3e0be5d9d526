"""Any text file as UTF-8 with plain line ends, or the reason that it is not data at all."""

import codecs
import io
import re
from collections.abc import Iterator, Sequence

from bs4.dammit import UnicodeDammit

from cml_core import progress
from cml_core.data.messages import at_line
from cml_core.errors import DataError
from cml_core.io import limits

LINE_END = r"\r\r\n|\r\n|\r"
"""Besides a plain line feed. Writing a Windows line end to a text file on Windows doubles its return."""
USUAL_ENCODINGS = ("utf-8", "cp1252")
# More than this is binary, or UTF-16 without its mark.
_MOST_NULS = 0.2
# Western words never have so many accented letters in a row. Those of other scripts would, if misread.
# The patterns are those of Cyrillic and Greek, of Chinese and Korean, and of Japanese.
_OTHER_SCRIPT = re.compile(rb"[\xc0-\xff]{4}|(?:[\xb0-\xf7][\xa1-\xfe]){3}|(?:[\x81-\x83\x88-\x8f].){2}")
_CODE_FENCE = re.compile(rb"\A\s*```\w*$|^```\s*\Z", re.MULTILINE)
_HTML_TAGS = rb"!doctype\s+html|html|head|body|meta|script|title|table|div|h1|a\s+href|!--"
_NOT_DATA = {
    rb"(?i)(<\?xml[^>]*>\s*)?<(%s)(?=[\s>=])" % _HTML_TAGS: (
        "an HTML web page begins, in place of the data. Download the file itself (on GitHub, the Raw link)"
    ),
    rb"version https://git-lfs|(\.\./)*(\.git)?/annex/objects/": (
        "there is a Git LFS or git-annex pointer in place of the data. Fetch the real file (git lfs pull)"
    ),
    rb"(?i)(40[0-4]|429|50[0-4]):? [a-z ]+\s*\Z": (
        "there is a web server's error page in place of the data. Download the file again"
    ),
    rb"(?s)(<\?xml.*)?<(\w+:)?labels\b": "XML begins. It only names the labels: give its ARFF file too",
    rb"<\?xml": "XML begins, in place of the data. If it is a server's error page, download the file again",
}


def plain_text(content: bytes, encodings: Sequence[str] = USUAL_ENCODINGS) -> tuple[bytes, str]:
    """Return the text as UTF-8, and its encoding: the one that it is marked with, or the first that fits."""
    if not content:
        return content, "utf-8"
    names = [codecs.lookup(name).name for name in encodings]
    decoded = UnicodeDammit(content, user_encodings=names)
    encoding = decoded.original_encoding or "utf-8"
    text = (decoded.unicode_markup or "").encode(errors="replace")
    allowed = (*names, decoded.detector.sniffed_encoding)
    fits = encoding in allowed and not decoded.contains_replacement_characters
    is_garbled = encodings == USUAL_ENCODINGS and encoding == "cp1252" and _OTHER_SCRIPT.search(content)
    if not fits or is_garbled or text.count(0) > _MOST_NULS * len(text):
        raise DataError(
            f"This is not text in {' or '.join(names).upper()}. If it is text, name its encoding "
            "(--encoding), such as cp1251 or utf-16-le; if not, save the data as CSV, XLSX or ARFF."
        )
    if b"\r" in text:
        text = re.sub(LINE_END.encode(), b"\n", text)
    if re.match(rb"\s*```", text):  # as copied from a chat or a README
        text = _CODE_FENCE.sub(lambda fence: b"\n" * fence[0].count(b"\n"), text)
    limits.check(text.count(b"\n"), limits.MAX_LINES, f"lines, and {limits.MAX_ROWS:,} rows")
    _check_line_lengths(text)
    return text, encoding


def check_is_data(text: bytes) -> None:
    """Refuse an empty file, and what a failed download leaves in place of the data."""
    first = re.search(rb"[^\0- ]", text)
    if first is None:
        raise DataError("The file is empty: there is no data in it. Save or download it again.")
    for opening, problem in _NOT_DATA.items():
        if re.match(opening, text[first.start() : first.start() + 1000]):
            raise at_line(_line_at(text, first.start()), f"{problem}.")


def lines_of(text: bytes) -> Iterator[bytes]:
    """Yield the lines and report progress, which lets a server give others their turn."""
    stream = io.BytesIO(text)
    while lines := stream.readlines(2**16):
        progress.report(stream.tell() / len(text))
        yield from lines


def _line_at(text: bytes, position: int) -> int:
    return text.count(b"\n", 0, position) + 1


def _check_line_lengths(text: bytes) -> None:
    start = 0
    while len(text) - start > limits.MAX_LINE_BYTES:
        end = text.rfind(b"\n", start, start + limits.MAX_LINE_BYTES + 1)
        if end < 0:
            limit = limits.MAX_LINE_BYTES / 2**20
            raise at_line(_line_at(text, start), f"the line is too long: the limit is {limit:g} MB.")
        start = end + 1
