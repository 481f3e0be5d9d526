from functools import partial

import streamlit as st

from cml_app import navigation
from cml_app.session import datasets
from cml_app.session.dependence import USUAL_LEVEL, network_of
from cml_app.ui import controls, network_tables, pickers, widgets
from cml_app.ui.text import MARKDOWN
from cml_core.data import Dataset, Role
from cml_core.export import methods_paragraph, network_archive
from cml_core.inspection import Dependence, Pair
from cml_core.network import Reason, Step

DATA_SETTINGS = ("dep.hide", "dep.focus", "dep.layer", "dep.counts", "dep.by", "dep.tab")

_LEARNERS = {"logistic": "Columns and their curves", "rbf": "RBF kernel", "forest": "Random forest"}
_LEVELS = {0.01: "1%", 0.05: "5%", 0.1: "10%"}
_KEEP_COUNTS = {"auto": None, "yes": True, "no": False}
_MOST_BESIDE_A_PAIR = 40  # labels; a larger network takes the page's width
_MOST_COLUMNS_OFFERED = 200
_RELATIONS = {
    "attract": "they attract each other directly",
    "repel": "they repel each other directly",
    "shared feature": "both follow age",
    "unrelated": "no link or feature ties them",
}


def warm(data: Dataset) -> None:
    network_of(data).plot()


def show() -> None:
    data = datasets.dataset()
    finding = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom", key="network-controls"):
        layer_place = st.container(width="stretch")
        around, by = _narrowing(data)
        learner, hidden, keep_counts, level = _options(data)
        download_place = st.container(width="content")
    result = network_of(data, learner, hidden, keep_counts, by, level)
    with finding:
        widgets.sentence(result.summary(MARKDOWN))
    with layer_place:
        layer = controls.segments(
            "Links", result.layers, key="dep.layer", default=Step.DIRECT, label_visibility="collapsed"
        )
    if controls.is_shown("download"):
        with download_place:
            about = "The figure, the links as CSV and LaTeX, GraphML, and a methods paragraph."
            widgets.download("Download", partial(network_archive, result), "label-network.zip", help=about)
    strongest = result.pair()
    first, second = pickers.read_pair(result.names, (strongest.i, strongest.j))
    pair = result.pair(result.names[first], result.names[second])

    is_wide = by is not None or (len(result.names) > _MOST_BESIDE_A_PAIR and not around)
    left, right = (st.container(), st.container()) if is_wide else st.columns([3, 2], gap="medium")
    with left:
        widgets.chart(
            result.plot(layer, around=around, pair=pair.names),
            key="label-network",
            reading=f"{result.reading(layer, around)} Click a line or a label.",
            on_click=pickers.click_sets_pair(result.names),
        )
    with right:
        _pair(result, pair)
    network_tables.show_tabs(result, pair)
    controls.section("How to read it", partial(_explain, result), key="method", icon=":material/function:")

    options = {"by": by, "model": learner, "hide": hidden, "keep_counts": keep_counts, "level": level}
    arguments = ", ".join(f"{name}={value!r}" for name, value in options.items())
    widgets.python(
        "from cml_core import inspection\n"
        f"result = inspection.dependencies(data, {arguments})\n"
        f"pair = result.pair{pair.names!r}\n"
        "print(result.summary(), pair.summary(), result.links(), result.hidden_causes(), sep='\\n')\n"
        f"figure = result.plot({str(layer)!r}, around={around!r}, pair=pair.names)"
    )


def _narrowing(data: Dataset) -> tuple[list[str], str | None]:
    """Ask for the labels to centre on, and the column whose segments to compare."""
    columns = [*data.columns_with(Role.CATEGORY), *data.columns_with(Role.NUMBER)][:_MOST_COLUMNS_OFFERED]
    with controls.popover("Focus", icon=":material/filter_list:"):
        around = controls.multiselect(
            "Around the labels",
            data.labels.columns,
            key="dep.focus",
            placeholder="All",
            max_selections=8,
            width=280,
        )
        by = controls.select(
            "Compare the segments of",
            {"": "No column"} | {name: str(name) for name in columns},
            key="dep.by",
            help="A number is divided at its median.",
            width=280,
        )
    return around, by or None


def _options(data: Dataset) -> tuple[str, list[str], bool | None, float]:
    with controls.popover("Options", icon=":material/tune:"):
        hidden = controls.multiselect(
            "Hide features", data.features.columns, key="dep.hide", placeholder="None", width=280
        )
        learner = controls.select("Model of the features", _LEARNERS, key="dep.model", width=280)
        keep = controls.segments(
            "Allow for the number of labels in a row",
            {"auto": "If needed", "yes": "Yes", "no": "No"},
            key="dep.counts",
            help="Where most rows have one label, nearly every pair seems to avoid each other.",
        )
        level = controls.segments("False discoveries", _LEVELS, key="dep.fdr", default=USUAL_LEVEL)
    return learner, hidden, _KEEP_COUNTS[keep], level


def _pair(result: Dependence, pair: Pair) -> None:
    pickers.pair_picker(result.names)
    text = pair.summary(MARKDOWN)
    if (truth := datasets.truth()) is not None:
        share_cause = all(map(truth.loading, pair.names))
        cause = ", and both follow the hidden cause" if share_cause else ""
        text += f" :green[**Simulated truth:** {_RELATIONS[truth.relation(*pair.names)]}{cause}.]"
    widgets.sentence(text, key="pair")
    widgets.chart(pair.plot(), key="odds-ratios", reading=pair.caption)
    if controls.is_shown("advice"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="advice"):
            st.caption(pair.advice, width="content")
            if pair.reason == Reason.DIRECT:
                st.page_link(navigation.page("review"), width="content")


def _explain(result: Dependence) -> None:
    st.markdown(
        "An odds ratio of 4 says that having the one label makes the odds of the other four times as high. "
        "Each pair's is measured in all rows, and again as more is allowed for. If it lasts, the pair is a "
        "direct link. If it does not, the pair's reason is the step at which it loses most."
    )
    st.markdown(
        "\n".join(f"- **{reason.capitalize()}.** {meaning}" for reason, meaning in result.meanings.items())
    )
    st.markdown(result.caveat)
    st.caption(MARKDOWN.literal(methods_paragraph(result)))
