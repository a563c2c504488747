"""Robots and tasks as rows: the one place that knows their columns."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from fairx_allocation.model.checks import MAX_ROBOTS, MAX_TASKS, FieldError, InputError, located
from fairx_allocation.model.files import read_csv
from fairx_allocation.model.floor import Pose
from fairx_allocation.model.robot import CHOICES, Robot
from fairx_allocation.model.rows import Row
from fairx_allocation.model.task import TIMES, Task

POSITION = ("x", "y", "yaw", "place")
BATTERY_NUMBERS = ("battery", "idle_power", "drive_power", "reserve")
SHIFT = ("on_duty", "off_duty")
CAPABILITY_NUMBERS = ("speed", "capability", "payload", "radius", *SHIFT, *BATTERY_NUMBERS)
ROBOT_NUMBERS = (*CAPABILITY_NUMBERS, "charge", "charge_power", "drain_factor", "battery_scale")
ROBOT_COLUMNS = ("name", *POSITION, *ROBOT_NUMBERS, "skills", "group", "namespace", *CHOICES)
TASK_NUMBERS = ("difficulty", "weight")
TASK_COLUMNS = (
    *("id", *POSITION, *(f"drop_{key}" for key in POSITION), *TIMES, *TASK_NUMBERS),
    *("skills", "priority", "robot", "after", "repeatable"),
)

DEFAULTS = {  # a real robot must state its speed
    kind: [(one.name, None if one.name == "speed" else one.default) for one in fields(kind)]
    for kind in (Robot, Task)
}

Places = Mapping[str, Pose]
Rows = Iterable[tuple[str, Row]]


def table_rows(
    source: object, path: Path, key: str, known: Collection[str]
) -> Iterator[tuple[str, Row]]:
    """Yield located rows from a CSV file named in the YAML file `path`, or listed there."""
    if isinstance(source, str):
        yield from read_csv(path.parent / source, known)
    elif isinstance(source, list):
        for number, values in enumerate(source, start=1):
            where = f"{path}, {key} row {number}"
            with located(where):
                row = Row(values, known)
            yield where, row
    else:
        raise InputError(f"{path}: field '{key}': must be a CSV file's name or a list of mappings")


def robot_from_row(row: Row, places: Places) -> Robot:
    texts: dict[str, Any] = {key: row.text(key) for key in ("group", "namespace") if key in row}
    texts |= {key: row.text(key).lower() for key in CHOICES if key in row}
    return Robot(
        name=row.text("name"),
        start=row.pose(places),
        skills=frozenset(row.words("skills")),
        **texts,
        **row.numbers(*(key for key in ROBOT_NUMBERS if key not in SHIFT)),
        **row.times(*SHIFT),
    )


def task_from_row(row: Row, places: Places) -> Task:
    task_id, at = row.text("id"), row.pose(places)
    if at is None:
        raise FieldError("x", "is missing: give x and y, or a place")
    return Task(
        id=task_id,
        at=at,
        drop=row.pose(places, "drop_"),
        skills=frozenset(row.words("skills")),
        priority=row.integer("priority") if "priority" in row else 0,
        robot=row.text("robot") if "robot" in row else "",
        after=row.words("after"),
        repeatable="repeatable" in row and row.flag("repeatable"),
        **row.numbers(*TASK_NUMBERS),
        **row.times(*TIMES),
    )


def read_robots(
    rows: Rows, places: Places, simulated: bool | None
) -> tuple[list[Robot], dict[str, str]]:
    """Return the robots, and where each name was read. With None they may be of either kind."""
    robots: list[Robot] = []
    locations: dict[str, str] = {}
    for where, row in rows:
        with located(where):
            robot = robot_from_row(row, places)
            if robot.name in locations:
                raise FieldError("name", f"{robot.name!r} is used twice")
            if simulated and robot.start is None:
                raise FieldError("x", "is missing: a simulated robot needs x and y, or a place")
            if simulated is False and "speed" not in row:
                raise FieldError("speed", "is missing: a real robot needs its speed in m/s")
            if "battery" not in row and any(
                key in row for key in ("charge", "reserve", "drain_factor")
            ):
                raise FieldError("battery", "is missing: give the capacity in watt-hours")
            if len(robots) == MAX_ROBOTS:
                raise InputError(f"there are more than {MAX_ROBOTS} robots")
        robots.append(robot)
        locations[robot.name] = where
    return robots, locations


def read_tasks(rows: Rows, places: Places) -> tuple[list[Task], dict[str, str]]:
    """Return the tasks, and where each id was read."""
    tasks: list[Task] = []
    locations: dict[str, str] = {}
    for where, row in rows:
        with located(where):
            task = task_from_row(row, places)
            if task.id in locations:
                raise FieldError("id", f"{task.id!r} is used twice")
            if len(tasks) == MAX_TASKS:
                raise InputError(f"there are more than {MAX_TASKS} tasks")
        tasks.append(task)
        locations[task.id] = where
    return tasks, locations


def to_row(item: Robot | Task) -> dict[str, Any]:
    """Return the plain values that `robot_from_row` or `task_from_row` would read back."""
    row: dict[str, Any] = {}
    for name, default in DEFAULTS[type(item)]:
        if (value := getattr(item, name)) == default:
            continue
        if isinstance(value, Pose):
            keys = ("drop_x", "drop_y", "drop_yaw") if name == "drop" else Pose._fields
            row.update(zip(keys, value[:2] if value.yaw is None else value, strict=False))
        elif isinstance(value, frozenset | tuple):
            row[name] = sorted(value) if isinstance(value, frozenset) else list(value)
        else:
            row[name] = value
    return row
