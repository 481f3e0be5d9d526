from dataclasses import dataclass, field
from typing import Any

import numpy as np
import streamlit as st

from cml_app import navigation
from cml_app.runtime import visitors
from cml_app.runtime.cache import cached, is_kept
from cml_app.session import datasets, holdout, long_fits, method_choice, url_state
from cml_app.session.predicting import completion_cost, confirm_completion, fitted_completion, part_of, width
from cml_app.ui import controls, widgets
from cml_app.ui.file_drop import file_drop
from cml_app.ui.text import MARKDOWN, literal
from cml_core._text import count
from cml_core.data import Dataset, load_new_rows
from cml_core.data.frames import take_rows
from cml_core.data.new_rows import NewRows, incomplete_rows
from cml_core.errors import TooManyLabelsError
from cml_core.evaluation import MethodSpec, method_spec
from cml_core.export.tables import to_csv
from cml_core.inspection._completion import Completion, can_complete
from cml_core.inspection._prediction import (
    MOST_LABELS,
    NOT_LINEAR,
    Predictions,
    known_labels,
    predictions,
    rows_of,
)
from cml_core.methods import METHODS

_ABOUT_THE_ROW = ("predict.has", "predict.lacks")
DATA_SETTINGS = (
    *("predict.train", "predict.top", "predict.rows", "predict.row", "predict.ignore"),
    *_ABOUT_THE_ROW,
)
_TABS = {"labels": "Predictions", "tick": "Tick labels", "worth": "What known labels are worth"}
_TABS_ABOUT_A_ROW = {"mean_field": ("mf.tab", "updates"), "label_influence": ("li.tab", "prediction")}
_MOST_ROWS_LISTED = 2000
_MOST_PILLS = 24


@dataclass
class _Upload:
    """Kept as it came, so that it is read afresh when the training data's roles change."""

    files: dict[str, bytes] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return next(name for name in self.files if not name.lower().endswith(".xml"))


@dataclass(frozen=True)
class Task:
    """What to learn from, and the rows to label: an upload, `source`'s incomplete rows, or all of `source`."""

    train: Dataset
    source: Dataset
    which: str
    files: dict[str, bytes] = field(default_factory=dict)
    train_code: str = ""
    rows_code: str = ""
    """Each is Python that may use `data`. They leave the two parts in `train` and `rows`."""

    @property
    def rows(self) -> NewRows:
        return _read(self.source, self.which, self.files)

    @property
    def known(self) -> np.ndarray:
        """The labels that the rows come with. The example's are hidden."""
        known = known_labels(self.rows, list(self.train.labels.columns))
        return known * np.nan if self.which == "example" else known


@cached(slow="Reading")
def _read(source: Dataset, which: str, files: dict[str, bytes]) -> NewRows:
    if which == "file":
        return load_new_rows(files, like=source)
    return incomplete_rows(source) if which == "unlabelled" else rows_of(source)


def _spec(method: str, parameters: dict[str, Any]) -> MethodSpec:
    return method_choice.OWN_METHODS.get(method) or method_spec((method, parameters))


@cached(slow="Fitting the model")
def _fitted(train: Dataset, method: str, parameters: dict[str, Any]) -> Any:
    spec = _spec(method, parameters)
    is_shared_with_other_pages = method in METHODS and not spec.grid
    return holdout.fitted(train, method, parameters) if is_shared_with_other_pages else spec.fit(train)


def _completes(task: Task, ignore_labels: bool) -> bool:
    return not ignore_labels and can_complete(task.train, task.known)


@cached(slow="Predicting")
def _predict(task: Task, method: str, parameters: dict[str, Any], ignore_labels: bool) -> Predictions:
    completion = fitted_completion(task.train) if _completes(task, ignore_labels) else None
    model = _fitted(task.train, method, parameters)
    return predictions(model, task.rows, completion=completion, ignore_labels=ignore_labels)


@cached(slow="Measuring on held-out rows")
def _measured(train: Dataset) -> Completion:
    fitted_completion(train).frame()
    return fitted_completion(train)


def _example(split: holdout.HoldoutSplit) -> Task:
    return Task(split.train, split.test, "example", {}, f"import numpy as np\n{split.code}", "rows = test")


def warm(data: Dataset) -> None:
    task = _example(holdout.usual_split(data))
    _predict(task, DEFAULT_METHOD, {}, True)
    _measured(task.train)


def show() -> None:
    data = datasets.dataset()
    data.require_labelled_rows()
    with st.container(horizontal=True):
        method_place, rows_place = st.container(width=340), st.container(width=280)
        with st.container(width=360):
            _take_upload(data)
    with rows_place:
        which = _choose_rows(data)
    method, is_predicting = chosen_method(), controls.read_choice("predict.tab", _TABS) == "labels"
    with method_place:
        _method_controls(method, is_predicting)
    parameters = chosen_parameters(method) if is_predicting else {}
    spec = _spec(method, parameters)
    task = _plan(data, which, _cost(spec, data) if is_predicting else completion_cost(data))
    tab = controls.tabs(_TABS, key="predict.tab")
    if is_predicting:
        _predictions(task, spec, method, parameters)
    else:
        confirm_completion(task.train)
        (_tick_labels if tab == "tick" else _worth)(task)


def _method_titles() -> dict[str, str]:
    own = {key: f"{spec.name} (yours)" for key, spec in method_choice.OWN_METHODS.items()}
    return own | {
        key: info.name + " (this project's extension)" * info.extension for key, info in METHODS.items()
    }


def _method_controls(method: str, is_used: bool) -> None:
    help = "It labels the rows of which no label is known. The other tabs use a model of their own."
    controls.select(
        "Method",
        _method_titles(),
        key="predict.method",
        default=DEFAULT_METHOD,
        help=help,
        disabled=not is_used,
    )
    if method in METHODS and is_used:
        changed = [f"{name} = {value}" for name, value in method_choice.parameters(method).items()]
        title = literal(", ".join(filter(None, [*changed, url_state.get(f"{method}.tune")])))
        with controls.popover(title or "Default parameters", type="tertiary", icon=":material/tune:"):
            for parameter in METHODS[method].parameters:
                method_choice.parameter_control(method, parameter.name, width=320)
            names = ", ".join(parameter.name for parameter in METHODS[method].parameters)
            help = f"The best is found on the training rows. Join several with colons. The names: {literal(names)}."
            example = "threshold=0.3/0.5:tune_for=micro_f1"
            controls.search(
                "Values to choose among", key=f"{method}.tune", placeholder=example, help=help, width=320
            )


def _take_upload(data: Dataset) -> None:
    """A file that cannot be used leaves the earlier one in place."""
    if not controls.is_shown("predict.rows"):
        return
    help = (
        "It needs the same feature columns, in any order. Any labels in it are kept, and the rest filled in."
    )
    if dropped := file_drop("Upload new rows to label", key="new-rows", help=help):
        with widgets.friendly_errors():
            _read(data, "file", dropped)
            visitors.require_room(dropped)
            datasets.attached(_Upload).files = dropped
            url_state.forget(["predict.rows"])
            _choose_row(None)


def _choose_rows(data: Dataset) -> str:
    upload, gappy = datasets.attached(_Upload), len(data.unlabelled) + data.labels.isna().any(axis=1).sum()
    options = {
        **({"file": upload.name} if upload.files else {}),
        **({"unlabelled": f"{count(gappy, 'row')} with unknown labels"} if gappy else {}),
        "example": "Held-out rows, as an example",
    }
    return controls.select("Rows to label", options, key="predict.rows", on_change=lambda: _choose_row(None))


def _cost(spec: MethodSpec, data: Dataset) -> holdout.Cost:
    return lambda rows, labels: spec.seconds(rows, width(data), labels)


def _plan(data: Dataset, which: str, cost: holdout.Cost) -> Task:
    """All rows and labels, unless the visitor chooses fewer: these predictions are taken away and used."""
    if which == "example":
        return _example(holdout.current_split())
    holdout.require_features(data)
    whole = data.labels.shape
    train, code = part_of(data, holdout.size_picker("Trained on", cost, whole, whole, DATA_SETTINGS[:2]))
    if which == "unlabelled":
        loading = "from cml_core.data.new_rows import incomplete_rows\nrows = incomplete_rows(data)"
        return Task(train, data, which, {}, f"train = {code}", loading)
    upload = datasets.attached(_Upload)
    loading = f"from cml_core import load_new_rows\nrows = load_new_rows({upload.name!r}, like=data)"
    return Task(train, data, which, upload.files, f"train = {code}", loading)


def _confirm(task: Task, spec: MethodSpec, method: str, parameters: dict[str, Any]) -> None:
    rows, labels = task.train.labels.shape
    try:
        spec.check_size(labels)
    except TooManyLabelsError as error:
        kept = list(task.train.most_frequent_labels(error.limit).labels.columns)
        title = f"Keep the {error.limit} most frequent labels"
        st.button(title, key="keep-frequent", on_click=datasets.choose_labels, args=(kept,))
        raise
    if method in METHODS and not spec.grid:
        holdout.confirm_fit(task.train, method, parameters)
    elif not is_kept(_fitted, task.train, method, parameters):
        long_fits.ask_first(spec.name, {rows: _cost(spec, task.train)(rows, labels)})


def _predictions(task: Task, spec: MethodSpec, method: str, parameters: dict[str, Any]) -> None:
    ignore_labels = task.which == "example"
    if task.which == "file" and np.isfinite(task.known).any():
        help = "Predict every label from the features, and use the file's labels only to score that."
        ignore_labels = controls.toggle("Ignore the labels in this file", key="predict.ignore", help=help)
    _confirm(task, spec, method, parameters)
    if completes := _completes(task, ignore_labels):
        confirm_completion(task.train)
    found = _predict(task, method, parameters, ignore_labels)
    widgets.sentence(found.summary(MARKDOWN))
    _remarks(found, task.train, spec)
    row = _current_row(task)
    given = " ✓ and · were given as present and absent." if found.is_given.any(axis=None) else ""
    cut = f" These are the {MOST_LABELS} likeliest labels." if found.labels.shape[1] > MOST_LABELS else ""
    widgets.chart(
        found.plot(row),
        key="predictions",
        reading=f"● marks a predicted label; stronger blue is likelier.{given}{cut} Click to choose a row.",
        on_click=lambda cell: _choose_row(found.rows_beside(row)[int(cell[1])]),
    )
    _row_controls(found, task, row)
    st.markdown(found.row_summary(row, MARKDOWN))
    _chief_features(found, row)
    config = {f"p_{name}": st.column_config.NumberColumn(format="%.3f") for name in found.labels.columns}
    widgets.table(found.frame(), key="predictions", column_config=config)
    options = ", completion=inspection.completion(train)" * completes + ", ignore_labels=True" * ignore_labels
    _python(
        task,
        f"{_model_code(task.train, spec)}\nfound = inspection.predictions(model, rows{options})\n"
        f"table, figure = found.frame(), found.plot({row})",
    )


def _remarks(found: Predictions, train: Dataset, spec: MethodSpec) -> None:
    for note in found.model_notes(train):
        st.caption(literal(note))
    mean, usual = found.labels.sum(axis=1).mean(), train.labels.mean().sum()
    if mean < usual / 2 and spec.key in METHODS and "threshold" not in (*spec.params, *spec.grid):
        st.caption(
            f"The training rows have {usual:.2f} labels on average. For as many here, set the threshold to "
            "*cardinality* among the parameters."
        )
    if found.notes:
        st.warning("  \n".join(map(literal, found.notes)), icon=":material/warning:")


def _current_row(task: Task) -> int:
    return controls.read_number("predict.row", 1, len(task.rows.features), 1) - 1


def _choose_row(row: int | None) -> None:
    url_state.put("predict.row", None if row is None else row + 1)
    url_state.forget(_ABOUT_THE_ROW)


def _row_picker(task: Task) -> None:
    rows = task.rows
    extra: dict[str, Any] = {"key": "predict.row", "default": _current_row(task) + 1, "width": 300}
    extra["on_change"] = lambda: url_state.forget(_ABOUT_THE_ROW)
    if len(rows.features) <= _MOST_ROWS_LISTED:
        controls.select("Row", dict(enumerate(rows.row_names(), 1)), **extra)
    else:
        controls.number(f"Row, of {len(rows.features):,}", 1, len(rows.features), **extra)


def _row_controls(found: Predictions, task: Task, row: int) -> None:
    if not controls.is_shown("predict.row"):
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _row_picker(task)
        least = found.least_certain_row()
        st.button(
            "Least certain row", key="least-certain", type="tertiary", on_click=_choose_row, args=(least,)
        )
        help = "That page fits its own model on part of the rows, so its figures may differ from these."
        for page, (setting, tab) in _TABS_ABOUT_A_ROW.items():
            if st.button(
                f"Open in {navigation.PAGES[page].title}", key=f"open-{page}", help=help, type="tertiary"
            ):
                _choose_for_other_pages(task, row)
                url_state.put(setting, tab)
                st.switch_page(navigation.page(page))
        st.space("stretch")
        widgets.download(
            "Labels and probabilities",
            lambda: to_csv(found.frame()).encode("utf-8-sig"),
            "predicted-labels.csv",
            type="primary",
        )


def _choose_for_other_pages(task: Task, row: int) -> None:
    """A held-out row goes as itself, so that those pages can show its true labels."""
    if task.which == "example":
        url_state.put("row", task.rows.row_numbers[row])
    else:
        datasets.set_new_rows(
            task.rows.features, f"{task.rows_code}\nnew_rows = rows.features", task.rows.row_names()
        )
        datasets.open_new_row(row)


def _chief_features(found: Predictions, row: int) -> None:
    if not found.is_linear:
        st.caption(NOT_LINEAR)
        return
    lines = []
    for label, probability, *sides in found.chief_features(row).itertuples(index=False):
        told = [
            f"{title}: {literal(terms)}."
            for title, terms in zip(("For", "Against"), sides, strict=True)
            if terms
        ]
        lines.append(
            f"- {MARKDOWN.name(label)} ({probability:.2f}). {' '.join(told) or 'No feature stands out.'}"
        )
    if lines:
        with st.container(key="chief-features", gap="xxsmall"):
            st.markdown("\n".join(lines))
            st.caption(
                "What each feature or word adds to the label's log odds, before other labels are heeded."
            )


def _tick_labels(task: Task) -> None:
    row, names = _current_row(task), list(task.train.labels.columns)
    given = task.known[[row]]
    defaults = [[name for name, known in zip(names, given[0], strict=True) if known == v] for v in (1, 0)]
    has = controls.read_choices("predict.has", names, defaults[0])
    lacks = [name for name in controls.read_choices("predict.lacks", names, defaults[1]) if name not in has]
    ticks = dict.fromkeys(has, 1) | dict.fromkeys(lacks, 0)
    found = fitted_completion(task.train).what_if(
        take_rows(task.rows.features, np.array([row])), ticks, given
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _row_picker(task)
        if controls.is_shown("predict.row"):
            st.button("Clear the ticks", key="clear", type="tertiary", on_click=_tick, args=([], []))
            if np.isfinite(given).any():
                st.button("Its known labels", key="known", type="tertiary", on_click=_tick, args=defaults)
    _ticks("Has", "predict.has", names, has, lambda now: _tick(now, [n for n in lacks if n not in now]))
    _ticks("Lacks", "predict.lacks", names, lacks, lambda now: _tick([n for n in has if n not in now], now))
    widgets.sentence(found.summary(MARKDOWN))
    reading = (
        "Each label moves from its hollow dot to its full one. Ticks are a trial: they change no download."
    )
    widgets.chart(found.plot(), key="ticked-labels", reading=reading)
    own = f", rows.labels[train.labels.columns].iloc[[{row}]]" * bool(np.isfinite(given).any())
    call = f"what_if(rows.features.iloc[[{row}]], {ticks!r}{own})"
    _python(task, f"figure = inspection.completion(train).{call}.plot()")


def _tick(has: list[str], lacks: list[str]) -> None:
    for key, names in zip(_ABOUT_THE_ROW, (has, lacks), strict=True):
        url_state.put(key, controls.encode_choices(names))


def _ticks(title: str, key: str, names: list[str], ticked: list[str], on_change: Any) -> None:
    if controls.is_shown(key):
        tied = controls.tie(key, ticked, controls.encode_choices, lambda: on_change(st.session_state[key]))
        if len(names) <= _MOST_PILLS:
            st.pills(title, names, selection_mode="multi", format_func=literal, **tied)
        else:
            st.multiselect(title, names, **tied)


def _worth(task: Task) -> None:
    found = _measured(task.train)
    widgets.sentence(found.summary(MARKDOWN))
    reading = (
        "Each training row is held out in turn. A bar is how much better a label is predicted with the row's "
        "other labels than from its features alone, with a 95% interval; pale bars may be chance."
    )
    widgets.chart(found.plot(), key="worth-of-known-labels", reading=reading)
    shares = ("saved", "margin", "saved_by_it", "wrong_alone", "wrong_given")
    config = {
        name: st.column_config.NumberColumn(
            name.replace("_", " "), format="percent" if name in shares else "%.3f"
        )
        for name in (*shares, "log_loss_alone", "log_loss_given")
    }
    with st.expander("Every label's figures", icon=":material/table:"):
        widgets.table(found.frame(), key="worth-of-known-labels", column_config=config)
    code = "found = inspection.completion(train)\ntable, figure = found.frame(), found.plot()"
    widgets.python(f"from cml_core import inspection\n{task.train_code}\n{code}")


def _model_code(train: Dataset, spec: MethodSpec) -> str:
    if spec.key in METHODS and not spec.grid:
        return f"from cml_core import make_model\nmodel = {holdout.model_code(train, spec.key, dict(spec.params))}"
    *imports, choice = [repr(spec.text())] if spec.key in METHODS else spec.code().splitlines()
    return "\n".join(
        [*imports, "from cml_core.evaluation import method_spec", f"model = method_spec({choice}).fit(train)"]
    )


def _python(task: Task, body: str) -> None:
    widgets.python(f"from cml_core import inspection\n{task.train_code}\n{task.rows_code}\n{body}")
