"""One data set as a user keeps it: what was read, and their edits. The data in use is derived from those."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from cml_core.data import Dataset
from cml_core.data.label_edits import CellEdit, Renaming, parts_of
from cml_core.io.loading import DataFiles


@dataclass(frozen=True)
class Decision:
    """A suggestion that was accepted or dismissed. It goes by the file's row number and by labels' names."""

    row: int
    name: str
    """What the row is called."""
    add: str | None
    remove: str | None
    reason: str
    is_accepted: bool
    edits: tuple[CellEdit, ...] = ()
    """What accepting it changes, in the file's own labels, so that a later renaming does not alter it."""
    is_applied: bool = False
    """Whether the data in use has the edits."""

    def with_edits(self, renaming: Renaming) -> "Decision":
        """Work out the edits. Removing a merged label removes all its parts; adding it adds the main one."""
        edits = []
        if self.is_accepted and self.remove is not None:
            edits += [CellEdit(self.row, part, 0) for part in parts_of(self.remove, renaming)]
        if self.is_accepted and self.add is not None:
            parts = parts_of(self.add, renaming)
            edits.append(CellEdit(self.row, self.add if self.add in parts else parts[0], 1))
        return replace(self, edits=tuple(edits))


@dataclass(frozen=True)
class Edits:
    """What makes the data in use of the data as read. Each part can be taken back."""

    cells: tuple[CellEdit, ...] = ()
    rename: Mapping[str, str | None] = field(default_factory=dict)
    roles: Mapping[str, str] = field(default_factory=dict)
    embed: str | None = None
    rows: int | None = None
    """The size of a random subsample."""

    def fitted_to(self, data: Dataset) -> "Edits":
        """Leave out what concerns labels or columns that the data lacks, as it may once it is read again."""
        rename = {old: new for old, new in self.rename.items() if old in data.labels.columns}
        drops_all = len(rename) == data.labels.shape[1] and not any(rename.values())
        roles = {name: role for name, role in self.roles.items() if name in data.features.columns}
        return replace(self, rename={} if drops_all else rename, roles=roles)

    def apply(self, data: Dataset) -> Dataset:
        edits = self.fitted_to(data)
        data = data.with_edits(edits.cells).rename_labels(edits.rename).with_roles(edits.roles)
        data = data.with_embedding(edits.embed) if edits.embed else data
        return data.subsample(edits.rows) if edits.rows else data

    def code(self, data: Dataset) -> list[str]:
        """Write the lines of Python that do to `data` what `apply` does."""
        edits = self.fitted_to(data)
        arguments = {
            "with_edits": [tuple(cell) for cell in edits.cells],
            "rename_labels": dict(edits.rename),
            "with_roles": dict(edits.roles),
            "with_embedding": edits.embed,
            "subsample": edits.rows,
        }
        return [f"data = data.{method}({value!r})" for method, value in arguments.items() if value]


@dataclass(frozen=True, eq=False)
class Source:
    read: Dataset
    """The data as it was read, before any edit."""
    files: DataFiles | None = None
    """The user's original files and reading options. A sample or a benchmark has none."""
    title: str = ""
    edits: Edits = field(default_factory=Edits)
    """All but the corrected cells, which come from `decisions`."""
    decisions: tuple[Decision, ...] = ()
    new_rows: Mapping[str, bytes] = field(default_factory=dict)
    """The uploaded file of rows to label."""

    @property
    def edits_in_use(self) -> Edits:
        cells = (edit for decision in self.decisions if decision.is_applied for edit in decision.edits)
        return replace(self.edits, cells=tuple(cells))

    @property
    def accepted_edits(self) -> list[CellEdit]:
        return [edit for decision in self.decisions for edit in decision.edits]

    @property
    def is_edited(self) -> bool:
        return bool(self.decisions or self.new_rows) or self.edits != Edits()

    def data(self) -> Dataset:
        return self.edits_in_use.apply(self.read)

    @property
    def models(self) -> set[str]:
        """The sentence models that it names."""
        named = (self.edits.embed, self.read.embed, self.files and self.files.options.embed)
        return {model for model in named if model}

    def without_models(self) -> "Source":
        files = self.files and replace(self.files, options=replace(self.files.options, embed=None))
        edits = replace(self.edits, embed=None)
        return replace(self, read=self.read.with_embedding(None), files=files, edits=edits)
