"""Lesson: the labels of a row's neighbours are evidence, and their coefficients are not couplings."""

import numpy as np

from cml_app.lessons.lesson import LINKED_HOBBIES, Answer, Lesson, Step, trend
from cml_app.session import datasets, holdout
from cml_app.ui import inside
from cml_app.ui.inside import Fit
from cml_core.inspection import Influence

_LEVEL = 0.01
_WHOSE = ("Mostly the same segment", "Mostly the other segments", "All alike")
_CHANGE = ("It fades", "It stays about the same", "It grows stronger")
_RIVALRY = ("Clearly lower", "About the same", "Clearly higher")


def _fit(sample: str, method: str = "iblr") -> Fit:
    split = holdout.usual_split(datasets.sample(sample))
    return Fit(split.train, split.test, method)


def _sure_of_own(found: Influence) -> int:
    return int(np.diag(found.certain).sum())


def _own_label() -> Answer:
    found = inside.influence(_fit("digits"))
    labels = len(found.names)
    cells = labels * (labels - 1)
    own = _sure_of_own(found) / labels
    others = found.between_labels / cells
    return Answer(
        _WHOSE[2 if abs(own - others) < 0.25 else int(others > own)],
        f"The 95% interval excludes zero for {_sure_of_own(found)} of the {labels} cells on the diagonal, "
        f"and for {found.between_labels} of the {cells} off it.\n\nPictures that look alike are nearly "
        "always the same digit. Once the neighbours have voted on a segment, their other segments have "
        "little to add. With only its diagonal, IBLR is much like a vote among neighbours.",
    )


def _largest_link() -> Answer:
    found = inside.influence(_fit("hobbies"))
    places = [[found.names.index(name) for name in pair] for pair in LINKED_HOBBIES.values()]
    attract, repel, confounded = sizes = [
        max(found.values[a, b], found.values[b, a], key=abs) for a, b in places
    ]
    return Answer(
        list(LINKED_HOBBIES)[int(np.argmax(np.abs(sizes)))],
        f"Gardening and bridge get up to {confounded:+.2f}; the coupled pairs get {attract:+.2f} and "
        f"{repel:+.2f}.\n\nIBLR never sees this person's other hobbies, only the neighbours'. Neighbours "
        "who garden are old, so this person is old, and likely to play bridge. A coefficient measures "
        "evidence, not coupling, and is not a cause.",
    )


def _with_features() -> Answer:
    before, after = (inside.influence(_fit("hobbies", method)) for method in ("iblr", "iblr_plus"))
    cells = after.values.size - len(after.names)
    was, now = (float(np.diag(found.values).mean()) for found in (before, after))
    return Answer(
        trend(was, now, 0.1, _CHANGE),
        f"Its mean goes from {was:+.2f} to {now:+z.2f}. Off it, {after.between_labels} of {cells} intervals "
        f"still exclude zero, where chance would give about {0.05 * cells:.0f}.\n\nThe neighbours' labels "
        "were standing in for the features that made them neighbours. These hobbies follow the features in "
        "a simple way, so a regression that reads them directly has little use for the stand-in.",
    )


def _against_counting() -> Answer:
    fits = [_fit("yeast", method) for method in ("iblr", "iblr_plus", "mlknn")]
    weighing, with_features, counting = inside.compared(fits, fits[0].test).frame().hamming_loss
    found = inside.influence(_fit("yeast"))
    return Answer(
        trend(counting, weighing, _LEVEL, _RIVALRY),
        f"IBLR-ML has {weighing:.3f} and ML-kNN {counting:.3f}, although {found.between_labels} coefficients "
        f"between labels exclude zero. IBLR-ML+ has {with_features:.3f}.\n\nEvidence can be real and still "
        "put few decisions right. This is one split; the Compare page tests whether gaps of that size are "
        "more than chance.",
    )


LESSON = Lesson(
    "neighbours",
    "Neighbours as evidence",
    "What similar rows say about a label, and what that does not mean.",
    (
        Step(
            "label_influence",
            {"data": "digits", "li.tab": "neighbours"},
            "To label a picture, IBLR finds the ten most similar training pictures and counts each segment "
            "among them. For every segment, a logistic regression then weighs all seven counts as evidence.",
            "Which counts will a segment's regression rely on?",
            _WHOSE,
            "Open the tab **Coefficients**. The diagonal is a label's evidence for itself.",
            {"li.tab": "coefficients", "b": "top", "li.self": "top"},
            _own_label,
            controls=("li.tab",),
        ),
        Step(
            "label_influence",
            {"data": "hobbies", "li.tab": "neighbours", "a": "baking", "b": "chess"},
            "Now simulated people. Hiking and camping attract each other directly, and sunrise yoga and "
            "clubbing repel. Gardening and bridge are not coupled at all: both come with age.",
            "Which pair gets the largest coefficient?",
            tuple(LINKED_HOBBIES),
            "Open the tab **Coefficients**, and look off the diagonal.",
            {"li.tab": "coefficients", "a": "gardening", "b": "bridge"},
            _largest_link,
            controls=("li.tab",),
        ),
        Step(
            "label_influence",
            {"data": "hobbies", "b": "bridge", "li.self": "bridge"},
            "IBLR-ML sees a person's features only through the neighbours. IBLR-ML+ gives each regression "
            "the features themselves as well.",
            "What happens to the diagonal?",
            _CHANGE,
            "Set **Model** to *IBLR-ML+*.",
            {"li.model": "iblr_plus"},
            _with_features,
        ),
        Step(
            "label_influence",
            {"data": "yeast"},
            "Real data: yeast genes and their functions. Many cells off the diagonal stand out. ML-kNN "
            "ignores all of those, and counts only the label itself among the neighbours.",
            "How does IBLR-ML's Hamming loss compare with ML-kNN's?",
            _RIVALRY,
            "Open the last tab, **Against ML-kNN**.",
            {"li.tab": "methods"},
            _against_counting,
        ),
    ),
)
