"""A client of one action, on the action's own services and status topic.

rclpy's client would also take every feedback message, which Nav2 sends at 100 Hz, and it cannot
cancel a goal that an earlier process sent.
"""

import math
import os
from typing import Any, NamedTuple

from action_msgs.msg import GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from rclpy.node import Node
from rclpy.qos import qos_profile_action_status_default

MARK = b"fair"  # begins the id of each of our goals, so that a later run knows them as ours
ASK_EVERY = 3.0  # seconds; a restarted server has forgotten the request for the result
CANCEL_EVERY = 1.0
CANCELING = GoalStatus.STATUS_CANCELING
SUCCEEDED, ABORTED, CANCELED = "succeeded", "aborted", "canceled"
REJECTED, LOST = "rejected", "lost"
ENDINGS = {
    GoalStatus.STATUS_SUCCEEDED: SUCCEEDED,
    GoalStatus.STATUS_ABORTED: ABORTED,
    GoalStatus.STATUS_CANCELED: CANCELED,
}


class Ending(NamedTuple):
    how: str
    result: Any = None

    def describe(self, server: str) -> str:
        code = getattr(self.result, "error_code", 0)
        text = getattr(self.result, "error_msg", "") or getattr(self.result, "message", "")
        ending = f"{server} {self.how} the goal" + (f" with error {code}" if code else "")
        return f"{ending}: {text}" if text else ending


class ActionLink:
    """It has at most one goal of its own, and cancels those that are left over."""

    def __init__(self, node: Node, kind: Any, name: str, wake: Any) -> None:
        self.kind, self.name, self._wake = kind, name, wake
        self.goal_id = self._last_sent = b""
        self._send = node.create_client(kind.Impl.SendGoalService, f"{name}/_action/send_goal")
        self._result = node.create_client(kind.Impl.GetResultService, f"{name}/_action/get_result")
        self._cancel = node.create_client(CancelGoal, f"{name}/_action/cancel_goal")
        self._running: dict[bytes, int] = {}  # the status of each goal that has not ended
        self._pending: dict[Any, Any] = {}
        self._ending: Ending | None = None
        self._ask_at = self._cancel_at = -math.inf
        topic, qos = f"{name}/_action/status", qos_profile_action_status_default
        node.create_subscription(GoalStatusArray, topic, self._on_status, qos)

    @property
    def ready(self) -> bool:
        return self._send.service_is_ready() and self._result.service_is_ready()

    @property
    def foreign(self) -> bool:
        """Return whether the server is running somebody else's goal."""
        return any(not goal_id.startswith(MARK) for goal_id in self._active)

    @property
    def unwinding(self) -> bool:
        """Return whether a goal that we have given up has yet to end."""
        return any(one.startswith(MARK) and one != self.goal_id for one in self._running)

    @property
    def _active(self) -> list[bytes]:
        return [goal_id for goal_id, status in self._running.items() if status != CANCELING]

    def send(self, goal: Any, now: float) -> None:
        self.goal_id = self._last_sent = MARK + os.urandom(16 - len(MARK))
        self._ending, self._ask_at = None, now + ASK_EVERY
        self._call(self._send, self._on_answer, goal=goal)

    def drop(self) -> None:
        """Give the goal up; `tidy` cancels it."""
        self.goal_id, self._ending, self._cancel_at = b"", None, -math.inf

    def poll(self, now: float) -> Ending | None:
        """Return how the goal ended, once."""
        if ending := self._ending:
            self.drop()
        elif self.goal_id and now >= self._ask_at:
            self._ask_at = now + ASK_EVERY
            self._call(self._result, self._on_result)
        return ending

    def tidy(self, now: float) -> None:
        # In Nav2 a cancellation ends every goal, so none is sent while one should go on.
        if self._active and not (self.goal_id or self.foreign) and now >= self._cancel_at:
            self._cancel_at = now + CANCEL_EVERY
            self._cancel_goal(self._active[-1])
        # A restarted server publishes no status until it gets a goal, but it answers this.
        if self._running and not self.goal_id and now >= self._ask_at:
            self._ask_at, oldest = now + ASK_EVERY, next(iter(self._running))
            request = self._result.srv_type.Request()
            request.goal_id.uuid = list(oldest)
            self._request(self._result, request).add_done_callback(
                lambda _: self._running.pop(oldest, None)
            )

    def leave(self) -> None:
        """Cancel at once, also a goal that the server has yet to report: no `tidy` will follow."""
        if not self.foreign:
            for goal_id in filter(None, dict.fromkeys((*self._active, self._last_sent))):
                self._cancel_goal(goal_id)

    def forget(self) -> None:
        """The server is gone, and its goals with it."""
        self._running = {}

    def _cancel_goal(self, goal_id: bytes) -> None:
        request = CancelGoal.Request()
        request.goal_info.goal_id.uuid = list(goal_id)
        self._request(self._cancel, request)

    def _call(self, client: Any, answer: Any, **fields: Any) -> None:
        request, goal_id = client.srv_type.Request(**fields), self.goal_id
        request.goal_id.uuid = list(goal_id)

        def done(future: Any) -> None:
            if goal_id == self.goal_id and not future.cancelled():
                answer(future.result())
                self._wake()

        self._request(client, request).add_done_callback(done)

    def _request(self, client: Any, request: Any) -> Any:
        if unanswered := self._pending.get(client):
            client.remove_pending_request(unanswered)
        self._pending[client] = client.call_async(request)
        return self._pending[client]

    def _on_answer(self, response: Any) -> None:
        if response.accepted:
            self._ask_at = -math.inf
        else:
            self._ending = Ending(REJECTED)

    def _on_result(self, response: Any) -> None:
        self._running.pop(self.goal_id, None)
        self._ending = Ending(ENDINGS.get(response.status, LOST), response.result)

    def _on_status(self, message: Any) -> None:
        goals = (goal for goal in message.status_list if goal.status not in ENDINGS)
        self._running = {bytes(goal.goal_info.goal_id.uuid): goal.status for goal in goals}
        self._wake()
