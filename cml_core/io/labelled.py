"""A file's labels, taken out of its table by whichever way the user and the files say."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from cml_core.data.dataset import Dataset
from cml_core.data.label_edits import merged, parts_of
from cml_core.data.messages import ORIGIN_OF_LABELS, listed, naming, no_such_column, shown
from cml_core.data.options import ReadOptions
from cml_core.data.roles import Role
from cml_core.errors import DataError
from cml_core.io import label_columns as locate
from cml_core.io.files import FileSet
from cml_core.io.formats import read_table
from cml_core.io.joining import align_labels, merge_items, prepare_join, shared_identifier
from cml_core.io.label_xml import read_label_names
from cml_core.io.labels import UNKNOWN, is_binary, read_labels
from cml_core.io.table import Hints, Table, match_names
from cml_core.io.tags import read_tags
from cml_core.wording import count


@dataclass(frozen=True, eq=False)
class LabelledFile:
    """The tables as read. `split` leaves them as they are, so it can be tried with several options."""

    table: Table
    second: Table | None = None
    """A second file that holds the labels."""
    xml_name: str | None = None
    xml_labels: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, files: FileSet, options: ReadOptions) -> "LabelledFile":
        if options.tags and (files.xml or (options.labels is not None and not files.labels)):
            raise DataError("Give either label columns or a column of tags, not both.")
        xml_labels = read_label_names(files.xml) if files.xml else []
        names = [*xml_labels, *locate.names_in(options.labels), *options.tag_columns, *options.roles]
        hints = Hints.of(names, options)
        table = read_table(files.data, hints)
        second = read_table(files.labels, hints.for_another_file()) if files.labels else None
        if second:
            prepare_join(table, second)
        return cls(table, second, files.xml.name if files.xml else None, xml_labels)

    def split(self, options: ReadOptions) -> tuple[Table, pd.DataFrame, ReadOptions]:
        """Return the table of features, the labels, and the options as they were understood."""
        table = self.table.copy()
        second = self.second and self.second.copy()
        with naming(table.name):
            columns = [*table.columns, *(second.columns if second else ())]
            options = replace(options, roles=_named_roles(options.roles, columns))
        with naming((second or table).name):
            if second:
                labels, options = _from_second_file(table, second, options)
            else:
                table, labels, options = self._from_own_columns(table, options)
        for name, role in options.roles.items():
            if role == Role.DROP:
                table.columns.pop(name, None)
        if options.tags:
            table, labels = _check_several_tags(table, labels, options)
        elif table.labels and not _has_several(labels):
            table.notes.append("No row has more than one label, so this is multi-class data.")
        return table, labels, options

    def _from_own_columns(
        self, table: Table, options: ReadOptions
    ) -> tuple[Table, pd.DataFrame, ReadOptions]:
        if options.labels is None and not options.tags:
            options = replace(options, tags=table.tags)
        names = _tag_names(table, options) or self._label_columns(table, options)
        if table.blank_lines and len(names) == len(table.columns):
            table.notes.append(f"Each empty line is read as a row: {len(table.blank_lines):,} in all.")
            table = table.with_blank_rows()
        return table, *_take_labels(table, names, options)

    def _label_columns(self, table: Table, options: ReadOptions) -> list[str]:
        """Find the label columns. One with a role is none, unless it is also named as one."""
        if options.labels is None:
            names = locate.declared_columns(table, self.xml_labels, self.xml_name)
        else:
            names = locate.chosen_columns(table, options.labels)
            if both := match_names(locate.names_in(options.labels), options.roles):
                name = min(both.values())
                raise DataError(
                    f"{shown(name)} cannot be a label and have the role {options.roles[name]} too."
                )
        return [name for name in names if name not in options.roles]


def _named_roles(roles: dict[str, str], columns: list[str]) -> dict[str, str]:
    matches = match_names(roles, columns)
    if absent := [name for name in roles if name not in matches]:
        raise DataError(no_such_column(absent, columns, "to give a role"))
    return {matches[name]: role for name, role in roles.items()}


def _tag_names(table: Table, options: ReadOptions) -> list[str]:
    return locate.tag_columns(table, options.tag_columns) if options.tags else []


def _take_labels(table: Table, names: list[str], options: ReadOptions) -> tuple[pd.DataFrame, ReadOptions]:
    """Read these columns, as tags if the options have any, and take them out of the table."""
    if not names:
        raise DataError("No label columns were chosen. Name at least one.")
    if options.tags:
        labels, options = read_tags(table, names, replace(options, tags=names))
        if not labels.shape[1]:
            raise DataError(f"The column {listed(names)} holds no tags. Choose another.")
        table.notes.append(f"{ORIGIN_OF_LABELS} the {count(labels.shape[1], 'tag')} in {listed(names)}.")
    else:
        labels, options = read_labels(table, names, options)
    for name in names:
        del table.columns[name]
    return labels, options


def second_file_labels(table: Table, second: Table, roles: dict[str, str]) -> tuple[list[str], str | None]:
    """Find the second file's label columns, or else its one column of tags."""
    key = shared_identifier(table, second)
    repeated = match_names(second.columns, table.columns) if table.header_line else {}
    names = [
        name
        for name in second.columns
        if name not in (key and key[1], second.index_column, *roles)
        and (name not in repeated or is_binary(second, name))
    ]
    return ([], names[0]) if len(names) == 1 and not is_binary(second, names[0]) else (names, None)


def _from_second_file(table: Table, second: Table, options: ReadOptions) -> tuple[pd.DataFrame, ReadOptions]:
    key = shared_identifier(table, second)
    names, tags = second_file_labels(table, second, options.roles)
    options = replace(options, tags=options.tags or tags)
    has_a_line_each = key and options.tags and len(second.text(key[1]).texts) < len(second.lines)
    verdicts = (name for name in names if is_binary(second, name) and len(second.text(name).texts) > 1)
    if has_a_line_each and (verdict := next(verdicts, None)):
        raise DataError(
            f"It has a line for each tag, and {shown(verdict)} seems to say whether the tag holds. That form "
            f"is not read. Keep only the lines that say yes; or, if all count, drop that column (--role)."
        )
    labels, options = _take_labels(second, _tag_names(second, options) or names, options)
    table.notes += [
        note if note.startswith(ORIGIN_OF_LABELS) else f"In {second.name}: {note}" for note in second.notes
    ]
    labels = align_labels(labels, table, second, key, options)
    return labels, replace(options, roles={key[0]: Role.ID, **options.roles}) if key else options


def _has_several(labels: pd.DataFrame) -> bool:
    return bool(((labels.to_numpy() == 1).sum(axis=1) > 1).any())


def _check_several_tags(
    table: Table, labels: pd.DataFrame, options: ReadOptions
) -> tuple[Table, pd.DataFrame]:
    if not _has_several(labels):
        table, labels = merge_items(
            table, labels, [name for name, role in options.roles.items() if role == Role.ID]
        )
    if not _has_several(labels):
        table.notes.append(
            f"No row has more than one tag in {listed(options.tag_columns)}, so this is multi-class data, "
            "unless the tags are joined by something that was not found (--tag-separator)."
        )
    return table, labels


def labels_to_test(table: Table, like: Dataset) -> tuple[Table, pd.DataFrame]:
    """Take a test file's labels out of its table. Tags that the training file lacks come last."""
    names = list(like.labels.columns)
    if columns := _tag_columns(table, like):
        labels = read_tags(table, columns, replace(like.options, header=False), names)[0]
    elif table.labels:
        columns = table.labels
        labels = read_labels(table, columns, like.options)[0]
    elif found := _label_columns_like(table, like, names):
        locate.named_columns(table, like.options.tag_columns or names)  # refuses if any is absent
        columns = list(found.values())
        labels = read_labels(table, columns, like.options)[0].set_axis(list(found), axis=1)
    else:
        raise DataError("It has none of the labels, so it cannot be a test file. Predict its rows instead.")
    unseen = [name for name in labels.columns if name not in names]
    labels = labels.reindex(columns=[*names, *unseen], fill_value=0).astype(np.int8)
    for name in columns:
        del table.columns[name]
    if like.options.tags and not _has_several(labels):
        return merge_items(table, labels, list(like.identifiers))
    return table, labels


def known_labels(table: Table, like: Dataset) -> tuple[Table, pd.DataFrame]:
    """Take out of new rows what they say of the labels. A row that is blank throughout says nothing."""
    names = list(dict.fromkeys([*like.labels.columns, *like.options.rename]))
    if columns := _tag_columns(table, like):
        options = replace(like.options, blank="unknown", header=False)
        labels = read_tags(table, columns, options, names)[0]
    else:
        found = _label_columns_like(table, like, [*names, *(table.labels or ())])
        columns = list(found.values())
        labels = pd.DataFrame(index=range(len(table.lines)))
        if found:
            labels = read_labels(table, columns, like.options)[0].set_axis(list(found), axis=1)
        if table.labels:
            labels = labels.reindex(columns=[*dict.fromkeys([*names, *found])], fill_value=0)
        if table.labels or like.options.blank == "no":
            labels[~(labels == 1).any(axis=1)] = UNKNOWN
    if unseen := [name for name in labels.columns if name not in names]:
        table.notes.append(f"Tags that the training data lacks are left out: {listed(unseen)}.")
    for name in columns:
        del table.columns[name]
    if like.options.rename:
        return table, _under_new_names(labels, like)
    return table, labels.reindex(columns=like.labels.columns, fill_value=UNKNOWN)


def _under_new_names(labels: pd.DataFrame, like: Dataset) -> pd.DataFrame:
    """Rename and merge labels as the data set's were. The file may have the old names or the new ones."""
    renaming = like.options.rename
    values = labels.astype(float).where(labels != UNKNOWN)
    renamed = {}
    for name in like.labels.columns:
        parts = parts_of(name, renaming)
        if name in values and name not in renaming:
            parts = [name, *(part for part in parts if part in values)]
        renamed[name] = merged(values.reindex(columns=parts))
    return pd.DataFrame(renamed).fillna(UNKNOWN).astype(np.int8)


def _tag_columns(table: Table, like: Dataset) -> list[str]:
    present = match_names(like.options.tag_columns, table.columns)
    return locate.tag_columns(table, list(present)) if present else []


def _label_columns_like(table: Table, like: Dataset, names: list[str]) -> dict[str, str]:
    """Find each label's column. A tag may share its name with a feature, which is then not it."""
    features = match_names(like.features.columns, table.columns).values()
    return match_names(dict.fromkeys(names), set(table.columns) - set(features))
