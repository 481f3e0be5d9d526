"""The pages, in the order and the groups of the menu.

Each has a file of its name in pages/, with `show()`. It may also have `DATA_SETTINGS`, its settings that
mean nothing on other data, and `warm(data)`, which computes what it opens with on a sample.
"""

import sys
import threading
from dataclasses import dataclass
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

import streamlit as st

_PACKAGE = Path(__file__).parent
# A wheel carries app.py and the pages inside the package; a checkout has them beside it.
SITE = _PACKAGE / "_site" if (_PACKAGE / "_site").is_dir() else _PACKAGE.parent


@dataclass(frozen=True)
class PageInfo:
    title: str
    group: str
    icon: str
    question: str
    sample: str | None = "hobbies"
    """The data that the page opens with if none has been used yet."""
    listed: bool = True
    """False for a lesson's own page, which is not in the menu and brings its own data."""


_LEARN = "Learn"
_DATA = "Your data"
_INSIDE = "Inside a model"
PAGES = {
    "start": PageInfo("Start and lessons", _LEARN, "school", "", None),
    "playground": PageInfo(
        "Playground", _LEARN, "drag_pan", "Drag a probability, and watch inference answer."
    ),
    "sandbox": PageInfo("Sandbox", _LEARN, "tune", "Plant a dependence, and see if it is found.", "sandbox"),
    "methods": PageInfo("Methods", _LEARN, "schema", "Which small problems does each method solve?"),
    "papers": PageInfo("Papers", _LEARN, "menu_book", "Do the two papers' results hold here?", None),
    "decoders": PageInfo(
        "Two decoders", _LEARN, "alt_route", "Each label by itself, or the likeliest set?", None, listed=False
    ),
    "data": PageInfo("Data", _DATA, "table", "What is in the data, and how are its labels spread?"),
    "dependencies": PageInfo("Dependencies", _DATA, "hub", "Which labels go together, and why?"),
    "review": PageInfo("Review labels", _DATA, "fact_check", "Which labels are most likely wrong?"),
    "compare": PageInfo("Compare", _DATA, "leaderboard", "Which method predicts best, on the same splits?"),
    "predict": PageInfo("Predict", _DATA, "label", "Which labels do new rows have?"),
    "joint_tables": PageInfo(
        "Joint tables", _INSIDE, "grid_view", "What does the model expect of two labels together?"
    ),
    "mean_field": PageInfo(
        "Mean field", _INSIDE, "timeline", "How do the pairs' opinions become one prediction?", "digits"
    ),
    "label_influence": PageInfo(
        "Label influence",
        _INSIDE,
        "conversion_path",
        "Which labels among a row's neighbours count as evidence?",
        "yeast",
    ),
}


_loading = threading.RLock()


def module(name: str) -> ModuleType:
    """Load a page's file by its path, since a wheel does not install `pages` as a package."""
    with _loading:
        return _load(name)


@cache
def _load(name: str) -> ModuleType:
    spec = spec_from_file_location(f"cml_pages.{name}", SITE / "pages" / f"{name}.py")
    assert spec and spec.loader
    loaded = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(loaded)
    return loaded


def data_settings() -> list[str]:
    return [key for name in PAGES for key in getattr(module(name), "DATA_SETTINGS", ())]


def page(name: str) -> "st.Page":
    """Make the page for `st.page_link` and `st.switch_page`."""
    info = PAGES[name]
    icon = f":material/{info.icon}:"
    return st.Page(
        SITE / "pages" / f"{name}.py",
        title=info.title,
        icon=icon,
        default=name == "start",
        visibility="visible" if info.listed else "hidden",
    )


def menu() -> dict[str, list["st.Page"]]:
    groups: dict[str, list[st.Page]] = {}
    for name, info in PAGES.items():
        groups.setdefault(info.group, []).append(page(name))
    return groups
