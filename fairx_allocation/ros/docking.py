"""Getting on and off a charging dock."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from fairx_allocation.model.floor import Pose
from fairx_allocation.ros import convert
from fairx_allocation.ros.actions import ABORTED, SUCCEEDED, ActionLink, Ending
from fairx_allocation.ros.battery_gauge import BatteryGauge
from fairx_allocation.ros.hookup import Done, Hookup, interfaces
from fairx_allocation.ros.wiring import BEST_EFFORT, subscribe

DOCK_NOT_VALID = 902


class Docking(ABC):
    finds_its_way = False  # whether its server can drive to the dock, which it does through Nav2

    def __init__(self, dock: ActionLink, undock: ActionLink) -> None:
        self.dock, self.undock = dock, undock

    @property
    @abstractmethod
    def docked(self) -> bool: ...

    @property
    def may_be_docked(self) -> bool:
        return self.docked

    @abstractmethod
    def begin_docking(self, charger: Pose, dock_id: str, now: float) -> None: ...

    @abstractmethod
    def begin_undocking(self, now: float) -> None: ...

    @abstractmethod
    def judge(self, link: ActionLink, ending: Ending) -> Done: ...

    def watch(self, now: float) -> str:
        """Cancel what is left over, and return why it cannot be used now."""
        for link in (self.dock, self.undock):
            link.tidy(now)
            if not link.ready:
                link.forget()
                return f"has no server for {link.name}: start it, or set `docking: none`"
        return ""


class Create3Docking(Docking):
    """The base of a TurtleBot 4. It finds a dock that is near, and says whether it is on one."""

    def __init__(self, hookup: Hookup, _gauge: BatteryGauge | None) -> None:
        package = "irobot_create_msgs"
        super().__init__(
            hookup.link(package, "Dock", "dock"), hookup.link(package, "Undock", "undock")
        )
        self._docked: bool | None = None
        self._topic = f"{hookup.prefix}dock_status"
        subscribe(
            hookup.node,
            interfaces(package, "msg").DockStatus,
            self._topic,
            self._on_status,
            BEST_EFFORT,
        )

    @property
    def docked(self) -> bool:
        return bool(self._docked)

    def watch(self, now: float) -> str:
        silent = f"has sent nothing on {self._topic}" if self._docked is None else ""
        return super().watch(now) or silent

    def begin_docking(self, charger: Pose, dock_id: str, now: float) -> None:
        self.dock.send(self.dock.kind.Goal(), now)

    def begin_undocking(self, now: float) -> None:
        self.undock.send(self.undock.kind.Goal(), now)

    def judge(self, link: ActionLink, ending: Ending) -> Done:
        if ending.how == SUCCEEDED:
            self._docked = ending.result.is_docked
        if self.docked == (link is self.dock):  # it rejects a goal that is met already
            return Done()
        return Done(
            f"it is {'still' if self.docked else 'not'} on the dock: {ending.describe(link.name)}"
        )

    def _on_status(self, message: Any) -> None:
        self._docked = message.is_docked


class Nav2Docking(Docking):
    """Nav2's docking server. It does not say whether the robot is docked, so we keep track."""

    finds_its_way = True

    def __init__(self, hookup: Hookup, gauge: BatteryGauge | None) -> None:
        dock = hookup.link("nav2_msgs", "DockRobot", "dock_robot")
        super().__init__(dock, hookup.link("nav2_msgs", "UndockRobot", "undock_robot"))
        self._gauge, self._dock_type = gauge, hookup.parameters.dock_type
        self._docked: bool | None = None

    @property
    def docked(self) -> bool:
        return bool(self._gauge and self._gauge.charging) if self._docked is None else self._docked

    @property
    def may_be_docked(self) -> bool:
        return self._docked is not False or bool(self._gauge and self._gauge.charging)

    def begin_docking(self, charger: Pose, dock_id: str, now: float) -> None:
        self._docked, pose = None, convert.pose_to_stamped(charger)
        goal = {"use_dock_id": bool(dock_id), "dock_id": dock_id, "dock_pose": pose}
        self.dock.send(self.dock.kind.Goal(**goal, dock_type=self._dock_type), now)

    def begin_undocking(self, now: float) -> None:
        self.undock.send(self.undock.kind.Goal(dock_type=self._dock_type), now)

    def judge(self, link: ActionLink, ending: Ending) -> Done:
        # Asked to undock a robot that is on no dock, it aborts: with no error code or, where it
        # has several kinds of dock, with DOCK_NOT_VALID.
        harmless = (0,) if self.docked else (0, DOCK_NOT_VALID)
        free = (
            link is self.undock and ending.how == ABORTED and ending.result.error_code in harmless
        )
        if ending.how == SUCCEEDED or free:
            self._docked = link is self.dock
            return Done()
        return Done(ending.describe(link.name))


DOCKING: dict[str, Callable[[Hookup, BatteryGauge | None], Docking]] = {
    "create3": Create3Docking,
    "nav2": Nav2Docking,
}
