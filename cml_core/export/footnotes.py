"""What the reader of a comparison's table needs to know."""

from collections import Counter
from collections.abc import Iterator, Sequence

from cml_core._version import __version__
from cml_core.evaluation import METRICS, Comparison
from cml_core.evaluation.metrics import EMPTY_ROWS
from cml_core.evaluation.records import NUMERICS, Study
from cml_core.evaluation.significance import ALPHA
from cml_core.wording import count, listing

RANKS = (
    "Rank 1 is the best, whichever way the metric runs. A star marks the best, and bold the methods not "
    f"detectably worse (Friedman's test by permutation, then Nemenyi's, at the {ALPHA:.0%} level)."
)


def how_to_read(comparison: Comparison, splits: int) -> str:
    if splits == 1:
        return "Scores on one split, which allows no standard error or test. A star marks the best."
    test = (
        "Errors and paired t-tests have Nadeau and Bengio's correction for shared rows, and the tests "
        "Holm's for the number of pairs of methods."
        if comparison.protocol.corrected_test
        else "The paired t-test is plain, as Zhang and Schneider's is, and speaks of this data set only."
    )
    return (
        f"Mean (standard error) over {splits} splits. A star marks the best, and bold the methods not "
        f"detectably worse at the {ALPHA:.0%} level. {test}"
    )


def on_data_set(comparison: Comparison, study: Study, metrics: Sequence[str]) -> Iterator[str]:
    yield from study.notes
    if not_scored := max(study.splits[position].not_scored for position in study.positions()):
        rows = count(
            not_scored,
            "test row repeats a training row or shares its group, and is",
            "test rows repeat a training row or share its group, and are",
        )
        yield f"{rows} left out of the score."
    if comparison.drifts(study) or study.drifting_labels:
        yield on_drift(study)
    if study.sizes:
        yield f"The figures are for the largest training size, {study.sizes[-1]:,} rows."
    if study.unknown_cells:
        yield (
            f"{count(study.unknown_cells, 'label cell is', 'label cells are')} unknown. Metrics by cell skip "
            "them, and metrics by row use each row's known labels."
        )
    complete = [
        run for spec in comparison.contenders if (run := comparison.run(study, spec)).is_complete(study)
    ]
    # Which rows are undefined depends on the truth alone, so any finished method can say.
    folds = [run.folds[position] for run in complete[:1] for position in study.positions()]
    for metric in metrics:
        if total := sum(fold.left_out.get(metric, 0) for fold in folds):
            each = f"{round(total / len(folds), 1):,g} {'labels' if metric == 'macro_auc' else 'test rows'}"
            yield f"{METRICS[metric].name} leaves out an average of {each} a split, where it is undefined."


def on_drift(study: Study) -> str:
    found = f"What predicts the labels changes with {study.date_column}"
    if study.drifting_labels:
        found = f"The frequency of {listing(study.drifting_labels)} changes with {study.date_column}"
    if study.time_order_position is None:
        return f"{found}. Too few of the latest rows are of new groups to give a score in time order."
    split = study.splits[study.time_order_position]
    return (
        f"{found}, so shuffled splits may flatter a model that will be used on later rows. In time order, "
        f"it learns from {split.train_rows:,} earlier rows, and is tested on {split.test_rows:,} later ones."
    )


def on_fits(comparison: Comparison, study: Study) -> Iterator[str]:
    """Say what tuning chose, and which methods could not use every row."""
    for spec in comparison.contenders:
        run = comparison.run(study, spec)
        folds = [run.folds[position] for position in study.positions() if position in run.folds]
        if choices := Counter(fold.choice for fold in folds if fold.chosen):
            chosen = listing([f"{choice} in {count(n, 'split')}" for choice, n in choices.most_common()])
            metric = METRICS[spec.tune_for].in_a_sentence if spec.tune_for in METRICS else spec.tune_for
            how = f"for {metric} by cross-validation" if spec.grid else "by its own search"
            yield f"{spec.name} was tuned {how} inside each training split, and chose {chosen}."
        if folds and folds[0].note:
            yield f"{spec.name}, on the first split: {folds[0].note}"


def on_methods(comparison: Comparison, metrics: Sequence[str]) -> Iterator[str]:
    if "one_error" in metrics and comparison.protocol.empty_rows != "skip":
        yield f"For one-error, rows with no true label are {EMPTY_ROWS[comparison.protocol.empty_rows]}."
    voters = [spec.name for spec in comparison.contenders if not spec.probabilistic]
    if voters and any(METRICS[metric].needs_probabilities for metric in metrics):
        yield f"Vote shares and margins have no log loss or Brier score: {listing(voters)}."
    if extensions := [spec.name for spec in comparison.contenders if spec.extension]:
        yield f"{listing(extensions)}: CML Explorer's own, not from the papers."
    if note := on_versions(comparison):
        yield note


def on_versions(comparison: Comparison) -> str | None:
    """Say where the scores come from, if not from this installation alone."""
    releases = sorted({each.get("cml-explorer", __version__) for each in comparison.environments})
    if comparison.numerics != NUMERICS:
        return (
            f"These scores come from CML Explorer {listing(releases) or 'of another version'}, whose fits "
            "and metrics differ from today's. Carrying on from them refits them."
        )
    if len(comparison.environments) > 1:
        return "These scores were computed with more than one set of package versions."
    return None
