from . import inspection as inspection, parallel as parallel, progress as progress
from ._version import __version__ as __version__
from .data import Dataset as Dataset
from .data.scope import Scope as Scope
from .errors import (
    DataError as DataError,
    SettingError as SettingError,
    TooManyLabelsError as TooManyLabelsError,
)
from .evaluation import (
    Protocol as Protocol,
    compare as compare,
    load_comparison as load_comparison,
    save_comparison as save_comparison,
    score as score,
)
from .inference import exact_inference as exact_inference, mean_field as mean_field
from .io import (
    load_benchmark as load_benchmark,
    load_dataset as load_dataset,
    load_new_rows as load_new_rows,
    load_sample as load_sample,
    to_arff as to_arff,
)
from .methods import (
    IBLR as IBLR,
    LEAD as LEAD,
    METHODS as METHODS,
    Bagging as Bagging,
    BinaryRelevance as BinaryRelevance,
    CalibratedLabelRanking as CalibratedLabelRanking,
    ClassifierChain as ClassifierChain,
    CMMPlus as CMMPlus,
    CompositeMarginalModel as CompositeMarginalModel,
    EnsembleOfChains as EnsembleOfChains,
    EnsembleOfProbabilisticChains as EnsembleOfProbabilisticChains,
    EnsembleOfPrunedSets as EnsembleOfPrunedSets,
    FullConditionalLikelihood as FullConditionalLikelihood,
    IBLRPlus as IBLRPlus,
    LabelFrequencies as LabelFrequencies,
    LabelPowerset as LabelPowerset,
    MLkNN as MLkNN,
    PairwiseConditionalLikelihood as PairwiseConditionalLikelihood,
    PairwiseCRF as PairwiseCRF,
    PairwiseLabelRanking as PairwiseLabelRanking,
    ProbabilisticClassifierChain as ProbabilisticClassifierChain,
    PrunedSets as PrunedSets,
    RandomKLabelsets as RandomKLabelsets,
    make_model as make_model,
)
from .network import (
    audit_labels as audit_labels,
    complete_labels as complete_labels,
    explain_pair as explain_pair,
    label_dependencies as label_dependencies,
)
from .project.workspace import load_workspace as load_workspace
