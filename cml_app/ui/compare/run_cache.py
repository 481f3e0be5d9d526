"""Finished folds, kept so that no comparison computes them again."""

import threading
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from cml_core.evaluation import Comparison
from cml_core.evaluation.records import MethodRun, RunKey

_BYTES_FOR_A_FOLD = 2000


class _Entry(NamedTuple):
    run: MethodRun
    environments: tuple[Mapping[str, str], ...]

    @property
    def size(self) -> int:
        counts = self.run.tally.histogram.nbytes if self.run.tally else 0
        return counts + _BYTES_FOR_A_FOLD * (1 + len(self.run.folds))


class RunCache:
    """Drops the least recently used runs beyond `limit` bytes."""

    def __init__(self, limit: int) -> None:
        self._limit, self._size = limit, 0
        self._entries: OrderedDict[RunKey, _Entry] = OrderedDict()
        self._lock = threading.Lock()

    def keep(self, comparison: Comparison) -> None:
        """Two jobs may be at the same run; the one that is further on is kept."""
        with self._lock:
            for key, run in comparison.runs.items():
                old, new = self._entries.get(key), _Entry(run, comparison.environments)
                if old is None or (len(run.folds), bool(run.failure)) > (len(old.run.folds), False):
                    self._size += new.size - (old.size if old else 0)
                    self._entries[key] = new
            while self._size > self._limit:
                self._size -= self._entries.popitem(last=False)[1].size

    def recall(self, wanted: Comparison) -> Comparison:
        """`wanted` with the runs that are here in place of its own."""
        with self._lock:
            found = {key: self._entries[key] for key in wanted.run_keys() if key in self._entries}
            for key in found:
                self._entries.move_to_end(key)
        environments = {repr(each): each for entry in found.values() for each in entry.environments}
        runs = {key: entry.run for key, entry in found.items()}
        return replace(wanted, runs=runs, environments=tuple(environments.values()))

    def forget_failures(self, wanted: Comparison) -> None:
        with self._lock:
            for key in self._entries.keys() & wanted.run_keys():
                entry = self._entries[key]
                self._entries[key] = entry._replace(run=replace(entry.run, failure=None))
