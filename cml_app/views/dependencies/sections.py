"""What lies under the page's tabs."""

import numpy as np
import pandas as pd
import streamlit as st

from cml_app.runtime.cache import cached
from cml_app.session import datasets, url_state
from cml_app.ui import controls, pickers, widgets
from cml_app.ui.text import bold, literal
from cml_app.views.dependencies.analysis import Question, answer, pair_table
from cml_core._text import count
from cml_core.inspection._dependencies import dependence_words as words
from cml_core.inspection._dependencies.dependence import FOLDS, VERDICTS
from cml_core.inspection._dependencies.figures import dependence_network, pair_expectations, pair_mosaic

_CELLS = {"11": "Both", "10": "Only the first", "01": "Only the second", "00": "Neither"}
_MOST_FEATURES_LISTED = 30
_RELATIONS = {
    "attract": "they attract each other directly",
    "repel": "they repel each other directly",
    "shared feature": "both follow age, and nothing else ties them",
    "unrelated": "nothing ties them",
}
_SIGNED, _SMALL = "%+.2f", "%.2g"
PAIR_COLUMNS = {
    "a": st.column_config.Column("First label"),
    "b": st.column_config.Column("Second label"),
    "verdict": st.column_config.Column("Verdict"),
    "both": st.column_config.NumberColumn("Rows with both"),
    "expected": st.column_config.NumberColumn("From the features", format="%.1f"),
    "phi": st.column_config.NumberColumn("φ", format=_SIGNED),
    "true_phi": st.column_config.NumberColumn("True φ", format=_SIGNED),
    "phi_q": st.column_config.NumberColumn("q of φ", format=_SMALL),
    "residual": st.column_config.NumberColumn("Given features", format=_SIGNED),
    "true_residual": st.column_config.NumberColumn("True, given features", format=_SIGNED),
    "low": st.column_config.NumberColumn("95% from", format=_SIGNED),
    "high": st.column_config.NumberColumn("95% to", format=_SIGNED),
    "residual_q": st.column_config.NumberColumn("q given features", format=_SMALL),
}


def pair_sentence(question: Question, i: int, j: int) -> None:
    result, truth = answer(question), datasets.truth()
    text = words.about_pair(result, i, j, bold, bold)
    if truth is not None:
        row = pair_table(question, truth).loc[result.place(i, j)]
        relation = _RELATIONS[truth.relation(result.names[i], result.names[j])]
        text += (
            f" :green[**Simulated truth:** {relation} ({row.true_phi:+z.2f}, and {row.true_residual:+z.2f} "
            "given all features).]"
        )
    widgets.sentence(text, key="pair")


def pair(question: Question, i: int, j: int, whole_rows: bool) -> None:
    result = answer(question)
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
    rows = _rows_behind(question, a, b, values)
    notes = [] if whole_rows else ["Rows are numbered within the subsample."]
    if question.data.features.shape[1] > _MOST_FEATURES_LISTED:
        notes.append(
            f"These are the first {_MOST_FEATURES_LISTED} of {question.data.features.shape[1]:,} features."
        )
    widgets.table(rows, key="rows-behind-cell", index=True, height=min(250, 40 + 35 * max(len(rows), 1)))
    if notes:
        st.caption(" ".join(notes))


@cached
def _rows_behind(question: Question, a: str, b: str, values: tuple[int, int]) -> pd.DataFrame:
    labels = question.data.labels
    places = np.flatnonzero((labels[a] == values[0]) & (labels[b] == values[1]))
    rows = question.data.features.iloc[:, :_MOST_FEATURES_LISTED].iloc[places]
    names = labels.columns.to_numpy()
    present = [", ".join(names[row == 1]) for row in labels.iloc[places].to_numpy()]
    heading = "Labels" if "Labels" not in rows else "Labels of the row"
    rows = pd.concat([pd.Series(present, rows.index, str, heading), rows], axis=1)
    return rows.set_axis(pd.Index(places + 1, name="Row"))


def network(question: Question, shown: list[int], i: int, j: int) -> None:
    result = answer(question)
    widgets.chart(
        dependence_network(result, shown, (i, j)),
        key="dependence-network",
        reading="A line is a significant pair, 150 of the strongest at most: blue together, orange apart, "
        "wider stronger. Click its diamond to choose the pair.",
        on_click=pickers.click_sets_pair([result.names[label] for label in shown]),
    )


def all_pairs(question: Question) -> None:
    table = pair_table(question, datasets.truth())
    tally = table.verdict.value_counts()
    titles = {"all": f"All: {len(table):,}"}
    titles |= {verdict: f"{verdict.capitalize()}: {tally[verdict]:,}" for verdict in VERDICTS}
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


def rules(question: Question) -> None:
    result = answer(question)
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
        "q_value": st.column_config.NumberColumn("q", format=_SMALL),
    }
    widgets.table(found, key="implications-and-exclusions", column_config=columns)


def method(question: Question, i: int, j: int) -> None:
    result = answer(question)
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
