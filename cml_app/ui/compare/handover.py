"""From a comparison back to its data: to carry on with it, or to predict with one of its methods."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import streamlit as st

from cml_app import navigation
from cml_app.runtime.cache import cached
from cml_app.session import datasets, method_choice, url_state, workspace
from cml_app.ui import controls
from cml_app.ui.compare import method_list, settings
from cml_app.ui.text import literal
from cml_core._text import count, listing
from cml_core.data import Dataset
from cml_core.errors import SettingError
from cml_core.evaluation import Comparison, MethodSpec
from cml_core.evaluation.records import Study
from cml_core.methods import METHODS


class _Found(NamedTuple):
    """A source, and the labels with which it is the data that was compared."""

    source: str
    labels: tuple[str, ...]


def carry_on(comparison: Comparison) -> None:
    """Set the data, its labels and text columns, the protocol and the methods as they were compared."""
    first, *others = found = [_find(study) for study in comparison.studies]
    for study, each in zip(comparison.studies[1:], others, strict=True):
        if each.source == first.source or len(each.labels) < datasets.load(each.source).labels.shape[1]:
            raise SettingError(
                f"Only some labels of {study.name} were compared. Resume this on the command line."
            )
    for study, each in reversed(list(zip(comparison.studies, found, strict=True))):
        _use(study, each)
    workspace.keep_comparison(comparison)
    url_state.put("cmp.also", controls.encode_choices(each.source for each in others))
    settings.adopt(comparison.protocol)
    method_list.adopt(comparison.contenders)


def use_method(comparison: Comparison, study: Study, spec: MethodSpec) -> None:
    """The button that takes a method to Predict, and what it will be trained on there."""
    try:
        found, title = _find(study), "Use this method"
        words = " ".join(_differences_on_predict(comparison, study, spec))
    except SettingError as error:
        found, title = None, f"Use it on {literal(datasets.dataset().name)} instead"
        words = f"{spec.name} was compared on other data than is here. {error}"
    if st.button(title, key="use-method", icon=":material/arrow_forward:"):
        key = method_list.own_key(spec) or _set_parameters(spec)
        if found:
            _use(study, found)
        url_state.forget(["predict.train", "predict.top"])
        url_state.put("predict.method", key)
        st.switch_page(navigation.page("predict"))
    st.caption(literal(words))


def _differences_on_predict(comparison: Comparison, study: Study, spec: MethodSpec) -> Iterator[str]:
    protocol = comparison.protocol
    yield f"Predict will train {spec.name} on all the labelled rows of {study.name}."
    if spec.grid:
        yield "It is tuned again on those."
    trained = max(split.train_rows for split in study.splits)
    cuts = [f"with {count(trained, 'training row')}"] * bool(protocol.max_rows or protocol.train_rows)
    cuts += [f"on the {count(len(study.labels), 'most frequent label')}"] * bool(protocol.max_labels)
    cuts += [f"without the column {protocol.group_by}"] * bool(protocol.group_by)
    if cuts:
        yield f"Here it was compared {listing(cuts)}."


def _set_parameters(spec: MethodSpec) -> str:
    if spec.key not in METHODS:
        raise SettingError(
            f"To predict with {spec.name}, start the app with --method {spec.key} and its parameters."
        )
    before, params = method_choice.parameters(spec.key), dict(spec.params)
    method_choice.set_parameters(spec.key, params)
    defaults = {name: parameter.default for name, parameter in method_choice.declared(spec.key).items()}
    if defaults | method_choice.parameters(spec.key) != defaults | params:
        method_choice.set_parameters(spec.key, before)
        raise SettingError(f"{spec.name} has parameters that can be set only from Python.")
    if spec.grid:
        url_state.put(f"{spec.key}.tune", replace(spec, params={}).text().partition(":")[2])
    return spec.key


def _use(study: Study, found: _Found) -> None:
    datasets.use(found.source)
    datasets.use_text_columns(study.text_columns)
    is_all = len(found.labels) == datasets.load(found.source).labels.shape[1]
    datasets.choose_labels(None if is_all else found.labels)


def _find(study: Study) -> _Found:
    """Among the data at hand, with any choice of labels and text. If it is not there, say what differs."""
    if datasets.dataset().digest == study.digest:
        return _Found(datasets.source(), tuple(datasets.dataset().labels.columns))
    loaded = {key: datasets.load(key) for key in (datasets.source(), *datasets.sources())}
    for key, data in loaded.items():
        for labels in (tuple(data.labels.columns), study.labels):
            if (
                set(study.labels) <= set(data.labels)
                and _digest(data, labels, study.text_columns) == study.digest
            ):
                return _Found(key, labels)
    alike = [data for data in loaded.values() if data.name == study.name]
    alike += [data for data in loaded.values() if set(study.labels) <= set(data.labels)]
    if not alike:
        raise SettingError(f"First load {study.name} on the Data page.")
    raise SettingError(f"{study.name} was compared {_difference(study, alike[0])}")


@cached
def _digest(data: Dataset, labels: tuple[str, ...], text_columns: tuple[str, ...]) -> str | None:
    with suppress(SettingError):
        return data.with_text_columns(text_columns).select_labels(labels).digest
    return None


def _difference(study: Study, data: Dataset) -> str:
    if absent := [name for name in study.labels if name not in data.labels]:
        return f"on the labels {listing(absent)}, which {data.name} here lacks."
    if absent := [name for name in study.text_columns if name not in data.features]:
        return f"with the text in {listing(absent)}, which {data.name} here lacks."
    then, now = (study.rows, study.features), data.features.shape
    if then != now:
        return (
            f"with {then[0]:,} rows and {then[1]:,} features; {data.name} here has {now[0]:,} and {now[1]:,}."
        )
    return f"with other values, column roles or test rows than {data.name} has here."
