"""What each method is made of, and what fitting it costs."""

from cml_core.inspection._structure.costs import MethodCosts, count_subproblems, method_costs
from cml_core.inspection._structure.network import LabelNetwork, label_network
from cml_core.inspection._structure.structure import Structure, structure_of

__all__ = [
    "LabelNetwork",
    "MethodCosts",
    "Structure",
    "count_subproblems",
    "label_network",
    "method_costs",
    "structure_of",
]
