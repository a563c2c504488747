import csv
import json
import os
import subprocess
import sys
from collections import defaultdict
from dataclasses import fields

import numpy as np
import pytest
import yaml
from scipy.stats import ttest_rel

from fairx_allocation import __version__
from fairx_allocation.cli import main
from fairx_allocation.policy.catalog import POLICIES, make_policy
from fairx_allocation.ros import parameters

from support import DEMO, ROOT, fairx, write_scenario

ROBOTS = [{"name": "a", "x": 0, "y": 0}, {"name": "b", "x": 9, "y": 0}]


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
    assert (about["seed"], about["weights"]) == (5, make_policy("fairx").network.digest)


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


def test_compare_pairs_policies_over_seeds_and_moves_the_threshold(tmp_path, capsys):
    robots = [{"name": f"r{n}", "x": 9 * n, "y": 0, "speed": 0.5 + n / 3} for n in range(4)]
    demand = {"count": 40, "rate": 0.02, "area": [0, 0, 30, 30]}
    path, policies = (
        write_scenario(tmp_path, robots=robots, demand=demand),
        ["--policy=formula", "--policy=nearest"],
    )
    assert (
        fairx("compare", path, *policies, "--seeds=3", "--thresholds", 0, 0.99, "--out", tmp_path)
        == 0
    )
    table = defaultdict(list)
    for row in csv.DictReader((tmp_path / "compare.csv").read_text().splitlines()):
        table[row["policy"], row["threshold"]].append(
            [float(row[key]) for key in ("mean_wait", "jain", "gini")]
        )
    runs = {key: np.array(rows).T for key, rows in table.items()}
    low, high = ttest_rel(runs["nearest", ""][0], runs["formula", ""][0]).confidence_interval()
    (line,) = (line for line in capsys.readouterr().out.splitlines() if line.startswith("nearest"))
    assert line.endswith(f"{(high + low) / 2:+.1f} ± {(high - low) / 2:.1f} s") and " r0 " in line
    (_, fair, even), (_, unfair, uneven) = runs["formula", "0.99"], runs["formula", "0.0"]
    assert (fair > unfair).all() and (even < uneven).all()
    assert (tmp_path / "compare.png").stat().st_size > 10_000


def test_the_example_of_a_policy_of_ones_own_runs(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    assert fairx("simulate", DEMO, "--policy=least_served:LeastServed", "--out", tmp_path) == 0
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["unfinished"] == 0 and summary["jain"] > 0.95


def test_the_tabular_algorithm_is_fairer_than_its_base_and_pays_in_reward(tmp_path, capsys):
    assert fairx("paper", "mahmood", "--seeds=2", "--out", tmp_path) == 0
    assert "0.921" in capsys.readouterr().out and (tmp_path / "mahmood.png").exists()
    rows = {
        row["method"]: row
        for row in csv.DictReader((tmp_path / "mahmood.csv").read_text().splitlines())
    }
    assert float(rows["proposed"]["fairness"]) > 0.8 > 0.3 > float(rows["base"]["fairness"])
    assert float(rows["proposed"]["reward"]) < float(rows["base"]["reward"])


def test_what_is_written_twice_to_keep_imports_light_agrees():
    assert set(POLICIES) <= set(main.POLICIES.split(", "))
    assert f"<version>{__version__}</version>" in (ROOT / "package.xml").read_text()
    assert f'version="{__version__}"' in (ROOT / "setup.py").read_text()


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
