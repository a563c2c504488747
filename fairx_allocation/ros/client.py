"""The command line's connection to a running fleet."""

import json
import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

import fairx_allocation.msg as msg
import fairx_allocation.srv as srv
from fairx_allocation.explain.answers import Explanation, Question
from fairx_allocation.model.checks import InputError, check_number
from fairx_allocation.model.robot import check_name
from fairx_allocation.model.submission import Submitted
from fairx_allocation.ros import convert
from fairx_allocation.ros.health import checks_in
from fairx_allocation.ros.wiring import LATCHED, STREAM

STATUS_SERVICE = "/fleet/get_status"
ASK_AGAIN = 3.0  # seconds
SETTLE = 0.25  # seconds to listen for a second fleet before taking the first


class FleetUnreachable(TimeoutError):
    """No allocator answered."""


class FleetClient:
    def __init__(self, namespace: str, timeout: float) -> None:
        self.namespace, self.timeout = namespace.rstrip("/"), timeout
        self.node = rclpy.create_node(
            f"fairx_{os.getpid()}", start_parameter_services=False, enable_rosout=False
        )
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self._clients: dict[str, Any] = {}
        self._answered: set[str] = set()  # services

    def spin(self, seconds: float, until: Callable[[], object] = lambda: False) -> bool:
        deadline = time.monotonic() + seconds
        while not until():
            if (left := deadline - time.monotonic()) <= 0:
                return False
            self.executor.spin_once(timeout_sec=min(left, 0.01))
        return True

    def find(self) -> None:
        """Take the only fleet in reach; never guess between a real one and a simulation."""

        def fleets() -> list[str]:
            names = (name for name, _ in self.node.get_service_names_and_types())
            return [n.removesuffix(STATUS_SERVICE) for n in names if n.endswith(STATUS_SERVICE)]

        if not self.spin(self.timeout, fleets):
            raise FleetUnreachable(
                f"no fleet found in {self.timeout:g} s; is an allocator active in this ROS domain?"
            )
        self.spin(SETTLE)
        if len(found := fleets()) > 1:
            choices = ", ".join(sorted(name or "/" for name in found))
            raise InputError(f"several fleets are running; choose with --fleet: {choices}")
        self.namespace = found[0] if found else self.namespace

    def on_explanation(self, callback: Callable[[Any], None]) -> None:
        topic = f"{self.namespace}/fleet/explanations"
        self.node.create_subscription(msg.Explanation, topic, callback, STREAM)

    def on_importance(self, callback: Callable[[Any], None]) -> None:
        topic = f"{self.namespace}/fleet/importance"
        self.node.create_subscription(msg.FeatureImportance, topic, callback, LATCHED)

    def history(self, bookmark: dict[str, Any]) -> dict[str, Any]:
        return json.loads(self._call(srv.GetHistory, "get_history", **bookmark).json)

    def status(self, brief: bool = True) -> Any:
        return self._call(srv.GetStatus, "get_status", brief=brief)

    def task(self, task_id: str) -> Any:
        return self._call(srv.GetTask, "get_task", id=task_id)

    def explain(self, question: Question) -> tuple[str, str, Explanation | None]:
        """Return a task's status and reason, which are empty for a robot, and the explanation."""
        at = [question.at] if question.at < math.inf else []
        response = self._call(
            srv.Explain, "explain", name=question.name, instead_of=question.instead_of, at=at
        )
        if response.refusal:
            raise InputError(response.refusal)
        why = (
            convert.explanation_from_msg(response.explanation[0]) if response.explanation else None
        )
        status = response.status[0] if response.status else msg.TaskStatus()
        return status.status, status.reason, why

    def command(self, task_id: str, command: str) -> Any:
        return self._call_once(srv.CommandTask, "command_task", id=task_id, command=command)

    def pause(self, robot: str, paused: bool) -> Any:
        return self._call(srv.PauseRobots, "pause_robots", robot=robot, paused=paused)

    def submit(
        self, submitted: Sequence[Submitted], dry_run: bool = False
    ) -> list[tuple[str, str]]:
        """Return each task's result and its reason."""
        messages = []
        for task, (place, drop_place), _ in submitted:
            messages.append(message := convert.task_to_msg(task))
            message.at.name = place
            if drop_place:
                message.drop[0].name = drop_place
        response = self._call_once(srv.SubmitTasks, "submit_tasks", tasks=messages, dry_run=dry_run)
        return list(zip(response.results, response.reasons, strict=True))

    def collect_checks(self, of_any_fleet: bool) -> dict[str, dict[str, str]]:
        """Return a mapping that fills with each agent's own checks while we spin."""
        checks: dict[str, dict[str, str]] = {}
        fleet = None if of_any_fleet else self.namespace
        for topic in {"/diagnostics", f"{self.namespace}/diagnostics"}:
            self.node.create_subscription(
                DiagnosticArray, topic, lambda array: checks.update(checks_in(array, fleet)), STREAM
            )
        return checks

    def published_topics(self) -> list[str]:
        return [
            name
            for name, _ in self.node.get_topic_names_and_types()
            if self.node.count_publishers(name)
        ]

    def _call_once(self, kind: Any, service: str, **request: Any) -> Any:
        """For a request that must not go twice, of a service whose empty request does nothing."""
        if service not in self._answered:
            self._call(kind, service)
        return self._call(kind, service, **request)

    def _call(self, kind: Any, service: str, **request: Any) -> Any:
        """Until the service has answered us, a request goes twice if need be.

        DDS may show us the service before it has found us, and then drops its answer.
        """
        name, futures = f"{self.namespace}/fleet/{service}", []
        first = service not in self._answered
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, name)
        client = self._clients[name]
        if self.spin(self.timeout, client.service_is_ready):
            early = min(ASK_AGAIN, self.timeout / 2)
            for patience in (early, self.timeout - early) if first else (self.timeout,):
                futures.append(client.call_async(kind.Request(**request)))
                if self.spin(patience, lambda: any(one.done() for one in futures)):
                    break
        for future in futures:
            client.remove_pending_request(future)
        for future in futures:
            if future.done():
                self._answered.add(service)
                return future.result()
        raise FleetUnreachable(f"{name} did not answer in {self.timeout:g} s")


@contextmanager
def connect(namespace: str | None, timeout: float, required: bool = True) -> Iterator[FleetClient]:
    for part in filter(None, (namespace or "").split("/")):
        check_name(part, "fleet")
    check_number("timeout", timeout, low=0)
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    client = FleetClient("/" + (namespace or "").strip("/"), timeout)
    try:
        if namespace is None:
            try:
                client.find()
            except FleetUnreachable:
                if required:
                    raise
        yield client
    finally:
        client.executor.shutdown()
        client.node.destroy_node()
        rclpy.shutdown()
