"""Lesson: two labels can go together without depending on each other."""

import pandas as pd

from cml_app.lessons.lesson import LINKED_HOBBIES, Answer, Lesson, Step, trend
from cml_app.session import datasets
from cml_app.session.dependence import tested
from cml_core._text import count
from cml_core.data import Dataset
from cml_core.data.simulation import PAIRS, Dials
from cml_core.inspection._dependencies import UNDECIDED, UNEXPLAINED

_PAIR_NAMES, _LINKED = tuple(LINKED_HOBBIES), list(LINKED_HOBBIES.values())
_FOUND = ("Neither", "One of them", "Both")
_CHANGE = ("It falls", "It stays about the same", "It rises")
_BARS = ("Neither", "Only the one ignoring the features", "Only the one given the features", "Both")


def _pairs(data: Dataset, *hide: str) -> pd.DataFrame:
    return tested(data, hide=hide).frame().set_index(["a", "b"])


def _seeing_age() -> Answer:
    data = datasets.sample("hobbies")
    blind, seeing = (_pairs(data, *hidden).residual[_LINKED] for hidden in (("age",), ()))
    faded = int((abs(blind) - abs(seeing)).argmax())
    others = " and ".join(f"{value:+.2f}" for place, value in enumerate(seeing) if place != faded)
    return Answer(
        _PAIR_NAMES[faded],
        f"Their correlation given the features goes from {blind.iloc[faded]:+.2f} to "
        f"{seeing.iloc[faded]:+.2f}, while the other two pairs keep {others}.\n\n"
        "In this simulation, older people do more gardening and play more bridge. Among people of one "
        "age, the one says nothing about the other. A model of each label alone can capture that; only "
        "dependence that outlasts the features calls for a joint model.",
    )


def _stronger_feature() -> Answer:
    before, after = (
        _pairs(datasets.simulated(Dials(shared=shared))).loc[PAIRS["shared feature"]] for shared in (0.0, 4.0)
    )
    plainly, given = (bool(after[q] < 0.05 <= before[q]) for q in ("phi_q", "residual_q"))
    return Answer(
        _BARS[plainly + 2 * given],
        f"Ignoring the features, their correlation goes from {before.phi:+.2f} to {after.phi:+.2f}. Given "
        f"the features it goes from {before.residual:+z.2f} to {after.residual:+z.2f}; the truth is 0.\n\n"
        "A shared cause can make labels co-occur as strongly as a direct tie does. Counting how often "
        "they meet cannot tell the two apart.",
    )


def _rare_hobbies() -> Answer:
    attract, repel = (
        _pairs(datasets.simulated(Dials(prevalence=0.02))).loc[PAIRS[relation]]
        for relation in ("attract", "repel")
    )
    return Answer(
        _FOUND[sum(pair.verdict == UNEXPLAINED for pair in (attract, repel))],
        "The coupling, an odds ratio, is unchanged, but it now has few rows to act on, so even the true "
        "correlations shrink. The repelling pair meets in "
        f"{count(repel.both, 'row')}, where the features predict {repel.expected:.1f}; the other in "
        f"{attract.both} where they predict {attract.expected:.1f}.\n\n"
        "Rare labels seldom meet even when nothing keeps them apart. “Too little evidence” does not "
        "mean independent.",
    )


def _better_model() -> Answer:
    linear, curved = (tested(datasets.sample("digits"), learner) for learner in ("logistic", "rbf"))
    before, after = int(linear.conditional_found.sum()), int(curved.conditional_found.sum())
    return Answer(
        trend(before, after, 1, _CHANGE),
        f"Of {len(linear.pairs)} pairs, the linear model leaves {before} unexplained and the curved one "
        f"{after}. With fewer mistakes to go on, {(curved.verdicts == UNDECIDED).sum()} now have too little "
        "evidence.\n\nThe picture decides the digit, and so every segment: a perfect model would leave "
        "nothing. But a model that takes a 9 for a 4 gets several segments wrong at once. However seldom "
        "that happens, it colours the map. Hence the words “not explained by *this model*”.",
    )


LESSON = Lesson(
    "cooccurrence",
    "Co-occurrence is not dependence",
    "Do two labels need each other, or only the same cause?",
    (
        Step(
            "dependencies",
            {"data": "hobbies", "dep.hide": '["age"]'},
            "These are simulated people and their hobbies. The left map shows which hobbies go together. "
            "The right one shows what is left after a model has predicted each hobby from the features. "
            "For now, the model may not see anyone's age.",
            "Three pairs stand out. Which fades on the right once the model sees age?",
            _PAIR_NAMES,
            "Under **Hide features from it**, remove *age*.",
            {"dep.hide": "[]", "a": "gardening", "b": "bridge"},
            _seeing_age,
        ),
        Step(
            "sandbox",
            {"data": "sandbox", "sim.shared": 0.0},
            "This is the simulator behind that data. Here age has no effect yet, so gardening and bridge, "
            "on the third line, are unrelated.",
            "Let age drive both hobbies. Which of their two bars will grow?",
            _BARS,
            "Drag **Shared feature** all the way to the right.",
            {"sim.shared": 4.0},
            _stronger_feature,
        ),
        Step(
            "sandbox",
            {"data": "sandbox"},
            "The first two pairs are directly coupled, and the test finds both. Each hobby is common.",
            "If only 2% of people have each hobby, how many of the two will it find?",
            _FOUND,
            "Drag **Rarity** all the way to the right, to 2%.",
            {"sim.prevalence": 0.02},
            _rare_hobbies,
        ),
        Step(
            "dependencies",
            {"data": "digits"},
            "Now real data: handwritten digits, labelled with the seven segments that would display them. "
            "The features are the pixels. Many pairs stay dependent, given a linear model of the pixels.",
            "What happens to the number of unexplained pairs with a more flexible model?",
            _CHANGE,
            "Set **Model of the features** to *Curved (RBF kernel)*.",
            {"dep.model": "rbf"},
            _better_model,
        ),
    ),
)
