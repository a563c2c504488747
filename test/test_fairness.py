from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairx_allocation.model.site import Fairness
from fairx_allocation.policy.catalog import make_policy
from fairx_allocation.policy.fairness import MAX_PRICE, jain
from fairx_allocation.policy.ledger import Ledger
from fairx_allocation.simulation.events import Simulator
from fairx_allocation.simulation.figures import evenness, summarize_run
from fairx_allocation.simulation.runs import evaluate

from support import UNFAIR, first_step, robot, scenario, simulate, task

FIVE = [robot(f"r{n}", 2.0 * n) for n in range(5)]
LIGHT = [task(f"t{n}", n % 3, drop=(n % 3, 6), release=60.0 * n, duration=5) for n in range(100)]


@given(st.lists(st.integers(0, 1000), min_size=1, max_size=20), st.integers(1, 50))
def test_jain_lies_between_one_robot_and_all_and_ignores_scale(amounts, scale):
    assert 1 / len(amounts) - 1e-9 <= jain(amounts) <= 1 + 1e-9
    assert jain(amount * scale for amount in amounts) == pytest.approx(jain(amounts))


@pytest.mark.parametrize("policy", ["fairx", "formula"])
@pytest.mark.parametrize("measure", ["reward", "busy_time", "distance", "energy"])
def test_a_light_load_of_nearby_tasks_is_shared(policy, measure):
    world = scenario(FIVE, LIGHT, fairness=Fairness(measure))
    assert evaluate(world, make_policy(policy))["jain"] >= 0.95
    assert evaluate(world, make_policy("nearest"))["jain"] < 0.7


def test_a_threshold_of_zero_turns_fairness_off():
    assert evaluate(scenario(FIVE, LIGHT, fairness=UNFAIR), make_policy("formula"))["jain"] < 0.7


def test_a_robot_that_joins_late_is_not_flooded():
    records, _ = simulate([*FIVE[:3], robot("late", on_duty=4200.0)], LIGHT)
    since = Counter(record.robot for record in records.values() if record.release >= 4200)
    assert 4 <= since["late"] <= 11  # a fair share is 7.5


def test_shares_are_compared_within_a_group():
    robots = [robot("a", group="x"), robot("b", group="x"), robot("c", group="y")]
    ledger = Ledger(amounts={"a": 5, "b": 5, "c": 50}, duty=dict.fromkeys("abc", 100), tasks=60)
    assert ledger.jain(robots) == 1
    assert ledger.balance(robots).share.tolist() == [1, 1, 1]


def test_the_indices_are_those_of_the_least_even_group_and_shares_count_within_each():
    robots = [robot(name, group=name[0]) for name in ("a1", "a2", "b1", "b2")]
    jain, shares, gini = evenness(robots, np.array([5.0, 5, 1, 3]))
    assert (jain, gini, shares) == (0.8, 0.25, {"a1": 1, "a2": 1, "b1": 0.5, "b2": 1.5})


def test_the_price_rises_to_its_cap_while_unfair_and_falls_once_fair():
    situation = first_step(FIVE, [task("t")])[0].planner.review.situation

    def situation_of(ledger):
        situation.fleet.standing = ledger.balance(FIVE).standing
        return situation

    ledger = Ledger(amounts={"r0": 100}, duty={one.name: 100 for one in FIVE}, tasks=100)
    for _ in range(2000):
        ledger.steer(situation_of(ledger), np.ones((5, 1), dtype=bool), {0: 0})
    assert ledger.price == MAX_PRICE
    for one in FIVE[1:]:
        ledger.credit(one.name, 100)
    for _ in range(200):
        ledger.steer(situation_of(ledger), np.ones((5, 1), dtype=bool), {0: 0})
    assert ledger.price < MAX_PRICE / 10


@pytest.mark.parametrize("misfit", [{"skills": frozenset()}, {"speed": 0.05}])
def test_a_threshold_out_of_reach_neither_winds_up_the_price_nor_lengthens_waits(misfit):
    rng = np.random.default_rng(0)
    robots = [robot(f"r{n}", 10.0 * n, skills=["lift"]) for n in range(6)]
    robots[:2] = [replace(one, **misfit) for one in robots[:2]]
    tasks = [
        task(f"t{n}", x, y, ["lift"], drop, release=45.0 * n)
        for n, (x, y, *drop) in enumerate(rng.uniform(0, 50, (250, 4)).tolist())
    ]
    simulator = Simulator(world := scenario(robots, tasks), make_policy("fairx"))
    figures = summarize_run(world, simulator.run())
    unfair = evaluate(scenario(robots, tasks, fairness=UNFAIR), make_policy("fairx"))
    assert figures["jain"] < 0.8 and simulator.book.ledger.price < Ledger().price
    assert figures["mean_wait"] <= 1.05 * unfair["mean_wait"]


def test_a_threshold_of_one_costs_no_more_than_the_default():
    perfect, usual = (
        evaluate(scenario(FIVE, LIGHT, fairness=Fairness(threshold=one)), make_policy("fairx"))
        for one in (1.0, 0.95)
    )
    assert perfect["jain"] >= 0.95 and perfect["mean_wait"] <= 1.05 * usual["mean_wait"]


def test_past_work_fades_with_the_half_life():
    ledger = Ledger(amounts={"a": 8.0})
    ledger.advance(200, half_life=100)
    assert ledger.document()["amounts"] == {"a": 2.0}
