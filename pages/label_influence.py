from dataclasses import replace
from functools import partial

import streamlit as st

from cml_app.session import datasets, url_state
from cml_app.session.holdout import usual_split
from cml_app.ui import controls, inside, pickers, widgets
from cml_app.ui.inside import Fit
from cml_app.ui.pickers import ChosenRow
from cml_app.ui.sizing import current_split
from cml_core.data import Dataset
from cml_core.evaluation import METRICS
from cml_core.inspection import UNITS, Example, Influence, method_title
from cml_core.methods import METHODS

DATA_SETTINGS = ("li.self",)

TABS = {
    "coefficients": "Coefficients",
    "prediction": "One prediction",
    "neighbours": "Its neighbours",
    "methods": "Against ML-kNN",
}
_NEIGHBOURS = (1, 2, 3, 5, 10, 15, 20, 30, 50, 100)
_WEIGHTINGS = {"uniform": "Equal", "distance": "1 / distance"}
_RIVAL_METRICS = ("hamming_loss", "subset_loss", "ranking_loss", "micro_f1", "log_loss")
_THREE_DIGITS = st.column_config.NumberColumn(format="%.3f")


def warm(data: Dataset) -> None:
    split = usual_split(data)
    inside.influence(Fit(split.train, split.test, "iblr"))


def show() -> None:
    split = current_split()
    k_place, weighting_place, model_place, row_place = inside.places(135, 175, 185, 180)
    with model_place:
        titles = {method: method_title(method) for method in ("iblr", "iblr_plus")}
        method = controls.segments("Model", titles, key="li.model", help="IBLR-ML+ also reads the features.")
    with k_place:
        k = inside.chosen_value(method, "n_neighbors")
        options = sorted({k, *(each for each in _NEIGHBOURS if each < len(split.train.labels))})
        controls.steps("Neighbours k", options, key=f"{method}.n_neighbors", default=k)
    with weighting_place:
        help = (
            "Equal: the evidence for a label is the share of the neighbours that have it. 1 / distance: each "
            "neighbour adds 1 / distance if it has the label, and takes that away if not."
        )
        weights = controls.segments("Weighting", _WEIGHTINGS, key=f"{method}.weights", help=help)
    fit_of = partial(inside.chosen_fit, split, n_neighbors=k, weights=weights)
    fit = fit_of(method)
    tab = controls.tabs(TABS, key="li.tab")

    units = {key: title for key, title in UNITS.items() if key != "neighbour" or weights == "uniform"}
    unit = url_state.read_choice("li.unit", units)
    shown = inside.read_label_count(len(fit.names))
    is_overview = tab == "coefficients"
    # Only the coefficients' own tab needs this model's intervals, which are slow with many features.
    result = inside.influence(fit if is_overview else fit_of("iblr"), unit)
    result = replace(result, model=fit.model, chosen=_read_cell(result), max_labels=shown)
    if is_overview:
        view = _overview(result, units)
    else:
        with row_place:
            row = pickers.row_picker(split)
        inside.row_text(row)
        if tab == "methods":
            view = _rivals([fit_of(key) for key in (*titles, "mlknn")], row)
        else:
            view = (_prediction if tab == "prediction" else _neighbours)(fit, result, row)
    cell = [fit.names[label] for label in result.cell]
    inside.python(split, fit, f"inspection.influence(model, {unit!r}, {cell=}, max_labels={shown}){view}")


def _set_cell(evidence: str, target: str) -> None:
    """Choose a cell. Off the diagonal it is the pair that all pages share; on it, this page's own."""
    url_state.put("li.self", target if evidence == target else None)
    if evidence != target:
        datasets.set_pair(evidence, target)
    elif url_state.get("a") == target:
        datasets.set_pair(url_state.get("b") or target, target)
    else:
        url_state.put("b", target)


def _read_cell(result: Influence) -> tuple[int, int]:
    """Read the chosen cell. Until the visitor chooses, it is the surest."""
    names = result.names
    if len(names) == 1:
        return 0, 0
    if not {url_state.get("a"), url_state.get("b")} & set(names):
        evidence, target = (names[label] for label in result.strongest())
        url_state.suggest(
            {"li.self": target, "b": target} if evidence == target else {"a": evidence, "b": target}
        )
    target = url_state.read_choice("b", names, next(name for name in names if name != url_state.get("a")))
    evidence = url_state.read_choice("a", [name for name in names if name != target])
    return names.index(target if url_state.get("li.self") == target else evidence), names.index(target)


def _label_picker(title: str, result: Influence, side: int) -> None:
    """Draw a select box for one side of the cell: 0 is the evidence and 1 the target."""
    key = ("li.evidence", "li.target")[side]
    ends = [result.names[label] for label in result.cell]

    def choose() -> None:
        ends[side] = st.session_state[key]
        _set_cell(*ends)

    # A link, and so a lesson, names the cell by the shared pair.
    if any(map(controls.is_shown, (key, "ab"[side], "li.self"))):
        controls.tie(key, ends[side])
        shown_as = controls.told_apart({name: name for name in result.names})
        st.selectbox(title, result.names, format_func=shown_as, key=key, on_change=choose)


# Each of these draws a tab, and returns the Python that leads from the result to its view.
def _overview(result: Influence, units: dict[str, str]) -> str:
    def choose(cell: list[int]) -> None:
        _set_cell(*(result.names[int(label)] for label in cell))

    if url_state.is_suggested("b") and result.cell == result.strongest():
        among = "between two labels " if result.between_labels else ""
        inside.chosen_for_you(f"the coefficient {among}whose interval stays furthest from zero.")
    inside.sentence(result)
    inside.chart(result, "coefficients", "Click a cell.", choose)
    widgets.sentence(result.overview(), key="overview")
    with st.container(horizontal=True):
        _label_picker("Evidence", result, 0)
        _label_picker("Target", result, 1)
        controls.select("Unit", units, key="li.unit", width=380)
        inside.label_count_control(len(result.names))
    truth = datasets.truth()
    if truth and truth.relation(*(result.names[label] for label in result.cell)) == "shared feature":
        st.caption(":green[**Simulated truth:** these two are not coupled at all. Both follow age.]")
    st.caption(
        "A coefficient says what helps to predict, with the other evidence held fixed. It is not a cause, "
        "and it does not measure how labels are coupled: neighbours' labels also stand in for the features "
        "that made them neighbours."
    )
    inside.figures(result, "coefficients")
    return ""


def _prediction(fit: Fit, result: Influence, row: ChosenRow) -> str:
    view = result.prediction(row.rows, position=row.position)
    inside.sentence(view)
    left, right = st.columns([1, 2], gap="medium")
    with left:
        _label_picker("Target", result, 1)
        st.latex(view.formula)
        st.caption(
            r"$\omega$ is the bias: the log odds when all the evidence is 0. $e_j$ is the neighbours' "
            r"evidence for label $j$, and $\alpha_j$ its coefficient for this target."
        )
        known = Example(fit.model, row.rows, row.position, datasets.truth()).facts.probabilities
        if known is not None:
            st.caption(f":green[**Simulated truth:** this row's probability is {known[result.cell[1]]:.2f}.]")
    with right:
        inside.chart(view, "waterfall")
    inside.figures(view, "waterfall")
    return f".prediction({row.code})"


def _neighbours(fit: Fit, result: Influence, row: ChosenRow) -> str:
    view = result.neighbours(row.rows, position=row.position, train=fit.train)
    inside.sentence(view)
    left, right = st.columns([6, 5], gap="medium")
    with left:
        inside.chart(view, "neighbours")
    with right:
        _label_picker("Mark the label", result, 1)
        height = min(300, 40 + 35 * len(view.frame()))
        widgets.table(
            view.frame(), key="neighbours", height=height, column_config={"Distance": _THREE_DIGITS}
        )
    if fit.train.image_shape:
        inside.chart(result.pictures(row.rows, position=row.position, train=fit.train), "neighbour-pictures")
    return f".neighbours({row.code}, train=train)"


def _rivals(fits: list[Fit], row: ChosenRow) -> str:
    view = replace(inside.compared(fits, row.rows), position=row.position, truth=datasets.truth())
    inside.sentence(view)
    hint = (
        "They read the same k neighbours. ML-kNN counts only the label itself, unweighted; IBLR-ML weighs "
        "the evidence for all labels; IBLR-ML+ adds the row's features."
    )
    inside.chart(view, "three-neighbour-methods", hint)
    scores = inside.compared(fits, fits[0].test).frame()
    table = scores[list(_RIVAL_METRICS)].rename(columns=lambda key: METRICS[key].heading)
    config = dict.fromkeys(table.columns, _THREE_DIGITS)
    widgets.table(table, key="three-neighbour-methods", index=True, column_config=config)
    models = "".join(f"    {METHODS[fit.method].short_name!r}: {fit.code},\n" for fit in fits)
    return f".compare({{\n{models}}}{inside.arguments(row).removeprefix('model')})"
