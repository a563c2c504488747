"""What training minimises, and the threads that measure it."""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import numpy as np

from fairx_allocation.learning.compiled.episode import play
from fairx_allocation.learning.compiled.state import Actor
from fairx_allocation.learning.world import WAITING, World
from fairx_allocation.model.task import reward
from fairx_allocation.policy.fairness import jain
from fairx_allocation.policy.network import Network
from fairx_allocation.policy.observation import FEATURES
from fairx_allocation.policy.situation import NONE
from fairx_allocation.policy.tuning import TUNING

Item = TypeVar("Item")
Result = TypeVar("Result")

FORMULA = Actor(TUNING, np.zeros((len(FEATURES), 0)), np.zeros(0), 0, 0.0)
DRIVING, TAIL, UNFAIRNESS, UNFINISHED = 0.4, 0.1, 8.0, 0.03  # against the log of the mean wait
SCATTER = 0.008  # single runs must stay above the threshold, so training aims higher
NOTICE = 0.02  # of the notice given, added to waits
TINY = 1e-6


class Outcome(NamedTuple):
    wait: float
    p95_wait: float
    distance: float
    reward: float
    jain: float
    unfinished: float

    def padded(self, world: World) -> "Outcome":
        """Make ratios safe: that of two waits near zero is all noise."""
        slack = NOTICE * float((world.tasks["ready"] - world.tasks["release"]).mean()) + TINY
        waits = (self.wait + slack, self.p95_wait + 5 * slack)
        return Outcome(*waits, self.distance + TINY, self.reward + TINY, self.jain, self.unfinished)


def actor_of(network: Network) -> Actor:
    hidden = np.zeros((len(FEATURES), network.layers[0].shape[1]))
    hidden[network.columns] = network.layers[0]
    return Actor(TUNING, hidden, network.layers[1][:, 0].copy(), network.slots, 0.0)


def outcome(world: World, actor: Actor) -> Outcome:
    agents, jobs, _ = play(world, actor)
    done = jobs[jobs["robot"] != NONE]
    waits = np.sort(done["start"] - done["ready"]) if len(done) else np.zeros(1)
    rewards = reward(done["difficulty"], agents["capability"][done["robot"]])
    duty = np.minimum(agents["off_duty"], done["end"].max(initial=0)) - agents["on_duty"]
    earned = np.bincount(done["robot"], rewards, len(agents))
    return Outcome(
        wait=waits.mean(),
        p95_wait=waits[math.ceil(0.95 * len(waits)) - 1],
        distance=(agents["driven"] + agents["leg"]).sum() + done["carry"].sum(),
        reward=earned.sum(),
        jain=jain(earned[duty > 0] / duty[duty > 0]),
        unfinished=len(jobs) - len(done),
    ).padded(world)


def cost(world: World, result: Outcome, driving: float = DRIVING, guard: float = 0.0) -> float:
    """0.01 is about 1% of waiting."""
    weights = world.weights
    few_tasks = len(world.tasks) < 6 * len(world.robots)  # then the threshold is hard enough
    aim = world.threshold and world.threshold + SCATTER * (not few_tasks)
    return (
        weights.wait * (math.log(result.wait) + TAIL * math.log(result.p95_wait))
        + (driving + weights.travel - WAITING.travel) * math.log(result.distance)
        - 2 * weights.reward * math.log(result.reward)
        + (UNFAIRNESS + guard * (not few_tasks)) * max(0.0, aim - result.jain)
        + UNFINISHED * result.unfinished
    )


def in_threads(work: Callable[[Item], Result], items: Iterable[Item], workers: int) -> list[Result]:
    """The compiled loop lets go of the interpreter's lock."""
    pool = ThreadPoolExecutor(workers)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)  # Ctrl-C need not wait for the rest
