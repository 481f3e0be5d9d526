"""What the pages inside a model, and their lessons, share: the model, its results and their display."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from cml_app.runtime.cache import cached
from cml_app.session import datasets, method_choice, url_state
from cml_app.session.holdout import HoldoutSplit, fitted, model_code
from cml_app.ui import controls, widgets
from cml_app.ui.long_fits import confirm_fit
from cml_app.ui.pickers import ChosenRow
from cml_app.ui.row_contents import row_contents
from cml_app.ui.text import MARKDOWN, literal
from cml_core import inspection
from cml_core.data import Dataset
from cml_core.inspection import (
    DIVERGENCE_NAMES,
    UNTOUCHED,
    Damage,
    Decoders,
    Influence,
    MeanFieldResult,
    ModelComparison,
    Survey,
    decoders,
    exclusive_pets,
    top_of_image,
)
from cml_core.methods import METHODS, make_model
from cml_core.result import Result

WITH_TABLES = ("cmm", "cmm_plus")
# These act after the tables or the coefficients are fitted, so changing them must not refit those.
_AFTERWARDS = {"cmm": ("weight", "inference"), "cmm_plus": ("loss",)}
_NOT_APPLIED = ("bags", "threshold")
_LABEL_COUNTS = (14, 20, 30, 60)


@dataclass(frozen=True)
class Fit:
    """A method on a split, as something that `@cached` can take."""

    train: Dataset
    test: Dataset
    method: str
    parameters: dict[str, Any] = field(default_factory=dict)

    @property
    def model(self) -> Any:
        return fitted(self.train, self.method, self.parameters)

    @property
    def names(self) -> list[str]:
        return list(self.train.labels.columns)

    @property
    def code(self) -> str:
        """The Python expression for `model`."""
        return model_code(self.train, self.method, self.parameters)


def chosen_fit(split: HoldoutSplit, method: str, **overrides: Any) -> Fit:
    """Set up a fit with the visitor's parameters, and then those of `overrides` that the method has."""
    defaults = {parameter.name: parameter.default for parameter in METHODS[method].parameters}
    left_out = (*_NOT_APPLIED, *_AFTERWARDS.get(method, ()))
    parameters = {
        name: value
        for name, value in (method_choice.parameters(method) | overrides).items()
        if name in defaults and name not in left_out and value != defaults[name]
    }
    confirm_fit(split.train, method, parameters)
    return Fit(split.train, split.test, method, parameters)


def chosen_value(method: str, name: str) -> Any:
    """Read a parameter as the visitor has it on the Methods page."""
    return method_choice.parameters(method).get(name, getattr(make_model(method), name, None))


def model_picker(methods: tuple[str, ...]) -> str:
    titles = {method: METHODS[method].short_name for method in methods}
    help = "CMM is the paper's composite marginal model. CMM+ is this project's extension of it."
    return controls.select("Model", titles, key="mf.model", help=help)


def inference_settings(method: str) -> dict[str, Any]:
    """Read λ and the kind of inference, as keywords of `inspection.mean_field`."""
    inference = chosen_value(method, "inference") or url_state.read_choice("mf.divergence", DIVERGENCE_NAMES)
    return {"weight": float(chosen_value(method, "weight")), "inference": inference}


def places(*widths: int) -> list[Any]:
    """Make room for a line of controls, which wraps in a narrow window."""
    line = st.container(horizontal=True, vertical_alignment="bottom")
    return [line.container(width=width) for width in widths]


# Each is computed once for all the rows. `replace` then gives it another row or setting at no cost.
@cached(slow="Reading the tables")
def mean_field(fit: Fit, rows: Any) -> MeanFieldResult:
    return inspection.mean_field(fit.model, rows)


@cached
def survey(fit: Fit, weight: float = 1.0, inference: str = "composite", floor: float = UNTOUCHED) -> Survey:
    return replace(mean_field(fit, fit.test), weight=weight, inference=inference, floor=floor).survey()


@cached
def damage(fit: Fit, weight: float, floor: float) -> Damage:
    return replace(mean_field(fit, fit.test), weight=weight).damage(floor)


@cached(slow="Working out the intervals")
def _standard_errors(fit: Fit) -> Any:
    return fit.model.standard_errors()


def influence(fit: Fit, unit: str = "spread") -> Influence:
    return inspection.influence(fit.model, unit, _standard_errors(fit))


@cached(slow="Predicting")
def compared(fits: list[Fit], rows: Any) -> ModelComparison:
    return ModelComparison.predict({METHODS[fit.method].short_name: fit.model for fit in fits}, rows, 0, None)


@cached(slow="Fitting label powerset")
def two_decoders(example: str, dial: int) -> Decoders:
    """Compare the decoders. `dial` is the percentage of cats, or the rows of pixels."""
    is_pets = example == "pets"
    return decoders(exclusive_pets(dial / 100) if is_pets else top_of_image(datasets.sample("digits"), dial))


def sentence(result: Result) -> None:
    widgets.sentence(result.summary(MARKDOWN))


def row_text(row: ChosenRow) -> None:
    """Show the text of the row that is being explained, if it has any."""
    data = datasets.dataset()
    features = row.rows.features if isinstance(row.rows, Dataset) else row.rows
    if data.text_columns and (text := row_contents(data, features, [row.position])[0]):
        st.caption(f"**This row:** {literal(text)}")


def chosen_for_you(why: str) -> None:
    """Say that the page picked this case, so that nobody takes it for a typical one."""
    with st.container(key="chosen"):
        st.caption(f"**Chosen as the clearest case:** {why}")


def chart(result: Result, key: str, hint: str = "", on_click: Callable[[Any], None] | None = None) -> None:
    widgets.chart(result.plot(), key=key, reading=f"{result.caption} {hint}".strip(), on_click=on_click)


def figures(result: Result, key: str, *, index: bool = False) -> None:
    figures_section(key, lambda: widgets.table(result.frame(), key=key, index=index))


def figures_section(key: str, draw: Callable[[], object]) -> None:
    controls.section("The figures", draw, key=f"figures-{key}", icon=":material/table:")


def show(result: Result, key: str, hint: str = "", on_click: Callable[[Any], None] | None = None) -> None:
    """Show a result's sentence, chart and figures."""
    sentence(result)
    chart(result, key, hint, on_click)
    figures(result, key)


def _fit_note(fit: Fit) -> None:
    """Say what the visitor might take for granted about the model, and should not."""
    notes = []
    if METHODS[fit.method].extension:
        notes.append(
            f"{METHODS[fit.method].short_name} is this project's extension, and is in neither paper."
        )
    if fit.method in WITH_TABLES:
        kept = len(fit.model.pairs_)
        pairs = len(fit.names) * (len(fit.names) - 1) // 2
        if kept < pairs:
            notes.append(f"Only the {kept:,} most dependent of {pairs:,} pairs have a table.")
    if set(method_choice.parameters(fit.method)) & set(_NOT_APPLIED):
        notes.append("This page shows one model, cut at 0.5; your bags and threshold are not applied.")
    if notes:
        st.caption(" ".join(notes))


def arguments(row: ChosenRow, **keywords: Any) -> str:
    """Write the Python for the arguments of a result about this row."""
    listed = ["model", row.code, *(f"{name}={value!r}" for name, value in keywords.items())]
    if datasets.truth() is not None:
        listed.append("truth=truth")
    return ", ".join(listed)


def python(split: HoldoutSplit, fit: Fit, result: str) -> None:
    """End the page. `result` is the Python for what it shows, and may use `model` and `truth`."""
    _fit_note(fit)
    lines = ["from cml_core import inspection", f"model = {fit.code}"]
    if (truth := datasets.truth()) is not None and "truth=truth" in result:
        lines += [
            "from cml_core.data.simulation import Dials, simulate",
            f"truth = simulate({truth.dials}).truth",
        ]
    widgets.python(
        "\n".join([*lines, f"result = {result}", "print(result.summary())", "result.plot()"]), study=split
    )


def _label_counts(total: int) -> dict[int, str]:
    options = {most: f"{most} labels" for most in _LABEL_COUNTS if most < total}
    return options | ({total: f"All {total}"} if total <= _LABEL_COUNTS[-1] else {})


def read_label_count(total: int) -> int:
    """Read how many labels a matrix shows."""
    return url_state.read_choice("show", _label_counts(total))


def label_count_control(total: int) -> None:
    if total > _LABEL_COUNTS[0]:
        controls.select("Show", _label_counts(total), key="show", width=140)
