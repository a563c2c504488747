"""The swarm node: the clock, and the navigation stack of every simulated robot."""

import math
import time
from typing import Any

from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import BatteryState

import fairx_allocation.msg as msg
from fairx_allocation.dispatch.messages import Phase
from fairx_allocation.model.checks import check_number
from fairx_allocation.model.floor import Pose
from fairx_allocation.model.scenario import load_scenario
from fairx_allocation.ros import convert, wiring
from fairx_allocation.ros.gazebo import GazeboBodies
from fairx_allocation.ros.parameters import SwarmParameters
from fairx_allocation.simulation.navigator import BERTH
from fairx_allocation.simulation.swarm import Handling, Swarm

STEP, LONGEST_STEP = 0.1, 0.2  # simulated seconds
FASTEST, SLOWEST = 0.01, 0.05  # wall-clock seconds between ticks of the clock
# Every tick of the clock wakes every node, so while all robots are idle it ticks seldom:
DOZE, LONGEST_DOZE = 0.5, 1.0  # wall-clock and simulated seconds
GAZEBO = Handling(margin=0.12, wall_margin=0.06, reaction=0.35, tolerance=0.08)
GAZEBO_STEP = 0.05  # simulated seconds between commands
ODOMETRY_PERIOD = 0.1  # wall-clock seconds
FIX_EVERY = 10  # odometry messages
ABANDONED = 10.0  # wall-clock seconds of an agent's silence, after which its robot is not at work
PATIENCE = 60.0  # wall-clock seconds to wait for the fleet before the clock starts without it


class SwarmNode(Node):
    """The clock stands at zero until every agent has heard from the allocator."""

    def __init__(self, **options: Any) -> None:
        super().__init__("swarm", **options)
        self.gazebo: GazeboBodies | None = None  # Kilted also destroys a node that fails below
        given = wiring.read_parameters(self, SwarmParameters)
        scenario = load_scenario(given.scenario_path, with_tasks=False)
        if given.simulator == "gazebo":
            self.gazebo = GazeboBodies(scenario.robots)
        self._period = min(max(STEP / given.time_scale, FASTEST), SLOWEST)
        self._substeps = math.ceil(self._period * given.time_scale / LONGEST_STEP - 1e-9)
        self._step = self._period * given.time_scale / self._substeps
        if self.gazebo:
            self._period = min(0.01, GAZEBO_STEP / given.time_scale / 4)
        self.swarm = Swarm(
            scenario, GAZEBO if self.gazebo else Handling(0.02, 0.01, self._step, 0.01)
        )
        self.poses = [robot.start for robot in scenario.robots if robot.start]
        for robot in scenario.robots:
            for radius in (robot.radius, robot.radius + BERTH):  # built before anything moves
                scenario.site.floor.prepare(radius)
        self.time, self.running = 0.0, False
        self._scale, self._still = given.time_scale, False
        self._dozed_at: float | None = None
        self._gazebo_time: float | None = None
        self.stacks = {robot.name: Stack(self, row) for row, robot in enumerate(scenario.robots)}
        self.clock = self.create_publisher(Clock, "/clock", wiring.BEST_EFFORT)
        self._awaited = set(self.stacks)
        self._give_up_at = time.monotonic() + PATIENCE
        wiring.subscribe(self, msg.RobotReport, "fleet/reports", self._on_report, wiring.STREAM)
        wiring.every(self, given.heartbeat, self._beat)

    def destroy_node(self) -> None:
        if self.gazebo:
            self.gazebo.close()
        super().destroy_node()

    def _on_report(self, message: Any) -> None:
        if stack := self.stacks.get(message.robot):
            check_number("phase", message.phase, 0, max(Phase))
            self.swarm.phases[stack.row], stack.heard_at = Phase(message.phase), time.monotonic()
            if message.journal and not message.hindrance:
                self._awaited.discard(message.robot)

    def _beat(self) -> None:
        for stack in self.stacks.values():
            stack.beat()
            if time.monotonic() > stack.heard_at + ABANDONED:  # or it would block its stop for good
                self.swarm.phases[stack.row] = Phase.IDLE
        if self.running or (self.gazebo and not self.gazebo.connected):
            return
        if not self._awaited or time.monotonic() > self._give_up_at:
            if self._awaited:
                self.get_logger().warning(f"starting without {', '.join(sorted(self._awaited))}")
            self.running = True
            tick = self._follow_gazebo if self.gazebo else self._glide
            self._timer = wiring.every(self, self._period, tick)

    def wake(self) -> None:
        if self._dozed_at is not None:
            self.time += min(time.monotonic() - self._dozed_at, DOZE) * self._scale
            self._dozed_at, self._timer.timer_period_ns = None, round(self._period * 1e9)
            self._timer.reset()

    def _glide(self) -> None:
        self.wake()
        if self._still and self.swarm.idle and DOZE * self._scale <= LONGEST_DOZE:
            self.clock.publish(Clock(clock=Time(seconds=self.time).to_msg()))
            self._dozed_at, self._timer.timer_period_ns = time.monotonic(), round(DOZE * 1e9)
            self._timer.reset()
            return
        before = self.poses
        # Fixed steps, so that a slow machine slows the world down and nothing is skipped.
        for _ in range(self._substeps):
            self.poses = self.swarm.glide(self.poses, self.time, self._step)
            self.time += self._step
        seconds = self._step * self._substeps
        speeds = [old.gap(new) / seconds for old, new in zip(before, self.poses, strict=True)]
        for row, navigator in enumerate(self.swarm.navigators):
            if navigator.reached and self.poses[row].gap(navigator.reached) <= navigator.tolerance:
                speeds[row] = 0.0
        self._still = not any(speeds)
        self._publish(speeds, [0.0] * len(speeds))

    def _follow_gazebo(self) -> None:
        assert self.gazebo is not None
        if (reading := self.gazebo.read()) is None:
            return
        stamp, poses = reading
        passed = GAZEBO_STEP if self._gazebo_time is None else stamp - self._gazebo_time
        if 0 <= passed < GAZEBO_STEP - 1e-6:
            return
        self._gazebo_time, self.poses = stamp, poses
        self.time += max(0.0, passed)  # its time goes back if it is restarted
        forward, turning = self.swarm.wheels(self.poses, self.time)
        self.gazebo.command(forward, turning)
        self._publish(forward.tolist(), turning.tolist())

    def _publish(self, forward: list[float], turning: list[float]) -> None:
        self.clock.publish(Clock(clock=Time(seconds=self.time).to_msg()))
        wall = time.monotonic()
        for stack, *twist in zip(self.stacks.values(), forward, turning, strict=True):
            stack.move(wall, *twist)


class Stack:
    """One robot's topics, as its localiser, battery and navigation stack would serve them."""

    def __init__(self, node: SwarmNode, row: int) -> None:
        self.node, self.row, self.heard_at = node, row, math.inf
        self.navigator, self.battery = node.swarm.navigators[row], node.swarm.batteries[row]
        name = self.navigator.robot.name
        self._odometry, self._fix = Odometry(), PoseWithCovarianceStamped()
        self._odometry.header.frame_id, self._odometry.child_frame_id = "odom", "base_link"
        self._fix.header.frame_id = convert.FRAME
        self._odometry_out = node.create_publisher(Odometry, f"{name}/odom", wiring.NEWEST)
        self._fix_out = node.create_publisher(type(self._fix), f"{name}/amcl_pose", wiring.LATCHED)
        self._battery_out = None
        if self.battery.robot.battery:
            topic = f"{name}/battery_state"
            self._battery_out = node.create_publisher(BatteryState, topic, wiring.NEWEST)
        wiring.subscribe(node, PoseStamped, f"{name}/goal_pose", self._on_goal, wiring.NEWEST)
        self._moving, self._sent, self._sent_at = False, 0, 0.0

    @property
    def pose(self) -> Pose:
        return self.node.poses[self.row]

    def beat(self) -> None:
        if not self._moving:
            self._send(fix=not self.node.running)
        if self._battery_out:
            level = self.battery.level(self.node.time)
            state = BatteryState(percentage=level, present=True)
            if self.battery.charging:
                state.power_supply_status = state.POWER_SUPPLY_STATUS_CHARGING
            self._battery_out.publish(state)

    def move(self, wall: float, forward: float, turning: float) -> None:
        was_moving, self._moving = self._moving, bool(forward or turning)
        stopped = was_moving and not self._moving
        if stopped or (self._moving and wall >= self._sent_at + ODOMETRY_PERIOD):
            twist = self._odometry.twist.twist
            twist.linear.x, twist.angular.z = forward, turning
            self._sent, self._sent_at = self._sent + 1, wall
            self._send(fix=(stopped and not self.navigator.goal) or self._sent % FIX_EVERY == 0)

    def _send(self, fix: bool) -> None:
        stamp = Time(seconds=self.node.time).to_msg()
        outgoing = [(self._odometry, self._odometry_out), (self._fix, self._fix_out)]
        for message, publisher in outgoing if fix else outgoing[:1]:
            message.header.stamp = stamp
            convert.fill_geometry(message.pose.pose, self.pose)
            publisher.publish(message)

    def _on_goal(self, message: Any) -> None:
        goal = convert.pose_from_geometry(message.pose)
        self.node.wake()
        self.node.swarm.send(self.row, goal, self.pose, self.node.time)
