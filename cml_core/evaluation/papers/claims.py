"""Rules that judge a paper's claim by a comparison's scores."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from cml_core.evaluation.comparison import Comparison
from cml_core.evaluation.significance import ALPHA, paired_test
from cml_core.wording import listing

Outcome = Literal["holds", "does not hold", "inconclusive"]


class ClaimResult(NamedTuple):
    claim: str
    outcome: Outcome
    evidence: str


class CellCount(NamedTuple):
    """Table cells (a data set and a metric) in which a method is detectably better, or worse."""

    better: int
    worse: int
    cells: int
    not_run: int


class ClaimRules:
    """Methods are named by key. A rival of None is the median of the other methods, split by split.

    A claim is about the paper's `data_sets`. It stays inconclusive if those not run could change its outcome.
    """

    def __init__(self, comparison: Comparison, data_sets: Collection[str] = ()) -> None:
        self._comparison = comparison
        self._names = {spec.key: spec.name for spec in comparison.contenders}
        self._not_run = set(data_sets) - {study.name for study in comparison.studies}

    def count(
        self, method: str, metrics: Sequence[str], rival: str | None = None, on: Collection[str] | None = None
    ) -> CellCount:
        name = self._names[method]
        signs = []
        for study in self._comparison.studies:
            for metric in metrics if on is None or study.name in on else ():
                standing = self._comparison.standing(study, metric)
                if len(standing.finished) < len(self._names):  # the metric is undefined on this data
                    continue
                merits = dict(zip(standing.finished, standing.merits.to_numpy().T, strict=True))
                ours = merits.pop(name)
                theirs = merits[self._names[rival]] if rival else np.median([*merits.values()], axis=0)
                test = paired_test(ours - theirs, standing.test_to_train)
                sign = 1 if test.gain > 0 else -1
                signs.append(sign if test.p_value < ALPHA else 0)
        not_run = len(metrics) * sum(on is None or name in on for name in self._not_run)
        return CellCount(signs.count(1), signs.count(-1), len(signs), not_run)

    def by_cells(
        self,
        claim: str,
        method: str,
        side: Literal["better", "worse"],
        metrics: Sequence[str],
        rival: str | None = None,
        on: Collection[str] | None = None,
    ) -> ClaimResult:
        """Uphold a claim if most cells detectably agree, and reject it if most detectably disagree."""
        better, worse, cells, not_run = self.count(method, metrics, rival, on)
        agree, disagree = (better, worse) if side == "better" else (worse, better)
        against = self._names[rival] if rival else "the median method"
        evidence = f"Better than {against} in {better} of {cells} cells, worse in {worse}."
        return self._result(claim, 2 * agree > cells + not_run, 2 * disagree > cells + not_run, evidence)

    def by_wins(self, claim: str, method: str, metric: str) -> ClaimResult:
        """Uphold a claim if the method has the best mean on the most data sets.

        Reject it if another method has more wins, and is also among the best's equals on more data sets.
        """
        name = self._names[method]
        standings = [self._comparison.standing(study, metric) for study in self._comparison.studies]
        wins = Counter(each for standing in standings for each in standing.where("best"))
        level = Counter(each for standing in standings for each in standing.where("as_good"))
        rivals = set(self._names.values()) - {name}
        open_sets = len(self._not_run)
        leads = all(wins[name] > wins[other] + open_sets for other in rivals)
        trails = any(
            min(wins[other] - wins[name], level[other] - level[name]) > open_sets for other in rivals
        )
        evidence = (
            f"Wins: {', '.join(f'{other} {count}' for other, count in wins.most_common())}. "
            f"{name} is best or level on {level[name]} of {len(standings)}."
        )
        return self._result(claim, leads, trails, evidence)

    def by_being_alone(self, claim: str, method: str, *kinds: Sequence[str]) -> ClaimResult:
        """Uphold a claim if this method alone beats the median one in most cells of each kind of metric."""
        strong = [
            name
            for key, name in self._names.items()
            if all(
                2 * (count := self.count(key, metrics)).better > count.cells + count.not_run
                for metrics in kinds
            )
        ]
        evidence = (
            f"Better than the median method in most cells of both kinds: {listing(strong or ['none'])}."
        )
        others = set(strong) - {self._names[method]}
        return self._result(claim, bool(strong) and not others and not self._not_run, bool(others), evidence)

    def by_ranks(self, claim: str, method: str, rival: str, metrics: Sequence[str]) -> ClaimResult:
        """Run the two-step test across data sets; holds if it finds the method ahead on most metrics."""
        name = self._names[method]
        other = self._names[rival]
        tests = [test for metric in metrics if (test := self._comparison.rank_test(metric))]
        lead = pd.Series([test.mean_ranks[other] - test.mean_ranks[name] for test in tests], dtype=float)
        found = lead[[test.differ(name, other) for test in tests]]
        ahead = int((found > 0).sum())
        behind = int((found < 0).sum())
        evidence = (
            f"The better mean rank on {(lead > 0).sum()} of {len(tests)} metrics; "
            f"detectably ahead on {ahead}, behind on {behind}."
        )
        return self._result(claim, 2 * ahead > len(metrics), 2 * behind > len(metrics), evidence)

    def _result(self, claim: str, supported: bool, contradicted: bool, evidence: str) -> ClaimResult:
        outcome: Outcome = "does not hold" if contradicted else "inconclusive"
        if supported:
            outcome = "holds"
        not_run = f" Not run: {listing(sorted(self._not_run))}." if self._not_run else ""
        return ClaimResult(claim, outcome, evidence + not_run)
