"""Server time for one click on the pages that look inside a model.

python -m benchmarks.reruns [--data yeast] [--model cmm]

Each tab is opened once, which fits its models. Then the row, the pair, λ or the supposition takes
several values that it has not had before, so that no result comes from a cache. The time is that
of the whole script, from the menu to the last chart's JSON. It exits 1 if a median is over the
limit, and stops if anything is fitted again.
"""

import argparse
import logging
import sys
from collections.abc import Iterator
from statistics import median
from typing import Any, NoReturn
from unittest.mock import patch

from streamlit.testing.v1 import AppTest

from cml_app.navigation import SITE
from cml_app.session.url_state import View
from cml_core.data import SAMPLES, load_sample
from cml_core.methods import MultiLabelModel

LIMIT_MS = 200
_WEIGHTS = (0.03, 0.1, 0.3, 3.0, 10.0)
_TAB_KEYS = {"mean_field": "mf.tab", "joint_tables": "jt.tab", "label_influence": "li.tab"}
_CLICKS = {
    "mean_field": {
        "updates": ("row", "λ"),
        "formula": ("row", "λ"),
        "compare": ("row", "λ"),
        "surface": ("row", "pair", "λ"),
        "damage": ("row", "λ"),
        "rows": ("row", "λ"),
    },
    "joint_tables": {
        "tables": ("row", "pair"),
        "what_if": ("row", "what-if"),
        "disagree": ("row", "pair"),
        "feature": ("row", "pair"),
        "gain": ("pair",),
    },
    "label_influence": {
        "coefficients": ("pair",),
        "graph": ("pair",),
        "prediction": ("row", "pair"),
        "neighbours": ("row", "pair"),
        "methods": ("row",),
    },
}


def _timed_app() -> None:
    import time

    import streamlit as st

    from cml_app import shell

    clock, cpu = time.perf_counter(), time.thread_time()
    shell.run()
    st.session_state["took"] = 1000 * (time.perf_counter() - clock), 1000 * (time.thread_time() - cpu)


def _run(app: AppTest, changes: dict[str, Any]) -> tuple[float, float]:
    app.session_state["_tab"].states[View].settings |= {key: str(value) for key, value in changes.items()}
    app.run()
    if any(button.key == "fit-anyway" for button in app.button):
        app.button(key="fit-anyway").click().run()
    if app.exception or app.error or not app.get("plotly_chart"):
        sys.exit(f"The page failed after {changes}.")
    return app.session_state["took"]


def _changes(kind: str, rows: Iterator[str], names: list[str]) -> list[dict[str, Any]]:
    if kind == "row":
        return [{"row": next(rows)} for _ in _WEIGHTS]
    if kind == "λ":
        return [{"mf.weight": weight} for weight in _WEIGHTS]
    sides = ("absent", "present") if kind == "what-if" else ("present",)
    return [
        {"a": names[k], "b": names[k + 1], "jt.given": sides[k % len(sides)]} for k in range(len(_WEIGHTS))
    ]


def _refuse(model: Any, X: Any, y: Any) -> NoReturn:
    raise AssertionError(f"{model} was fitted again.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", default="yeast", choices=SAMPLES)
    parser.add_argument("--model", default="cmm", choices=("cmm", "cmm_plus"))
    options = parser.parse_args()
    logging.disable(logging.WARNING)  # AppTest warns each time its state is set from outside
    names = list(load_sample(options.data).labels.columns)
    clicks = {page: dict(tabs) for page, tabs in _CLICKS.items()}
    if options.model == "cmm_plus":
        clicks["mean_field"]["sets"] = ("row",)

    app = AppTest.from_function(_timed_app, default_timeout=900)
    app.query_params.update({"data": options.data, "mf.model": options.model})
    app.run().switch_page(str(SITE / "pages" / "mean_field.py"))
    _run(app, {})
    rows = (title.removeprefix("Row ") for title in app.selectbox(key="row").options)
    print(f"{'page':16}{'tab':14}{'change':9}{'median ms':>10}{'worst ms':>10}{'median CPU ms':>15}")
    medians = []
    for page, tabs in clicks.items():
        app.switch_page(str(SITE / "pages" / f"{page}.py"))
        for tab, kinds in tabs.items():
            for kind in kinds:
                _run(app, {_TAB_KEYS[page]: tab, "mf.weight": 1.0})
                with patch.object(MultiLabelModel, "fit", _refuse):
                    clock, cpu = zip(*(_run(app, each) for each in _changes(kind, rows, names)), strict=True)
                medians.append(median(clock))
                print(f"{page:16}{tab:14}{kind:9}{median(clock):10.0f}{max(clock):10.0f}{median(cpu):15.0f}")
    print(f"Medians from {min(medians):.0f} to {max(medians):.0f} ms; the limit is {LIMIT_MS}.")
    sys.exit(max(medians) > LIMIT_MS)


if __name__ == "__main__":
    main()
