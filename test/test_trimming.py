import numpy as np
import pytest

from fairx_allocation.explain.importance import Sample, measure
from fairx_allocation.explain.trimming import Listening, Trimmer
from fairx_allocation.learning import families
from fairx_allocation.learning.world import as_scenario
from fairx_allocation.model.site import Site
from fairx_allocation.policy.catalog import make_policy
from fairx_allocation.policy.network import Network
from fairx_allocation.ros.parameters import ImportanceParameters
from fairx_allocation.simulation.events import Simulator
from fairx_allocation.simulation.hearing import TrimmedHearing

from support import robot, task

THRESHOLD = ImportanceParameters.importance_threshold


def test_masking_ranks_inputs_and_slots_by_what_they_change():
    names = ("approach", "speed", "slack", "timing", "neighbor_cover", "parking.gain")
    network = Network((np.array([[2.0], [1.0], [0.0], [9.0], [1.0], [0.01]]),), names)
    spread = np.array([[1, 1, 1, 5, 1, 0], [0, 0, 0, 5, 0, 0.0]])
    recorded = [
        Sample(spread, np.array([[0.25, 0.75], [0, 0]]), against_staying=False),
        Sample(np.eye(6)[5:], np.ones((1, 2)), against_staying=True),
    ]
    features, slots = measure(network, recorded)
    # `timing` is the same for both options, and parking is judged by itself.
    assert list(features.values()) == pytest.approx([1, 0.5, 0, 0, 0.5, 1])
    assert slots == pytest.approx([0.375, 0.125, 0, 0, 0, 0, 0, 0])


def lists(*places):
    trimmer = Trimmer(Site(), make_policy("fairx").network, THRESHOLD)
    for one in (task("a", 10, drop=(0, 20)), task("b", -10)):
        trimmer.learn(one, notice=0.0)
    robots = [robot(f"r{index}") for index in range(len(places))]
    trimmer.trim(robots, np.array([[x, 0, free_in, 1.0] for x, free_in in places]), seconds=1e3)
    return [set(trimmer.lists[one.name].chosen) for one in robots]


def test_a_robot_hears_those_that_could_stand_in_for_it_and_no_others():
    assert lists((0, 0), (3, 0), (4, 900), (300, 0)) == [{"r1"}, {"r0"}, set(), set()]


def test_a_neighbour_near_the_threshold_is_not_dropped_and_added_by_turns():
    listening = Listening()
    listening.update({"a": 1.0, "b": 0.1}, 1.0, threshold=0.3, most=1)
    for value in [0.2, 0.35] * 10:
        listening.update({"a": value, "b": 0.55 - value}, 0.5, threshold=0.3, most=1)
        assert listening.chosen == {"a"}
    listening.update({"a": 0.1, "b": 1.0}, 1.0, threshold=0.3, most=1)
    assert listening.chosen == {"b"}
    listening.update({}, 1.0, threshold=0.3, most=1)
    assert not listening.chosen


def test_a_fleet_of_fifty_keeps_few_subscriptions_and_changes_them_seldom():
    world = families.floor("clustered", np.random.default_rng(0), 50)
    scenario, policy = as_scenario(world._replace(tasks=world.tasks[:150])), make_policy("fairx")
    hearing = TrimmedHearing(Trimmer(scenario.site, policy.network, THRESHOLD), period=2.0)
    Simulator(scenario, policy, hearing, observer=hearing.observe).run()
    assert 0.5 < hearing.subscription_seconds / hearing.robot_seconds <= 4
    assert 60 * hearing.changes / hearing.robot_seconds < 2
