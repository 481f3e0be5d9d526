"""Samples and benchmarks, and which labels, rows and text columns to work with."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from cml_app.runtime.cache import cached
from cml_app.session import datasets, url_state
from cml_app.ui import controls
from cml_app.ui.data import upload
from cml_app.ui.text import literal
from cml_app.ui.widgets import friendly_errors
from cml_core.data import Dataset
from cml_core.io import BENCHMARKS, SAMPLES, load_benchmark
from cml_core.io.benchmarks import is_available
from cml_core.wording import count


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
    n_rows, n_labels = whole.labels.shape
    controls.multiselect(
        "Labels to work with", whole.labels.columns, key="labels", placeholder=f"All {n_labels:,}"
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        most = st.number_input(
            "Most frequent labels", 1, n_labels, min(10, n_labels), key=f"most-{n_labels}", width=200
        )
        st.button("Keep these", key="keep-frequent", on_click=_keep_frequent, args=(whole, most))
    if n_rows > 2:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            size = st.number_input(
                "Random rows", 1, n_rows - 1, min(1000, n_rows // 2), 100, key=f"size-{n_rows}", width=200
            )
            help = "The whole data set stays in the list on the left."
            st.button("Take a subsample", key="subsample", on_click=_subsample, args=(size,), help=help)


def _keep_frequent(whole: Dataset, most: int) -> None:
    datasets.choose_labels(list(whole.most_frequent_labels(most).labels.columns))


def _subsample(size: int) -> None:
    with friendly_errors():
        data = datasets.load(datasets.source())
        smaller = replace(data.subsample(size), name=f"{data.name}, {count(size, 'row')}")
        _derive(smaller, f"data = data.subsample({size})")


def drop_columns(names: Sequence[str]) -> None:
    """An upload is read again without them, so its roles show it. Other data gets a copy without them."""
    if files := upload.current_files():
        upload.drop_columns(files, names)
    with friendly_errors():
        roles, data = dict.fromkeys(names, "drop"), datasets.load(datasets.source())
        fewer = replace(data.with_roles(roles), name=f"{data.name}, less {count(len(names), 'column')}")
        _derive(fewer, f"data = data.with_roles({roles!r})")
        st.rerun()


def _derive(data: Dataset, code: str) -> None:
    """Switch to a changed copy of the current data, with the same choice of labels."""
    labels = url_state.get("labels")
    datasets.choose_labels(None)
    try:
        datasets.use_upload(data, code=f"{datasets.loading_code()}\n{code}")
    finally:
        url_state.put("labels", labels)
