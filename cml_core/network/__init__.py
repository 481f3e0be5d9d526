"""The label network: features with their curves, hidden causes, and sparse direct links.

Dependence, completion and the audit of labels all read it. docs/network.md has the mathematics.
"""

from cml_core.network.analysis import Analysis, label_dependencies
from cml_core.network.completion import (
    LEAST_ROWS,
    CompletionModel,
    audit_labels,
    complete_labels,
    fit_completion,
    seconds_to_complete,
)
from cml_core.network.effects import explain_pair
from cml_core.network.estimates import Estimates
from cml_core.network.fit import NOTICEABLE
from cml_core.network.inputs import checked_labels, positions
from cml_core.network.reasons import PREDICTABLE, Findings, Reason, Step
from cml_core.network.segments import difference_q_values, segment_rows
from cml_core.network.slips import NONE, Auditor, Change, by_score

__all__ = [
    "LEAST_ROWS",
    "NONE",
    "NOTICEABLE",
    "PREDICTABLE",
    "Analysis",
    "Auditor",
    "Change",
    "CompletionModel",
    "Estimates",
    "Findings",
    "Reason",
    "Step",
    "audit_labels",
    "by_score",
    "checked_labels",
    "complete_labels",
    "difference_q_values",
    "explain_pair",
    "fit_completion",
    "label_dependencies",
    "positions",
    "seconds_to_complete",
    "segment_rows",
]
