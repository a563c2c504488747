"""A piece of work: one stop, or a pickup and a drop."""

import graphlib
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairx_allocation.model.checks import FieldError, InputError, check_number, check_text
from fairx_allocation.model.floor import Floor, Pose
from fairx_allocation.model.robot import check_name


@dataclass(frozen=True)
class Task:
    """Times are seconds from the scenario's start or, if submitted live, from acceptance."""

    id: str
    at: Pose
    drop: Pose | None = None
    release: float = 0.0
    earliest_start: float = 0.0
    deadline: float | None = None
    duration: float = 0.0
    drop_duration: float = 0.0
    difficulty: float = 1.0
    skills: frozenset[str] = frozenset()
    weight: float = 0.0
    priority: int = 0
    robot: str = ""
    after: tuple[str, ...] = ()
    repeatable: bool = False

    def __post_init__(self) -> None:
        check_text("id", self.id)
        self.at.check()
        if self.drop:
            self.drop.check("drop_")
        times = ("release", "earliest_start", "duration", "drop_duration")
        for field in (*times, "difficulty", "weight"):
            check_number(field, getattr(self, field), low=0)
        if self.deadline is not None:
            check_number("deadline", self.deadline, low=0)
        check_number("priority", self.priority)
        if self.robot:
            check_name(self.robot, "robot")
        for field in ("skills", "after"):
            for word in getattr(self, field):
                check_text(field, word)
        if self.id in self.after:
            raise FieldError("after", "a task cannot follow itself")

    @property
    def ready(self) -> float:
        return max(self.release, self.earliest_start)

    @property
    def end(self) -> Pose:
        return self.drop or self.at

    @property
    def work(self) -> float:
        return self.duration + self.drop_duration

    def carry(self, floor: Floor) -> float:
        """Return the metres from the first stop to the drop."""
        return floor.distance(self.at, self.drop) if self.drop else 0.0

    def check_on(self, floor: Floor) -> None:
        floor.check(self.at, "x")
        if self.drop:
            floor.check(self.drop, "drop_x")


def reward(difficulty: Any, capability: Any) -> Any:
    """Return what a robot earns for a task, for numbers or arrays (Mahmood et al.)."""
    return np.maximum(0.0, 1 - (difficulty - capability) / 10)


def dependency_faults(
    tasks: Sequence[Task], known: Container[str] = (), refused: dict[str, InputError] | None = None
) -> dict[str, InputError]:
    """Return, by id, the tasks refused already and those that `after` would never let start."""
    after = {task.id: task.after for task in tasks}
    sorter = graphlib.TopologicalSorter(after)
    with suppress(graphlib.CycleError):  # the sorter still gives every task outside the circle
        sorter.prepare()
    faults = dict(refused or {})
    reached: set[str] = set()
    while ready := sorter.get_ready():
        sorter.done(*ready)
        reached.update(ready)
        for task_id in ready:
            for earlier in after.get(task_id, ()):
                if earlier in faults:
                    faults[task_id] = FieldError("after", f"task {earlier!r} is refused")
                elif earlier not in after and earlier not in known:
                    faults[task_id] = FieldError("after", f"there is no task {earlier!r}")
    circle = FieldError("after", "leads to tasks that wait for each other")
    return faults | {task_id: circle for task_id in after if task_id not in reached}
