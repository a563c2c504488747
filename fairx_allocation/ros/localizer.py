"""A robot's pose: the localiser's last fix, carried forward by odometry."""

import math
from collections import deque
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node

from fairx_allocation.model.floor import Pose
from fairx_allocation.ros import convert
from fairx_allocation.ros.wiring import BEST_EFFORT, LATCHED, NEWEST, subscribe

STILL = 0.02  # m/s and rad/s


def carried_forward(fix: Pose, then: Pose, now: Pose) -> Pose:
    """Move a fix by as much as the odometry has moved since."""
    turn = (fix.yaw or 0.0) - (then.yaw or 0.0)
    across, along = now.x - then.x, now.y - then.y
    return Pose(
        fix.x + across * math.cos(turn) - along * math.sin(turn),
        fix.y + across * math.sin(turn) + along * math.cos(turn),
        math.remainder((now.yaw or 0.0) + turn, math.tau),
    )


class Localizer:
    def __init__(self, node: Node, prefix: str, topic: str, on_move: Callable[[], None]) -> None:
        self.pose: Pose | None = None
        self.odometer = 0.0
        self.moving = False
        self._on_move = on_move
        self._fix: tuple[float, Pose] | None = None
        self._odometry_at_fix: Pose | None = None
        self._trail: deque[tuple[float, Pose]] = deque(maxlen=100)
        self._frame = convert.FRAME
        self._topics = [node.resolve_topic_name(prefix + name) for name in (topic, "odom")]
        # AMCL latches its pose. Other localisers may not, and a latched reader would not hear them.
        for qos in (LATCHED,) if topic == "amcl_pose" else (LATCHED, NEWEST):
            subscribe(node, PoseWithCovarianceStamped, self._topics[0], self._on_fix, qos)
        subscribe(node, Odometry, self._topics[1], self._on_odometry, BEST_EFFORT)

    @property
    def problems(self) -> dict[str, str]:
        fix, odometry = self._topics
        problems = {"pose": "", "frame": ""}
        if self._frame != convert.FRAME:
            problems["frame"] = (
                f"has its pose in {self._frame!r}: set its localiser's frame to 'map'"
            )
        elif self._fix is None:
            remedy = "give its localiser an initial pose, or set the robot's `namespace`"
            problems["pose"] = f"has no pose on {fix}: {remedy}"
        elif not self._trail:
            problems["pose"] = f"has no odometry on {odometry}, so its pose lags: remap that topic"
        return problems

    def _on_fix(self, message: Any) -> None:
        self._frame = message.header.frame_id[:40]
        if self._frame != convert.FRAME or stamped(message) == self._fix:
            return
        self._fix, self._odometry_at_fix = stamped(message), None
        self._update()

    def _on_odometry(self, message: Any) -> None:
        stamp, pose = stamped(message)
        if self._trail and stamp < self._trail[-1][0]:
            self._trail.clear()  # the robot's clock went back
        if self._trail:
            self.odometer += pose.gap(self._trail[-1][1])
        self._trail.append((stamp, pose))
        linear, angular = message.twist.twist.linear, message.twist.twist.angular
        self.moving = max(abs(linear.x), abs(linear.y), abs(angular.z)) > STILL
        self._update()

    def _update(self) -> None:
        if self._fix is None:
            return
        fixed_at, self.pose = self._fix
        if self._odometry_at_fix is None:
            since = (pose for stamp, pose in self._trail if stamp >= fixed_at)
            self._odometry_at_fix = next(since, None)
        if self._odometry_at_fix:
            self.pose = carried_forward(self.pose, self._odometry_at_fix, self._trail[-1][1])
        self._on_move()


def stamped(message: Any) -> tuple[float, Pose]:
    stamp = message.header.stamp
    return stamp.sec + stamp.nanosec / 1e9, convert.pose_from_geometry(message.pose.pose)
