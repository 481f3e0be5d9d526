import json

import plotly.io


def figures_in(block):
    """The figures that an AppTest, or one of its containers, shows."""
    charts = [part.proto for part in block.get("bidi_component") if part.proto.component_name == "cml_chart"]
    return [plotly.io.from_json(json.loads(chart.json)["figure"]) for chart in charts]
