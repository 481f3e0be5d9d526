"""A first look at uploaded files: what each file and column seems to be, and the labels that result."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from cml_core.data.frames import is_sparse
from cml_core.data.messages import ORIGIN_OF_LABELS, naming
from cml_core.data.options import ReadOptions
from cml_core.data.roles import Role, column_roles, is_running_number, with_attrs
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

LABEL = "label"
TAGS = "tags"
ROLES = (LABEL, TAGS, *(role.value for role in Role))
"""What a user can say that a column is."""
NOT_USED = "not used"
DATA = "data"
TEST = "test rows"
LABELS = "labels"
XML = "names of the labels"
"""What a file can be for, unless it is not used."""
_Origin = Literal["files", "count", "guess"]
_LABEL_FILE = re.compile(r"(^|[\W_])(y|labels?|targets?|tags)([\W_]|$)", re.IGNORECASE)
_NOTES = {
    Role.DATE: "dates are not features",
    Role.GROUP: "rows that share it stay together in every split, and it is no feature",
}
_MANY_VALUES = 12
_MOST_NAMED_LABELS = 6


@dataclass(frozen=True, eq=False)
class LabelPreview:
    counts: pd.DataFrame
    """For each `label`, the rows that say `yes` and `no`, and those in which it is `unknown`."""
    summary: str
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Survey:
    file: LabelledFile
    origin: _Origin
    """What names the labels: the files, only MEKA's count, or nothing."""
    columns: pd.DataFrame
    """By name: the proposed `role`, some `values`, a `note`, and the `default` role, if nothing is said."""
    problems: dict[str, str]
    """Why a column would be refused without a role."""

    def roles_in(self, options: ReadOptions) -> dict[str, str]:
        """Return each column's role under options that `options_for` gave."""
        roles = self.columns["default"].to_dict()
        if options.tags:
            roles |= dict.fromkeys(
                locate.named_columns(self.file.second or self.file.table, options.tag_columns), TAGS
            )
        elif options.labels is None or self.file.second:
            roles |= {name: role for name, role in self.columns["role"].items() if role in (LABEL, TAGS)}
        else:
            roles |= dict.fromkeys(locate.chosen_columns(self.file.table, options.labels), LABEL)
        return roles | {name: role for name, role in options.roles.items() if name in roles}

    def options_for(self, roles: Mapping[str, str], options: ReadOptions) -> ReadOptions:
        """Change `options` as little as it takes to give each column its role."""
        labels = [name for name in roles if roles[name] == LABEL]
        tags = [name for name in roles if roles[name] == TAGS]
        if not labels and not tags:
            raise DataError("No column is a label yet. Give some the role label, or the role tags.")
        if tags and labels:
            raise DataError("Choose either label columns or columns of tags.")
        # A role that was given before stays given: it may be what takes a column back.
        declared = {
            name: role
            for name, role in roles.items()
            if role not in (LABEL, TAGS)
            and (role != self.columns.at[name, "default"] or options.roles.get(name) == role)
        }
        choice = self._label_choice(labels, tags, declared, options)
        return replace(options, labels=choice, tags=tags, roles=declared)

    def _label_choice(
        self, labels: list[str], tags: list[str], declared: dict[str, str], options: ReadOptions
    ) -> list[str] | str | None:
        if second := self.file.second:
            if not {*labels, *tags} <= set(second.columns) or any(
                role != Role.DROP for name, role in declared.items() if name not in self.file.table.columns
            ):
                raise DataError(
                    f"The labels come from {second.name}, and its other columns can only be dropped."
                )
            return options.labels
        proposed = list(self.columns.index[self.columns["role"] == LABEL])
        if tags or (labels == proposed and self.origin == "files"):
            return None
        if len(labels) > _MOST_NAMED_LABELS:
            return locate.at_either_end(self.file.table, labels) or labels
        return labels

    def label_values(self, names: Iterable[str]) -> list[str]:
        """List some of what these columns hold, for the user to say what it means."""
        table = self.file.second or self.file.table
        present = [name for name in list(names)[:100] if name in table.columns]
        values = (value for name in present for value in _first_values(table, name, 30))
        return sorted(set(values) - {""})[:100]

    def preview(self, options: ReadOptions) -> LabelPreview:
        """Count the labels that these options give, or raise the `DataError` that loading would."""
        table, labels, _ = self.file.split(options)
        values = labels.to_numpy()
        yes = values == 1
        unknown = values == UNKNOWN
        counts = {
            "label": labels.columns,
            "yes": yes.sum(0),
            "no": (values == 0).sum(0),
            "unknown": unknown.sum(0),
        }
        unlabelled = unknown.all(axis=1)
        partly = unknown.any(axis=1) & ~unlabelled
        n_several = (yes.sum(axis=1) > 1).sum()
        size = f"{count(values.shape[1], 'label')} in {count(len(values), 'row')}"
        summary = f"{size}, of which {n_several:,} have two or more."
        if partly.any():
            summary += f" Some labels are unknown in {count(partly.sum(), 'row')}."
        if unlabelled.any():
            summary += f" All are unknown in {count(unlabelled.sum(), 'row')}."
        notes = [note for note in table.notes if not note.startswith(ORIGIN_OF_LABELS)]
        frame = pd.DataFrame(counts)
        if options.tags:
            frame = frame.sort_values("yes", ascending=False, kind="stable")
        return LabelPreview(frame, summary, notes)


def needs_no_meaning(value: str) -> bool:
    """Say whether everyone would read this in a label's cell in the same way."""
    return (is_spelling(value) and read_number(value, ".") != -1) or value.lower() in NO_NUMBER


def survey_files(files: DataFiles) -> Survey:
    """Propose a role for each column. Of the options, only `header`, `encoding` and a second table count."""
    file = LabelledFile.read(open_files(files.files, files.options), files.options)
    with naming(file.table.name):
        origin, labels, tags = _find_labels(file)
    columns, problems = _describe(file.table)
    chosen = locate.tag_family(file.second or file.table, tags) if tags else labels
    if file.second:
        for name in chosen:
            columns.loc[name] = [LABEL, _examples(file.second, name), "", LABEL]
        if key := shared_identifier(file.table, file.second):
            columns.loc[key[0], ["role", "default"]] = Role.ID.value
            columns.loc[key[0], "note"] = "joins the two files"
    columns.loc[chosen, "role"] = TAGS if tags else LABEL
    return Survey(file, origin, columns, problems)


def _find_labels(file: LabelledFile) -> tuple[_Origin, list[str], str | None]:
    """Return what names the labels, their columns, and a column of tags that takes their place."""
    table = file.table
    if file.second:
        return "files", *second_file_labels(table, file.second, {})
    is_named = file.xml_name or table.labels
    n_counted = abs(locate.meka_count(table.relation) or 0)
    if is_named or 0 < n_counted <= len(table.columns):
        labels = locate.declared_columns(table.copy(), file.xml_labels, file.xml_name)
        return "files" if is_named else "count", labels, None
    labels = locate.propose_labels(table)
    return "guess", labels, table.tags or locate.propose_tags(table, surely=len(labels) > 1)


def _describe(table: Table) -> tuple[pd.DataFrame, dict[str, str]]:
    typed = table.copy()
    problems = type_columns(typed, {}, lenient=table.columns)
    frame = typed.frame(typed.columns)
    rows = {}
    for name, guess in column_roles(with_attrs(frame, table.roles)).items():
        note = _NOTES.get(guess, "")
        if guess == Role.NUMBER and is_running_number(frame[name]):
            guess = Role.ID
            note = "it numbers the rows, so it is no feature"
        role = default = guess.value
        if name in problems:
            role = (Role.NUMBER if frame[name].nunique() > _MANY_VALUES else Role.CATEGORY).value
            default = note = ""
        rows[name] = role, _examples(table, name), note, default
    columns = pd.DataFrame.from_dict(rows, orient="index", columns=["role", "values", "note", "default"])
    return columns, {name: problem.partition(". ")[0] + "." for name, problem in problems.items()}


def _first_values(table: Table, name: str, most: int) -> list[str]:
    column = table.columns[name]
    if not isinstance(column, TextColumn):
        start = [0.0, *column.sp_values[:200]] if is_sparse(column) else column[:200]
        column = TextColumn.of(pd.Series(start).array, name, table.lines)
    return column.texts[:most]


def _examples(table: Table, name: str) -> str:
    return " · ".join(" ".join(text[:60].split()) or "(empty)" for text in _first_values(table, name, 5))


def sort_files(names: Collection[str], latest: Collection[str] = ()) -> dict[str, str]:
    """Guess from its name what each file is for. Of unrelated files, the `latest` is the data."""
    tables = [name for name in names if not name.lower().endswith(".xml")]
    uses = dict.fromkeys(names, NOT_USED)

    def holds_labels(name: str) -> bool:
        return _LABEL_FILE.search(stem(name)) is not None

    def doubts(name: str) -> tuple[bool, bool, bool, bool]:
        """List the reasons not to take a file for the data, the weightiest first."""
        return holds_labels(name), part(name) == "test", name not in latest, part(name) == "train"

    data = min(tables, key=doubts, default="")
    # Each use goes to the first file that asks for it.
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
    """Say whether the later files are the earlier ones' XML, or their training or test half."""
    uses = sort_files([*names, *later])
    is_one_family = len({_family(name) for name in uses}) == 1
    return is_one_family and len(uses) == len(names) + len(later) and NOT_USED not in uses.values()


def _family(name: str) -> str:
    return family(name).lower()
