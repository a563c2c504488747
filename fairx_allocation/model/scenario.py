"""Scenario files: a site, its robots and perhaps their tasks."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from fairx_allocation.model import tables
from fairx_allocation.model.checks import FieldError, InputError, check_choice, located
from fairx_allocation.model.demand import Demand
from fairx_allocation.model.files import read_yaml
from fairx_allocation.model.floor import Pose
from fairx_allocation.model.robot import Robot
from fairx_allocation.model.rows import Row, read_position, read_settings
from fairx_allocation.model.site import OBJECTIVES, Fairness, Objective, Site
from fairx_allocation.model.task import Task, dependency_faults

FORMAT = 1
UNSUPPORTED = ("map", "graph", "chargers")
KEYS = (
    *("format", "robots", "tasks", "demand", "places", "parking"),
    *("objective", "return_home", "fairness", *UNSUPPORTED),
)


@dataclass(frozen=True)
class Scenario:
    site: Site
    robots: tuple[Robot, ...]
    tasks: tuple[Task, ...]

    def robot(self, name: str) -> Robot:
        by_name = {robot.name: robot for robot in self.robots}
        check_choice("name", name, by_name)
        return by_name[name]


def load_scenario(
    path: Path, seed: int = 0, simulated: bool = True, with_tasks: bool = True
) -> Scenario:
    """Read and check a scenario; `seed` draws the tasks of one that has `demand:`."""
    document = read_yaml(path)
    with located(path):
        top = Row(document, KEYS)
        site = read_site(top)
        if "tasks" in top and "demand" in top:
            raise FieldError("demand", "give either tasks or demand, not both")
    rows = tables.table_rows(top.values.get("robots", []), path, "robots", tables.ROBOT_COLUMNS)
    robots = tables.read_robots(rows, site.places, simulated)
    if simulated and not robots:
        raise InputError(f"{path}: field 'robots': a simulation needs at least one robot")
    if not with_tasks:
        tasks = []
    elif "demand" in top:
        with located(f"{path}, demand"):
            tasks = read_demand(top.values["demand"], site).draw(np.random.default_rng(seed))
    else:
        tasks = read_listed_tasks(top, path, site, robots)
    return Scenario(site, tuple(robots), tuple(tasks))


def read_site(top: Row) -> Site:
    if "format" in top and top.integer("format") > FORMAT:
        raise FieldError("format", f"is newer than {FORMAT}, the newest that this version reads")
    for key in UNSUPPORTED:
        if key in top:
            raise FieldError(key, "is not supported: this version plans on open floors only")
    named = top.values.get("places", {})
    if not isinstance(named, dict):
        raise FieldError("places", "must map names to positions")
    places = {}
    for name, value in named.items():
        with located(f"place {name!r}"):
            places[str(name)] = read_position(value, {})
    objective = top.values.get("objective", "wait")
    if isinstance(objective, str):
        check_choice("objective", objective.lower(), OBJECTIVES)
        weights = OBJECTIVES[objective.lower()]
    else:
        with located("objective"):
            weights = read_settings(Objective, objective)
    with located("fairness"):
        fairness = read_settings(Fairness, top.values.get("fairness", {}))
    return Site(
        places=places,
        parking=tuple(dict.fromkeys(read_positions(top, "parking", places))),
        objective=weights,
        fairness=fairness,
        return_home="return_home" in top and top.flag("return_home"),
    )


def read_positions(row: Row, key: str, places: tables.Places) -> tuple[Pose, ...]:
    poses = []
    for number, value in enumerate(row.items(key), start=1):
        with located(f"{key} row {number}"):
            poses.append(read_position(value, places))
    return tuple(poses)


def read_listed_tasks(top: Row, path: Path, site: Site, robots: list[Robot]) -> list[Task]:
    rows = tables.table_rows(top.values.get("tasks", []), path, "tasks", tables.TASK_COLUMNS)
    tasks, locations = tables.read_tasks(rows, site.places)
    for task_id, fault in dependency_faults(tasks).items():
        raise InputError(f"{locations[task_id]}: {fault}")
    names = {robot.name for robot in robots}
    for task in tasks:
        if task.robot and names:
            with located(locations[task.id]):
                check_choice("robot", task.robot, names)
    return tasks


def read_demand(values: object, site: Site) -> Demand:
    row = Row(values, [field.name for field in fields(Demand)])

    def series(key: str) -> tuple[float, ...]:
        given = row.values.get(key, [])
        listed = given if isinstance(given, list) else [given]
        return tuple(Row({key: value}, [key]).number(key) for value in listed)

    ranges: dict[str, Any] = {}
    for key in ("duration", "drop_duration", "difficulty", "notice"):
        if key in row:
            if len(ends := series(key)) not in (1, 2):
                raise FieldError(key, "must be a number or [least, most]")
            ranges[key] = (ends[0], ends[-1])
    shares = row.values.get("skills", {})
    if not isinstance(shares, dict):
        raise FieldError("skills", "must map each skill to the share of tasks that need it")
    return Demand(
        count=row.integer("count"),
        rate=row.number("rate"),
        area=series("area"),
        pickups=read_positions(row, "pickups", site.places),
        drops=read_positions(row, "drops", site.places),
        skills=tuple(
            (str(skill), Row({"skills": share}, ["skills"]).number("skills"))
            for skill, share in shares.items()
        ),
        **ranges,
        **row.numbers("spread"),
    )


def save_scenario(scenario: Scenario, path: Path) -> None:
    """Write one self-contained file, with places and demand resolved to coordinates."""
    site = scenario.site

    def position(pose: Pose) -> list[float]:
        return [part for part in pose if part is not None]

    document = {
        "format": FORMAT,
        "objective": asdict(site.objective),
        "fairness": asdict(site.fairness),
        "return_home": site.return_home,
        "places": {name: position(pose) for name, pose in site.places.items()},
        "parking": [position(pose) for pose in site.parking],
        "robots": [tables.to_row(robot) for robot in scenario.robots],
        "tasks": [tables.to_row(task) for task in scenario.tasks],
    }
    text = yaml.safe_dump(document, sort_keys=False, default_flow_style=None, allow_unicode=True)
    path.write_text(text, encoding="utf-8")
