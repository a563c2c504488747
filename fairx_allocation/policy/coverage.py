"""How long tasks like the recent ones would wait, given where the robots will be."""

import numpy as np

from fairx_allocation.model.floor import Array
from fairx_allocation.policy.options import Conditions, Quantity
from fairx_allocation.policy.situation import Indices, Situation
from fairx_allocation.policy.tuning import TUNING, Tuning

DEPTH = 8  # robots counted in line for each expected task
FAR = 3.0  # trips; a task that no robot covers is taken to wait this long
EVIDENCE = 5  # tasks seen before the expected demand is trusted by half
SPOT = 1 / 3  # trips; pickups this close compete for the same robots
NEWCOMER = 0.6  # the chance that one more robot is the one that gets a task


def handicap(standing: Quantity, now: Conditions, tuning: Tuning) -> Quantity:
    """A robot above its share is passed over by the matching, so it covers less."""
    return tuning.parking_fairness * now.price * now.trip * standing


def chance_gone(demand: Quantity, robots: int, tuning: Tuning) -> Quantity:
    """The busier a spot, the likelier that the first in line is gone when a task comes."""
    rush = tuning.rush * robots * demand
    return rush / (1 + rush)


def tasks_while_idle(idle: int, seen: int, now: Conditions) -> float:
    """By Little's law an idle robot stays for about as many arrivals as there are idle robots."""
    return (idle + 1) * seen / (seen + EVIDENCE) * now.weights.wait


class Coverage:
    def __init__(
        self, situation: Situation, now: Conditions, ends: Array, ends_in: Array, idle: int
    ) -> None:
        """Robots will next be free at `ends`, in `ends_in` seconds."""
        fleet, history = situation.fleet, situation.history
        self.far = FAR * now.trip
        passed_over = handicap(fleet.standing[:, None], now, TUNING)
        self.delay = np.where(situation.skilled_lately, passed_over, np.inf)
        travel = situation.distances(ends, history.pickups) / fleet.speed[:, None]
        self.settled = travel + self.delay  # once each robot has got to where it is going
        self.arrival = np.full((len(ends) + 1, len(history.tasks)), self.far)
        self.arrival[:-1] = np.minimum(self.settled + TUNING.soon * ends_in[:, None], self.far)
        gone = chance_gone(history.crowding(SPOT * now.pace * now.trip), len(ends), TUNING)
        # [rank, tasks]: the chance that this one in line gets the task
        self.turns = (1 - gone) * gone ** np.arange(min(DEPTH, len(ends)))[:, None]
        self.weights = history.weights * tasks_while_idle(idle, len(history.tasks), now)

    def line(self) -> Array:
        """Return [ranks + 1, tasks]: the soonest arrivals."""
        return np.sort(self.arrival, axis=0)[: len(self.turns) + 1]

    def savings(self, line: Array, rows: Indices, arrival: Array) -> Array:
        """Return [rows, options, tasks]: the waiting saved by as many new arrival times."""
        own = self.arrival[rows, None]
        rivals = np.where(line[:-1, None, None] < own, line[:-1, None, None], line[1:, None, None])
        both = np.concatenate([self.settled[rows, None], arrival], axis=1)
        # With one arrival added to a sorted line, the k-th is that arrival clipped by its rivals.
        ranked = np.minimum(both, rivals)
        np.maximum(ranked[1:], rivals[:-1], out=ranked[1:])
        waits = np.einsum("krot,kt->rot", ranked, self.turns * self.weights)
        return waits[:, :1] - waits[:, 1:]

    def promise(self, line: Array, travel: Array) -> Array:
        """Return [places]: about what one more robot would save at each."""
        expected = (self.turns * line[:-1]).sum(axis=0) - line[0].clip(max=0)
        return NEWCOMER * np.maximum(expected - travel, 0) @ self.weights
