"""A robot's state machine: it takes events and the time, and says where to drive."""

import math
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from fairx_allocation.dispatch.messages import (
    CHARGER,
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

ERRAND_RETRY = 30.0  # seconds after a failure
UNTIMED = 60.0  # seconds that work of unknown length is expected to take at least


class Drive(NamedTuple):
    """The command for the robot's driver; no goal means stop."""

    goal: Pose | None
    dock: str | None = None  # if the goal is a charger: the name of its dock, perhaps empty


class Work(Enum):
    """What ends the work at a stop."""

    TIMER = auto()
    SERVER = auto()
    CONFIRMATION = auto()


class Execution:
    def __init__(self, robot: Robot, incarnation: str, simulated: bool = True) -> None:
        self.robot = robot
        self.incarnation = incarnation
        self.simulated = simulated
        self.served = False  # whether the robot has a server that does its work
        self.journal = ""
        self.order = Order()
        self.phase = Phase.IDLE
        self.work: Work | None = None
        self.goal: Pose | None = None  # where it is driving
        self.outcome: Outcome | None = None
        self._newest = (0, 0)
        self._reports = 0
        self._destination: Pose | None = None  # where it would be, were it not paused
        self._ready_at = self._leg_ends = self._carry_takes = self._work_ends = 0.0
        self._lease_ends = math.inf
        self._errand_at, self._errand_fault = -math.inf, ""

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
            self.phase, self._errand_at, self._errand_fault = Phase.IDLE, -math.inf, ""
        self.order = order
        self._carry_takes = assignment.carry / self.robot.speed
        leg = assignment.carry if self.phase == Phase.CARRYING else assignment.approach
        self._leg_ends = now + leg / self.robot.speed

        if order.task is None:
            goal = order.goal if now >= self._errand_at else None
            return self._enter(Phase.DRIVING if goal else Phase.IDLE, goal)
        if self.outcome and self.outcome.ticket == order.ticket:
            return None  # a grant is never run twice
        if order.cancel:
            return self._finish(Result.CANCELLED)
        if self.phase == Phase.IDLE:
            return self._enter(Phase.DRIVING, order.task.at, anew=True)
        if self.phase == Phase.ARRIVED and order.granted and not order.paused:
            return self._begin(Phase.WORKING, order.task.duration, now)
        if self.work is Work.CONFIRMATION and order.confirmed >= self.phase:
            return self.worked(now)
        return self._steer()

    def arrived(self, now: float) -> Drive | None:
        task = self.order.task
        self.goal = None
        if task is None:
            self._errand_at, self._errand_fault = math.inf, ""
            return self._enter(Phase.IDLE, None)
        if self.phase == Phase.CARRYING:
            return self._begin(Phase.DROPPING, task.drop_duration, now)
        return self._enter(Phase.ARRIVED, None) if self.phase == Phase.DRIVING else None

    @property
    def wake_at(self) -> float:
        """Return when `tick` next has something to do."""
        if self.phase == Phase.DRIVING:
            return self._lease_ends
        return self._work_ends if self.work is Work.TIMER else math.inf

    def tick(self, now: float) -> Drive | None:
        if self.work is Work.CONFIRMATION and self.served:
            self.work = Work.SERVER
        if now < self.wake_at:
            return None
        # Driving ends here only when the lease runs out.
        return self._enter(Phase.IDLE, None) if self.phase == Phase.DRIVING else self.worked(now)

    def worked(self, now: float) -> Drive | None:
        """The work at this stop is done."""
        if (task := self.order.task) and self.phase == Phase.WORKING:
            if task.drop:
                self._leg_ends = now + self._carry_takes
                return self._enter(Phase.CARRYING, task.drop)
            if task.drop_duration and self.work is Work.TIMER:
                return self._begin(Phase.DROPPING, task.drop_duration, now)
        return self._finish(Result.DONE)

    def failed(self, detail: str, now: float) -> Drive | None:
        """The goal could not be reached, or the work could not be done."""
        if self.order.task is None:
            self._errand_at, self._errand_fault = now + ERRAND_RETRY, detail
        return self._finish(Result.FAILED, detail)

    def strayed(self, pose: Pose, tolerance: float) -> bool:
        """Return whether it has left the stop at which it works; a work server may move it."""
        if (task := self.order.task) is None or self.work in (None, Work.SERVER):
            return False
        return pose.gap(task.at if self.phase == Phase.WORKING else task.end) > tolerance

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
            unconfirmed=self.work is Work.CONFIRMATION,
            errand_fault=self._errand_fault,
        )

    def features(self, pose: Pose, now: float) -> Features:
        task, speed, goal = self.order.task, self.robot.speed, self._destination
        seconds = max(self._leg_ends - now, pose.gap(goal) / speed) if goal else 0.0
        if task is None or self.phase == Phase.IDLE:
            free_at = goal or pose
        else:
            free_at = task.end
            if self.work is Work.TIMER:
                seconds = max(0.0, self._work_ends - now)
            elif self.work:  # the longer it overruns, the less others should wait for it
                seconds = max(
                    abs(self._work_ends - now), UNTIMED * (self.work is Work.CONFIRMATION)
                )
            elif self.phase <= Phase.ARRIVED:
                seconds = max(seconds, self._ready_at - now) + (task.duration or 0.0)
            if self.phase <= Phase.WORKING:
                seconds += self._carry_takes
            if self.phase <= Phase.CARRYING:
                seconds += task.drop_duration or 0.0
        return Features(self.robot.name, free_at.x, free_at.y, seconds, speed)

    def _begin(self, phase: Phase, duration: float | None, now: float) -> Drive | None:
        command = self._enter(phase, None)
        # A real delivery must not leave empty because nobody said how long loading takes.
        untimed = (
            duration is None and not self.simulated and self.order.task and self.order.task.drop
        )
        self.work = Work.SERVER if self.served else Work.CONFIRMATION if untimed else Work.TIMER
        self._work_ends = now + (duration or 0.0)
        return command

    def _finish(self, result: Result, detail: str = "") -> Drive | None:
        if ticket := self.order.ticket:
            self.outcome = Outcome(ticket, result, detail)
        return self._enter(Phase.IDLE, None)

    def _enter(self, phase: Phase, destination: Pose | None, anew: bool = False) -> Drive | None:
        self.phase, self._destination, self.work = phase, destination, None
        return self._steer(anew)

    def _steer(self, anew: bool = False) -> Drive | None:
        before, self.goal = self.goal, None if self.order.paused else self._destination
        dock = self.order.dock if self.order.errand == CHARGER else None
        return Drive(self.goal, dock) if anew or self.goal != before else None
