"""From a comparison back to its data: to carry on with it, or to predict with one of its methods."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import streamlit as st

from cml_app import navigation
from cml_app.runtime.cache import cached
from cml_app.session import datasets, method_choice, url_state, workspace
from cml_app.session.decision_rule import RULE_KEY
from cml_app.ui.compare import method_list, settings
from cml_app.ui.text import literal
from cml_core.data import Dataset
from cml_core.errors import SettingError
from cml_core.evaluation import Comparison, MethodSpec, Protocol, Study
from cml_core.methods import METHODS
from cml_core.wording import count, listing


class _Found(NamedTuple):
    """A source, and the labels with which it is the data that was compared."""

    source: str
    labels: tuple[str, ...]


def carry_on(comparison: Comparison) -> None:
    """Set the data, its labels and text columns, the protocol and the methods as they were compared."""
    first, *others = found = [_find(study, comparison.protocol) for study in comparison.studies]
    for study, each in zip(comparison.studies[1:], others, strict=True):
        if each.source == first.source or len(each.labels) < datasets.load(each.source).labels.shape[1]:
            raise SettingError(
                f"Only some labels of {study.name} were compared. Resume this on the command line."
            )
    for study, each in reversed(list(zip(comparison.studies, found, strict=True))):
        _use(study, each)
    workspace.keep_comparison(comparison)
    url_state.put("cmp.also", url_state.encode_choices(each.source for each in others))
    settings.adopt(comparison.protocol)
    method_list.adopt(comparison.contenders)


def use_method(comparison: Comparison, study: Study, spec: MethodSpec) -> None:
    """Draw the button that takes a method to Predict, and what it will be trained on there."""
    try:
        found = _find(study, comparison.protocol)
        title = "Use this method"
        words = " ".join(_differences_on_predict(comparison, study, spec))
    except SettingError as error:
        found = None
        title = f"Use it on {literal(datasets.dataset().name)} instead"
        words = f"{spec.name} was compared on other data than is here. {error}"
    if (text := method_list.written(spec)) is None:
        words = f"{spec.name} has parameters that can be set only from Python."
        if spec.key not in METHODS:
            words = f"To predict with {spec.name}, start the app with --method {spec.key} and its parameters."
    if st.button(title, key="use-method", icon=":material/arrow_forward:", disabled=text is None):
        if spec.key in METHODS:
            method_choice.set_parameters(spec.key, spec.params)
            url_state.put(f"{spec.key}.tune", replace(spec, params={}).text().partition(":")[2] or None)
        if found:
            _use(study, found)
        url_state.forget(["predict.train", "predict.top", "predict.tab", RULE_KEY])
        url_state.put("predict.method", spec.key if spec.key in METHODS else text)
        st.switch_page(navigation.page("predict"))
    st.caption(literal(words))


def _differences_on_predict(comparison: Comparison, study: Study, spec: MethodSpec) -> Iterator[str]:
    protocol = comparison.protocol
    yield f"For new rows, Predict trains {spec.name} on all the labelled rows of {study.name}."
    if not spec.has_own_rule:
        yield "It chooses its cut on held-out rows."
    if spec.grid:
        yield "It is tuned again on those."
    trained = max(split.train_rows for split in study.splits)
    cuts = []
    if protocol.max_rows or protocol.train_rows:
        cuts.append(f"with {count(trained, 'training row')}")
    if protocol.max_labels:
        cuts.append(f"on the {count(len(study.labels), 'most frequent label')}")
    if protocol.group_by:
        cuts.append(f"with {protocol.group_by} as a group")
    if cuts:
        yield f"Here it was compared {listing(cuts)}."


def _use(study: Study, found: _Found) -> None:
    datasets.use(found.source)
    datasets.use_text_columns(study.text_columns)
    is_all = len(found.labels) == datasets.load(found.source).labels.shape[1]
    datasets.choose_labels(None if is_all else found.labels)


def _find(study: Study, protocol: Protocol) -> _Found:
    """Find the compared data among that at hand, with any choice of labels and text, or say what differs."""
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
    raise SettingError(f"{study.name} was compared {_difference(study, protocol, alike[0])}")


@cached
def _digest(data: Dataset, labels: tuple[str, ...], text_columns: tuple[str, ...]) -> str | None:
    with suppress(SettingError):
        return data.with_text_columns(text_columns).select_labels(labels).digest
    return None


def _difference(study: Study, protocol: Protocol, data: Dataset) -> str:
    if absent := [name for name in study.labels if name not in data.labels]:
        return f"on the labels {listing(absent)}, which {data.name} here lacks."
    if absent := [name for name in study.text_columns if name not in data.features]:
        return f"with the text in {listing(absent)}, which {data.name} here lacks."
    # A study counts what was left after the protocol's cuts.
    rows, features = data.features.shape
    if study.rows not in (rows, protocol.max_rows) or study.rows > rows:
        return f"with {count(study.rows, 'row')}, and {data.name} here has {rows:,}."
    if (then := study.features + bool(protocol.group_by)) != features:
        return f"with {count(then, 'feature column')}, and {data.name} here has {features:,}."
    return f"with other values, column roles or test rows than {data.name} has here."
