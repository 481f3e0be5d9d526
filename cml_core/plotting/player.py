"""Play, pause, step and a slider for a figure's frames. They run in the browser, with no server."""

from collections.abc import Sequence

from cml_core.plotting.marks import Spec
from cml_core.plotting.theme import GRID, INK, MUTED, POSITIVE

# Plotly paints a button under the pointer white, so the text must be legible on that in either theme.
_BUTTONS = {"bgcolor": "#e9edf2", "bordercolor": MUTED, "font": {"color": "#1d2733", "size": 13}}
ABOVE = 74
"""Pixels from the panel up to the controls, for a legend and a caption."""
_TOP = {"y": 1, "yanchor": "bottom", "xanchor": "left"}


def _go_to(frames: list[str | None] | None, milliseconds: int = 0) -> Spec:
    options = {
        "mode": "immediate",
        "fromcurrent": frames is None,
        "frame": {"duration": milliseconds, "redraw": True},
        "transition": {"duration": 0},
    }
    return {"method": "animate", "args": [frames, options]}


def buttons(current: int, count: int, milliseconds: int) -> list[Spec]:
    """Make one frame's buttons. Plotly has no "next frame", so each frame's name its neighbours."""
    actions = {
        "Play": _go_to(None, milliseconds),
        "Pause": _go_to([None]),
        "Back": _go_to([str(max(current - 1, 0))]),
        "Step": _go_to([str((current + 1) % count)]),
    }
    listed = [{"label": label, **action} for label, action in actions.items()]
    place = {"x": 0, "pad": {"b": ABOVE}, "direction": "right", **_TOP}
    return [{"type": "buttons", "showactive": False, "buttons": listed, **place, **_BUTTONS}]


def slider(titles: Sequence[str], current: int) -> list[Spec]:
    """Make a slider over frames named "0", "1", ..."""
    steps = [{"label": title, **_go_to([str(number)])} for number, title in enumerate(titles)]
    look = {"bgcolor": GRID, "activebgcolor": POSITIVE, "bordercolor": INK, "ticklen": 0, "minorticklen": 0}
    silent = {"currentvalue": {"visible": False}, "font": {"size": 1, "color": "rgba(0,0,0,0)"}}
    place = {"x": 0, "len": 1, "pad": {"l": 250, "b": ABOVE - 6}, **_TOP}
    return [{"steps": steps, "active": current, "transition": {"duration": 0}, **place, **look, **silent}]
