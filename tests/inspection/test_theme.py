import html

import numpy as np
import plotly.graph_objects as go
import pytest

from cml_core.plotting import theme


@pytest.mark.parametrize(
    "name", ["Class-12-786_07 " * 5, "音楽" * 30, "x" * 70, "<b>a&b</b> $x$ %{y} " * 3, "12"]
)
def test_wrapping_loses_nothing_and_leaves_no_markup(name):
    lines = theme.wrapped(name, 20).split("<br>")
    assert "".join(map(html.unescape, lines)) == name
    assert all(theme.text_width(html.unescape(line)) <= 20 for line in lines)
    assert not any(mark in line for line in lines for mark in ("<", "$", "%{"))


def test_a_heatmap_is_centred_on_zero_and_each_cell_reports_its_place():
    figure = theme.add_heatmap(go.Figure(), [[np.nan, 0.2, -3.0], [1, 0, 0]], "ab", "xyz", unit="u")
    assert (figure.layout.coloraxis.cmin, figure.layout.coloraxis.cmax) == (-3, 3)
    targets = figure.data[1]
    assert [list(cell) for cell in targets.customdata] == np.column_stack([targets.y, targets.x]).tolist()
    assert len(targets.customdata) == 6
