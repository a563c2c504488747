"""The worlds that a training run learns from and is judged on."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import cycle
from statistics import fmean

import numpy as np

from fairx_allocation.learning import families
from fairx_allocation.learning.compiled.state import Actor
from fairx_allocation.learning.costs import DRIVING, Outcome, cost, in_threads, outcome
from fairx_allocation.learning.settings import Training
from fairx_allocation.learning.world import World

Draw = Callable[[np.random.Generator], World]

GENERAL: dict[str, Draw] = {
    family: partial(families.training_world, family) for family in families.FAMILIES
} | {"reward": families.paper_example}
# Where demand is even, parking saves little waiting for its driving, and is held back.
DRIVING_BY_FAMILY = {"uniform_parking": 1.4}


@dataclass(frozen=True)
class Curriculum:
    draws: Mapping[str, Draw]
    seed: int
    workers: int
    held_out: int  # worlds of each family
    fair: bool = True
    guard: float = 0.0  # more cost for unfairness, where robots have tasks enough to even it out

    @classmethod
    def of(
        cls, training: Training, workers: int | None, draws: Mapping[str, Draw] = GENERAL
    ) -> "Curriculum":
        workers = workers or os.cpu_count() or 1
        return cls(draws, training.seed, workers, training.validation, training.fairness)

    @property
    def driving(self) -> list[float]:
        return [DRIVING_BY_FAMILY.get(family, DRIVING) for family in self.draws]

    def world(self, stream: int, step: int, number: int) -> World:
        """Families take turns."""
        draw = list(self.draws.values())[number % len(self.draws)]
        world = draw(np.random.default_rng([self.seed, stream, step, number]))
        return world if self.fair else world._replace(threshold=0.0)

    @cached_property
    def validation(self) -> list[World]:
        count = self.held_out * len(self.draws)
        return [self.world(families.VALIDATION, 0, number) for number in range(count)]

    def validate(self, actor: Actor) -> list[Outcome]:
        return in_threads(lambda world: outcome(world, actor), self.validation, self.workers)

    def cost(self, world: World, result: Outcome, driving: float) -> float:
        return cost(world, result, driving, self.guard)

    def cost_where(self, counts: Callable[[World], bool], actor: Actor) -> float:
        """Return the total cost on some of the held-out worlds."""
        runs = [run for run in zip(self.validation, cycle(self.driving)) if counts(run[0])]
        return sum(
            in_threads(
                lambda run: self.cost(run[0], outcome(run[0], actor), run[1]), runs, self.workers
            )
        )

    def mean_cost(self, outcomes: Sequence[Outcome]) -> float:
        return fmean(map(self.cost, self.validation, outcomes, cycle(self.driving)))
