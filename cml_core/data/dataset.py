"""Features and labels that belong together."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cml_core.data.frames import content_bytes, stack, take_rows
from cml_core.data.label_edits import CellEdit, Renaming, composed, edited, narrowed, renamed
from cml_core.data.options import ReadOptions
from cml_core.data.roles import (
    FEATURE_ROLES,
    Role,
    check_roles,
    column_roles,
    guess_role,
    name_rows,
    with_attrs,
)
from cml_core.data.rows import row_groups, row_weights
from cml_core.errors import DataError, SettingError

# Saved comparisons find their data by its digest, which has always spelt these roles so.
_ROLES_IN_DIGEST = {Role.NUMBER: "numeric", Role.CATEGORY: "nominal", Role.ID: "identifier"}


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A multi-label data set. Its methods return new data sets; treat its frames as read-only.

    `load_dataset` makes one from a file. From frames, give it a name, the features and the labels:

    >>> data = Dataset("pets", pd.DataFrame({"rooms": [2, 5, 3]}), pd.DataFrame({"cat": [1, 1, 0]}))
    >>> data.take([2, 0]).row_names()
    ['Row 3', 'Row 1']
    """

    name: str
    features: pd.DataFrame
    """The values as read: numbers, categories, text and dates, with NaN where one is missing."""
    labels: pd.DataFrame
    """0 or 1, a column for each label. If some are unknown they are NaN, and the columns are floats."""
    unlabelled: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The features of the rows whose labels are unknown."""
    test: "Dataset | None" = None
    """The rows of a separate test file, under the same columns. They are not among `features`."""
    text_columns: tuple[str, ...] = ()
    """The columns with the role text: those named here or in `roles`, and those that hold free text."""
    description: str = ""
    notes: tuple[str, ...] = ()
    """What was decided while reading, a sentence each."""
    image_shape: tuple[int, int] | None = None
    """Height and width, if a row's features are the pixels of a picture."""
    display: str | None = None
    """"seven-segment" if the labels are segments a to g of a display: clockwise from the top, then
    the middle."""
    row_numbers: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    """Each labelled row's place among the rows of its file, from 1."""
    unlabelled_row_numbers: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    roles: dict[str, str] = field(default_factory=dict)
    """The columns whose `Role` is settled. Others are judged by their values."""
    options: ReadOptions = field(default_factory=ReadOptions)
    """How the file was read. Test files and new rows are read in the same way."""
    left_out: dict[str, str] = field(default_factory=dict)
    """The file's columns that give labels away, and how. A role takes one back into `features`."""

    def __post_init__(self) -> None:
        if len(self.features) != len(self.labels):
            raise DataError(
                f"There are {len(self.features)} rows of features but {len(self.labels)} of labels."
            )
        roles = self._settled_roles()
        embed = self.options.embed or self.embed
        settled = {
            "roles": roles,
            "text_columns": tuple(name for name, role in roles.items() if role == Role.TEXT),
            "features": with_attrs(self.features, roles, embed),
            "unlabelled": with_attrs(self.unlabelled, roles, embed),
            "row_numbers": _numbers_for(self.features, self.row_numbers, first=1),
            "unlabelled_row_numbers": _numbers_for(
                self.unlabelled, self.unlabelled_row_numbers, first=len(self.features) + 1
            ),
        }
        for name, value in settled.items():
            object.__setattr__(self, name, value)

    def _settled_roles(self) -> dict[str, str]:
        """Recognise text and groups once, since a few of the rows might not give them away."""
        given = (
            self.features.attrs.get("roles", {}) | dict.fromkeys(self.text_columns, Role.TEXT) | self.roles
        )
        found = column_roles(with_attrs(judged_rows(self), given))
        settled = [name for name, role in found.items() if name in given or role in (Role.TEXT, Role.GROUP)]
        return {name: found[name].value for name in settled}

    def __repr__(self) -> str:
        rows, features = self.features.shape
        return f"Dataset({self.name!r}: {rows} rows, {features} features, {self.labels.shape[1]} labels)"

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the content, whatever the name and the file it came from."""
        digest = hashlib.sha256(repr((list(self.labels.columns), self.text_columns)).encode())
        unknown = self.labels.isna().to_numpy()
        digest.update(np.packbits(self.labels.fillna(0).to_numpy() != 0).tobytes())
        # What follows is left out where it does not apply, so that saved comparisons still match their data.
        if unknown.any():
            digest.update(np.packbits(unknown).tobytes())
        for name, role in sorted(self.roles.items()):
            guess = guess_role(self.features[name])
            is_about_text = role == Role.TEXT or (role, guess) == (Role.ID, Role.TEXT)
            if role == Role.GROUP or (role != guess and not is_about_text):
                digest.update(repr((name, _ROLES_IN_DIGEST.get(Role(role), role))).encode())
        if self.embed:
            digest.update(self.embed.encode())
        for frame in (self.features, self.unlabelled) if len(self.unlabelled) else (self.features,):
            for piece in content_bytes(frame):
                digest.update(piece)
        if self.test is not None:
            digest.update(self.test.digest.encode())
        return digest.hexdigest()

    @cached_property
    def column_roles(self) -> dict[str, Role]:
        """The role of every column of `features`."""
        return column_roles(judged_rows(self))

    def columns_with(self, role: Role) -> tuple[str, ...]:
        return tuple(name for name, found in self.column_roles.items() if found == role)

    @cached_property
    def identifiers(self) -> tuple[str, ...]:
        """The columns that name the rows: identifiers, and groups that are mostly of one row."""
        groups = self.columns_with(Role.GROUP)
        narrow = [name for name in groups if self.features[name].nunique() > len(self.features) / 2]
        return (*self.columns_with(Role.ID), *narrow)

    @cached_property
    def groups(self) -> np.ndarray | None:
        """A number for each labelled row, shared by the rows that belong together; None if none do."""
        return row_groups(self.features)

    @cached_property
    def weights(self) -> np.ndarray | None:
        """Each labelled row's weight, or None if all count alike."""
        return row_weights(self.features)

    @property
    def embed(self) -> str | None:
        """The sentence model that also encodes the text columns."""
        return self.features.attrs.get("embed")

    @cached_property
    def has_features(self) -> bool:
        """Whether models have anything to go on: a column that is used, and varies."""
        return any(
            self.uses(name) and column.nunique(dropna=False) > 1 for name, column in self.features.items()
        )

    def uses(self, column: str) -> bool:
        """Say whether models learn from this column."""
        return self.column_roles[column] in FEATURE_ROLES

    def row_names(self, positions: ArrayLike | None = None) -> list[str]:
        """Name the labelled rows at these positions, or all. Two may have the same name.

        A row goes by its identifier, or else the start of its text, or else "Row N", its place in the file.
        """
        texts = [self.features[name] for name in self.text_columns]
        return name_rows(
            [self.features[name] for name in self.identifiers], texts, self.row_numbers, positions
        )

    def require_labelled_rows(self) -> None:
        """Raise a `DataError` that says why, if there is nothing to learn from."""
        if not len(self.labels):
            raise DataError(
                f"{self.name} has no labelled rows to learn from: the labels of all its "
                f"{len(self.unlabelled):,} rows are unknown. Fit on a labelled file, then predict these rows."
            )

    def select_labels(self, names: Iterable[str]) -> "Dataset":
        """Keep only these labels, in file order. The others are dropped, not turned into features."""
        wanted = set(names)
        if unknown := wanted - set(self.labels.columns):
            raise SettingError(f"{self.name} has no label {min(map(str, unknown))!r}.")
        if not wanted:
            raise SettingError("Keep at least one label.")
        if len(wanted) == self.labels.shape[1]:
            return self
        labels = narrowed(self.labels.loc[:, self.labels.columns.isin(wanted)])
        return replace(self, labels=labels, test=self.test and self.test.select_labels(wanted), display=None)

    def most_frequent_labels(self, n: int) -> "Dataset":
        """Keep the `n` most frequent labels, in file order. Of two equally frequent, the earlier is kept."""
        ranked = np.argsort(-(self.labels == 1).sum().to_numpy(np.int64), kind="stable")
        return self.select_labels(self.labels.columns[ranked[: max(n, 0)]])

    def take(self, rows: ArrayLike | slice) -> "Dataset":
        """Keep the labelled rows at these positions (or under this mask), indexed from 0 again."""
        if not isinstance(rows, slice):
            rows = np.asarray(rows) if np.size(rows) else slice(0)
        positions = np.arange(len(self.labels))[rows]
        labels = narrowed(self.labels.iloc[positions].reset_index(drop=True))
        features = take_rows(self.features, positions)
        return replace(self, features=features, labels=labels, row_numbers=self.row_numbers[positions])

    def subsample(self, n: int, seed: int = 0) -> "Dataset":
        """Keep at most `n` labelled rows, drawn at random and kept in file order."""
        if n < 1:
            raise SettingError(f"A subsample needs at least one row, not {n}.")
        if n >= len(self.labels):
            return self
        return self.take(np.sort(np.random.default_rng(seed).choice(len(self.labels), n, replace=False)))

    def with_text_columns(self, names: Iterable[str]) -> "Dataset":
        """Read just these columns as text. Any other text only names its row."""
        chosen = tuple(names)
        for name in chosen:
            if name not in self.features.columns or pd.api.types.is_numeric_dtype(self.features[name]):
                raise SettingError(f"{self.name} has no text column {name!r}.")
        if set(chosen) == set(self.text_columns):
            return self
        return self.with_roles(dict.fromkeys(self.text_columns, Role.ID) | dict.fromkeys(chosen, Role.TEXT))

    def with_roles(self, roles: Mapping[str, str]) -> "Dataset":
        """Give each of these columns its `Role`.

        >>> from cml_core import load_sample
        >>> load_sample("hobbies").with_roles({"age": "drop"})
        Dataset('hobbies': 600 rows, 8 features, 8 labels)
        """
        check_roles(roles)
        if absent := [name for name in roles if name not in self.features.columns]:
            raise SettingError(f"{self.name} has no feature {absent[0]!r}.")
        if not roles:
            return self
        data = replace(
            self,
            features=_converted(self.features, roles),
            unlabelled=_converted(self.unlabelled, roles),
            test=self.test and self.test.with_roles(roles),
            roles={**self.roles, **roles},
            options=replace(self.options, roles={**self.options.roles, **roles}),
            image_shape=None,
        )
        row_weights(data.features)  # refuses weights that cannot be used
        return data

    def with_embedding(self, model: str | None) -> "Dataset":
        """Encode the text columns with this sentence model too, or with none."""
        if model == self.embed:
            return self
        return replace(
            self,
            features=with_attrs(self.features, self.roles, model),
            test=self.test and self.test.with_embedding(model),
            options=replace(self.options, embed=model),
        )

    def rename_labels(self, names: Renaming) -> "Dataset":
        """Rename labels, merge those that get the same name, and drop those that get None.

        A merged label is yes if any part is, else unknown if any part is. The test rows follow, and so do
        new rows that are read like the result.

        >>> from cml_core import load_sample
        >>> load_sample("hobbies").rename_labels({"chess": "hiking"})
        Dataset('hobbies': 600 rows, 9 features, 7 labels)
        """
        if not names:
            return self
        # A label that others are merged into is listed as a part of itself.
        kept = {new: new for new in self.labels.columns if new in names.values() and new not in names}
        return replace(
            self,
            labels=renamed(self.labels, names),
            test=self.test and self.test.rename_labels(names),
            options=replace(self.options, rename=composed(self.options.rename, {**kept, **names})),
            display=None,
        )

    def with_edits(self, edits: Iterable[tuple[int, str, int]]) -> "Dataset":
        """Correct some labels. Each edit is a row of the file, a label, and 0 or 1."""
        cells = [CellEdit(*edit) for edit in edits]
        return replace(self, labels=edited(self.labels, self.row_numbers, cells)) if cells else self

    def joined(self) -> "Dataset":
        """Join these rows and the test file's into one data set."""
        if self.test is None:
            return self
        last = max(self.row_numbers.max(initial=0), self.unlabelled_row_numbers.max(initial=0))
        return replace(
            self,
            features=stack(self.features, self.test.features),
            labels=pd.concat([self.labels, self.test.labels], ignore_index=True),
            unlabelled=stack(self.unlabelled, self.test.unlabelled),
            test=None,
            row_numbers=np.append(self.row_numbers, last + self.test.row_numbers),
            unlabelled_row_numbers=np.append(
                self.unlabelled_row_numbers, last + self.test.unlabelled_row_numbers
            ),
        )


def judged_rows(data: Dataset) -> pd.DataFrame:
    """Return the features by which columns are judged: the labelled rows', if there are any."""
    return data.features if len(data.features) or not len(data.unlabelled) else data.unlabelled


def _numbers_for(frame: pd.DataFrame, given: ArrayLike, first: int) -> np.ndarray:
    """Keep the rows' numbers if each row has one, and otherwise count from `first`."""
    numbers = np.asarray(given, int)
    return numbers if len(numbers) == len(frame) else np.arange(first, first + len(frame))


def _converted(frame: pd.DataFrame, roles: Mapping[str, str]) -> pd.DataFrame:
    """Drop the columns that are to go, and give the others the type that their role needs."""
    frame = frame.drop(columns=[name for name in roles if roles[name] == Role.DROP], errors="ignore")
    for name in frame.columns.intersection(list(roles)):
        is_numeric = pd.api.types.is_numeric_dtype(frame[name])
        if roles[name] in (Role.NUMBER, Role.WEIGHT) and not is_numeric:
            frame[name] = pd.to_numeric(frame[name].astype("str"), errors="coerce").astype(float)
        elif roles[name] == Role.DATE:
            frame[name] = pd.to_datetime(frame[name].astype("str"), errors="coerce", format="mixed")
        elif roles[name] == Role.TEXT and is_numeric:
            raise SettingError(f"{name!r} holds numbers, so it is no text column.")
    return frame
