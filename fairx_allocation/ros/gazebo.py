"""Robot bodies in Gazebo, reached through its Python bindings."""

import importlib
import shutil
from collections.abc import Sequence
from typing import Any, NamedTuple

from fairx_allocation.model.checks import InputError
from fairx_allocation.model.floor import Array, Pose
from fairx_allocation.model.robot import Robot
from fairx_allocation.ros import convert
from fairx_allocation.simulation.world import WORLD, command_topic

# By Gazebo's major version. From 10 on the modules carry no number.
MODULES = {
    10: ("gz.transport", "gz.msgs"),
    9: ("gz.transport14", "gz.msgs11"),
    8: ("gz.transport13", "gz.msgs10"),
}
ADVICE = (
    "Gazebo 8, 9 or 10 with its Python bindings is needed. With ROS 2 Jazzy on Ubuntu, install "
    "gz-harmonic, python3-gz-transport13 and python3-gz-msgs10 from Gazebo's own apt repository. "
    "Without ROS, `make gazebo` installs all that is needed"
)
POSES = f"/world/{WORLD}/dynamic_pose/info"


class Bindings(NamedTuple):
    version: int
    transport: Any
    twist: Any
    poses: Any


def find_bindings() -> Bindings:
    for version, (transport, messages) in MODULES.items():
        try:
            twist = importlib.import_module(f"{messages}.twist_pb2").Twist
            poses = importlib.import_module(f"{messages}.pose_v_pb2").Pose_V
            bindings = Bindings(version, importlib.import_module(transport), twist, poses)
        except ImportError:
            continue
        if shutil.which("gz"):
            return bindings
    raise InputError(ADVICE)


class GazeboBodies:
    def __init__(self, robots: Sequence[Robot]) -> None:
        self._bindings = gz = find_bindings()
        self._node = gz.transport.Node()
        self._names = [robot.name for robot in robots]
        self._commands = [self._node.advertise(command_topic(robot), gz.twist) for robot in robots]
        self._newest: bytes | None = None
        # Raw, so that messages that we have no time for cost nothing to decode.
        kind = gz.poses.DESCRIPTOR.full_name
        self._node.subscribe_raw(POSES, self._keep, kind, gz.transport.SubscribeOptions())

    @property
    def connected(self) -> bool:
        return all(publisher.has_connections() for publisher in self._commands)

    def read(self) -> tuple[float, list[Pose]] | None:
        """Return Gazebo's time and the robots' true poses, if there are new ones."""
        data, self._newest = self._newest, None
        if data is None:
            return None
        message = self._bindings.poses.FromString(data)
        by_name, stamp = {pose.name: pose for pose in message.pose}, message.header.stamp
        poses = [convert.pose_from_geometry(by_name[name]) for name in self._names]
        return stamp.sec + stamp.nsec / 1e9, poses

    def command(self, forward: Array, turning: Array) -> None:
        twist = self._bindings.twist()
        for row, publisher in enumerate(self._commands):
            twist.linear.x, twist.angular.z = forward[row], turning[row]
            publisher.publish(twist)

    def close(self) -> None:
        self._node.unsubscribe(POSES)

    def _keep(self, data: bytes, _info: Any) -> None:
        self._newest = data
