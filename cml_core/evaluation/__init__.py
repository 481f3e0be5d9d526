"""Metrics, protocols, comparisons and significance tests."""

from cml_core.evaluation.comparison import Comparison
from cml_core.evaluation.experiment import compare
from cml_core.evaluation.metrics import DEFAULT_METRICS, METRICS, score
from cml_core.evaluation.papers import PAPERS
from cml_core.evaluation.protocols import Protocol
from cml_core.evaluation.saved import load_comparison, save_comparison
from cml_core.evaluation.specs import DEFAULT_METHODS, MethodSpec, method_spec

__all__ = [
    "DEFAULT_METHODS",
    "DEFAULT_METRICS",
    "METRICS",
    "PAPERS",
    "Comparison",
    "MethodSpec",
    "Protocol",
    "compare",
    "load_comparison",
    "method_spec",
    "save_comparison",
    "score",
]
