"""Lesson: the robust divergence is insurance against tables that are too sure, and it has a price."""

import math

import pandas as pd

from cml_app.lessons.lesson import Answer, Lesson, Step, trend
from cml_app.session import datasets, holdout
from cml_app.ui import inside
from cml_app.ui.inside import Fit
from cml_core.inspection import UNTOUCHED

_TRAINING_ROWS = 200
# A legible digit that the pairs repair by a clear margin, and one that damage spoils under KL only.
_REPAIRED_ROW = 1299
_FRAGILE_ROW = 995
_DIGITS = {"data": "digits", "train": _TRAINING_ROWS, "row": _FRAGILE_ROW}
_MILD = 1e-3
_SEVERE = 1e-12
_LEVEL = 0.005
_SPELLINGS = ("Still no digit", "A wrong digit", "The right digit")
_BETTER = ("KL", "They are level", "Robust")
_CHANGE = ("It falls", "It stays about the same", "It rises")


def _split() -> holdout.HoldoutSplit:
    return holdout.usual_split(datasets.sample("digits"), _TRAINING_ROWS)


def _fit() -> Fit:
    return Fit(_split().train, _split().test, "cmm")


def _scores(floor: float) -> tuple[pd.Series, pd.Series]:
    """Score the robust and the KL update on the held-out rows."""
    scores = inside.damage(_fit(), 1.0, floor).damaged
    return scores.loc["composite"], scores.loc["kl"]


def _repair() -> Answer:
    survey = inside.survey(_fit()).table
    row = survey.iloc[_split().numbers.index(_REPAIRED_ROW)]
    changes = survey.repaired + survey.spoilt
    return Answer(
        _SPELLINGS[int(row.digit_after) + int(row.errors == 0)],
        "Each pair's table knows which two segments go together in a picture like this. Mean field moves "
        "one label at a time, to agree with all its tables as well as it can.\n\nThis row was picked to show "
        f"that. Over all {len(survey)} held-out rows the pairs change a decision in "
        f"{(changes > 0).mean():.0%}, and {survey.repaired.sum() / changes.sum():.0%} of the changes are "
        f"right. Valid digits go from {survey.digit_before.mean():.0%} to {survey.digit_after.mean():.0%}.",
    )


def _untouched() -> Answer:
    robust, kl = _scores(UNTOUCHED)
    return Answer(
        trend(robust.subset_loss, kl.subset_loss, _LEVEL, _BETTER),
        f"KL gets {kl.subset_loss:.1%} of the rows wrong, and robust {robust.subset_loss:.1%}. In log loss, "
        f"which punishes confident mistakes, KL has {kl.log_loss:.2f} and robust {robust.log_loss:.2f}.\n\n"
        "KL multiplies the tables' opinions, so it commits to one answer. The robust divergence averages "
        "them, so it hedges. The next step shows what that buys.",
    )


def _mild_damage() -> Answer:
    robust_before, kl_before = _scores(UNTOUCHED)
    robust, kl = _scores(_MILD)
    return Answer(
        trend(robust.subset_loss, kl.subset_loss, _LEVEL, _BETTER),
        f"KL goes from {kl_before.subset_loss:.1%} of rows wrong to {kl.subset_loss:.1%}, and robust from "
        f"{robust_before.subset_loss:.1%} to {robust.subset_loss:.1%}.\n\nSome held-out rows really do fall "
        "in a capped cell. Under KL, one table that calls the truth nearly impossible can veto it, whatever "
        "the others say. Under the robust divergence, that table has one vote.",
    )


def _severe_damage() -> Answer:
    robust_before, kl_before = _scores(_MILD)
    robust, kl = _scores(_SEVERE)
    return Answer(
        trend(robust_before.subset_loss, robust.subset_loss, _LEVEL, _CHANGE),
        f"Robust goes from {robust_before.subset_loss:.1%} of rows wrong to {robust.subset_loss:.1%}, and KL "
        f"from {kl_before.subset_loss:.1%} to {kl.subset_loss:.1%}.\n\nKL reads a cell's logarithm, which "
        f"falls from {math.log(_MILD):.0f} to {math.log(_SEVERE):.0f}. The robust update reads the cell "
        f"itself, which moves by {_MILD}. So robustness is insurance against tables that are too sure. "
        "Step 2 showed what it costs when they are sound. In the **Playground** you can push such a cell to "
        "zero by hand.",
    )


LESSON = Lesson(
    "robust",
    "Why robust mean field",
    "How small tables become one prediction, and what a bad one can do.",
    (
        Step(
            "mean_field",
            {**_DIGITS, "row": _REPAIRED_ROW, "cmm.weight": 0.0},
            "The labels are the seven segments that would display a handwritten digit. With λ = 0 each "
            "segment is predicted by itself, and for this picture they spell no digit at all. The model "
            "also has a 2×2 table of probabilities for each pair of segments.",
            "What will the segments spell once those tables have a say?",
            _SPELLINGS,
            "Drag **Pair weight λ** to 1, then press **Play**.",
            {"cmm.weight": 1.0},
            _repair,
        ),
        Step(
            "mean_field",
            {**_DIGITS, "mf.tab": "compare", "mf.floor": UNTOUCHED},
            "To agree with a table is to be close to it, and there are two measures of that: the classic KL "
            "divergence, and a robust one based on squared differences. Here is another row under each.",
            "Over all held-out rows, which gets more of them exactly right?",
            _BETTER,
            "Open the tab **Damaged tables**, and read the subset loss. Nothing is damaged yet.",
            {"mf.tab": "damage"},
            _untouched,
        ),
        Step(
            "mean_field",
            {**_DIGITS, "mf.tab": "damage", "mf.floor": UNTOUCHED},
            "A classifier that has seldom seen a class can become too sure that it never happens. The slider "
            "imitates that: it caps the cell of each pair's table that was rarest in training.",
            "With that cell capped at 0.001, which gets more rows exactly right?",
            _BETTER,
            "Drag the slider one notch, to 0.001.",
            {"mf.floor": _MILD},
            _mild_damage,
        ),
        Step(
            "mean_field",
            {**_DIGITS, "mf.tab": "damage", "mf.floor": _MILD},
            "Now make the tables a billion times surer of their mistake.",
            "What happens to the *robust* subset loss?",
            _CHANGE,
            "Drag the slider all the way to the right, one notch at a time.",
            {"mf.floor": _SEVERE},
            _severe_damage,
        ),
    ),
)
