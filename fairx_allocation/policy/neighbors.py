"""What robots tell each other, and who is nearest to whom."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairx_allocation.model.floor import Array, straight_lines

SLOTS = 8
ABSENT = (0.0, 0.0, math.inf, 1.0)  # a neighbour that is never free covers nothing


class Features(NamedTuple):
    """Where and when a robot will next be free, and how fast it drives from there."""

    name: str
    x: float
    y: float
    free_in: float
    speed: float

    def aged(self, seconds: float) -> "Features":
        return Features(self.name, self.x, self.y, max(0.0, self.free_in - seconds), self.speed)


def nearest_first(own: Features, others: Sequence[Features]) -> list[Features]:
    return sorted(others, key=lambda other: math.hypot(other.x - own.x, other.y - own.y))[:SLOTS]


def as_table(features: Sequence[Features]) -> Array:
    """Return [robots, 4]: x, y, free_in, speed."""
    return np.array([one[1:] for one in features], dtype=float).reshape(-1, 4)


def in_slots(heard: Sequence[Sequence[Features]]) -> Array:
    """Return [robots, SLOTS, 4] from each robot's own list of neighbours."""
    slots = np.tile(ABSENT, (len(heard), SLOTS, 1))
    for row, neighbors in enumerate(heard):
        slots[row, : len(neighbors)] = as_table(neighbors)
    return slots


def nearest(table: Array, count: int = SLOTS) -> NDArray[np.intp]:
    """Return, for each row of a feature table, the rows of its nearest others."""
    gaps = straight_lines(table[:, :2], table[:, :2])
    np.fill_diagonal(gaps, np.inf)
    return np.argsort(gaps, axis=1, kind="stable")[:, : min(count, len(table) - 1)]


def nearest_in_slots(table: Array, count: int = SLOTS) -> Array:
    """Return [robots, SLOTS, 4] as if every robot heard its `count` nearest."""
    slots = np.full((len(table), SLOTS, 4), ABSENT)
    order = nearest(table, count)
    slots[:, : order.shape[1]] = table[order]
    return slots
