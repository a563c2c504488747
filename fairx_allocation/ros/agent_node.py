"""The agent: one robot's execution, between the allocator and the robot's navigation stack."""

import time
import uuid
from typing import Any

from rclpy.node import Node

import fairx_allocation.msg as msg
from fairx_allocation.dispatch.execution import Drive, Execution
from fairx_allocation.dispatch.messages import Result
from fairx_allocation.model.outline import Outline
from fairx_allocation.model.robot import Robot
from fairx_allocation.ros import convert, wiring
from fairx_allocation.ros.battery_gauge import BatteryGauge
from fairx_allocation.ros.drivers import GoalPoseDriver
from fairx_allocation.ros.localizer import Localizer
from fairx_allocation.ros.neighborhood import Neighborhood
from fairx_allocation.ros.parameters import AgentParameters


class AgentNode(Node):
    """Hosts one agent on a robot, and several in a large simulation."""

    def __init__(self, **options: Any) -> None:
        super().__init__("agent", **options)
        self.parameters = wiring.read_parameters(self, AgentParameters)
        path, simulated = self.parameters.scenario_path, wiring.is_simulated(self)
        outline = Outline(path, simulated)
        robots = [outline.robot(name) for name in self.parameters.name.split()]
        self.stopwatch = wiring.Stopwatch(self)
        self.reports = self.create_publisher(msg.RobotReport, "fleet/reports", len(robots) * 2)
        self.agents = [Agent(self, robot) for robot in robots]
        wiring.every(self, self.parameters.heartbeat, self._beat)

    def _beat(self) -> None:
        for agent in self.agents:
            agent.step(report=True)


class Agent:
    def __init__(self, node: AgentNode, robot: Robot) -> None:
        name, given = robot.name, node.parameters
        self.node, self.now = node, node.stopwatch.now
        self.execution = Execution(robot, incarnation=uuid.uuid4().hex[:12])
        self.localizer = Localizer(node, name, self.step)
        self.gauge = BatteryGauge(node, name) if robot.battery else None
        self.driver = GoalPoseDriver(node, name, self.localizer, given)
        self.neighborhood = Neighborhood(node, name, node.stopwatch, given.neighbor_timeout)
        self.alarm = wiring.Alarm(node, node.stopwatch, self.step)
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
        self._started = time.monotonic()

    def step(self, report: bool = False) -> None:
        execution, pose, now = self.execution, self.localizer.pose, self.now()
        if pose is None:
            self._warn("takes no work: no pose on its amcl_pose topic yet")
            return
        while True:  # a stop without work ends at once, and the next goal may be here already
            self._obey(execution.tick(now))
            if (result := self.driver.check(pose, now)) is Result.DONE:
                self._obey(execution.arrived(now))
            elif result is Result.FAILED:
                stalled = f"no progress for {self.node.parameters.stall_timeout:g} s"
                self._obey(execution.failed(stalled))
            elif execution.wake_at > now:
                break
        self.alarm.set(execution.wake_at)
        state = (execution.phase, execution.goal, execution.order.ticket, execution.outcome)
        if report or state != self._reported:
            self._reported = state
            own = execution.features(pose, now)
            heard = self.neighborhood.heard(own, now)
            charge = self.gauge.charge if self.gauge else None
            if self.gauge and charge is None:
                self._warn("cannot be kept charged: no reading on its battery_state topic yet")
            whole = execution.report(pose, self.localizer.odometer, now, heard, charge)
            whole = whole._replace(silent=self.neighborhood.silent(now))
            self.node.reports.publish(convert.report_to_msg(whole))
            self.features.publish(convert.features_to_msg(own))

    def _warn(self, problem: str) -> None:
        if time.monotonic() - self._started > 20:  # discovery takes a while
            name = self.execution.robot.name
            self.node.get_logger().warning(f"{name} {problem}", throttle_duration_sec=30.0)

    def _on_assignment(self, message: Any) -> None:
        self._obey(self.execution.hear(convert.assignment_from_msg(message), self.now()))
        self.step()

    def _obey(self, command: Drive | None) -> None:
        if command and self.localizer.pose:
            self.driver.drive(command.goal, self.localizer.pose, self.now())
