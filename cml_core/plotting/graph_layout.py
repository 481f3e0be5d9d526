"""Where a graph's nodes go."""

import numpy as np


def ring_positions(count: int) -> np.ndarray:
    """Points round an oval, clockwise from the top, at even steps in height so that names never collide."""
    sides = []
    for side, members in ((1, count - count // 2), (-1, count // 2)):
        y = side * (1 - (2 * np.arange(members) + 1) / max(members, 1))
        sides.append(np.column_stack([side * np.sqrt(1 - y**2), y]))
    return np.vstack(sides)
