import csv
import json
import os
import subprocess
import sys
from dataclasses import fields

import pytest
import yaml

from fairx_allocation.cli.main import main
from fairx_allocation.policy.catalog import make_policy
from fairx_allocation.ros import parameters

from support import DEMO, ROOT, write_scenario

ROBOTS = [{"name": "a", "x": 0, "y": 0}, {"name": "b", "x": 9, "y": 0}]


def fairx(*arguments):
    return main([str(argument) for argument in arguments])


def python(code, **environment):
    return subprocess.run([sys.executable, "-c", code], env=os.environ | environment, check=True)


def test_equal_seeds_give_equal_files_in_separate_processes(tmp_path):
    for name, seed in [("1", 3), ("2", 3), ("3", 4)]:
        arguments = ["simulate", str(DEMO), f"--seed={seed}", f"--out={tmp_path / name}"]
        code = f"import sys; from fairx_allocation.cli.main import main; main({arguments})"
        python(code + "; assert 'rclpy' not in sys.modules", PYTHONHASHSEED=name)
    for file in ("tasks.csv", "moves.csv", "summary.json"):
        first, second, third = ((tmp_path / name / file).read_bytes() for name in "123")
        assert first == second != third


def test_the_resolved_scenario_repeats_the_run(tmp_path):
    fairx("simulate", DEMO, "--seed=5", "--out", tmp_path / "a")
    fairx("simulate", tmp_path / "a/scenario/scenario.yaml", "--out", tmp_path / "b")
    assert (tmp_path / "a/moves.csv").read_text() == (tmp_path / "b/moves.csv").read_text()
    about = json.loads((tmp_path / "a/scenario/run.json").read_text())
    assert (about["seed"], about["weights"]) == (5, make_policy("fairx").network.digest())


def test_a_finished_run_explains_its_tasks(tmp_path, capsys):
    tasks = [{"id": "t", "x": 1, "y": 0}, {"id": "hard", "x": 1, "y": 0, "skills": "fly"}]
    fairx(
        "simulate", write_scenario(tmp_path, robots=ROBOTS, tasks=tasks), "--out", tmp_path / "run"
    )
    assert "hard is waiting: no robot can do it: lacks the skill fly" in capsys.readouterr().out
    assert fairx("explain", "t", "--run", tmp_path / "run", "--json") == 0
    why = json.loads(capsys.readouterr().out)
    parts = [reason["relevance"] for reason in why["reasons"]]
    assert why["robot"] == "a" and sum(parts) + why["remainder"] == pytest.approx(why["margin"])
    assert fairx("explain", "nothing", "--run", tmp_path / "run") == 2


def test_a_malformed_scenario_exits_2_with_one_message(tmp_path, capsys):
    (tmp_path / "jobs.csv").write_text("id,x,y\nt1,1,2\nt2,1,north\n")
    path = write_scenario(tmp_path, robots=ROBOTS, tasks="jobs.csv")
    assert fairx("simulate", path, "--out", tmp_path / "run") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "jobs.csv, row 3: field 'y'" in line and not (tmp_path / "run").exists()


def test_a_run_replaces_an_earlier_run_but_never_a_users_files(tmp_path):
    (tmp_path / "tasks.csv").write_text(mine := "id,x,y\nt1,1,2\n")
    path = write_scenario(tmp_path, robots=ROBOTS, tasks="tasks.csv")
    assert fairx("simulate", path, "--out", tmp_path) == 2
    assert (tmp_path / "tasks.csv").read_text() == mine
    assert [fairx("simulate", path, "--out", tmp_path / "run") for _ in "12"] == [0, 0]
    (tmp_path / "run/tasks.csv").write_text(mine)
    assert fairx("simulate", path, "--out", tmp_path / "run") == 2


def test_an_id_never_becomes_a_spreadsheet_formula(tmp_path):
    path = write_scenario(tmp_path, robots=ROBOTS, tasks=[{"id": "=1+1", "x": 1, "y": 0}])
    fairx("simulate", path, "--out", tmp_path / "run")
    assert "\n'=1+1,done" in (tmp_path / "run/tasks.csv").read_text()


def test_compare_runs_each_policy_on_each_seed(tmp_path):
    fairx("compare", DEMO, "--policy=nearest", "--policy=formula", "--seeds=2", "--out", tmp_path)
    rows = list(csv.DictReader((tmp_path / "compare.csv").read_text().splitlines()))
    assert [row["policy"] + row["seed"] for row in rows] == [
        "nearest0",
        "nearest1",
        "formula0",
        "formula1",
    ]
    assert len({row["mean_wait"] for row in rows}) == 4


def test_training_repeats_by_seed_and_writes_weights_that_run(tmp_path):
    small = ["--generations=1", "--pairs=2", "--validation=1", "--robots=6"]
    for name, workers in [("a.json", 1), ("b.json", 2)]:
        assert fairx("train", *small, f"--workers={workers}", "--out", tmp_path / name) == 0
    first, second = (make_policy(str(tmp_path / name)).network for name in ("a.json", "b.json"))
    assert first.digest() == second.digest() and first.layers[0][:, 0].any()
    assert fairx("simulate", DEMO, "--policy", tmp_path / "a.json", "--out", tmp_path / "run") == 0


def test_help_imports_nothing_heavy():
    python(
        "import sys; from fairx_allocation.cli.main import build_parser; build_parser()\n"
        "assert not {'numpy', 'rclpy', 'yaml'} & set(sys.modules)"
    )


def test_the_parameter_file_lists_every_parameter_at_its_default():
    listed = yaml.safe_load((ROOT / "config/params.yaml").read_text())["/**"]["ros__parameters"]
    nodes = ("Allocator", "Importance", "Agent", "Swarm")
    kinds = (getattr(parameters, f"{node}Parameters") for node in nodes)
    defaults = {field.name: field.default for kind in kinds for field in fields(kind)}
    assert listed == {
        key: value for key, value in defaults.items() if key not in ("scenario", "name")
    }
