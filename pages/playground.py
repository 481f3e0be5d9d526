import re

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cml_app.runtime.cache import cached
from cml_app.ui import controls, inside, pickers, playground, sizing, widgets
from cml_app.ui.inside import Fit
from cml_app.ui.text import literal
from cml_core.data import Dataset
from cml_core.data.frames import take_rows
from cml_core.errors import DataError
from cml_core.inference import Tables
from cml_core.inspection._mean_field.survey import opening_row
from cml_core.inspection._playground import Playground, examples, plane, real_rows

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
        choice_place = (
            st.container(horizontal=True, width="content", gap="xsmall") if source == "row" else None
        )
        button_place = st.container(width="content", key="playground-handout")
    stage = st.container()
    if choice_place is None:
        content, arguments = Playground(), ""
        with button_place, controls.popover("Handout", icon=":material/download:"):
            _offer(content)
    else:
        content, arguments = _real_row(choice_place, button_place)
    with stage:
        view = playground.draw(content)
    numbers = _iblr_code(content.plane, view) if view.part == "iblr" else _mean_field_code(view.example)
    widgets.python(
        f"from cml_core import inspection\n{numbers}\n\n"
        "# It shows itself in a notebook, and its save(path) writes a handout.\n"
        f"playground = inspection.playground({arguments})",
        load=source == "row",
    )


def _real_row(choice_place: DeltaGenerator, button_place: DeltaGenerator) -> tuple[Playground, str]:
    """The chosen row under the Mean field page's model, and the arguments for such a playground in Python."""
    split = sizing.current_split()
    if len(split.names) < 2:
        raise DataError("The playground is about pairs of labels, and the data has one.")
    row_place = choice_place.container(width=175, key="playground-row")
    with choice_place, controls.popover("Labels", icon=":material/filter_list:"):
        labels_place = st.container(width=340)
        method = inside.model_picker(inside.WITH_TABLES)
    fit, weight = inside.chosen_fit(split, method), inside.inference_settings(method)["weight"]
    with row_place:
        row = pickers.row_picker(split, default=opening_row(inside.survey(fit).table))
    usual = examples.telling_labels(_tables(fit, row.rows).take([row.position]))
    with labels_place:
        chosen = controls.multiselect(
            "Two to four labels",
            fit.names,
            key="pg.labels",
            default=[fit.names[label] for label in usual],
            max_selections=examples.MOST_LABELS,
        )
    if len(chosen) < 2:
        raise DataError("Choose at least two labels.")
    shown = sorted(map(fit.names.index, chosen))

    with button_place, controls.popover("Handout", icon=":material/download:"):
        own = [] if row.held_out_position is None else [row.position]
        telling = real_rows.telling_rows(_tables(fit, fit.test), shown, weight)
        numbers = controls.multiselect(
            "Rows in the handout",
            split.numbers,
            key="pg.rows",
            default=[split.numbers[position] for position in [*own, *telling]],
            max_selections=real_rows.MOST_ROWS,
            width=_HANDOUT_WIDTH,
            help="At first this row, and those that these labels' tables change most.",
        )
        points = plane.USUAL_POINTS * controls.toggle(
            "Real rows as IBLR's points", key="pg.points", default=True
        )
        if numbers:
            _offer(_on_rows(fit, fit.test, list(map(split.numbers.index, numbers)), shown, weight, points))

    content = _on_rows(fit, row.rows, [row.position], shown, weight, plane.USUAL_POINTS)
    return Playground(examples=content.examples[:1], plane=content.plane), f"data, labels={chosen!r}"


def _tables(fit: Fit, rows: Dataset | pd.DataFrame) -> Tables:
    tables = inside.mean_field(fit, rows).all_tables
    assert tables is not None
    return tables


@cached
def _on_rows(
    fit: Fit, rows: Dataset | pd.DataFrame, positions: list[int], shown: list[int], weight: float, points: int
) -> Playground:
    chosen = rows.take(positions) if isinstance(rows, Dataset) else take_rows(rows, np.array(positions))
    return real_rows.rows_playground(fit.model, fit.train, chosen, shown, weight=weight, points=points)


def _offer(handout: Playground) -> None:
    if controls.is_shown("handout"):
        st.markdown("One HTML file, which opens in any browser without a server.", width=_HANDOUT_WIDTH)
        st.caption(literal(handout.contents), width=_HANDOUT_WIDTH)
        name = re.sub(r"\W+", "-", handout.title.lower()).strip("-")
        widgets.download("Download the handout", handout.html, f"{name}.html", type="primary")


def _mean_field_code(example: examples.Example) -> str:
    tables = examples.restricted(example.tables, example.shown)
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


def _iblr_code(picture: plane.Plane, view: playground.View) -> str:
    near = view.neighbours
    return (
        "import numpy as np\n"
        "from cml_core import make_model\n"
        f"points = np.array({[[float(f'{x:.6g}') for x in axis] for axis in picture.points.T]}).T\n"
        f"labels = np.array({picture.labels.T.tolist()}).T\n"
        f"model = make_model('iblr', n_neighbors={near['k']}, weights={near['weighting']!r}, C={plane.C})\n"
        f"terms = model.fit(points, labels).decision_terms([{near['query']}])  # bias, each label, features"
    )
