"""Labels that are not one to a row: in a second file, or spread over several rows of one item."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cml_core.data.messages import shown
from cml_core.data.options import ReadOptions
from cml_core.data.roles import Role, guess_role, is_named_like_identifier
from cml_core.errors import DataError
from cml_core.io.labels import UNKNOWN, is_binary
from cml_core.io.table import Table, TextColumn, match_names
from cml_core.wording import count

_ITEMS_WITH_SEVERAL_TAGS = 0.1


def prepare_join(table: Table, second: Table) -> None:
    """Give back an index that only counted the rows, if the other file has those numbers in another order."""
    for counted, other in ((table, second), (second, table)):
        if counted.counts_from is not None and other.index_column and "index" not in counted.columns:
            rows = np.arange(len(counted.lines), dtype=np.int32)
            numbers = [str(row + counted.counts_from) for row in rows]
            if set(other.text(other.index_column).texts) <= set(numbers):
                index = TextColumn("index", rows, numbers, counted.lines)
                counted.columns = {"index": index, **counted.columns}
                counted.index_column = "index"
                counted.notes = [note for note in counted.notes if "only numbers the rows" not in note]
    if second.labels == []:  # the extreme-classification repository's matrix of labels
        second.columns = {name.removeprefix("feature "): column for name, column in second.columns.items()}


def shared_identifier(table: Table, second: Table) -> tuple[str, str] | None:
    """Find a column of each table that names the same items: of the same name, or else at either end."""
    pairs = [*match_names(table.columns, second.columns).items()]
    owns = [*_ends(table), *filter(is_named_like_identifier, table.columns)]
    pairs += [(own, other) for other in _ends(second) for own in owns]
    for own, other in sorted(pairs, key=lambda pair: not is_named_like_identifier(pair[0])):
        if is_binary(second, other) and not is_named_like_identifier(other):
            continue
        keys = join_keys(table, own)
        other_keys = join_keys(second, other)
        if own.lower() == other.lower() and is_named_like_identifier(own):
            return own, other
        is_distinct = keys.nunique() > 0.9 * len(keys) or (own == other and other_keys.is_unique)
        if len(second.columns) > 1 and is_distinct and keys.isin(other_keys).mean() > 0.5:
            return own, other
    return None


def _ends(table: Table) -> list[str]:
    """List the first column, and the last unless it holds plain numbers, which may recur by chance."""
    first = next(iter(table.columns))
    last = next(reversed(table.columns))
    return [first] if table.text(last).texts[0].replace(".", "").isdecimal() else [first, last]


def _matching_rows(table: Table, second: Table, key: tuple[str, str] | None) -> np.ndarray:
    """Find, for each row of `table`, the position of its first row in `second`, or -1."""
    if key is None:
        if len(second.lines) != len(table.lines):
            raise DataError(
                f"It has {count(len(second.lines), 'row')} and {table.name} has {len(table.lines):,}, and "
                "they share no identifier. Give both a column of the same name that tells the rows apart."
            )
        return np.arange(len(table.lines))
    keys = join_keys(second, key[1])
    firsts = np.flatnonzero(~keys.duplicated() & (keys != ""))
    return np.append(firsts, -1)[keys[firsts].get_indexer(join_keys(table, key[0]))]


def align_labels(
    labels: pd.DataFrame, table: Table, second: Table, key: tuple[str, str] | None, options: ReadOptions
) -> pd.DataFrame:
    """Put `second`'s labels in the order of `table`'s rows. An item's tags may come a row each."""
    rows = _matching_rows(table, second, key)
    if key is None:
        table.notes.append(
            f"{second.name} shares no identifier with {table.name}, so they are joined row by row."
        )
        return labels
    keys = join_keys(second, key[1])
    merged = labels.groupby(keys.to_numpy(), sort=False).transform("max")
    disagrees = (merged != labels).any(axis=1).to_numpy() & (keys != "")
    if disagrees.any() and not options.tags:
        column = second.text(key[1])
        problem = "comes more than once, with different labels. Keep one of its rows."
        raise column.fault(column.codes[disagrees.argmax()], problem)
    if (rows < 0).all():
        raise DataError(f"No value of {shown(key[1])} is also in {table.name}. Do the files belong together?")
    says_no = bool(options.tags) and options.blank == "no"
    note = f"{second.name} is joined on {shown(key[0])}."
    if n_lacking := (rows < 0).sum():
        meaning = "which then have no tags" if says_no else "whose labels are then not known"
        note += f" It lacks {count(n_lacking, 'row')} of {table.name}, {meaning}."
        if options.tags and not says_no:
            note += " If they have none, say so (--blank no)."
    if n_spare := (~keys.isin(join_keys(table, key[0]))).sum():
        note += f" Its {count(n_spare, 'row')} for other items are left out."
    table.notes.append(note)
    values = np.where(rows[:, None] < 0, np.int8(0 if says_no else UNKNOWN), merged.to_numpy()[rows])
    return pd.DataFrame(values, columns=labels.columns)


def merge_items(table: Table, labels: pd.DataFrame, identifiers: list[str]) -> tuple[Table, pd.DataFrame]:
    """Make one row of an item's rows, each of which has one of its tags.

    They are alike in all else, or all but the first are otherwise empty, as in an outline.
    """
    if not table.columns or table.declares_features:
        return table, labels
    columns = []
    for column in map(table.text, table.columns):
        if len(column.texts) == len(table.lines) and "" not in column.texts:  # every row differs
            return table, labels
        columns.append(column)
    is_bare = np.all(
        [(np.array(column.texts, dtype=object) == "")[column.codes] for column in columns], axis=0
    )
    rows = pd.DataFrame({column.name: column.codes for column in columns})
    kinds = rows.groupby(list(rows), sort=False).ngroup()
    items = pd.factorize(kinds.mask(is_bare).ffill(), use_na_sentinel=False)[0]
    firsts = np.unique(items, return_index=True)[1]
    if len(firsts) == len(items):
        return table, labels
    merged = labels.groupby(items).max().reset_index(drop=True)
    # A few repeated texts with other tags are slips in multi-class data, and no sign of this layout.
    have_several = ((merged == 1).sum(axis=1) > 1).mean() >= _ITEMS_WITH_SEVERAL_TAGS
    for column in columns:
        values = pd.Series(column.words()[firsts], name=column.name)
        is_named = column.name in identifiers or is_named_like_identifier(column.name)
        names_items = have_several and guess_role(values) in (Role.ID, Role.TEXT)
        if values.is_unique and (is_named or names_items):
            table.notes.append(
                f"Each row has one tag, and rows with the same {shown(column.name)} are otherwise alike, so "
                f"the {len(items):,} rows are read as {count(len(firsts), 'item')}."
            )
            lines = [each.tolist() for _, each in pd.Series(table.lines).groupby(items)]
            return replace(table.take(firsts), item_lines=lines), merged
    return table, labels


def join_keys(table: Table, name: str) -> pd.Index:
    """Return each row's identifier, with 7 for the 7.0 that pandas writes once a column has had a gap."""
    column = table.text(name)
    return pd.Index([text.removesuffix(".0") for text in column.texts], dtype=object)[column.codes]
