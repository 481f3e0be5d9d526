"""Which labels go together, and why."""

from cml_core.inspection._dependencies.analysis import dependencies
from cml_core.inspection._dependencies.features import explain_pair
from cml_core.inspection._dependencies.figures import CONDITIONAL_TITLE, MARGINAL_TITLE
from cml_core.inspection._dependencies.result import Dependence
from cml_core.inspection._dependencies.testing import label_dependencies
from cml_core.inspection._dependencies.words import EXPLAINED, UNDECIDED, UNEXPLAINED

__all__ = [
    "CONDITIONAL_TITLE",
    "EXPLAINED",
    "MARGINAL_TITLE",
    "UNDECIDED",
    "UNEXPLAINED",
    "Dependence",
    "dependencies",
    "explain_pair",
    "label_dependencies",
]
