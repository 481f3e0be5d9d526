"""The playground as a component. What is dragged in it becomes settings, so that a link can open it."""

import zlib
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from cml_app import navigation
from cml_app.session import url_state
from cml_app.ui import controls
from cml_core.inference import Tables
from cml_core.inspection import Plane, Playground, PlaygroundExample

EDITS = ("pg.tables", "pg.neighbours")
_PARTS = ("mean_field", "iblr")
_WEIGHTINGS = ("uniform", "distance")
_MOST_WEIGHT = 100
_FRAME = '<div class="playground"></div>'
# On a phone the results stay in sight below the app's header. A lesson hides the choices that it has made.
_STYLE = """
.playground { --header-height: 3.75rem; }
[data-hidden~="pg.part"] .top, [data-hidden~="pg.example"] .toolbar { display: none; }
"""


@dataclass(frozen=True)
class View:
    """What the visitor sees, with their changes."""

    part: str
    example: PlaygroundExample
    neighbours: dict[str, Any]
    opening: dict[str, Any]
    """The same, as a `Playground`'s view."""


@dataclass
class _Mounted:
    """The browser starts afresh when `opening` changes, which its own changes must not cause."""

    opening: int = 0
    content: object = None
    settings: object = None


def open_button() -> None:
    """Offer, on a page that shows one row's tables, the way to that row in the playground."""
    help = "Drag this row's probabilities by hand. It opens with undamaged tables, and at most four labels."
    if controls.is_shown("open-playground") and st.button(
        "Open in the Playground",
        key="open-playground",
        type="tertiary",
        icon=":material/drag_pan:",
        help=help,
    ):
        url_state.forget([*EDITS, "pg.labels", "pg.part"])
        url_state.put("pg.source", "row")
        url_state.put("row", url_state.get("row"))  # as the visitor's choice, so that it carries over
        st.switch_page(navigation.page("playground"))


def draw(content: Playground) -> View:
    examples = {example.key: example for example in content.examples}
    part = url_state.read_choice("pg.part", _PARTS)
    example = examples[url_state.read_choice("pg.example", examples)]
    mounted = st.session_state.setdefault("_playground", _Mounted())
    as_json = content.as_json()
    if mounted.content != as_json and mounted.settings == _settings():
        url_state.forget(EDITS)  # they would hide another model's tables for the same row
    edited = _edited_example(example)
    neighbours = _edited_neighbours(example, content.plane)
    tables = edited and edited.as_json()["tables"]
    view = {"part": part, "example": example.key, "tables": tables, "neighbours": neighbours}
    if (mounted.content, mounted.settings) != (as_json, _settings()):
        mounted.opening = mounted.opening + 1
        mounted.content = as_json
        mounted.settings = _settings()

    def remember() -> None:
        if changed := st.session_state["playground"].get("view"):
            _store(changed, content)
            mounted.settings = _settings()

    hidden = [key for key in ("pg.part", "pg.example") if not controls.is_shown(key)]
    component = st.components.v2.component(
        "playground", html=_FRAME, css=Playground.style() + _STYLE, js=_script()
    )
    component(
        key="playground",
        data={"opening": mounted.opening, "content": as_json, "view": view, "hidden": hidden},
        on_view_change=remember,
    )
    untouched = content.plane.settings | ({"query": example.query} if example.query else {})
    return View(part, edited or example, neighbours or untouched, view)


@cache
def _script() -> str:
    component = Path(__file__).parents[1] / "assets" / "playground_component.js"
    return Playground.script() + component.read_text("utf-8")


def _settings() -> list[str | None]:
    return [url_state.get(key) for key in ("pg.part", "pg.example", *EDITS)]


def _store(view: dict[str, Any], content: Playground) -> None:
    example = next((one for one in content.examples if one.key == view["example"]), content.examples[0])
    url_state.put("pg.part", None if view["part"] == _PARTS[0] else view["part"])
    url_state.put("pg.example", None if example is content.examples[0] else example.key)
    url_state.forget(EDITS)
    if tables := view["tables"]:
        shown = [label in tables["shown"] for label in range(len(example.names))]
        cells = [cell for pair in tables["pairs"] for cell in pair["cells"]]
        start = tables["start"] or ()
        _put_numbers("pg.tables", example, [tables["weight"], *shown, *tables["own"], *cells, *start])
    if near := view["neighbours"]:
        _put_numbers(
            "pg.neighbours", example, [near["k"], _WEIGHTINGS.index(near["weighting"]), *near["query"]]
        )


def _stamp(example: PlaygroundExample) -> str:
    """Identify the row and labels that changes belong to. They lapse when any page chooses another."""
    return f"{zlib.crc32(repr((example.key, example.names)).encode()):08x}"


def _put_numbers(key: str, example: PlaygroundExample, numbers: list[float]) -> None:
    url_state.put(key, "_".join([_stamp(example), *(f"{number:.12g}" for number in numbers)]))


def _read_numbers(key: str, example: PlaygroundExample) -> np.ndarray:
    stamp, *numbers = (url_state.get(key) or "").split("_")
    try:
        return np.array(numbers if stamp == _stamp(example) else [], float)
    except ValueError:
        return np.empty(0)


def _edited_example(example: PlaygroundExample) -> PlaygroundExample | None:
    numbers = _read_numbers("pg.tables", example)
    count = len(example.names)
    joint = example.tables.joint
    weight, shown, own, cells, start = np.split(numbers, np.cumsum([1, count, count, joint.size]))
    if not (
        (len(own), len(cells)) == (count, joint.size)
        and 0 <= weight[0] <= _MOST_WEIGHT
        and ((numbers[1:] >= 0) & (numbers[1:] <= 1)).all()
        and np.allclose(cells.reshape(-1, 4).sum(axis=1), 1, atol=1e-3)
        and np.count_nonzero(shown) >= 2
        and len(start) in (0, np.count_nonzero(shown))
    ):
        return None
    tables = Tables(own[None], example.tables.pairs, cells.reshape(joint.shape))
    labels = np.flatnonzero(shown).tolist()
    return replace(
        example, tables=tables, weight=float(weight[0]), shown=labels, start=start.tolist() or None
    )


def _edited_neighbours(example: PlaygroundExample, plane: Plane) -> dict[str, Any] | None:
    match _read_numbers("pg.neighbours", example).tolist():
        case [k, weighting, x, y] if (
            1 <= k <= plane.most_neighbours and weighting in (0, 1) and plane.holds([x, y])
        ):
            return {"query": [x, y], "k": int(k), "weighting": _WEIGHTINGS[int(weighting)]}
    return None
