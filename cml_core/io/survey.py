"""A first look at uploaded files: what each file and column seems to be, and the labels that result."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from cml_core.data.frames import frame_of, is_sparse
from cml_core.data.messages import ORIGIN_OF_LABELS, naming
from cml_core.data.options import ReadOptions
from cml_core.data.roles import guess_role, is_running_number
from cml_core.errors import DataError
from cml_core.io import label_columns as locate
from cml_core.io.columns import type_columns
from cml_core.io.files import family, open_files, part, stem
from cml_core.io.joining import shared_identifier
from cml_core.io.labelled import LabelledFile, second_file_labels
from cml_core.io.labels import UNKNOWN, is_spelling
from cml_core.io.loading import DataFiles
from cml_core.io.table import Table, TextColumn
from cml_core.io.values import NO_NUMBER, read_number
from cml_core.wording import count

NOT_USED = "not used"
ROLES = ("number", "category", "text", "identifier", "group", "weight", "label", "tags", "dropped", NOT_USED)
"""As the user sees them. Dates, and free text until it is switched on, are kept but not used."""
DATA, TEST, LABELS, XML = "data", "test rows", "labels", "names of the labels"
"""What a file can be for, unless it is not used."""
FREE_TEXT = "free text"
_NOTES = {"text": FREE_TEXT, "date": "dates are not used"}
_LABEL_FILE = re.compile(r"(^|[\W_])(y|labels?|targets?|tags)([\W_]|$)", re.IGNORECASE)
_DECLARED = {
    "number": "number",
    "category": "category",
    "text": "text",
    "identifier": "id",
    "group": "group",
    "weight": "weight",
    "dropped": "drop",
}
_GUESSED = {role: shown for shown, role in _DECLARED.items()}
_MANY_VALUES = 12


@dataclass(frozen=True, eq=False)
class LabelPreview:
    counts: pd.DataFrame
    """For each `label`, the rows that say `yes` and `no`, and those in which it is `unknown`."""
    summary: str
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Survey:
    file: LabelledFile
    origin: Literal["xml", "count", "libsvm", "second file", "guess"]
    """What names the labels."""
    columns: pd.DataFrame
    """By name: the proposed `role`, some `values`, a `note`, and the `default` role, if nothing is said."""
    problems: dict[str, str]
    """Why a column would be refused without a role."""

    def roles_in(self, options: ReadOptions) -> dict[str, str]:
        """Each column's role under options that `options_for` gave."""
        shown = {declared: role for role, declared in _DECLARED.items()}
        roles = self.columns["default"].to_dict()
        if options.tags:
            roles[options.tags] = "tags"
        elif options.labels is None or self.file.second:
            roles |= {name: role for name, role in self.columns["role"].items() if role in ("label", "tags")}
        else:
            roles |= dict.fromkeys(locate.chosen_columns(self.file.table, options.labels), "label")
        return roles | {name: shown[role] for name, role in options.roles.items() if name in roles}

    def options_for(self, roles: Mapping[str, str], options: ReadOptions) -> ReadOptions:
        """`options`, changed as little as it takes to give each column its role."""
        labels, tags = ([name for name in roles if roles[name] == kind] for kind in ("label", "tags"))
        if not labels and not tags:
            raise DataError("No column is a label yet. Give the role label to some, or the role tags to one.")
        if len(tags) > 1 or (tags and labels):
            raise DataError("Choose either label columns or one column of tags.")
        defaults = self.columns["default"]
        declared = {
            name: _DECLARED.get(role, "drop")
            for name, role in roles.items()
            if role not in ("label", "tags", defaults[name])
        }
        choice = self._label_choice(labels, tags, declared, options)
        return replace(options, labels=choice, tags=next(iter(tags), None), roles=declared)

    def _label_choice(
        self, labels: list[str], tags: list[str], declared: dict[str, str], options: ReadOptions
    ) -> list[str] | str | None:
        if second := self.file.second:
            if not {*labels, *tags} <= set(second.columns) or any(
                role != "drop" for name, role in declared.items() if name not in self.file.table.columns
            ):
                raise DataError(
                    f"The labels come from {second.name}, and its other columns can only be dropped."
                )
            return options.labels
        proposed = list(self.columns.index[self.columns["role"] == "label"])
        if tags or (labels == proposed and self.origin in ("xml", "libsvm")):
            return None
        return (len(labels) > 6 and locate.at_either_end(self.file.table, labels)) or labels

    def label_values(self, names: Iterable[str]) -> list[str]:
        """Some of what these columns hold, for the user to say what it means."""
        table = self.file.second or self.file.table
        values = (
            value
            for name in list(names)[:100]
            if name in table.columns
            for value in _first_values(table, name, 30)
        )
        return sorted(set(values) - {""})[:100]

    def preview(self, options: ReadOptions) -> LabelPreview:
        """Raises the `DataError` that loading would, if these labels cannot be read."""
        table, labels, _ = self.file.split(options)
        values = labels.to_numpy()
        yes, unknown = values == 1, values == UNKNOWN
        counts = {
            "label": labels.columns,
            "yes": yes.sum(0),
            "no": (values == 0).sum(0),
            "unknown": unknown.sum(0),
        }
        unlabelled = unknown.all(axis=1)
        partly = unknown.any(axis=1) & ~unlabelled
        summary = (
            f"{count(values.shape[1], 'label')} in {count(len(values), 'row')}, of which "
            f"{(yes.sum(axis=1) > 1).sum():,} have two or more."
            + f" Some labels are unknown in {count(partly.sum(), 'row')}." * bool(partly.any())
            + f" All are unknown in {count(unlabelled.sum(), 'row')}." * bool(unlabelled.any())
        )
        notes = [note for note in table.notes if not note.startswith(ORIGIN_OF_LABELS)]
        return LabelPreview(pd.DataFrame(counts), summary, notes)


def needs_no_meaning(value: str) -> bool:
    """Whether everyone would read this in a label's cell in the same way."""
    return (is_spelling(value) and read_number(value, ".") != -1) or value.lower() in NO_NUMBER


def survey_files(files: DataFiles) -> Survey:
    """Of the options, only those that concern the files count: `header`, `encoding` and a table of
    `labels`."""
    file = LabelledFile.read(open_files(files.files, files.options), files.options)
    table, second = file.table, file.second
    origin: Literal["xml", "count", "libsvm", "second file", "guess"]
    tags = None
    with naming(table.name):
        if second:
            origin, (labels, tags) = "second file", second_file_labels(table, second, {})
        elif (
            file.xml_name
            or table.labels
            or 0 < abs(locate.meka_count(table.relation) or 0) < len(table.columns)
        ):
            origin = "xml" if file.xml_name else "libsvm" if table.labels else "count"
            labels = locate.declared_columns(table.copy(), file.xml_labels, file.xml_name)
        else:
            origin, labels = "guess", locate.propose_labels(table)
            tags = locate.propose_tags(table, surely=len(labels) > 1)
    columns, problems = _describe(table)
    if second:
        for name in [tags] if tags else labels:
            columns.loc[name] = ["label", _examples(second, name), "", "label"]
        if key := shared_identifier(table, second):
            columns.loc[key[0], ["role", "default", "note"]] = [
                "identifier",
                "identifier",
                "joins the two files",
            ]
    columns.loc[[tags] if tags else labels, "role"] = "tags" if tags else "label"
    if not columns["role"].isin(["number", "category"]).any():
        columns.loc[(columns["role"] == NOT_USED) & (columns["note"] == FREE_TEXT), "role"] = "text"
    return Survey(file, origin, columns, problems)


def _describe(table: Table) -> tuple[pd.DataFrame, dict[str, str]]:
    typed = table.copy()
    problems = type_columns(typed, {}, lenient=table.columns)
    frame = frame_of(typed.columns, typed.columns.values(), len(table.lines))
    numbering = [
        name for name, each in frame.items() if guess_role(each) == "number" and is_running_number(each)
    ]
    rows = {}
    for name, column in frame.items():
        guess = "id" if name in numbering else guess_role(column)
        role = default = _GUESSED.get(guess, NOT_USED)
        note = "it numbers the rows, so it is no feature" if name in numbering else _NOTES.get(guess, "")
        if name in problems:
            role, default = "number" if column.nunique() > _MANY_VALUES else "category", ""
            note = ""
        rows[name] = role, _examples(table, name), note, default
        if guess == "number" and len(getattr(table.columns[name], "texts", ())) > 1000:
            table.columns[name] = typed.columns[name]  # no label, and far smaller as numbers
    return pd.DataFrame.from_dict(rows, orient="index", columns=["role", "values", "note", "default"]), {
        name: problem.partition(". ")[0] + "." for name, problem in problems.items()
    }


def _first_values(table: Table, name: str, most: int) -> list[str]:
    column = table.columns[name]
    if not isinstance(column, TextColumn):
        start = [0.0, *column.sp_values[:200]] if is_sparse(column) else column[:200]
        column = TextColumn.of(pd.Series(start).array, name, table.lines)
    return column.texts[:most]


def _examples(table: Table, name: str) -> str:
    return " · ".join(" ".join(text[:60].split()) or "(empty)" for text in _first_values(table, name, 5))


def sort_files(names: Collection[str], latest: Collection[str] = ()) -> dict[str, str]:
    """What each file seems to be for, going by the names. Of unrelated files, the `latest` is the data."""
    tables = [name for name in names if not name.lower().endswith(".xml")]
    uses = dict.fromkeys(names, NOT_USED)

    def holds_labels(name: str) -> bool:
        return _LABEL_FILE.search(stem(name)) is not None

    data = min(
        tables,
        key=lambda name: (holds_labels(name), part(name) == "test", name not in latest, part(name)),
        default="",
    )
    for name in sorted(names, key=lambda name: (name != data, part(name) == "test", name not in latest)):
        is_related = _family(name) == _family(data)
        if name == data:
            use = DATA
        elif name not in tables:
            use = XML if is_related or _family(name) not in map(_family, tables) else NOT_USED
        elif holds_labels(name) and not is_related:
            use = LABELS
        else:
            # Beside NAME itself, NAME-test is a part of it.
            use = TEST if part(name) == "test" and (part(data) or not is_related) else NOT_USED
        uses[name] = NOT_USED if use in uses.values() else use
    return uses


def belong_together(names: Collection[str], later: Collection[str]) -> bool:
    """Whether the later files are the XML, or the other half of a training and a test file, of the
    earlier."""
    uses = sort_files([*names, *later])
    is_one_family = len({_family(name) for name in uses}) == 1
    return is_one_family and len(uses) == len(names) + len(later) and NOT_USED not in uses.values()


def _family(name: str) -> str:
    return family(name).lower()
