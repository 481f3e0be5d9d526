"""The Mistakes tab: which label is taken for which, the rows behind that, and the offer of a merge."""

from typing import Any

import streamlit as st

from cml_app.runtime.cache import cached
from cml_app.session import datasets, url_state
from cml_app.ui import controls, widgets
from cml_app.ui.predict.method import Choice, confirm_fit, held_out, held_out_code
from cml_app.ui.text import MARKDOWN, bold, literal
from cml_core.data import Dataset
from cml_core.inspection import Merge, Mistakes
from cml_core.wording import count

_MISSED = "predict.missed"
_INSTEAD = "predict.instead"
_MERGE = "predict.merge"
DATA_SETTINGS = (_MISSED, _INSTEAD, _MERGE)
_ANY = " "  # no label is called this


def show_mistakes(train: Dataset, train_code: str, choice: Choice) -> None:
    confirm_fit(train, choice, refits=False)
    found = held_out(train, choice)
    widgets.sentence(found.summary(MARKDOWN))
    missed, instead = _chosen_cell(found)
    left, right = st.columns(2, gap="medium")
    with left:
        reading = f"{found.caption} Click a cell to read its rows."
        widgets.chart(found.plot(missed, instead), key="confusions", reading=reading, on_click=_choose_cell)
    with right:
        label_table(found)
    _cell_controls(found, missed, instead)
    if missed and instead and missed != instead:
        _offer_merge(train, choice, missed, instead)
    _rows(found, missed, instead)
    widgets.python(
        f"{train_code}\n{held_out_code(choice)}\ntable = held_out.frame()\n"
        f"figure = held_out.plot()\nrows = held_out.rows({missed!r}, {instead!r})"
    )


def label_table(found: Mistakes, **extra: Any) -> None:
    """Show how each label fares. Under a promise, those that are left to people come last."""
    table = found.frame().sort_values("support", ascending=False, kind="stable")
    table = table.sort_values("cut", key=lambda cuts: cuts.isna(), kind="stable")
    number = st.column_config.NumberColumn
    config = {
        "label": widgets.label_column("Label", table["label"]) | {"pinned": True},
        "support": number("Rows", help="The rows that have it."),
        "precision": number("Precision", format="%.2f", help="The share of those given it that have it."),
        "recall": number("Recall", format="%.2f", help="The share of those that have it that are given it."),
    }
    if found.cuts.precision:
        config["cut"] = number(
            "Cut", format="%.2f", help="It is given above this. With none, it is left to people."
        )
        config["share_of_rows"] = number("Share of rows given it", format="%.3f")
    else:
        config["f1"] = number("F1", format="%.2f")
    widgets.table(table, key="by-label", column_config=config, column_order=list(config), **extra)


def _chosen_cell(found: Mistakes) -> tuple[str | None, str | None]:
    """Read the two labels, of which either may be any. At first they are the commonest confusion's."""
    names = [_ANY, *found.data.labels.columns]
    commonest = next(found.confusions().itertuples(index=False), (_ANY, _ANY))
    missed, instead = (
        url_state.read_choice(key, names, usual)
        for key, usual in zip((_MISSED, _INSTEAD), commonest, strict=False)
    )
    return None if missed == _ANY else missed, None if instead == _ANY else instead


def _choose_cell(cell: list[str]) -> None:
    """Store the clicked cell.

    A cell on the diagonal stands for all the rows in which that label is missed.
    """
    missed, instead = cell
    url_state.put(_MISSED, missed)
    url_state.put(_INSTEAD, _ANY if missed == instead else instead)
    url_state.forget([_MERGE])


def _cell_controls(found: Mistakes, missed: str | None, instead: str | None) -> None:
    titles = {_ANY: "Any, or none"} | {name: name for name in found.data.labels.columns}
    extra: dict[str, Any] = {"width": 260, "on_change": lambda: url_state.forget([_MERGE])}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        controls.select("Missed", titles, key=_MISSED, default=missed or _ANY, **extra)
        controls.select("Given instead", titles, key=_INSTEAD, default=instead or _ANY, **extra)
        if missed and instead and missed != instead and not url_state.get(_MERGE):
            hint = "Refits with the two as one label, and shows the scores. Nothing changes yet."
            st.button(
                "Try merging them",
                key="try-merge",
                icon=":material/merge:",
                help=hint,
                on_click=url_state.put,
                args=(_MERGE, 1),
            )


def _rows(found: Mistakes, missed: str | None, instead: str | None) -> None:
    rows = found.rows(missed, instead)
    st.caption(f"{count(len(rows), 'row')}, the surest mistake first. Some may be mistakes in your labels.")
    texts = list(found.data.text_columns)
    order = [*texts, *rows.columns[-2:], *rows.columns[:-2].difference(texts, sort=False)]
    config = {name: st.column_config.TextColumn(width="large") for name in texts}
    widgets.table(rows, key="mistaken-rows", index=True, column_order=order, column_config=config)


@cached
def _merged(train: Dataset, label: str, into: str) -> Dataset:
    return train.rename_labels({label: into})


def _offer_merge(train: Dataset, choice: Choice, first: str, second: str) -> None:
    if not url_state.get(_MERGE):
        return
    label, into = sorted([first, second], key=lambda name: train.labels[name].sum())
    # Through the cache, so that the page need not fit again if the merge is made.
    merge = Merge(held_out(train, choice), held_out(_merged(train, label, into), choice), label, into)

    def apply() -> None:
        datasets.rename_labels({label: into})
        url_state.forget(DATA_SETTINGS)

    with st.container(border=True, key="merge"):
        widgets.sentence(merge.summary(MARKDOWN), key="merge")
        st.caption(f"{merge.caption} The **Data** page can undo it, or rename {literal(into)}.")
        with st.container(horizontal=True):
            st.button(
                f"Merge {bold(label)} into {bold(into)}", key="merge-them", type="primary", on_click=apply
            )
            st.button("Keep them apart", key="keep-apart", on_click=url_state.forget, args=([_MERGE],))
