"""Each label's confusion matrix and curves, kept as counts.

Whole numbers add up across folds in any order, and take the same room for any number of rows.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cml_core.evaluation.metrics import overlap

# Finer towards 0 and 1, where a rare or a common label has all its scores. Saved files rely on them.
_TAIL = np.array([0, 0.00001, 0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.003, 0.005, 0.007])
BIN_STARTS = np.concatenate([_TAIL, np.arange(1, 100) / 100, 1 - _TAIL[:0:-1]]).round(5)
CALIBRATION_BINS = 10
_TENTH_OF_BIN = (BIN_STARTS * CALIBRATION_BINS).round(6).astype(int)
_MILLION = 10**6


@dataclass(frozen=True, eq=False)
class LabelTally:
    """`confusion[label, truth, predicted]` and `histogram[label, truth, bin of BIN_STARTS]` count rows.

    `score_millionths[label, tenth]` is the sum of the scores in each tenth of the range.
    """

    confusion: np.ndarray
    histogram: np.ndarray
    score_millionths: np.ndarray

    @classmethod
    def of(cls, truth: np.ndarray, predicted: np.ndarray, scores: np.ndarray) -> "LabelTally":
        """Count each label's decisions and scores. Unknown labels are not counted."""
        shapes = shapes_for(truth.shape[1])
        known = ~np.isnan(truth)
        label = np.nonzero(known)[1]
        truth = truth[known]
        predicted = predicted[known]
        scores = np.clip(scores[known], 0, 1)
        bins = np.searchsorted(BIN_STARTS, scores, side="right") - 1
        tally = cls(**{name: np.zeros(shape, np.int64) for name, shape in shapes.items()})
        np.add.at(tally.confusion, (label, truth.astype(int), predicted.astype(int)), 1)
        np.add.at(tally.histogram, (label, truth.astype(int), bins), 1)
        np.add.at(
            tally.score_millionths, (label, _TENTH_OF_BIN[bins]), np.rint(scores * _MILLION).astype(int)
        )
        return tally

    def __add__(self, other: "LabelTally") -> "LabelTally":
        return LabelTally(
            self.confusion + other.confusion,
            self.histogram + other.histogram,
            self.score_millionths + other.score_millionths,
        )

    def by_label(self) -> pd.DataFrame:
        """Give a row for each label: the four counts, precision, recall and F1."""
        (true_negatives, false_positives), (false_negatives, hits) = self.confusion.transpose(1, 2, 0)
        predicted = hits + false_positives
        true = hits + false_negatives
        return pd.DataFrame(
            {
                "True positives": hits,
                "False positives": false_positives,
                "False negatives": false_negatives,
                "True negatives": true_negatives,
                "Precision": overlap(hits, predicted, np.nan),
                "Recall": overlap(hits, true, np.nan),
                "F1": overlap(2 * hits, predicted + true, 0),
            }
        )

    def curve(self, label: int) -> pd.DataFrame:
        """Give the points of the ROC and precision-recall curves, from the highest threshold down.

        Empty for a label that is always or never true among the test rows.
        """
        counts = self.histogram[label, :, ::-1]
        used = counts.any(axis=0) & counts.any(axis=1).all()
        false_alarms, hits = counts.cumsum(axis=1)[:, used]
        negatives, positives = np.maximum(counts.sum(axis=1), 1)
        return pd.DataFrame(
            {
                "threshold": BIN_STARTS[::-1][used],
                "false_positive_rate": false_alarms / negatives,
                "recall": hits / positives,
                "precision": hits / (hits + false_alarms),
            }
        )

    def calibration(self, label: int) -> pd.DataFrame:
        """Give, for each tenth of the range that has rows: their mean probability and the share truly
        present.
        """
        negatives, positives = (np.bincount(_TENTH_OF_BIN, counts) for counts in self.histogram[label])
        used = negatives + positives > 0
        rows = (negatives + positives)[used]
        return pd.DataFrame(
            {
                "probability": self.score_millionths[label, used] / _MILLION / rows,
                "frequency": positives[used] / rows,
                "rows": rows.astype(int),
            }
        )


def shapes_for(labels: int) -> dict[str, tuple[int, ...]]:
    return {
        "confusion": (labels, 2, 2),
        "histogram": (labels, 2, len(BIN_STARTS)),
        "score_millionths": (labels, CALIBRATION_BINS),
    }
