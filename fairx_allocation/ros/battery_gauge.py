"""A robot's charge, as its battery reports it."""

from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import BatteryState

from fairx_allocation.model.checks import check_number
from fairx_allocation.ros.wiring import BEST_EFFORT, subscribe


class BatteryGauge:
    def __init__(self, node: Node, robot: str) -> None:
        self.charge: float | None = None
        subscribe(node, BatteryState, f"{robot}/battery_state", self._on_state, BEST_EFFORT)

    def _on_state(self, message: Any) -> None:
        check_number("percentage", message.percentage, 0, 1)
        self.charge = message.percentage
