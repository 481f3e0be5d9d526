import re
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cml_app.runtime.cache import cached
from cml_app.session.holdout import HoldoutSplit
from cml_app.ui import controls, inside, pickers, playground, sizing, widgets
from cml_app.ui.inside import Fit
from cml_app.ui.text import literal
from cml_core.data import Dataset, take_rows
from cml_core.errors import DataError
from cml_core.inference import Tables
from cml_core.inspection import (
    Plane,
    Playground,
    PlaygroundExample,
    opening_row,
    rows_playground,
    telling_labels,
    telling_rows,
)

DATA_SETTINGS = ("pg.labels", "pg.rows", *playground.EDITS)
_HANDOUT_WIDTH = 440
# The controls keep to one line, since a projector has no height to spare. A row's title says what it is.
_STYLE = """<style>
.st-key-playground-row label { display: none; }
div:has(> .st-key-playground-handout) { margin-left: auto; }
</style>"""


def show() -> None:
    st.html(_STYLE)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        sources = {"examples": "Made-up examples", "row": "A row of the data"}
        source = controls.segments("Start from", sources, key="pg.source", label_visibility="collapsed")
        choice_place = st.container(horizontal=True, width="content", gap="xsmall")
        button_place = st.container(width="content", key="playground-handout")
    if source == "row":
        view, content, arguments = _real_row(choice_place, button_place)
    else:
        content = Playground()
        view = playground.draw(content)
        arguments = ""
        with button_place, controls.popover("Handout", icon=":material/download:"):
            _offer(content, view.opening)
    numbers = _iblr_code(content.plane, view) if view.part == "iblr" else _mean_field_code(view.example)
    widgets.python(
        f"from cml_core import inspection\n{numbers}\n\n"
        "# It shows itself in a notebook, and its save(path) writes a handout.\n"
        f"playground = inspection.playground({arguments})",
        load=source == "row",
    )


def _real_row(
    choice_place: DeltaGenerator, button_place: DeltaGenerator
) -> tuple[playground.View, Playground, str]:
    """Draw the chosen row under the Mean field page's model. Also return the arguments for it in Python."""
    stage = st.container()
    split = sizing.current_split()
    if len(split.names) < 2:
        raise DataError("The playground is about pairs of labels, and the data has one.")
    row_place = choice_place.container(width=175, key="playground-row")
    with choice_place, controls.popover("Labels", icon=":material/filter_list:"):
        labels_place = st.container(width=340)
        method = inside.model_picker(inside.WITH_TABLES)
    fit = inside.chosen_fit(split, method)
    weight = inside.inference_settings(method)["weight"]
    with row_place:
        row = pickers.row_picker(split, default=opening_row(inside.survey(fit).table))
    usual = telling_labels(_tables(fit, row.rows).take([row.position]))
    with labels_place:
        chosen = controls.multiselect(
            "Two to four labels",
            fit.names,
            key="pg.labels",
            default=[fit.names[label] for label in usual],
            max_selections=Playground.MOST_LABELS,
        )
    if len(chosen) < 2:
        raise DataError("Choose at least two labels.")
    shown = sorted(map(fit.names.index, chosen))
    own = _on_rows(fit, row.rows, [row.position], shown, weight, True)
    content = Playground(examples=own.examples[:1], plane=own.plane)
    with stage:
        view = playground.draw(content)

    with button_place, controls.popover("Handout", icon=":material/download:"):
        has_points = controls.toggle("Real rows as IBLR's points", key="pg.points", default=True)
        if row.held_out_position is None:
            handout = _on_rows(fit, row.rows, [row.position], shown, weight, has_points)
        else:
            others = _other_rows(split, row.position, telling_rows(_tables(fit, fit.test), shown, weight))
            handout = _on_rows(fit, fit.test, [row.position, *others], shown, weight, has_points)
        # A dragged query belongs to the real points.
        _offer(handout, view.opening if has_points else view.opening | {"neighbours": None})
    return view, content, f"data, labels={chosen!r}"


def _other_rows(split: HoldoutSplit, own: int, usual: list[int]) -> list[int]:
    """Ask which held-out rows join the one at position `own`, and return their positions."""
    numbers = controls.multiselect(
        "Further rows",
        split.numbers,
        key="pg.rows",
        default=[split.numbers[position] for position in usual if position != own],
        max_selections=Playground.MOST_ROWS - 1,
        width=_HANDOUT_WIDTH,
        help="At first, those that these labels' tables change most.",
    )
    return [position for position in map(split.numbers.index, numbers) if position != own]


def _tables(fit: Fit, rows: Dataset | pd.DataFrame) -> Tables:
    tables = inside.mean_field(fit, rows).all_tables
    assert tables is not None
    return tables


@cached
def _on_rows(
    fit: Fit,
    rows: Dataset | pd.DataFrame,
    positions: list[int],
    shown: list[int],
    weight: float,
    has_points: bool,
) -> Playground:
    chosen = rows.take(positions) if isinstance(rows, Dataset) else take_rows(rows, np.array(positions))
    made = partial(rows_playground, fit.model, fit.train, chosen, shown, weight=weight)
    return made() if has_points else made(points=0)


def _offer(handout: Playground, view: dict[str, Any]) -> None:
    if controls.is_shown("handout"):
        st.markdown(
            "One HTML file, which needs no server. It opens on what you see now.", width=_HANDOUT_WIDTH
        )
        st.caption(literal(handout.contents), width=_HANDOUT_WIDTH)
        name = re.sub(r"\W+", "-", handout.title.lower()).strip("-")
        widgets.download(
            "Download the handout", replace(handout, view=view).html, f"{name}.html", type="primary"
        )


def _mean_field_code(example: PlaygroundExample) -> str:
    tables = example.shown_tables
    cells = ",\n".join(
        f"    {[[float(f'{p:.6g}') for p in line] for line in table]}" for table in tables.joint[0]
    )
    return (
        "import numpy as np\n"
        "from cml_core.inference import MeanField, Tables\n"
        f"own = np.array({[float(f'{p:.12g}') for p in tables.unary[0]]})\n"
        f"pairs = np.array({tables.pairs.tolist()}, int).reshape(-1, 2)\n"
        f"cells = np.array([\n{cells}\n])\n"
        "tables = Tables(own[None], pairs, cells.reshape(1, -1, 2, 2))\n"
        f"robust = MeanField(tables, {example.weight}, 'composite').run(start={example.start}).marginals\n"
        f"kl = MeanField(tables, {example.weight}, 'kl').run(start={example.start}).marginals"
    )


def _iblr_code(picture: Plane, view: playground.View) -> str:
    near = view.neighbours
    return (
        "import numpy as np\n"
        "from cml_core import make_model\n"
        f"points = np.array({[[float(f'{x:.6g}') for x in axis] for axis in picture.points.T]}).T\n"
        f"labels = np.array({picture.labels.T.tolist()}).T\n"
        f"model = make_model('iblr', n_neighbors={near['k']}, weights={near['weighting']!r}, C={picture.C})\n"
        f"terms = model.fit(points, labels).decision_terms([{near['query']}])  # bias, each label, features"
    )
