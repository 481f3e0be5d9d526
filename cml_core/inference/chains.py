"""Searching a chain of conditionals P(y_i | x, earlier labels)."""

from collections.abc import Callable, Sequence

import numpy as np

# A label and its P(y=1), (..., rows), given label values of shape (..., rows, labels).
Link = tuple[int, Callable[[np.ndarray], np.ndarray]]


def greedy(chain: Sequence[Link], rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Decide each label in turn. Returns the decisions and the probabilities met on the way."""
    labels, probabilities = np.zeros((2, rows, len(chain)))
    for label, conditional in chain:
        probabilities[:, label] = conditional(labels)
        labels[:, label] = probabilities[:, label] > 0.5
    return labels, probabilities


def beam(chain: Sequence[Link], rows: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Give the `width` likeliest paths kept at each link, (paths, rows, labels), and their probabilities.

    With a width of 2^labels this lists the whole joint distribution.
    """
    paths = np.zeros((1, rows, len(chain)), np.int8)
    mass = np.ones((1, rows))
    for label, conditional in chain:
        on = conditional(paths)
        paths = np.concatenate([paths, paths])
        mass = np.concatenate([mass * (1 - on), mass * on])
        paths[len(on) :, :, label] = 1
        if len(mass) > width:
            kept = np.argpartition(-mass, width - 1, axis=0)[:width], np.arange(rows)
            paths = paths[kept]
            mass = mass[kept]
    return paths, mass


def sampled_marginals(chain: Sequence[Link], rows: int, samples: int, seed: int) -> np.ndarray:
    """Estimate marginals by ancestral sampling, averaging each link's probability rather than its draw."""
    rng = np.random.default_rng(seed)
    paths = np.zeros((samples, rows, len(chain)), np.int8)
    marginals = np.empty((rows, len(chain)))
    for label, conditional in chain:
        on = conditional(paths)
        marginals[:, label] = on.mean(axis=0)
        # Evenly spread draws, shared by all rows: a row's result does not depend on its neighbours.
        paths[..., label] = ((rng.permutation(samples) + 0.5) / samples)[:, None] < on
    return marginals
