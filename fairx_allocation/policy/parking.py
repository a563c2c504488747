"""Where idle robots wait: at the declared places that most shorten the next tasks' waits."""

import numpy as np

from fairx_allocation.model.floor import Array
from fairx_allocation.policy.network import Network
from fairx_allocation.policy.observation import observe_parking
from fairx_allocation.policy.situation import NONE, Indices, Situation
from fairx_allocation.policy.tuning import TUNING

DEPTH = 10  # robots counted in line for each expected task
SHORTLIST = 3  # places weighed exactly for each robot
FAR = 3.0  # trips; a task that no robot covers is taken to wait this long
EVIDENCE = 5  # tasks seen before the expected demand is trusted by half


class Coverage:
    """How long tasks like the recent ones would wait, given where the robots will be."""

    def __init__(self, situation: Situation, idle_count: int) -> None:
        fleet, history = situation.fleet, situation.history
        self.far = FAR * situation.trip
        # A robot above its share is passed over by the matching, so it covers less.
        handicap = TUNING.parking_fairness * situation.price * situation.trip * fleet.standing
        self.delay = np.where(situation.skilled_lately, handicap[:, None], np.inf)
        occupied = TUNING.soon * fleet.features[:, 2]
        travel = situation.distances(fleet.features[:, :2], history.pickups) / fleet.speed[:, None]
        self.settled = travel + self.delay  # once each robot has got to where it is going
        self.arrival = np.full((len(fleet.robots) + 1, len(history.tasks)), self.far)
        self.arrival[:-1] = np.minimum(self.settled + occupied[:, None], self.far)
        # The busier a spot, the likelier that the first in line is gone when a task comes.
        closeness = np.exp(history.gaps * (-3 / (situation.pace * situation.trip)))
        rush = TUNING.rush * len(fleet.robots) * closeness @ history.weights
        taken = rush / (1 + rush)
        turns = (1 - taken) * taken ** np.arange(min(DEPTH, len(fleet.robots)))[:, None]
        # By Little's law an idle robot stays for about as many arrivals as there are idle robots.
        trust = len(history.tasks) / (len(history.tasks) + EVIDENCE)
        self.weights = history.weights * (idle_count + 1) * trust * situation.site.objective.wait
        self.turns = turns  # [rank, tasks]: the chance that this one in line gets the task

    def line(self) -> Array:
        """Return [ranks + 1, tasks]: the soonest arrivals."""
        return np.sort(self.arrival, axis=0)[: len(self.turns) + 1]

    def gains(self, line: Array, rows: Indices, arrival: Array) -> Array:
        """Return [rows, options]: the waiting saved by [rows, options, tasks] new arrival times."""
        own = self.arrival[rows, None]
        rivals = np.where(line[:-1, None, None] < own, line[:-1, None, None], line[1:, None, None])
        both = np.concatenate([self.settled[rows, None], arrival], axis=1)
        # With one arrival added to a sorted line, the k-th is that arrival clipped by its rivals.
        ranked = np.minimum(both, rivals)
        np.maximum(ranked[1:], rivals[:-1], out=ranked[1:])
        waits = np.einsum("krot,kt->ro", ranked, self.turns * self.weights)
        return waits[:, :1] - waits[:, 1:]

    def rough_gains(self, line: Array, travel: Array) -> Array:
        """Return [places]: about what one more robot would save at each."""
        expected = (self.turns * line[:-1]).sum(axis=0) - line[0].clip(max=0)
        return 0.6 * np.maximum(expected - travel, 0) @ self.weights


def park(situation: Situation, idle: Indices, network: Network | None) -> dict[int, int]:
    """Return new places by robot.

    Robots move one at a time, best gain first, because each move changes what the next is worth.
    """
    fleet, floor, trip = situation.fleet, situation.site.floor, situation.trip
    coverage = Coverage(situation, len(idle))
    places = situation.site.parking_points
    onward = floor.distances(places, situation.history.pickups)
    metres = situation.distances(fleet.origin, places)[idle]
    held = fleet.parked.copy()
    lost = np.setdiff1d(situation.taken, held).astype(np.intp)  # to robots that take no part
    # Changing course saves the rest of a trip that is under way.
    ahead = np.where(held[idle] == NONE, 0.0, metres[np.arange(len(idle)), held[idle]])
    cost = (
        TUNING.parking_cost * (metres - np.nan_to_num(ahead, posinf=0.0)[:, None]) / situation.pace
    )
    cost[:, lost] = np.inf
    if floor.one_way:  # never park where there is no way back
        cost[np.isinf(floor.distances(places, fleet.origin[idle])).T] = np.inf
    moves: dict[int, int] = {}
    while idle.size:
        line, each = coverage.line(), np.arange(len(idle))[:, None]
        rough = coverage.rough_gains(line, onward / situation.pace) - cost
        rough[:, held[held != NONE]] = -np.inf
        options = np.argpartition(-rough, min(SHORTLIST, len(places)) - 1)[:, :SHORTLIST]
        arrival = onward[options] / fleet.speed[idle, None, None] + coverage.delay[idle, None]
        gain = coverage.gains(line, idle, arrival)
        scores = gain - cost[each, options] - TUNING.parking_hysteresis * trip
        if network:
            travel = metres[each, options] / fleet.speed[idle, None]
            inputs = observe_parking(situation, idle, places[options], travel, gain)
            scores += trip * network.value(inputs)
        # A move must shorten waits: the network may hold a robot back but not make it wander.
        scores[np.isinf(rough[each, options]) | (gain <= 0.01 * trip)] = -np.inf
        position, option = np.unravel_index(scores.argmax(), scores.shape)
        if scores[position, option] <= 0:
            break
        row = int(idle[position])
        moves[row] = held[row] = int(options[position, option])
        late = TUNING.soon * metres[position, moves[row]] / fleet.speed[row]
        coverage.arrival[row] = np.minimum(arrival[position, option] + late, coverage.far)
        others = each[:, 0] != position
        idle, cost, metres = idle[others], cost[others], metres[others]
    return moves
