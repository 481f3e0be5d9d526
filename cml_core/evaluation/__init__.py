"""Metrics, protocols, comparisons and significance tests."""

from cml_core.evaluation.comparison import Comparison
from cml_core.evaluation.cuts import check_precision
from cml_core.evaluation.experiment import Experiment, compare, usual_kind
from cml_core.evaluation.figures import (
    PUBLISHED_GUIDE,
    SCORES_GUIDE,
    confusion_figure,
    curves_figure,
    main_figure,
    times_figure,
)
from cml_core.evaluation.goals import GOALS, Goal
from cml_core.evaluation.metrics import DEFAULT_METRICS, EMPTY_ROWS, METRICS, find_metric, score
from cml_core.evaluation.papers import PAPERS, Paper
from cml_core.evaluation.parameter_text import parse_method
from cml_core.evaluation.protocols import KINDS, LIMITS, Protocol
from cml_core.evaluation.records import Study
from cml_core.evaluation.saved import MAX_BYTES, from_json, load_comparison, save_comparison, to_json
from cml_core.evaluation.specs import (
    DECISION_RULES,
    DEFAULT_METHODS,
    MethodChoice,
    MethodSpec,
    method_spec,
    unused_name,
)
from cml_core.evaluation.trials import prepare

__all__ = [
    "DECISION_RULES",
    "DEFAULT_METHODS",
    "DEFAULT_METRICS",
    "EMPTY_ROWS",
    "GOALS",
    "KINDS",
    "LIMITS",
    "MAX_BYTES",
    "METRICS",
    "PAPERS",
    "PUBLISHED_GUIDE",
    "SCORES_GUIDE",
    "Comparison",
    "Experiment",
    "Goal",
    "MethodChoice",
    "MethodSpec",
    "Paper",
    "Protocol",
    "Study",
    "check_precision",
    "compare",
    "confusion_figure",
    "curves_figure",
    "find_metric",
    "from_json",
    "load_comparison",
    "main_figure",
    "method_spec",
    "parse_method",
    "prepare",
    "save_comparison",
    "score",
    "times_figure",
    "to_json",
    "unused_name",
    "usual_kind",
]
