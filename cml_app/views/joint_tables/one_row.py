"""The tabs about one row's tables."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from cml_app.ui import controls, pickers, widgets
from cml_app.ui.pickers import Row
from cml_app.ui.text import bold, literal
from cml_app.views import inside
from cml_app.views.inside import Fit
from cml_app.views.joint_tables import analysis, words
from cml_app.views.joint_tables.analysis import Pair
from cml_app.views.mean_field.analysis import read_settings
from cml_core._plotting.label_dots import Facts, label_dots
from cml_core.inference import MeanField, Tables
from cml_core.inspection._joint_tables import pair_tables
from cml_core.inspection._joint_tables.figures import opinion_strips, pair_matrix, small_tables, table_curves
from cml_core.inspection._joint_tables.pair_tables import log_odds_ratio, product, table_of

_MEASURES = {"odds": "Log odds ratio", "excess": "P(both), less chance"}
_MOST_LINES = 14


def _mean_field(fit: Fit, tables: Tables) -> tuple[np.ndarray, str]:
    """The row's Q with the λ and the divergence of the Mean field page, and a phrase that says so."""
    settings = read_settings(fit.method)
    marginals = MeanField(tables, settings.weight, settings.divergence).run().marginals[0]
    how = f"{'KL' if settings.divergence == 'kl' else 'robust'} mean field with λ = {settings.weight:g}"
    return marginals, how


def _titled(tables: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    ratios = {
        title: log_odds_ratio(table + 0.5 * (table.dtype.kind == "i")) for title, table in tables.items()
    }
    return {
        f"<b>{title}</b><br>log odds ratio {ratios[title].round(2) + 0.0:.2f}": table
        for title, table in tables.items()
    }


def _as_frame(tables: dict[str, np.ndarray]) -> pd.DataFrame:
    cells = ["Neither", "Only the second", "Only the first", "Both"]
    lines = [table.ravel() for table in tables.values()]
    return pd.DataFrame(lines, pd.Index(tables, name="Table"), cells)


def tables(fit: Fit, row: Row, pair: Pair) -> None:
    names, own = fit.names, inside.row_tables(fit, row)
    (i, j), fitted, known = pair, table_of(own, *pair), inside.true_tables(names, row)
    final, how = _mean_field(fit, own)
    counts = pair_tables.pair_counts(fit.train.labels, [pair])[0]
    truth = None if row.labels is None else row.labels[[i, j]].tolist()
    compared = {
        **(
            {}
            if fitted is None
            else {"Fitted table": fitted[0], "Its marginals' product": pair_tables.own_product(fitted[0])}
        ),
        "Own models' product": product(*own.unary[0, [i, j]]),
        "Mean field, Qi·Qj": product(*final[[i, j]]),
        "Training counts": counts,
        **({} if known is None else {"Simulator's truth": known[i, j]}),
    }
    widgets.sentence(
        words.no_table(names, pair)
        if fitted is None
        else words.about_table(fitted[0], compared["Own models' product"], names, pair, truth)
    )
    measure = controls.read_choice("jt.measure", _MEASURES)
    values = (log_odds_ratio if measure == "odds" else pair_tables.excess)(own.joint[0])
    matrix = pair_tables.as_matrix(values, own.pairs, len(names))
    shown = pair_tables.labels_of_strongest(matrix, inside.read_label_count(len(names)), pair)
    is_wide = len(shown) > _MOST_LINES
    left, right = (st.container(), st.container()) if is_wide else st.columns([10, 11], gap="small")
    with left:
        widgets.chart(
            pair_matrix(matrix, names, shown, pair, _MEASURES[measure]),
            key="all-pairs",
            reading=f"All pairs, for this row: blue go together, orange apart.{words.which(shown, matrix)} "
            "Click one.",
            on_click=pickers.click_sets_pair([names[label] for label in shown]),
        )
    with right:
        widgets.chart(
            small_tables(_titled(compared), [names[i], names[j]], truth),
            key="pair-tables",
            reading="Green: the true cell. " * (truth is not None)
            + "Dotted: all that pairwise ranking sees.",
        )
    st.caption(
        f"{words.about_ranking(counts)} Q is from {how}. For their odds ratio, the counts each gain a half."
    )
    if fitted is not None:
        st.latex(words.odds_formula(fitted[0]))
    with st.container(horizontal=True):
        controls.segments("Colour the pairs by", _MEASURES, key="jt.measure")
        inside.label_count_control(len(names))
    with st.expander("The figures", icon=":material/table:"):
        widgets.table(_as_frame(compared), key="pair-tables", index=True)


def what_if(fit: Fit, row: Row, pair: Pair) -> None:
    names, label = fit.names, pair[0]
    options = {"present": f"Suppose {names[label]} is present", "absent": "Suppose it is absent"}
    is_present = (
        controls.segments("Suppose", options, key="jt.given", label_visibility="collapsed") == "present"
    )
    found = pair_tables.what_if(inside.row_tables(fit, row), label)
    before, after = found.before[0], (found.present if is_present else found.absent)[0]
    partners = np.flatnonzero(~np.isnan(before))
    if not len(partners):
        widgets.sentence(f"No pair with {bold(names[label])} has a table, so supposing it moves nothing.")
        return
    known = inside.true_tables(names, row)
    side = None if known is None else known[label, :, int(is_present)]
    facts = Facts(None, None if side is None else side[:, 1] / side.sum(axis=1))
    chance = float(np.nanmean(found.supposed[0]))
    widgets.sentence(
        words.about_supposing(names, label, is_present, before, after, chance if is_present else 1 - chance)
    )
    shown = sorted(partners[np.argsort(-abs(after - before)[partners], kind="stable")[:_MOST_LINES]].tolist())
    which = (
        "" if len(shown) == len(names) - 1 else f" These {len(shown)} of the labels with a table move most."
    )
    widgets.chart(
        label_dots(names, shown, {"If so": after}, facts, {"Without supposing": before}),
        key="what-if",
        reading="Each label's probability by its own table with the first label. It is what learning that "
        f"label would tell you, not what changing it would cause.{which}",
    )
    focus = pair[1] if pair[1] in partners else shown[0]
    table = table_of(inside.row_tables(fit, row), label, focus)
    assert table is not None
    st.caption(f"With $i$ = {literal(names[label])} and $j$ = {literal(names[focus])}:")
    st.latex(words.conditional_formula(table[0], int(is_present)))
    with st.expander("The figures", icon=":material/table:"):
        columns = {"Without supposing": before, "If present": found.present[0], "If absent": found.absent[0]}
        widgets.table(pd.DataFrame({"Label": names, **columns}).iloc[partners], key="what-if")


def disagreement(fit: Fit, row: Row, pair: Pair) -> None:
    names, own = fit.names, inside.row_tables(fit, row)
    opinions, (final, how) = pair_tables.marginal_opinions(own)[0], _mean_field(fit, own)
    widgets.sentence(words.about_opinions(opinions[pair[0]], names, pair[0], own.unary[0], final))
    spreads = np.nan_to_num(np.fmax.reduce(opinions, axis=1) - np.fmin.reduce(opinions, axis=1))
    spreads[pair[0]] = np.inf
    shown = sorted(np.argsort(-spreads, kind="stable")[:_MOST_LINES].tolist())
    which = "" if len(shown) == len(names) else f" These {len(shown)} labels are the most disputed."
    widgets.chart(
        opinion_strips(opinions, own.unary[0], final, names, shown, pair, inside.facts(names, row)),
        key="disagreement",
        reading="Each table implies a probability for both its labels. They are fitted separately, so they "
        f"need not agree; {how} reconciles them.{which} Click a dot for its pair.",
        on_click=pickers.click_sets_pair(names),
    )
    with st.expander("The figures", icon=":material/table:"):
        table = pd.DataFrame({"Table with": names, "Probability": opinions[pair[0]]}).dropna()
        widgets.table(table, key="disagreement")


def _value_title(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def feature(fit: Fit, row: Row, pair: Pair) -> str:
    """Returns the Python that moves `row` likewise."""
    names, own, options = (
        fit.names,
        table_of(inside.row_tables(fit, row), *pair),
        analysis.movable_features(fit),
    )
    if own is None or not options:
        widgets.sentence(
            words.no_table(names, pair) if options else "Text is the only feature, and it has no range."
        )
        return ""
    left, right = st.columns([2, 3], gap="large")
    with left:
        name = controls.select(
            "Feature", options, key="jt.feature", default=analysis.telling_feature(fit, pair)
        )
    values, place, moved = analysis.moved_tables(fit, row, name)
    if len(values) < 2:
        widgets.sentence(f"{bold(name)} never varies in the training rows, so the model ignores it.")
        return ""
    # It opens at the end further from the row, since at the row's own value there is nothing to compare.
    far = values[0 if place is not None and place >= len(values) / 2 else -1]
    with right:
        value = controls.steps(
            "Its value", {each: _value_title(each) for each in values}, key="jt.value", default=far
        )
    curves, now, both = table_of(moved, *pair), values.index(value), [names[label] for label in pair]
    assert curves is not None
    was = "missing" if place is None else _value_title(values[place])
    widgets.sentence(words.about_moving(name, was, _value_title(value), own[0], curves[now], both))
    compared = {"This row": own[0], "Moved": curves[now]}
    known = inside.true_tables(names, row, (name, value))
    left, right = st.columns(2, gap="medium")
    with left:
        widgets.chart(
            table_curves(curves, values, name, both, place, now),
            key="moving-table",
            reading="All other features stay as they are, even if no real row looks like that.",
        )
    with right:
        compared |= {} if known is None else {"Simulator's truth": known[pair]}
        widgets.chart(
            small_tables(_titled(compared), both),
            key="moved-table",
            reading="The pair's table, before and after the move.",
        )
    with st.expander("The figures", icon=":material/table:"):
        table = _as_frame(dict(zip(map(str, values), curves, strict=True))).rename_axis("Value")
        widgets.table(table, key="moving-table", index=True)
    setting = value if isinstance(value, float) else str(value)
    return f"row = pair_tables.vary_feature(row, {name!r}, [{setting!r}])\n"
