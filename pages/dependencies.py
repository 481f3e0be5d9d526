from functools import partial

import streamlit as st

from cml_app import navigation
from cml_app.session import datasets, holdout, url_state
from cml_app.session.dependence import PAIR_COLUMNS, seconds_to_test, tested, usual_scope
from cml_app.ui import controls, pickers, sizing, widgets
from cml_app.ui.text import MARKDOWN, literal
from cml_core.data import Dataset
from cml_core.data.scope import Scope
from cml_core.inspection._dependencies import Dependence, words
from cml_core.inspection._dependencies.figures import pair_mosaic
from cml_core.inspection._dependencies.graph import USUALLY_SHOWN
from cml_core.inspection._dependencies.pair import Pair
from cml_core.inspection._dependencies.working import working

DATA_SETTINGS = ("dep.rows", "dep.top", "dep.hide", "dep.focus", "dep.show", "dep.layer", "dep.counts")

_LEARNERS = {"logistic": "Linear (logistic)", "rbf": "Curved (RBF kernel)", "forest": "Random forest"}
_LEVELS = {0.01: "1%", 0.05: "5%", 0.1: "10%"}
_KEEP_COUNTS = {"auto": None, "yes": True, "no": False}
_LABEL_COUNTS = (8, 12, 16, 20, 30, 60)
_PAIRS_LISTED = 10
_TABS = {
    "pair": "This pair",
    "all": "All pairs",
    "labels": "Each label",
    "rules": "Implications and exclusions",
}
_CELLS = {"11": "Both", "10": "Only the first", "01": "Only the second", "00": "Neither"}
_LABEL_COLUMNS = {
    **words.LABEL_HEADINGS,
    "group": "Group",
    "log_loss_saved": st.column_config.ProgressColumn("The features predict", format="percent", max_value=1),
}
_RELATIONS = {
    "attract": "they attract each other directly",
    "repel": "they repel each other directly",
    "shared feature": "both follow age, and nothing else ties them",
    "unrelated": "nothing ties them",
}


def warm(data: Dataset) -> None:
    tested(data).plot()


def show() -> None:
    whole = datasets.dataset()
    if not whole.has_features:
        st.caption("No feature is in use, so only other labels or their number can explain a pair.")
    data, subset_code = _scope(whole, controls.read_choice("dep.model", _LEARNERS))
    finding = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        layer_place = st.container(width="stretch")
        most, focus = _which_labels(tuple(data.labels.columns))
        learner, hidden, keep_counts, level = _options(data)
    result = tested(data, learner, hidden, keep_counts, level)
    with finding:
        widgets.sentence(result.summary(MARKDOWN))
    with layer_place:
        layer = _layer(result)
    strongest = result.pair()
    pair = Pair(result, *pickers.read_pair(result.names, (strongest.i, strongest.j)))

    left, right = st.columns([11, 9], gap="medium")
    with left:
        widgets.chart(
            result.plot(layer, most=most, focus=focus, pair=pair.names),
            key="dependence-map",
            reading=f"{words.map_reading(result, layer, result.shown(most, focus), MARKDOWN)} Click an arc.",
            on_click=pickers.click_sets_pair(result.names),
        )
    with right:
        _pair_sentence(pair)
        _strongest_pairs(result, focus)

    match controls.tabs(_TABS, key="dep.tab"):
        case "pair":
            _pair(pair)
        case "all":
            _all_pairs(pair, most, focus)
        case "labels":
            widgets.table(result.labels(), key="labels-and-features", column_config=_LABEL_COLUMNS)
            st.caption(
                "The features are those of a linear model. The bar is the log loss saved, out of fold."
            )
        case "rules":
            _rules(result)
    st.caption(words.CAVEAT)
    is_asked_for = url_state.get("dep.tab") == "method"
    with st.expander("How it is tested", expanded=is_asked_for, icon=":material/function:"):
        st.markdown(working(pair, MARKDOWN))

    options = {"model": learner, "hide": hidden, "keep_counts": keep_counts, "level": level}
    widgets.python(
        "from cml_core import inspection\n"
        f"{subset_code}result = inspection.dependencies(data, "
        f"{', '.join(f'{name}={value!r}' for name, value in options.items())})\n"
        f"pair = result.pair{pair.names!r}\n"
        "print(result.summary(), pair.summary(), result.frame(), result.labels(), sep='\\n')\n"
        f"figure = result.plot({layer!r}, most={most}, focus={focus!r}, pair=pair.names)"
    )


def _scope(whole: Dataset, learner: str) -> tuple[Dataset, str]:
    """The part of the data to test, and the Python that takes it. Says so if that is not all of it."""
    usual = usual_scope(whole, learner)
    if usual == Scope.of(whole):
        return whole, ""
    cost = partial(seconds_to_test, whole, learner=learner)
    scope = sizing.size_picker("Tested on", cost, Scope.of(whole), usual, ("dep.rows", "dep.top"))
    return holdout.part(whole, scope), f"data = {scope.code(whole)}\n"


def _options(data: Dataset) -> tuple[str, list[str], bool | None, float]:
    with controls.popover("Options", icon=":material/tune:"):
        learner = controls.select("Model of the features", _LEARNERS, key="dep.model", width=280)
        hidden = controls.multiselect(
            "Hide features", data.features.columns, key="dep.hide", placeholder="None", width=280
        )
        keep = controls.segments(
            "Allow for the number of labels in a row",
            {"auto": "If needed", "yes": "Yes", "no": "No"},
            key="dep.counts",
            help="Where most rows have one label, nearly every pair seems to avoid each other.",
        )
        level = controls.segments("False discoveries", _LEVELS, key="dep.fdr", default=0.05)
    return learner, hidden, _KEEP_COUNTS[keep], level


def _which_labels(names: tuple[str, ...]) -> tuple[int, list[str]]:
    """The most labels that the map shows, and those that it centres on."""
    if len(names) <= _LABEL_COUNTS[0]:
        return len(names), []
    titles = {most: f"{most} labels" for most in _LABEL_COUNTS if most < len(names)}
    if len(names) <= _LABEL_COUNTS[-1]:
        titles[len(names)] = f"All {len(names)} labels"
    with controls.popover("Labels", icon=":material/filter_list:"):
        most = controls.select(
            "Show", titles, key="dep.show", default=min(len(names), USUALLY_SHOWN), width=280
        )
        focus = controls.multiselect(
            "Around the labels", names, key="dep.focus", placeholder="Search", max_selections=8, width=280
        )
    return most, focus


def _layer(result: Dependence) -> str:
    titles = {
        layer: f"{words.LAYERS[layer]}: {(links != 0).sum():,}" for layer, links in result.layers.items()
    }
    return controls.segments(
        "Links on the map", titles, key="dep.layer", default=result.usual_layer, label_visibility="collapsed"
    )


def _pair_sentence(pair: Pair) -> None:
    text, truth = pair.summary(MARKDOWN), datasets.truth()
    if truth is not None:
        row = pair.whole.table(truth).loc[pair.place]
        text += (
            f" :green[**Simulated truth:** {_RELATIONS[truth.relation(*pair.names)]} ({row.true_phi:+z.2f}, "
            f"and {row.true_residual:+z.2f} given all features).]"
        )
    widgets.sentence(text, key="pair")
    if controls.is_shown("advice") and pair.whole.related[pair.place]:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="advice"):
            st.caption(words.ADVICE[pair.reason], width="content")
            if pair.reason == words.DIRECT:
                st.page_link(navigation.page("review"), width="content")
                st.page_link(navigation.page("predict"), label="Complete labels", width="content")


def _strongest_pairs(result: Dependence, focus: list[str]) -> None:
    """A few for each reason."""
    table = result.frame()
    table = table[result.related[table.index] & (table.a.isin(focus) | table.b.isin(focus) | (not focus))]
    explained = table[table.reason != words.UNDECIDED]
    reasons = (explained if len(explained) else table).groupby("reason")
    with st.container(key="pair-list", gap=None):
        for reason, pairs in reasons:
            listed = pairs.head((_PAIRS_LISTED // (len(reasons) + 1)) * (1 + (reason == words.DIRECT)))
            more = f" :gray[({len(listed)} of {len(pairs):,})]" if len(listed) < len(pairs) else ""
            st.markdown(f"**{reason.capitalize()}**{more}")
            for pair in listed.itertuples():
                word = ":blue[with]" if result.pair_at(pair.Index).go_together else ":orange[against]"
                why = (
                    "" if pair.why == reason else f" :gray[({literal(pair.why.removeprefix('features: '))})]"
                )
                st.button(
                    f"{literal(pair.a)} {word} {literal(pair.b)}{why}",
                    key=f"open-pair-{pair.Index}",
                    type="tertiary",
                    wrap=True,
                    on_click=datasets.set_pair,
                    args=(pair.a, pair.b),
                )


def _pair(pair: Pair) -> None:
    pickers.pair_picker(pair.whole.names)
    if not pair.counts.any():
        return
    left, right = st.columns(2, gap="medium")
    with left:
        widgets.chart(
            pair.plot(),
            key="pair-in-like-rows",
            reading="Where two bars differ, the first label tells you about the second. What explains the "
            "pair narrows the gap of all rows.",
        )
    with right:
        widgets.chart(
            pair.plot_tests(),
            key="pair-tests",
            reading="What each test leaves unaccounted for, with a 95% interval. A pale bar could be chance.",
        )
    counts = pair.counts
    titles = {key: f"{title}: {counts[int(key[0]), int(key[1])]:,}" for key, title in _CELLS.items()}
    cell = controls.segments("The rows behind a cell", titles, key="dep.cell")
    first, second = map(int, cell)
    left, right = st.columns([1, 2], gap="medium")
    with left:
        widgets.chart(
            pair_mosaic(counts, *pair.names, (first, second)),
            key="mosaic",
            reading="Area is rows. Independent labels would divide at the dashed line. Click a cell.",
            on_click=lambda clicked: url_state.put("dep.cell", f"{clicked[0]}{clicked[1]}"),
        )
    with right:
        rows = pair.rows(first, second, MARKDOWN)
        st.markdown(rows.sentence)
        if len(rows.table):
            widgets.table(rows.table, key="rows-behind-cell", height=min(280, 40 + 35 * len(rows.table)))


def _all_pairs(pair: Pair, most: int, focus: list[str]) -> None:
    result = pair.whole
    table = result.table(datasets.truth())
    kinds = {"all": table.reason.notna(), **{reason: table.reason == reason for reason in words.REASONS}}
    if url_state.get("dep.verdict") == words.UNEXPLAINED:  # a link may ask for it
        kinds[words.UNEXPLAINED] = table.verdict == words.UNEXPLAINED
    titles = {kind: f"{kind.capitalize()}: {rows.sum():,}" for kind, rows in kinds.items()}
    with st.container(horizontal=True):
        kind = controls.select("Reason", titles, key="dep.verdict", width=320)
        wanted = controls.search("Name contains", key="dep.find", width=240).casefold()
    matches = [name for name in result.names if wanted in name.casefold()]
    table = table[kinds[kind] & (table.a.isin(matches) | table.b.isin(matches))]

    def open_pair() -> None:
        for row, _ in st.session_state["table-dependencies"]["selection"]["cells"]:
            datasets.set_pair(table.a.iloc[row], table.b.iloc[row])
            url_state.put("dep.tab", "pair")

    widgets.table(
        table,
        key="dependencies",
        column_config=PAIR_COLUMNS,
        column_order=[column for column in table if column not in ("reason", "verdict")],
        on_select=open_pair,
        selection_mode="single-cell",
    )
    widgets.chart(
        result.plot_matrix(most=most, focus=focus, pair=pair.names),
        key="dependence-heatmaps",
        reading="The map's labels. Blue pairs go together, orange ones apart; marked cells are significant. "
        "Click a pair, here or in the table.",
        on_click=pickers.click_sets_pair([result.names[label] for label in result.shown(most, focus)]),
    )


def _rules(result: Dependence) -> None:
    widgets.sentence(words.about_rules(result, MARKDOWN), key="rules")
    if (found := result.rules()).empty:
        return
    columns = {
        **words.RULE_HEADINGS,
        "rows_with_b": "Rows with the other",
        "q_value": st.column_config.NumberColumn("q", format="%.2g"),
    }
    widgets.table(found, key="implications-and-exclusions", column_config=columns)
