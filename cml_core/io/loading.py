"""From files to a `Dataset`."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from cml_core import progress
from cml_core.data.dataset import Dataset
from cml_core.data.frames import is_sparse, take_rows
from cml_core.data.leaks import find_leaks
from cml_core.data.messages import listed, naming, running_number_note
from cml_core.data.options import ReadOptions
from cml_core.data.roles import FEATURE_ROLES, Role, column_roles, is_running_number, with_attrs
from cml_core.data.rows import row_weights
from cml_core.errors import DataError
from cml_core.io.columns import type_columns
from cml_core.io.files import File, FileSet, Source, family, is_file_name, open_files, read_file, stem
from cml_core.io.labelled import LabelledFile, labels_to_test
from cml_core.io.labels import UNKNOWN
from cml_core.io.matching import match_features, read_like
from cml_core.io.table import Table
from cml_core.wording import count

_LONGEST_CALL = 80


def load_dataset(
    source: str | os.PathLike[str],
    *,
    labels: Sequence[str] | str | os.PathLike[str] | None = None,
    tags: Sequence[str] | str | None = None,
    test: str | os.PathLike[str] | None = None,
    roles: Mapping[str, str] | None = None,
    header: bool = True,
    tag_separator: str | None = None,
    unknown: Sequence[str] = (),
    positive: Sequence[str] = (),
    negative: Sequence[str] = (),
    blank: Literal["no", "unknown"] | None = None,
    encoding: str | None = None,
    partial: bool = True,
    embed: str | None = None,
    rename: Mapping[str, str | None] | None = None,
) -> Dataset:
    """Read a table, a workbook, JSON, Parquet, ARFF, LIBSVM or fastText, also as .gz, .bz2 or .zip.

    What was decided on the way is in the result's `notes`.

    Args:
        source: The file's path.
        labels: Column names, "first:N", "last:N", the path of MULAN's XML file, or the path of a second
            table that holds the labels, joined on a shared identifier or else row by row. By default the
            XML beside the file names them, or else MEKA's -C does.
        tags: The column that holds lists of tags, or several, in place of label columns.
        test: A separate test file, whose columns are matched by name.
        roles: For any column, "number", "category", "text", "id", "date", "group", "weight" or "drop".
            In a declared number, other text is missing. A column with a role is never left out as a leak.
        header: False if the first row is data. The columns are then "column 1", "column 2" and so on.
        tag_separator: What joins the tags. By default, what fits the whole column.
        unknown: Further label values that mean "not known", such as "-1".
        positive: Further label values that mean yes. ">0" reads counts as presence.
        negative: Further label values that mean no.
        blank: What an empty label cell means. By default no among ticks and tags, and otherwise unknown.
        encoding: For any encoding but UTF and Windows-1252, such as "cp1251".
        partial: Keep the rows in which only some labels are known, with NaN for the others. Otherwise
            they go to `unlabelled`, and `labels` holds only 0 and 1.
        embed: A sentence model that also encodes the text columns: a hub's name, or a folder.
        rename: Labels' new names. Those that get one name are merged, and None drops one.

    Raises:
        DataError: The file cannot be used. The message gives the cause and the line.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "books.csv")
    ...     _ = path.write_text("shelf,pages,genres\\n1,210,comic|travel\\n2,95,travel\\n")
    ...     data = load_dataset(path, tags="genres", roles={"shelf": "drop"})
    >>> list(data.features), data.labels.to_dict("list")
    (['pages'], {'comic': [1, 0], 'travel': [1, 1]})
    """
    second = None
    if isinstance(labels, os.PathLike) or (isinstance(labels, str) and is_file_name(labels)):
        second = read_file(Path(os.path.expanduser(labels)))
        labels = None if second.is_xml else second.name
    given: dict[str, Any] = {
        "labels": labels,
        "tags": tags,
        "roles": roles,
        "rename": rename,
        "unknown": unknown,
        "positive": positive,
        "negative": negative,
    }
    options = ReadOptions(
        **given,
        header=header,
        tag_separator=tag_separator,
        blank=blank,
        encoding=encoding,
        partial=partial,
        embed=embed,
    )
    return _load(open_files(source, options, second), options, test)


def load_uploads(
    files: Mapping[str, bytes], *, test: Mapping[str, bytes] | None = None, **options: Any
) -> Dataset:
    """Read files that are held in memory, as `load_dataset` would. No name or option is ever taken as a path.

    Args:
        files: The content of each file, by its name: the data, and its XML, test file or table of labels.
        test: A separate test file, in the same form.
        options: Any other keywords of `load_dataset`. A table of labels is named as it is in `files`.

    >>> data = load_uploads({"pets.csv": b"rooms,cat,dog\\n2,x,\\n5,x,x\\n"}, labels="last:2")
    >>> data.labels.to_numpy().tolist()
    [[1, 0], [1, 1]]
    """
    return DataFiles(dict(files), dict(test or {}), ReadOptions(**options)).load()


@dataclass(frozen=True)
class DataFiles:
    """Files held in memory, and how to read them: all it takes to read a data set again."""

    files: dict[str, bytes] = field(default_factory=dict)
    test: dict[str, bytes] = field(default_factory=dict)
    options: ReadOptions = field(default_factory=ReadOptions)

    def load(self) -> Dataset:
        return _load(open_files(self.files, self.options), self.options, self.test or None)

    def has_xml(self) -> bool:
        return open_files(self.files, self.options).xml is not None

    def code(self) -> str:
        """Write Python that leaves the same data in `data`, for someone who has the files in their folder."""
        found = open_files(self.files, self.options)
        keywords = self.options.keywords()
        if found.xml and found.xml.origin != found.data.origin:
            keywords = {"labels": found.xml.origin, **keywords}
        if self.test:
            keywords["test"] = next(iter(self.test))
        elif found.test and found.test.origin != found.data.origin:
            keywords["test"] = found.test.origin
        arguments = [repr(found.data.origin), *(f"{name}={value!r}" for name, value in keywords.items())]
        call = ", ".join(arguments)
        if len(call) >= _LONGEST_CALL:
            call = "".join(f"\n    {argument}," for argument in arguments) + "\n"
        return f"from cml_core import load_dataset\n\ndata = load_dataset({call})"


def _load(file_set: FileSet, options: ReadOptions, test: Source | None) -> Dataset:
    test_file = file_set.test if test is None else open_files(test).data
    end = 1 if test_file is None else 0.6
    renaming = options.rename
    with progress.stage(0, 0.6 * end):
        table, labels, options = LabelledFile.read(file_set, options).split(replace(options, rename={}))
    with naming(table.name), progress.stage(0.6 * end, end):
        declared = {
            name: role for name, role in (table.roles | options.roles).items() if name in table.columns
        }
        type_columns(table, declared)
        features = _features(table, declared)
        data = _dataset(table, features, labels, options)
        row_weights(data.features)  # refuses weights that cannot be used
    if not table.declares_features:
        data = _without_leaks(data)
    data = _with_metadata(replace(data, notes=(*file_set.notes, *data.notes)), table.comments)
    if test_file is not None:
        with progress.stage(end, 1):
            data = _with_test(data, test_file)
    return data.rename_labels(renaming)


def _features(table: Table, declared: dict[str, str]) -> pd.DataFrame:
    """Settle, from the whole file, the roles that a few of its rows might not give away."""
    features = table.frame(table.columns)
    roles: dict[str, str] = {}
    for name, role in column_roles(features).items():
        if name in declared:
            roles[name] = declared[name]
        elif role in (Role.ID, Role.GROUP, Role.TEXT):
            roles[name] = role
        elif role == Role.NUMBER and not is_sparse(table.columns[name]) and is_running_number(features[name]):
            roles[name] = Role.ID
            table.notes.append(running_number_note(name))
    return with_attrs(features, roles)


def _without_leaks(data: Dataset) -> Dataset:
    """Leave out the columns that give labels away, unless the user has given them a role."""
    undeclared = {
        name: role
        for name, role in data.column_roles.items()
        if role in FEATURE_ROLES and name not in data.options.roles
    }
    leaks = find_leaks(data.features, data.labels, undeclared)
    return replace(data.with_roles(dict.fromkeys(leaks, Role.DROP)), options=data.options, left_out=leaks)


def _dataset(table: Table, features: pd.DataFrame, labels: pd.DataFrame, options: ReadOptions) -> Dataset:
    """Build the data set. A row is set aside if no label is known or, without `partial`, if any is not."""
    values = labels.to_numpy()
    # Most files have none, and a mask of a thousand labels takes time.
    unknown = values == UNKNOWN if values.min(initial=0) == UNKNOWN else np.zeros((len(values), 1), bool)
    aside = unknown.all(axis=1) if options.partial else unknown.any(axis=1)
    if (partly := aside & ~unknown.all(axis=1)).any():
        table.notes.append(
            f"{count(partly.sum(), 'row')} with some labels unknown {'is' if partly.sum() == 1 else 'are'} "
            f"set aside, which loses {(values[partly] == 1).sum():,} of "
            f"{count((values == 1).sum(), 'positive')}. Without partial=False they stay, with NaN for "
            "what is unknown."
        )
    if aside.any():
        values = values[~aside]
        unknown = unknown[~aside]
    # Integers wide enough that counting with `labels.T @ labels` cannot overflow.
    kept = np.where(unknown, np.nan, values) if unknown.any() else values.astype(np.int32)
    return Dataset(
        stem(table.name),
        take_rows(features, np.flatnonzero(~aside)) if aside.any() else features,
        pd.DataFrame(kept, columns=labels.columns, copy=False),
        take_rows(features, np.flatnonzero(aside)),
        notes=tuple(table.notes),
        row_numbers=table.row_numbers[~aside],
        unlabelled_row_numbers=table.row_numbers[aside],
        options=options,
    )


def _with_test(data: Dataset, file: File) -> Dataset:
    table = read_like(file, data)
    with naming(table.name):
        table, labels = labels_to_test(table, data)
        if (labels.to_numpy() == UNKNOWN).all():
            raise DataError("No row has known labels, so it cannot be a test file. Predict its rows instead.")
        features, others = match_features(table, data)
    if extra := sorted(set(others) - {*data.options.roles, *data.left_out}):
        table.notes.append(f"Columns that the training file lacks are left out: {listed(extra)}.")
    if unseen := list(labels.columns[data.labels.shape[1] :]):
        table.notes.append(f"The training file never has {listed(unseen)}, which so counts as missed.")
        no_row = pd.DataFrame(0, data.labels.index, unseen, dtype=data.labels.dtypes.iloc[0])
        data = replace(data, labels=pd.concat([data.labels, no_row], axis=1))
    test = replace(
        _dataset(table, features, labels, data.options), image_shape=data.image_shape, display=data.display
    )
    notes = (*data.notes, *(f"In {table.name}: {note}" for note in test.notes))
    return replace(data, name=family(data.name) or data.name, test=test, notes=notes)


def _with_metadata(data: Dataset, comments: list[str]) -> Dataset:
    """Take the description, and how to draw a row if that fits, from an ARFF file's opening comments."""
    prose = []
    for comment in comments:
        if image := re.fullmatch(r"image: ([0-9]{1,5})x([0-9]{1,5})", comment):
            height = int(image[1])
            width = int(image[2])
            kinds = [dtype.kind for dtype in data.features.dtypes]
            if height * width == len(kinds) == kinds.count("f"):
                data = replace(data, image_shape=(height, width))
        elif comment == "display: seven-segment":
            data = replace(data, display="seven-segment" if data.labels.shape[1] == 7 else None)
        else:
            prose.append(comment)
    return replace(data, description="\n".join(prose).strip())
