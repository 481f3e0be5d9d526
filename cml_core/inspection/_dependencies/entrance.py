"""Fitting the label network to a data set."""

from collections.abc import Sequence
from typing import Any

from cml_core import progress
from cml_core.data import Dataset
from cml_core.data.messages import suggestion
from cml_core.errors import DataError, SettingError
from cml_core.inspection._dependencies.result import Dependence
from cml_core.inspection._dependencies.segmented import SegmentedDependence
from cml_core.network import Analysis, Findings, checked_labels, segment_rows

# Time and memory grow with the number of pairs. This many labels take a minute or more, and a gigabyte.
MOST_LABELS = 1000


def dependencies(
    data: Dataset,
    *,
    by: str | None = None,
    model: Any = None,
    hide: Sequence[str] = (),
    keep_counts: bool | None = None,
    level: float = 0.05,
    random_state: int | None = 0,
) -> Dependence:
    """Fit the label network to every row: its direct links, its hidden causes, and a reason for each pair.

    Args:
        data: Its labels may be partly unknown, and it may have no features. Of more than 1,000 labels,
            the most frequent are used.
        by: A column whose segments to compare, such as "sex".
        model: What stands for the features: "logistic" (the default: their columns and curves), "rbf",
            "forest" or a multi-label estimator.
        hide: Features to leave out.
        keep_counts: Whether to allow for the number of labels in each row. By default, if that is what
            makes pairs repel.
        level: The false discovery rate.
        random_state: Seeds the folds.

    Returns:
        A result with `frame()`, `links()`, `hidden_causes()`, `labels()`, `rules()`, `pair(a, b)` and,
        with `by`, `differences()`.

    >>> from cml_core import load_sample
    >>> result = dependencies(load_sample("hobbies"))
    >>> result.pair("hiking", "camping").why(), result.pair("gardening", "bridge").why()
    ('direct link', 'features: age')
    """
    n_rare_labels = max(data.labels.shape[1] - MOST_LABELS, 0)
    if n_rare_labels:
        data = data.most_frequent_labels(MOST_LABELS)
    labels, names = checked_labels(data.labels)
    if len(names) < 2:
        raise DataError("Dependence takes at least two labels, and the data has one.")
    for name in [*hide, *([] if by is None else [by])]:
        if name not in data.features.columns:
            hint = suggestion(str(name), map(str, data.features.columns))
            raise SettingError(f"{data.name} has no feature {name!r}.{hint}")
    analysis = Analysis.of(
        data.features, labels, model=model, hide=hide, keep_counts=keep_counts, random_state=random_state
    )
    findings = Findings(analysis, level)
    parts = {} if by is None else segment_rows(data.features[by])
    segments = {name: analysis.take(rows) for name, rows in parts.items()}

    # Fit now, while progress is watched, and not when a result is first read.
    fits = [analysis, *segments.values()]
    for done, each in enumerate(fits):
        with progress.stage(0.85 * done / len(fits), 0.85 * (done + 1) / len(fits)):
            _ = each.network
    with progress.stage(0.85, 1):
        _ = analysis.effects, findings.reasons
    if by is None:
        return Dependence(data, findings, n_rare_labels)
    return SegmentedDependence(data, findings, n_rare_labels, by, segments)
