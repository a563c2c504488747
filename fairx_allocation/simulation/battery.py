"""A simulated robot's battery."""

import math

from fairx_allocation.model.robot import Robot


class Battery:
    """Its level changes at a steady rate between calls of `use`. A robot without one stays full."""

    def __init__(self, robot: Robot) -> None:
        self.robot = robot
        self.lowest = self._level = robot.charge if robot.battery else 1.0
        self._since, self._rate = robot.on_duty, 0.0
        self.use(0.0, effort=0.0, charging=False)

    @property
    def flat_at(self) -> float:
        return self._since - self._level / self._rate if self._rate < 0 else math.inf

    def level(self, now: float) -> float:
        if now >= self.flat_at:
            return 0.0
        return min(1.0, self._level + self._rate * max(0.0, now - self._since))

    def use(self, now: float, effort: float, charging: bool) -> None:
        """`effort` is the robot's speed as a fraction of its full speed."""
        robot, self.charging = self.robot, charging
        if robot.battery:
            self._level, self._since = self.level(now), max(now, robot.on_duty)
            self.lowest = min(self.lowest, self._level)
            drawn = robot.drain_factor * (robot.idle_power + effort * robot.drive_power)
            watts = robot.charge_power if charging else -drawn if self._level else 0.0
            self._rate = watts / (3600 * robot.battery)
