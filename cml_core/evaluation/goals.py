"""What a user may want of the predictions, and the methods, decision rules and metrics that suit it."""

from typing import NamedTuple

from cml_core.evaluation.metrics import DEFAULT_METRICS
from cml_core.evaluation.specs import DEFAULT_METHODS


class Goal(NamedTuple):
    """The first of `metrics` decides who wins."""

    name: str
    reason: str
    metrics: tuple[str, ...]
    methods: tuple[str, ...]


GOALS = {
    "labels": Goal(
        "Each label right",
        "A label is predicted where it is likelier than not.",
        DEFAULT_METRICS,
        DEFAULT_METHODS,
    ),
    "set": Goal(
        "Whole set right",
        "Methods that predict a row's likeliest set of labels, beside BR, which decides each by itself.",
        ("subset_loss", "jaccard", "hamming_loss"),
        ("prior", "br", "cc", "lp", "pcc:loss=subset", "cmm_plus:loss=subset"),
    ),
    "f1": Goal(
        "F1",
        "Thresholds are tuned on the training rows, so that rare labels get predicted. Plain BR cuts at 0.5.",
        ("micro_f1", "macro_f1", "row_f1"),
        (
            "br",
            "prior:threshold=tuned",
            "br:threshold=tuned",
            "br:threshold=per_label",
            "cmm:threshold=tuned",
            "cmm_plus:loss=f1",
        ),
    ),
    "ranking": Goal(
        "Ranking",
        "Only the order of a row's labels counts, so thresholds do not matter.",
        ("ranking_loss", "average_precision", "one_error"),
        ("prior", "br", "clr", "iblr_plus", "cmm", "cmm_plus"),
    ),
}
