"""Scores from votes."""

import numpy as np


def vote_scores(votes: np.ndarray, voters: np.ndarray | int, probabilities: np.ndarray) -> np.ndarray:
    """Turn votes into shares in [0, 1], with ties broken by the probabilities behind the votes.

    The probability counts as one more, fractional vote, so it never overturns a majority.
    """
    return (votes + probabilities) / (voters + 1)
