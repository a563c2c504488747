"""A robot's charge, as its battery reports it."""

import math
import time
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import BatteryState

from fairx_allocation.ros.wiring import BEST_EFFORT

STALE = 60.0  # wall-clock seconds for which a good reading outlasts bad ones or none
OVERSHOOT = 1.05  # of a full battery, as some gauges read
ON_POWER = (BatteryState.POWER_SUPPLY_STATUS_CHARGING, BatteryState.POWER_SUPPLY_STATUS_FULL)


class BatteryGauge:
    def __init__(self, node: Node, prefix: str, scale: float) -> None:
        self.charging = False
        self._scale, self._topic = scale, node.resolve_topic_name(f"{prefix}battery_state")
        self._charge, self._read_at, self._fault = 0.0, -math.inf, ""
        node.create_subscription(BatteryState, self._topic, self._on_state, BEST_EFFORT)

    @property
    def charge(self) -> float | None:
        return self._charge if time.monotonic() < self._read_at + STALE else None

    @property
    def problem(self) -> str:
        if self._fault or self.charge is not None:
            return self._fault
        return f"hears nothing on {self._topic}: start its driver, or remove the robot's `battery`"

    def _on_state(self, message: Any) -> None:
        level = message.percentage / self._scale
        if math.isnan(level) and message.capacity > 0:
            level = message.charge / message.capacity
        self._fault = self._doubt(level, message.percentage)
        if not self._fault:
            self._charge, self._read_at = min(level, 1.0), time.monotonic()
            self.charging = message.power_supply_status in ON_POWER

    def _doubt(self, level: float, given: float) -> str:
        """The wording leaves out the number, so that one warning serves for as long as it lasts."""
        if 0 <= level <= OVERSHOOT:
            return ""
        if math.isnan(level):
            cause = "is NaN, so its driver does not measure it"
        elif self._scale == 1 and 0 < given <= 100:
            cause = "seems to run from 0 to 100: set the robot's `battery_scale` to 100"
        else:
            cause = "is negative" if level < 0 else "is above full"
        return f"has a percentage on {self._topic} that {cause}"
