"""What a policy sees and what it answers. Times are seconds from now."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from fairx_allocation.model.checks import InputError
from fairx_allocation.model.floor import Array, Floor, gaps, points
from fairx_allocation.model.robot import Robot
from fairx_allocation.model.site import Site
from fairx_allocation.model.task import Task, reward
from fairx_allocation.policy.history import History, distinct
from fairx_allocation.policy.options import typical_trip

if TYPE_CHECKING:
    from fairx_allocation.policy.routes import Routes
    from fairx_allocation.policy.shortlist import Shortlist

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

NONE = -1


def groups_of(robots: Sequence[Robot]) -> Indices:
    return np.array(distinct([robot.group for robot in robots])[1], dtype=np.intp)


@dataclass
class Fleet:
    """One row per robot. A robot on its way to a task is not busy: it may be redirected."""

    robots: Sequence[Robot]
    origin: Array  # [robots, 2] from where it can next set off
    free_in: Array
    busy: Mask
    holding: Indices  # the task that it is on its way to, or NONE
    parked: Indices  # the parking place that it has been given, or NONE
    share: Array  # what it has had, over its fair share
    standing: Array  # how far above (+) or below (-) its share it counts as
    energy: Array  # watt-hours above its reserve once it is free; infinite without a battery
    drain: Array  # how much faster than modelled its battery is taken to run down
    resting: Mask  # it must charge before it works again
    docked: Mask  # it has a charger, and so needs no parking place
    features: Array  # [robots, 4] what it tells its neighbours
    listen: Callable[[], Array]  # deferred, because only learned policies use it

    @cached_property
    def heard(self) -> Array:
        """Return [robots, slots, 4]: the features of each robot's neighbours, nearest first."""
        return self.listen()

    @cached_property
    def speed(self) -> Array:
        return np.array([robot.speed for robot in self.robots])

    @cached_property
    def capability(self) -> Array:
        return np.array([robot.capability for robot in self.robots])

    @cached_property
    def off_duty(self) -> Array:
        return np.array([robot.off_duty for robot in self.robots])

    @cached_property
    def groups(self) -> Indices:
        return groups_of(self.robots)

    def skilled(self, needs: Sequence[frozenset[str]], which: Sequence[int]) -> Mask:
        """Return [robots, tasks] for tasks that each need one of a few sets of skills."""
        kinds, kind_of = distinct([robot.skills for robot in self.robots])
        able = np.array([[need <= skills for need in needs] for skills in kinds], bool)
        return able[:, which][kind_of]


@dataclass
class Backlog:
    """One row per released task whose work has not begun, oldest first."""

    tasks: Sequence[Task]
    ready_in: Array  # negative once it is waiting
    due_in: Array
    shunned: Sequence[frozenset[str]]  # robots that failed to reach it

    @cached_property
    def at(self) -> Array:
        return points([task.at for task in self.tasks])

    @cached_property
    def end(self) -> Array:
        return points([task.end for task in self.tasks])

    @cached_property
    def work(self) -> Array:
        return np.array([task.work for task in self.tasks], dtype=float)

    @cached_property
    def difficulty(self) -> Array:
        return np.array([task.difficulty for task in self.tasks], dtype=float)


class Tables:
    """Quantities of (robot, task) pairs. `rows` and `columns` pick from the fleet and backlog."""

    fleet: Fleet
    backlog: Backlog
    rows: Any = (slice(None), None)
    columns: Any = slice(None)

    if TYPE_CHECKING:

        @cached_property
        def metres(self) -> Array: ...

        @cached_property
        def carry(self) -> Array: ...

    @cached_property
    def travel(self) -> Array:
        return self.metres / self.fleet.speed[self.rows]

    @cached_property
    def arrive_in(self) -> Array:
        return self.fleet.free_in[self.rows] + self.travel

    @cached_property
    def start_in(self) -> Array:
        return np.maximum(self.arrive_in, self.backlog.ready_in[self.columns])

    @cached_property
    def service(self) -> Array:
        """Return the seconds from the start of the work to its end."""
        return self.backlog.work[self.columns] + self.carry / self.fleet.speed[self.rows]

    @cached_property
    def reward(self) -> Array:
        difficulty = self.backlog.difficulty[self.columns]
        return np.asarray(reward(difficulty, self.fleet.capability[self.rows]))

    def least_by_task(self, table: Array) -> Array:
        """Return for each pair the least of its task's entries."""
        return table.min(axis=0)


class Pairs(Tables):
    """Some of a situation's pairs, so that its tables are flat."""

    def __init__(self, situation: "Situation", rows: Indices, columns: Indices) -> None:
        self.situation, self.fleet, self.backlog = situation, situation.fleet, situation.backlog
        self.rows, self.columns = rows, columns

    @cached_property
    def metres(self) -> Array:
        if not self.situation.site.floor.straight:
            return self.situation.metres[self.rows, self.columns]
        return gaps(self.fleet.origin[self.rows], self.backlog.at[self.columns])

    @cached_property
    def carry(self) -> Array:
        return self.situation.carry[self.rows, self.columns]

    def least_by_task(self, table: Array) -> Array:
        least = np.full(len(self.backlog.tasks), np.inf)
        np.fmin.at(least, self.columns, table)
        return least[self.columns]


@dataclass
class Situation(Tables):
    """Derived tables are [robots, tasks]."""

    now: float
    site: Site
    fleet: Fleet
    backlog: Backlog
    history: History
    price: float = 0.0
    taken: Sequence[int] = ()  # parking places in use, also by robots that are off duty
    aim: float = 0.0  # the Jain index that the price steers for
    routes: "Routes | None" = None  # under a backlog, for a policy that follows them
    shortlisted: bool = False  # there are so many pairs that only the promising ones are scored
    elsewhere: tuple[int, int] = (0, 0)  # robots on duty that take no part; those with a task

    @cached_property
    def floors(self) -> list[tuple[Floor, Indices]]:
        """Return each floor that robots of some size see, with their rows."""
        if self.site.floor.straight:
            return [(self.site.floor, np.arange(len(self.fleet.robots)))]
        rows = defaultdict(list)
        for row, robot in enumerate(self.fleet.robots):
            rows[self.site.floor.for_radius(robot.radius)].append(row)
        return [(floor, np.array(own)) for floor, own in rows.items()]

    def distances(self, origins: Array, goals: Array) -> Array:
        """Return [robots, goals] metres, from one origin for each robot."""
        if len(self.floors) == 1:
            return self.floors[0][0].distances(origins, goals)
        metres = np.empty((len(origins), len(goals)))
        for floor, rows in self.floors:
            metres[rows] = floor.distances(origins[rows], goals)
        return metres

    @cached_property
    def metres(self) -> Array:
        return self.distances(self.fleet.origin, self.backlog.at)

    @cached_property
    def carry(self) -> Array:
        """Return the metres from the first stop to the drop."""
        backlog, shape = self.backlog, (len(self.fleet.robots), len(self.backlog.tasks))
        if self.site.floor.straight:
            return np.broadcast_to(gaps(backlog.at, backlog.end), shape)
        metres = np.empty(shape)
        for floor, rows in self.floors:
            metres[rows] = [task.carry(floor) for task in backlog.tasks]
        return metres

    @cached_property
    def skilled(self) -> Mask:
        return self.fleet.skilled(*distinct([task.skills for task in self.backlog.tasks]))

    @cached_property
    def skilled_lately(self) -> Mask:
        """Return [robots, recent tasks]."""
        return self.fleet.skilled(*self.history.needs)

    @cached_property
    def pace(self) -> float:
        """Return the fleet's mean speed."""
        return float(self.fleet.speed.sum()) / len(self.fleet.robots)

    @cached_property
    def typical_service(self) -> float:
        _, carry, work, _ = self.history.typical
        return work + carry / self.pace

    @cached_property
    def trip(self) -> float:
        """Return the seconds of a typical empty trip: the unit that makes scores portable."""
        return typical_trip(self.history.typical[0], self.typical_service, self.pace)

    @cached_property
    def on_duty(self) -> Mask:
        return np.array([robot.on_duty <= self.now for robot in self.fleet.robots])

    @cached_property
    def crowd(self) -> int:
        """Return how many robots of the whole fleet are on duty."""
        return int(self.on_duty.sum()) + self.elsewhere[0]

    @cached_property
    def unheld(self) -> Mask:
        """Return [tasks]: those that no robot is on its way to."""
        unheld = np.ones(len(self.backlog.tasks) + 1, dtype=bool)  # the last stands for NONE
        unheld[self.fleet.holding] = False
        return unheld[:-1]


@dataclass
class Scores:
    """The options that were weighed. Tables are [robots, tasks], in seconds of waiting."""

    terms: dict[str, Array]
    total: Array  # minus infinity where the pair was not on offer
    inputs: Array | None = None  # [robots, tasks, features], where a network took part
    unit: float = 0.0  # the seconds that the network's output is multiplied by
    shortlist: "Shortlist | None" = None  # with one, the tables are flat, and it indexes them

    def at(self, pair: tuple[int, int]) -> Any:
        """Return the index of a (robot, option) pair in the tables."""
        return self.shortlist.index(pair) if self.shortlist else pair

    def of_robot(self, row: int) -> Array:
        return self.total[self.shortlist.pairs.rows == row if self.shortlist else row]


@dataclass
class Weighed:
    """One round of parking. Tables are [idle robots, their few best places]."""

    rows: Indices
    places: Indices
    detour: Array  # metres
    scores: Scores  # against staying; a place that would save no waiting is not on offer


@dataclass
class Decision:
    """Rows of the situation's tables. The book refuses pairs that break a hard rule."""

    assigned: dict[int, int] = field(default_factory=dict)  # task to robot: go now
    reserved: dict[int, int] = field(default_factory=dict)  # task to robot: planned, not yet sent
    parking: dict[int, int] = field(default_factory=dict)  # robot to parking place
    review_in: float = math.inf
    scores: Scores | None = None
    weighed: list[Weighed] = field(default_factory=list)
    rule: str = ""  # how a policy without scores chose, completing "robot_1 takes task_1: "


class Policy(Protocol):
    def decide(self, situation: Situation, allowed: Mask) -> Decision:
        """Choose among the [robots, tasks] pairs that the hard rules allow."""


def check_decision(decision: object, situation: Situation, policy: Policy) -> None:
    if not isinstance(decision, Decision):
        raise InputError(f"the policy {type(policy).__name__} must return a Decision")
    pairs, robots = decision.assigned | decision.reserved, range(len(situation.fleet.robots))
    for kind, given, known in (
        ("task", pairs, range(len(situation.backlog.tasks))),
        ("robot", (*decision.assigned.values(), *pairs.values(), *decision.parking), robots),
        ("parking place", decision.parking.values(), range(len(situation.site.parking))),
    ):
        for index in given:
            if index not in known:
                raise InputError(f"the policy {type(policy).__name__} names no {kind} by {index!r}")
