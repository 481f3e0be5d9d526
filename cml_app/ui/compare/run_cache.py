"""Finished folds, kept in the server's cache so that no comparison computes them again."""

from dataclasses import dataclass, replace

from cml_app.runtime.cache import Shelf
from cml_core.evaluation import Comparison


@dataclass(frozen=True)
class RunCache:
    """Each entry is a run, and the package versions that computed it."""

    shelf: Shelf

    def keep(self, comparison: Comparison) -> None:
        """Store the runs. Two jobs may be at the same run; the one that is further on is kept."""
        for key, run in comparison.runs.items():
            old = self.shelf.get(key)
            if old is None or (len(run.folds), bool(run.failure)) > (len(old[0].folds), False):
                self.shelf.put(key, (run, comparison.environments))

    def recall(self, wanted: Comparison) -> Comparison:
        """Return `wanted` with the runs that are here in place of its own."""
        found = {key: entry for key in wanted.run_keys() if (entry := self.shelf.get(key))}
        environments = {repr(each): each for _, used in found.values() for each in used}
        runs = {key: run for key, (run, _) in found.items()}
        return replace(wanted, runs=runs, environments=tuple(environments.values()))

    def forget_failures(self, wanted: Comparison) -> None:
        for key in wanted.run_keys():
            if entry := self.shelf.get(key):
                self.shelf.put(key, (replace(entry[0], failure=None), entry[1]))
