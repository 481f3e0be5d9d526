"""The playground's content, its script and style, and all three as one HTML file."""

import html
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import jinja2

from cml_core.files import write_atomically
from cml_core.inspection._playground.examples import MOST_LABELS, PRESETS, PlaygroundExample
from cml_core.inspection._playground.plane import Plane, simulated_plane

_WEB = Path(__file__).parent / "web"
_IMPORT = re.compile(r'^import [^;]*"\./(\w+\.js)";\n', re.MULTILINE)
_NO_DATA = "This file holds no real data: its tables are made up, and its points are simulated."


@cache
def _script() -> str:
    sources: dict[str, str] = {}

    def add(name: str) -> None:
        source = _read(name)
        for needed in _IMPORT.findall(source):
            add(needed)
        sources.setdefault(name, _IMPORT.sub("", source))

    add("playground.js")
    return "\n".join(sources.values())


def _read(name: str) -> str:
    return (_WEB / name).read_text(encoding="utf-8")


@dataclass(frozen=True, eq=False, repr=False)
class Playground:
    """Mean field and IBLR to drag by hand. It runs in a notebook, or from the file that `save` writes."""

    title: str = "Playground"
    examples: tuple[PlaygroundExample, ...] = PRESETS
    plane: Plane = field(default_factory=simulated_plane)
    contents: str = _NO_DATA
    """What data the file holds, in words."""
    about: str = ""
    """The data's own description."""
    view: dict[str, Any] = field(default_factory=dict)
    """What it opens on: the `part`, the `example`, and any changed `tables` or `neighbours`."""

    MOST_LABELS: ClassVar[int] = MOST_LABELS
    MOST_ROWS: ClassVar[int] = 20

    def as_json(self) -> dict[str, object]:
        return {"examples": [example.as_json() for example in self.examples], "plane": self.plane.as_json()}

    @staticmethod
    def script() -> str:
        """Join the JavaScript modules into one, since neither Streamlit nor a file can serve several."""
        return _script()

    @staticmethod
    def style() -> str:
        return _read("playground.css")

    def html(self) -> str:
        """Write one page that needs no server and no network."""
        return jinja2.Template(_read("handout.html"), autoescape=True).render(playground=self)

    def save(self, path: str | Path) -> None:
        """Write `html()` to a file."""
        write_atomically(path, self.html())

    def __repr__(self) -> str:
        return f"<Playground: {self.contents}>"

    def _repr_html_(self) -> str:
        page = html.escape(self.html())
        size = "width: 100%; height: 760px; border: 0"
        return f'<iframe sandbox="allow-scripts" srcdoc="{page}" style="{size}"></iframe>'
