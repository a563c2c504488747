import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

from fairx_allocation.learning.environment import OPTIONS, FleetEnv

from manual import as_in_the_checkout, blocks
from support import write_scenario

ROBOTS = [{"name": name, "x": 20 * n, "y": 0} for n, name in enumerate("abc")]
DEMAND = {"count": 25, "rate": 0.04, "area": [0, 0, 40, 40], "duration": 3}


@pytest.fixture
def path(tmp_path):
    return write_scenario(tmp_path, robots=ROBOTS, demand=DEMAND, parking=[[5, 5], [30, 30]])


def play(env, act):
    seen, _ = env.reset(seed=1)
    total = 0.0
    while env.agents:
        assert all(env.observation_space(name).contains(seen[name]) for name in env.agents)
        seen, rewards, ended, cut, infos = env.step({name: act(seen[name]) for name in env.agents})
        total += sum(rewards.values())
    return total, ended["a"], cut["a"], infos["a"]["summary"]


@pytest.mark.filterwarnings("error::UserWarning")
def test_it_passes_pettingzoos_api_and_seed_tests(path):
    parallel_api_test(FleetEnv(path), num_cycles=500)
    parallel_seed_test(lambda: FleetEnv(path))


def test_the_rewards_add_up_to_the_waiting_of_all_tasks(path):
    total, ended, cut, summary = play(FleetEnv(path), lambda seen: int(seen["action_mask"][1]))
    assert (ended, cut, summary["done"]) == (True, False, 25)
    assert total == pytest.approx(-25 * summary["mean_wait"])


def test_agents_that_only_ever_park_are_cut_short(path):
    def park(seen):
        places = np.flatnonzero(seen["action_mask"][1 + OPTIONS :])
        return 1 + OPTIONS + places[0] if len(places) else 0

    total, ended, cut, summary = play(FleetEnv(path), park)
    assert (ended, cut, summary["done"]) == (False, True, 0)
    assert total < 0 < summary["distance"]


def test_the_example_in_the_manual_runs_to_the_end(tmp_path, monkeypatch, capsys):
    as_in_the_checkout(tmp_path, monkeypatch)
    exec(blocks("docs/research.md", "python")[1], {})
    assert "'done': 100" in capsys.readouterr().out
