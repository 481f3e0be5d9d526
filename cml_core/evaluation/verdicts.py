"""One sentence, in plain words, on what a comparison shows."""

from cml_core._text import listing
from cml_core.evaluation.metrics import Metric
from cml_core.evaluation.significance import ALPHA, RankTest, Standing

# With fewer data sets than this, Friedman's test misses all but the largest differences.
_FEW_DATA_SETS = 10
_FREQUENCIES = "the label frequencies"


def on_one_data_set(standing: Standing) -> str:
    metric, table, baseline = _in_a_sentence(standing.metric), standing.table, standing.baseline
    if not standing.finished:
        undefined = len(table) and table["mean"].isna().all()
        return f"The {metric} is undefined here." if undefined else "No method has finished."
    best = standing.where("best") or standing.finished
    leader = next((name for name in best if name != baseline), best[0])
    figure = _figure(table["mean"][leader])
    rivals = [name for name in standing.finished if name != leader]
    if not rivals:
        return f"The {metric} of {leader} is {figure}, with no other method to set beside it."
    if table["splits"][leader] < 2:
        return (
            f"{listing(best)} {'has' if len(best) == 1 else 'share'} the best {metric} ({figure}), "
            "but one split cannot show whether the difference is more than chance."
        )

    learners = [name for name in standing.finished if name != baseline]
    weak = [name for name in learners if baseline and name not in standing.where("beats_baseline")]
    if baseline and weak == learners:
        subject = f"{learners[0]} is" if len(learners) == 1 else "The methods are"
        return (
            f"{subject} no better than {_FREQUENCIES} on {metric} ({_figure(table['mean'][baseline])}), "
            "as far as these splits can tell."
        )
    equals = [name for name in rivals if name in standing.where("as_good") and name != baseline]
    sentence = f"{leader} has the best {metric} ({figure})"
    if equals:
        sentence += f", with no detectable difference from {listing(equals)}"
    elif leader not in weak:
        sentence += f", detectably better than {'every other method' if len(rivals) > 1 else rivals[0]}"
    if weak:
        verb = "is" if len(weak) == 1 else "are"
        sentence += f"; as far as these splits can tell, {listing(weak)} {verb} no better than {_FREQUENCIES}"
    return f"{sentence}."


def across_data_sets(test: RankTest | None, metric: Metric) -> str:
    name = _in_a_sentence(metric)
    if test is None:
        return f"Ranking on {name} needs two methods that have finished on every data set."
    ranks, scope = test.mean_ranks, f"Across {test.data_sets} data sets"
    friedman = "Friedman p < 0.001" if test.p_value < 0.001 else f"Friedman p = {test.p_value:.3f}"
    if test.p_value >= ALPHA:
        caution = ", which with so few is inconclusive" if test.data_sets < _FEW_DATA_SETS else ""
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


def _figure(mean: float) -> str:
    return f"{mean:.4f}" if 0 < mean < 0.01 else f"{mean:.3f}"


def _in_a_sentence(metric: Metric) -> str:
    proper = metric.name.startswith(("Hamming", "Jaccard", "Brier", "F1"))
    return metric.name if proper else metric.name[0].lower() + metric.name[1:]
