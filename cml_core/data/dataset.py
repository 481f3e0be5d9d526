"""Features and labels that belong together."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cml_core.data.frames import content_bytes, stack, take_rows
from cml_core.data.options import ReadOptions
from cml_core.data.roles import check_roles, column_role, guess_role, name_rows, with_declared_roles
from cml_core.errors import DataError, SettingError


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
    """The columns that models turn into TF-IDF word weights."""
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
    """The columns that are known to be a "number", a "category" or an "id". Others are judged by their
    values."""
    options: ReadOptions = field(default_factory=ReadOptions)
    """How the file was read. Test files and new rows are read in the same way."""

    def __post_init__(self) -> None:
        if len(self.features) != len(self.labels):
            raise DataError(
                f"There are {len(self.features)} rows of features but {len(self.labels)} of labels."
            )
        known = {**self.features.attrs.get("roles", {}), **self.roles}
        roles = {name: role for name, role in known.items() if name in self.features.columns}
        settled: dict[str, object] = {"roles": roles}
        first = 1
        for rows, numbering in (("features", "row_numbers"), ("unlabelled", "unlabelled_row_numbers")):
            frame, numbers = getattr(self, rows), np.asarray(getattr(self, numbering), int)
            numbers = numbers if len(numbers) == len(frame) else np.arange(first, first + len(frame))
            settled |= {rows: with_declared_roles(frame, roles), numbering: numbers}
            first += len(frame)
        for name, value in settled.items():
            object.__setattr__(self, name, value)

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
        for name in sorted(self.roles):
            if (role := column_role(self.features[name])) != guess_role(self.features[name]):
                digest.update(repr((name, role)).encode())
        for frame in (self.features, self.unlabelled) if len(self.unlabelled) else (self.features,):
            for piece in content_bytes(frame):
                digest.update(piece)
        if self.test is not None:
            digest.update(self.test.digest.encode())
        return digest.hexdigest()

    @cached_property
    def _column_roles(self) -> dict[str, str]:
        frame = self.features if len(self.features) or not len(self.unlabelled) else self.unlabelled
        return {
            name: "text" if name in self.text_columns else column_role(column)
            for name, column in frame.items()
        }

    @cached_property
    def identifiers(self) -> tuple[str, ...]:
        """The columns that name the rows. No model uses them."""
        return tuple(name for name, role in self._column_roles.items() if role == "identifier")

    @property
    def unused_text(self) -> tuple[str, ...]:
        """The columns of free text that `with_text_columns` could put to use."""
        return tuple(
            name for name, role in self._column_roles.items() if role == "text" and not self.uses(name)
        )

    @cached_property
    def has_features(self) -> bool:
        """Whether models have anything to go on: a column that is used, and varies."""
        return any(
            self.uses(name) and column.nunique(dropna=False) > 1 for name, column in self.features.items()
        )

    def uses(self, column: str) -> bool:
        """Whether models learn from this column."""
        return column in self.text_columns or self._column_roles[column] in ("numeric", "nominal")

    def row_names(self, positions: ArrayLike | None = None) -> list[str]:
        """What to call the labelled rows at these positions, or all: by their identifier, or else by the
        start of their text, or else "Row N", by their place in the file. Two may have the same name."""
        texts = [self.features[name] for name in (*self.text_columns, *self.unused_text)]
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
        """Only these labels, in file order. The others are dropped, not turned into features."""
        wanted = set(names)
        if unknown := wanted - set(self.labels.columns):
            raise SettingError(f"{self.name} has no label {min(map(str, unknown))!r}.")
        if not wanted:
            raise SettingError("Keep at least one label.")
        if len(wanted) == self.labels.shape[1]:
            return self
        labels = _narrowed(self.labels.loc[:, self.labels.columns.isin(wanted)])
        return replace(self, labels=labels, test=self.test and self.test.select_labels(wanted), display=None)

    def most_frequent_labels(self, n: int) -> "Dataset":
        """The `n` most frequent labels, in file order. Of two equally frequent, the earlier is kept."""
        ranked = np.argsort(-(self.labels == 1).sum().to_numpy(np.int64), kind="stable")
        return self.select_labels(self.labels.columns[ranked[: max(n, 0)]])

    def take(self, rows: ArrayLike | slice) -> "Dataset":
        """The labelled rows at these positions (or under this mask), indexed from 0 again."""
        chosen = rows if isinstance(rows, slice) else np.asarray(rows) if np.size(rows) else slice(0)
        positions = np.arange(len(self.labels))[chosen]
        labels = _narrowed(self.labels.iloc[positions].reset_index(drop=True))
        features = take_rows(self.features, positions)
        return replace(self, features=features, labels=labels, row_numbers=self.row_numbers[positions])

    def subsample(self, n: int, seed: int = 0) -> "Dataset":
        """At most `n` labelled rows, drawn at random and kept in file order."""
        if n < 1:
            raise SettingError(f"A subsample needs at least one row, not {n}.")
        if n >= len(self.labels):
            return self
        return self.take(np.sort(np.random.default_rng(seed).choice(len(self.labels), n, replace=False)))

    def with_text_columns(self, names: Iterable[str]) -> "Dataset":
        """The same data, with these columns to be used as TF-IDF word weights."""
        chosen = tuple(names)
        for name in chosen:
            if name not in self.features.columns or pd.api.types.is_numeric_dtype(self.features[name]):
                raise SettingError(f"{self.name} has no text column {name!r}.")
        if chosen == self.text_columns:
            return self
        return replace(self, text_columns=chosen, test=self.test and self.test.with_text_columns(chosen))

    def with_roles(self, roles: Mapping[str, str]) -> "Dataset":
        """The same data, with each of these columns as a "number", "category", "text" or "id", or dropped.

        >>> from cml_core import load_sample
        >>> load_sample("hobbies").with_roles({"age": "drop"})
        Dataset('hobbies': 600 rows, 8 features, 8 labels)
        """
        check_roles(roles)
        if absent := [name for name in roles if name not in self.features.columns]:
            raise SettingError(f"{self.name} has no feature {absent[0]!r}.")
        if not roles:
            return self

        def changed(frame: pd.DataFrame) -> pd.DataFrame:
            frame = frame.drop(columns=[name for name in roles if roles[name] == "drop"], errors="ignore")
            for name, role in roles.items():
                if role == "number" and name in frame and not pd.api.types.is_numeric_dtype(frame[name]):
                    frame[name] = pd.to_numeric(frame[name].astype("str"), errors="coerce").astype(float)
            return with_declared_roles(frame, {})

        data = replace(
            self,
            features=changed(self.features),
            unlabelled=changed(self.unlabelled),
            test=self.test and self.test.with_roles(roles),
            roles={name: role for name, role in {**self.roles, **roles}.items() if role != "text"},
            options=replace(self.options, roles={**self.options.roles, **roles}),
            image_shape=None,
        )
        if not data.features.shape[1]:
            raise SettingError("Keep at least one feature.")
        texts = dict.fromkeys(self.text_columns, "text") | dict(roles)
        return data.with_text_columns(name for name, role in texts.items() if role == "text")

    def joined(self) -> "Dataset":
        """These rows followed by the test file's, as one data set."""
        if self.test is None:
            return self
        unlabelled = [part.unlabelled for part in (self, self.test) if len(part.unlabelled)]
        last = max(self.row_numbers.max(initial=0), self.unlabelled_row_numbers.max(initial=0))
        return replace(
            self,
            features=stack(self.features, self.test.features),
            labels=pd.concat([self.labels, self.test.labels], ignore_index=True),
            unlabelled=stack(*unlabelled)
            if len(unlabelled) == 2
            else next(iter(unlabelled), self.unlabelled),
            test=None,
            row_numbers=np.append(self.row_numbers, last + self.test.row_numbers),
            unlabelled_row_numbers=np.append(
                self.unlabelled_row_numbers, last + self.test.unlabelled_row_numbers
            ),
        )


def _narrowed(labels: pd.DataFrame) -> pd.DataFrame:
    """Integers again, once no unknown label is left."""
    is_float = labels.shape[1] and labels.dtypes.iloc[0].kind == "f"
    return labels.astype(np.int32) if is_float and labels.isin([0, 1]).all(axis=None) else labels
