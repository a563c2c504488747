"""A robot's state machine: it takes events and the time, and says where to drive."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from fairx_allocation.dispatch.messages import (
    Assignment,
    Order,
    Outcome,
    Phase,
    Report,
    Result,
)
from fairx_allocation.model.floor import Pose
from fairx_allocation.model.robot import Robot
from fairx_allocation.policy.neighbors import Features


class Drive(NamedTuple):
    """The command for the robot's driver; no goal means stop."""

    goal: Pose | None


class Execution:
    def __init__(self, robot: Robot, incarnation: str) -> None:
        self.robot = robot
        self.incarnation = incarnation
        self.journal = ""
        self.order = Order()
        self.phase = Phase.IDLE
        self.goal: Pose | None = None
        self.outcome: Outcome | None = None
        self._newest = (0, 0)
        self._reports = 0
        self._ready_at = self._leg_ends = self._carry_takes = 0.0
        self._lease_ends = self._work_ends = math.inf
        self._errand_over = False

    @property
    def wake_at(self) -> float:
        """Return when `tick` next has something to do."""
        return self._lease_ends if self.phase == Phase.DRIVING else self._work_ends

    def hear(self, assignment: Assignment, now: float) -> Drive | None:
        stamp = (assignment.epoch, assignment.sequence)
        if (
            (assignment.robot, assignment.incarnation) != (self.robot.name, self.incarnation)
            or self.journal not in ("", assignment.journal)
            or stamp <= self._newest
        ):
            return None
        self.journal, self._newest = assignment.journal, stamp
        self._lease_ends, self._ready_at = now + assignment.lease, now + assignment.ready_in
        order = assignment.order
        if (order.ticket, order.goal) != (self.order.ticket, self.order.goal):
            if self.phase >= Phase.WORKING and self.order.ticket:  # taken away while under way
                self.outcome = Outcome(self.order.ticket, Result.CANCELLED)
            self.phase, self._work_ends, self._errand_over = Phase.IDLE, math.inf, False
        self.order = order
        self._carry_takes = assignment.carry / self.robot.speed
        leg = assignment.carry if self.phase == Phase.CARRYING else assignment.approach
        self._leg_ends = now + leg / self.robot.speed

        if order.task is None:
            goal = None if self._errand_over else order.goal
            return self._enter(Phase.DRIVING if goal else Phase.IDLE, goal)
        if self.outcome and self.outcome.ticket == order.ticket:
            return None  # a grant is never run twice
        if order.cancel:
            return self._finish(Result.CANCELLED)
        if self.phase == Phase.IDLE:
            return self._enter(Phase.DRIVING, order.task.at, anew=True)
        if self.phase == Phase.ARRIVED and order.granted:
            return self._enter(Phase.WORKING, None, now + order.task.duration)
        return None

    def arrived(self, now: float) -> Drive | None:
        task = self.order.task
        self.goal = None
        if task is None:
            self._errand_over = True
            return self._enter(Phase.IDLE, None)
        if self.phase == Phase.CARRYING:
            return self._enter(Phase.DROPPING, None, now + task.drop_duration)
        return self._enter(Phase.ARRIVED, None) if self.phase == Phase.DRIVING else None

    def failed(self, detail: str) -> Drive | None:
        """The driver could not reach the goal. An errand is tried again at the next renewal."""
        return self._finish(Result.FAILED, detail)

    def tick(self, now: float) -> Drive | None:
        if now < self.wake_at:
            return None
        task = self.order.task
        if self.phase == Phase.DRIVING or task is None:
            return self._enter(Phase.IDLE, None)  # the lease ran out
        if self.phase == Phase.WORKING and task.drop:
            self._leg_ends = now + self._carry_takes
            return self._enter(Phase.CARRYING, task.drop)
        if self.phase == Phase.WORKING and task.drop_duration:
            return self._enter(Phase.DROPPING, None, now + task.drop_duration)
        return self._finish(Result.DONE)

    def features(self, pose: Pose, now: float) -> Features:
        task, speed = self.order.task, self.robot.speed
        seconds = max(self._leg_ends - now, pose.gap(self.goal) / speed) if self.goal else 0.0
        if task is None or self.phase == Phase.IDLE:
            free_at = self.goal or pose
        else:
            free_at = task.end
            if self.phase in (Phase.WORKING, Phase.DROPPING):
                seconds = max(0.0, self._work_ends - now)
            elif self.phase <= Phase.ARRIVED:
                seconds = max(seconds, self._ready_at - now) + task.duration
            if self.phase <= Phase.WORKING:
                seconds += self._carry_takes
            if self.phase <= Phase.CARRYING:
                seconds += task.drop_duration
        return Features(self.robot.name, free_at.x, free_at.y, seconds, speed)

    def report(
        self,
        pose: Pose,
        odometer: float,
        now: float,
        neighbors: Sequence[Features] = (),
        charge: float | None = None,
    ) -> Report:
        self._reports += 1
        return Report(
            robot=self.robot.name,
            incarnation=self.incarnation,
            sequence=self._reports,
            journal=self.journal,
            pose=pose,
            goal=self.goal,
            odometer=odometer,
            phase=self.phase,
            ticket=None if self.phase == Phase.IDLE else self.order.ticket,
            outcome=self.outcome,
            features=self.features(pose, now),
            neighbors=tuple(neighbors),
            charge=charge if self.robot.battery else None,
        )

    def _finish(self, result: Result, detail: str = "") -> Drive | None:
        if ticket := self.order.ticket:
            self.outcome = Outcome(ticket, result, detail)
        return self._enter(Phase.IDLE, None)

    def _enter(
        self, phase: Phase, goal: Pose | None, work_ends: float = math.inf, anew: bool = False
    ) -> Drive | None:
        changed = anew or goal != self.goal
        self.phase, self.goal, self._work_ends = phase, goal, work_ends
        return Drive(goal) if changed else None
