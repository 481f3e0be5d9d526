"""`joint_tables`, and the views of its result. Every phrase is chosen by the numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core._plotting.label_dots import Facts, label_dots
from cml_core._results import Result
from cml_core._text import PLAIN, TextStyle, count, listing
from cml_core.data.simulation import Truth
from cml_core.errors import DataError, SettingError
from cml_core.inference import MeanField, Tables
from cml_core.inspection import _pairs as pairs
from cml_core.inspection._example import MOST_LABELS, Example, View, features_of, label_position, which_labels
from cml_core.inspection._joint_tables import figures
from cml_core.inspection._mean_field.steps import inference_settings
from cml_core.inspection._pairs import excess, log_odds_ratio, product, table_of

MEASURES = {"odds": "Log odds ratio", "excess": "P(both), less chance"}
_CELLS = ["Neither", "Only the second", "Only the first", "Both"]
_NEARLY_INDEPENDENT = 0.5  # in log odds ratio
_SLIGHT = 0.005  # in probability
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
    """What a model expects of each pair of labels together, for one row.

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
    tables, names = model.tables(features_of(row)), model.label_names_
    if len(names) < 2:
        raise DataError("Joint tables are about pairs of labels, and the model has one label.")
    if pair is None:
        strengths = abs(excess(tables.joint)).sum(axis=0)
        first, second = tables.pairs[strengths.argmax()].tolist() if len(strengths) else (0, 1)
    elif len(pair) != 2 or pair[0] == pair[1]:
        raise SettingError(f"pair must name two different labels, not {pair!r}.")
    else:
        first, second = (label_position(names, name) for name in pair)
    settings = inference_settings(model, weight, inference)
    return JointTables(model, row, position, truth, tables, (first, second), measure, max_labels, *settings)


@dataclass(frozen=True, eq=False, repr=False)
class JointTables(Example, Result):
    """`plot()` shows all pairs. The other methods give further results of the same kind."""

    all_tables: Tables
    pair: tuple[int, int]
    measure: str
    max_labels: int
    weight: float
    inference: str

    @cached_property
    def tables(self) -> Tables:
        """The row's own."""
        return self.all_tables.take([self.position])

    @cached_property
    def table(self) -> np.ndarray | None:
        """The pair's, indexed [first, second], if the model has one."""
        found = table_of(self.tables, *self.pair)
        return None if found is None else found[0]

    def most_dependent_row(self) -> int:
        """The position of the row in which the pair's table is furthest from independence."""
        found = table_of(self.all_tables, *self.pair)
        return 0 if found is None else int(abs(excess(found)).argmax())

    def summary(self, style: TextStyle = PLAIN) -> str:
        if (table := self.table) is None:
            return self._no_table(style)
        ratio = float(log_odds_ratio(table))
        lean = "going together" if ratio > 0 else "avoiding each other"
        lean = "nearly independent" if abs(ratio) < _NEARLY_INDEPENDENT else lean
        text = f"For this row, the table has {self._both(style)} as {lean} (log odds ratio {ratio:+.2f})"
        if abs(ratio) >= _NEARLY_INDEPENDENT and abs(excess(table)) < _SLIGHT:
            text += f", though that moves no cell by more than {_SLIGHT}"
        cell = self._true_cell or (1, 1)
        what = f"the true cell ({self._cell_name(cell, style)})" if self._true_cell else "“both”"
        apart = product(*self.tables.unary[0, list(self.pair)])
        return (
            f"{text}. It gives {what} {table[cell]:.2f}, where the labels' own models give {apart[cell]:.2f}."
        )

    def frame(self) -> pd.DataFrame:
        joint = self.tables.joint[0]
        cells = dict(zip(_CELLS, joint.reshape(-1, 4).T, strict=True))
        return self._by_pair({"log_odds_ratio": log_odds_ratio(joint), "excess": excess(joint), **cells})

    def plot(self) -> go.Figure:
        return figures.pair_matrix(*self._matrix(self._values), self.names, self.pair, MEASURES[self.measure])

    @property
    def caption(self) -> str:
        return f"All pairs, for this row: blue go together, orange apart.{self._which(self._values)}"

    def pair_table(self) -> View:
        """The pair's table, beside what independence, mean field and the training rows give."""
        ends, fitted, known = list(self.pair), self.table, self.true_tables()
        counts = pairs.pair_counts(self.model.training_labels_, [ends])[0]
        compared = {
            "Fitted table": fitted,
            "Its marginals' product": None if fitted is None else pairs.own_product(fitted),
            "Own models' product": product(*self.tables.unary[0, ends]),
            "Mean field, Qi·Qj": product(*self._final[ends]),
            "Training counts": counts,
            "Simulator's truth": None if known is None else known[self.pair],
        }
        caption = (
            f"{'Green: the true cell. ' * bool(self._true_cell)}Dotted: the {counts[0, 1] + counts[1, 0]:,} "
            f"of {count(counts.sum(), 'training row')} that pairwise ranking would learn from; the table "
            f"learns from all. Q is from {self._how}. For their odds ratio, the counts each gain a half."
        )
        formula = ""
        if fitted is not None:
            neither, second, first, both = map(_latex, fitted.clip(pairs.SMALLEST_CELL).ravel())
            formula = (
                r"\text{log odds ratio} = \ln \frac{f(1,1)\, f(0,0)}{f(1,0)\, f(0,1)} = "
                rf"\ln \frac{{{both} \cdot {neither}}}{{{first} \cdot {second}}} = "
                f"{log_odds_ratio(fitted):+.2f}"
            )
        return View(self.summary, *self._small_tables(compared, self._true_cell), caption, formula)

    def what_if(self, present: bool = True) -> View:
        """What each table makes of its other label, supposing that the pair's first is present, or absent."""
        label, given, known = self.pair[0], int(present), self.true_tables()
        found = pairs.what_if(self.tables, label)
        before, after = found.before[0], (found.present if present else found.absent)[0]
        partners = np.flatnonzero(~np.isnan(before))
        moving = partners[np.argsort(-abs(after - before)[partners], kind="stable")].tolist()

        def summary(style: TextStyle) -> str:
            names = [style.name(name) for name in self.names]
            if not moving:
                return f"No pair with {names[label]} has a table, so supposing it moves nothing."
            moved = listing(
                [
                    f"{names[j]} {'rises' if after[j] > before[j] else 'falls'} from {before[j]:.2f} to "
                    f"{after[j]:.2f}"
                    for j in moving[:2]
                    if abs(after[j] - before[j]) >= 2 * _SLIGHT
                ]
            )
            chance = abs(1 - given - np.nanmean(found.supposed[0]))
            return (
                f"If {names[label]} is {'present' if present else 'absent'}, "
                f"{moved or f'no other label moves by {2 * _SLIGHT} or more'}. Its tables give that "
                f"supposition a probability of {chance:.2g}, on average."
                + " So they have seen little like it, and these figures are shaky."
                * bool(chance < _FAR_FETCHED)
            )

        shown, side = (
            sorted(moving[:MOST_LABELS]) or [label],
            None if known is None else known[label, :, given],
        )
        facts = Facts(np.full(len(before), np.nan), None if side is None else side[:, 1] / side.sum(axis=1))
        columns = {"Without supposing": before, "If present": found.present[0], "If absent": found.absent[0]}
        formula = ""
        if self.table is not None:
            without, both = np.maximum(self.table[given], 1e-300)
            formula = (
                rf"P(y_j = 1 \mid y_i = {given}, x) = \frac{{f({given},1)}}{{f({given},0) + f({given},1)}} = "
                rf"\frac{{{_latex(both)}}}{{{_latex(without)} + {_latex(both)}}} = "
                f"{both / (without + both):.2f}"
            )
        return View(
            summary,
            label_dots(self.names, shown, {"If so": after}, facts, {"Without supposing": before}),
            pd.DataFrame({"Label": self.names, **columns}).iloc[partners],
            "Each label's probability by its own table with the first label. It is what learning that label "
            "would tell you, not what changing it would cause."
            + which_labels(shown, len(self.names) - 1, "with a table that move most"),
            formula,
        )

    def opinions(self) -> View:
        """The probability that each table implies for each label. They need not agree."""
        opinions, own, label = pairs.marginal_opinions(self.tables)[0], self.tables.unary[0], self.pair[0]

        def summary(style: TextStyle) -> str:
            name, line = style.name(self.names[label]), opinions[label]
            ending = (
                f"Its own model says {own[label]:.2f}, and mean field settles on {self._final[label]:.2f}."
            )
            if not (tables := np.isfinite(line).sum()):
                return f"{name} is in no pair with a table. {ending}"
            ends = np.nanargmin(line), np.nanargmax(line)
            low, high = (f"{line[j]:.2f} (with {style.name(self.names[j])})" for j in ends)
            if tables == 1:
                return f"One table puts {name} at {low}. {ending}"
            return f"{tables:,} tables put {name} between {low} and {high}. {ending}"

        spreads = np.nan_to_num(np.fmax.reduce(opinions, axis=1) - np.fmin.reduce(opinions, axis=1))
        spreads[label] = np.inf
        shown = sorted(np.argsort(-spreads, kind="stable")[:MOST_LABELS].tolist())
        return View(
            summary,
            figures.opinion_strips(opinions, own, self._final, self.names, shown, self.pair, self.facts),
            pd.DataFrame({"Table with": self.names, "Probability": opinions[label]}).dropna(),
            "Each table implies a probability for both its labels. They are fitted separately, so they need "
            f"not agree; {self._how} reconciles them.{which_labels(shown, len(own), 'most disputed')}",
        )

    def move_feature(self, feature: str, values: Sequence[Any], to: Any = None) -> View:
        """The pair's table as one feature takes each of `values`. `to`, by default the last, is marked."""
        values = list(values)
        to = values[-1] if to is None else to
        moved, own = self.moved_table(feature, to), self.features[feature].iloc[0]
        curves = table_of(self.model.tables(pairs.vary_feature(self.features, feature, values)), *self.pair)
        assert curves is not None
        marks = [values.index(value) if pd.notna(value) and value in values else None for value in (own, to)]
        return View(
            moved.sentence,
            figures.table_curves(curves, values, feature, self._pair_names, *marks),
            pd.DataFrame(curves.reshape(-1, 4), pd.Index(map(str, values), name="Value"), _CELLS),
            "All other features stay as they are, even if no real row looks like that.",
        )

    def moved_table(self, feature: str, to: Any) -> View:
        """The pair's table before and after one feature is set to `to`."""
        if (old := self.table) is None:
            raise SettingError(self._no_table(PLAIN))
        if feature not in getattr(self.features, "columns", ()):
            raise SettingError(f"The row has no feature named {feature!r}.")
        moved = pairs.vary_feature(self.features, feature, [to])
        new, known = self.model.tables(moved).pairwise[0][self.pair], self.true_tables(moved)

        def summary(style: TextStyle) -> str:
            now, was = (
                style.literal(pairs.value_title(each)) for each in (to, self.features[feature].iloc[0])
            )
            move = f"With {style.name(feature)} at {now} instead of {was}"
            if abs(new - old).max() < _SLIGHT:
                return f"{move}, no cell of the table moves by {_SLIGHT} or more."
            cell = divmod(int(abs(new - old).argmax()), 2)
            return (
                f"{move}, the cell that moves most is {self._cell_name(cell, style)}, from {old[cell]:.2f} "
                f"to {new[cell]:.2f}. The log odds ratio goes from {log_odds_ratio(old):+.2f} to "
                f"{log_odds_ratio(new):+.2f}."
            )

        compared = {
            "This row": old,
            "Moved": new,
            "Simulator's truth": None if known is None else known[self.pair],
        }
        return View(summary, *self._small_tables(compared), "The pair's table, before and after the move.")

    def gains(self, own_marginals: bool = False) -> View:
        """Whether each table predicts all the rows better than independence.

        Independence is the product of the labels' own models, or of the table's `own_marginals`.
        """
        gains = pairs.joint_gains(self.all_tables, self.require_labels(), own_marginals=own_marginals)

        def summary(style: TextStyle) -> str:
            better, worse = ((gains.verdict == verdict).sum() for verdict in ("better", "worse"))
            text = (
                f"On {count(len(self.all_labels), 'held-out row')}, the table predicts better than "
                f"independence for {better:,} of {count(len(gains), 'pair')}, and worse for {worse:,}."
            )
            chosen = gains[(gains["first"] == min(self.pair)) & (gains["second"] == max(self.pair))]
            if chosen.empty:
                return f"{text} {self._both(style)} have no table."
            line = chosen.iloc[0]
            return (
                f"{text} For {self._both(style)} {'it' if line.verdict in ('better', 'worse') else 'there'} "
                f"is {line.verdict}: {line.gain:+.3f} nats a row (95% interval {line.low:+.3f} to "
                f"{line.high:+.3f})."
            )

        values, table = gains.gain.to_numpy(), self._by_pair(dict(gains.drop(columns=["first", "second"])))
        signs = self._matrix(np.select([gains.verdict == "better", gains.verdict == "worse"], [1, -1]))[0]
        marks = np.select([signs > 0, signs < 0], ["▲", "▼"], "")
        if self.truth is not None:
            table["simulated_truth"] = [*map(self.truth.relation, table["first"], table["second"])]
        return View(
            summary,
            figures.pair_matrix(*self._matrix(values), self.names, self.pair, "Gain (nats a row)", marks),
            table.sort_values("gain", ascending=False),
            "The mean log probability of the true cell, less that under independence: blue where the table "
            f"is better. ▲ and ▼ are significant at a false discovery rate of 5%.{self._which(values)}",
        )

    def pairs_kept(self) -> View:
        """Which pairs have a table, where there are more than the model's `max_pairs`."""
        kept, labels = self.tables.pairs, len(self.names)
        phi = np.nan_to_num(pairs.label_correlations(self.model.training_labels_)[tuple(kept.T)])
        alone = labels - len(np.unique(kept))
        text = (
            f"The model has a table for {len(kept):,} of the {count(labels * (labels - 1) // 2, 'pair')}: "
            "those with the most mutual information in the training rows. The others have a weight of zero."
        ) + f" That leaves {count(alone, 'label')} in no table at all." * bool(alone)
        return View(
            lambda _: text,
            figures.pair_matrix(*self._matrix(phi), self.names, self.pair, "Correlation φ"),
            self._by_pair({"phi": phi}).sort_values("phi", key=abs, ascending=False),
            "A coloured pair has a table: blue if its labels go together in training, orange if apart."
            + self._which(phi),
        )

    @property
    def _values(self) -> np.ndarray:
        return (log_odds_ratio if self.measure == "odds" else excess)(self.tables.joint[0])

    @property
    def _pair_names(self) -> list[str]:
        return [self.names[label] for label in self.pair]

    @property
    def _true_cell(self) -> tuple[int, int] | None:
        first, second = self.labels[list(self.pair)]
        return None if np.isnan(first + second) else (int(first), int(second))

    @cached_property
    def _final(self) -> np.ndarray:
        divergence = "kl" if self.inference == "kl" else "composite"
        return MeanField(self.tables, self.weight, divergence).run().marginals[0]

    @property
    def _how(self) -> str:
        return f"{'KL' if self.inference == 'kl' else 'robust'} mean field with λ = {self.weight:g}"

    def _both(self, style: TextStyle) -> str:
        return " and ".join(map(style.name, self._pair_names))

    def _cell_name(self, cell: tuple[int, int], style: TextStyle) -> str:
        only = f"only {style.name(self._pair_names[cell[1]])}"
        return "“both”" if all(cell) else only if any(cell) else "“neither”"

    def _no_table(self, style: TextStyle) -> str:
        return (
            f"{self._both(style)} have no table: other pairs were more dependent in training, and took the "
            "whole budget."
        )

    def _by_pair(self, columns: dict[str, Any]) -> pd.DataFrame:
        first, second = np.array(self.names)[self.tables.pairs].T
        return pd.DataFrame({"first": first, "second": second, **columns})

    def _matrix(self, values: np.ndarray) -> tuple[np.ndarray, list[int]]:
        """A value for each table as a matrix, and the labels to show of it."""
        matrix = pairs.as_matrix(values, self.tables.pairs, len(self.names))
        return matrix, pairs.labels_of_strongest(matrix, self.max_labels, self.pair)

    def _which(self, values: np.ndarray) -> str:
        matrix, shown = self._matrix(values)
        has_blank = bool(np.isnan(matrix[np.ix_(shown, shown)]).sum() > len(shown))
        return (
            which_labels(shown, len(matrix), "in the strongest pairs") + " A blank has no table." * has_blank
        )

    def _small_tables(
        self, tables: dict[str, Any], true_cell: tuple[int, int] | None = None
    ) -> tuple[go.Figure, pd.DataFrame]:
        tables = {title: table for title, table in tables.items() if table is not None}
        frame = pd.DataFrame(
            [each.ravel() for each in tables.values()], pd.Index(tables, name="Table"), _CELLS
        )
        ratios = {key: log_odds_ratio(each + 0.5 * (each.dtype.kind == "i")) for key, each in tables.items()}
        titled = {f"<b>{key}</b><br>log odds ratio {ratios[key]:z.2f}": each for key, each in tables.items()}
        return figures.small_tables(titled, self._pair_names, true_cell), frame


def _latex(value: float) -> str:
    digits, _, power = f"{value:.3g}".partition("e")
    return rf"({digits} \times 10^{{{int(power)}}})" if power else digits
