"""Samples and benchmarks, and which labels, rows and columns to work with."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from cml_app.runtime import locality
from cml_app.runtime.cache import cached
from cml_app.session import datasets
from cml_app.ui import controls
from cml_app.ui.text import literal
from cml_app.ui.widgets import friendly_errors
from cml_core.data import Dataset, Role
from cml_core.io import BENCHMARKS, SAMPLES, is_available, load_benchmark

_USUAL_MODEL = "Xenova/all-MiniLM-L6-v2"


@cached(slow="Loading the benchmark")
def _benchmark(name: str) -> Dataset:
    return load_benchmark(name, download=True)


def catalogue() -> None:
    st.markdown("**Samples**, which work offline")
    for name, summary in SAMPLES.items():
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.button(name, key=f"sample-{name}", on_click=datasets.use, args=(name,), width=100)
            st.caption(summary, width=380)
    titles = {name: f"{name}: {benchmark.summary.lower()}" for name, benchmark in BENCHMARKS.items()}
    name = st.selectbox(
        "**Benchmarks** from MULAN's collection", titles, format_func=titles.__getitem__, key="benchmark"
    )
    rows, features, labels = BENCHMARKS[name].shape
    st.caption(
        f"{rows:,} rows, {features:,} features, {labels} labels. From {literal(BENCHMARKS[name].credit)}."
    )
    if st.button("Load" if is_available(name) else "Download from GitHub and load", key="load-benchmark"):
        with friendly_errors(), st.spinner("Loading…"):
            code = f"from cml_core import load_benchmark\n\ndata = load_benchmark({name!r}, download=True)"
            datasets.use_upload(_benchmark(name), code=code)
            st.rerun()


def labels_and_rows() -> None:
    whole = datasets.load(datasets.source())
    n_labels = whole.labels.shape[1]
    controls.multiselect(
        "Labels to work with", whole.labels.columns, key="labels", placeholder=f"All {n_labels:,}"
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        most = st.number_input(
            "Most frequent labels", 1, n_labels, min(10, n_labels), key=f"most-{n_labels}", width=200
        )
        st.button("Keep these", key="keep-frequent", on_click=_keep_frequent, args=(whole, most))
    n_read = len(datasets.kept().read.labels)
    if n_read > 2:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            size = st.number_input(
                "Random rows", 1, n_read - 1, min(1000, n_read // 2), 100, key=f"size-{n_read}", width=200
            )
            st.button("Take a subsample", key="subsample", on_click=_subsample, args=(size,))


def _keep_frequent(whole: Dataset, most: int) -> None:
    datasets.choose_labels(list(whole.most_frequent_labels(most).labels.columns))


def _subsample(size: int) -> None:
    datasets.set_edits(replace(datasets.kept().edits, rows=size))


def drop_columns(names: Sequence[str]) -> None:
    edits = datasets.kept().edits
    datasets.set_edits(replace(edits, roles={**edits.roles, **dict.fromkeys(names, Role.DROP.value)}))


def sentence_model(data: Dataset) -> None:
    """Offer a sentence model, to the person at the machine only: it names a folder or a download."""
    if not data.text_columns or not locality.is_local():
        return
    key = f"embed-{datasets.source()}"
    st.session_state[key] = data.embed
    st.selectbox(
        "Sentence model, to read the text beside its words",
        list(dict.fromkeys([_USUAL_MODEL, data.embed or _USUAL_MODEL])),
        None,
        key=key,
        on_change=lambda: datasets.set_edits(replace(datasets.kept().edits, embed=st.session_state[key])),
        placeholder="None",
        accept_new_options=True,
        help="A hub's name, which is downloaded once, or a folder on this computer.",
        width=400,
    )
