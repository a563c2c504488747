"""The importance node: masks each robot's neighbours in turn, and tells it whom to hear."""

from typing import Any

from rclpy.node import Node

import fairx_allocation.msg as msg
from fairx_allocation.dispatch.messages import Report
from fairx_allocation.explain import importance
from fairx_allocation.model.robot import Robot
from fairx_allocation.model.scenario import load_scenario
from fairx_allocation.policy import neighbors
from fairx_allocation.policy.catalog import make_policy, network_of
from fairx_allocation.policy.history import History
from fairx_allocation.policy.observation import FEATURES
from fairx_allocation.ros import convert, wiring
from fairx_allocation.ros.listener import FleetListener
from fairx_allocation.ros.parameters import ImportanceParameters


class ImportanceNode(Node):
    """A policy without a network has no use for neighbours, so then nobody subscribes."""

    def __init__(self, **options: Any) -> None:
        super().__init__("importance", **options)
        self.parameters = given = wiring.read_parameters(self, ImportanceParameters)
        simulated = wiring.is_simulated(self)
        self.site = load_scenario(given.scenario_path, simulated=simulated, with_tasks=False).site
        self.network = network_of(make_policy(given.policy))
        self.now = wiring.Stopwatch(self).now
        self.history = History(self.site.floor)
        self.heard: dict[str, tuple[float, Robot, neighbors.Features]] = {}
        self.lists: dict[str, tuple[importance.Trimmer, Any]] = {}
        self.summary = self.create_publisher(
            msg.FeatureImportance, "fleet/importance", wiring.LATCHED
        )
        if self.network:
            FleetListener(self, self._on_report)
            wiring.subscribe(
                self, msg.TaskStatus, "fleet/task_status", self._on_status, wiring.STREAM
            )
            wiring.every(self, given.importance_period, self._trim)

    def _on_report(self, report: Report, robot: Robot) -> None:
        self.heard[robot.name] = (self.now(), robot, report.features)

    def _on_status(self, message: Any) -> None:
        if all(task.id != message.task.id for task in self.history.tasks):
            self.history = self.history.plus(convert.task_from_msg(message.task))

    def _trim(self) -> None:
        now, lost_after = self.now(), self.parameters.lost_after
        present = [entry for entry in self.heard.values() if now - entry[0] < lost_after]
        if not (self.network and present and self.history.tasks):
            return
        robots = [robot for _, robot, _ in present]
        table = neighbors.as_table([one.aged(now - heard_at) for heard_at, _, one in present])
        inputs = importance.full_width_inputs(self.site, robots, table, self.history)
        by_slot = importance.slot_importance(self.network, inputs).tolist()
        for robot, rows, values in zip(robots, neighbors.nearest(table), by_slot, strict=True):
            self._tell(robot.name, {robots[r].name: v for r, v in zip(rows, values, strict=False)})
        self.summary.publish(
            msg.FeatureImportance(
                features=list(FEATURES),
                importance=importance.feature_importance(self.network, inputs).tolist(),
                mean_neighbors=sum(len(self.lists[r.name][0].chosen) for r in robots) / len(robots),
            )
        )

    def _tell(self, name: str, by_name: dict[str, float]) -> None:
        if new := name not in self.lists:
            publisher = self.create_publisher(msg.Neighbors, f"{name}/neighbors", wiring.LATCHED)
            self.lists[name] = (importance.Trimmer(self.parameters.importance_threshold), publisher)
        trimmer, publisher = self.lists[name]
        if trimmer.update(by_name) or new:
            publisher.publish(msg.Neighbors(robots=sorted(trimmer.chosen)))
