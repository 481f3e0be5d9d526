"""The parts that every page is made of, so that all pages look and behave alike.

Sentences, reading lines and errors are Markdown: pass users' names through `cml_app.ui.text`.
"""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from plotly.io.json import to_json_plotly

from cml_app.session import datasets, url_state
from cml_app.ui import chart_files, controls
from cml_app.ui.text import literal, name_controls
from cml_core.data import densify
from cml_core.errors import DataError, SettingError
from cml_core.export import TableFormat, count_marks, table_bytes, too_much_for_a_sheet
from cml_core.plotting import spec_of
from cml_core.wording import count, short_names

if TYPE_CHECKING:  # it loads scikit-learn, for which the Start page's chart must not wait
    from cml_app.session.holdout import HoldoutSplit

_MOST_ROWS_SHOWN = 2000
_FORMAT_TITLES = {
    TableFormat.CSV: "CSV",
    TableFormat.XLSX: "Excel (XLSX)",
    TableFormat.JSONL: "JSON lines",
    TableFormat.PARQUET: "Parquet",
}
_chart = st.components.v2.component(
    "cml_chart",
    html='<div class="chart" role="img"></div>',
    js=(chart_files.OWN / "component.js").read_text(encoding="utf-8"),
    isolate_styles=False,
)


def sentence(markdown: str, *, key: str = "main") -> None:
    """Show what the result says, in words computed from it."""
    with st.container(key=f"sentence-{key}"):
        st.markdown(markdown)


def chart(
    figure: go.Figure, *, key: str, reading: str, on_click: Callable[[Any], None] | None = None
) -> None:
    """Show a figure, a line on how to read it, and its downloads. `key` also names the saved file.

    `on_click` gets the `customdata` of the clicked point, before the page runs again.
    """
    widget = f"chart-{key}"

    def report_click() -> None:
        if on_click and (click := st.session_state[widget].get("click")):
            on_click(click["point"])

    spec = spec_of(figure)
    data = {
        "figure": to_json_plotly(spec),
        "height": spec["layout"]["height"],
        "description": re.sub(r"\\(.)|\*", r"\1", reading),
        "clickable": on_click is not None,
        "folder": chart_files.FOLDER,
    }
    with st.container(key=f"figure-{key}", gap="xxsmall"):
        _chart(key=widget, data=data, on_click_change=report_click)
        with st.container(horizontal=True, horizontal_alignment="right", gap="xsmall", key=f"reading-{key}"):
            st.caption(reading, width="stretch")
            buttons = (
                f'<button data-save="{kind}" data-name="{html.escape(key)}">{kind.upper()}</button>'
                for kind in ("svg", "png")
            )
            st.html(f'<span class="save-figure">Save {"".join(buttons)}</span>', width="content")


def table(frame: pd.DataFrame, *, key: str, index: bool = False, **extra: Any) -> Any:
    """Show a table, and its download under the name `key`. Other keywords go to `st.dataframe`."""
    shown = densify(frame.head(_MOST_ROWS_SHOWN)).set_axis(frame.index[:_MOST_ROWS_SHOWN])
    for name, moments in shown.select_dtypes("datetime").items():
        if moments.equals(moments.dt.normalize()):
            shown[name] = moments.dt.date
    if short := _short_label_names():
        shown = _with_short_names(shown, short)
        headings = {name: st.column_config.Column(title, help=literal(name)) for name, title in short.items()}
        extra["column_config"] = headings | extra.get("column_config", {})
    with st.container(gap="xxsmall", key=f"with-download-{key}"):
        selection = st.dataframe(
            shown, key=f"table-{key}", hide_index=not index, **{"placeholder": "–", **extra}
        )
        with st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
            if len(shown) < len(frame):
                st.caption(f"The first {len(shown):,} of {len(frame):,} rows. The download has them all.")
            table_download("Download", frame, key, index=index)
    return selection


def label_column(title: str, names: Iterable[str]) -> Any:
    """Make a table's column wide enough for each of these labels' names, as they are shown.

    Left to itself, a column cuts off its few longest cells, and keeps its width when the data changes.
    """
    shown = [name.replace("…", "..") for name in short_names(list(names))]
    longest = max(len(text) if text.isascii() else 2 * len(text) for text in [title, *shown])
    return st.column_config.TextColumn(title, width=min(24 + 7 * longest, 700))


def table_download(label: str, frame: pd.DataFrame, name: str, *, index: bool = False, **extra: Any) -> None:
    """Offer a table in every format, as `name` with its ending. Other keywords go to the popover."""
    forms = list(_FORMAT_TITLES)
    with st.popover(label, **{"type": "tertiary", "icon": ":material/download:", **extra}):
        if problem := too_much_for_a_sheet(frame):
            forms.remove(TableFormat.XLSX)
            st.caption(problem, width=260)
        if n_marks := count_marks(frame, index=index):
            forms.sort(key=lambda form: form != TableFormat.XLSX)
            st.caption(
                f"A spreadsheet would run {count(n_marks, 'cell')} of the CSV, so there each begins with an "
                "apostrophe. The other formats need none.",
                width=260,
            )
        for form in forms:
            download(_FORMAT_TITLES[form], partial(table_bytes, frame, form, index=index), f"{name}.{form}")


def _short_label_names() -> dict[str, str]:
    """Shorten the labels' names that would push a table's figures out of view."""
    names = list(datasets.dataset().labels.columns) if "data" in url_state.view().read else []
    return {name: short for name, short in zip(names, short_names(names), strict=True) if short != name}


def _with_short_names(frame: pd.DataFrame, short: dict[str, str]) -> pd.DataFrame:
    """Shorten the names in the index and in cells, also in lists of labels. The features stay as typed."""
    any_name = re.compile("|".join(map(re.escape, sorted(short, key=len, reverse=True))))

    def shorten(cell: Any) -> Any:
        return any_name.sub(lambda match: short[match[0]], cell) if isinstance(cell, str) else cell

    frame = frame.rename(index=short)
    worded = frame.select_dtypes(["object", "str", "category"]).columns
    for name in worded.difference(datasets.dataset().features.columns, sort=False):
        frame[name] = frame[name].map(shorten)
    return frame


def download(label: str, content: Callable[[], str | bytes], file_name: str, **extra: Any) -> None:
    """Offer a download whose content is made only when asked for. `content` cannot use Streamlit."""
    extra = {"key": f"download-{file_name}", "type": "tertiary", "icon": ":material/download:", **extra}
    st.download_button(label, content, file_name, on_click="ignore", **extra)


def python(body: str, *, study: "HoldoutSplit | None" = None, load: bool = True) -> None:
    """Show the Python that gives the page's result.

    `body` may use `data`, and with a study also `train`, `test`, `make_model` and a `ChosenRow.code`.
    Its `import` lines are moved to the top.
    """
    parts = [datasets.loading_code()] if load else []
    if study:
        parts += ["from cml_core import make_model", study.code]
    if "new_rows.iloc" in body:
        parts.append(datasets.new_rows_code())
    lines = "\n".join([*parts, body.strip()]).splitlines()
    imports = {line for line in lines if re.match(r"import \w|from [\w.]+ import [^(]", line)}
    heading = sorted(imports, key=lambda line: (line.startswith("from"), line))
    rest = "\n".join(line for line in lines if line not in imports)
    code = "\n".join(heading) + "\n\n" + re.sub(r"\n{3,}", "\n\n", rest).strip()
    controls.section(
        "Do this in Python",
        lambda: st.container(key="python").code(code),
        key="python",
        icon=":material/code:",
    )


@contextmanager
def friendly_errors() -> Iterator[None]:
    """Show bad data or settings as a message, and carry on after the block."""
    try:
        yield
    except (DataError, SettingError) as error:
        st.error(name_controls(error), icon=":material/error:")
