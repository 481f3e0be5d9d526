"""The tabs about one row."""

from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from cml_app.ui import controls, pickers, widgets
from cml_app.views import inside
from cml_app.views.mean_field import analysis, words
from cml_app.views.mean_field.analysis import Case
from cml_core._plotting.label_dots import label_dots, likeliest_labels
from cml_core._plotting.waterfall import largest_terms, waterfall
from cml_core._text import count
from cml_core.inference import MOST_EXACT_LABELS
from cml_core.inference.exact import composite_distribution
from cml_core.inspection._mean_field.damage import UNTOUCHED, rows_in_rarest_cells
from cml_core.inspection._mean_field.field_details import DIVERGENCE_NAMES, damage_figure, surface_figure
from cml_core.inspection._mean_field.field_steps import labels_to_watch, objective_surface, update_table
from cml_core.inspection._mean_field.figures import Animation

_MOST_LABELS = 14
_DAMAGE_METRICS = ("subset_loss", "hamming_loss", "one_error", "log_loss")


def _which(shown: list[int], case: Case) -> str:
    total = len(case.fit.names)
    return "" if len(shown) == total else f" These are the {len(shown)} most telling of {total} labels."


def _figures(case: Case, columns: dict[str, np.ndarray], key: str) -> None:
    known = {"True label": case.facts.labels, "Simulator's truth": case.facts.probabilities}
    columns = columns | {title: values for title, values in known.items() if values is not None}
    with st.expander("The figures", icon=":material/table:"):
        widgets.table(pd.DataFrame({"Label": case.fit.names, **columns}), key=key)


def updates(case: Case) -> None:
    run, names = case.run, case.fit.names
    widgets.sentence(words.about_run(run, names, case.row.labels, analysis.shows_digits(case.fit.train)))
    shown = labels_to_watch(run, case.row.labels, _MOST_LABELS)
    by_sweep = controls.read_choice("mf.by", ("update", "sweep")) == "sweep"
    blended = inside.row_probabilities(case.fit, case.row) if case.fit.method == "cmm_plus" else None
    reading = "Press Play or Step. Bars are the probabilities now; past 0.5 a label is predicted."
    if run.field is not None:
        reading += " In the middle, each pair pulls the shaded label up (blue) or down (orange)."
    if blended is not None:
        reading += (
            " Triangles are CMM+'s own answer, which blends in its label sets and ignores these controls."
        )
    widgets.chart(
        Animation(run, names, shown, case.facts, by_sweep, case.pixels, blended).figure(),
        key="mean-field",
        reading=reading + _which(shown, case),
    )
    extra = {} if blended is None else {"After blending": blended}
    _figures(
        case, {"Own model" if run.field else "Start": run.before, "Result": run.final, **extra}, "mean-field"
    )


def formula(case: Case) -> None:
    run, names = case.run, case.fit.names
    said = st.container()
    left, right = st.columns([5, 6], gap="medium")
    with left, st.container(horizontal=True):
        name = controls.select("Label i", names, key="mf.label", default=names[run.most_moved()])
        sweep = controls.select("Sweep", range(1, run.sweeps + 1), key="mf.sweep", width=110)
    step = run.step_of(sweep, names.index(name))
    terms, parts = run.terms(step), update_table(run, step)
    assert terms is not None
    with said:
        widgets.sentence(words.about_update(terms, names, run.states[step - 1, terms.label]))
    left.latex(words.update_formula(terms, parts, case.settings.weight))
    partners = [names[label] for label in parts.index]
    unit, cut = ("Log odds", 0.0) if terms.is_log_odds else ("Probability", 0.5)
    pulls = largest_terms(partners, parts["pull"].tolist())
    with right:
        widgets.chart(
            waterfall(
                ("Its own model", terms.own), pulls, "After the update", x=unit, y="Pair with", cut=cut
            ),
            key="one-update",
            reading="Each bar is what one pair adds. Right of the dashed line, the label is predicted.",
        )
    st.caption(
        "$u_i$ is the label's own model, $Q_j$ a partner's probability just before this update, and "
        "$f(a,b)$ their table's probability of $y_i = a$ and $y_j = b$."
    )
    widgets.table(parts.set_axis(pd.Index(partners, name="Partner j")), key="one-update", index=True)


def compare(case: Case) -> None:
    names, own = case.fit.names, case.tables.unary[0]
    results = case.results()
    if len(names) <= MOST_EXACT_LABELS:
        results["Exact"] = composite_distribution(case.tables, case.settings.weight).marginals[0]
        caveat = (
            " Exact is inference on the composite model, not the truth: that model counts each label once "
            "for every table, so it is overconfident."
        )
    else:
        caveat = (
            f" Exact inference lists every label set, so it needs {MOST_EXACT_LABELS} labels or fewer: "
            "press Change, under the title."
        )
    widgets.sentence(words.about_rivals(results, names, case.row.labels))
    shown = likeliest_labels([own, *results.values()], case.facts, _MOST_LABELS)
    widgets.chart(
        label_dots(names, shown, results, case.facts, {"Own model": own}),
        key="three-inferences",
        reading=f"The same tables, reconciled in different ways.{_which(shown, case)}{caveat}",
    )
    _figures(case, {"Own model": own, **results}, "three-inferences")


def surface(case: Case) -> None:
    names = case.fit.names
    runs = {key: case.run_with(key) for key in DIVERGENCE_NAMES}
    moved = np.argsort(-abs(case.run.final - case.run.before), kind="stable").tolist()
    pair = pickers.read_pair(names, (moved[0], moved[min(1, len(moved) - 1)]))
    widgets.sentence(words.about_paths(runs, pair, names))
    known = case.facts.probabilities
    widgets.chart(
        surface_figure(
            {key: objective_surface(run, pair) for key, run in runs.items()},
            [names[label] for label in pair],
            None if known is None else known[list(pair)].tolist(),
        ),
        key="objective",
        reading="Each objective over two labels, with all others at their final values; stronger blue is "
        "lower. An update moves one label, so the path turns at right angles. Try another start under More.",
    )
    pickers.pair_picker(names)


def damage(case: Case) -> str:
    """Returns the Python for its table."""
    fit, weight = case.fit, case.settings.weight
    with st.container(horizontal=True, vertical_alignment="center", gap="large"):
        label = "Most that each pair's rarest cell may hold"
        floor = controls.steps(label, analysis.FLOORS, key="mf.floor", default=analysis.USUAL_FLOOR)
        controls.toggle("Keep the damage on the other tabs", key="mf.keep")
    untouched, broken = (analysis.scores(fit, weight, level) for level in (UNTOUCHED, floor))
    widgets.sentence(
        words.about_damage(untouched, None if floor == UNTOUCHED else broken, len(fit.test.labels))
    )
    before, after = (
        replace(case, settings=replace(case.settings, floor=level)).results() for level in (UNTOUCHED, floor)
    )
    left, right = st.columns(2, gap="medium")
    with left:
        widgets.chart(
            damage_figure(untouched, broken, _DAMAGE_METRICS),
            key="damage-scores",
            reading="All held-out rows. Lower is better.",
        )
    with right:
        shown = likeliest_labels([*before.values(), *after.values()], case.facts, 8)
        hollow = {f"{title}, untouched": values for title, values in before.items()}
        widgets.chart(
            label_dots(fit.names, shown, after, case.facts, hollow),
            key="damage-row",
            reading=f"{case.row.title}: hollow before the damage, filled after.{_which(shown, case)}",
        )
    hit = rows_in_rarest_cells(case.tables.pairs, fit.train.labels, fit.test.labels)
    st.caption(
        "In every row, the cell of each pair that training saw least is capped, as by a classifier too sure "
        f"that it cannot happen. Such a cell is the true one in {count(hit, 'held-out row')}. KL reads the "
        "logarithm of a cell, which has no lower bound; the robust divergence reads the cell itself."
    )
    with st.expander("The figures", icon=":material/table:"):
        table = pd.concat({"Untouched": untouched, "Damaged": broken}, names=["tables"])
        widgets.table(table.rename(index=DIVERGENCE_NAMES).reset_index(), key="damage-scores")
    return (
        "import pandas as pd\nfrom cml_core.insight.damage import damage_scores\n"
        "tables = model.tables(test.features)\n"
        f"floors = [1.0, {floor}]  # 1 leaves the tables untouched\n"
        f"scores = pd.concat([damage_scores(tables, train.labels, test.labels, f, {weight}) for f in floors])"
    )
