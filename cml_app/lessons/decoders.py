"""Lesson: the best prediction depends on the loss, even when the model is right."""

from cml_app.lessons.lesson import Answer, Lesson, Step, trend
from cml_app.ui.inside import two_decoders
from cml_core.inspection import Decoders

_WINNERS = ("One decoder wins on both losses", "Each decoder wins on one loss", "They are level")
_GAP = ("It narrows", "It stays about the same", "It widens")


def _outcome(result: Decoders) -> str:
    winners = {result.winner("hamming_loss"), result.winner("subset_loss")} - {None}
    return _WINNERS[len(winners) - 1]


def _figures(result: Decoders) -> str:
    single = result.losses.loc["hamming"]
    whole = result.losses.loc["subset"]
    return (
        f"Label by label, {single.hamming_loss:.0%} of labels and {single.subset_loss:.0%} of rows are "
        f"wrong. With the likeliest set, {whole.hamming_loss:.0%} of labels and {whole.subset_loss:.0%} of "
        "rows are."
    )


def _no_majority() -> Answer:
    result = two_decoders("pets", 40)
    return Answer(
        _outcome(result),
        f"{_figures(result)}\n\nWhen no pet reaches 50%, the safest answer to each question alone is no. "
        "That gets just one label in three wrong, but “no pet” is never the right set. Saying “cat” is "
        "sometimes exactly right, and otherwise wrong twice.",
    )


def _hidden_digits() -> Answer:
    result = two_decoders("digits", 1)
    unseen = result.losses.unseen
    return Answer(
        _outcome(result),
        f"{_figures(result)}\n\nLabel by label, {unseen['hamming']:.0%} of the answers are not a digit at "
        f"all: they blend the segments of several candidates. For the likeliest set that share is "
        f"{unseen['subset']:.0%}.",
    )


def _more_pixels() -> Answer:
    few, half = (two_decoders("digits", rows).losses.subset_loss for rows in (1, 4))
    before = few["hamming"] - few["subset"]
    after = half["hamming"] - half["subset"]
    return Answer(
        trend(before, after, Decoders.LEVEL, _GAP),
        f"The gap in subset loss goes from {before:.2f} to {after:.2f}.\n\nOnce one set has more than half "
        "of the probability, each of its labels has too, and the decoders must agree. They part only "
        "where the model is unsure. So choose the loss that you care about first, then the decoder.",
    )


LESSON = Lesson(
    "losses",
    "The best Hamming loss is not the best exact match",
    "One model, two ways to read it, and each is the best at something.",
    (
        Step(
            "decoders",
            {"dec.example": "pets", "dec.cats": 70},
            "Everyone here has exactly one pet, and the model knows only how common each is. A *decoder* "
            "turns its probabilities into an answer: each label by itself, or the likeliest whole set. With "
            "70% cats, both say “cat”.",
            "What happens with 40% cats, 30% dogs and 30% fish?",
            _WINNERS,
            "Drag **Owners with a cat** down to 40%.",
            {"dec.cats": 40},
            _no_majority,
        ),
        Step(
            "decoders",
            {"dec.example": "digits", "dec.pixels": 8},
            "Now handwritten digits, labelled with the seven segments that would display them. The model "
            "sees the whole picture, and is seldom in doubt.",
            "What happens if it sees only the top row of pixels?",
            _WINNERS,
            "Drag **Rows of pixels** down to 1.",
            {"dec.pixels": 1},
            _hidden_digits,
        ),
        Step(
            "decoders",
            {"dec.example": "digits", "dec.pixels": 1},
            "Look at the gap between the two bars of subset loss.",
            "What happens to that gap as the model sees half of the picture?",
            _GAP,
            "Raise **Rows of pixels** to 4, one row at a time.",
            {"dec.pixels": 4},
            _more_pixels,
        ),
    ),
)
