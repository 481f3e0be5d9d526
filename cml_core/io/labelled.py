"""A file's labels, taken out of its table by whichever way the user and the files say."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from cml_core.data.dataset import Dataset
from cml_core.data.messages import ORIGIN_OF_LABELS, listed, naming, shown, suggestion
from cml_core.data.options import ReadOptions
from cml_core.errors import DataError
from cml_core.io import label_columns as locate
from cml_core.io.files import FileSet
from cml_core.io.formats import read_table
from cml_core.io.joining import align_labels, merge_items, prepare_join, shared_identifier
from cml_core.io.labels import UNKNOWN, is_binary, read_labels
from cml_core.io.table import Hints, Table, match_names, name_key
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
        if options.tags is not None and (files.xml or (options.labels is not None and not files.labels)):
            raise DataError("Give either label columns or a column of tags, not both.")
        xml_labels = locate.read_label_names(files.xml) if files.xml else []
        names = [*xml_labels, *locate.names_in(options.labels), *filter(None, [options.tags]), *options.roles]
        hints = Hints(frozenset(map(name_key, names)), options.header, options.encoding)
        table = read_table(files.data, hints)
        second = read_table(files.labels, hints.for_another_file()) if files.labels else None
        if second:
            prepare_join(table, second)
        return cls(table, second, files.xml.name if files.xml else None, xml_labels)

    def split(self, options: ReadOptions) -> tuple[Table, pd.DataFrame, ReadOptions]:
        """The table of features, the labels, and the options as they were understood."""
        table, second = self.table.copy(), self.second and self.second.copy()
        with naming(table.name):
            options = replace(
                options,
                roles=_named_roles(options.roles, [*table.columns, *(second.columns if second else ())]),
            )
        if second:
            with naming(second.name):
                labels, options = _from_second_file(table, second, options)
        with naming(table.name):
            if not second:
                names = None if options.tags else self._label_columns(table, options)
                labels, options = _take_labels(table, names, options)
            for name, role in options.roles.items():
                if role == "drop":
                    table.columns.pop(name, None)
            if options.tags:
                table, labels = _check_several_tags(table, labels, options)
            elif table.labels and not _has_several(labels):
                table.notes.append("No row has more than one label, so this is multi-class data.")
        return table, labels, options

    def _label_columns(self, table: Table, options: ReadOptions) -> list[str]:
        """A column that has been given a role is no label, unless it is also named as one."""
        if options.labels is None:
            names = locate.declared_columns(table, self.xml_labels, self.xml_name)
        else:
            names = locate.chosen_columns(table, options.labels)
            for name in set(match_names(locate.names_in(options.labels), options.roles).values()):
                raise DataError(
                    f"{shown(name)} cannot be a label and have the role {options.roles[name]} too."
                )
        return [name for name in names if name not in options.roles]


def _named_roles(roles: dict[str, str], columns: list[str]) -> dict[str, str]:
    matches = match_names(roles, columns)
    if absent := [name for name in roles if name not in matches]:
        advice = suggestion(absent[0], columns) or f" Its columns are {listed(columns, 12)}."
        raise DataError(f"It has no column {listed(absent)} to give a role.{advice}")
    return {matches[name]: role for name, role in roles.items()}


def _take_labels(
    table: Table, names: list[str] | None, options: ReadOptions
) -> tuple[pd.DataFrame, ReadOptions]:
    """The columns `names`, or else the tags, which leave the table."""
    if names is not None:
        labels, options = read_labels(table, locate.named_columns(table, names), options)
    else:
        names = locate.named_columns(table, [str(options.tags)])
        labels, options = read_tags(table, names[0], replace(options, tags=names[0]))
        if not labels.shape[1]:
            raise DataError(f"The column {shown(names[0])} holds no tags. Choose another.")
        table.notes.append(f"{ORIGIN_OF_LABELS} the {count(labels.shape[1], 'tag')} in {shown(names[0])}.")
    for name in names:
        del table.columns[name]
    return labels, options


def second_file_labels(table: Table, second: Table, roles: dict[str, str]) -> tuple[list[str], str | None]:
    """Its columns that are labels, or else its one column of tags."""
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
    if key and options.tags and len(second.text(key[1]).texts) < len(second.lines):
        for name in (name for name in names if is_binary(second, name) and len(second.text(name).texts) > 1):
            raise DataError(
                f"It has a line for each tag, and {shown(name)} seems to say whether the tag holds. That "
                f"form is not read. Keep only the lines that say yes; or, if all count, drop {shown(name)} "
                "(--role)."
            )
    labels, options = _take_labels(second, None if options.tags else names, options)
    table.notes += [
        note if note.startswith(ORIGIN_OF_LABELS) else f"In {second.name}: {note}" for note in second.notes
    ]
    labels = align_labels(labels, table, second, key, options)
    return labels, replace(options, roles={key[0]: "id", **options.roles}) if key else options


def _has_several(labels: pd.DataFrame) -> bool:
    return bool(((labels.to_numpy() == 1).sum(axis=1) > 1).any())


def _check_several_tags(
    table: Table, labels: pd.DataFrame, options: ReadOptions
) -> tuple[Table, pd.DataFrame]:
    if not _has_several(labels):
        table, labels = merge_items(
            table, labels, [name for name, role in options.roles.items() if role == "id"]
        )
    if not _has_several(labels):
        table.notes.append(
            f"No row has more than one tag in {shown(options.tags)}, so this is multi-class data, unless the "
            "tags are joined by something that was not found (--tag-separator)."
        )
    return table, labels


def labels_like(table: Table, like: Dataset, *, required: bool) -> tuple[Table, pd.DataFrame]:
    """Another file's values of the training data's labels, whose columns leave its table.

    Unless they are `required`, absent labels are unknown, and so is a row that is blank throughout.
    """
    names, options = list(like.labels.columns), like.options
    tags = options.tags and match_names([options.tags], table.columns).get(options.tags)
    # A tag may share its name with a feature.
    others = set(table.columns) - set(match_names(like.features.columns, table.columns).values())
    found = {options.tags: tags} if tags else match_names(names, others)
    if required and not tags and not table.labels:
        if not found:
            raise DataError(
                "It has none of the labels, so it cannot be a test file. Predict its rows instead."
            )
        locate.named_columns(table, [options.tags] if options.tags else names)
    labels = pd.DataFrame(index=range(len(table.lines)))
    if tags:
        blank = options.blank if required else "unknown"
        labels = read_tags(table, tags, replace(options, blank=blank, header=False), names)[0]
    elif found:
        labels = read_labels(table, list(found.values()), options)[0].set_axis(list(found), axis=1)
    if unseen := [name for name in table.labels or labels.columns if name not in names]:
        table.notes.append(f"Tags that the training file lacks are left out: {listed(unseen)}.")
    # A list of tags, or LIBSVM's, says no to whatever it leaves out.
    values = labels.reindex(columns=names, fill_value=0 if tags or table.labels else UNKNOWN).to_numpy(
        np.int8, copy=True
    )
    if tags:
        values[(labels.to_numpy() == UNKNOWN).all(axis=1) if labels.shape[1] else slice(None)] = UNKNOWN
    if not required and not tags and (table.labels or options.blank == "no"):
        values[~(values == 1).any(axis=1)] = UNKNOWN
    for name in {*found.values(), *(table.labels or ())}:
        del table.columns[name]
    if tags and required and not ((values == 1).sum(axis=1) > 1).any():
        return merge_items(table, pd.DataFrame(values, columns=names), list(like.identifiers))
    return table, pd.DataFrame(values, columns=names)
