"""The allocator: a lifecycle node that checks its inputs first and speaks only while active."""

import os
import time
from pathlib import Path
from typing import Any

from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn

from fairx_allocation.dispatch.book import Timing
from fairx_allocation.journal.allocator import Allocator
from fairx_allocation.journal.store import Journal
from fairx_allocation.model.checks import InputError
from fairx_allocation.model.scenario import load_scenario
from fairx_allocation.policy import compiler
from fairx_allocation.policy.catalog import make_policy
from fairx_allocation.ros.fleet_interface import FleetInterface
from fairx_allocation.ros.parameters import AllocatorParameters
from fairx_allocation.ros.tuning import Tuning
from fairx_allocation.ros.wiring import Stopwatch, is_simulated, read_parameters

REVIEW = 2.0  # seconds; real robots drift from the plan without any event saying so


class AllocatorNode(LifecycleNode):
    # Set here, as Kilted also destroys a node whose constructor has failed.
    allocator: Allocator | None = None
    interface: FleetInterface | None = None
    tuning: Tuning | None = None

    def __init__(self, **options: Any) -> None:
        super().__init__("allocator", **options)
        self.parameters = read_parameters(self, AllocatorParameters)
        self._refusal = ""
        if self.parameters.autostart:
            if self.trigger_configure() != TransitionCallbackReturn.SUCCESS:
                raise InputError(self._refusal or "the allocator could not be configured")
            self.trigger_activate()

    def on_configure(self, _state: Any) -> TransitionCallbackReturn:
        try:
            self.allocator = self._load()
            self.tuning = Tuning(self, self.allocator.book.site, self.allocator.book.retune)
        except InputError as error:
            self.on_cleanup(None)
            self._refusal = str(error)
            if not self.parameters.autostart:
                self.get_logger().error(self._refusal)
            return TransitionCallbackReturn.FAILURE
        start = self.allocator.book.ledger.time
        if not is_simulated(self):
            start = max(start, time.time() - self.allocator.journal.began)
        self._stopwatch = Stopwatch(self, start)
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, _state: Any) -> TransitionCallbackReturn:
        assert self.allocator is not None
        self.interface = FleetInterface(
            self, self.allocator, self._stopwatch, self.parameters, self._stand_down
        )
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, _state: Any) -> TransitionCallbackReturn:
        if self.interface:
            self.interface.close()
        self.interface = None
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: Any) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        if self.allocator:
            self.allocator.explanations()
            self.allocator.journal.close()
        if self.tuning:
            self.tuning.close()
        self.allocator = self.tuning = None
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: Any) -> TransitionCallbackReturn:
        return self.on_cleanup(state)

    def destroy_node(self) -> None:
        self.on_cleanup(None)
        super().destroy_node()

    def _stand_down(self) -> None:
        self.get_logger().error("another allocator runs this fleet, so this one deactivates itself")
        self.trigger_deactivate()

    def _load(self) -> Allocator:
        given = self.parameters
        scenario = load_scenario(given.scenario_path, given.seed, is_simulated(self))
        policy = make_policy(given.policy)
        home = Path(os.environ.get("ROS_HOME") or "~/.ros")
        default = home / "fairx" / self.get_namespace().strip("/") / "journal.db"
        path = Path(given.journal or default).expanduser()
        journal = Journal(path)
        try:
            allocator = Allocator(
                scenario, policy, journal, Timing(given.lease, given.lost_after, REVIEW, live=True)
            )
        except InputError:
            journal.close()
            raise
        if not compiler.available():
            self.get_logger().warning(compiler.MISSING)
        self.get_logger().info(
            f"policy {given.policy}, journal {path}, epoch {journal.saved.epoch}"
        )
        return allocator
