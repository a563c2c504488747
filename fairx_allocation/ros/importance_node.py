"""The importance node: masks each robot's neighbours in turn, and tells it whom to hear."""

from typing import Any

from rclpy.node import Node

import fairx_allocation.msg as msg
from fairx_allocation.dispatch.messages import Report
from fairx_allocation.explain.trimming import Trimmer
from fairx_allocation.model.checks import check_number
from fairx_allocation.model.robot import Robot
from fairx_allocation.model.scenario import load_site
from fairx_allocation.policy import neighbors
from fairx_allocation.policy.catalog import make_policy, network_of
from fairx_allocation.ros import convert, wiring
from fairx_allocation.ros.listener import FleetListener
from fairx_allocation.ros.parameters import ImportanceParameters


class ImportanceNode(Node):
    """A policy without a network has no use for neighbours, so then nobody subscribes."""

    def __init__(self, **options: Any) -> None:
        super().__init__("importance", **options)
        self.parameters = given = wiring.read_parameters(self, ImportanceParameters)
        site = load_site(given.scenario_path)
        self.now = wiring.Stopwatch(self).now
        self.heard: dict[str, tuple[float, Robot, neighbors.Features]] = {}
        self.lists: dict[str, Any] = {}
        self.told: dict[str, frozenset[str]] = {}
        self.summary = self.create_publisher(
            msg.FeatureImportance, "fleet/importance", wiring.LATCHED
        )
        self._trimmed_at = self.now()
        self._open: set[str] = set()  # tasks that have been counted as demand
        if network := network_of(make_policy(given.policy)):
            self.trimmer = Trimmer(site, network, given.importance_threshold)
            FleetListener(self, self._on_report)
            wiring.subscribe(
                self, msg.TaskStatus, "fleet/task_status", self._on_status, wiring.STREAM
            )
            wiring.every(self, given.importance_period, self._trim)

    def _on_report(self, report: Report, robot: Robot) -> None:
        self.heard[robot.name] = (self.now(), robot, report.features)
        self.trimmer.remember(robot.name, (one.name for one in report.neighbors))

    def _on_status(self, message: Any) -> None:
        if message.task.id not in self._open:
            check_number("ready", notice := message.ready - message.release, low=0)
            self.trimmer.learn(convert.task_from_msg(message.task), notice)
        self._open.add(message.task.id)
        if message.status in (message.DONE, message.FAILED, message.CANCELLED):
            self._open.remove(message.task.id)

    def _trim(self) -> None:
        now, lost_after, trimmer = self.now(), self.parameters.lost_after, self.trimmer
        seconds, self._trimmed_at = now - self._trimmed_at, now
        present = [entry for entry in self.heard.values() if now - entry[0] < lost_after]
        if not (present and trimmer.history.tasks):
            return
        robots = [robot for _, robot, _ in present]
        table = neighbors.as_table([one.aged(now - heard_at) for heard_at, _, one in present])
        trimmer.trim(robots, table, seconds)
        for robot in robots:
            self._tell(robot.name, trimmer.lists[robot.name].chosen)
        importance = trimmer.importance()
        self.summary.publish(
            msg.FeatureImportance(
                features=list(importance.features),
                importance=list(importance.features.values()),
                slots=importance.slots,
                mean_neighbors=sum(len(self.told[robot.name]) for robot in robots) / len(robots),
            )
        )

    def _tell(self, name: str, chosen: frozenset[str]) -> None:
        if name not in self.lists:
            self.lists[name] = self.create_publisher(
                msg.Neighbors, f"{name}/neighbors", wiring.LATCHED
            )
        if self.told.get(name) != chosen:
            self.told[name] = chosen
            self.lists[name].publish(msg.Neighbors(robots=sorted(chosen)))
