"""The one list of methods, which feeds the app, the command line, the docs and the common tests."""

from dataclasses import dataclass
from typing import Any

from cml_core.errors import SettingError
from cml_core.methods import (
    chains,
    cmm,
    cmm_plus,
    conditional,
    crf,
    iblr,
    independent,
    lead,
    mlknn,
    powerset,
    ranking,
)
from cml_core.methods.bagging import Bagging
from cml_core.methods.base import MultiLabelModel
from cml_core.methods.parameters import Parameter, parameters_of


@dataclass(frozen=True)
class MethodInfo:
    """What menus, help and docs say about one method.

    >>> METHODS["br"].name, [parameter.name for parameter in METHODS["br"].parameters]
    ('Binary relevance', ['base_learner', 'C', 'threshold'])
    """

    key: str
    estimator: type[MultiLabelModel]
    name: str
    short_name: str
    summary: str
    formula: str  # LaTeX
    citation: str
    extension: bool = False  # this project's own method, from neither paper

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return parameters_of(self.estimator)

    @property
    def max_labels(self) -> int | None:
        return self.estimator.max_labels

    @property
    def probabilistic(self) -> bool:
        return self.estimator.probabilistic


_ZHANG = "Zhang and Schneider (2012)"
_CHENG = "Cheng and Hüllermeier (2009)"
_SINGLES = r"\prod_{i} f(y_i \mid x)"
_RANKS = r"\prod_{i<j} f(y_i \ge y_j \mid x)"
_CHAIN = r"\prod_{i} f(y_{(i)} \mid x, y_{(1)}, \dots, y_{(i-1)})"
_MARGINALS = _SINGLES + r" \Big[\prod_{i<j} f(y_i, y_j \mid x)\Big]^{\lambda}"
_EVIDENCE = r"\operatorname{logit} P(y_i = 1) = \omega_i + \sum_j \alpha_{ij}\, e_j(x)"

_ENTRIES = (
    MethodInfo(
        "prior",
        independent.LabelFrequencies,
        "Label frequencies",
        "Frequencies",
        "Ignores the features and predicts how common each label is. The floor for every other method.",
        r"\prod_{i} f(y_i)",
        "A baseline",
    ),
    MethodInfo(
        "br",
        independent.BinaryRelevance,
        "Binary relevance",
        "BR",
        "One classifier for each label, as if the labels were independent.",
        _SINGLES,
        f"{_ZHANG}, equation 8",
    ),
    MethodInfo(
        "plr",
        ranking.PairwiseLabelRanking,
        "Pairwise label ranking",
        "PLR",
        "Each pair of labels plays a match, and the wins rank the labels. It has no natural cut.",
        _RANKS,
        "Hüllermeier, Fürnkranz, Cheng and Brinker (2008)",
    ),
    MethodInfo(
        "clr",
        ranking.CalibratedLabelRanking,
        "Calibrated label ranking",
        "CLR",
        "Pairwise ranking, with a virtual label that marks where the relevant labels end.",
        f"{_SINGLES} {_RANKS}",
        "Fürnkranz, Hüllermeier, Loza Mencía and Brinker (2008)",
    ),
    MethodInfo(
        "cc",
        chains.ClassifierChain,
        "Classifier chain",
        "CC",
        "Decides the labels one by one, each from the features and the decisions before it.",
        _CHAIN,
        "Read, Pfahringer, Holmes and Frank (2009)",
    ),
    MethodInfo(
        "ecc",
        chains.EnsembleOfChains,
        "Ensemble of classifier chains",
        "ECC",
        "A vote among chains with different label orders and samples of the rows.",
        rf"\prod_{{m}} \Big[{_CHAIN}\Big]_m^{{1/M}}",
        "Read, Pfahringer, Holmes and Frank (2009)",
    ),
    MethodInfo(
        "pcc",
        chains.ProbabilisticClassifierChain,
        "Probabilistic classifier chain",
        "PCC",
        "Reads the chain as a joint distribution and searches it, where a plain chain is greedy.",
        _CHAIN,
        "Dembczyński, Cheng and Hüllermeier (2010)",
    ),
    MethodInfo(
        "epcc",
        chains.EnsembleOfProbabilisticChains,
        "Ensemble of probabilistic chains",
        "EPCC",
        "Averages the label probabilities of several probabilistic chains.",
        rf"\prod_{{m}} \Big[{_CHAIN}\Big]_m^{{1/M}}",
        "Dembczyński, Cheng and Hüllermeier (2010)",
    ),
    MethodInfo(
        "lp",
        powerset.LabelPowerset,
        "Label powerset",
        "LP",
        "One classifier whose classes are the label sets seen in training: the full likelihood.",
        r"f(y_1, \dots, y_q \mid x)",
        "Tsoumakas, Katakis and Vlahavas (2010)",
    ),
    MethodInfo(
        "ps",
        powerset.PrunedSets,
        "Pruned sets",
        "PS",
        "Label powerset on the frequent sets; a rare set is replaced by its frequent subsets.",
        r"f(y_1, \dots, y_q \mid x), \quad y \in \text{frequent sets}",
        "Read, Pfahringer and Holmes (2008)",
    ),
    MethodInfo(
        "eps",
        powerset.EnsembleOfPrunedSets,
        "Ensemble of pruned sets",
        "EPS",
        "A vote among pruned-sets models fitted to different samples of the rows.",
        r"\prod_{m} f_m(y_1, \dots, y_q \mid x)^{1/M}",
        "Read, Pfahringer and Holmes (2008)",
    ),
    MethodInfo(
        "rakel",
        powerset.RandomKLabelsets,
        "Random k-labelsets",
        "RAkEL",
        "A vote among label-powerset models on small random subsets of the labels.",
        r"\prod_{m} f(y_{S_m} \mid x), \quad |S_m| = k",
        "Tsoumakas and Vlahavas (2007)",
    ),
    MethodInfo(
        "lead",
        lead.LEAD,
        "LEAD",
        "LEAD",
        "Learns a Bayesian network from what the features leave unexplained; each label reads its parents.",
        r"\prod_{i} f(y_i \mid x, y_{\text{parents}(i)})",
        "Zhang and Zhang (2010)",
    ),
    MethodInfo(
        "crf",
        crf.PairwiseCRF,
        "Pairwise conditional random field",
        "CRF",
        "One normalised model with a weight for each pair of labels, all trained together.",
        r"\frac{1}{Z(x)} \exp\Big(\sum_i y_i\, w_i^\top x + \sum_{i<j} v_{ij}\, y_i y_j\Big)",
        "Ghamrawi and McCallum (2005)",
    ),
    MethodInfo(
        "pcl",
        conditional.PairwiseConditionalLikelihood,
        "Pairwise conditional likelihood",
        "PCL",
        "Predicts each label from each other one, with no order, and iterates until they agree.",
        r"\prod_{i} \prod_{j \ne i} f(y_i \mid x, y_j)",
        f"{_ZHANG}, equation 5",
    ),
    MethodInfo(
        "fcl",
        conditional.FullConditionalLikelihood,
        "Full conditional likelihood",
        "FCL",
        "Predicts each label from all the others, with no order, and iterates until they agree.",
        r"\prod_{i} f(y_i \mid x, y_{-i})",
        f"{_ZHANG}, equation 6",
    ),
    MethodInfo(
        "cmm",
        cmm.CompositeMarginalModel,
        "Composite marginal model",
        "CMM",
        "A probability for each label and a 2×2 table for each pair, reconciled by robust mean field.",
        _MARGINALS,
        _ZHANG,
    ),
    MethodInfo(
        "cmm_plus",
        cmm_plus.CMMPlus,
        "CMM+",
        "CMM+",
        "The CMM's tables, pooled from linear and kernel views, and joined with forests over label sets.",
        rf"\Big({_MARGINALS}\Big)^{{\theta_1}}"
        r" \, \text{count}(y)^{\theta_2} \, \text{forests}(y \mid x)^{\theta_3}",
        "This project's extension, in neither paper",
        extension=True,
    ),
    MethodInfo(
        "mlknn",
        mlknn.MLkNN,
        "ML-kNN",
        "ML-kNN",
        "Bayes' rule for each label, on how many of the nearest rows have that label.",
        r"P(y_i \mid c_i) \propto P(y_i)\, P(c_i \mid y_i)",
        "Zhang and Zhou (2007)",
    ),
    MethodInfo(
        "iblr",
        iblr.IBLR,
        "IBLR-ML",
        "IBLR-ML",
        "A logistic regression for each label, on what the nearest rows say about all the labels.",
        _EVIDENCE,
        _CHENG,
    ),
    MethodInfo(
        "iblr_plus",
        iblr.IBLRPlus,
        "IBLR-ML+",
        "IBLR-ML+",
        "IBLR-ML that reads the row's own features too.",
        _EVIDENCE + r" + \beta_i^\top x",
        _CHENG,
    ),
)

METHODS: dict[str, MethodInfo] = {entry.key: entry for entry in _ENTRIES}


def make_model(key: str, **params: Any) -> Any:
    """Make an unfitted scikit-learn estimator.

    `key` is one of `METHODS`, and `params` are that method's parameters. `bags=N` wraps it in `Bagging`.

    >>> make_model("iblr", n_neighbors=5)
    IBLR(n_neighbors=5)
    """
    if key not in METHODS:
        raise SettingError(f"There is no method {key!r}. Choose from: {', '.join(METHODS)}.")
    bags = params.pop("bags", None)
    model = METHODS[key].estimator()
    known = model.get_params(deep=False)
    for name in params:
        if name.partition("__")[0] not in known:
            raise SettingError(f"{key} has no parameter {name!r}. It takes: {', '.join(known)}, bags.")
    if not bags:
        return model.set_params(**params)
    outer = {
        name: params.pop(name) for name in ("threshold", "text_columns", "random_state") if name in params
    }
    return Bagging(model=model.set_params(**params), bags=bags, **outer)
