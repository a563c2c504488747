"""The figures of a finished run."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from fairx_allocation.dispatch.records import Record, Status
from fairx_allocation.model.floor import Array
from fairx_allocation.model.robot import Robot
from fairx_allocation.model.scenario import Scenario
from fairx_allocation.model.task import reward
from fairx_allocation.policy.fairness import per_metre, worst_jain
from fairx_allocation.policy.situation import groups_of
from fairx_allocation.simulation.events import Run

Figures = dict[str, Any]  # numbers, and the name of the worst-off robot


class Evenness(NamedTuple):
    """The two indices are those of the least even group."""

    jain: float
    shares: dict[str, float]  # of the robots that have been on duty; 1 is exactly fair
    gini: float


def summarize(
    scenario: Scenario, records: Sequence[Record], metres: Mapping[str, float], last_move: float
) -> Figures:
    """Figures that need a finished task are left out when there is none."""
    done = [record for record in records if record.status is Status.DONE]
    ids = {task.id for task in scenario.tasks} | {record.task.id for record in records}
    figures: Figures = {"done": len(done), "unfinished": len(ids) - len(done)}
    figures["distance"] = sum(metres.values())
    if not done:
        return figures
    ready, start, end = np.array([(r.ready, r.start, r.end) for r in done], dtype=float).T
    waits, makespan = np.sort(start - ready), float(end.max())
    driven = np.array([[metres.get(robot.name, 0.0)] for robot in scenario.robots])
    ((jain, shares, gini),) = evenness_over_time(scenario, done, driven, np.array([makespan]))
    worst = min(shares, key=shares.__getitem__, default=None)
    return figures | {
        "mean_wait": float(waits.mean()),
        "p95_wait": float(waits[math.ceil(0.95 * len(waits)) - 1]),
        "max_wait": float(waits[-1]),
        "mean_completion": float((end - ready).mean()),
        "makespan": makespan,
        "run_length": max(makespan, last_move) if scenario.site.return_home else makespan,
        "reward": float(amounts(scenario.robots, done, "reward", np.array([makespan])).sum()),
        "jain": jain,
        "gini": gini,
        **({"worst_robot": worst, "worst_share": shares[worst]} if worst else {}),
        "late": sum(finish > record.due for record, finish in zip(done, end.tolist(), strict=True)),
    }


def amounts(robots: Sequence[Robot], done: Sequence[Record], measure: str, times: Array) -> Array:
    """Return [robots, times]: the reward or the busy time of the tasks finished by then."""
    rows = {robot.name: row for row, robot in enumerate(robots)}
    known = ((rows[r.robot], r.start, r.end, r.task.difficulty) for r in done if r.robot in rows)
    row, start, end, difficulty = np.array(list(known), dtype=float).reshape(-1, 4).T
    capability = np.array([robot.capability for robot in robots])[row.astype(int)]
    added = np.zeros((len(robots), len(times)))
    cells = row.astype(int), np.searchsorted(times[:-1], end)
    np.add.at(added, cells, reward(difficulty, capability) if measure == "reward" else end - start)
    return added.cumsum(axis=1)


def evenness_over_time(
    scenario: Scenario, records: Sequence[Record], metres: Array, times: Array
) -> Iterator[Evenness]:
    """`metres` is [robots, times]. Nothing is forgotten, and duty ends with the last task."""
    robots, measure = scenario.robots, scenario.site.fairness.measure
    done = [record for record in records if record.status is Status.DONE]
    if measure in ("reward", "busy_time"):
        had = amounts(robots, done, measure, times)
    else:
        had = np.array([[per_metre(robot, measure)] for robot in robots]) * metres
    makespan = max((record.end or 0.0 for record in done), default=math.inf)
    on_duty, off_duty = np.array([(robot.on_duty, robot.off_duty) for robot in robots]).T
    for time, amount in zip(times.tolist(), had.T, strict=True):
        duty = np.minimum(off_duty, min(time, makespan)) - on_duty
        yield evenness(list(compress(robots, duty > 0)), amount[duty > 0] / duty[duty > 0])


def evenness(robots: Sequence[Robot], rates: Array) -> Evenness:
    shares, gini, groups = np.ones(len(robots)), 0.0, groups_of(robots)
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        if mean := rates[rows].mean():
            shares[rows], count = rates[rows] / mean, len(rows)
            gini = max(
                gini, float(np.sort(shares[rows]) @ np.arange(1 - count, count, 2)) / count**2
            )
    named = {robot.name: share for robot, share in zip(robots, shares.tolist(), strict=True)}
    return Evenness(worst_jain(groups, rates), named, gini)


def summarize_run(scenario: Scenario, run: Run) -> Figures:
    metres = defaultdict[str, float](float)
    for move in run.moves:
        metres[move.robot] += math.hypot(move.x1 - move.x0, move.y1 - move.y0)
    last_move = max((move.end for move in run.moves), default=0.0)
    return summarize(scenario, run.records, metres, last_move) | battery_figures(run.lowest_charge)


def battery_figures(lowest: Mapping[str, float]) -> Figures:
    levels = list(lowest.values())
    return {"lowest_charge": min(levels), "flat": levels.count(0.0)} if levels else {}
