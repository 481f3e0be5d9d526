"""From files to a `Dataset`."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from cml_core._text import count
from cml_core.data._readers import label_columns as locate, read_table
from cml_core.data._readers.files import File, FileSet, Source, family, open_files, read_file, stem
from cml_core.data._readers.label_columns import read_label_names
from cml_core.data._readers.labels import read_labels
from cml_core.data._readers.matching import hints_from, match_features
from cml_core.data._readers.table import Hints, Table, match_names, name_key
from cml_core.data._readers.tags import read_tags
from cml_core.data.dataset import Dataset
from cml_core.data.frames import frame_of, take_rows
from cml_core.data.messages import listed, naming, shown
from cml_core.errors import DataError

ORIGIN_OF_LABELS = "The labels are"
"""How the one routine note begins. Every other note reports a decision that deserves a look."""


def load_dataset(
    source: str | os.PathLike[str],
    *,
    labels: Sequence[str] | str | os.PathLike[str] | None = None,
    tags: str | None = None,
    test: str | os.PathLike[str] | None = None,
) -> Dataset:
    """Read an ARFF, CSV, TSV or XLSX file, which may be packed as .gz, .bz2 or .zip.

    `labels` is a list of column names, "first:N", "last:N" or the path of MULAN's XML file. `tags`
    names one column of tag lists instead. Without either, the XML beside the file names the labels,
    or else MEKA's -C does. `test` is a separate test file, whose columns are matched by name.

    Raises `DataError`, with the cause and the line, for a file that cannot be used. What was decided
    on the way is in the result's `notes`.
    """
    file_set = open_files(source, want_xml=labels is None and tags is None)
    if isinstance(labels, os.PathLike) or (isinstance(labels, str) and labels.lower().endswith(".xml")):
        file_set.xml, labels = read_file(Path(os.path.expanduser(labels))), None
    return _load(file_set, labels, tags, test)


def load_uploads(
    files: Mapping[str, bytes],
    *,
    labels: Sequence[str] | str | None = None,
    tags: str | None = None,
    test: Mapping[str, bytes] | None = None,
) -> Dataset:
    """`load_dataset` for files held in memory, by name. No name or option is ever taken as a path."""
    file_set = open_files(dict(files), want_xml=labels is None and tags is None)
    return _load(file_set, labels, tags, dict(test) if test else None)


@dataclass(frozen=True)
class LabelSurvey:
    """What uploaded files say about their labels. Unless an XML says it, the user should confirm."""

    origin: Literal["xml", "count", "guess"]
    labels: list[str]
    tags: str | None
    """A column that looks like tag lists."""
    binary_columns: list[str]
    text_columns: list[str]


def survey_uploads(files: Mapping[str, bytes]) -> LabelSurvey:
    file_set = open_files(dict(files), want_xml=True)
    names = read_label_names(file_set.xml) if file_set.xml else []
    table = read_table(file_set.data, Hints(frozenset(map(name_key, names)), lenient=True))
    origin: Literal["xml", "count", "guess"]
    with naming(table.name):
        if file_set.xml:
            origin, labels = "xml", locate.xml_columns(table, names, file_set.xml.name)
        elif (n_labels := locate.meka_count(table.relation)) and abs(n_labels) < len(table.columns):
            origin, labels = "count", locate.counted_columns(table, n_labels)
        else:
            origin, labels = "guess", locate.propose_labels(table)
    binary = locate.binary_columns(table)
    text = {name for name, column in table.columns.items() if column.dtype.kind == "O"} - set(binary)
    tags = next(iter(locate.propose_tags(table)), None)
    return LabelSurvey(origin, labels, tags, binary, [name for name in table.columns if name in text])


def _load(
    file_set: FileSet, labels: Sequence[str] | str | None, tags: str | None, test: Source | None
) -> Dataset:
    if tags is not None and (labels is not None or file_set.xml):
        raise DataError("Give either label columns or a column of tags, not both.")
    names = read_label_names(file_set.xml) if file_set.xml else locate.names_in([tags] if tags else labels)
    table = read_table(file_set.data, Hints(frozenset(map(name_key, names)), tags=tags and name_key(tags)))
    with naming(table.name):
        if tags is not None:
            taken = locate.named_columns(table, [tags])
            values, unknown = read_tags(table, taken[0])
            if not values.shape[1]:
                raise DataError(f"The column {shown(tags)} holds no tags. Choose another.")
            table.notes.append(
                f"{ORIGIN_OF_LABELS} the {count(values.shape[1], 'tag')} in {shown(taken[0])}."
            )
        else:
            taken = _label_columns(table, labels, names, file_set.xml)
            values, unknown = read_labels(table, taken)
        for name in taken:
            del table.columns[name]
        if not table.columns:
            raise DataError("Every column is a label, which leaves no features. Choose fewer labels.")
    features = frame_of(table.columns, table.columns.values(), len(table.lines))
    data = _set_aside(stem(table.name), features, values, unknown, file_set.notes + table.notes)
    data = _with_metadata(data, table.comments)
    test_file = file_set.test if test is None else open_files(test, want_xml=False).data
    return data if test_file is None else _with_test(data, test_file, tags)


def _label_columns(
    table: Table, labels: Sequence[str] | str | None, xml_names: list[str], xml: File | None
) -> list[str]:
    if labels is not None:
        return locate.chosen_columns(table, labels)
    n_labels = locate.meka_count(table.relation)
    if xml is not None:
        names = locate.xml_columns(table, xml_names, xml.name)
        columns = list(table.columns)
        table.notes.append(f"{ORIGIN_OF_LABELS} those named in {xml.name}.")
        if n_labels and names != (columns[:n_labels] if n_labels > 0 else columns[n_labels:]):
            table.notes.append(f"The relation's -C {n_labels} points at other columns and is ignored.")
        return names
    if n_labels is None:
        raise locate.nothing_names_the_labels(table)
    names = locate.counted_columns(table, n_labels)
    table.notes.append(
        f"No XML file names the labels, so -C {n_labels} in the relation's name makes them the "
        f"{'first' if n_labels > 0 else 'last'} {abs(n_labels):,}: {listed(names)}. Check that this is right."
    )
    return names


def _set_aside(
    name: str, features: pd.DataFrame, labels: pd.DataFrame, unknown: np.ndarray, notes: list[str]
) -> Dataset:
    if not unknown.any():
        return Dataset(name, features, labels, take_rows(features, np.empty(0, int)), notes=tuple(notes))
    whole = Dataset(name, features, labels, take_rows(features, np.flatnonzero(unknown)), notes=tuple(notes))
    return whole.take(~unknown)


def _with_test(data: Dataset, file: File, tags: str | None) -> Dataset:
    table = read_table(file, hints_from(data, tags and name_key(tags)))
    names = list(data.labels.columns)
    with naming(table.name):
        features, others = match_features(table, data)
        if tags is None:
            taken = locate.named_columns(table, names)
            labels, unknown = read_labels(table, taken)
            labels = labels.rename(columns={found: name for name, found in match_names(names, taken).items()})
        else:
            taken = locate.named_columns(table, [tags])
            labels, unknown = read_tags(table, taken[0])
            if unseen := labels.columns.difference(names).tolist():
                table.notes.append(f"Tags that the training file lacks are left out: {listed(unseen)}.")
        if unknown.all():
            raise DataError("No row has known labels, so it cannot be a test file. Predict its rows instead.")
    if extra := sorted(set(others) - set(taken)):
        table.notes.append(f"Columns that the training file lacks are left out: {listed(extra)}.")
    labels = labels.reindex(columns=names, fill_value=0).astype(np.int32)
    test = _set_aside(stem(table.name), features, labels, unknown, table.notes)
    test = replace(test, image_shape=data.image_shape, display=data.display)
    notes = (*data.notes, *(f"In {table.name}: {note}" for note in table.notes))
    return replace(data, name=family(data.name), test=test, notes=notes)


def _with_metadata(data: Dataset, comments: list[str]) -> Dataset:
    """An ARFF file's opening comments describe it, and may say how to draw a row, if that fits the data."""
    prose = []
    for comment in comments:
        if image := re.fullmatch(r"image: ([0-9]{1,5})x([0-9]{1,5})", comment):
            height, width = int(image[1]), int(image[2])
            kinds = [dtype.kind for dtype in data.features.dtypes]
            if height * width == len(kinds) == kinds.count("f"):
                data = replace(data, image_shape=(height, width))
        elif comment == "display: seven-segment":
            data = replace(data, display="seven-segment" if data.labels.shape[1] == 7 else None)
        else:
            prose.append(comment)
    return replace(data, description="\n".join(prose).strip())
