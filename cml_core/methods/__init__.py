"""The methods, as scikit-learn estimators."""

from cml_core.methods.bagging import Bagging
from cml_core.methods.base import MultiLabelModel, Prediction
from cml_core.methods.chains import (
    ClassifierChain,
    EnsembleOfChains,
    EnsembleOfProbabilisticChains,
    ProbabilisticClassifierChain,
)
from cml_core.methods.cmm import CompositeMarginalModel
from cml_core.methods.cmm_plus import CMMPlus
from cml_core.methods.conditional import FullConditionalLikelihood, PairwiseConditionalLikelihood
from cml_core.methods.cost import encoded_width, estimate_seconds
from cml_core.methods.crf import PairwiseCRF
from cml_core.methods.iblr import IBLR, IBLRPlus
from cml_core.methods.independent import BinaryRelevance, LabelFrequencies
from cml_core.methods.lead import LEAD
from cml_core.methods.mlknn import MLkNN
from cml_core.methods.parameters import Parameter
from cml_core.methods.powerset import EnsembleOfPrunedSets, LabelPowerset, PrunedSets, RandomKLabelsets
from cml_core.methods.ranking import CalibratedLabelRanking, PairwiseLabelRanking
from cml_core.methods.registry import METHODS, MethodInfo, make_model

__all__ = [
    "IBLR",
    "LEAD",
    "METHODS",
    "Bagging",
    "BinaryRelevance",
    "CMMPlus",
    "CalibratedLabelRanking",
    "ClassifierChain",
    "CompositeMarginalModel",
    "EnsembleOfChains",
    "EnsembleOfProbabilisticChains",
    "EnsembleOfPrunedSets",
    "FullConditionalLikelihood",
    "IBLRPlus",
    "LabelFrequencies",
    "LabelPowerset",
    "MLkNN",
    "MethodInfo",
    "MultiLabelModel",
    "PairwiseCRF",
    "PairwiseConditionalLikelihood",
    "PairwiseLabelRanking",
    "Parameter",
    "Prediction",
    "ProbabilisticClassifierChain",
    "PrunedSets",
    "RandomKLabelsets",
    "encoded_width",
    "estimate_seconds",
    "make_model",
]
