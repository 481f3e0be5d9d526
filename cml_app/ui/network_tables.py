"""The tables under the Dependencies page's network, a tab each."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from cml_app.session import datasets
from cml_app.ui import controls, widgets
from cml_app.ui.text import MARKDOWN
from cml_core.inspection import MAIN_PAIR_COLUMNS, Dependence, Pair, SegmentedDependence, headings
from cml_core.network import Reason

_odds = partial(st.column_config.NumberColumn, format="%.2f")
_signed = partial(st.column_config.NumberColumn, format="%+.2f")
_q_value = partial(st.column_config.NumberColumn, format="%.2g")
_STYLES: dict[str, Callable[[str], Any]] = {
    "odds_ratio": partial(_odds, help="Given the features and the other labels."),
    **dict.fromkeys(["odds_low", "odds_high"], _odds),
    **dict.fromkeys(["partial_q", "q_value"], _q_value),
    **dict.fromkeys(["phi", "true_phi", "residual", "true_residual"], _signed),
    "log_loss_saved": partial(st.column_config.ProgressColumn, format="percent", max_value=1),
}


def _columns(*names: str) -> dict[str, Any]:
    return {
        name: _STYLES[name](title) if name in _STYLES else title for name, title in headings(*names).items()
    }


PAIR_COLUMNS = _columns(*MAIN_PAIR_COLUMNS, "partial_q", "phi", "true_phi", "residual", "true_residual")
_LABEL_COLUMNS = _columns("label", "rows", "group", "chief_features", "log_loss_saved", "linked_to")
_RULE_COLUMNS = _columns("a", "rule", "b", "rows_with_a", "rows_with_b", "q_value")
_CELLS = {"11": "Both", "10": "Only the first", "01": "Only the second", "00": "Neither"}


def show_tabs(result: Dependence, pair: Pair) -> None:
    """Offer only the tabs that have something to show."""
    tabs = {
        "differences": ("Differences", isinstance(result, SegmentedDependence)),
        "causes": ("Hidden causes", bool(result.causes())),
        "all": ("All pairs", True),
        "pair": ("This pair's rows", True),
        "labels": ("Each label", True),
        "rules": ("Implications and exclusions", not result.rules().empty),
    }
    match controls.tabs(
        {key: title for key, (title, is_offered) in tabs.items() if is_offered}, key="dep.tab"
    ):
        case "differences":
            table = result.differences()
            columns: dict[str, Any] = {
                name: _odds(name.replace("odds_ratio", "Odds ratio", 1)) for name in table.columns[2:-1]
            }
            columns |= _columns("a", "b") | {"q_value": _q_value("q of a difference")}
            widgets.table(table, key="differences", column_config=columns)
        case "causes":
            _causes(result)
        case "all":
            _all_pairs(result)
        case "pair":
            _rows(pair)
        case "labels":
            widgets.table(result.labels(), key="labels-and-features", column_config=_LABEL_COLUMNS)
            st.caption(
                "The features are those of a linear model. The bar is the log loss saved, out of fold."
            )
        case "rules":
            widgets.table(result.rules(), key="implications-and-exclusions", column_config=_RULE_COLUMNS)
            st.caption("No row breaks these rules, and chance does not explain them.")


def _causes(result: Dependence) -> None:
    for cause in result.causes():
        widgets.sentence(cause.summary(MARKDOWN), key=f"cause-{cause.number}")
        left, right = st.columns([2, 3], gap="medium")
        with left:
            widgets.chart(cause.plot(), key=f"hidden-cause-{cause.number}", reading=cause.caption)
        with right:
            widgets.table(cause.rows(), key=f"rows-on-cause-{cause.number}", height=320)
            st.caption("The rows highest on the cause, then the lowest. What tells them apart is its name.")


def _all_pairs(result: Dependence) -> None:
    table = result.frame()
    tally = table.reason.value_counts()
    titles = {"all": f"All: {len(table):,}"}
    titles |= {reason.value: f"{reason.capitalize()}: {tally[reason]:,}" for reason in Reason}
    with st.container(horizontal=True):
        reason = controls.select("Reason", titles, key="dep.verdict", width=320)
        wanted = controls.search("Name contains", key="dep.find", width=240).casefold()
    matches = [name for name in result.names if wanted in name.casefold()]
    table = table[table.a.isin(matches) | table.b.isin(matches)]
    if reason != "all":
        table = table[table.reason == reason]

    def open_pair() -> None:
        for row, _ in st.session_state["table-dependencies"]["selection"]["cells"]:
            datasets.set_pair(table.a.iloc[row], table.b.iloc[row])

    ends = {column: widgets.label_column(title, result.names) for column, title in headings("a", "b").items()}
    widgets.table(
        table,
        key="dependencies",
        column_config=PAIR_COLUMNS | ends,
        column_order=list(PAIR_COLUMNS),
        on_select=open_pair,
        selection_mode="single-cell",
    )


def _rows(pair: Pair) -> None:
    titles = {key: f"{title}: {pair.counts[int(key[0]), int(key[1])]:,}" for key, title in _CELLS.items()}
    first, second = map(int, controls.segments("Rows with", titles, key="dep.cell"))
    rows = pair.rows(first, second, MARKDOWN)
    st.markdown(rows.sentence)
    if len(rows.table):
        widgets.table(rows.table, key="rows-behind-cell")
