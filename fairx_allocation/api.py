"""Allocation as one call, without ROS."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from fairx_allocation.dispatch.book import Book, Step
from fairx_allocation.dispatch.records import Status
from fairx_allocation.explain.answers import Explanation
from fairx_allocation.explain.explanation import explain
from fairx_allocation.model import tables
from fairx_allocation.model.checks import InputError, located
from fairx_allocation.model.robot import Robot
from fairx_allocation.model.rows import Row
from fairx_allocation.model.scenario import Scenario, check_starts, load_site, read_task_rows
from fairx_allocation.model.site import Site
from fairx_allocation.model.task import Task
from fairx_allocation.policy.catalog import make_policy, network_of
from fairx_allocation.policy.situation import Policy
from fairx_allocation.simulation.events import Simulator
from fairx_allocation.simulation.figures import Figures, summarize_run

Fields = Mapping[str, Any]


@dataclass(frozen=True)
class Allocation:
    plan: dict[str, list[str]]  # each robot's tasks, in the order in which it does them
    explanations: dict[str, Explanation]  # of each task in the plan
    unassigned: dict[str, str]  # the other tasks, with their reasons
    figures: Figures  # as in summary.json


def allocate(
    fleet: Iterable[Fields | Robot],
    tasks: Iterable[Fields | Task],
    policy: str | PathLike[str] | Policy = "fairx",
    site: str | PathLike[str] | Site | None = None,
) -> Allocation:
    """Return what the allocator would do, were the robots to drive at full speed.

    Robots and tasks have a scenario's fields. The `site` is a scenario file, whose own robots and
    tasks are left aside; without one the floor is open. Bad input raises `InputError`.
    """
    scenario = read_scenario(fleet, tasks, site)
    policy = make_policy(str(policy)) if isinstance(policy, str | PathLike) else policy
    explanations: dict[str, Explanation] = {}

    def explain_choices(_book: Book, step: Step, _now: float) -> None:
        for choice in step.choices:
            why = explain(choice, network_of(policy))
            explanations[why.task] = why

    run = Simulator(scenario, policy, observer=explain_choices).run()
    plan: dict[str, list[str]] = {robot.name: [] for robot in scenario.robots}
    unassigned = {r.task.id: r.reason for r in run.records if r.status is not Status.DONE}
    explanations = {key: why for key, why in explanations.items() if key not in unassigned}
    for why in sorted(explanations.values(), key=lambda why: why.time):
        plan[why.robot].append(why.task)
    return Allocation(plan, explanations, unassigned, summarize_run(scenario, run))


def read_scenario(
    fleet: Iterable[object], tasks: Iterable[object], site: str | PathLike[str] | Site | None
) -> Scenario:
    if site is not None and not isinstance(site, Site):
        site = load_site(Path(site))
    site = site or Site()
    robot_rows = rows_of("fleet", fleet, tables.ROBOT_COLUMNS)
    robots, locations = tables.read_robots(robot_rows, site.places, simulated=True)
    if not robots:
        raise InputError("the fleet needs at least one robot")
    check_starts(robots, locations, site.floor)
    read = read_task_rows(rows_of("tasks", tasks, tables.TASK_COLUMNS), site, locations)
    return Scenario(site, tuple(robots), tuple(read))


def rows_of(
    name: str, items: Iterable[object], known: Collection[str]
) -> Iterator[tuple[str, Row]]:
    for index, item in enumerate(items):
        if isinstance(item, Robot | Task):
            item = tables.to_row(item)
        elif isinstance(item, Mapping):
            item = {key: plain(value) for key, value in item.items()}
        with located(where := f"{name}[{index}]"):
            row = Row(item, known)
        yield where, row


def plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return list(value) if isinstance(value, set | frozenset | tuple) else value
