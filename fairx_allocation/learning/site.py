"""Training for one site: on a likeness of it in the compiled loop, judged on the site itself."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fairx_allocation.learning.costs import Outcome, cost
from fairx_allocation.learning.curriculum import Draw
from fairx_allocation.learning.families import MOST_TASKS
from fairx_allocation.learning.world import World, as_world
from fairx_allocation.model.checks import InputError
from fairx_allocation.model.floor import Array
from fairx_allocation.model.scenario import Scenario, load_scenario
from fairx_allocation.policy.network import Network
from fairx_allocation.policy.scored import ScoredPolicy
from fairx_allocation.simulation.comparison import in_processes, paired_interval
from fairx_allocation.simulation.runs import evaluate

LEAST_TASKS = 20
POOLED_SEEDS = range(1_000_000, 1_000_005)  # far from the seeds that people compare on
FIRST_HELD_OUT_SEED = 2_000_000


class Verdict(NamedTuple):
    gain: float  # in cost; 0.01 is about 1% of waiting
    error: float  # half the width of its 95% interval

    @property
    def better(self) -> bool:
        return self.gain > self.error


class Demand:
    """A site's tasks in two parts that share none: one to learn from, and one held out."""

    def __init__(self, path: Path) -> None:
        self.path, draws = path, [load_scenario(path, seed) for seed in POOLED_SEEDS]
        self.scenario, self.listed = draws[0], draws[0].tasks == draws[1].tasks
        if len(self.scenario.tasks) < LEAST_TASKS:
            raise InputError(f"{path}: training needs `demand:` or at least {LEAST_TASKS} tasks")
        self.world = as_world(self.scenario)
        self.ordered = sorted(self.scenario.tasks, key=lambda task: (task.release, task.id))
        if self.listed:
            order = np.random.default_rng(0).permutation(len(self.ordered))
            self.pool, self._unseen = self.world.tasks[order[::2]], order[1::2]
        else:
            self.pool = np.concatenate([as_world(draw).tasks for draw in draws])

    @property
    def draws(self) -> dict[str, Draw]:
        """Named by its content, so that a checkpoint is refused once the site has been edited."""
        robots, tasks, parking, *settings = self.world
        content = repr([robots.tolist(), tasks.tolist(), parking.tolist(), settings])
        return {hashlib.sha256(content.encode()).hexdigest(): self._likeness}

    def held_out(self, number: int) -> Scenario:
        if not self.listed:
            return load_scenario(self.path, FIRST_HELD_OUT_SEED + number)
        rng, tasks = np.random.default_rng(number), []
        picks = rng.choice(self._unseen, len(self.ordered))
        releases = self._releases(rng).tolist()
        for index, (pick, release) in enumerate(zip(picks, releases, strict=True)):
            task = self.ordered[pick]
            later = release - task.release
            times = {
                "earliest_start": task.ready + later,
                "deadline": task.deadline and max(0.0, task.deadline + later),
            }
            tasks.append(replace(task, id=f"task_{index}", release=release, after=(), **times))
        return replace(self.scenario, tasks=tuple(tasks))

    def _likeness(self, rng: np.random.Generator) -> World:
        release = self._releases(rng)[:MOST_TASKS]
        tasks = rng.choice(self.pool, len(release))
        tasks["ready"], tasks["release"] = tasks["ready"] - tasks["release"] + release, release
        return self.world._replace(tasks=tasks)

    def _releases(self, rng: np.random.Generator) -> Array:
        """Draw new times with the same rushes and lulls, but not the same chance bursts."""
        known, parts = self.world.tasks["release"], np.linspace(0, 1, 12)
        return np.interp(np.sort(rng.random(len(known))), parts, np.quantile(known, parts))


def site_cost(scenario: Scenario, network: Network) -> float:
    figures, world = evaluate(scenario, ScoredPolicy(network)), as_world(scenario)
    keys = ("mean_wait", "p95_wait", "distance", "reward", "jain", "unfinished")
    return cost(world, Outcome(*(figures.get(key, 0.0) for key in keys)).padded(world))


def judge(
    demand: Demand, networks: Sequence[Network], draws: int, workers: int | None = None
) -> Verdict:
    """Return how much better the second network does than the first, in the event simulator."""
    scenarios = [demand.held_out(number) for number in range(draws)]
    trials = [(scenario, network) for network in networks for scenario in scenarios]
    costs = list(in_processes(site_cost, trials, workers))
    return Verdict(*paired_interval(costs[:draws], costs[draws:]))
