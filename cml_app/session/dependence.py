"""The tests of every pair of labels, which the Dependencies page, its lesson and the report share."""

from collections.abc import Sequence

import streamlit as st

from cml_app.runtime.cache import cached
from cml_core.data import Dataset
from cml_core.inspection._dependencies import Dependence, dependencies
from cml_core.inspection._label_models import FOLDS
from cml_core.methods import estimate_seconds, make_model

_SIGNED, _SMALL = "%+.2f", "%.2g"
PAIR_COLUMNS = {
    "a": st.column_config.Column("First label"),
    "b": st.column_config.Column("Second label"),
    "verdict": st.column_config.Column("Verdict"),
    "both": st.column_config.NumberColumn("Rows with both"),
    "expected": st.column_config.NumberColumn("From the features", format="%.1f"),
    "phi": st.column_config.NumberColumn("φ", format=_SIGNED),
    "true_phi": st.column_config.NumberColumn("True φ", format=_SIGNED),
    "phi_q": st.column_config.NumberColumn("q of φ", format=_SMALL),
    "residual": st.column_config.NumberColumn("Given features", format=_SIGNED),
    "true_residual": st.column_config.NumberColumn("True, given features", format=_SIGNED),
    "low": st.column_config.NumberColumn("95% from", format=_SIGNED),
    "high": st.column_config.NumberColumn("95% to", format=_SIGNED),
    "residual_q": st.column_config.NumberColumn("q given features", format=_SMALL),
}


@cached(slow="Testing every pair")
def _tested(data: Dataset, learner: str, hide: tuple[str, ...]) -> Dependence:
    return dependencies(data, model=learner, hide=hide)


def tested(data: Dataset, learner: str = "logistic", hide: Sequence[str] = ()) -> Dependence:
    return _tested(data, learner, tuple(hide))


def seconds_to_test(data: Dataset, rows: int, labels: int, learner: str = "logistic") -> float:
    """A rough cost, for this many of the data's rows and labels."""
    model = make_model("br", base_learner=learner)
    return FOLDS * estimate_seconds(model, rows - rows // FOLDS, data.features.shape[1], labels)
