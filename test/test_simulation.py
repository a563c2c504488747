import math
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given

from fairx_allocation.dispatch.records import Status
from fairx_allocation.model.floor import Pose
from fairx_allocation.model.scenario import load_scenario
from fairx_allocation.policy.catalog import POLICIES, make_policy
from fairx_allocation.simulation.events import Simulator
from fairx_allocation.simulation.runs import at_its_best, evaluate

from support import DEMO, fleets, robot, scenario, simulate, task, workloads


@given(fleets(), workloads())
def test_robots_drive_unbroken_ways_at_their_own_speed(robots, tasks):
    records, moves = simulate(robots, tasks, "fairx", parking=(Pose(5, 5), Pose(20, 30)))
    for one in robots:
        own = [move for move in moves if move.robot == one.name]
        assert not own or ((own[0].x0, own[0].y0) == one.start[:2] and own[0].start >= one.on_duty)
        for first, second in pairwise(own):
            assert (first.x1, first.y1) == (second.x0, second.y0)
            assert first.end <= second.start + 1e-6
        for move in own:
            metres = math.hypot(move.x1 - move.x0, move.y1 - move.y0)
            assert metres == pytest.approx(one.speed * (move.end - move.start), abs=1e-6)
        for record in records.values():
            if record.robot == one.name and record.status is Status.DONE:
                job = record.task
                needed = job.work + job.at.gap(job.end) / one.speed
                assert record.end - record.start == pytest.approx(needed, abs=1e-6)


@pytest.mark.parametrize("policy", POLICIES)
def test_nothing_depends_on_tasks_that_are_not_yet_released(policy):
    world = load_scenario(DEMO)
    cut = world.tasks[40].release

    def moves_before_cut(tasks):
        run = Simulator(replace(world, tasks=tasks), make_policy(policy)).run()
        return sorted(move for move in run.moves if move.end < cut)

    assert moves_before_cut(world.tasks) == moves_before_cut(world.tasks[:40]) != []


def test_the_figures_of_a_run_worked_out_by_hand():
    tasks = [task("t1", 10, drop=(10, 5), duration=2), task("t2", 103, release=4, difficulty=6)]
    figures = evaluate(scenario([robot("a"), robot("b", 100)], tasks), make_policy("nearest"))
    assert figures == pytest.approx(
        {
            **{"done": 2, "unfinished": 0, "late": 0, "distance": 18, "reward": 1.5, "jain": 0.9},
            **{"mean_wait": 6.5, "p95_wait": 10, "max_wait": 10, "mean_completion": 10},
            **{"makespan": 17, "run_length": 17},
            **{"gini": 1 / 6, "worst_robot": "b", "worst_share": 2 / 3},
        }
    )


def test_with_return_home_the_run_ends_at_the_last_return():
    world = scenario([robot("a")], [task("t", 30)], return_home=True)
    assert evaluate(world, make_policy("fairx"))["run_length"] == pytest.approx(60)


def test_a_baseline_gets_the_notice_that_suits_it():
    world = scenario([robot("a")], [task("t", 50, earliest_start=100)])
    assert evaluate(world, make_policy("nearest"))["mean_wait"] == 50
    assert evaluate(world, at_its_best(world, "nearest"))["mean_wait"] == 0


def test_on_the_demo_the_policy_waits_less_and_shares_better_than_nearest():
    ours, theirs = (
        evaluate(load_scenario(DEMO), make_policy(name)) for name in ("fairx", "nearest")
    )
    assert ours["mean_wait"] < 0.75 * theirs["mean_wait"]
    assert ours["jain"] >= 0.95 > theirs["jain"]


@pytest.mark.parametrize("name", ["warehouse", "hospital", "field"])
def test_every_example_can_be_done(name):
    world = load_scenario(DEMO.with_name(f"{name}.yaml"))
    figures = evaluate(replace(world, tasks=world.tasks[:100]), make_policy("fairx"))
    assert (figures["unfinished"], figures["late"]) == (0, 0)
