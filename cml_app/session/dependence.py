"""The label network, which the Dependencies page, its lesson and the report share."""

from collections.abc import Sequence

from cml_app.runtime.cache import cached
from cml_core.data import Dataset
from cml_core.inspection import Dependence, dependencies

USUAL_LEVEL = 0.05


@cached(slow="Fitting the label network")
def _fitted(
    data: Dataset, learner: str, hide: tuple[str, ...], keep_counts: bool | None, by: str | None
) -> Dependence:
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
    result = _fitted(data, learner, tuple(hide), keep_counts, by)
    return result if level == USUAL_LEVEL else result.at_level(level)
