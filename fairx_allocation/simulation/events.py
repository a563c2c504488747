"""The event simulator: the real task book and executions, with time jumping between events."""

import heapq
import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from fairx_allocation.dispatch.book import Book, Saved, Step, Timing
from fairx_allocation.dispatch.execution import Drive, Execution
from fairx_allocation.dispatch.records import Record
from fairx_allocation.model.scenario import Scenario
from fairx_allocation.policy.neighbors import SLOTS
from fairx_allocation.policy.situation import Policy
from fairx_allocation.simulation.body import Body, Move

Observer = Callable[[Book, Step, float], None]


@dataclass
class Run:
    records: list[Record]
    moves: list[Move]


class Simulator:
    """Messages arrive at once, and each robot hears its nearest `neighbors` without delay."""

    def __init__(
        self,
        scenario: Scenario,
        policy: Policy,
        neighbors: int = SLOTS,
        saved: Saved | None = None,
        observer: Observer | None = None,
    ) -> None:
        floor = scenario.site.floor
        self.book = Book(scenario.site, policy, saved or Saved(), Timing(), neighbors)
        self.observer = observer
        self.unreleased = deque(sorted(scenario.tasks, key=lambda task: (task.release, task.id)))
        self.agents = {robot.name: Execution(robot, floor, "1") for robot in scenario.robots}
        self.bodies = {robot.name: Body(robot, floor) for robot in scenario.robots}
        self.moves: list[Move] = []
        self.alarms: list[tuple[float, str]] = []

    def run(self) -> Run:
        now = 0.0
        for name in sorted(self.agents):
            self._react(name, None, now)
        while now < math.inf:
            while self.unreleased and self.unreleased[0].release <= now:
                self.book.submit(self.unreleased.popleft(), 0.0, now)
            while self.alarms and self.alarms[0][0] <= now:
                self._wake(heapq.heappop(self.alarms)[1], now)
            step = self.book.step(now)
            if self.observer:
                self.observer(self.book, step, now)
            for assignment in step.assignments:
                name = assignment.robot
                self._react(name, self.agents[name].hear(assignment, now), now)
            now = self._next_time()
        return Run(list(self.book.tasks.all.values()), self.moves)

    def _next_time(self) -> float:
        while self.alarms and self.alarms[0][0] != self._due(self.alarms[0][1]):
            heapq.heappop(self.alarms)  # the robot was redirected meanwhile
        release = self.unreleased[0].release if self.unreleased else math.inf
        return min(release, self.book.wake_at, self.alarms[0][0] if self.alarms else math.inf)

    def _due(self, name: str) -> float:
        return min(self.agents[name].wake_at, self.bodies[name].arrives_at)

    def _wake(self, name: str, now: float) -> None:
        agent, body = self.agents[name], self.bodies[name]
        if body.arrives_at <= now:
            self.moves += body.drive(None, now)
            self._react(name, agent.arrived(now), now)
        elif agent.wake_at <= now:
            self._react(name, agent.tick(now), now)

    def _react(self, name: str, command: Drive | None, now: float) -> None:
        agent, body = self.agents[name], self.bodies[name]
        if command:
            target = agent.order.task.id if agent.order.task else agent.order.errand
            self.moves += body.drive(command.goal, now, target)
        self.book.hear(agent.report(body.pose(now), body.odometer(now), now), agent.robot, now)
        if (due := self._due(name)) < math.inf:
            heapq.heappush(self.alarms, (due, name))
