"""Lesson: dependence adds little to a prediction from the features, and much once a label is known."""

import numpy as np

from cml_app.lessons.lesson import Answer, Lesson, Step, trend
from cml_app.session import datasets
from cml_app.session.holdout import fitted, usual_split
from cml_app.session.predicting import fitted_completion
from cml_core.inspection import predictions

_SAVED = ("Less than 2%", "2 to 8%", "More than 8%")
_MOVES = ("It falls a lot", "It stays about the same", "It rises a lot")
_ROW = 1
_TICKS = {"data": "hobbies", "predict.tab": "tick", "predict.row": _ROW}


def _band(saved: float) -> str:
    return _SAVED[int(np.digitize(saved, (0.02, 0.08)))]


def _pair_tables() -> Answer:
    split = usual_split(datasets.sample("hobbies"))
    alone, paired = (
        (predictions(fitted(split.train, key, {}), split.test, ignore_labels=True).measured or {})["log_loss"]
        for key in ("br", "cmm")
    )
    return Answer(
        _band(1 - paired / alone),
        f"The log loss goes from {alone:.3f} to {paired:.3f}.\n\nHiking says a lot about camping. But for a "
        "new person hiking is itself only a guess from the features, and the model of camping has already "
        "read those. A pair table has no news to pass on.",
    )


def _tick(label: str, other: str) -> tuple[float, float]:
    split = usual_split(datasets.sample("hobbies"))
    found = fitted_completion(split.train).what_if(split.test.features.iloc[[_ROW - 1]], {label: 1})
    move = found.frame().set_index("label").loc[other]
    return move.before, move.after


def _hiking() -> Answer:
    before, after = _tick("hiking", "camping")
    return Answer(
        trend(before, after, 0.1, _MOVES),
        f"Camping goes from {before:.0%} to {after:.0%}.\n\nA known label is news: it says what the "
        "features could not. The two hobbies are directly coupled, so the news carries over.",
    )


def _gardening() -> Answer:
    before, after = _tick("gardening", "bridge")
    return Answer(
        trend(before, after, 0.1, _MOVES),
        f"Bridge goes from {before:.0%} to {after:.0%}.\n\nThe two go together only because both come with "
        "age, and the model already knows this person's age. Only dependence that outlasts the features "
        "can be put to work.",
    )


def _worth() -> Answer:
    worth = fitted_completion(usual_split(datasets.sample("hobbies")).train).frame().set_index("label")
    camping = worth.loc["camping"]
    return Answer(
        _band(camping.saved_by_it),
        f"Knowing {camping.most_telling} alone saves {camping.saved_by_it:.0%} of camping's log loss on "
        f"held-out rows, and knowing every other hobby {camping.saved:.0%}. For bridge they save "
        f"{max(worth.saved['bridge'], 0):.0%}.\n\nSo dependence pays when some labels are known: in "
        "completing a half-tagged row, and in finding a wrong tag, as **Review labels** does.",
    )


LESSON = Lesson(
    "completing",
    "Where dependence pays",
    "What is one known label worth?",
    (
        Step(
            "predict",
            {"data": "hobbies", "predict.method": "br"},
            "These simulated people were held out from training. Binary relevance predicts each hobby by "
            "itself, although two pairs of hobbies are strongly coupled. Note its log loss.",
            "The CMM adds a table for every pair. How much of the log loss will that save?",
            _SAVED,
            "Set **Method** to the *Composite marginal model*.",
            {"predict.method": "cmm"},
            _pair_tables,
        ),
        Step(
            "predict",
            _TICKS,
            "Here is one of those people. The dots show what the features say of each hobby.",
            "You learn that this person hikes. What happens to the chance of camping?",
            _MOVES,
            "Under **Has**, tick *hiking*.",
            {"predict.has": '["hiking"]'},
            _hiking,
        ),
        Step(
            "predict",
            _TICKS,
            "Gardening and bridge go together about as often as hiking and camping do.",
            "You learn that this person gardens. What happens to the chance of bridge?",
            _MOVES,
            "Under **Has**, tick *gardening*.",
            {"predict.has": '["gardening"]'},
            _gardening,
        ),
        Step(
            "predict",
            _TICKS,
            "One row can mislead, so now measure it on all the rows, each held out in turn.",
            "How much of camping's log loss does knowing one other label save?",
            _SAVED,
            "Switch on **Measure what known labels are worth**.",
            {"predict.worth": 1},
            _worth,
        ),
    ),
)
