import copy
import html
import pickle

import numpy as np
import plotly.graph_objects as go
import plotly.io
import pytest
from hypothesis import given, settings, strategies

from cml_core.plotting import Panel, assemble, grid, heatmap, names_down, note, spec_of, theme, upright
from cml_core.wording import short_names, spans


@pytest.mark.parametrize(
    "name", ["Class-12-786_07 " * 5, "音楽" * 30, "x" * 70, "<b>a&b</b> $x$ %{y} " * 3, "12"]
)
def test_wrapping_loses_nothing_and_leaves_no_markup(name):
    lines = theme.wrapped(name, 20).split("<br>")
    assert "".join(map(html.unescape, lines)) == name
    assert all(theme.text_width(html.unescape(line)) <= 20 for line in lines)
    assert not any(mark in line for line in lines for mark in ("<", "$", "%{"))


def test_a_heatmap_is_centred_on_zero_and_each_cell_reports_its_place():
    figure = assemble(heatmap([[np.nan, 0.2, -3.0], [1, 0, 0]], "ab", "xyz", unit="u"))
    assert (figure.layout.coloraxis.cmin, figure.layout.coloraxis.cmax) == (-3, 3)
    targets = figure.data[1]
    assert [list(cell) for cell in targets.customdata] == np.column_stack([targets.y, targets.x]).tolist()
    assert len(targets.customdata) == 6


def test_a_figure_grows_with_its_rows_and_their_names():
    def size(names):
        layout = assemble(Panel([], {"yaxis": names_down(names)})).layout
        return np.array([layout.meta["min_width"], layout.height])

    few = size(list("abc"))
    assert size(range(60))[1] > 60 * 14 > few[1]
    assert (size([letter + " long name" * 7 for letter in "abc"]) > few).all()


@pytest.mark.parametrize(
    "use",
    [
        copy.deepcopy,
        go.Figure,
        lambda figure: pickle.loads(pickle.dumps(figure)),
        lambda figure: plotly.io.from_json(figure.to_json()),
        lambda figure: figure.update_layout(title="Mine"),
    ],
)
def test_a_figure_is_whole_however_it_is_first_used(use):
    figure = assemble(Panel([{"type": "bar", "y": [1, 2]}], {}))
    used = use(figure)
    assert (list(used.data[0].y), used.layout.height) == ([1, 2], spec_of(figure)["layout"]["height"])
    assert not hasattr(figure, "anything_else")


def test_a_figure_takes_plotlys_shorthand_for_titles():
    figure = assemble(Panel([{"type": "bar", "y": [1, 2]}], {}))
    layout = figure.update_layout(title="Mine", xaxis_title="Years").to_dict()["layout"]
    assert (layout["title"], layout["xaxis"]["title"]["text"]) == ({"text": "Mine"}, "Years")


def test_a_grid_moves_each_panels_marks_to_its_own_axes():
    panel = Panel([{"type": "bar", "y": [1]}], {"shapes": [upright(0)], "annotations": [note("a", 0, 0)]})
    figure = go.Figure(assemble(grid([panel] * 4, columns=2, share_y=True)).to_dict())  # which checks it
    assert [trace.xaxis for trace in figure.data] == ["x", "x2", "x3", "x4"]
    assert (figure.layout.shapes[3].xref, figure.layout.annotations[2].yref) == ("x4", "y3 domain")
    assert (
        figure.layout.yaxis4.matches == "y3"
        and figure.layout.yaxis3.domain[1] < figure.layout.yaxis.domain[0]
    )


@settings(derandomize=True, max_examples=60)
@given(
    strategies.lists(strategies.text("ab ", max_size=60), unique=True, max_size=6), strategies.integers(0, 50)
)
def test_short_names_stay_distinct(endings, shared):
    assert len(set(short_names(["q" * shared + ending for ending in endings]))) == len(endings)


def test_names_that_differ_in_the_middle_keep_that_part():
    names = [
        f"In the last year, how often have you had {what} for more than a week?"
        for what in ("pain", "a cough")
    ]
    pain, cough = short_names(names)
    assert "pain" in pain and "a cough" in cough and max(len(pain), len(cough)) <= 36


@pytest.mark.parametrize(
    ("ranges", "written"),
    [
        ([(-2.936, -0.797), (-0.79, -0.01), (0.0, 3.2)], ["−2.9 to −0.8", "−0.8 to 0", "0 to 3.2"]),
        ([(18, 34), (35, 80)], ["18 to 34", "35 to 80"]),
        ([(0, 0), (0.001, 0.002), (5, 900)], ["0", "0.001 to 0.002", "5 to 900"]),
        ([(0.25, 0.25)], ["0.25"]),
    ],
)
def test_bins_are_written_with_true_minus_signs_and_stay_apart(ranges, written):
    assert spans(ranges) == written
