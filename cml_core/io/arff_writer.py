"""A data set as ARFF, in MULAN's style or MEKA's."""

import re
from collections.abc import Iterator
from typing import Any, Literal
from xml.sax.saxutils import quoteattr

import arff
import numpy as np
import pandas as pd

from cml_core.data.dataset import Dataset
from cml_core.data.frames import columns_of, is_sparse, stack
from cml_core.data.messages import shown
from cml_core.data.roles import Role
from cml_core.errors import DataError, SettingError

Style = Literal["mulan", "meka"]

# liac-arff leaves these bare, and they would not be read back. It quotes whatever has a space, so they
# are given one, behind a character that no text holds; both are taken out of the finished file.
_NEEDS_QUOTES = re.compile(r"\A\??\Z|[{}\x1a\x1b]")
_FORCE_QUOTES = "\udfff "
_NOT_IN_XML = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_arff(data: Dataset, style: Style = "mulan") -> dict[str, bytes]:
    """Write a data set as ARFF files, for MULAN, MEKA or Weka.

    Args:
        data: An unknown label is written as ?, and its unlabelled rows come last.
            Its test rows get a file of their own.
        style: "mulan" puts the labels last and names them in an XML file; "meka" puts them first and
            counts them with -C.

    Returns:
        The content of each file, by its name.

    >>> from cml_core import load_sample
    >>> list(to_arff(load_sample("hobbies")))
    ['hobbies.arff', 'hobbies.xml']
    """
    if style not in ("mulan", "meka"):
        raise SettingError(f"Unknown ARFF style {style!r}. Choose mulan or meka.")
    stem = re.sub(r"[^\w.-]+", "_", data.name).strip("._") or "data"
    parts = {"": data} if data.test is None else {"-train": data, "-test": data.test}
    files = {f"{stem}{ending}.arff": _arff(part, stem, style).encode() for ending, part in parts.items()}
    if style == "mulan":
        files[f"{stem}.xml"] = _xml([str(name) for name in data.labels.columns]).encode()
    return files


def _xml(names: list[str]) -> str:
    if name := next(filter(_NOT_IN_XML.search, names), None):
        raise DataError(
            f"XML cannot hold the control character in the label {shown(name)}. Use MEKA's style."
        )
    labels = "".join(f"  <label name={quoteattr(name)}/>\n" for name in names)
    opening = '<?xml version="1.0" encoding="utf-8"?>\n<labels xmlns="http://mulan.sourceforge.net/labels">'
    return f"{opening}\n{labels}</labels>\n"


def _arff(data: Dataset, stem: str, style: str) -> str:
    frame = stack(data.features, data.unlabelled)
    weights = frame.filter(data.columns_with(Role.WEIGHT))
    frame = frame.drop(columns=weights.columns)
    names = _feature_names(frame, data.labels)
    columns = list(columns_of(frame))
    write_sparse = any(map(is_sparse, columns))
    features = [(name, *_feature(column, write_sparse)) for name, column in zip(names, columns, strict=True)]
    labels = [
        (str(name), "{0,1}", *_label(column.to_numpy(float), len(frame), write_sparse))
        for name, column in data.labels.items()
    ]
    attributes = labels + features if style == "meka" else features + labels
    relation = f"{stem}: -C {len(labels)}" if style == "meka" else stem
    cells: list[dict[int, str]] = [{} for _ in range(len(frame))]
    for index, (_, _, rows, texts) in enumerate(attributes):
        for row, text in zip(rows.tolist(), texts, strict=True):
            cells[row][index] = text
    if write_sparse:
        written = arff.LODData().encode_data(cells, attributes)
    else:
        written = arff.Data().encode_data((row.values() for row in cells), attributes)
    if weights.shape[1]:
        spelt = _numbers(weights.iloc[:, 0].to_numpy(float, na_value=1))
        written = (f"{line},{{{weight}}}" for line, weight in zip(written, spelt, strict=True))
    lines = [
        *(f"% {comment}".rstrip() for comment in _comments(data)),
        f"@relation {_quoted(relation)}",
        "",
        *(f"@attribute {_quoted(name)} {declaration}" for name, declaration, _, _ in attributes),
        "",
        "@data",
        *written,
    ]
    return "\n".join(lines).replace(_FORCE_QUOTES, "") + "\n"


def _comments(data: Dataset) -> Iterator[str]:
    yield from data.description.splitlines()
    if data.image_shape:
        yield "image: {}x{}".format(*data.image_shape)
    if data.display:
        yield f"display: {data.display}"


def _feature_names(features: pd.DataFrame, label_columns: pd.DataFrame) -> Iterator[str]:
    """Yield the features' names, changing any that a tag has too, which ARFF does not allow."""
    labels = set(map(str, label_columns.columns))
    taken = labels | set(map(str, features.columns))
    for name in map(str, features.columns):
        if name in labels:
            while name in taken:
                name += " (feature)"
            taken.add(name)
        yield name


def _label(known: np.ndarray, n_rows: int, write_sparse: bool) -> tuple[np.ndarray, list[str]]:
    codes = np.append(np.nan_to_num(known, nan=2).astype(np.int8), np.full(n_rows - len(known), 2, np.int8))
    rows = np.flatnonzero(codes) if write_sparse else np.arange(n_rows)
    return rows, ["01?"[code] for code in codes[rows].tolist()]


def _feature(column: Any, write_sparse: bool) -> tuple[str, np.ndarray, list[str]]:
    """Give the declared type, the rows to write, and their text."""
    rows = np.arange(len(column))
    if is_sparse(column):
        return "numeric", column.sp_index.to_int_index().indices, _numbers(column.sp_values)
    if pd.api.types.is_numeric_dtype(column.dtype):
        values = column.to_numpy(dtype=float, na_value=np.nan)
        rows = np.flatnonzero(values) if write_sparse else rows
        return "numeric", rows, _numbers(values[rows])
    if pd.api.types.is_datetime64_any_dtype(column.dtype):
        dates = np.datetime_as_string(column.to_numpy(dtype="datetime64[ms]"))
        return "date \"yyyy-MM-dd'T'HH:mm:ss.SSS\"", rows, [date.replace("NaT", "?") for date in dates]
    is_nominal = isinstance(column, pd.Categorical)
    codes, values = (column.codes, column.categories) if is_nominal else pd.factorize(column)
    texts = [_marked(str(value)) for value in values]
    declaration = "{" + ",".join(map(arff.encode_string, texts)) + "}" if is_nominal else "string"
    texts.append("?")
    return declaration, rows, [texts[code] for code in codes.tolist()]


def _numbers(values: np.ndarray) -> list[str]:
    return [
        "?" if value != value else repr(value).removesuffix(".0") for value in values.astype(float).tolist()
    ]


def _marked(text: str) -> str:
    return _FORCE_QUOTES + text if _NEEDS_QUOTES.search(text) else text


def _quoted(name: str) -> str:
    return arff.encode_string(_marked(name))
