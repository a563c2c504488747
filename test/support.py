"""Builders that the tests share."""

from pathlib import Path

import yaml
from hypothesis import strategies as st

from fairx_allocation.cli.main import main
from fairx_allocation.dispatch.book import Book, Saved, Timing
from fairx_allocation.dispatch.execution import Execution
from fairx_allocation.model.floor import Pose
from fairx_allocation.model.robot import Robot
from fairx_allocation.model.scenario import Scenario
from fairx_allocation.model.site import Charger, Fairness, Site
from fairx_allocation.model.task import Task
from fairx_allocation.policy.catalog import make_policy
from fairx_allocation.simulation.events import Simulator

ROOT = Path(__file__).parents[1]
DEMO = ROOT / "config" / "warehouse.yaml"
UNFAIR = Fairness(threshold=0)


def fairx(*arguments):
    return main([str(argument) for argument in arguments])


def robot(name, x=0.0, y=0.0, skills=(), **fields):
    return Robot(name, Pose(x, y), skills=frozenset(skills), **fields)


def task(name, x=0.0, y=0.0, skills=(), drop=None, **fields):
    return Task(name, Pose(x, y), drop and Pose(*drop), skills=frozenset(skills), **fields)


def scenario(robots, tasks=(), chargers=(), **site):
    chargers = tuple(Charger(one) if isinstance(one, Pose) else one for one in chargers)
    return Scenario(Site(chargers=chargers, **site), tuple(robots), tuple(tasks))


def simulate(robots, tasks, policy="formula", **site):
    """Return the records by id, and the moves."""
    run = Simulator(scenario(robots, tasks, **site), make_policy(policy)).run()
    return {record.task.id: record for record in run.records}, run.moves


def first_step(robots, tasks, policy="formula", heard=None, **site):
    """Return the book and its first step, once standing robots have reported what they hear."""
    policy = make_policy(policy) if isinstance(policy, str) else policy
    book = Book(Site(**site), policy, Saved(), Timing())
    for one in robots:
        neighbors = (heard or {}).get(one.name, ())
        report = Execution(one, "1").report(one.start, 0.0, 0.0, neighbors)
        book.hear(report, one, 0.0)
    for one in tasks:
        book.submit(one, 0.0, 0.0)
    return book, book.step(0.0)


def write_scenario(folder, **document):
    path = folder / "scenario.yaml"
    path.write_text(yaml.safe_dump(document))
    return path


coordinates = st.integers(0, 40).map(float)
skills = st.sets(st.sampled_from(["lift", "scan"]))


@st.composite
def fleets(draw, least=1, most=4):
    return [
        robot(
            f"r{index}",
            draw(coordinates),
            draw(coordinates),
            draw(skills),
            speed=draw(st.sampled_from([0.5, 1.0, 2.0])),
            capability=float(draw(st.integers(1, 5))),
            payload=draw(st.sampled_from([0.0, 10.0])),
            on_duty=draw(st.sampled_from([0.0, 0.0, 30.0])),
            off_duty=draw(st.sampled_from([float("inf"), float("inf"), 90.0])),
        )
        for index in range(draw(st.integers(least, most)))
    ]


@st.composite
def workloads(draw, latest=60, most=8):
    return [
        task(
            f"t{index}",
            draw(coordinates),
            draw(coordinates),
            draw(skills) if draw(st.booleans()) else (),
            drop=draw(st.none() | st.tuples(coordinates, coordinates)),
            release=float(draw(st.integers(0, latest))),
            earliest_start=draw(st.sampled_from([0.0, 0.0, 70.0])),
            deadline=draw(st.sampled_from([None, None, 100.0])),
            duration=float(draw(st.integers(0, 10))),
            drop_duration=draw(st.sampled_from([0.0, 3.0])),
            difficulty=float(draw(st.integers(1, 12))),
            weight=draw(st.sampled_from([0.0, 0.0, 5.0])),
            priority=draw(st.sampled_from([0, 0, 2])),
            robot=draw(st.sampled_from(["", "", "", "r0"])),
            after=(f"t{index - 1}",) if index and draw(st.integers(0, 4)) == 4 else (),
        )
        for index in range(draw(st.integers(1, most)))
    ]
