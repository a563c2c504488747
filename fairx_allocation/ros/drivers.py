"""How an agent makes its robot drive to one goal."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseStamped
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState

from fairx_allocation.model.floor import Pose
from fairx_allocation.ros import convert
from fairx_allocation.ros.actions import CANCELED, LOST, SUCCEEDED
from fairx_allocation.ros.hookup import Done, Hookup
from fairx_allocation.ros.localizer import Localizer
from fairx_allocation.ros.wiring import NEWEST

RESEND_AFTER = 3.0  # seconds of standing still with a goal
PROGRESS = 0.5  # metres
TRIES, RETRY_AFTER = 3, 2.0
DOUBT = 1.0  # metres beyond the goal tolerance at which a reported success is not believed
OUTSIDE = "has been given a goal by someone else"


class Driver(ABC):
    def __init__(self, hookup: Hookup, localizer: Localizer) -> None:
        self.hookup, self.localizer = hookup, localizer
        self.goal: Pose | None = None
        self._yield_until = -math.inf
        self._milestone, self._progressed_at = Pose(0.0, 0.0), 0.0

    def drive(self, goal: Pose | None, pose: Pose, now: float) -> None:
        """Without a goal the robot stops."""
        self.goal, self._milestone, self._progressed_at = goal, pose, now

    def check(self, pose: Pose, now: float) -> Done | None:
        """Return how the goal ended, once, when it does."""
        if self.goal is None:
            return None
        limit = self.hookup.parameters.stall_timeout
        if pose.gap(self._milestone) >= PROGRESS:
            self._milestone, self._progressed_at = pose, now
        done = self._follow(self.goal, pose, now)
        if done:
            self.goal = None
        elif now - self._progressed_at >= limit:
            self.drive(None, pose, now)
            done = Done(f"no progress for {limit:g} s")
        return done

    def watch(self, now: float, docking: bool) -> str:
        """Look after the navigation stack, and return why it cannot be used now."""
        return OUTSIDE if now < self._yield_until else ""

    def stand_back(self, now: float) -> None:
        self._yield_until = now + self.hookup.parameters.outside_goal_pause

    @abstractmethod
    def _follow(self, goal: Pose, pose: Pose, now: float) -> Done | None: ...

    def _stamped(self, goal: Pose, pose: Pose) -> Any:
        if goal.yaw is None:  # the message needs a heading: take the one that turns least
            bearing = math.atan2(goal.y - pose.y, goal.x - pose.x)
            goal = goal._replace(yaw=bearing if pose.gap(goal) > PROGRESS else pose.yaw)
        return convert.pose_to_stamped(goal)


class GoalPoseDriver(Driver):
    """Publishes goals on a topic, and tells from the robot's pose how they end."""

    def __init__(self, hookup: Hookup, localizer: Localizer) -> None:
        super().__init__(hookup, localizer)
        self._publisher = hookup.node.create_publisher(
            PoseStamped, f"{hookup.prefix}goal_pose", NEWEST
        )
        self._sent_at = 0.0

    def drive(self, goal: Pose | None, pose: Pose, now: float) -> None:
        if goal or self.goal:  # a goal at its own pose stops it
            self._send(goal or pose, pose, now)
        super().drive(goal, pose, now)

    def _follow(self, goal: Pose, pose: Pose, now: float) -> Done | None:
        if not self.localizer.moving:
            if pose.gap(goal) <= self.hookup.parameters.goal_tolerance:
                return Done()
            if now - max(self._sent_at, self._progressed_at) >= RESEND_AFTER:
                self._send(goal, pose, now)
        return None

    def _send(self, goal: Pose, pose: Pose, now: float) -> None:
        self._publisher.publish(self._stamped(goal, pose))
        self._sent_at = now


class Nav2Driver(Driver):
    """A new goal pre-empts the old one, which Nav2 then reports as aborted: ids tell them apart."""

    def __init__(self, hookup: Hookup, localizer: Localizer) -> None:
        super().__init__(hookup, localizer)
        self.link = hookup.link("nav2_msgs", "NavigateToPose", "navigate_to_pose")
        self._tries, self._send_at = 0, 0.0
        # An inactive server looks ready and rejects every goal, so its node is asked.
        self._lifecycle = hookup.node.create_client(
            GetState, f"{hookup.prefix}bt_navigator/get_state"
        )
        self._asked: Any = None
        self._inactive, self._ask_at = False, -math.inf

    def drive(self, goal: Pose | None, pose: Pose, now: float) -> None:
        super().drive(goal, pose, now)
        self.link.drop()
        self._tries, self._send_at = 0, now

    def watch(self, now: float, docking: bool) -> str:
        problem = ""
        if not self.link.ready:
            self.link.forget()
            name = self.hookup.node.resolve_topic_name(self.link.name)
            problem = f"has no server for {name}: start Nav2, or set the robot's `namespace`"
        elif self._is_inactive(now):
            problem = "has a bt_navigator that is not active: see Nav2's lifecycle manager"
        elif self.link.foreign and not docking:  # the docking server drives through Nav2 too
            self.stand_back(now)
        problem = problem or super().watch(now, docking)
        if problem:
            self.link.drop()
            self._progressed_at = now
        if problem or not self.goal or now < self._send_at:
            self.link.tidy(now)
        return problem

    def _is_inactive(self, now: float) -> bool:
        if self._asked and self._asked.done():
            self._inactive = self._asked.result().current_state.id != State.PRIMARY_STATE_ACTIVE
        if now >= self._ask_at and self._lifecycle.service_is_ready():
            if self._asked:
                self._lifecycle.remove_pending_request(self._asked)
            self._asked = self._lifecycle.call_async(GetState.Request())
            self._ask_at = now + RETRY_AFTER
        return self._inactive

    def _follow(self, goal: Pose, pose: Pose, now: float) -> Done | None:
        if not self.link.goal_id and now >= self._send_at:
            self.link.send(self.link.kind.Goal(pose=self._stamped(goal, pose)), now)
        if (ending := self.link.poll(now)) is None:
            return None
        failure, gap = ending.describe("Nav2"), pose.gap(goal)
        if ending.how == SUCCEEDED:
            if gap <= self.hookup.parameters.goal_tolerance + DOUBT:
                return Done()
            failure = f"Nav2 reports success {gap:.1f} m from the goal"
        if ending.how == CANCELED:  # we never cancel a goal that we still want
            self.stand_back(now)
        self._tries += ending.how not in (CANCELED, LOST)
        self._send_at = now + RETRY_AFTER
        return Done(failure) if self._tries >= TRIES else None


DRIVERS: dict[str, Callable[[Hookup, Localizer], Driver]] = {
    "nav2": Nav2Driver,
    "goal_pose": GoalPoseDriver,
}
