"""A piece of work: one stop, or a pickup and a drop."""

import graphlib
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairx_allocation.model.checks import (
    FieldError,
    InputError,
    check_number,
    check_text,
    check_words,
)
from fairx_allocation.model.floor import Floor, Pose
from fairx_allocation.model.robot import check_name

TIMES = ("release", "earliest_start", "deadline", "duration", "drop_duration")


@dataclass(frozen=True)
class Task:
    """Times are seconds from the scenario's start or, if submitted live, from acceptance."""

    id: str
    at: Pose
    drop: Pose | None = None
    release: float = 0.0
    earliest_start: float = 0.0
    deadline: float | None = None
    duration: float | None = None  # without one, a real delivery waits to be confirmed
    drop_duration: float | None = None
    difficulty: float = 1.0
    skills: frozenset[str] = frozenset()
    weight: float = 0.0
    priority: int = 0
    robot: str = ""
    after: tuple[str, ...] = ()
    repeatable: bool = False
    clock: str = ""  # its times as stated, if any was on the clock

    def __post_init__(self) -> None:
        check_text("id", self.id)
        self.at.check()
        if self.drop:
            self.drop.check("drop_")
        for field in (*TIMES, "difficulty", "weight"):
            if value := getattr(self, field):
                check_number(field, value, low=0)
        if self.clock:
            check_text("clock", self.clock)
        check_number("priority", self.priority)
        if self.robot:
            check_name(self.robot, "robot")
        for field in ("skills", "after"):
            check_words(field, getattr(self, field))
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
        return (self.duration or 0.0) + (self.drop_duration or 0.0)

    def same_as(self, other: "Task") -> bool:
        """A time on the clock comes to fewer seconds each time that it is submitted."""
        times: Any = {"release": 0.0, "earliest_start": 0.0, "deadline": None} if self.clock else {}
        return replace(self, **times) == replace(other, **times) if times else self == other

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
    faults = dict(refused or {})
    if not any(after.values()):
        return faults
    sorter = graphlib.TopologicalSorter(after)
    with suppress(graphlib.CycleError):  # the sorter still gives every task outside the circle
        sorter.prepare()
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
