"""An active allocator: its topics and timers, and a step after every event."""

import math
import time
from collections import deque
from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from visualization_msgs.msg import MarkerArray

import fairx_allocation.msg as msg
from fairx_allocation.dispatch.messages import Assignment, Report
from fairx_allocation.dispatch.records import Record
from fairx_allocation.journal.allocator import Allocator
from fairx_allocation.model.checks import MAX_TEXT, InputError, located
from fairx_allocation.model.robot import Robot
from fairx_allocation.policy import compiler
from fairx_allocation.report.feed import Feed
from fairx_allocation.ros import convert, markers, views
from fairx_allocation.ros.listener import FleetListener
from fairx_allocation.ros.parameters import AllocatorParameters
from fairx_allocation.ros.services import BATCH, Services
from fairx_allocation.ros.wiring import NEWEST, STREAM, Alarms, Stopwatch, every, subscribe

SLICE = 0.002  # seconds of explaining at a time
QUICK, LONGEST_REST = 0.004, 0.5  # seconds
ROUTING = 3e5  # work on the routes at a time: about a slice


class FleetInterface:
    def __init__(
        self,
        node: Node,
        allocator: Allocator,
        stopwatch: Stopwatch,
        parameters: AllocatorParameters,
        stand_down: Callable[[], None],
    ) -> None:
        self.stand_down, self.overheard = stand_down, dict[str, Any]()
        self.node, self.allocator, self.book = node, allocator, allocator.book
        self.now, self.epsilon = stopwatch.now, parameters.epsilon
        self.rested_at = 0.0  # by the wall clock: no decision is made before
        self.untold = deque[Record]()  # changes that have yet to go out on `fleet/task_status`
        self.assignments: dict[str, Any] = {}
        self.statuses = node.create_publisher(msg.TaskStatus, "fleet/task_status", STREAM)
        self.explanations = node.create_publisher(msg.Explanation, "fleet/explanations", STREAM)
        self.fairness = node.create_publisher(msg.Fairness, "fleet/fairness", NEWEST)
        self.diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.markers = node.create_publisher(MarkerArray, "fleet/markers", NEWEST)
        self.site_markers = markers.site_markers(self.book.site)
        self.feed = Feed(self.book.site, allocator.journal, self.book.journal)
        self.closed, guarded = False, self._until_closed
        self.listener = FleetListener(node, guarded(self._on_report))
        self.inbox = subscribe(node, msg.Task, "fleet/tasks", guarded(self._on_task), STREAM)
        services = Services(allocator, self.feed, self.now, self._step, self._narrate)
        self.services = [
            node.create_service(kind, f"fleet/{name}", guarded(serve), qos_profile=STREAM)
            for kind, name, serve in services.all
        ]
        self.alarms = Alarms(node, stopwatch)
        self.narration = every(node, SLICE, guarded(self._narrate))
        self.routing = every(node, SLICE, guarded(self._route))
        self.timers = [
            self.narration,
            self.routing,
            every(node, parameters.heartbeat, guarded(self._renew)),
            every(node, 1.0, guarded(self._inform)),
            every(node, 0.25, guarded(self._draw)),
            every(node, 60.0, guarded(partial(allocator.tidy, parameters.journal_tasks))),
        ]

    def _until_closed(self, callback: Callable[..., Any]) -> Callable[..., Any]:
        """The executor still runs the events that it had queued for what has been destroyed."""

        def guarded(*arguments: Any) -> Any:
            if not self.closed:
                return callback(*arguments)
            return arguments[-1] if arguments else None  # a service must return its response

        return guarded

    def close(self) -> None:
        node, self.closed = self.node, True
        while self.untold:
            self._tell_statuses()
        self.alarms.close()
        for timer in self.timers:
            node.destroy_timer(timer)
        for service in self.services:
            node.destroy_service(service)
        for subscription in (self.inbox, *self.listener.subscriptions, *self.overheard.values()):
            node.destroy_subscription(subscription)
        shared = (self.statuses, self.explanations, self.fairness, self.diagnostics, self.markers)
        for publisher in (*shared, *self.assignments.values()):
            node.destroy_publisher(publisher)

    def _step(self, answer_first: bool = False) -> None:
        """After a slow decision, events gather for a while and share the next one."""
        began = time.monotonic()
        step = self.allocator.step(self.now(), plan=began >= self.rested_at and not answer_first)
        if step.planned and (took := time.monotonic() - began) > QUICK:
            self.rested_at = began + took + min(2 * took, LONGEST_REST)
        self._send(step.assignments)
        self.untold += map(copy, step.changed)
        if len(self.untold) <= BATCH:
            self._tell_statuses()
        if (self.untold or self.allocator.narrator.pending) and self.narration.is_canceled():
            self.narration.reset()
        if self.book.planner.router.busy and self.routing.is_canceled():
            self.routing.reset()
        if self.allocator.fault:
            self.node.get_logger().error(self.allocator.fault, throttle_duration_sec=5.0)
        rest = max(self.rested_at - time.monotonic(), 0.0)
        self.alarms.set(self._step, max(self.allocator.wake_at, self.now() + rest))

    def _tell_statuses(self) -> None:
        for _ in range(min(BATCH, len(self.untold))):
            self.statuses.publish(views.task_status(self.untold.popleft()))

    def _narrate(self, seconds: float = SLICE) -> None:
        """Explain in slices of time, each behind whatever has come in meanwhile."""
        self._tell_statuses()
        for explanation in self.allocator.explanations(seconds):
            self.explanations.publish(convert.explanation_to_msg(explanation))
        if not self.untold and (self.allocator.fault or not self.allocator.narrator.pending):
            self.narration.cancel()

    def _route(self) -> None:
        self.book.improve(ROUTING)
        if self.book.wake_at == -math.inf:
            self.routing.cancel()
            self._step()

    def _send(self, assignments: list[Assignment]) -> None:
        for assignment in assignments:
            name = assignment.robot
            if name not in self.assignments:
                topic = f"{name}/assignment"
                self.assignments[name] = self.node.create_publisher(msg.Assignment, topic, NEWEST)
            self.assignments[name].publish(convert.assignment_to_msg(assignment))

    def _renew(self) -> None:
        self._step()
        self._send(self.allocator.renewals(self.now()))
        if self.book.members:  # not sooner, as loading would slow the first assignments down
            compiler.loader()

    def _inform(self) -> None:
        shares = views.fairness(self.allocator)
        self.fairness.publish(shares)
        array = DiagnosticArray(status=views.diagnostics(self.allocator, shares, self.epsilon))
        array.header.stamp = self.node.get_clock().now().to_msg()
        self.diagnostics.publish(array)

    def _draw(self) -> None:
        if self.markers.get_subscription_count():
            self.markers.publish(markers.fleet_markers(self.book, self.site_markers, self.now()))

    def _on_report(self, report: Report, robot: Robot) -> None:
        self.book.hear(report, robot, self.now())
        self._step()
        self.feed.hear(report, robot, self.now())
        if report.journal not in ("", self.book.journal) and robot.name not in self.overheard:
            topic, callback = f"{robot.name}/assignment", self._until_closed(self._on_overheard)
            self.overheard[robot.name] = subscribe(
                self.node, msg.Assignment, topic, callback, NEWEST
            )

    def _on_overheard(self, message: Any) -> None:
        """The other allocator is alive, so our answers to its clients would only mislead them."""
        if message.journal != self.book.journal and self.book.rivalry.complaint(self.now()):
            self.stand_down()

    def _on_task(self, message: Any) -> None:
        with located(f"task {message.id[:MAX_TEXT]!r}"):
            task = convert.task_from_msg(message, self.book.site.places)
            (result,) = self.allocator.submit([task], self.now())
            if isinstance(result, InputError):
                raise result
        self._step()
