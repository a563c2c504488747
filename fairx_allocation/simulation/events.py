"""The event simulator: the real task book and executions, with time jumping between events."""

import heapq
import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from fairx_allocation.dispatch.book import Book, Saved, Step, Timing
from fairx_allocation.dispatch.execution import Drive, Execution
from fairx_allocation.dispatch.messages import CHARGER
from fairx_allocation.dispatch.records import Record, Status
from fairx_allocation.dispatch.survey import Hearing
from fairx_allocation.model.checks import check_number, located
from fairx_allocation.model.scenario import Scenario
from fairx_allocation.policy.neighbors import nearest_in_slots
from fairx_allocation.policy.situation import Policy
from fairx_allocation.simulation.battery import Battery
from fairx_allocation.simulation.body import Body, Move

READING_PERIOD = 30.0  # seconds between reports of a battery's level
LONGEST_WITH_BATTERIES = 100 * 86_400.0  # seconds, as each reading takes a step
PATIENCE = 86_400.0  # seconds of charging to wait for a task to become feasible

Observer = Callable[[Book, Step, float], None]


@dataclass
class Run:
    records: list[Record]
    moves: list[Move]
    lowest_charge: dict[str, float]  # of each robot that has a battery


class Simulator:
    """Messages arrive at once. By default each robot hears its nearest neighbours."""

    def __init__(
        self,
        scenario: Scenario,
        policy: Policy,
        hearing: Hearing = lambda _robots, table, _now: nearest_in_slots(table),
        saved: Saved | None = None,
        observer: Observer | None = None,
    ) -> None:
        floor = scenario.site.floor
        if any(robot.battery for robot in scenario.robots):
            for task in scenario.tasks:
                with located(f"task {task.id!r}, with batteries to simulate"):
                    check_number("release", task.ready, 0, LONGEST_WITH_BATTERIES)
        self.book = Book(scenario.site, policy, saved or Saved(), Timing(), hearing)
        self.observer = observer
        self.unreleased = deque(sorted(scenario.tasks, key=lambda task: (task.release, task.id)))
        self.agents = {robot.name: Execution(robot, "1") for robot in scenario.robots}
        self.bodies = {robot.name: Body(robot, floor) for robot in scenario.robots}
        self.batteries = {robot.name: Battery(robot) for robot in scenario.robots}
        self.moves: list[Move] = []
        self.alarms: list[tuple[float, str]] = []

    def run(self) -> Run:
        for _ in self.steps():
            pass
        return self.result()

    def result(self) -> Run:
        lowest = {name: one.lowest for name, one in self.batteries.items() if one.robot.battery}
        return Run(list(self.book.tasks.all.values()), self.moves, lowest)

    def steps(self) -> Iterator[float]:
        """Yield the time after each step of the task book."""
        now = changed_at = 0.0
        for name in sorted(self.agents):
            self._react(name, None, now)
        powered = [name for name, agent in self.agents.items() if agent.robot.battery]
        reading_at = READING_PERIOD if powered else math.inf
        while now < math.inf:
            while self.unreleased and self.unreleased[0].release <= now:
                self.book.submit(self.unreleased.popleft(), 0.0, now)
            while self.alarms and self.alarms[0][0] <= now:
                self._wake(heapq.heappop(self.alarms)[1], now)
            if now >= reading_at:
                reading_at = now + READING_PERIOD
                for name in powered:
                    self._react(name, None, now)
            step = self.book.step(now)
            if self.observer:
                self.observer(self.book, step, now)
            for assignment in step.assignments:
                name = assignment.robot
                self._react(name, self.agents[name].hear(assignment, now), now)
            if any(record.status is not Status.WAITING for record in step.changed):
                changed_at = now
            yield now
            now = self._next_time()
            if now < math.inf or (self.book.planner.hopeful and reading_at < changed_at + PATIENCE):
                now = min(now, reading_at)

    def _next_time(self) -> float:
        while self.alarms and self.alarms[0][0] != self._due(self.alarms[0][1]):
            heapq.heappop(self.alarms)  # the robot was redirected meanwhile
        release = self.unreleased[0].release if self.unreleased else math.inf
        return min(release, self.book.wake_at, self.alarms[0][0] if self.alarms else math.inf)

    def _due(self, name: str) -> float:
        stops_at = self.bodies[name].arrives_at
        if stops_at < math.inf:
            stops_at = min(stops_at, self.batteries[name].flat_at)
        return min(self.agents[name].wake_at, stops_at)

    def _wake(self, name: str, now: float) -> None:
        agent, body = self.agents[name], self.bodies[name]
        if body.arrives_at <= now:
            self.moves += body.drive(None, now)
            self._react(name, agent.arrived(now), now)
        elif self._due(name) <= now:
            self._react(name, agent.tick(now), now)

    def _react(self, name: str, command: Drive | None, now: float) -> None:
        agent, body = self.agents[name], self.bodies[name]
        if command:
            target = agent.order.task.id if agent.order.task else agent.order.errand
            self.moves += body.drive(command.goal, now, target)
        battery = self.batteries[name]
        if agent.goal and not battery.level(now):
            self.moves += body.drive(None, now)
            agent.failed("its battery is flat", now)
        docked = agent.order.errand == CHARGER and not agent.goal and battery.level(now) > 0
        battery.use(now, effort=float(body.arrives_at < math.inf), charging=docked)
        report = agent.report(body.pose(now), body.odometer(now), now, charge=battery.level(now))
        self.book.hear(report._replace(charging=docked), agent.robot, now)
        if (due := self._due(name)) < math.inf:
            heapq.heappush(self.alarms, (due, name))
