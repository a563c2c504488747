import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairx_allocation.explain import importance
from fairx_allocation.explain.explanation import explain
from fairx_allocation.explain.relevance import input_relevance
from fairx_allocation.model.site import Site
from fairx_allocation.policy.catalog import make_policy, network_of
from fairx_allocation.policy.history import History
from fairx_allocation.policy.network import Network
from fairx_allocation.simulation.events import Simulator

from support import first_step, fleets, robot, scenario, task, workloads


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


def test_masking_finds_that_a_near_neighbour_matters_and_a_remote_one_does_not():
    robots, site = [robot("me"), robot("near", 3), robot("remote", 900)], Site()
    history = History(site.floor).plus(task("a", 10, drop=(0, 20))).plus(task("b", -10))
    table = np.array([[*one.start[:2], 0.0, 1.0] for one in robots])
    inputs = importance.full_width_inputs(site, robots, table, history)
    mine = importance.slot_importance(network_of(make_policy("fairx")), inputs)[0]
    assert mine[0] > 0.5 and mine[1:].max() < 0.01


def test_a_neighbour_near_the_threshold_is_not_dropped_and_added_by_turns():
    trimmer = importance.Trimmer(threshold=0.3)
    assert trimmer.update({"a": 1.0, "b": 0.1}) and trimmer.chosen == {"a"}
    assert not any(trimmer.update({"a": value}) for value in [0.2, 0.35] * 10)
    assert any(trimmer.update({"a": 0.0}) for _ in range(3)) and not trimmer.chosen
