"""Lesson: two labels can go together without depending on each other."""

from cml_app.lessons.lesson import LINKED_HOBBIES, Answer, Lesson, Step
from cml_app.session import datasets
from cml_app.session.dependence import network_of
from cml_core.data import PAIRS, Dials
from cml_core.network import Reason
from cml_core.wording import count

_HIDDEN = 2.5
_FOUND = ("Neither", "One of them", "Both")
_SEEN_AS = ("Nothing new", "New links", "A hidden cause")
_CONDITIONS = ("Arthritis and cancer", "Heart attack and stroke", "Asthma and depression medicine")


def _seeing_age() -> Answer:
    hobbies = datasets.sample("hobbies")
    blind = network_of(hobbies, hide=["age"])
    seeing = network_of(hobbies)

    def kept_share(title: str) -> float:
        before, after = (
            each.pair(*LINKED_HOBBIES[title]).frame().odds_ratio.iloc[-1] for each in (blind, seeing)
        )
        return max(after, 1 / after) / max(before, 1 / before)

    faded = min(LINKED_HOBBIES, key=kept_share)
    return Answer(
        faded,
        f"{seeing.pair(*LINKED_HOBBIES[faded]).summary()}\n\n"
        "In this simulation, older people do more gardening and play more bridge. Among people of one "
        "age, the one says nothing about the other. A model of each label alone can capture that; only "
        "dependence that outlasts the features calls for a joint model.",
    )


def _seen_as(dials: Dials) -> tuple[str, str]:
    """Tell how the network shows the hidden cause: as one of the guesses, and in a sentence."""
    result = network_of(datasets.simulated(dials))
    if causes := result.causes():
        return _SEEN_AS[2], causes[0].summary()
    pair = result.pair(*PAIRS["unrelated"])
    return _SEEN_AS[pair.reason == Reason.DIRECT], pair.summary()


def _behind_six() -> Answer:
    outcome, found = _seen_as(Dials(hidden=_HIDDEN))
    return Answer(
        outcome,
        f"{found}\n\nAll 15 pairs of those hobbies go together, and one number for each hobby accounts for "
        "them all. That is far simpler than 15 links, so the network draws one diamond.",
    )


def _behind_two() -> Answer:
    outcome, found = _seen_as(Dials(hidden=_HIDDEN, reach=2))
    return Answer(
        outcome,
        f"{found}\n\nNothing ties baking to chess but the hidden cause. Yet a cause behind two labels gives "
        "exactly the data that a link would, so no method can tell them apart. That takes four labels.",
    )


def _rare_hobbies() -> Answer:
    result = network_of(datasets.simulated(Dials(prevalence=0.02)))
    attract, repel = (
        result.frame().loc[result.pair(*PAIRS[relation]).place] for relation in ("attract", "repel")
    )
    return Answer(
        _FOUND[sum(pair.reason == Reason.DIRECT for pair in (attract, repel))],
        "The odds ratios are unchanged, but they now have few rows to act on. The repelling pair meets in "
        f"{count(repel.both, 'row')}, where the features predict {repel.expected:.1f}; the other in "
        f"{attract.both} where they predict {attract.expected:.1f}.\n\n"
        "Rare labels seldom meet even when nothing keeps them apart. “Too little evidence” does not "
        "mean independent.",
    )


def _peeling_back() -> Answer:
    result = network_of(datasets.sample("health"))
    pairs = {title: result.pair(*title.lower().split(" and ")) for title in _CONDITIONS}
    listed = "\n".join(
        f"- *{title}*: {pair.why().replace('features:', 'explained by')}." for title, pair in pairs.items()
    )
    frame = result.frame()
    return Answer(
        min(pairs, key=lambda title: frame.partial_q[pairs[title].place]),
        f"{listed}\n\nOnly {len(result.links())} of the {(frame.phi_q < 0.05).sum()} lines are left. Most "
        "of the rest follow from the features, or from something that the table lacks, which makes many "
        "conditions likelier at once.",
    )


LESSON = Lesson(
    "cooccurrence",
    "Co-occurrence is not dependence",
    "Do two labels need each other, or only the same cause?",
    (
        Step(
            "dependencies",
            {"data": "hobbies", "dep.hide": '["age"]'},
            "These are simulated people and their hobbies. A line joins two hobbies that still go together, "
            "or apart, after a model has predicted each from the features. For now, the model may not see "
            "anyone's age.",
            "Three pairs look directly linked. Which line goes once the model sees age?",
            tuple(LINKED_HOBBIES),
            "Under **Hide features**, remove *age*.",
            {"dep.hide": "[]", "a": "gardening", "b": "bridge"},
            _seeing_age,
            controls=("dep.hide",),
        ),
        Step(
            "sandbox",
            {"data": "sandbox"},
            "This is the simulator behind that data: what is planted, and what the network finds. Age was "
            "in the table, so we could allow for it. Real causes often are not.",
            "Let something that is in no column drive six of the hobbies. What will the network show?",
            _SEEN_AS,
            f"Drag **Hidden cause** to {_HIDDEN}.",
            {"sim.hidden": _HIDDEN},
            _behind_six,
        ),
        Step(
            "sandbox",
            {"data": "sandbox", "sim.hidden": _HIDDEN},
            "The hidden cause is found from the pattern that it leaves in many pairs.",
            "Now let it drive only baking and chess. What will the network show there?",
            _SEEN_AS,
            "Drag **Its hobbies** down to 2.",
            {"sim.reach": 2},
            _behind_two,
        ),
        Step(
            "sandbox",
            {"data": "sandbox"},
            "The hidden cause is off again. Two pairs are directly linked, and the network finds both. "
            "Each hobby is common.",
            "If only 2% of people have each hobby, how many of the two will it find?",
            _FOUND,
            "Drag **Rarity** all the way to the right, to 2%.",
            {"sim.prevalence": 0.02},
            _rare_hobbies,
        ),
        Step(
            "dependencies",
            {"data": "health", "dep.layer": "all"},
            "Last, adults in a health survey, and twelve conditions that they report. Nearly every "
            "condition goes with every other.",
            "Which of these lines outlasts the features, the other conditions and any hidden cause?",
            _CONDITIONS,
            "Above the network, choose **Direct links**.",
            {"dep.layer": "direct"},
            _peeling_back,
        ),
    ),
)
