"""Recent tasks: the allocator's only knowledge of where demand is and what is typical."""

from functools import cached_property
from itertools import pairwise
from typing import TypeVar

import numpy as np

from fairx_allocation.model.floor import Array, Floor
from fairx_allocation.model.task import Task
from fairx_allocation.policy.options import closeness

Value = TypeVar("Value")

MEMORY = 100
HALF_LIFE = 40  # tasks


def recency(count: int) -> Array:
    weights = 0.5 ** (np.arange(count - 1, -1, -1) / HALF_LIFE)
    return weights / weights.sum()


class History:
    """An unchanging view, so that what is derived from it is computed once per new task."""

    def __init__(self, floor: Floor, tasks: tuple[Task, ...] = (), sizes: Array | None = None):
        self.floor = floor
        self.tasks = tasks
        self.sizes = np.zeros((0, 6)) if sizes is None else sizes
        self._crowding: tuple[float, Array] = 0.0, np.zeros(0)

    def plus(self, *new: Task) -> "History":
        if not new:
            return self
        floor, tasks = self.floor, (*(self.tasks or new[:1]), *new)[-MEMORY - 1 :]
        sizes = np.array(
            [
                (
                    *one.at[:2],
                    floor.distance(last.end, one.at),
                    one.carry(floor),
                    one.work,
                    one.difficulty,
                )
                for last, one in pairwise(tasks[-len(new) - 1 :])
            ]
        )
        sizes[sizes == np.inf] = 0.0
        return History(
            floor, (*self.tasks, *new)[-MEMORY:], np.vstack([self.sizes, sizes])[-MEMORY:]
        )

    @property
    def pickups(self) -> Array:
        return self.sizes[:, :2]

    @cached_property
    def weights(self) -> Array:
        """Return each task's share of expected demand; later tasks count more."""
        return recency(len(self.tasks))

    def crowding(self, metres: float) -> Array:
        """Return the share of demand within about so many metres of each recent pickup."""
        if self._crowding[0] != metres:
            gaps = self.floor.distances(self.pickups, self.pickups)
            self._crowding = metres, closeness(gaps / metres) @ self.weights
        return self._crowding[1]

    @cached_property
    def typical(self) -> list[float]:
        """Return mean metres from one task to the next, metres carried, work and difficulty."""
        return (self.weights @ self.sizes[:, 2:]).tolist()

    @cached_property
    def needs(self) -> tuple[list[frozenset[str]], list[int]]:
        """Return the distinct sets of skills asked for, and which one each task needs."""
        return distinct([task.skills for task in self.tasks])


def distinct(values: list[Value]) -> tuple[list[Value], list[int]]:
    index: dict[Value, int] = {}
    which = [index.setdefault(value, len(index)) for value in values]
    return list(index), which
