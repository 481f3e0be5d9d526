"""The label network, which the Dependencies page, its lesson and the report share."""

from collections.abc import Sequence

from cml_app.runtime.cache import cached
from cml_core.data import Dataset
from cml_core.inspection import Dependence, dependencies

USUAL_LEVEL = 0.05


@cached(slow="Fitting the label network")
def _fitted(
    data: Dataset, learner: str, hide: tuple[str, ...], keep_counts: bool | None, by: str | None, level: float
) -> Dependence:
    if level != USUAL_LEVEL:
        return _fitted(data, learner, hide, keep_counts, by, USUAL_LEVEL).at_level(level)
    return dependencies(data, by=by, model=learner, hide=hide, keep_counts=keep_counts)


def network_of(
    data: Dataset,
    learner: str = "logistic",
    hide: Sequence[str] = (),
    keep_counts: bool | None = None,
    by: str | None = None,
    level: float = USUAL_LEVEL,
) -> Dependence:
    """Fit every row. Another false discovery rate refits nothing."""
    return _fitted(data, learner, tuple(hide), keep_counts, by, level)
