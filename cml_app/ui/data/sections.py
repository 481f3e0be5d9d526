"""What the Data page says and shows about the current data."""

import io
import zipfile
from functools import partial

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from cml_app.runtime.cache import cached
from cml_app.session import datasets
from cml_app.ui import widgets
from cml_app.ui.data import choosing, upload
from cml_app.ui.text import MARKDOWN, bold, literal, name_controls
from cml_core.data import (
    ORIGIN_OF_LABELS,
    Dataset,
    QualityIssue,
    check_data_quality,
    for_showing,
    profile_columns,
    take_rows,
)
from cml_core.export import labelled_table
from cml_core.inspection import MOST_BARS, LabelSets, label_sets
from cml_core.io import Style, to_arff
from cml_core.wording import count, listing

_PREVIEW_ROWS = 100
_PREVIEW_LABELS = 60
_PREVIEW_FEATURES = 100
_MOST_BUTTONS = 6
_MOST_CELLS_IN_A_TABLE = 10_000_000
_STYLES: dict[Style, str] = {"mulan": "MULAN style: ARFF and XML", "meka": "MEKA style: ARFF with -C"}


@cached
def _sets(data: Dataset) -> LabelSets:
    return label_sets(data)


@cached
def _check(data: Dataset) -> tuple[pd.DataFrame, list[QualityIssue]]:
    profile = profile_columns(data)
    return profile, [
        *check_data_quality(data, profile),
        *(_sets(data).statistics.warnings if len(data.labels) else ()),
    ]


@cached
def _upset(data: Dataset) -> go.Figure:
    return _sets(data).plot()


def warm(data: Dataset) -> None:
    _check(data)
    _upset(data)


def arrival(data: Dataset) -> None:
    profile, issues = _check(data)
    verdict = count(len(issues), "warning") if issues else "no warnings"
    decisions = [note for note in data.notes if not note.startswith(ORIGIN_OF_LABELS)]
    noted = f", {count(len(decisions), 'note')} on how it was read" if decisions else ""
    title = f"Check on arrival of {bold(data.name)}: {verdict}{noted}"
    wants_attention = datasets.is_upload() and bool(issues or decisions)
    icon = ":material/warning:" if issues else ":material/check_circle:"
    with st.expander(title, expanded=wants_attention, icon=icon):
        if lines := [*(issue.message for issue in issues), *decisions]:
            st.markdown("\n".join(f"- {name_controls(line)}" for line in lines))
        leaking = [name for issue in issues if issue.kind == "copied label" for name in issue.columns]
        with st.container(horizontal=True):
            if leaking:
                names = listing([bold(name) for name in leaking], 3)
                st.button(
                    f"Drop {names}", key="drop-leaking", on_click=choosing.drop_columns, args=(leaking,)
                )
            files = upload.current_files()
            for place, name in enumerate(list(data.left_out)[:_MOST_BUTTONS]):
                if files and st.button(f"Use {bold(name)} anyway", key=f"take-back-{place}"):
                    upload.take_back(files, [name])
        tally = profile["role"].value_counts()
        roles = listing([f"{number:,} {role}" for role, number in tally.items()], most=len(tally))
        test = f" The test file has {count(len(data.test.labels), 'row')}." if data.test else ""
        origin = (literal(note) for note in data.notes if note not in decisions)
        st.caption(" ".join([f"Columns: {roles}.{test}", *origin]))
        if data.description:
            st.caption(f"About the data: {literal(data.description[:600])}")


def overview(data: Dataset) -> None:
    widgets.sentence(_sets(data).summary(MARKDOWN))
    if not _sets(data).statistics.complete_rows:
        return
    widgets.chart(
        _upset(data),
        key="label-sets",
        reading="Each bar counts the rows with exactly the labels dotted below it. A bar far above its "
        "diamond hints at dependence, though chance alone lifts the commonest sets; Dependencies tests it.",
    )


def labels(data: Dataset) -> None:
    sets = _sets(data)
    found = sets.statistics
    ratio = "The commonest label's rows divided by a label's own; 1 is balanced."
    figures = [
        ("Cardinality", f"{found.cardinality:.2f}", "The mean number of labels in a row."),
        ("Density", f"{found.density:.3f}", "Cardinality divided by the number of labels."),
        ("Label sets seen once", f"{found.sets_seen_once:,}", f"Of {found.distinct_sets:,} different sets."),
        ("Mean imbalance ratio", f"{found.mean_imbalance:.2f}", ratio),
        ("Largest imbalance ratio", f"{found.max_imbalance:.2f}", ratio),
    ]
    for column, (title, value, help) in zip(st.columns(len(figures)), figures, strict=True):
        column.metric(title, value.replace("nan", "none"), help=help)
    left, right = st.columns([3, 2], gap="large")
    with left:
        cut = f" These are the {MOST_BARS} commonest." if len(found.by_label) > MOST_BARS else ""
        reading = f"Short bars are labels with few examples to learn from.{cut}"
        widgets.chart(sets.plot_frequencies(), key="label-frequencies", reading=reading)
    with right:
        reading = "The dashed line is the mean: the cardinality."
        widgets.chart(sets.plot_sizes(), key="labels-in-a-row", reading=reading)
        config = {
            "label": widgets.label_column("label", found.by_label["label"]),
            "share": st.column_config.NumberColumn(format="percent"),
            "imbalance ratio": st.column_config.NumberColumn("imbalance", format="%.2f", help=ratio),
        }
        commonest_first = found.by_label.sort_values("rows", ascending=False, kind="stable")
        widgets.table(commonest_first, key="labels", column_config=config)


def preview(data: Dataset) -> None:
    frame = data.features if len(data.labels) else data.unlabelled
    rows = np.arange(min(len(frame), _PREVIEW_ROWS))
    features = for_showing(take_rows(frame.iloc[:, :_PREVIEW_FEATURES], rows))
    known = data.labels.iloc[: len(rows), :_PREVIEW_LABELS]
    known = known.rename(columns={name: f"{name} (label)" for name in known.columns if name in features})
    st.caption(
        f"The first {count(len(rows), 'row')}: {known.shape[1]:,} of {count(data.labels.shape[1], 'label')}, "
        f"then {features.shape[1]:,} of {count(frame.shape[1], 'feature')}."
    )
    numbers = (data.row_numbers if len(data.labels) else data.unlabelled_row_numbers)[rows]
    table = pd.concat([known, features], axis=1).set_axis(pd.Index(numbers, name="Row"))
    widgets.table(table, key="preview", index=True)


def columns(data: Dataset) -> None:
    st.caption("Numbers, categories and text are features. The other columns travel with their rows.")
    widgets.table(_check(data)[0], key="columns")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = st.multiselect(
            "Columns to drop",
            data.features.columns,
            key=f"drop-{datasets.source()}-{data.features.shape[1]}",
            width=400,
        )
        st.button(
            "Drop", key="drop-columns", on_click=choosing.drop_columns, args=(names,), disabled=not names
        )
        choosing.sentence_model(data)


def export(data: Dataset) -> None:
    st.caption(
        "The current data, with the chosen labels. An unknown label is `?` in ARFF, and empty in a table."
    )
    with st.container(horizontal=True):
        for style, title in _STYLES.items():
            widgets.download(title, partial(_zipped, data, style), f"{style}-arff.zip", type="secondary")
        if data.features.size <= _MOST_CELLS_IN_A_TABLE:
            widgets.table_download("As a table", labelled_table(data), "data", type="secondary")


def _zipped(data: Dataset, style: Style) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in to_arff(data, style).items():
            archive.writestr(name, content)
    return packed.getvalue()
