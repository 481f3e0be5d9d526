import plotly.io


def figures_in(block):
    """The figures that an AppTest, or one of its containers, shows."""
    return [plotly.io.from_json(chart.proto.spec) for chart in block.get("plotly_chart")]
