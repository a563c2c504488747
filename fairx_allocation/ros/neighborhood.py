"""An agent's subscriptions to its neighbours."""

from typing import Any

from rclpy.node import Node

import fairx_allocation.msg as msg
from fairx_allocation.model.robot import check_name
from fairx_allocation.policy.neighbors import Features, nearest_first
from fairx_allocation.ros import convert
from fairx_allocation.ros.wiring import BEST_EFFORT, LATCHED, Stopwatch, subscribe


class Neighborhood:
    def __init__(self, node: Node, robot: str, stopwatch: Stopwatch, timeout: float) -> None:
        self._node, self._robot, self._stopwatch, self._timeout = node, robot, stopwatch, timeout
        self._subscriptions: dict[str, Any] = {}
        self._subscribed_at: dict[str, float] = {}
        self._heard: dict[str, tuple[float, Features]] = {}
        subscribe(node, msg.Neighbors, f"{robot}/neighbors", self._on_list, LATCHED)

    def heard(self, own: Features, now: float) -> list[Features]:
        ages = ((now - heard_at, features) for heard_at, features in self._heard.values())
        return nearest_first(own, [one.aged(age) for age, one in ages if age < self._timeout])

    def silent(self, now: float) -> tuple[str, ...]:
        last = self._subscribed_at | {name: heard_at for name, (heard_at, _) in self._heard.items()}
        return tuple(sorted(name for name, time in last.items() if now - time >= self._timeout))

    def _on_list(self, message: Any) -> None:
        for name in message.robots:
            check_name(name, "robots")
        wanted = set(message.robots) - {self._robot}
        for name in self._subscriptions.keys() - wanted:
            self._node.destroy_subscription(self._subscriptions.pop(name))
            self._heard.pop(name, None)
            del self._subscribed_at[name]
        for name in wanted - self._subscriptions.keys():
            self._subscribed_at[name] = self._stopwatch.now()
            self._subscriptions[name] = subscribe(
                self._node, msg.RobotFeatures, f"{name}/features", self._on_features, BEST_EFFORT
            )

    def _on_features(self, message: Any) -> None:
        if message.robot in self._subscriptions:
            self._heard[message.robot] = (self._stopwatch.now(), convert.features_from_msg(message))
