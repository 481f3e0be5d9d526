"""What a comparison shows, in plain words."""

import math

import pandas as pd

from cml_core.evaluation.metrics import Metric
from cml_core.evaluation.significance import ALPHA, RankTest, Standing
from cml_core.wording import listing

# With no more splits or data sets than this, the tests miss all but large differences.
_FEW = 10
_FREQUENCIES = "the label frequencies"


def on_one_data_set(standing: Standing) -> str:
    metric = standing.metric.in_a_sentence
    table = standing.table
    baseline = standing.baseline
    if not standing.finished:
        undefined = len(table) and table["mean"].isna().all()
        return f"The {metric} is undefined here." if undefined else "No method has finished."
    best = standing.where("best") or standing.finished
    leader = next((name for name in best if name != baseline), best[0])
    figure = _figure(table["mean"][leader])
    if len(standing.finished) == 1:
        return f"The {metric} of {leader} is {figure}, with no other method to set beside it."
    if table["splits"][leader] < 2:
        return (
            f"{listing(best)} {'has' if len(best) == 1 else 'share'} the best {metric} ({figure}), "
            "but one split cannot show whether the difference is more than chance."
        )
    if baseline in best:
        learners = [name for name in standing.finished if name != baseline]
        subject = f"{learners[0]} is" if len(learners) == 1 else "The methods are"
        return f"{subject} no better than {_FREQUENCIES} on {metric} ({figure})."
    return f"{leader} has the best {metric} ({figure}), {_lead(standing, leader)}{_floor(standing, leader)}"


def on_time_order(name: str, value: float) -> str:
    if math.isnan(value):
        return ""
    return f" The labels drift: in time order, {name} scores {_figure(value)} on the latest rows."


def _lead(standing: Standing, leader: str) -> str:
    """Describe the gap to the runner-up, and the methods that the test cannot tell from the leader."""
    rivals = standing.against(leader)
    second = str(rivals["gain"].idxmax())
    gap = standing.against(second).loc[leader]
    named = {name: _FREQUENCIES if name == standing.baseline else name for name in rivals.index}
    lead = f"ahead of {named[second]} by {_interval(gap)}" if gap["gain"] else f"level with {named[second]}"
    equals = rivals[rivals.index.isin(standing.where("as_good"))]
    if equals.empty:
        than = " than every other method" if len(rivals) > 1 else ""
        return f"{lead}, and detectably better{than}."
    swept = "It won every split, but " if (rivals["lost"] == rivals["splits"]).all() else ""
    whom = "any other method" if len(equals) == len(rivals) > 2 else listing([named[n] for n in equals.index])
    # An interval is for one pair, so it can exclude zero where Holm's test finds nothing.
    pairs = math.comb(len(standing.finished), 2)
    allowing = f", allowing for {pairs} pairs of methods" if (equals["high"] < 0).any() else ""
    return f"{lead}. {swept}{_too_few(gap, bool(swept))} it from {whom}{allowing}."


def _floor(standing: Standing, leader: str) -> str:
    """Set the methods beside the baseline.

    A method that is ahead of the label frequencies is never called no better than they are.
    """
    if not standing.baseline:
        return ""
    gains = standing.against(standing.baseline)
    behind = list(gains.index[gains["gain"] <= 0])
    sentence = ""
    is_second = standing.against(leader)["gain"].idxmax() == standing.baseline
    # The test among all pairs is stricter than the one against the baseline, and may be alone in doubting.
    is_doubted = leader not in standing.where("beats_baseline") or standing.baseline in standing.where(
        "as_good"
    )
    if is_doubted and not is_second:
        sentence += f" Its lead over {_FREQUENCIES} is {_interval(gains.loc[leader])}."
    if behind:
        sentence += f" {listing(behind)} {'is' if len(behind) == 1 else 'are'} no better than {_FREQUENCIES}."
    return sentence


def _interval(gap: pd.Series) -> str:
    gain, low, high = (_figure(gap[part], like=gap["gain"]) for part in ("gain", "low", "high"))
    return f"{gain} ({1 - ALPHA:.0%} interval {low} to {high})"


def _too_few(gap: pd.Series, continues: bool) -> str:
    splits = f"{'these' if continues else 'These'} {int(gap['splits'])} splits"
    return f"{splits} {'are too few to' if gap['splits'] <= _FEW else 'cannot'} tell"


def across_data_sets(test: RankTest | None, metric: Metric) -> str:
    name = metric.in_a_sentence
    if test is None:
        return f"Ranking on {name} needs two methods that have finished on every data set."
    ranks = test.mean_ranks
    scope = f"Across {test.data_sets} data sets"
    friedman = "Friedman p < 0.001" if test.p_value < 0.001 else f"Friedman p = {test.p_value:.3f}"
    if test.p_value >= ALPHA:
        caution = ", which with so few is inconclusive" if test.data_sets < _FEW else ""
        return f"{scope} there is no detectable difference in {name} ({friedman}){caution}."
    leaders = list(ranks.index[ranks == ranks.iloc[0]])
    beaten = [other for other in ranks.index if test.differ(leaders[0], other)]
    lead = (
        f"{listing(leaders)} {'ranks' if len(leaders) == 1 else 'rank'} first (mean rank {ranks.iloc[0]:.2f})"
    )
    outcome = (
        f"detectably ahead of {listing(beaten)}" if beaten else "but Nemenyi's test separates no pair of them"
    )
    return f"{scope} the methods differ in {name} ({friedman}): {lead}, {outcome}."


def _figure(value: float, like: float | None = None) -> str:
    decimals = 4 if 0 < abs(value if like is None else like) < 0.01 else 3
    return f"{value:.{decimals}f}".replace("-", "−")
