from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairx_allocation.learning import families
from fairx_allocation.learning.compiled.episode import play
from fairx_allocation.learning.compiled.matching import BARRED, match
from fairx_allocation.learning.costs import FORMULA, Outcome, actor_of, outcome
from fairx_allocation.learning.world import as_scenario, as_world
from fairx_allocation.policy.catalog import make_policy
from fairx_allocation.policy.matching import best_pairs, serving_bonus
from fairx_allocation.policy.network import Network
from fairx_allocation.policy.observation import FEATURES
from fairx_allocation.policy.options import Weights
from fairx_allocation.policy.scored import ScoredPolicy
from fairx_allocation.simulation.events import Simulator
from fairx_allocation.simulation.figures import summarize_run

RNG = np.random.default_rng(0)
NETWORKS = {
    "formula": None,
    "shipped": make_policy("fairx").network,
    "every input": Network(
        (RNG.normal(0, 0.2, (len(FEATURES), 6)), RNG.normal(0, 0.2, (6, 1))), slots=3
    ),
}


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("family", [*families.FAMILIES, "announced_parking"])
def test_the_compiled_loop_runs_as_the_event_simulator_does(family, network):
    rng, network = np.random.default_rng(1), NETWORKS[network]
    world = families.standard_world(family, rng, 8)
    world = world._replace(tasks=world.tasks[:130])
    if family == "announced_parking":
        world.tasks["ready"] += rng.uniform(0, 120, len(world.tasks))
        world = world._replace(weights=Weights(2.0, 0.5, 0.1, 0.3), threshold=0.98, half_life=300.0)
    scenario = as_scenario(world)
    ageless = replace(scenario.site.objective, age_limit=1e9)  # the loop has no age limit
    scenario = replace(scenario, site=replace(scenario.site, objective=ageless))
    run = Simulator(scenario, ScoredPolicy(network, routed=False)).run()
    actor = actor_of(network) if network else FORMULA
    jobs = play(world, actor).jobs
    assert [record.robot for record in run.records] == [
        f"robot_{row:03}" * (row >= 0) for row in jobs["robot"].tolist()
    ]
    assert [record.start or 0 for record in run.records] == pytest.approx(jobs["start"], abs=1e-5)
    figures = summarize_run(scenario, run)
    keys = ("mean_wait", "p95_wait", "distance", "reward", "jain", "unfinished")
    assert outcome(world, actor) == pytest.approx(Outcome(*map(figures.get, keys)).padded(world))


@given(st.integers(0, 10**6), st.integers(0, 7), st.integers(1, 7))
def test_the_compiled_matching_is_scipys(seed, robots, tasks):
    rng = np.random.default_rng(seed)
    scores = np.where(rng.random((robots, tasks)) < 0.3, -np.inf, rng.normal(size=(robots, tasks)))
    ours = {(row, task) for task, row in enumerate(match(np.maximum(scores, BARRED))) if row >= 0}
    assert ours == set(best_pairs(scores + serving_bonus(scores)))


def test_a_world_survives_the_way_through_a_scenario():
    world = families.floor("clustered_parking", np.random.default_rng(0), 5)
    again = as_world(as_scenario(world))
    assert again.robots.tolist() == pytest.approx(np.array(world.robots.tolist()))
    assert (again.tasks == world.tasks).all() and (again.parking == world.parking).all()


def test_exploration_changes_choices_and_records_only_where_two_draws_differ():
    world = families.floor("uniform", np.random.default_rng(0), 8)
    actor = actor_of(NETWORKS["shipped"])
    greedy = play(world, actor).jobs["robot"]
    hot, cold = (play(world, actor._replace(temperature=one), traced=True) for one in (0.3, 1e-9))
    assert (cold.jobs["robot"] == greedy).all() and not len(cold.trace.contrasts)
    assert (hot.jobs["robot"] != greedy).any() and len(hot.trace.contrasts)
