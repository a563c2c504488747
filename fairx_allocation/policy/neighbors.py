"""What robots tell each other, and who is nearest to whom."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairx_allocation.model.floor import Array
from fairx_allocation.policy.options import Quantity, closeness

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


def could_arrive_in(
    across: Quantity, along: Quantity, free_in: Quantity, speed: Quantity
) -> Quantity:
    """Nearness is in time: a robot that is busy next door is of less use than an idle one."""
    return free_in + np.sqrt(across * across + along * along) / speed


def arrivals(heard: Array, places: Array) -> Array:
    """Map [robots, slots, 4] neighbours and [robots, places, 2] to [robots, places, slots]."""
    x, y, free_in, speed = (heard[:, None, :, part] for part in range(4))
    return could_arrive_in(x - places[..., :1], y - places[..., 1:], free_in, speed)


def covers(heard: Array, places: Array, reach: float) -> Array:
    """Return [robots, places, slots]: from 0 to 1, how soon each neighbour could be there."""
    return closeness(arrivals(heard, places) / reach)


def nearest_first(own: Features, others: Sequence[Features]) -> list[Features]:
    def seconds(other: Features) -> float:
        return could_arrive_in(other.x - own.x, other.y - own.y, other.free_in, other.speed)

    return sorted(others, key=seconds)[:SLOTS]


def as_table(features: Sequence[Features]) -> Array:
    """Return [robots, 4]: x, y, free_in, speed."""
    return np.array([one[1:] for one in features], dtype=float).reshape(-1, 4)


def in_slots(heard: Sequence[Sequence[Features]]) -> Array:
    """Return [robots, SLOTS, 4] from each robot's own list of neighbours."""
    slots = np.full((len(heard), SLOTS, 4), ABSENT)
    filled = np.arange(SLOTS) < np.array([len(own) for own in heard])[:, None]
    slots[filled] = as_table([one for own in heard for one in own])
    return slots


def nearest(table: Array) -> NDArray[np.intp]:
    """Return, for each row of a feature table, the rows of its nearest others."""
    gaps = arrivals(table[None], table[None, :, :2])[0]
    np.fill_diagonal(gaps, np.inf)
    if len(table) <= 4 * SLOTS:
        return np.argsort(gaps, axis=1, kind="stable")[:, : min(SLOTS, len(table) - 1)]
    near = np.sort(np.argpartition(gaps, SLOTS, axis=1)[:, :SLOTS])
    order = np.argsort(np.take_along_axis(gaps, near, axis=1), axis=1, kind="stable")
    return np.take_along_axis(near, order, axis=1)


def nearest_in_slots(table: Array) -> Array:
    """Return [robots, SLOTS, 4] as if every robot heard its nearest."""
    slots = np.full((len(table), SLOTS, 4), ABSENT)
    order = nearest(table)
    slots[:, : order.shape[1]] = table[order]
    return slots
