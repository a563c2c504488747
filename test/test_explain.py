import json
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairx_allocation.dispatch.book import Timing
from fairx_allocation.dispatch.execution import Execution
from fairx_allocation.explain.clarity import decisiveness, explainability
from fairx_allocation.explain.explanation import explain
from fairx_allocation.explain.relevance import input_relevance
from fairx_allocation.journal.allocator import Allocator
from fairx_allocation.journal.store import Journal
from fairx_allocation.policy.catalog import make_policy, network_of
from fairx_allocation.policy.network import Network
from fairx_allocation.simulation.events import Simulator

from support import DEMO, fairx, first_step, fleets, robot, scenario, task, workloads


def explanations(robots, tasks, policy="formula"):
    _, step = first_step(robots, tasks, policy)
    network = network_of(make_policy(policy))
    return {one.task: one for one in (explain(choice, network) for choice in step.choices)}


@given(st.integers(0, 10**6))
def test_relevance_is_input_times_slope_and_adds_up_to_the_value(seed):
    """For ReLU layers without biases the epsilon rule has this closed form."""
    rng = np.random.default_rng(seed)
    network = Network(tuple(rng.normal(size=shape) for shape in [(5, 7), (7, 4), (4, 1)]))
    inputs = rng.normal(size=5)
    slope = (network.value(inputs + 1e-7 * np.eye(5)) - network.value(inputs[None])) / 1e-7
    (relevance,) = input_relevance(network, inputs[None])
    assert relevance == pytest.approx(inputs * slope, abs=1e-4)
    assert relevance.sum() == pytest.approx(network.value(inputs[None])[0], abs=1e-6)


@given(fleets(least=2), workloads())
def test_every_assignment_has_reasons_that_add_up_to_its_margin(robots, tasks):
    policy = make_policy("fairx")

    def check(book, step, now):
        for choice in step.choices:
            why = explain(choice, policy.network)
            assert why.margin >= -1e-6
            assert sum(why.reasons.values()) == pytest.approx(why.margin, abs=1e-3)
            assert why.text.startswith(f"{why.robot} takes {why.task}")
            assert ": ." not in why.text and "nan" not in why.text

    Simulator(scenario(robots, tasks), policy, observer=check).run()


def test_the_sentence_gives_the_real_difference():
    why = explanations([robot("a", 6), robot("b", 20)], [task("t")])["t"]
    assert why.text == "a takes t rather than b: it starts 14 s sooner."
    assert why.reasons["wait"] == pytest.approx(14)


def test_a_second_choice_is_explained_by_the_whole_matching():
    why = explanations([robot("a", 0), robot("b", 30)], [task("mid", 10), task("left", -12)])["mid"]
    assert why.text.startswith(
        "b takes mid rather than a, which is wanted for left: tasks start 20 s"
    )


def test_hard_rules_ties_and_priority_are_named():
    only = explanations([robot("a"), robot("b", 9, skills=["lift"])], [task("t", skills=["lift"])])
    assert only["t"].excluded == {"a": "lacks the skill lift"}
    assert "only robot that can" in only["t"].text
    assert "a tie" in explanations([robot("a", -5), robot("b", 5)], [task("t")])["t"].text
    urgent = explanations([robot("a")], [task("near"), task("far", 50, priority=1)])
    assert "higher priority" in urgent["far"].text


def test_learned_inputs_are_among_the_reasons():
    robots = [robot("a", 6, speed=2, capability=5), robot("b", 20)]
    why = explanations(robots, [task("t", drop=(9, 9))], "fairx")["t"]
    assert any(name.startswith("learned.") for name in why.reasons)


def test_clarity_follows_the_papers_equations():
    assert explainability(np.array([3.0, 0, 0, 0]), 4) == 1
    assert explainability(np.array([1.0, -1, 1, -1]), 4) == pytest.approx(0)
    assert explainability(np.array([1.0, -1]), 16) == pytest.approx(0.75)  # dead inputs raise it
    assert decisiveness(np.array([500.0, 400, -np.inf]), trip=10) == pytest.approx(1)
    assert decisiveness(np.array([500.0, 500, 500]), trip=10) == pytest.approx(1 - np.log2(3) / 2)


def test_the_shipped_policy_keeps_every_robot_explainable(tmp_path):
    assert fairx("simulate", DEMO, "--out", tmp_path) == 0
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert 0.6 <= summary["least_explainability"] <= summary["explainability"]
    assert 1 < summary["effective_reasons"] < 4


def test_assignments_go_out_before_any_is_explained_and_explaining_can_be_cut_short(tmp_path):
    robots = [robot(f"r{n}", n) for n in range(5)]
    with closing(Journal(tmp_path / "journal.db")) as journal:
        allocator = Allocator(scenario(robots), make_policy("fairx"), journal, Timing())
        for one in robots:
            allocator.book.hear(Execution(one, "1").report(one.start, 0.0, 0.0), one, 0.0)
        allocator.submit([task(f"t{n}", n, 9) for n in range(5)], 0.0)
        assert sum(bool(one.order.task) for one in allocator.step(0.0).assignments) == 5
        assert not any(map(journal.explanation, journal.records()))
        assert [len(allocator.explanations(seconds)) for seconds in (0, 60, 60)] == [1, 4, 0]
        assert all(map(journal.explanation, journal.records()))
