"""One robot's execution, between the allocator and the robot's own software."""

import uuid
from typing import Any

from rclpy.node import Node

import fairx_allocation.msg as msg
from fairx_allocation.dispatch.execution import Drive, Execution
from fairx_allocation.dispatch.messages import SHUT_DOWN
from fairx_allocation.model.floor import Pose
from fairx_allocation.model.robot import Robot
from fairx_allocation.ros import convert, wiring
from fairx_allocation.ros.battery_gauge import BatteryGauge
from fairx_allocation.ros.docking import DOCKING
from fairx_allocation.ros.drivers import DOUBT, DRIVERS
from fairx_allocation.ros.hookup import Hookup
from fairx_allocation.ros.localizer import Localizer
from fairx_allocation.ros.neighborhood import Neighborhood
from fairx_allocation.ros.parameters import AgentParameters
from fairx_allocation.ros.pilot import Pilot
from fairx_allocation.ros.worker import Worker


class Agent:
    def __init__(
        self,
        node: Node,
        given: AgentParameters,
        robot: Robot,
        stopwatch: wiring.Stopwatch,
        alarms: wiring.Alarms,
        reports: Any,
    ) -> None:
        name, hookup = robot.name, Hookup(node, robot.prefix, given, self.step, links=[])
        self.links = hookup.links
        self.now, self.alarms, self.reports = stopwatch.now, alarms, reports
        self.tolerance = given.goal_tolerance + DOUBT
        self.execution = Execution(robot, uuid.uuid4().hex[:12], simulated=given.swarm)
        self.localizer = Localizer(node, robot.prefix, given.pose_topic, self.step)
        self.gauge = (
            BatteryGauge(node, robot.prefix, robot.battery_scale) if robot.battery else None
        )
        docking = DOCKING[robot.docking](hookup, self.gauge) if robot.docking in DOCKING else None
        self.pilot = Pilot(DRIVERS[robot.driver](hookup, self.localizer), docking)
        self.worker = None if given.swarm else Worker(hookup, robot)
        self.neighborhood = Neighborhood(node, name, stopwatch, given.neighbor_timeout)
        self.features = node.create_publisher(
            msg.RobotFeatures, f"{name}/features", wiring.BEST_EFFORT
        )
        self.capability = node.create_publisher(
            msg.Capability, f"{name}/capability", wiring.LATCHED
        )
        self.capability.publish(convert.capability_to_msg(robot))
        wiring.subscribe(
            node, msg.Assignment, f"{name}/assignment", self._on_assignment, wiring.NEWEST
        )
        self._reported: object = None
        self._work_problem = ""

    def checks(self) -> dict[str, str]:
        """Return the problem that each check finds, to follow the robot's name."""
        checks = self.localizer.problems | self.pilot.problems
        if self.gauge:
            checks["battery"] = self.gauge.problem
        if self.worker and self.worker.expected:
            checks["work"] = self._work_problem
        return checks

    def step(self, report: bool = False) -> None:
        execution, pose, now = self.execution, self.localizer.pose, self.now()
        self.pilot.watch(now)
        if self.worker:
            self._work_problem = self.worker.watch(now)
            execution.served = self.worker.expected
        if pose is None:
            return
        while True:  # a stop without work ends at once, and the next goal may be here already
            if not execution.simulated and execution.strayed(pose, self.tolerance):
                self._obey(execution.failed("it was moved away during the work", now))
            self._obey(execution.tick(now))
            free = not (self.worker and self.worker.link.unwinding)
            if free and (done := self.pilot.check(pose, now)):
                self._obey(
                    execution.failed(done.failure, now) if done.failure else execution.arrived(now)
                )
            elif self.worker and (done := self.worker.check(execution, now)):
                self._obey(
                    execution.failed(done.failure, now) if done.failure else execution.worked(now)
                )
            elif execution.wake_at > now:
                break
        self.alarms.set(self.step, execution.wake_at)
        # Without a reading it could be run flat, so it takes no work.
        unread = self.gauge.problem if self.gauge and self.gauge.charge is None else ""
        hindrance = next(
            filter(None, (*self.pilot.problems.values(), unread, self._work_problem)), ""
        )
        state = (
            execution.phase,
            execution.work,
            execution.goal,
            execution.order.ticket,
            execution.outcome,
            hindrance,
        )
        if report or state != self._reported:
            self._reported = state
            self._report(pose, now, hindrance)

    def leave(self) -> None:
        """Stop the robot, and tell the allocator not to count on it."""
        for link in self.links:
            link.leave()
        if pose := self.localizer.pose:
            self._obey(Drive(None))
            self._report(pose, self.now(), SHUT_DOWN)

    def _report(self, pose: Pose, now: float, hindrance: str) -> None:
        own, gauge = self.execution.features(pose, now), self.gauge
        heard, charge = self.neighborhood.heard(own, now), gauge.charge if gauge else None
        report = self.execution.report(pose, self.localizer.odometer, now, heard, charge)._replace(
            silent=self.neighborhood.silent(now),
            hindrance=hindrance,
            docked=self.pilot.docked,
            charging=bool(gauge and gauge.charging),
        )
        self.reports.publish(convert.report_to_msg(report))
        self.features.publish(convert.features_to_msg(own))

    def _on_assignment(self, message: Any) -> None:
        self._obey(self.execution.hear(convert.assignment_from_msg(message), self.now()))
        self.step()

    def _obey(self, command: Drive | None) -> None:
        if command and self.localizer.pose:
            self.pilot.drive(command, self.localizer.pose, self.now())
