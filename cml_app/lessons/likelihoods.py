"""Lesson: methods differ in which small probability models they multiply."""

from cml_app.lessons.lesson import Answer, Lesson, Step, trend
from cml_app.session import datasets, holdout, url_state
from cml_app.session.structures import cost, structure, with_labels
from cml_core.components import Component
from cml_core.data import PAIRS
from cml_core.methods import METHODS
from cml_core.wording import count, listing

_COUPLED = PAIRS["attract"]
_CONFOUNDED = PAIRS["shared feature"]
_DRAWN = sorted(_COUPLED + _CONFOUNDED)
_FOUR_HOBBIES = {"data": "hobbies", "me.labels": url_state.encode_choices(_DRAWN)}
_HOW_MANY = ("Fewer", "Just as many", "More")
_HOW_OFTEN = ("In one", "In two", "In three", "In four")
_LINKS = ("Neither pair", "Only hiking and camping", "Only gardening and bridge", "Both pairs")
_RIVALS = {METHODS[method].name: method for method in ("cc", "lp", "cmm", "pcl")}


def _factors(method: str) -> tuple[list[str], tuple[Component, ...]]:
    drawn = with_labels(holdout.usual_split(datasets.sample("hobbies")).train, _DRAWN)
    return list(drawn.labels.columns), structure(drawn, method, {}).factors


def _chain() -> Answer:
    alone, chain, whole = (_factors(method)[1] for method in ("br", "cc", "lp"))
    read = listing([str(size) for size in sorted(len(factor.given) for factor in chain)])
    return Answer(
        trend(len(alone), len(chain), 0, _HOW_MANY),
        f"The chain has {len(chain)} and binary relevance {len(alone)}. What differs is what they are given: "
        f"the chain's factors read {read} of the other labels.\n\nBy the chain rule, their product is "
        f"a full joint distribution; label powerset learns that as {count(len(whole), 'large factor')}. "
        "To train any of the three is to make its product large on the training rows.",
    )


def _overlap() -> Answer:
    names, factors = _factors("cmm")
    sizes = [len(factor.labels) for factor in factors if names.index("hiking") in factor.labels]
    return Answer(
        _HOW_OFTEN[len(sizes) - 1],
        f"Of its {len(factors)} factors, hiking has {sizes.count(1)} to itself and shares {sizes.count(2)}."
        "\n\nA product that counts a label several times is no longer a probability: it is a *composite* "
        "likelihood. Each factor is small, so it can be learnt from few rows. But the factors may "
        "disagree, and prediction has to reconcile them. That is the next lesson.",
    )


def _learnt_links() -> Answer:
    names, factors = _factors("lead")
    links = [{names[factor.labels[0]], names[parent]} for factor in factors for parent in factor.given]
    coupled, confounded = (set(pair) in links for pair in (_COUPLED, _CONFOUNDED))
    return Answer(
        _LINKS[coupled + 2 * confounded],
        f"It draws {count(len(links), 'link')}, where a chain has "
        f"{sum(len(factor.given) for factor in _factors('cc')[1])}.\n\nLEAD looks for dependence in the "
        "errors of binary relevance, after the features have had their say. In this simulation hiking and "
        "camping are coupled, while gardening and bridge only share a cause, age, which is a feature.",
    )


def _costs() -> Answer:
    yeast = datasets.sample("yeast")
    labels = yeast.labels
    needs = {name: cost(yeast, method, {}).subproblems or 0 for name, method in _RIVALS.items()}
    listed = listing([f"{METHODS[_RIVALS[name]].short_name} {number}" for name, number in needs.items()])
    return Answer(
        max(needs, key=needs.__getitem__),
        f"The counts are {listed}. Few does not mean easy: label powerset's one classifier has "
        f"{len(labels.drop_duplicates())} classes, {(labels.value_counts() == 1).sum()} of them seen only "
        "once.\n\nEach method strikes this bargain in its own way: small factors are easy to learn but "
        "miss dependence, and large ones capture it but need more rows.",
    )


LESSON = Lesson(
    "likelihoods",
    "Every method is a composite likelihood",
    "Chains, powersets and pairs all multiply small classifiers.",
    (
        Step(
            "methods",
            {**_FOUR_HOBBIES, "me.left": "br", "me.right": "lp"},
            "Circles are labels, and each square is a *factor*: one classifier, fitted as a subproblem. "
            "Here are the two extremes: a factor for each label alone, and one for all of them. The "
            "formula under each graph multiplies its factors.",
            "A classifier chain lets labels inform each other. How many factors does it need, compared "
            "with binary relevance?",
            _HOW_MANY,
            "Set **Beside** to *Classifier chain*.",
            {"me.right": "cc"},
            _chain,
        ),
        Step(
            "methods",
            {**_FOUR_HOBBIES, "me.left": "br", "me.right": "cc"},
            "In both of these, each label is predicted exactly once: it has one solid line. The composite "
            "marginal model has a factor for each label, and also one for each pair.",
            "In how many of its factors is hiking predicted?",
            _HOW_OFTEN,
            "Set **Beside** to *Composite marginal model*, and count the lines at hiking.",
            {"me.right": "cmm"},
            _overlap,
        ),
        Step(
            "methods",
            {**_FOUR_HOBBIES, "me.left": "cc", "me.right": "cmm"},
            "So far the factors were fixed in advance. LEAD chooses them from the data. Here hiking "
            "co-occurs with camping, and gardening with bridge, which both come with age.",
            "Which pairs will LEAD link?",
            _LINKS,
            "Set **Beside** to *LEAD*.",
            {"me.right": "lead"},
            _learnt_links,
        ),
        Step(
            "methods",
            {"data": "yeast", "me.left": "br", "me.right": "cc"},
            "Now real data: yeast genes, with 14 functions as labels. One more method, pairwise "
            "conditional likelihood, predicts each label from each other one, a pair at a time.",
            "Which has the most subproblems?",
            tuple(_RIVALS),
            "Open the tab **All methods**.",
            {"me.tab": "costs"},
            _costs,
        ),
    ),
)
