import csv
import json
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest
import torch
from captum.attr import LRP
from hypothesis import given
from hypothesis import strategies as st

from fairx_allocation.explain.clarity import explainability
from fairx_allocation.explain.relevance import input_relevance
from fairx_allocation.learning import families, site
from fairx_allocation.learning.checkpoint import resumable
from fairx_allocation.learning.curriculum import Curriculum
from fairx_allocation.learning.qnetwork import Contrasts, QNetwork
from fairx_allocation.learning.settings import Training
from fairx_allocation.learning.trainer import Trainer
from fairx_allocation.model.checks import InputError
from fairx_allocation.policy.catalog import make_policy
from fairx_allocation.policy.network import Network
from fairx_allocation.policy.observation import FEATURES, TASK_WIDTH

from manual import commands
from support import fairx, write_scenario

CLUSTERED = {"clustered": partial(families.floor, "clustered", count=8)}
TINY = Training(rounds=12, episodes=4, generations=2, pairs=4, validation=2)
SMALL = ["--pairs=5", "--validation=1"]
SITE = {
    "robots": [{"name": f"r{n}", "x": 10 * n, "y": 0, "speed": 0.7 + n / 8} for n in range(6)],
    "demand": {
        "count": 100,
        "rate": 0.06,
        "area": [0, 0, 60, 60],
        "pickups": [[8, 8], [50, 45]],
        "spread": 3,
        "duration": 10,
    },
}


@pytest.fixture
def short_worlds(monkeypatch):
    monkeypatch.setattr("fairx_allocation.learning.families.MOST_TASKS", 60)
    monkeypatch.setattr("fairx_allocation.learning.selection.RECORDED_WORLDS", 1)
    monkeypatch.setattr("fairx_allocation.learning.trainer.SAMPLE", 5)


def trainer(training, workers=2, **more):
    return Trainer(training, Curriculum.of(training, workers, CLUSTERED), **more)


def finished(training, workers=2):
    one = trainer(training, workers)
    list(one.run())
    return one.network.export(8)


def random_network(seed):
    rng = torch.Generator().manual_seed(seed)
    network = QNetwork(FEATURES[seed % 3 :: 2], rng)
    for weights in (network.linear, network.output):
        torch.nn.init.normal_(weights, generator=rng)
    return network, torch.randn(20, len(FEATURES), generator=rng)


@given(st.integers(0, 10**6))
def test_torch_and_numpy_agree_on_values_relevance_and_explainability(seed):
    network, inputs = random_network(seed)
    exported = network.export(8)
    own = inputs.double().numpy()[:, exported.columns]
    assert exported.value(own) == pytest.approx(network(inputs).detach().numpy(), abs=1e-4)
    relevance = input_relevance(exported, own)
    assert relevance == pytest.approx(
        network.relevance(inputs).detach().numpy()[:, exported.columns], abs=1e-4
    )
    alone = Contrasts(torch.arange(20), torch.ones(20), torch.zeros(20), inputs, torch.arange(20))
    expected = explainability(relevance, len(exported.features))
    assert network.explainability(alone).detach().numpy() == pytest.approx(expected, abs=1e-3)


@given(st.integers(0, 10**6), st.booleans())
def test_relevance_is_captums(seed, shipped):
    rng = np.random.default_rng(seed)
    deep = Network(tuple(rng.normal(size=shape) for shape in [(9, 12), (12, 7), (7, 1)]))
    network = make_policy("fairx").network if shipped else deep
    modules = []
    for layer in network.layers:
        modules += [torch.nn.Linear(*layer.shape, bias=False, dtype=torch.double), torch.nn.ReLU()]
        modules[-2].weight.data = torch.from_numpy(layer.T)
    model, inputs = torch.nn.Sequential(*modules[:-1]), rng.normal(size=(5, len(network.layers[0])))
    theirs = LRP(model).attribute(torch.tensor(inputs, requires_grad=True), target=0).detach()
    assert input_relevance(network, inputs) == pytest.approx(theirs.numpy(), abs=1e-5)


@pytest.mark.parametrize(
    "stage", [{"rounds": 20, "generations": 0}, {"rounds": 0, "generations": 10}]
)
def test_either_stage_alone_beats_the_formula_on_held_out_worlds(stage):
    curve = list(
        trainer(Training(episodes=120, pairs=100, validation=150, boost=False, **stage)).run()
    )
    assert curve[0].gain == 0 and curve[-1].gain > 0.01


def test_a_seed_gives_the_same_weights_with_any_number_of_workers_and_across_a_resume(tmp_path):
    whole, path = finished(TINY, workers=1), tmp_path / "checkpoint"
    for progress in resumable(trainer(TINY), path, resume=False):
        if progress.step == 10:
            break
    resumed = trainer(TINY)
    assert [one.step for one in resumable(resumed, path, resume=True)] == [0, 10, 12, 14]
    assert (
        resumed.network.export(8).digest == whole.digest != finished(replace(TINY, seed=1)).digest
    )
    with pytest.raises(InputError, match="made with another pairs"):
        next(resumable(trainer(replace(TINY, pairs=6)), path, resume=True))
    for damaged in (path.read_bytes()[:500], path.read_bytes()[:10_000], b"robots: []"):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="checkpoint: is damaged"):
            next(resumable(trainer(TINY), path, resume=True))


@cache
def weights_after_20_rounds(**change):
    one = trainer(replace(TINY, rounds=30, epsilon=0.9, **change), features=FEATURES[:TASK_WIDTH])
    return next(one.last.digest for progress in one.run() if progress.step == 20)


@pytest.mark.parametrize("part", ["exploration", "fairness", "boost", "reset", "pruning"])
def test_each_part_of_the_algorithm_can_be_switched_off(part):
    assert weights_after_20_rounds(**{part: False}) != weights_after_20_rounds()


def test_the_boost_raises_explainability_towards_epsilon(monkeypatch):
    # Without the cost's slope, whose noise would drown so short a run, only the boost moves it.
    monkeypatch.setattr(
        "fairx_allocation.learning.trainer.slope", lambda _, __, noise, *___: 0 * noise[0]
    )
    shipped = make_policy("fairx").network
    training = Training(rounds=0, generations=20, validation=2, epsilon=0.9, neighbors=3)
    boosted, plain = (
        list(trainer(replace(training, boost=on), start=shipped).run()) for on in (True, False)
    )
    assert boosted[-1].explainability > plain[-1].explainability + 0.015


def test_train_writes_weights_that_run_with_curves_and_a_checkpoint(tmp_path, capsys, short_worlds):
    out = tmp_path / "new" / "w.json"
    options = ["--rounds=1", "--episodes=5", "--generations=1", "--no-selection", "--policy=fairx"]
    assert fairx("train", *options, *SMALL, "--out", out) == 0
    assert "evolution" in capsys.readouterr().out
    written = {path.name for path in out.parent.iterdir()}
    assert written == {"w.json", "w.checkpoint", "w.curve.csv", "w.curve.png"}
    path = write_scenario(tmp_path, **SITE)
    assert fairx("simulate", path, "--policy", out, "--out", tmp_path / "run") == 0


def test_a_resumed_run_selects_only_once_whatever_an_earlier_run_left(
    tmp_path, monkeypatch, short_worlds
):
    out = tmp_path / "w.json"
    options = ["--policy=fairx", "--rounds=0", "--generations=0", "--retraining=1", *SMALL]
    train = partial(fairx, "train", *options, "--tolerance=10", "--out", out)
    assert train("--seed=1") == 0
    assert train("--no-selection") == 0  # as if interrupted before that stage
    assert train("--resume") == 0
    weights = out.read_text()
    monkeypatch.delattr("fairx_allocation.learning.selection.record_and_mask")
    assert train("--resume") == 0
    assert out.read_text() == weights and "selection" in json.loads(weights)["training"]


def test_fine_tuning_writes_nothing_unless_it_is_better_on_held_out_demand(tmp_path, capsys):
    path, shipped = write_scenario(tmp_path, **SITE), make_policy("fairx").network
    bad, out = tmp_path / "bad.json", ["--out", tmp_path / "site.json"]
    replace(shipped, layers=(shipped.layers[0] * -0.25, shipped.layers[1])).save(bad, {})
    assert fairx("train", path, "--generations=0", "--held-out=2", *SMALL, *out) == 0
    assert "not clearly better" in capsys.readouterr().out and not (tmp_path / "site.json").exists()
    sizes = ["--generations=20", "--pairs=40", "--validation=20", "--held-out=16"]
    assert fairx("train", path, "--policy", bad, *sizes, *out) == 0
    assert json.loads((tmp_path / "site.json").read_text())["training"]["site_gain"] > 0


def test_fine_tuning_resumes_on_a_moved_site_but_not_on_an_edited_one(tmp_path, capsys):
    options = ["--generations=0", "--held-out=2", *SMALL, "--out", tmp_path / "w.json", "--resume"]
    path = write_scenario(tmp_path, **SITE)
    assert fairx("train", path, *options) == 0
    assert fairx("train", path.rename(tmp_path / "moved.yaml"), *options) == 0
    write_scenario(tmp_path, **SITE | {"robots": SITE["robots"][1:]})
    assert fairx("train", path, *options) == 2
    assert "was made with another site" in capsys.readouterr().err


def test_listed_tasks_are_split_into_parts_that_share_none(tmp_path):
    tasks = [{"id": f"t{n}", "x": n, "y": 0, "release": 9 * n} for n in range(40)]
    demand = site.Demand(write_scenario(tmp_path, robots=SITE["robots"], tasks=tasks))
    (draw,) = demand.draws.values()
    learned = set(draw(np.random.default_rng(0)).tasks["x"])
    held_out = {task.at.x for task in demand.held_out(0).tasks}
    assert len(learned) > 9 and len(held_out) > 9 and not learned & held_out


def test_importance_writes_a_smaller_policy_only_within_the_tolerance(tmp_path, capsys):
    path, out = write_scenario(tmp_path, **SITE), tmp_path / "small.json"
    options = [path, "--retraining=0", "--validation=100", "--out", out]
    assert fairx("importance", *options, "--threshold=1", "--tolerance=0") == 0
    assert "Refused" in capsys.readouterr().out and not out.exists()
    assert fairx("importance", *options) == 0
    importance = dict(csv.reader((tmp_path / "small.importance.csv").read_text().splitlines()[1:]))
    kept = make_policy(str(out)).network.features
    assert all(float(importance[name]) >= 0.06 and "parking" not in name for name in kept)
    assert (tmp_path / "small.importance.png").exists()
    assert fairx("simulate", path, "--policy", out, "--out", tmp_path / "run") == 0


def test_the_check_of_ryabtsev_retrains_for_each_number_of_neighbours(
    tmp_path, monkeypatch, short_worlds
):
    monkeypatch.setattr("fairx_allocation.learning.ryabtsev.TEST_WORLDS", 1)
    assert (
        fairx("paper", "ryabtsev", "--seeds=2", "--generations=1", *SMALL, "--out", tmp_path) == 0
    )
    rows = list(csv.DictReader((tmp_path / "ryabtsev.csv").read_text().splitlines()))
    assert [row["neighbors"] for row in rows] == 2 * ["0", "1", "2", "3", "5", "8"]
    assert rows[0]["wait"] != rows[3]["wait"] and (tmp_path / "ryabtsev_importance.png").exists()


def test_the_commands_in_the_manual_run_at_a_small_size(tmp_path, monkeypatch, short_worlds):
    monkeypatch.chdir(tmp_path)
    few = SITE | {"demand": SITE["demand"] | {"count": 20}}
    write_scenario(tmp_path, **few).rename("site.yaml")
    make_policy("fairx").network.save(tmp_path / "site.json", {})  # in case tuning gains nothing
    sizes = {
        "train": [*SMALL, "--policy=fairx", "--rounds=0", "--generations=1", "--no-selection"],
        "importance": [*SMALL, "--retraining=0"],
        "compare": ["--seeds=2"],
    }
    lines = commands("docs/training.md", "fairx") + commands("docs/explanations.md", "fairx")
    assert [fairx(*words, *sizes[words[0]]) for words in lines] == [0] * 4
