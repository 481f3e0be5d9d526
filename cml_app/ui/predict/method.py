"""The method that labels the rows, and how it decides: its controls, its fits and its Python."""

from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from cml_app.runtime.cache import cached, is_kept
from cml_app.session import datasets, holdout, method_choice, url_state
from cml_app.session.decision_rule import PERCENT_KEY, PERCENTS, RULE_KEY, USUAL_PERCENT, Rule, read_rule
from cml_app.session.predicting import chosen_method, chosen_parameters
from cml_app.ui import controls, long_fits
from cml_app.ui.parameters import parameter_controls
from cml_app.ui.text import literal
from cml_core.data import Cost, Dataset, Scope
from cml_core.errors import TooManyLabelsError
from cml_core.evaluation import MethodSpec, method_spec
from cml_core.inspection import Mistakes, method_title, mistakes, seconds_for_mistakes, usual_method
from cml_core.methods import METHODS

_RULES = {
    Rule.BALANCED: "Balanced",
    Rule.PROMISED: "A promised precision",
    Rule.OWN: "The method's own rule",
}
_RULE_HELP = (
    "**Balanced** gives held-out rows as many labels as they have. **A promised precision** gives a label "
    "only where that share will be right, and leaves the other rows to you. **The method's own rule** "
    "usually cuts at 0.5, as Compare does."
)
_TUNING_HINT = "To tune a parameter, do so on **Compare**, and press **Use this method** there."


@dataclass(frozen=True)
class Choice:
    method: str
    parameters: dict[str, Any]
    rule: Rule = Rule.BALANCED
    precision: float | None = None

    @property
    def spec(self) -> MethodSpec:
        return _spec(self.method, self.parameters)

    def cost(self, data: Dataset, refits: bool = True) -> Cost:
        """Estimate the time for the held-out scores and, with `refits`, for the fit to all the rows."""
        spec = self.spec

        def seconds(rows: int, labels: int) -> float:
            size = rows, holdout.width(data, rows), labels
            if refits and self.rule == Rule.OWN:
                return spec.seconds(*size)
            return seconds_for_mistakes(spec, *size) + (spec.seconds(*size) if refits else 0)

        return seconds


def usual_choice(data: Dataset) -> Choice:
    return Choice(usual_method(data), {})


def _spec(method: str, parameters: dict[str, Any]) -> MethodSpec:
    return method_choice.OWN_METHODS.get(method) or method_spec((method, parameters))


def fitted_model(train: Dataset, choice: Choice) -> Any:
    return _fitted(train, choice.method, choice.parameters)


@cached(slow="Fitting the model")
def _fitted(train: Dataset, method: str, parameters: dict[str, Any]) -> Any:
    spec = _spec(method, parameters)
    is_shared_with_other_pages = method in METHODS and not spec.grid
    return holdout.fitted(train, method, parameters) if is_shared_with_other_pages else spec.fit(train)


@cached
def held_out(train: Dataset, choice: Choice) -> Mistakes:
    found = _held_out(train, choice.method, choice.parameters)
    return found.at_precision(choice.precision) if choice.precision else found


@cached(slow="Trying the method on held-out rows")
def _held_out(train: Dataset, method: str, parameters: dict[str, Any]) -> Mistakes:
    return mistakes(train, _spec(method, parameters))


def choice_controls(offers_own_rule: bool = True) -> Choice:
    """Draw the controls of the method and of its decisions, in the caller's line."""
    method = chosen_method()
    own = {key: f"{spec.name} (yours)" for key, spec in method_choice.OWN_METHODS.items()}
    titles = own | {key: method_title(key) for key in METHODS}
    rule_controls = st.container(horizontal=True, vertical_alignment="bottom", width="content")
    changed = ", changed" if method in METHODS and method_choice.is_changed(method) else ""
    name = METHODS[method].short_name if method in METHODS else titles[method]
    with controls.popover(literal(f"Method: {name}{changed}"), icon=":material/tune:"):
        controls.select("Method", titles, key="predict.method", default=method, width=300)
        if method in METHODS:
            with st.container(width=300):
                parameter_controls(method)
                if controls.is_shown("predict.method"):
                    tuned = url_state.get(f"{method}.tune")
                    st.caption(f"Tuned among {literal(tuned)}." if tuned else _TUNING_HINT)

    choice = Choice(method, chosen_parameters(method))
    rule, precision = read_rule(url_state.settings(), choice.spec)
    if rule == Rule.OWN and not offers_own_rule:
        rule = Rule.BALANCED
    rules = {each: title for each, title in _RULES.items() if offers_own_rule or each != Rule.OWN}
    with rule_controls:
        controls.select("Decisions", rules, key=RULE_KEY, default=rule, help=_RULE_HELP, width=200)
        if precision:
            percents = {percent: f"{percent}%" for percent in PERCENTS}
            controls.select("Precision", percents, key=PERCENT_KEY, default=USUAL_PERCENT, width=90)
    return replace(choice, rule=rule, precision=precision)


def confirm_fit(train: Dataset, choice: Choice, refits: bool = True) -> None:
    """Offer fewer labels if the method refuses so many, and ask before a long wait."""
    whole = Scope.of(train)
    try:
        choice.spec.check_size(whole.labels)
    except TooManyLabelsError as error:
        kept = list(train.most_frequent_labels(error.limit).labels.columns)
        title = f"Keep the {error.limit} most frequent labels"
        st.button(title, key="keep-frequent", on_click=datasets.choose_labels, args=(kept,))
        raise
    longest = _fitted if choice.rule == Rule.OWN else _held_out
    if not is_kept(longest, train, choice.method, choice.parameters):
        cost = choice.cost(train, refits)
        long_fits.ask_first(choice.spec.name, {rows: cost(rows, whole.labels) for rows in whole.row_choices})


def model_code(train: Dataset, choice: Choice) -> str:
    spec = choice.spec
    if spec.key in METHODS and not spec.grid:
        fit = holdout.model_code(train, spec.key, dict(spec.params))
        return f"from cml_core import make_model\nmodel = {fit}"
    imports, method = _method_code(spec)
    return f"{imports}from cml_core.evaluation import method_spec\nmodel = method_spec({method}).fit(train)"


def held_out_code(choice: Choice) -> str:
    imports, method = _method_code(choice.spec)
    promise = f", precision={choice.precision}" if choice.precision else ""
    return (
        f"{imports}from cml_core import inspection\nheld_out = inspection.mistakes(train, {method}{promise})"
    )


def _method_code(spec: MethodSpec) -> tuple[str, str]:
    """Write the line that imports a user's estimator, if need be, and the expression for the method."""
    if spec.key in METHODS:
        return "", repr(spec.text())
    importing, expression = spec.code().splitlines()
    return f"{importing}\n", expression
