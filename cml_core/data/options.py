"""What a user can say about how a file is to be read."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from cml_core.data.messages import shown
from cml_core.data.roles import check_roles
from cml_core.errors import SettingError


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `load_dataset`, which describes them, as plain JSON values."""

    labels: list[str] | str | None = None
    tags: list[str] | str | None = None
    roles: dict[str, str] = field(default_factory=dict)
    header: bool = True
    tag_separator: str | None = None
    unknown: list[str] = field(default_factory=list)
    positive: list[str] = field(default_factory=list)
    negative: list[str] = field(default_factory=list)
    blank: str | None = None
    encoding: str | None = None
    partial: bool = True
    embed: str | None = None
    rename: dict[str, str | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        tags = _texts(self.tags)
        plain = {
            "labels": self.labels if isinstance(self.labels, str | None) else _texts(self.labels),
            "tags": tags if len(tags) > 1 else next(iter(tags), None),
            "rename": {str(old): str(new or "").strip() or None for old, new in (self.rename or {}).items()},
            "roles": {str(name): str(role) for name, role in (self.roles or {}).items()},
            **{name: _texts(getattr(self, name)) for name in ("unknown", "positive", "negative")},
        }
        for name, value in plain.items():
            object.__setattr__(self, name, value)
        self._check()

    def _check(self) -> None:
        check_roles(self.roles)
        if self.blank not in (None, "no", "unknown"):
            raise SettingError(f"An empty label cell means no or unknown, not {shown(self.blank)}.")
        if self.tag_separator == "":
            raise SettingError("The separator of tags is empty. For a space, put one in quotes.")
        meant = [*set(self.unknown), *set(self.positive), *set(self.negative)]
        if twice := [value for value in meant if meant.count(value) > 1]:
            raise SettingError(f"The label value {shown(twice[0])} is given two meanings.")
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise SettingError(
                f"There is no encoding {shown(self.encoding)}. Use a name such as cp1251, shift_jis or gbk."
            ) from None

    @property
    def tag_columns(self) -> list[str]:
        return _texts(self.tags)

    def keywords(self) -> dict[str, Any]:
        """Return the options that are not at their defaults."""
        defaults = asdict(ReadOptions())
        return {name: value for name, value in asdict(self).items() if value != defaults[name]}


def _texts(values: Any) -> list[str]:
    """List the values as text. One value may stand for a list of it."""
    if values is None:
        return []
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [str(values)]
    return [str(value) for value in values]
