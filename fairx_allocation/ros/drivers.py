"""How an agent makes its robot drive."""

import math

from geometry_msgs.msg import PoseStamped
from rclpy.node import Node

from fairx_allocation.dispatch.messages import Result
from fairx_allocation.model.floor import Pose
from fairx_allocation.ros import convert
from fairx_allocation.ros.localizer import Localizer
from fairx_allocation.ros.parameters import AgentParameters
from fairx_allocation.ros.wiring import NEWEST

RESEND_AFTER = 3.0  # seconds of standing still with a goal
PROGRESS = 0.5  # metres


class GoalPoseDriver:
    """Publishes goals on a topic, and tells from the robot's pose how they end."""

    def __init__(
        self, node: Node, robot: str, localizer: Localizer, parameters: AgentParameters
    ) -> None:
        self._localizer, self._parameters, self._clock = localizer, parameters, node.get_clock()
        self._publisher = node.create_publisher(PoseStamped, f"{robot}/goal_pose", NEWEST)
        self._goal: Pose | None = None
        self._milestone = Pose(0.0, 0.0)
        self._progressed_at = self._sent_at = 0.0

    def drive(self, goal: Pose | None, pose: Pose, now: float) -> None:
        """Without a goal the robot is sent to its own pose, which stops it."""
        self._goal, self._milestone, self._progressed_at = goal, pose, now
        self._send(goal or pose, pose, now)

    def check(self, pose: Pose, now: float) -> Result | None:
        """Return how the goal ended, once, when it does."""
        if self._goal is None:
            return None
        standing = not self._localizer.moving
        if standing and pose.gap(self._goal) <= self._parameters.goal_tolerance:
            self._goal = None
            return Result.DONE
        if pose.gap(self._milestone) >= PROGRESS:
            self._milestone, self._progressed_at = pose, now
        elif now - self._progressed_at >= self._parameters.stall_timeout:
            self._goal = None
            return Result.FAILED
        elif standing and now - max(self._sent_at, self._progressed_at) >= RESEND_AFTER:
            self._send(self._goal, pose, now)
        return None

    def _send(self, goal: Pose, pose: Pose, now: float) -> None:
        if goal.yaw is None:  # the message needs a heading: take the one that turns least
            bearing = math.atan2(goal.y - pose.y, goal.x - pose.x)
            goal = goal._replace(yaw=bearing if pose.gap(goal) > PROGRESS else pose.yaw)
        message = PoseStamped()
        message.header.frame_id, message.header.stamp = convert.FRAME, self._clock.now().to_msg()
        convert.fill_geometry(message.pose, goal)
        self._publisher.publish(message)
        self._sent_at = now
