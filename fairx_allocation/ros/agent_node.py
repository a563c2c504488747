"""The agent node: hosts one agent on a robot, and several in a large simulation."""

import time
from dataclasses import replace
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node

import fairx_allocation.msg as msg
from fairx_allocation.model.outline import Outline
from fairx_allocation.ros import wiring
from fairx_allocation.ros.agent import Agent
from fairx_allocation.ros.health import robot_status
from fairx_allocation.ros.parameters import AgentParameters

FAREWELL = 0.2  # seconds for the last messages to leave
SETTLING = 10.0  # seconds of discovery, during which what is missing is not worth a warning


class AgentNode(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("agent", **options)
        self.agents: dict[str, Agent] = {}  # Kilted also destroys a node that fails below
        self.parameters = given = wiring.read_parameters(self, AgentParameters)
        outline = Outline(given.scenario_path, given.swarm)
        robots = [outline.robot(name) for name in given.name.split()]
        if given.swarm:
            robots = [
                replace(one, driver="goal_pose", docking="none", namespace="", battery_scale=1.0)
                for one in robots
            ]
        stopwatch = wiring.Stopwatch(self)
        alarms = wiring.Alarms(self, stopwatch)
        reports = self.create_publisher(msg.RobotReport, "fleet/reports", len(robots) * 2)
        self.diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.agents = {
            robot.name: Agent(self, given, robot, stopwatch, alarms, reports) for robot in robots
        }
        self._started, self._warned = time.monotonic(), set[str]()
        wiring.every(self, given.heartbeat, self._beat)
        wiring.every(self, 1.0, self._inform)

    def destroy_node(self) -> None:
        for agent in self.agents.values():
            agent.leave()
        time.sleep(FAREWELL)
        super().destroy_node()

    def _beat(self) -> None:
        for agent in self.agents.values():
            agent.step(report=True)

    def _inform(self) -> None:
        checks = {name: agent.checks() for name, agent in self.agents.items()}
        if time.monotonic() > self._started + SETTLING:
            problems = {
                f"{name} {one}" for name, own in checks.items() for one in own.values() if one
            }
            for problem in sorted(problems - self._warned):
                self.get_logger().warning(problem)
            self._warned = problems
        if self.diagnostics.get_subscription_count():
            fleet = self.get_namespace()
            array = DiagnosticArray(status=[robot_status(fleet, *item) for item in checks.items()])
            array.header.stamp = self.get_clock().now().to_msg()
            self.diagnostics.publish(array)
