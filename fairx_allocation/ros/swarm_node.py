"""The swarm node: the clock, and the navigation stack of every simulated robot."""

import math
import time
from typing import Any

from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

import fairx_allocation.msg as msg
from fairx_allocation.model.scenario import load_scenario
from fairx_allocation.ros import convert, wiring
from fairx_allocation.ros.parameters import SwarmParameters
from fairx_allocation.simulation.body import Body

STEP = 0.1  # simulated seconds, as far as the two limits below allow
FASTEST, SLOWEST = 0.01, 0.05  # wall-clock seconds between steps
ODOMETRY_PERIOD = 0.1  # wall-clock seconds
FIX_EVERY = 10  # odometry messages
PATIENCE = 60.0  # wall-clock seconds to wait for the fleet before the clock starts without it


class SwarmNode(Node):
    """The clock stands at zero until every agent has heard from the allocator."""

    def __init__(self, **options: Any) -> None:
        super().__init__("swarm", **options)
        given = wiring.read_parameters(self, SwarmParameters)
        scenario = load_scenario(given.scenario_path, with_tasks=False)
        self.time, self.steps = 0.0, 0
        self.stacks = [Stack(self, Body(robot, scenario.site.floor)) for robot in scenario.robots]
        self.clock = self.create_publisher(Clock, "/clock", wiring.BEST_EFFORT)
        self._period = min(max(STEP / given.time_scale, FASTEST), SLOWEST)
        self._step_length = self._period * given.time_scale
        self._awaited = {robot.name for robot in scenario.robots}
        self._give_up_at = time.monotonic() + PATIENCE
        self._reports = self.create_subscription(
            msg.RobotReport, "fleet/reports", self._on_report, wiring.STREAM
        )
        wiring.every(self, given.heartbeat, self._beat)

    def _on_report(self, message: Any) -> None:
        if message.journal:
            self._awaited.discard(message.robot)

    def _beat(self) -> None:
        for stack in self.stacks:
            if not stack.driving:
                stack.publish(fix=not self.steps)
        if self._reports and (not self._awaited or time.monotonic() > self._give_up_at):
            if self._awaited:
                self.get_logger().warning(f"starting without {', '.join(sorted(self._awaited))}")
            self.destroy_subscription(self._reports)
            self._reports = None
            wiring.every(self, self._period, self._step)

    def _step(self) -> None:
        # A fixed step, so that a slow machine slows the world down and nothing is skipped.
        self.steps += 1
        self.time = self.steps * self._step_length
        self.clock.publish(Clock(clock=Time(seconds=self.time).to_msg()))
        between = round(ODOMETRY_PERIOD / self._period)
        for index, stack in enumerate(self.stacks):
            if stack.body.arrives_at <= self.time:
                stack.body.drive(None, self.time)
                stack.publish(fix=True)
            elif stack.driving and (self.steps + index) % between == 0:
                stack.publish(fix=(self.steps + index) % (between * FIX_EVERY) == 0)


class Stack:
    """One robot's topics, as a localiser and a navigation stack would serve them."""

    def __init__(self, swarm: SwarmNode, body: Body) -> None:
        name = body.robot.name
        self.swarm, self.body = swarm, body
        self._odometry, self._fix = Odometry(), PoseWithCovarianceStamped()
        self._odometry.header.frame_id, self._odometry.child_frame_id = "odom", "base_link"
        self._fix.header.frame_id = convert.FRAME
        self._odometry_out = swarm.create_publisher(Odometry, f"{name}/odom", wiring.NEWEST)
        self._fix_out = swarm.create_publisher(type(self._fix), f"{name}/amcl_pose", wiring.LATCHED)
        wiring.subscribe(swarm, PoseStamped, f"{name}/goal_pose", self._on_goal, wiring.NEWEST)

    @property
    def driving(self) -> bool:
        return self.body.arrives_at < math.inf

    def publish(self, fix: bool) -> None:
        pose, stamp = self.body.pose(self.swarm.time), Time(seconds=self.swarm.time).to_msg()
        self._odometry.twist.twist.linear.x = self.body.robot.speed if self.driving else 0.0
        outgoing = [(self._odometry, self._odometry_out), (self._fix, self._fix_out)]
        for message, publisher in outgoing[: 1 + fix]:
            message.header.stamp = stamp
            convert.fill_geometry(message.pose.pose, pose)
            publisher.publish(message)

    def _on_goal(self, message: Any) -> None:
        self.body.drive(convert.pose_from_geometry(message.pose), self.swarm.time)
