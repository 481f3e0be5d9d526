"""The playground's content, its script and style, and all three as one HTML file."""

import html
import json
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from cml_core.files import write_atomically
from cml_core.inspection._playground.examples import PRESETS, Example
from cml_core.inspection._playground.plane import Plane, simulated_plane

_WEB = Path(__file__).parent / "web"
_IMPORT = re.compile(r'^import [^;]*"\./(\w+\.js)";\n', re.MULTILINE)
_NO_DATA = "This file holds no real data: its tables are made up, and its points are simulated."


@cache
def script() -> str:
    """The JavaScript modules joined into one, since neither Streamlit nor a single file can serve several."""
    sources: dict[str, str] = {}

    def add(name: str) -> None:
        source = _read(name)
        for needed in _IMPORT.findall(source):
            add(needed)
        sources.setdefault(name, _IMPORT.sub("", source))

    add("playground.js")
    return "\n".join(sources.values())


def style() -> str:
    return _read("playground.css")


def _read(name: str) -> str:
    return (_WEB / name).read_text(encoding="utf-8")


@dataclass(frozen=True, repr=False)
class Playground:
    """Mean field and IBLR to drag by hand. It runs in a notebook, or from the file that `save` writes."""

    title: str = "Playground"
    examples: tuple[Example, ...] = PRESETS
    plane: Plane = field(default_factory=simulated_plane)
    contents: str = _NO_DATA
    """What data the file holds, in words."""
    about: str = ""
    """The data's own description."""

    def as_json(self) -> dict[str, object]:
        return {"examples": [example.as_json() for example in self.examples], "plane": self.plane.as_json()}

    def html(self) -> str:
        """One page that needs no server and no network."""
        parts = {
            "title": html.escape(self.title),
            "contents": html.escape(self.contents),
            "about": html.escape(self.about),
            "style": style(),
            "script": script(),
            # No name can then end the script element.
            "json": json.dumps(self.as_json(), allow_nan=False).replace("<", "\\u003c"),
        }
        return re.sub(r"\{\{(\w+)\}\}", lambda slot: parts[slot[1]], _read("handout.html"))

    def save(self, path: str | Path) -> None:
        """Write `html()` to a file."""
        write_atomically(path, self.html())

    def __repr__(self) -> str:
        return f"<Playground: {self.contents}>"

    def _repr_html_(self) -> str:
        page, size = html.escape(self.html()), "width: 100%; height: 760px; border: 0"
        return f'<iframe sandbox="allow-scripts" srcdoc="{page}" style="{size}"></iframe>'
