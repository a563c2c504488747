import math
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairx_allocation.dispatch.records import Status
from fairx_allocation.model.floor import Pose
from fairx_allocation.policy.catalog import make_policy
from fairx_allocation.simulation.events import Simulator
from fairx_allocation.simulation.runs import evaluate

from bench import Bench
from support import robot, scenario, simulate, task

CHARGER = (Pose(0, 30),)


def deliveries(count, every):
    return [
        task(f"t{n}", 37 * n % 60, 5, drop=(11 * n % 60, 50), release=every * n, duration=10)
        for n in range(count)
    ]


def test_a_shift_of_eight_hours_leaves_no_robot_flat_though_batteries_drain_faster():
    robots = [robot(f"r{n}", 9 * n, battery=100, drain_factor=1.5) for n in range(6)]
    world = scenario(robots, deliveries(576, 50.0), chargers=(Pose(0, 30), Pose(60, 30)))
    figures = evaluate(world, make_policy("fairx"))
    assert (figures["unfinished"], figures["flat"]) == (0, 0)
    assert figures["lowest_charge"] > 0.05


@given(
    st.integers(1, 4), st.floats(0.2, 1), st.floats(1, 1.5), st.sampled_from(["formula", "nearest"])
)
def test_robots_that_share_one_charger_take_turns_in_time(count, charge, drain, policy):
    robots = [
        robot(f"r{n}", 5 * n, battery=30, charge=charge, drain_factor=drain) for n in range(count)
    ]
    run = Simulator(
        scenario(robots, deliveries(25, 20.0), chargers=CHARGER), make_policy(policy)
    ).run()
    assert min(run.lowest_charge.values()) > 0
    assert all(record.status is Status.DONE for record in run.records)
    stays = []
    for one in robots:
        own = [move for move in run.moves if move.robot == one.name]
        leaving = [*(move.start for move in own[1:]), math.inf]
        stays += [
            (m.end, left) for m, left in zip(own, leaving, strict=False) if (m.x1, m.y1) == (0, 30)
        ]
    assert all(first[1] <= second[0] for first, second in pairwise(sorted(stays)))


def test_a_refusal_gives_the_energy_needed_and_at_hand():
    records, _ = simulate([robot("a", battery=10, charge=0.3)], [task("t", 100)])
    assert "needs 3.4 Wh and has 2.0 Wh above its reserve" in records["t"].reason


def test_a_robot_under_its_reserve_still_goes_to_charge_and_then_works():
    records, moves = simulate(
        [robot("a", battery=100, charge=0.05)], [task("t", 9)], chargers=CHARGER
    )
    assert moves[0].target == "charger" and records["t"].status is Status.DONE


def test_a_robot_charges_further_for_a_long_task():
    records, _ = simulate(
        [robot("a", battery=100, charge=0.8)], [task("t", 1200)], chargers=CHARGER
    )
    assert records["t"].status is Status.DONE


def test_an_idle_robot_tops_up_but_stays_available():
    tasks = [task("t", 0, 35, release=60)]
    records, moves = simulate([robot("a", battery=100, charge=0.6)], tasks, chargers=CHARGER)
    assert moves[0].target == "charger" and records["t"].start == pytest.approx(65)


def test_a_battery_that_does_run_flat_stops_its_robot_and_is_counted():
    world = scenario([robot("a", battery=10, drain_factor=20)], [task("t", 100)])
    figures = evaluate(world, make_policy("fairx"))
    assert (figures["flat"], figures["done"]) == (1, 0)
    assert figures["distance"] == pytest.approx(24)


def test_a_robot_that_dies_on_the_way_does_not_keep_the_charger():
    doomed, other = robot("doomed", 90, battery=10, charge=0.1), robot("b", 5, battery=10)
    run = Simulator(
        scenario([doomed, other], [task("t", release=5000)], chargers=CHARGER),
        make_policy("formula"),
    ).run()
    assert run.lowest_charge["doomed"] == 0 < run.lowest_charge["b"]


def test_a_robot_that_stands_on_the_charger_steps_aside():
    robots = [robot("squatter", 0, 30), robot("low", battery=100, charge=0.15)]
    _, moves = simulate(robots, [task("t", release=9, robot="low")], chargers=CHARGER)
    (aside,) = (move for move in moves if move.robot == "squatter")
    assert math.hypot(aside.x1, aside.y1 - 30) > 1


@pytest.mark.parametrize("job", [task("t", 5, earliest_start=20_000), task("t", 5)])
def test_neither_a_distant_start_nor_a_distant_charger_rules_out_a_small_task(job):
    records, _ = simulate([robot("a", battery=20)], [job], chargers=(Pose(1, 0), Pose(600, 0)))
    assert records["t"].status is Status.DONE


def test_the_reports_of_a_flat_robot_call_for_no_new_decisions(tmp_path):
    bench = Bench(tmp_path / "j.db", [robot("flat", battery=10)])
    bench.extras["flat"] = {"charge": 0.0}
    bench.run(2)
    agent = bench.agents["flat"]
    bench.book.hear(agent.report(agent.robot.start, 0.0, 3.0, charge=0.0), agent.robot, 3.0)
    assert not bench.book.step(3.0).planned
