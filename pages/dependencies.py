from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from cml_app.runtime.cache import cached
from cml_app.session import datasets, holdout, url_state
from cml_app.session.dependence import PAIR_COLUMNS, seconds_to_test, tested
from cml_app.ui import controls, pickers, widgets
from cml_app.ui.text import MARKDOWN, bold, literal
from cml_core._text import count
from cml_core.data import Dataset
from cml_core.inspection._dependencies import Dependence, words
from cml_core.inspection._dependencies.figures import (
    dependence_network,
    labels_to_show,
    pair_expectations,
    pair_mosaic,
)
from cml_core.inspection._label_models import FOLDS

DATA_SETTINGS = ("dep.rows", "dep.top", "dep.hide", "dep.focus", "dep.show")

_LEARNERS = {"logistic": "Linear (logistic)", "rbf": "Curved (RBF kernel)", "forest": "Random forest"}
_LEVELS = {0.01: "1%", 0.05: "5%", 0.1: "10%"}
_LABEL_COUNTS = (8, 12, 16, 20, 30, 60)
_USUALLY_SHOWN = 12
# Longer than for the other pages, since a test on few rows finds little.
_PATIENCE_SECONDS = 25
_CELLS = {"11": "Both", "10": "Only the first", "01": "Only the second", "00": "Neither"}
_MOST_FEATURES_LISTED = 30
_RELATIONS = {
    "attract": "they attract each other directly",
    "repel": "they repel each other directly",
    "shared feature": "both follow age, and nothing else ties them",
    "unrelated": "nothing ties them",
}


def warm(data: Dataset) -> None:
    tested(data)


def show() -> None:
    whole = datasets.dataset()
    data, subset_code = _scope(whole, controls.read_choice("dep.model", _LEARNERS))
    names = tuple(data.labels.columns)
    has_many = len(names) > 8

    columns = st.columns([4, 4, 3.2, 3, 4] if has_many else [4, 4, 3.2])
    with columns[0]:
        learner = controls.select("Model of the features", _LEARNERS, key="dep.model", help=words.CAVEAT)
    with columns[1]:
        hidden = controls.multiselect(
            "Hide features from it", data.features.columns, key="dep.hide", placeholder="None"
        )
    with columns[2]:
        level = controls.segments("False discoveries", _LEVELS, key="dep.fdr", default=0.05)
    most, focus = len(names), []
    if has_many:
        with columns[3]:
            most = _how_many_labels(names)
        with columns[4]:
            focus = controls.multiselect(
                "Around the labels", names, key="dep.focus", placeholder="Search", max_selections=8
            )

    result = replace(tested(data, learner, hidden), level=level)
    widgets.sentence(result.summary(MARKDOWN))
    strongest = result.pairs[["i", "j"]].to_numpy()[result.interest.argmax()]
    i, j = pickers.read_pair(names, tuple(strongest))
    shown = labels_to_show(result, most, [names.index(name) for name in focus])
    whose = "your choice and its strongest partners" if focus else "in the strongest pairs"
    which = "" if len(shown) == len(names) else f" Of {len(names):,} labels, these are {whose}."
    widgets.chart(
        result.plot(most=most, focus=focus, pair=(names[i], names[j])),
        key="dependence-heatmaps",
        reading=f"Blue pairs go together, orange ones apart; marked cells are significant.{which} "
        "Click a pair.",
        on_click=pickers.click_sets_pair([names[label] for label in shown]),
    )
    _pair_sentence(result, i, j)

    titles = {
        "pair": "This pair",
        "network": "Network",
        "all": "All pairs",
        "rules": "Implications and exclusions",
        "method": "How it is tested",
    }
    match controls.tabs(titles, key="dep.tab"):
        case "pair":
            _pair(result, i, j, whole_rows=len(data.labels) == len(whole.labels))
        case "network":
            _network(result, shown, i, j)
        case "all":
            _all_pairs(result)
        case "rules":
            _rules(result)
        case "method":
            _method(result, i, j)
    st.caption(words.CAVEAT)

    widgets.python(
        "from cml_core import inspection\n"
        f"{subset_code}result = inspection.dependencies(data, model={learner!r}, hide={hidden!r}, "
        f"level={level})\n"
        "print(result.summary())\n"
        f"figure = result.plot(most={most}, focus={focus!r}, pair={names[i], names[j]!r})"
    )


@cached
def _subset(data: Dataset, n_rows: int, n_labels: int) -> Dataset:
    data = data if n_rows == len(data.labels) else data.subsample(n_rows, 0)
    return data if n_labels == data.labels.shape[1] else data.most_frequent_labels(n_labels)


def _scope(whole: Dataset, learner: str) -> tuple[Dataset, str]:
    """The part of the data to test, and the Python that takes it. Says so if that is not all of it."""
    all_rows, all_labels = whole.labels.shape
    cost = partial(seconds_to_test, whole, learner=learner)
    usual = holdout.affordable(cost, all_rows, all_labels, _PATIENCE_SECONDS)
    if usual == (all_rows, all_labels):
        return whole, ""
    n_rows, n_labels = holdout.size_picker(
        "Tested on", cost, (all_rows, all_labels), usual, ("dep.rows", "dep.top")
    )
    code = f"data = data.subsample({n_rows}, 0)\n" if n_rows < all_rows else ""
    code += f"data = data.most_frequent_labels({n_labels})\n" if n_labels < all_labels else ""
    return _subset(whole, n_rows, n_labels), code


def _how_many_labels(names: tuple[str, ...]) -> int:
    options = [most for most in _LABEL_COUNTS if most < len(names)]
    titles = {most: f"{most} labels" for most in options}
    if len(names) <= _LABEL_COUNTS[-1]:
        titles[len(names)] = f"All {count(len(names), 'label')}"
    default = len(names) if len(names) <= 16 else _USUALLY_SHOWN
    return controls.select("Show", titles, key="dep.show", default=default)


def _pair_sentence(result: Dependence, i: int, j: int) -> None:
    truth = datasets.truth()
    text = words.about_pair(result, i, j, bold, bold)
    if truth is not None:
        row = result.table(truth).loc[result.place(i, j)]
        relation = _RELATIONS[truth.relation(result.names[i], result.names[j])]
        text += (
            f" :green[**Simulated truth:** {relation} ({row.true_phi:+z.2f}, and {row.true_residual:+z.2f} "
            "given all features).]"
        )
    widgets.sentence(text, key="pair")


def _pair(result: Dependence, i: int, j: int, whole_rows: bool) -> None:
    a, b = result.names[i], result.names[j]
    pickers.pair_picker(result.names)
    counts, cell = result.counts(i, j), controls.read_choice("dep.cell", _CELLS)
    values = int(cell[0]), int(cell[1])
    left, right = st.columns([3, 2], gap="medium")
    with left:
        widgets.chart(
            pair_mosaic(counts, a, b, values),
            key="mosaic",
            reading="Area is rows. If the labels were independent, both columns would divide at the dashed "
            "line. Click a cell for its rows.",
            on_click=lambda clicked: url_state.put("dep.cell", f"{clicked[0]}{clicked[1]}"),
        )
    with right:
        widgets.chart(
            pair_expectations(result, i, j),
            key="expected-counts",
            reading="If the features explain the pair, the last two bars match.",
        )
    titles = {key: f"{title}: {counts[int(key[0]), int(key[1])]:,}" for key, title in _CELLS.items()}
    controls.segments("The rows behind a cell", titles, key="dep.cell")
    rows = _rows_behind(result, a, b, values)
    notes = [] if whole_rows else ["Rows are numbered within the subsample."]
    if result.data.features.shape[1] > _MOST_FEATURES_LISTED:
        notes.append(
            f"These are the first {_MOST_FEATURES_LISTED} of {result.data.features.shape[1]:,} features."
        )
    widgets.table(rows, key="rows-behind-cell", index=True, height=min(250, 40 + 35 * max(len(rows), 1)))
    if notes:
        st.caption(" ".join(notes))


def _rows_behind(result: Dependence, a: str, b: str, values: tuple[int, int]) -> pd.DataFrame:
    labels = result.data.labels
    places = np.flatnonzero((labels[a] == values[0]) & (labels[b] == values[1]))
    rows = result.data.features.iloc[:, :_MOST_FEATURES_LISTED].iloc[places]
    names = labels.columns.to_numpy()
    present = [", ".join(names[row == 1]) for row in labels.iloc[places].to_numpy()]
    heading = "Labels" if "Labels" not in rows else "Labels of the row"
    rows = pd.concat([pd.Series(present, rows.index, str, heading), rows], axis=1)
    return rows.set_axis(pd.Index(places + 1, name="Row"))


def _network(result: Dependence, shown: list[int], i: int, j: int) -> None:
    widgets.chart(
        dependence_network(result, shown, (i, j)),
        key="dependence-network",
        reading="A line is a significant pair, 150 of the strongest at most: blue together, orange apart, "
        "wider stronger. Click its diamond to choose the pair.",
        on_click=pickers.click_sets_pair([result.names[label] for label in shown]),
    )


def _all_pairs(result: Dependence) -> None:
    table = result.table(datasets.truth())
    tally = table.verdict.value_counts()
    titles = {"all": f"All: {len(table):,}"}
    titles |= {verdict: f"{verdict.capitalize()}: {tally[verdict]:,}" for verdict in words.VERDICTS}
    left, right = st.columns([3, 1])
    with left:
        verdict = controls.segments("Verdict", titles, key="dep.verdict")
    with right:
        wanted = controls.search("Name contains", key="dep.find").casefold()
    matches = [name for name in table.a.cat.categories if wanted in name.casefold()]
    table = table[
        (table.a.isin(matches) | table.b.isin(matches)) & ((table.verdict == verdict) | (verdict == "all"))
    ]
    widgets.table(table, key="dependencies", column_config=PAIR_COLUMNS)


def _rules(result: Dependence) -> None:
    found = result.rules()
    if found.empty:
        st.markdown("No label implies or excludes another in every row, beyond what chance would give.")
        return
    first = found.iloc[0]
    evidence = f"{'none' if first.rule == 'excludes' else 'all'} of its {count(first.rows_with_a, 'row')}"
    widgets.sentence(
        f"{count(len(found), 'rule')} {'holds' if len(found) == 1 else 'hold'} in every one of these "
        f"{result.n_rows:,} rows, beyond chance. The surest: {bold(first.a)} {first.rule} {bold(first.b)}, "
        f"which is present in {evidence}.",
        key="rules",
    )
    headings = {"a": "Label", "rule": "Rule", "b": "Other label", "rows_with_a": "Rows with the label"}
    columns = {
        **headings,
        "rows_with_b": "Rows with the other",
        "q_value": st.column_config.NumberColumn("q", format="%.2g"),
    }
    widgets.table(found, key="implications-and-exclusions", column_config=columns)


def _method(result: Dependence, i: int, j: int) -> None:
    row, counts = result.pairs.iloc[result.place(i, j)], result.counts(i, j)
    (n00, n01), (n10, n11) = counts.tolist()
    names = f"{literal(result.names[i])} and {literal(result.names[j])}"
    left, right = st.columns(2, gap="large")
    left.markdown(f"**Ignoring the features**, φ is the correlation of the 0/1 labels. For {names}:")
    totals = r"\cdot".join(map(str, [*counts.sum(axis=1), *counts.sum(axis=0)]))
    left.latex(
        rf"\varphi = \frac{{{n11} \cdot {n00} - {n10} \cdot {n01}}}{{\sqrt{{{totals}}}}} = {row.phi:+z.2f}"
    )
    left.markdown(f"Fisher's exact test gives q = {row.phi_q:.2g}.")
    right.markdown(
        f"**Given the features**, a model that has not seen a row ({FOLDS} folds) gives each label a "
        "probability $p$. What it misses is the residual $r = y - p$."
    )
    right.latex(
        r"\frac{\sum r_a r_b}{\sqrt{\sum r_a^2 \sum r_b^2}} = "
        rf"{row.residual:+z.2f} \quad ({row.low:+z.2f} \text{{ to }} {row.high:+z.2f})"
    )
    right.markdown(f"Comparing the sum with its standard error gives q = {row.residual_q:.2g}.")
    st.markdown(
        f"A q-value is a p-value corrected for testing {count(len(result.pairs), 'pair')}: of the pairs "
        f"below {result.level}, about {result.level:.0%} at most should be false alarms.\n\n"
        + "\n".join(
            f"- **{name.capitalize()}.** {rule}" for name, rule in words.verdict_rules(result.level).items()
        )
    )
