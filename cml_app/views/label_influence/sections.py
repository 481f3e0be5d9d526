"""What lies under the page's tabs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import streamlit as st

from cml_app.session import datasets
from cml_app.session.holdout import HoldoutSplit
from cml_app.ui import controls, widgets
from cml_app.ui.pickers import Row
from cml_app.ui.text import bold
from cml_app.views import inside
from cml_app.views.inside import Fit
from cml_app.views.label_influence import analysis, words
from cml_app.views.label_influence.analysis import Cell
from cml_core._plotting.label_dots import label_dots, likeliest_labels
from cml_core._plotting.waterfall import largest_terms, waterfall
from cml_core._text import count
from cml_core.data.frames import take_rows
from cml_core.evaluation import METRICS
from cml_core.inspection._influence.coefficients import UNITS, Influence, neighbourhood, prediction_terms
from cml_core.inspection._influence.figures import (
    MOST_ARROWS,
    coefficient_map,
    influence_graph,
    neighbour_map,
    picture_strip,
)
from cml_core.inspection._joint_tables.pair_tables import labels_of_strongest
from cml_core.methods import METHODS

RIVALS = ("iblr", "iblr_plus", "mlknn")
_RIVAL_METRICS = ("hamming_loss", "subset_loss", "ranking_loss", "micro_f1", "log_loss")
_MOST_PICTURES = 12
_THREE_DIGITS = st.column_config.NumberColumn(format="%.3f")
_NEIGHBOUR_COLUMNS = {
    "Neighbour": st.column_config.NumberColumn("No.", width=40),
    "Distance": st.column_config.NumberColumn(format="%.3f", width=70),
}


def _units(fit: Fit) -> dict[str, str]:
    return {
        key: title for key, title in UNITS.items() if key != "neighbour" or fit.model.weights == "uniform"
    }


def read_unit(fit: Fit) -> str:
    return controls.read_choice("li.unit", _units(fit))


def _shown(found: Influence, cell: Cell) -> tuple[list[int], str]:
    total = len(found.names)
    sureness = np.where(np.eye(total, dtype=bool), 0, np.maximum(found.clearance, 0))
    shown = labels_of_strongest(sureness, inside.read_label_count(total), cell)
    return shown, "" if len(shown) == total else f" Of {total} labels, these are in the surest cells."


def _cell_controls(fit: Fit, found: Influence, cell: Cell) -> None:
    with st.container(horizontal=True):
        analysis.label_picker("Evidence", fit.names, cell, 0)
        analysis.label_picker("Target", fit.names, cell, 1)
        controls.select("Unit", _units(fit), key="li.unit", width=380)
        inside.label_count_control(len(fit.names))
    truth = datasets.truth()
    if (
        truth is not None
        and cell[0] != cell[1]
        and truth.relation(*(fit.names[i] for i in cell)) == "shared feature"
    ):
        st.caption(":green[**Simulated truth:** these two are not coupled at all. Both follow age.]")
    st.caption(words.CAVEAT)
    with st.expander("The figures", icon=":material/table:"):
        widgets.table(found.table(), key="coefficients")


def _choose_among(names: Sequence[str], positions: Sequence[int]) -> None:
    analysis.set_cell(*(names[int(position)] for position in positions))


def coefficients(fit: Fit, cell: Cell) -> None:
    unit = read_unit(fit)
    found = analysis.coefficients(fit, unit)
    shown, which = _shown(found, cell)
    widgets.sentence(words.about_cell(found, cell, unit))
    widgets.chart(
        coefficient_map(found, shown, cell),
        key="coefficients",
        reading=f"In {found.unit}; not a cause. Blue makes the target likelier, orange less so; a cell is "
        f"faded if its interval includes zero.{which} Click a cell.",
        on_click=lambda clicked: _choose_among([fit.names[label] for label in shown], clicked),
    )
    widgets.sentence(words.overview(found), key="overview")
    _cell_controls(fit, found, cell)


def graph(fit: Fit, cell: Cell) -> None:
    unit = read_unit(fit)
    found = analysis.coefficients(fit, unit)
    shown, which = _shown(found, cell)
    links = found.links != 0
    both_ways = int((links & links.T).sum()) // 2
    mutual = f", and {count(both_ways, 'pair has', 'pairs have')} one each way" * bool(both_ways)
    arrows = f"In all, the model has {count(found.between_labels, 'arrow')}{mutual}."
    widgets.sentence(f"{arrows} {words.about_cell(found, cell, unit)}")
    cut = (
        f" Only the {MOST_ARROWS} surest are drawn."
        if links[np.ix_(shown, shown)].sum() > MOST_ARROWS
        else ""
    )
    widgets.chart(
        influence_graph(found, shown, cell),
        key="influence-graph",
        reading="An arrow runs from evidence to target where the 95% interval excludes zero: blue for, "
        f"orange against, wider larger. It is not a cause.{cut}{which} Click its diamond.",
        on_click=lambda clicked: _choose_among(fit.names, clicked),
    )
    _cell_controls(fit, found, cell)


def prediction(fit: Fit, row: Row, cell: Cell) -> None:
    model, names, target = fit.model, fit.names, cell[1]
    inputs = analysis.inputs(fit, row)
    terms, evidence = prediction_terms(model, inputs, target), inputs.evidence[0]
    reads_features = fit.method == "iblr_plus"
    widgets.sentence(words.about_prediction(terms, names, target, row.labels))
    left, right = st.columns([1, 2], gap="medium")
    with left:
        analysis.label_picker("Target", names, cell, 1)
        st.latex(words.prediction_formula(terms, reads_features))
        st.caption(
            r"$\omega$ is the bias: the log odds when all the evidence is 0. $e_j$ is the neighbours' "
            r"evidence for label $j$, and $\alpha_j$ its coefficient for this target."
        )
        if (known := inside.facts(names, row).probabilities) is not None:
            st.caption(f":green[**Simulated truth:** the probability for this row is {known[target]:.2f}.]")
    titles = [f"{name} (e = {value:.3g})" for name, value in zip(names, evidence, strict=True)]
    moves = largest_terms(titles, terms[1:-1].tolist()) + [("The row's features", terms[-1])] * reads_features
    total = f"Probability {words.chance(terms.sum())}"
    with right:
        widgets.chart(
            waterfall(("Bias", terms[0]), moves, total, x="Log odds", y="Evidence for", cut=0),
            key="waterfall",
            reading="Each bar is a label's evidence times its coefficient. Right of the dashed line, the "
            "target is predicted.",
        )
    with st.expander("The figures", icon=":material/table:"):
        columns = {"Evidence": evidence, "Coefficient": model.coef_[target], "Term": terms[1:-1]}
        widgets.table(pd.DataFrame({"Label": names, **columns}), key="waterfall")


def neighbours(fit: Fit, row: Row, cell: Cell) -> None:
    names, label = fit.names, cell[1]
    around = neighbourhood(fit.model, analysis.inputs(fit, row))
    widgets.sentence(
        words.about_neighbours(around, names[label], label, fit.train.labels.iloc[:, label].mean())
    )
    left, right = st.columns([6, 5], gap="medium")
    with left:
        widgets.chart(
            neighbour_map(around, names, label),
            key="neighbours",
            reading="The neighbours lie within the dashed circle. Distance is exact, on the scale shown; "
            "direction is a rough guide to which rows are alike.",
        )
    near = slice(around.k)
    table = {
        "Neighbour": np.arange(around.k) + 1,
        "Distance": around.distances[near],
        "Labels": [", ".join(names[i] for i in np.flatnonzero(labels)) for labels in around.labels[near]],
    }
    with right:
        analysis.label_picker("Mark the label", names, cell, 1)
        height = min(300, 40 + 35 * around.k)
        widgets.table(pd.DataFrame(table), key="neighbours", height=height, column_config=_NEIGHBOUR_COLUMNS)
    if row.labels is not None:
        own = ", ".join(bold(names[i]) for i in np.flatnonzero(row.labels))
        st.caption(f"{row.title} itself has {own or 'no label'}.")
    if shape := fit.train.image_shape:
        nearest = take_rows(fit.train.features, around.positions[near][:_MOST_PICTURES])
        pixels = np.vstack([row.features[nearest.columns].to_numpy(float), nearest.to_numpy(float)])
        reading = "The features as pictures: this row, and its nearest neighbours."
        widgets.chart(picture_strip(pixels.reshape(-1, *shape)), key="neighbour-pictures", reading=reading)


def rivals(study: HoldoutSplit, settings: analysis.Settings, row: Row) -> str:
    """Returns the Python for its chart."""
    fits = {METHODS[method].short_name: settings.fit(study, method) for method in RIVALS}
    probabilities = {title: inside.row_probabilities(fit, row) for title, fit in fits.items()}
    scores = pd.DataFrame({title: analysis.held_out_scores(fit) for title, fit in fits.items()}).T
    widgets.sentence(words.about_methods(scores, probabilities, len(study.numbers)))
    facts = inside.facts(study.names, row)
    shown = likeliest_labels(list(probabilities.values()), facts, 14)
    which = "" if len(shown) == len(study.names) else f" These are the {len(shown)} likeliest labels."
    widgets.chart(
        label_dots(study.names, shown, probabilities, facts),
        key="three-neighbour-methods",
        reading="The same neighbours, read three ways. ML-kNN counts only the label itself, unweighted; "
        f"IBLR-ML weighs the evidence for all labels; IBLR-ML+ adds the row's features.{which}",
    )
    table = (
        scores[list(_RIVAL_METRICS)].rename(columns=lambda key: METRICS[key].heading).rename_axis("Method")
    )
    config = dict.fromkeys(table.columns, _THREE_DIGITS)
    widgets.table(table, key="three-neighbour-methods", index=True, column_config=config)
    models = "".join(f"    {title!r}: {fit.code},\n" for title, fit in fits.items())
    return (
        f"models = {{\n{models}}}\nrow = {row.code}\n"
        "probabilities = {name: model.predict_proba(row)[0] for name, model in models.items()}"
    )
