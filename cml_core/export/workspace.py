"""The workspace file."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Origin:
    """What a data set was read from, so that it can be read again with other options."""

    files: dict[str, bytes]
    options: dict[str, Any] = field(default_factory=dict)
    """JSON values."""
    test: dict[str, bytes] | None = None
