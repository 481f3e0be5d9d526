"""`joint_tables`, and the views of its result. Every phrase is chosen by the numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.data.simulation import Truth
from cml_core.errors import DataError, SettingError
from cml_core.inspection import _pairs as pairs
from cml_core.inspection._example import (
    MOST_LABELS,
    by_chance,
    constant_labels,
    features_of,
    label_position,
    which_labels,
)
from cml_core.inspection._joint_tables import figures
from cml_core.inspection._joint_tables.intervals import log_odds_intervals
from cml_core.inspection._joint_tables.row_tables import CELLS, RowTables
from cml_core.inspection._mean_field.steps import inference_settings
from cml_core.inspection._pairs import excess, log_odds_ratio, product, table_of
from cml_core.plotting.label_dots import Facts, label_dots
from cml_core.result import Result, View
from cml_core.wording import PLAIN, TextStyle, count, listing, sentences

MEASURES = {"odds": "Log odds ratio", "excess": "P(both), less chance"}
_FITTED = "Fitted table"
_INDEPENDENT = "If independent"
_OTHER_TABLES = {
    "counts": "Training counts",
    "mean_field": "Mean field, Qi·Qj",
    "marginals": "Its marginals' product",
    "truth": "Simulator's truth",
}
_SLIGHT = 0.005  # in probability
_LEAST_MOVE = 0.01
_FAR_FETCHED = 0.02


def joint_tables(
    model: Any,
    row: Any,
    *,
    position: int = 0,
    pair: Sequence[str] | None = None,
    measure: str = "odds",
    max_labels: int = MOST_LABELS,
    weight: float | None = None,
    inference: str | None = None,
    truth: Truth | None = None,
) -> "JointTables":
    """Show what a model expects of each pair of labels together, for one row.

    Each log odds ratio has a 95% interval, from refits to halves of the training rows. They take about as
    long as a few fits, so to explain many rows, give them at once.

    Parameters
    ----------
    model : a fitted CMM or CMM+.
    row : one row of features as a DataFrame, or several. A `Dataset` also brings the true labels.
    position : which of several rows to explain. `gains` uses them all.
    pair : the names of the two labels to explain. By default, the most dependent pair.
    measure : colour the pairs by "odds", the log odds ratio, or by "excess", P(both) less chance.
    max_labels : how many labels a matrix shows.
    weight, inference : λ, and "composite", "kl" or "exact". By default they are the model's own.
    truth : the simulator's, to be drawn beside the estimates.

    >>> from cml_core import inspection, load_sample, make_model
    >>> data = load_sample("hobbies")
    >>> model = make_model("cmm", random_state=0).fit(data.features[100:], data.labels[100:])
    >>> result = inspection.joint_tables(model, data.features.iloc[[0]], pair=("hiking", "camping"))
    >>> result.summary()[:64]
    'For this row, the table has hiking and camping as going together'
    >>> result.what_if().summary()[:35]
    'If hiking is present, camping rises'
    """
    if not hasattr(model, "tables"):
        raise SettingError(f"{type(model).__name__} has no pair tables. Use a CMM or CMM+.")
    if measure not in MEASURES:
        raise SettingError(f'measure must be "odds" or "excess", not {measure!r}.')
    tables = model.tables(features_of(row))
    names = model.label_names_
    if len(names) < 2:
        raise DataError("Joint tables are about pairs of labels, and the model has one label.")
    if pair is not None and (len(pair) != 2 or pair[0] == pair[1]):
        raise SettingError(f"pair must name two different labels, not {pair!r}.")
    ends = [label_position(names, name) for name in pair or names[:2]]
    settings = inference_settings(model, weight, inference)
    low, high = log_odds_intervals(model, features_of(row), tables)
    if pair is None and low.size:
        strengths = abs(excess(tables.joint)) * (_SLIGHT + ((low > 0) | (high < 0)))
        ends = tables.pairs[strengths.sum(axis=0).argmax()].tolist()
    return JointTables(
        model, row, position, truth, tables, low, high, (ends[0], ends[1]), measure, max_labels, *settings
    )


@dataclass(frozen=True, eq=False, repr=False)
class JointTables(RowTables, Result):
    """`plot()` shows all pairs. The other methods give further results of the same kind."""

    def summary(self, style: TextStyle = PLAIN) -> str:
        table = self.table
        place = self._place
        if table is None or not self._varies[place]:
            return self._nothing_known(style)
        ratio, low, high = (each[place] for each in self._ratios.values())
        interval = f"log odds ratio {ratio:+.2f}, 95% interval {low:+.2f} to {high:+.2f}"
        if self.sure[place]:
            lean = "going together" if ratio > 0 else "avoiding each other"
            text = f"For this row, the table has {self._both(style)} as {lean} ({interval})"
            if abs(excess(table)) < _SLIGHT:
                text += f", though that moves no cell by more than {_SLIGHT}"
        else:
            text = f"For this row, the table cannot tell {self._both(style)} from independent ({interval})"
        cell = self._true_cell or (1, 1)
        what = f"the true cell ({self._cell_name(cell, style)})" if self._true_cell else "“both”"
        apart = product(*self.tables.unary[0, list(self.pair)])
        return f"{text}. It gives {what} {table[cell]:.2f}, where independence gives {apart[cell]:.2f}."

    def frame(self) -> pd.DataFrame:
        cells = dict(zip(CELLS, self.tables.joint[0].reshape(-1, 4).T, strict=True))
        return self._by_pair({**self._ratios, "excludes_zero": self.sure, **cells})

    def plot(self) -> go.Figure:
        _, low, high = self._ratios.values()
        notes = [f"<br>Log odds ratio: {a:+.2f} to {b:+.2f}" for a, b in zip(low, high, strict=True)]
        return self._pair_matrix(self._values, self.sure, MEASURES[self.measure], notes)

    @property
    def caption(self) -> str:
        tested = int(self._varies.sum())
        return sentences(
            f"{MEASURES[self.measure]}, for this row: blue pairs go together, orange apart.",
            f"A cell is faded if its 95% interval includes zero; {self.sure.sum():,} of {tested:,} are not,",
            f"where chance could give {by_chance(tested)}.",
            self._which(self._values, self.sure),
        )

    def other_tables(self) -> dict[str, str]:
        """List what `pair_table` can add for this row, with the titles."""
        missing = {"truth": self.true_tables() is None, "marginals": self.table is None}
        return {key: title for key, title in _OTHER_TABLES.items() if not missing.get(key)}

    def pair_table(self, also: Sequence[str] = ()) -> View:
        """Set the pair's table beside independence, and `also` some of `other_tables`. `frame()` has all."""
        if unknown := set(also) - _OTHER_TABLES.keys():
            raise SettingError(f"also takes {listing(list(_OTHER_TABLES))}, not {min(unknown)!r}.")
        ends = list(self.pair)
        counts = pairs.pair_counts(self.model.training_labels_, [ends])[0]
        tables = {
            _INDEPENDENT: product(*self.tables.unary[0, ends]),
            _OTHER_TABLES["counts"]: counts,
            _OTHER_TABLES["mean_field"]: product(*self._final[ends]),
        }
        if self.table is not None:
            tables = {
                _FITTED: self.table,
                **tables,
                _OTHER_TABLES["marginals"]: pairs.own_product(self.table),
            }
        if (known := self.true_tables()) is not None:
            tables[_OTHER_TABLES["truth"]] = known[self.pair]

        frame = _cells_frame(tables)
        titles = {title: f"<b>{title}</b>" for title in tables}
        has_ratio = not np.isnan(pairs.correlation(counts))
        if has_ratio:
            ratios = [
                float(log_odds_ratio(each + 0.5 if each is counts else each)) for each in tables.values()
            ]
            frame["Log odds ratio"] = ratios
            for title, ratio in zip(tables, ratios, strict=True):
                titles[title] += f"<br>log odds ratio {ratio:z.2f}"
        wanted = (_FITTED, _INDEPENDENT, *(_OTHER_TABLES[key] for key in also))
        drawn = {titles[title]: tables[title] for title in wanted if title in tables}
        caption = sentences(
            "Independence is the product of the two labels' own models.",
            self._true_cell is not None and "The true cell is green.",
            "counts" in also
            and f"The table learns from all {count(counts.sum(), 'training row')}; pairwise ranking would "
            f"use only the {counts[0, 1] + counts[1, 0]:,} with one of the two. For their ratio, the counts "
            "each gain a half.",
            "mean_field" in also and f"Q is from {self._how}.",
        )
        formula = _ratio_formula(self.table) if self.table is not None and has_ratio else ""
        figure = figures.small_tables(drawn, self._pair_names, self._true_cell)
        return View(self.summary, figure, frame, caption, formula)

    def what_if(self, present: bool = True) -> View:
        """Suppose that the pair's first label is present, or absent, and read its tables for the others."""
        label = self.pair[0]
        found = pairs.what_if(self.tables, label)
        before = found.before[0]
        after = (found.present if present else found.absent)[0]
        partners = np.flatnonzero(self._square(self._varies)[label] == 1)
        sure = self._square(self.sure)[label] == 1
        moving = partners[np.argsort(-(abs(after - before) + sure)[partners], kind="stable")].tolist()

        def summary(style: TextStyle) -> str:
            names = [style.name(name) for name in self.names]
            if not moving:
                why = constant_labels(self.model).get(label, "has no table with a label that varies")
                return f"{names[label]} {why}, so supposing it tells nothing about the others."
            moves = [
                f"{names[j]} {'rises' if after[j] > before[j] else 'falls'} "
                f"from {before[j]:.2f} to {after[j]:.2f}"
                for j in moving[:2]
                if sure[j] and abs(after[j] - before[j]) >= _LEAST_MOVE
            ]
            moved = listing(moves) or f"no other label surely moves by {_LEAST_MOVE} or more"
            chance = np.nanmean(found.supposed[0]) if present else 1 - np.nanmean(found.supposed[0])
            return sentences(
                f"If {names[label]} is {'present' if present else 'absent'}, {moved}.",
                f"Its tables give that supposition a probability of {chance:.2g}, on average.",
                chance < _FAR_FETCHED and "So they have seen little like it, and these figures are shaky.",
            )

        true_after = None
        if (known := self.true_tables()) is not None:
            side = known[label, :, int(present)]
            true_after = side[:, 1] / side.sum(axis=1)
        facts = Facts(np.full(len(before), np.nan), true_after)
        shown = sorted(moving[:MOST_LABELS]) or [label]
        columns = {"Without supposing": before, "If present": found.present[0], "If absent": found.absent[0]}
        caption = sentences(
            "Each label's probability by its own table with the first label. It is what learning that label",
            "would tell you, not what changing it would cause. A move is faded if it could be noise.",
            which_labels(shown, len(self.names) - 1, "with a table that move most"),
        )
        table = self.table if self.pair[1] in partners else None
        return View(
            summary,
            label_dots(self.names, shown, {"If so": after}, facts, {"Without supposing": before}, sure),
            pd.DataFrame({"Label": self.names, **columns, "Sure": sure}).iloc[partners],
            caption,
            "" if table is None else _conditional_formula(table, int(present)),
        )

    def movable_features(self) -> list[str]:
        """List the numbers and categories that the model reads. Text has no range to move along."""
        sources = self.model.encoder_.feature_sources()
        read = set(sources.column[sources.kind != "word"])
        return [name for name in getattr(features_of(self.rows), "columns", ()) if name in read]

    def move_feature(self, feature: str, values: Sequence[Any], to: Any = None) -> View:
        """Follow the pair's table as one feature takes each of `values`. `to`, or the last, is marked."""
        values = list(values)
        to = values[-1] if to is None else to
        moved = self.moved_table(feature, to)
        own = self.features[feature].iloc[0]
        curves = table_of(self.model.tables(pairs.vary_feature(self.features, feature, values)), *self.pair)
        assert curves is not None
        marks = [values.index(value) if pd.notna(value) and value in values else None for value in (own, to)]
        return View(
            moved.sentence,
            figures.table_curves(curves, values, feature, self._pair_names, *marks),
            pd.DataFrame(curves.reshape(-1, 4), pd.Index(map(str, values), name="Value"), CELLS),
            "All other features stay as they are, even if no real row looks like that.",
        )

    def moved_table(self, feature: str, to: Any) -> View:
        """Show the pair's table before and after one feature is set to `to`."""
        if (old := self.table) is None:
            raise SettingError(self._nothing_known(PLAIN))
        if feature not in self.movable_features():
            raise SettingError(f"The model reads no number or category named {feature!r}.")
        moved = pairs.vary_feature(self.features, feature, [to])
        new = self.model.tables(moved).pairwise[0][self.pair]
        known = self.true_tables(moved)

        def summary(style: TextStyle) -> str:
            now, was = (
                style.literal(pairs.value_title(each)) for each in (to, self.features[feature].iloc[0])
            )
            move = f"With {style.name(feature)} at {now} instead of {was}"
            if abs(new - old).max() < _SLIGHT:
                return f"{move}, no cell of the table moves by {_SLIGHT} or more."
            cell = divmod(int(abs(new - old).argmax()), 2)
            name = self._cell_name(cell, style)
            return f"{move}, the cell that moves most is {name}, from {old[cell]:.2f} to {new[cell]:.2f}."

        tables = {"This row": old, "Moved": new}
        if known is not None:
            tables[_OTHER_TABLES["truth"]] = known[self.pair]
        figure = figures.small_tables(
            {f"<b>{key}</b>": each for key, each in tables.items()}, self._pair_names
        )
        return View(summary, figure, _cells_frame(tables), "The pair's table, before and after the move.")

    def gains(self, own_marginals: bool = False) -> View:
        """Test whether each table predicts all the rows better than independence.

        Independence is the product of the labels' own models, or of the table's `own_marginals`.
        """
        labels = self.require_labels()
        gains = pairs.joint_gains(
            self.all_tables,
            labels,
            own_marginals=own_marginals,
            weights=self.rows.weights,
            groups=self.rows.groups,
        )
        gains.loc[~self._varies, ["gain", "low", "high", "q_value"]] = np.nan
        gains.loc[~self._varies, "verdict"] = "nothing to test"

        def summary(style: TextStyle) -> str:
            better, worse = ((gains.verdict == verdict).sum() for verdict in ("better", "worse"))
            text = (
                f"On {count(len(self.all_labels), 'held-out row')}, the table predicts better than "
                f"independence for {better:,} of {count(len(gains), 'pair')}, and worse for {worse:,}."
            )
            if self._place is None or not self._varies[self._place]:
                return f"{text} {self._nothing_known(style)}"
            line = gains.iloc[self._place]
            return (
                f"{text} For {self._both(style)} {'it' if line.verdict in ('better', 'worse') else 'there'} "
                f"is {line.verdict}: {line.gain:+.3f} nats a row (95% interval {line.low:+.3f} to "
                f"{line.high:+.3f})."
            )

        values = gains.gain.to_numpy()
        table = self._by_pair(dict(gains.drop(columns=["first", "second"])))
        sure = gains.verdict.isin(["better", "worse"]).to_numpy()
        if self.truth is not None:
            table["simulated_truth"] = [*map(self.truth.relation, table["first"], table["second"])]
        return View(
            summary,
            self._pair_matrix(values, sure, "Gain (nats a row)"),
            table.sort_values("gain", ascending=False),
            sentences(
                "The mean log probability of the true cell, less that under independence: blue where the",
                "table is better. A cell is faded unless significant at a false discovery rate of 5%.",
                self._which(values, sure),
            ),
        )


def _cells_frame(tables: dict[str, np.ndarray]) -> pd.DataFrame:
    return pd.DataFrame([each.ravel() for each in tables.values()], pd.Index(tables, name="Table"), CELLS)


def _ratio_formula(table: np.ndarray) -> str:
    neither, second, first, both = map(_latex, table.ravel())
    return (
        r"\begin{aligned} \text{log odds ratio} &= \ln \frac{f(1,1)\, f(0,0)}{f(1,0)\, f(0,1)} \\ "
        rf"&= \ln \frac{{{both} \cdot {neither}}}{{{first} \cdot {second}}} = {log_odds_ratio(table):+.2f}"
        r" \end{aligned}"
    )


def _conditional_formula(table: np.ndarray, given: int) -> str:
    absent, present = np.maximum(table[given], 1e-300)
    return (
        rf"P(y_j = 1 \mid y_i = {given}, x) = \frac{{f({given},1)}}{{f({given},0) + f({given},1)}} = "
        rf"\frac{{{_latex(present)}}}{{{_latex(absent)} + {_latex(present)}}} = "
        f"{present / (absent + present):.2f}"
    )


def _latex(value: float) -> str:
    digits, _, power = f"{value:.3g}".partition("e")
    return rf"({digits} \times 10^{{{int(power)}}})" if power else digits
