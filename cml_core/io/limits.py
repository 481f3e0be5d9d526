"""How much a file may hold. Each limit is checked before the memory it guards is taken."""

from cml_core.errors import DataError

MAX_BYTES = 256 * 2**20
MAX_LINE_BYTES = 16 * 2**20
MAX_ROWS = 1_000_000
MAX_LINES = 3_000_000
MAX_COLUMNS = 100_000
# The zeros that a sparse file leaves out are not stored, so they do not count.
MAX_CELLS = 100_000_000
# A table's cells are all held as text before they become numbers.
MAX_TEXT_CELLS = 50_000_000
MAX_SHEET_CELLS = 30_000_000
MAX_JSON_CONTAINERS = 10_000_000
MAX_LABEL_CELLS = 200_000_000
MAX_ARCHIVE_FILES = 1_000
MAX_XML_BYTES = 16 * 2**20
MAX_XML_DEPTH = 100


def check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise DataError(f"It is too large: the limit is {limit:,} {what}. Use a smaller part of the data.")


def check_bytes(count: int, limit: int) -> None:
    if count > limit:
        size = f"{limit / 2**20:g} MB after unpacking"
        raise DataError(f"It is too large: the limit is {size}. Use a smaller part of the data.")
