"""The page's settings and its results. The tables are fitted once; all else is inference on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cml_app.runtime.cache import cached
from cml_app.session.holdout import HoldoutSplit
from cml_app.ui import controls
from cml_app.ui.pickers import Row
from cml_app.views import inside
from cml_app.views.inside import Fit
from cml_core._plotting.label_dots import Facts
from cml_core.data import Dataset
from cml_core.inference import MeanField, Tables
from cml_core.inspection._mean_field.damage import UNTOUCHED, damage_scores, damaged
from cml_core.inspection._mean_field.field_details import DIVERGENCE_NAMES
from cml_core.inspection._mean_field.field_steps import Run
from cml_core.inspection._mean_field.row_survey import opening_row, survey_rows

_WEIGHTS = (0.0, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0)
STARTS = {
    "own": "Each label's own model",
    "half": "All at 0.5",
    "absent": "All absent",
    "present": "All present",
    "opposite": "The opposite of each label's model",
}
_START_VALUES = {"own": None, "half": 0.5, "absent": 0.0, "present": 1.0}
FLOORS = {UNTOUCHED: "untouched", 1e-3: "0.001", 1e-6: "1e-6", 1e-9: "1e-9", 1e-12: "1e-12"}
USUAL_FLOOR = 1e-9


@dataclass(frozen=True)
class Settings:
    weight: float = 1.0
    divergence: str = "composite"
    start: str = "own"
    floor: float = UNTOUCHED

    def tables_code(self, rows: str) -> str:
        """Python that leaves the tables of `rows` in `tables`."""
        if self.floor == UNTOUCHED:
            return f"tables = model.tables({rows})"
        damaging = f"tables = damaged(model.tables({rows}), train.labels, {self.floor})"
        return f"from cml_core.insight.damage import damaged\n{damaging}"


def weights(method: str) -> tuple[list[float], float]:
    """The values of λ on offer, and the one that the visitor's model has."""
    own = float(inside.chosen_value(method, "weight"))
    return sorted({*_WEIGHTS, own}), own


def read_settings(method: str) -> Settings:
    """As the controls have them. The damage counts only if it is to be kept outside its own tab."""
    divergence = "kl" if inside.chosen_value(method, "inference") == "kl" else "composite"
    is_kept = controls.read_choice("mf.keep", (0, 1))
    return Settings(
        controls.read_choice("mf.weight", *weights(method)),
        controls.read_choice("mf.divergence", DIVERGENCE_NAMES, divergence),
        controls.read_choice("mf.start", STARTS),
        controls.read_choice("mf.floor", FLOORS, USUAL_FLOOR) if is_kept else UNTOUCHED,
    )


@dataclass(frozen=True)
class Case:
    """One row, under one model and one choice of settings."""

    fit: Fit
    row: Row
    settings: Settings

    @cached_property
    def tables(self) -> Tables:
        return damaged(inside.row_tables(self.fit, self.row), self.fit.train.labels, self.settings.floor)

    @cached_property
    def facts(self) -> Facts:
        return inside.facts(self.fit.names, self.row)

    @cached_property
    def run(self) -> Run:
        if self.fit.method not in inside.WITH_TABLES:
            return Run(self.fit.model.infer(self.row.features, trace=True))
        return self.run_with(self.settings.divergence)

    def run_with(self, divergence: str) -> Run:
        field = MeanField(self.tables, self.settings.weight, divergence)
        return Run(field.run(self._start, trace=True), field)

    def results(self) -> dict[str, np.ndarray]:
        """The final probabilities under each divergence, by its title."""
        return {
            title: MeanField(self.tables, self.settings.weight, key).run(self._start).marginals[0]
            for key, title in DIVERGENCE_NAMES.items()
        }

    @property
    def _start(self) -> np.ndarray | float | None:
        return _START_VALUES.get(self.settings.start, 1 - self.tables.unary)

    @property
    def pixels(self) -> np.ndarray | None:
        """The row's picture, if its labels are the segments of a display."""
        data = self.fit.train
        if data.image_shape is None or not shows_digits(data):
            return None
        return self.row.features[data.features.columns].to_numpy(float).reshape(data.image_shape)

    def code(self) -> str:
        """Python that leaves the result in `result`, from `model` and `row`."""
        if self.fit.method not in inside.WITH_TABLES:
            return "result = model.infer(row, trace=True)\nprint(result.marginals)"
        settings = self.settings
        start = _START_VALUES.get(settings.start, "1 - tables.unary")
        return (
            f"from cml_core.inference import MeanField\n{settings.tables_code('row')}\n"
            f"field = MeanField(tables, weight={settings.weight}, divergence={settings.divergence!r})\n"
            f"result = field.run({'' if start is None else f'start={start}, '}trace=True)\n"
            "print(result.marginals)"
        )


def shows_digits(data: Dataset) -> bool:
    return data.display == "seven-segment"


@cached
def survey(fit: Fit, weight: float, divergence: str, floor: float = UNTOUCHED) -> pd.DataFrame:
    """A line for each held-out row, starting from the labels' own models."""
    tables = damaged(inside.held_out_tables(fit), fit.train.labels, floor)
    return survey_rows(tables, fit.test.labels, weight, divergence, digits=shows_digits(fit.train))


@cached
def scores(fit: Fit, weight: float, floor: float) -> pd.DataFrame:
    return damage_scores(inside.held_out_tables(fit), fit.train.labels, fit.test.labels, floor, weight)


@cached
def first_row(fit: Fit) -> int:
    return opening_row(survey(fit, 1.0, "composite"))


def warm(study: HoldoutSplit) -> None:
    fit = Fit(study.train, study.test, "cmm")
    first_row(fit)
    for floor in (UNTOUCHED, USUAL_FLOOR):
        scores(fit, 1.0, floor)
