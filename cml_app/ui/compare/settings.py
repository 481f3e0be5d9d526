"""The controls that say what is compared, and how."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from cml_app.session import datasets, url_state
from cml_app.ui import controls
from cml_app.ui.compare import method_list
from cml_app.ui.text import literal
from cml_core.data import Dataset
from cml_core.evaluation import EMPTY_ROWS, KINDS, LIMITS, METRICS, MethodSpec, Protocol, usual_kind
from cml_core.wording import listing

# The name in the address of each protocol setting.
KEYS = {
    "kind": "cmp.protocol",
    "folds": "cmp.folds",
    "repeats": "cmp.repeats",
    "test_share": "cmp.share",
    "group_by": "cmp.group",
    "train_rows": "cmp.train",
    "sizes": "cmp.sizes",
    "max_rows": "cmp.rows",
    "max_labels": "cmp.top",
    "seed": "cmp.seed",
    "empty_rows": "cmp.empty",
    "split_repeats": "cmp.copies",
}
_NUMBERS = {
    "folds": ("Folds", *LIMITS["folds"]),
    "repeats": ("Repeats", *LIMITS["repeats"]),
    "test_share": ("Share of rows for testing", 0.01, 0.99),
    "train_rows": ("Training rows", *LIMITS["train_rows"]),
}


@dataclass(frozen=True)
class CompareRequest:
    """`sources` are the keys of `datasets`, the current one first. `methods` are by their settings."""

    sources: list[str]
    datasets: list[Dataset]
    methods: dict[str, MethodSpec]
    protocol: Protocol


def metrics_control() -> list[str]:
    titles = {key: metric.name for key, metric in METRICS.items()}
    usual = method_list.goal().metrics
    picked = controls.multiselect(
        "Metrics", titles, key="cmp.metrics", default=usual, placeholder="The goal's", wrap=True
    )
    return picked or list(usual)


def request_controls(last_in_line: Callable[[], None]) -> tuple[CompareRequest, list[str]]:
    """Draw the main controls and the line of further settings. Return the request and the metrics."""
    others = {key: title for key, title in datasets.sources().items() if key != datasets.source()}
    sources = [datasets.source(), *url_state.read_choices("cmp.also", others)]
    compared = [datasets.dataset(), *map(datasets.load, sources[1:])]
    usual = usual_kind(compared)
    kinds = {key: kind.name for key, kind in KINDS.items() if key != "test-file" or usual == key}

    method_list.goal_control()
    left, right = st.columns([57, 43])
    with left:
        methods = method_list.methods_control()
    with right:
        metrics = metrics_control()
    with st.container(horizontal=True, vertical_alignment="center", gap="small", key="scope"):
        line = st.container(width="content")
        with controls.popover("Protocol and data sets", type="tertiary"), st.container(width=520):
            with st.container(horizontal=True):
                kind = controls.select("Protocol", kinds, key=KEYS["kind"], default=usual)
                hint = "Files and benchmarks are listed here once they are loaded on the Data page."
                controls.multiselect(
                    "Also compare on", others, key="cmp.also", placeholder="None", wrap=True, help=hint
                )
            protocol = _protocol_controls(kind, compared[0])
        method_list.parameters_control(list(methods.values()), metrics[0])
        last_in_line()
    unused = " The test file is not used." if compared[0].test and kind != "test-file" else ""
    on = listing([data.name for data in compared])
    line.caption(literal(f"{protocol.describe()}, on {on}.{unused}"), width="content")
    return CompareRequest(sources, compared, methods, protocol), metrics


def _protocol_controls(kind: str, data: Dataset) -> Protocol:
    defaults = KINDS[kind].defaults
    settings: dict[str, Any] = {}
    with st.container(horizontal=True):
        for name, (label, low, high) in _NUMBERS.items():
            if name in defaults:
                settings[name] = controls.number(label, low, high, key=KEYS[name], default=defaults[name])
        settings["seed"] = controls.number("Seed", *LIMITS["seed"], key=KEYS["seed"], default=0)
    if "sizes" in defaults:
        written = controls.search(
            "Training sizes", key=KEYS["sizes"], placeholder="Automatic, or as in 50, 100, 200"
        )
        settings["sizes"] = [max(int(size), 2) for size in re.findall("[0-9]{1,9}", written)] or None
    if "group_by" in defaults:
        likely = next((name for name, dtype in data.features.dtypes.items() if dtype.kind != "f"), None)
        label = "Keep rows together that agree in"
        settings["group_by"] = controls.select(
            label, data.features.columns, key=KEYS["group_by"], default=likely
        )
    with st.container(horizontal=True):
        for name, label in (
            ("max_rows", "Random rows to keep"),
            ("max_labels", "Most frequent labels to keep"),
        ):
            low, high = LIMITS[name]
            most = controls.number(
                f"{label} (0: all)", 0, high, key=KEYS[name], default=defaults.get(name, 0)
            )
            if most:
                settings[name] = max(most, low)
            elif name in defaults:  # left unset, the protocol's own limit would come back
                settings[name] = data.labels.shape[1]
    hint = "As the papers did. A model then meets some of its test rows in training."
    settings["split_repeats"] = controls.toggle("Split repeated rows", key=KEYS["split_repeats"], help=hint)
    label = "For one-error, rows with no true label are"
    return Protocol(kind, empty_rows=controls.select(label, EMPTY_ROWS, key=KEYS["empty_rows"]), **settings)


def cut_to(rows: int | None = None, labels: int | None = None) -> None:
    for name, most in (("max_rows", rows), ("max_labels", labels)):
        if most:
            url_state.put(KEYS[name], most)


def adopt(protocol: Protocol) -> None:
    values = protocol.settings() | {"sizes": protocol.sizes and ", ".join(map(str, protocol.sizes))}
    for name, key in KEYS.items():
        url_state.put(key, values.get(name))
