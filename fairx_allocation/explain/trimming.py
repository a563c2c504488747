"""Whom each robot should subscribe to, from masking its neighbours as the fleet moves."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from fairx_allocation.explain.importance import (
    Importance,
    Sample,
    from_neighbors,
    measure,
    without_each,
)
from fairx_allocation.model.floor import Array
from fairx_allocation.model.robot import Robot
from fairx_allocation.model.site import Site
from fairx_allocation.model.task import Task
from fairx_allocation.policy import neighbors, offers
from fairx_allocation.policy.history import History
from fairx_allocation.policy.network import Network
from fairx_allocation.policy.observation import LIMIT, PARKING_STAKE, parking_inputs
from fairx_allocation.policy.options import ParkingOption, closeness, reach
from fairx_allocation.policy.situation import NONE, Backlog, Fleet, Situation

PROBES = 8  # recent tasks that stand for the options that a robot will have
# Each change of a subscription costs as much traffic as minutes of its messages, hence these:
SMOOTHING = 0.3  # trips over which importance is averaged
KEEP = 0.1  # a neighbour stays until it falls to this part of the threshold
OUST = 3.0  # how much more a newcomer must matter than the one that it replaces in a full list


@dataclass
class Listening:
    """One robot's list of neighbours."""

    chosen: frozenset[str] = frozenset()
    smoothed: dict[str, float] = field(default_factory=dict)

    def update(
        self, importance: dict[str, float], weight: float, threshold: float, most: int
    ) -> None:
        """`weight` is that of this round against the earlier ones."""
        self.smoothed = {
            name: weight * importance.get(name, 0)
            + (1 - weight) * self.smoothed.get(name, threshold * (name in self.chosen))
            for name in sorted({*importance, *self.chosen})
        }
        claims = {
            name: value * (OUST if name in self.chosen else 1)
            for name, value in self.smoothed.items()
            if value >= threshold * (KEEP if name in self.chosen else 1)
        }
        self.chosen = frozenset(sorted(claims, key=lambda name: -claims[name])[:most])


class Trimmer:
    def __init__(self, site: Site, network: Network, threshold: float) -> None:
        self.site, self.network, self.threshold = site, network, threshold
        self.history = History(site.floor)
        self.lists: dict[str, Listening] = defaultdict(Listening)
        self._samples: list[Sample] = []
        self._notices: deque[float] = deque(maxlen=PROBES)

    def learn(self, task: Task, notice: float) -> None:
        self.history = self.history.plus(task)
        self._notices.append(notice)

    def remember(self, name: str, heard: Iterable[str]) -> None:
        """Take over a list that an earlier run of the importance node has left with a robot."""
        if name not in self.lists:
            self.lists[name] = Listening(frozenset(heard))

    def trim(self, robots: Sequence[Robot], table: Array, seconds: float) -> None:
        """Update the lists, `seconds` after the last round; `table` holds the robots' features."""
        network, situation = self.network, self._probe(robots, table)
        now, nearest = offers.conditions(situation), neighbors.nearest(table)
        with np.errstate(invalid="ignore"):  # a robot may have no way to a probe
            option = offers.task_options(situation, situation)
            around = offers.surroundings(situation, now, neighbors.SLOTS)
            inputs = offers.observe_tasks(option, around, now, network.columns)
        inputs = np.nan_to_num(inputs)
        covers = neighbors.covers(situation.fleet.heard, table[:, None, :2], reach(now))
        left = without_each(covers[:, 0], LIMIT)
        masks = 1 - from_neighbors(network) * (1 - left.T[:, :, None, None])

        def moved(options: Array) -> Array:
            return np.abs(network.value(options * masks) - network.value(options)).mean(axis=2).T

        changes = moved(inputs)
        if now.parks:  # the robot's own position stands for the places near it
            spot = ParkingOption(now.pace, 0, 0, 0, 0, 0, 0, covers.sum(axis=2))
            columns, shape = parking_inputs(spot, now), (len(robots), 1)
            nearby = offers.observe_parking(columns, shape, network.columns)
            changes += moved(nearby) / PARKING_STAKE
        # Against the spread of values among robots, which is what a decision turns on.
        changes /= max(float(network.value(inputs).std(axis=0).mean()), 1e-9)
        changes *= closeness(table[:, 2:3] / now.trip)  # no hurry for one that is busy for long
        weight = -math.expm1(-seconds / (SMOOTHING * now.trip))
        names = [robot.name for robot in robots]
        for name, rows, own in zip(names, nearest.tolist(), changes.tolist(), strict=True):
            listening = self.lists[name]
            listening.chosen &= set(names)
            by_name = {names[row]: value for row, value in zip(rows, own, strict=False)}
            listening.update(by_name, weight, self.threshold, network.slots)
        self._samples = [Sample(inputs[:, probe], left, False) for probe in range(inputs.shape[1])]

    def importance(self) -> Importance:
        """Return that of the last round over the whole fleet, for the inputs that it probed."""
        features, slots = measure(self.network, self._samples)
        probed = np.any([sample.inputs.any(axis=0) for sample in self._samples], axis=0)
        return Importance(dict(compress(features.items(), probed)), slots)

    def _probe(self, robots: Sequence[Robot], table: Array) -> Situation:
        """Every slot is filled, so that a neighbour that was dropped can come back."""
        nothing, none = np.zeros(len(robots)), np.full(len(robots), NONE)
        fleet = Fleet(
            robots=robots,
            origin=table[:, :2],
            free_in=nothing,
            busy=table[:, 2] > 0,
            holding=none,
            parked=none,
            share=nothing + 1,
            standing=nothing,
            energy=nothing + np.inf,
            drain=nothing + 1,
            resting=nothing > 0,
            docked=nothing > 0,
            features=table,
            listen=lambda: neighbors.nearest_in_slots(table),
        )
        tasks, ready_in = self.history.tasks[-PROBES:], np.array(self._notices)
        backlog = Backlog(tasks, ready_in, ready_in + np.inf, [frozenset()] * len(tasks))
        on_duty = max((robot.on_duty for robot in robots), default=0.0)
        return Situation(
            on_duty, self.site, fleet, backlog, self.history, aim=self.site.fairness.threshold
        )
