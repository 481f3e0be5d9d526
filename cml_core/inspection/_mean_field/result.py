"""`mean_field`, and the views of its result. Every phrase is chosen by the numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.data.simulation import Truth
from cml_core.errors import SettingError
from cml_core.inference import MOST_EXACT_LABELS, MeanField, Tables
from cml_core.inference.exact import composite_distribution
from cml_core.inspection._example import (
    MOST_LABELS,
    Example,
    features_of,
    label_position,
    row_titles,
    which_labels,
)
from cml_core.inspection._mean_field import steps, whole_sets
from cml_core.inspection._mean_field.animation import Animation
from cml_core.inspection._mean_field.damage import (
    UNTOUCHED,
    USUAL_FLOOR,
    Damage,
    damage_scores,
    damaged,
    rows_in_rarest_cells,
)
from cml_core.inspection._mean_field.figures import surface_figure
from cml_core.inspection._mean_field.steps import DIVERGENCE_NAMES, Run
from cml_core.inspection._mean_field.survey import Survey, digit_shown, survey_rows
from cml_core.plotting.label_dots import label_dots, likeliest_labels
from cml_core.plotting.waterfall import largest_terms, waterfall
from cml_core.result import Result, View
from cml_core.wording import PLAIN, TextStyle, count, listing, sentences

STARTS = {
    "own": "Each label's own model",
    "half": "All at 0.5",
    "absent": "All absent",
    "present": "All present",
    "opposite": "The opposite of each label's model",
}
_NO_MOVE = 0.005
_BLENDED = "After blending"


def mean_field(
    model: Any,
    row: Any,
    *,
    position: int = 0,
    weight: float | None = None,
    inference: str | None = None,
    start: str = "own",
    floor: float = UNTOUCHED,
    by_sweep: bool = False,
    truth: Truth | None = None,
) -> "MeanFieldResult":
    """Show how a model's pair tables become one row's prediction, update by update.

    Parameters
    ----------
    model : a fitted CMM or CMM+. PCL and FCL have updates too, but none of the further views.
    row : one row of features as a DataFrame, or several. A `Dataset` also brings the true labels.
    position : which of several rows to explain. `survey` and `damage` use them all.
    weight, inference : λ, and "composite", "kl" or "exact". By default they are the model's own.
    start : "own" for each label's own model, or "half", "absent", "present" or "opposite".
    floor : below 1, the most that each pair's rarest cell may hold, as in `damage`.
    by_sweep : animate whole sweeps in place of single updates.
    truth : the simulator's, to be drawn beside the estimates.

    >>> from cml_core import inspection, load_sample, make_model
    >>> data = load_sample("hobbies")
    >>> model = make_model("cmm", random_state=0).fit(data.features[100:], data.labels[100:])
    >>> result = inspection.mean_field(model, data.features.iloc[[0]])
    >>> list(result.frame().columns), list(result.compare().frame().columns[2:])
    (['Label', 'Own model', 'Result'], ['Robust', 'KL', 'Exact'])
    """
    if not (hasattr(model, "tables") or hasattr(model, "infer")):
        raise SettingError(f"{type(model).__name__} has no mean field. Use a CMM, CMM+, PCL or FCL.")
    if start not in STARTS:
        raise SettingError(f"start must be one of {', '.join(STARTS)}, not {start!r}.")
    tables = model.tables(features_of(row)) if hasattr(model, "tables") else None
    settings = steps.inference_settings(model, weight, inference)
    return MeanFieldResult(model, row, position, truth, tables, *settings, start, floor, by_sweep)


@dataclass(frozen=True, eq=False, repr=False)
class MeanFieldResult(Example, Result):
    """`plot()` animates the updates. The other methods give further results of the same kind."""

    all_tables: Tables | None
    weight: float
    inference: str
    start: str
    floor: float
    by_sweep: bool

    @cached_property
    def tables(self) -> Tables:
        """The row's own."""
        return self._damaged(self._require_tables().take([self.position]))

    @cached_property
    def run(self) -> Run:
        if self.all_tables is None:
            return Run(self.model.infer(self.features, trace=True))
        return self._run(self._divergence)

    def summary(self, style: TextStyle = PLAIN) -> str:
        run = self.run
        sweeps = count(run.sweeps, "sweep")
        ending = f"settles in {sweeps}" if run.inference.converged[0] else f"has not settled after {sweeps}"
        wrong = self.wrong(run.final)
        ending += self.if_known(f", with {count(wrong, 'label') if wrong else 'no label'} wrong") or "."
        if run.field is None:
            predicted = listing([style.name(self.names[label]) for label in np.flatnonzero(run.final > 0.5)])
            return f"From the label frequencies, the updates lead to {predicted or 'no label'}. It {ending}"
        exact = (
            "triangles mark its answer" if self._answer else f"that needs {MOST_EXACT_LABELS} labels or fewer"
        )
        return sentences(
            self._changes(style),
            self._shows_digits and self._spelling(),
            f"{DIVERGENCE_NAMES[self._divergence]} mean field {ending}",
            self.inference == "exact"
            and f"The model itself uses exact inference, which has no updates; {exact}.",
        )

    def _changes(self, style: TextStyle) -> str:
        run = self.run
        names = [style.name(name) for name in self.names]
        moves = [f"{old:.2f} → {new:.2f}" for old, new in zip(run.before, run.final, strict=True)]
        is_on = run.final > 0.5
        changes = [
            f"{names[i]} {'on' if is_on[i] else 'off'} ({moves[i]}{self.verdict(i, is_on[i])})"
            for i in np.flatnonzero(run.flipped).tolist()
        ]
        if changes:
            return f"The pairs turn {listing(changes, 3)}."
        if abs(run.final - run.before).max() < _NO_MOVE:
            return "The pairs move no label: each keeps the probability from its own model."
        label = run.most_moved()
        return f"The pairs change no decision here; {names[label]} moves most ({moves[label]})."

    def _spelling(self) -> str:
        digits = (digit_shown(state > 0.5) for state in (self.run.before, self.run.final))
        was, now = ("no digit" if digit is None else f"the digit {digit}" for digit in digits)
        return f"The segments spell {now}." if was == now else f"The segments go from {was} to {now}."

    def frame(self) -> pd.DataFrame:
        first = "Own model" if self.run.field else "Start"
        return self.by_label({first: self.run.before, "Result": self.run.final, **self._answer})

    def plot(self) -> go.Figure:
        shape = self._shows_digits and self.rows.image_shape
        pixels = self.features.to_numpy(float).reshape(shape) if shape else None
        parts = self.run, self.names, self._watched, self.facts, self.by_sweep, pixels, self._answer
        return Animation(*parts).figure()

    @property
    def caption(self) -> str:
        return sentences(
            "Press Play or Step. Bars are the probabilities now; past 0.5 a label is predicted.",
            self.run.field and "Each pair pulls the shaded label up (blue) or down (orange).",
            _BLENDED in self._answer and "Triangles are CMM+'s own answer, which blends in its label sets.",
            which_labels(self._watched, len(self.names)),
        )

    def one_update(self, label: str | None = None, sweep: int = 1) -> View:
        """Show one label's update in one sweep, term by term. By default it is the label that moves most."""
        self._require_tables()
        run = self.run
        if not 1 <= sweep <= run.sweeps:
            raise SettingError(f"sweep must be from 1 to {run.sweeps}, not {sweep}.")
        step = run.step_of(sweep, run.most_moved() if label is None else label_position(self.names, label))
        terms = run.terms(step)
        parts = steps.update_table(run, step)
        assert terms is not None

        def summary(style: TextStyle) -> str:
            up = int(terms.pulls.argmax())
            down = int(terms.pulls.argmin())
            pulls = ", and that with ".join(
                f"{style.name(self.names[partner])} pulls it {way} most ({terms.pulls[partner]:+.3f})"
                for partner, way, sign in ((up, "up", 1), (down, "down", -1))
                if sign * terms.pulls[partner] >= 0.0005
            )
            old = run.states[step - 1, terms.label]
            name = style.name(self.names[terms.label])
            pulled = f"Its pair with {pulls}" if pulls else "No pair pulls on it"
            return f"This update takes {name} from {old:.2f} to {terms.probability:.2f}. {pulled}."

        partners = [self.names[partner] for partner in parts.index]
        unit = "Log odds" if terms.is_log_odds else "Probability"
        cut = 0.0 if terms.is_log_odds else 0.5
        pulls = largest_terms(partners, parts["pull"].tolist())
        return View(
            summary,
            waterfall(("Its own model", terms.own), pulls, "After the update", x=unit, cut=cut),
            parts.set_axis(pd.Index(partners, name="Partner j")),
            "Each bar is what one partner adds. Right of the dashed line, the label is predicted.",
            steps.update_formula(terms, parts, self.weight),
        )

    def objective(self, pair: Sequence[str] | None = None) -> View:
        """Draw both objectives over two labels, with the updates' path. By default, the most moved."""
        ends = [label_position(self.names, name) for name in pair] if pair else self.run.two_most_moved()
        runs = {title: self._run(key) for key, title in DIVERGENCE_NAMES.items()}
        surfaces = {title: steps.objective_surface(run, ends) for title, run in runs.items()}
        names = [self.names[label] for label in ends]
        known = self.facts.probabilities
        paths = " ".join(
            f"{title} takes its objective from {run.objective[0]:.3g} to {run.objective[-1]:.3g}, and ends "
            f"at ({run.final[ends[0]]:.2f}, {run.final[ends[1]]:.2f})."
            for title, run in runs.items()
        )
        return View(
            lambda style: f"For {' and '.join(map(style.name, names))}: {paths}",
            surface_figure(surfaces, names, None if known is None else known[ends].tolist()),
            pd.concat({title: pd.DataFrame(each.path, columns=names) for title, each in surfaces.items()}),
            "Each objective over two labels, with all others at their final values; stronger blue is lower. "
            "An update moves one label, so the path turns at right angles.",
        )

    def compare(self) -> View:
        """Compare robust, KL and exact inference on the same tables."""
        results = self._finals() | self._exact
        own = {"Own model": self.tables.unary[0]}
        caveat = f"Exact inference lists every label set, so it needs {MOST_EXACT_LABELS} labels or fewer."
        if "Exact" in results:
            caveat = (
                "Exact is inference on the composite model, not the truth: that model counts each label once "
                "for every table, so it is overconfident."
            )

        def summary(style: TextStyle) -> str:
            spread = np.ptp([(values > 0.5).astype(int) for values in results.values()], axis=0)
            disputed = listing([style.name(self.names[label]) for label in np.flatnonzero(spread)], 3)
            text = f"They decide {disputed} differently." if disputed else "They reach the same decisions."
            sureness = ", ".join(f"{title} {np.maximum(p, 1 - p).mean():.0%}" for title, p in results.items())
            errors = ", ".join(f"{title} {self.wrong(p)}" for title, p in results.items())
            wrong = self.if_known(f" Wrong labels: {errors}")
            return f"{text} Mean confidence in those decisions: {sureness}.{wrong}"

        shown = likeliest_labels([*own.values(), *results.values()], self.facts, MOST_LABELS)
        return View(
            summary,
            label_dots(self.names, shown, results, self.facts, own),
            self.by_label(own | results),
            sentences(
                "The same tables, reconciled in different ways.", which_labels(shown, len(self.names)), caveat
            ),
        )

    def damaged_row(self, floor: float = USUAL_FLOOR) -> View:
        """Show this row under each divergence, before and after `damage`."""
        before, after = (replace(self, floor=level)._finals() for level in (UNTOUCHED, floor))
        hollow = {f"{title}, untouched": values for title, values in before.items()}
        shown = likeliest_labels([*before.values(), *after.values()], self.facts, 8)
        moves = [f"{abs(after[title] - before[title]).max():.2f} under {title}" for title in after]
        return View(
            lambda _: f"The damage moves a label's probability by up to {listing(moves)}.",
            label_dots(self.names, shown, after, self.facts, hollow),
            self.by_label(hollow | after),
            sentences(
                "The chosen row: hollow before the damage, filled after.",
                which_labels(shown, len(self.names)),
            ),
        )

    def damage(self, floor: float = USUAL_FLOOR) -> Damage:
        """Score both divergences on all the rows, once each pair's rarest cell is capped at `floor`."""
        labels = self.require_labels()
        tables = self._require_tables()
        training = self.model.training_labels_
        before, after = (
            damage_scores(tables, training, labels, level, self.weight, self.rows.weights)
            for level in (UNTOUCHED, floor)
        )
        return Damage(before, after, floor, len(labels), rows_in_rarest_cells(tables.pairs, training, labels))

    def survey(self, kind: str = "changed") -> Survey:
        """Run mean field on all the rows. `kind` marks "changed", "disagree", "slow" or "errors"."""
        tables = self._damaged(self._require_tables())
        labels = self.require_labels()
        table = survey_rows(tables, labels, self.weight, self._divergence, digits=self._shows_digits)
        return Survey(table, row_titles(self.rows), kind, self.position)

    def likeliest_sets(self, most: int = 8) -> View:
        """List CMM+'s likeliest whole sets for this row, as it was fitted."""
        if not hasattr(self.model, "label_sets"):
            raise SettingError("Only CMM+ has probabilities for whole label sets.")
        return whole_sets.likeliest_sets(self, most)

    @property
    def _divergence(self) -> str:
        return "composite" if self.inference == "exact" else self.inference

    @property
    def _shows_digits(self) -> bool:
        return getattr(self.rows, "display", None) == "seven-segment"

    @cached_property
    def _watched(self) -> list[int]:
        return steps.labels_to_watch(self.run, self.labels == 1, MOST_LABELS)

    @cached_property
    def _answer(self) -> dict[str, np.ndarray]:
        """The model's final probabilities by their title, where they are not mean field's."""
        if hasattr(self.model, "blend_"):
            return {_BLENDED: self.model.predict_proba(self.features)[0]}
        return self._exact if self.inference == "exact" else {}

    @property
    def _exact(self) -> dict[str, np.ndarray]:
        if len(self.names) > MOST_EXACT_LABELS:
            return {}
        return {"Exact": composite_distribution(self.tables, self.weight).marginals[0]}

    def _require_tables(self) -> Tables:
        if self.all_tables is None:
            raise SettingError(f"{type(self.model).__name__} has no pair tables. Use a CMM or CMM+.")
        return self.all_tables

    def _damaged(self, tables: Tables) -> Tables:
        return damaged(tables, self.model.training_labels_, self.floor)

    def _run(self, divergence: str) -> Run:
        field = MeanField(self.tables, self.weight, divergence)
        own = self.tables.unary
        start = {"own": own, "half": 0.5, "absent": 0.0, "present": 1.0, "opposite": 1 - own}[self.start]
        return Run(field.run(start, trace=True), field)

    def _finals(self) -> dict[str, np.ndarray]:
        return {title: self._run(key).final for key, title in DIVERGENCE_NAMES.items()}
