"""Lesson: two labels can go together without depending on each other."""

import pandas as pd

from cml_app.lessons.lesson import LINKED_HOBBIES, Answer, Lesson, Step, trend
from cml_app.session import datasets
from cml_app.session.dependence import tested
from cml_core.data import Dataset
from cml_core.data.simulation import PAIRS, Dials
from cml_core.inspection._dependencies import UNEXPLAINED
from cml_core.wording import count

_PAIR_NAMES, _LINKED = tuple(LINKED_HOBBIES), list(LINKED_HOBBIES.values())
_FOUND = ("Neither", "One of them", "Both")
_CHANGE = ("It falls", "It stays about the same", "It rises")
_CONDITIONS = ("Arthritis and cancer", "Heart attack and stroke", "Asthma and depression medicine")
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


def _peeling_back() -> Answer:
    result = tested(datasets.sample("health"))
    before, after = (int((result.layers[layer] != 0).sum()) for layer in ("all", "direct"))
    pairs = {title: result.pair(*title.lower().split(" and ")) for title in _CONDITIONS}
    listed = "\n".join(
        f"- *{title}*: {pair.why().replace('features:', 'explained by')}." for title, pair in pairs.items()
    )
    return Answer(
        max(pairs, key=lambda title: abs(result.layers["direct"][pairs[title].place])),
        f"{listed}\n\nOnly {after} of the {before} arcs are left. "
        "If A goes with B and B with C, then A goes with C too, without any link of its own. A model of the "
        "labels needs only the direct links, and the rest follow.",
    )


def _better_model() -> Answer:
    linear, curved = (tested(datasets.sample("digits"), learner) for learner in ("logistic", "rbf"))
    before, after = (int((each.layers["features"] != 0).sum()) for each in (linear, curved))
    return Answer(
        trend(before, after, 1, _CHANGE),
        f"Of {len(linear.ends)} pairs, the linear model leaves {before} dependent given the features, and "
        f"the curved one {after}.\n\nThe picture decides the digit, and so every segment: a perfect model "
        "would leave nothing. But a model that takes a 9 for a 4 gets several segments wrong at once. "
        "That draws an arc, even where the features explain most of a pair. So a link holds only as far as "
        "*this model* can tell.",
    )


LESSON = Lesson(
    "cooccurrence",
    "Co-occurrence is not dependence",
    "Do two labels need each other, or only the same cause?",
    (
        Step(
            "dependencies",
            {"data": "hobbies", "dep.hide": '["age"]'},
            "These are simulated people and their hobbies. An arc joins two hobbies that still go together, "
            "or apart, after a model has predicted each from the features. For now, the model may not see "
            "anyone's age.",
            "Three pairs look directly linked. Which arc goes once the model sees age?",
            _PAIR_NAMES,
            "Under **Hide features**, remove *age*.",
            {"dep.hide": "[]", "a": "gardening", "b": "bridge"},
            _seeing_age,
            controls=("dep.hide",),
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
            {"data": "digits", "dep.layer": "features"},
            "Now real data: handwritten digits, labelled with the seven segments that would display them. "
            "The features are the pixels. Many pairs stay dependent, given a linear model of the pixels.",
            "What happens to the number of arcs with a more flexible model?",
            _CHANGE,
            "Set **Model of the features** to *Curved (RBF kernel)*.",
            {"dep.model": "rbf"},
            _better_model,
        ),
        Step(
            "dependencies",
            {"data": "health", "dep.layer": "all"},
            "Last, adults in a health survey, and twelve conditions that they report. Nearly every "
            "condition goes with every other.",
            "Which of these arcs outlasts both the features and the other conditions?",
            _CONDITIONS,
            "Above the map, choose **Given the other labels**.",
            {"dep.layer": "direct"},
            _peeling_back,
        ),
    ),
)
