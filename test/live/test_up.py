import json
import os
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from fairx_allocation.cli.main import main

from manual import as_in_the_checkout, commands
from support import write_scenario

ROBOTS = [{"name": name, "x": 10 * n, "y": 0} for n, name in enumerate("abc")]
DEMAND = {"count": 12, "rate": 0.05, "area": [0, 0, 30, 30], "duration": 3}


@contextmanager
def up(*arguments):
    command = ["fairx", "up", *map(str, arguments)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def children(process):
    return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()


def test_a_live_run_ends_by_itself_close_to_the_event_simulator(tmp_path):
    path = write_scenario(tmp_path, robots=ROBOTS, demand=DEMAND)
    with up(path, "--time-scale=20", "--out", tmp_path / "live") as process:
        said, _ = process.communicate(timeout=180)
    assert process.returncode == 0 and "Traceback" not in said
    assert " takes task_0" in said and "nearest (simulated)" in said
    main(["simulate", str(path), "--out", str(tmp_path / "event")])
    live, event = (
        json.loads((tmp_path / run / "summary.json").read_text()) for run in ("live", "event")
    )
    assert (live["done"], live["unfinished"]) == (12, 0)
    assert live["distance"] == pytest.approx(event["distance"], rel=0.3)


@pytest.mark.parametrize("moment", ["Starting", " takes "])
def test_ctrl_c_leaves_no_process_and_no_traceback(tmp_path, moment):
    with up(write_scenario(tmp_path, robots=ROBOTS, demand=DEMAND), "--time-scale=5") as process:
        assert any(moment in line for line in process.stdout)
        nodes = children(process)
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        said, _ = process.communicate(timeout=60)
    assert process.returncode == 130 and "Traceback" not in said
    assert len(nodes) == 6 or moment == "Starting"
    assert not [pid for pid in nodes if Path(f"/proc/{pid}").exists()]


def test_a_second_simulation_is_refused(tmp_path):
    path = write_scenario(tmp_path, robots=ROBOTS[:1])
    with up(path) as first:
        assert "Starting" in first.stdout.readline()
        with up(path) as second:
            assert "already runs" in second.communicate(timeout=60)[0]
        first.terminate()
        first.wait(60)


def test_without_gazebo_it_says_what_to_install(tmp_path, monkeypatch):
    fairx = shutil.which("fairx")
    monkeypatch.setenv("PATH", str(tmp_path))
    done = subprocess.run([fairx, "up", "--simulator=gazebo"], capture_output=True, text=True)
    assert done.returncode == 2 and "python3-gz-transport13" in done.stderr


def test_the_live_commands_of_the_readme(live, tmp_path, monkeypatch):
    as_in_the_checkout(tmp_path, monkeypatch)
    lines = {words[0]: words for words in commands("README.md", "fairx")}
    with up(*lines["up"][1:]) as process:
        live.until_running(10)
        code, said = live.fairx(*lines["submit"])
        assert code == 0 and said.endswith(": new\n")
        code, said = live.fairx(*lines["status"])
        assert code == 0 and "ada" in said
        process.terminate()
        process.communicate(timeout=60)
