"""The story of a finished run, from its folder."""

import csv
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from fairx_allocation.dispatch.records import Record, Status
from fairx_allocation.explain.condition import ERRANDS
from fairx_allocation.journal.reader import read_journal
from fairx_allocation.model.checks import InputError, readable
from fairx_allocation.model.floor import Floor, Pose, length
from fairx_allocation.model.robot import Robot
from fairx_allocation.model.scenario import Scenario
from fairx_allocation.report.drawing import drawing
from fairx_allocation.report.excerpts import Bookmark, excerpt
from fairx_allocation.report.story import Series, Story, note
from fairx_allocation.simulation.body import Move
from fairx_allocation.simulation.figures import evenness_over_time
from fairx_allocation.simulation.folder import JOURNAL, MOVES, SUMMARY, read_about, read_trail

MAX_EVENTS = 250_000  # the page of a longer run shows its end
SAMPLES = 150  # of the shares: so many evenly, and as many where tasks end
PRELUDE = 60.0  # seconds; a longer time before the first task is left out
LEAP = 1.0  # metres between two reports, from which the way between may have led round a wall


def story_of(folder: Path, scenario: Scenario) -> Story:
    with read_journal(folder / JOURNAL) as journal:
        first = max(0, journal.events() - MAX_EVENTS)
        start = journal.complete_from(first)
        for event in journal.events_after(first, 1).values():
            start = max(start, event.time if event.time > PRELUDE else 0.0)
        story = Story(folder.resolve().name, drawing(scenario.site), start)
        story.add_tasks(excerpt(journal, Bookmark(0, first), MAX_EVENTS)[0])
        records, last_event = journal.records(), journal.time()
    if not (records or (folder / SUMMARY).exists()):
        raise InputError(f"{folder}: its run has not finished")
    (policy, seed), (trail, importance) = read_about(folder), read_trail(folder)
    for robot in scenario.robots:
        assert robot.start is not None
        own = story.robots[robot.name]
        own |= trail.get(robot.name, {}) | {"share": []}  # as in the summary, nothing fades
        reported = along_routes(own["track"], scenario.site.floor, robot)
        own["track"] = list(reported) or [[0.0, *robot.start[:2]]]
    if (moves := folder / MOVES).exists():
        with readable(moves, "a table of moves"):
            add_moves(story, read_moves(moves))
    add_roster(story, scenario.robots)
    # The rows' times are rounded, and none may fall after the end.
    story.end = max(last_event + 0.01, *(own["track"][-1][0] for own in story.robots.values()))
    add_shares(story, scenario, records)
    unseen = [] if trail or moves.exists() else ["the robots' moves were not recorded"]
    story.about |= {
        "notes": [f"policy {policy}", f"seed {seed}", *unseen],
        "measure": scenario.site.fairness.measure,
        "threshold": scenario.site.fairness.threshold,
        "importance": importance,
    }
    story.forget_before(story.start)
    return story


def read_moves(path: Path) -> Iterator[Move]:
    with path.open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            numbers = {key: round(float(row[key]), 2) for key in Move._fields[1:-1]}
            yield Move(robot=row["robot"], target=row["target"], **numbers)


def add_moves(story: Story, moves: Iterable[Move]) -> None:
    errands: dict[str, Series] = {name: [] for name in story.robots}
    for move in moves:
        doing, track = errands[move.robot], story.robots[move.robot]["track"]
        if track[-1][0] < move.start:
            track.append([move.start, move.x0, move.y0])
        track.append([move.end, move.x1, move.y1])
        if doing and doing[-1][0] >= move.start:  # it did not stop in between
            doing.pop()
        task = story.tasks.get(move.target)  # it may be named like an errand
        to_task = task and task["events"][0][0] <= move.end <= (task["end"] or math.inf)
        on_the_way, afterwards = ERRANDS.get("" if to_task else move.target, ("idle", "idle"))
        note(doing, move.start, on_the_way, "")
        note(doing, move.end, afterwards, "")
    for name, doing in errands.items():
        flat = story.robots[name]["doing"]  # all that the simulator's trail has of it
        flat[:0] = [row for row in doing if not flat or row[0] < flat[0][0]]


def add_roster(story: Story, robots: Iterable[Robot]) -> None:
    for robot in robots:
        off_duty = robot.off_duty if robot.off_duty < math.inf else None
        story.about["shifts"][robot.name] = [robot.on_duty, off_duty]
        if robot.group:
            story.about["groups"][robot.name] = robot.group


def along_routes(track: Series, floor: Floor, robot: Robot) -> Iterator[list[float]]:
    """A fast simulation reports its poses metres apart."""
    yield from track[:1]
    floor = floor.for_radius(robot.radius)
    for (began, *origin), (ended, *goal) in pairwise(track):
        ends = Pose(*origin), Pose(*goal)
        route = floor.route(*ends) if Pose.gap(*ends) > LEAP else []
        if length(route) <= 1.2 * robot.speed * (ended - began):
            for count, corner in enumerate(route[1:-1], start=2):
                time = began + (ended - began) * length(route[:count]) / length(route)
                yield [round(value, 2) for value in (time, *corner[:2])]
        yield [ended, *goal]


def add_shares(story: Story, scenario: Scenario, records: Sequence[Record]) -> None:
    ends = sorted(one.end or 0.0 for one in records if one.status is Status.DONE)
    if not ends:
        return
    evenly = np.linspace(story.start, story.end, SAMPLES)
    times = np.union1d(evenly, ends[:: math.ceil(len(ends) / SAMPLES)])
    times = times[times >= max(ends[0], story.start)]
    metres = []
    for robot in scenario.robots:
        at, x, y = np.array(story.robots[robot.name]["track"]).T
        metres.append(np.interp(times, at, np.r_[0, np.hypot(np.diff(x), np.diff(y)).cumsum()]))
    evenness = evenness_over_time(scenario, records, np.array(metres), times)
    for time, (jain, shares, _) in zip(times.tolist(), evenness, strict=True):
        note(story.jain, time, round(jain, 3))
        for name, share in shares.items():
            note(story.robots[name]["share"], time, round(share, 2))
