"""A robot's own software, as Nav2's and the Create 3's source and interfaces describe it.

It takes its state as JSON in its first argument, and changes to it on its `double/set` topic. It
appends what it is asked to do to the file named by `log`.
"""

import json
import math
import sys
from pathlib import Path
from types import SimpleNamespace

import rclpy
from geometry_msgs.msg import PoseWithCovarianceStamped
from irobot_create_msgs.action import Dock, Undock
from irobot_create_msgs.msg import DockStatus
from lifecycle_msgs.srv import GetState
from nav2_msgs.action import DockRobot, NavigateToPose, UndockRobot
from nav_msgs.msg import Odometry
from rclpy.action import ActionClient, ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.task import Future
from sensor_msgs.msg import BatteryState
from std_msgs.msg import String

from fairx_allocation.ros.wiring import LATCHED

STEP = 0.05
DOCK_NOT_IN_DB = 901
DEFAULTS = {
    **{"x": 0.0, "y": 0.0, "speed": 4.0, "frame": "map", "percentage": 0.9},
    **{"docking": "none", "docked": False, "docks": {}},
    **{"active": True, "rejects": False, "aborts": 0, "battery_silent": False},
}


class Robot(Node):
    def __init__(self, given):
        super().__init__("double", namespace=given["namespace"])
        self.state, self.group = SimpleNamespace(**DEFAULTS | given), ReentrantCallbackGroup()
        self.goal, self.sleepers, self.fixed = None, [], None
        self.fix = self.create_publisher(PoseWithCovarianceStamped, "amcl_pose", LATCHED)
        self.odometry = self.create_publisher(Odometry, "odom", qos_profile_sensor_data)
        self.battery = self.create_publisher(BatteryState, "battery_state", qos_profile_sensor_data)
        self.create_subscription(String, "double/set", self.change, LATCHED)
        self.serve(
            NavigateToPose,
            "navigate_to_pose",
            self.navigate,
            lambda: self.state.active and not self.state.rejects,
        )
        self.create_service(GetState, "bt_navigator/get_state", self.tell_state)
        if self.state.docking == "create3":
            self.status = self.create_publisher(DockStatus, "dock_status", qos_profile_sensor_data)
            self.serve(Dock, "dock", self.create3_dock, lambda: not self.state.docked)
            self.serve(Undock, "undock", self.create3_undock, lambda: self.state.docked)
        if self.state.docking == "nav2":
            self.navigator = ActionClient(
                self, NavigateToPose, "navigate_to_pose", callback_group=self.group
            )
            self.serve(DockRobot, "dock_robot", self.nav2_dock)
            self.serve(UndockRobot, "undock_robot", self.nav2_undock)
        self.create_timer(STEP, self.tick)

    def serve(self, kind, name, execute, accepts=lambda: True):
        def decide(_goal):
            if not accepts():
                self.note(f"rejected {name}")
            return GoalResponse.ACCEPT if accepts() else GoalResponse.REJECT

        options = {"goal_callback": decide, "cancel_callback": lambda _: CancelResponse.ACCEPT}
        ActionServer(self, kind, name, execute, callback_group=self.group, **options)

    def note(self, event):
        with Path(self.state.log).open("a") as log:
            print(event, file=log)

    def tell_state(self, _request, response):
        response.current_state.id = 3 if self.state.active else 2  # active or inactive
        return response

    def change(self, message):
        vars(self.state).update(json.loads(message.data))
        self.note(f"set {message.data}")

    async def pause(self, ticks=1):
        for _ in range(ticks):
            self.sleepers.append(wake := Future())
            await wake

    def tick(self):
        state, stamp = self.state, self.get_clock().now().to_msg()
        odometry, fix = Odometry(), PoseWithCovarianceStamped()
        for message in (odometry, fix):
            message.header.stamp, message.header.frame_id = stamp, state.frame
            message.pose.pose.position.x, message.pose.pose.position.y = (
                float(state.x),
                float(state.y),
            )
        odometry.twist.twist.linear.x = float(state.speed * bool(self.goal))
        self.odometry.publish(odometry)
        if self.fixed != (now := (state.x, state.y, state.frame)):  # AMCL is silent while it stands
            self.fixed = now
            self.fix.publish(fix)
        if not state.battery_silent:
            status = 1 if state.docked else 2  # charging or discharging
            self.battery.publish(
                BatteryState(percentage=float(state.percentage), power_supply_status=status)
            )
        if state.docking == "create3":
            self.status.publish(DockStatus(is_docked=state.docked))
        sleepers, self.sleepers = self.sleepers, []
        for wake in sleepers:
            wake.set_result(None)

    async def navigate(self, goal):
        state, target, self.goal = self.state, goal.request.pose.pose.position, goal
        self.note(f"goal {target.x:g} {target.y:g}" + " while docked" * state.docked)
        result = NavigateToPose.Result()
        while goal is self.goal and not (goal.is_cancel_requested or state.aborts or state.docked):
            gap = math.hypot(target.x - state.x, target.y - state.y)
            part = min(1.0, state.speed * STEP / (gap + 1e-9))
            state.x, state.y = (
                state.x + part * (target.x - state.x),
                state.y + part * (target.y - state.y),
            )
            await self.pause()
            if part == 1 and goal is self.goal and not goal.is_cancel_requested:
                self.goal = None
                self.note(f"reached {target.x:g} {target.y:g}")
                goal.succeed()
                return result
        if goal.is_cancel_requested:
            self.note("canceled")
            goal.canceled()
        else:  # a goal that another has replaced is aborted too
            self.note("aborted" if goal is self.goal else "pre-empted")
            if goal is self.goal:
                state.aborts, result.error_code, result.error_msg = (
                    max(0, state.aborts - 1),
                    208,
                    "no valid path",
                )
            goal.abort()
        if goal is self.goal:
            self.goal = None
        return result

    async def move_on_dock(self, goal, docked):
        await self.pause(6)
        self.state.docked = docked
        self.note("docked" if docked else "undocked")
        goal.succeed()

    async def create3_dock(self, goal):
        await self.move_on_dock(goal, True)
        return Dock.Result(is_docked=True)

    async def create3_undock(self, goal):
        await self.move_on_dock(goal, False)
        return Undock.Result(is_docked=False)

    async def nav2_dock(self, goal):
        if goal.request.dock_id not in self.state.docks:
            self.note(f"no dock {goal.request.dock_id}")
            goal.abort()
            return DockRobot.Result(success=False, error_code=DOCK_NOT_IN_DB)
        staging = NavigateToPose.Goal()
        position = staging.pose.pose.position
        position.x, position.y = map(float, self.state.docks[goal.request.dock_id])
        await (await self.navigator.send_goal_async(staging)).get_result_async()
        await self.move_on_dock(goal, True)
        return DockRobot.Result()

    async def nav2_undock(self, goal):
        if not self.state.docked:
            goal.abort()
            return UndockRobot.Result(success=False)
        await self.move_on_dock(goal, False)
        return UndockRobot.Result()


if __name__ == "__main__":
    rclpy.init(args=[])
    rclpy.spin(Robot(json.loads(sys.argv[1])))
