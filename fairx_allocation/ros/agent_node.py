"""The agent: one robot's execution, between the allocator and the robot's navigation stack."""

import uuid
from typing import Any

from rclpy.node import Node

import fairx_allocation.msg as msg
from fairx_allocation.dispatch.execution import Drive, Execution
from fairx_allocation.dispatch.messages import Result
from fairx_allocation.model.checks import located
from fairx_allocation.model.floor import Floor
from fairx_allocation.model.robot import Robot
from fairx_allocation.model.scenario import load_scenario
from fairx_allocation.ros import convert, wiring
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
        scenario = load_scenario(path, simulated=simulated, with_tasks=False)
        with located(path):
            robots = [scenario.robot(name) for name in self.parameters.name.split()]
        self.stopwatch = wiring.Stopwatch(self)
        self.reports = self.create_publisher(msg.RobotReport, "fleet/reports", len(robots) * 2)
        self.agents = [Agent(self, robot, scenario.site.floor) for robot in robots]
        wiring.every(self, self.parameters.heartbeat, self._beat)

    def _beat(self) -> None:
        for agent in self.agents:
            agent.step(report=True)


class Agent:
    def __init__(self, node: AgentNode, robot: Robot, floor: Floor) -> None:
        name, given = robot.name, node.parameters
        self.node, self.now = node, node.stopwatch.now
        self.execution = Execution(robot, floor, incarnation=uuid.uuid4().hex[:12])
        self.localizer = Localizer(node, name, self.step)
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
        self._started = self.now()

    def step(self, report: bool = False) -> None:
        execution, pose, now = self.execution, self.localizer.pose, self.now()
        if pose is None:
            if now - self._started > 10:
                self.node.get_logger().warning(
                    f"{execution.robot.name} takes no work: no pose on its amcl_pose topic yet",
                    throttle_duration_sec=30.0,
                )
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
            self.node.reports.publish(
                convert.report_to_msg(execution.report(pose, self.localizer.odometer, now, heard))
            )
            self.features.publish(convert.features_to_msg(own))

    def _on_assignment(self, message: Any) -> None:
        self._obey(self.execution.hear(convert.assignment_from_msg(message), self.now()))
        self.step()

    def _obey(self, command: Drive | None) -> None:
        if command and self.localizer.pose:
            self.driver.drive(command.goal, self.localizer.pose, self.now())
