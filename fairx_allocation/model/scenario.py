"""Scenario files: a site, its robots and perhaps their tasks."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from fairx_allocation.model import tables
from fairx_allocation.model.checks import FieldError, InputError, check_choice, located
from fairx_allocation.model.demand import Demand
from fairx_allocation.model.floor import Floor, Pose, points
from fairx_allocation.model.map_floor import MapFloor
from fairx_allocation.model.occupancy import read_grid
from fairx_allocation.model.outline import FORMAT, Outline
from fairx_allocation.model.robot import Robot
from fairx_allocation.model.route_graph import read_graph
from fairx_allocation.model.rows import Row, read_position, read_settings
from fairx_allocation.model.site import OBJECTIVES, Charger, Fairness, Objective, Site
from fairx_allocation.model.task import Task, dependency_faults


@dataclass(frozen=True)
class Scenario:
    site: Site
    robots: tuple[Robot, ...]
    tasks: tuple[Task, ...]


def load_scenario(
    path: Path, seed: int = 0, simulated: bool = True, with_tasks: bool = True
) -> Scenario:
    """Read and check a scenario; `seed` draws the tasks of one that has `demand:`."""
    outline = Outline(path, simulated)
    top, robots = outline.top, outline.robots
    with located(path):
        if simulated and not robots:
            raise FieldError("robots", "a simulation needs at least one robot")
        if "tasks" in top and "demand" in top:
            raise FieldError("demand", "give either tasks or demand, not both")
        site = read_site(outline)
    check_starts(robots, outline.locations, site.floor)
    if not with_tasks:
        tasks = []
    elif "demand" in top:
        with located(f"{path}, demand"):
            tasks = draw_tasks(read_demand(top.values["demand"], site), site.floor, robots, seed)
    else:
        rows = tables.table_rows(top.values.get("tasks", []), path, "tasks", tables.TASK_COLUMNS)
        tasks = read_task_rows(rows, site, outline.locations)
    return Scenario(site, tuple(robots), tuple(tasks))


def load_site(path: Path) -> Site:
    outline = Outline(path, simulated=None)
    with located(path):
        return read_site(outline)


def check_starts(robots: Iterable[Robot], locations: Mapping[str, str], floor: Floor) -> None:
    for robot in robots:
        if robot.start:
            with located(locations[robot.name]):
                floor.check(robot.start, "x")


def read_floor(outline: Outline) -> Floor:
    top, folder = outline.top, outline.path.parent
    if "map" in top and "graph" in top:
        raise FieldError("graph", "give either a map or a graph, not both")
    if "map" in top:
        smallest = min((robot.radius for robot in outline.robots), default=Robot.radius)
        return MapFloor(read_grid(folder / top.text("map")), smallest)
    return read_graph(folder / top.text("graph")) if "graph" in top else Floor()


def read_site(outline: Outline) -> Site:
    top, floor = outline.top, read_floor(outline)
    for name, pose in outline.places.items():
        with located(f"place {name!r}"):
            floor.check(pose, "x")
    objective = top.values.get("objective", "wait")
    if isinstance(objective, str):
        check_choice("objective", objective.lower(), OBJECTIVES)
        weights = OBJECTIVES[objective.lower()]
    else:
        with located("objective"):
            weights = read_settings(Objective, objective)
    with located("fairness"):
        fairness = read_settings(Fairness, top.values.get("fairness", {}))
    parking = {pose[:2]: pose for pose in read_positions(top, "parking", outline.places, floor)}
    chargers = {charger.pose[:2]: charger for charger in read_chargers(outline, floor)}
    for x, y in chargers.keys() & parking.keys():
        raise FieldError("chargers", f"({x:g}, {y:g}) is a parking place too")
    return Site(
        floor=floor,
        places=outline.places,
        parking=tuple(parking.values()),
        chargers=tuple(chargers.values()),
        objective=weights,
        fairness=fairness,
        return_home="return_home" in top and top.flag("return_home"),
    )


def read_positions(row: Row, key: str, places: tables.Places, floor: Floor) -> tuple[Pose, ...]:
    poses = []
    for number, value in enumerate(row.items(key), start=1):
        with located(f"{key} row {number}"):
            poses.append(read_position(value, places))
            floor.check(poses[-1], "x")
    return tuple(poses)


def read_chargers(outline: Outline, floor: Floor) -> Iterator[Charger]:
    for number, value in enumerate(outline.top.items("chargers"), start=1):
        with located(f"chargers row {number}"):
            mapping = value if isinstance(value, dict) else {}
            row = Row(mapping, (*tables.POSITION, "robots", "dock"))
            pose = read_position(row.pose(outline.places) or value, outline.places)
            floor.check(pose, "x")
            robots = row.words("robots")
            for name in robots if outline.robots else ():
                check_choice("robots", name, outline.locations)
            yield Charger(pose, frozenset(robots), row.text("dock") if "dock" in row else "")


def read_task_rows(rows: tables.Rows, site: Site, robots: Collection[str]) -> list[Task]:
    tasks, locations = tables.read_tasks(rows, site.places)
    for task_id, fault in dependency_faults(tasks).items():
        raise InputError(f"{locations[task_id]}: {fault}")
    for task in tasks:
        with located(locations[task.id]):
            task.check_on(site.floor)
            if task.robot and robots:
                check_choice("robot", task.robot, robots)
    return tasks


def draw_tasks(demand: Demand, floor: Floor, robots: list[Robot], seed: int) -> list[Task]:
    """Among walls, draw only positions that the widest robot can reach from its start."""
    widest = max((one for one in robots if one.start), key=lambda one: one.radius, default=None)

    def usable(pose: Pose) -> bool:
        if floor.clearance(points([pose]))[0] < (widest or Robot).radius:
            return False
        if widest is None or widest.start is None:
            return True
        return floor.for_radius(widest.radius).distance(widest.start, pose) < math.inf

    return demand.draw(np.random.default_rng(seed), usable)


def read_demand(values: object, site: Site) -> Demand:
    row = Row(values, [field.name for field in fields(Demand)])

    def series(key: str) -> tuple[float, ...]:
        given = row.values.get(key, [])
        listed = given if isinstance(given, list) else [given]
        read = Row.number if key in ("area", "difficulty") else Row.seconds
        return tuple(read(Row({key: value}, [key]), key) for value in listed)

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
        pickups=read_positions(row, "pickups", site.places, site.floor),
        drops=read_positions(row, "drops", site.places, site.floor),
        skills=tuple(
            (str(skill), Row({"skills": share}, ["skills"]).number("skills"))
            for skill, share in shares.items()
        ),
        deliveries="deliveries" not in row or row.flag("deliveries"),
        **ranges,
        **row.numbers("spread"),
    )


def save_scenario(scenario: Scenario, path: Path) -> None:
    """Write a copy with places and demand resolved to coordinates, and its floor beside it."""
    site = scenario.site

    def position(pose: Pose) -> list[float]:
        return [part for part in pose if part is not None]

    document = {
        "format": FORMAT,
        **site.floor.save(path.parent),
        "objective": asdict(site.objective),
        "fairness": asdict(site.fairness),
        "return_home": site.return_home,
        "places": {name: position(pose) for name, pose in site.places.items()},
        "parking": [position(pose) for pose in site.parking],
        "chargers": [
            {**one.pose._asdict(), "robots": sorted(one.robots), "dock": one.dock}
            for one in site.chargers
        ],
        "robots": [tables.to_row(robot) for robot in scenario.robots],
        "tasks": [tables.to_row(task) for task in scenario.tasks],
    }
    text = yaml.dump(
        document,
        Dumper=yaml.CSafeDumper,
        sort_keys=False,
        default_flow_style=None,
        allow_unicode=True,
    )
    path.write_text(text, encoding="utf-8")
