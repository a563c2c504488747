"""What the page is given. `make test-page` looks at it in a browser."""

import json
import re
import threading
import urllib.error
import urllib.request
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairx_allocation.model.floor import Pose
from fairx_allocation.model.scenario import load_scenario
from fairx_allocation.report import feed, run
from fairx_allocation.report.server import Server, serving
from fairx_allocation.report.story import STRAY, Story

from bench import Bench
from support import DEMO, fairx, robot, task, write_scenario

ROBOTS = [{"name": "a", "x": 0, "y": 0}, {"name": "b", "x": 9, "y": 0, "on_duty": 40, "speed": 2}]
DEMAND = {"count": 30, "rate": 0.1, "area": [0, 0, 20, 20], "duration": 2}


def document(folder):
    page = (folder / "report.html").read_text()
    return json.loads(re.search(r'id="data">(.*?)</script>', page)[1])


@pytest.fixture
def folder(tmp_path):
    fairx(
        "simulate", write_scenario(tmp_path, robots=ROBOTS, demand=DEMAND), "--out", tmp_path / "r"
    )
    return tmp_path / "r"


@pytest.mark.parametrize("measure", ["reward", "busy_time", "distance", "energy"])
def test_the_shares_end_at_the_figures_of_the_summary(tmp_path, measure):
    path = write_scenario(tmp_path, robots=ROBOTS, demand=DEMAND, fairness={"measure": measure})
    fairx("simulate", path, "--policy=nearest", "--out", tmp_path)
    story, summary = document(tmp_path), json.loads((tmp_path / "summary.json").read_text())
    assert story["jain"][-1][1] == pytest.approx(summary["jain"], abs=1e-3)
    worst = story["robots"][summary["worst_robot"]]["share"][-1][1]
    assert worst == pytest.approx(summary["worst_share"], abs=0.01) and worst < 0.99


def test_each_robot_is_at_its_task_when_the_work_starts(folder):
    story = document(folder)
    assert len(story["tasks"]) == 30
    for one in story["tasks"]:
        at, *way = np.array(story["robots"][one["events"][-1][2]]["track"]).T
        there = [np.interp(one["start"], at, axis) for axis in way]
        assert there == pytest.approx(one["stops"][0], abs=0.05)


def test_report_writes_the_same_page_again_and_needs_no_trail(folder):
    first = document(folder)
    assert first["robots"]["a"]["hears"][-1][1:] == ["b"] and first["importance"]
    assert fairx("report", folder) == 0
    assert document(folder) | {"id": ""} == first | {"id": ""}
    (folder / "trail.json").unlink()  # as in the runs of 0.1.0
    assert fairx("report", folder) == 0 and document(folder)["tasks"] == first["tasks"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("report.html", "<p>mine</p>", "would be overwritten"),
        ("journal.db", "junk" * 99, "journal.db: cannot be used as a journal"),
        ("moves.csv", "robot,start\na,soon\n", "moves.csv: cannot be used"),
        ("moves.csv", "robot,start,end,x0,y0,x1,y1,target\nz,0,1,0,0,1,1,t\n", "moves.csv: cannot"),
        ("trail.json", '{"fairx_trail": 2}', "trail.json: cannot be used as a run's trail: its"),
    ],
)
def test_report_names_the_file_that_is_in_its_way(folder, capsys, name, content, message):
    (folder / name).write_text(content)
    assert fairx("report", folder) == 2 and message in capsys.readouterr().err
    assert (folder / name).read_text() == content


def test_a_late_start_is_skipped_and_shares_begin_with_the_first_task_done(tmp_path):
    tasks = [
        {"id": "charger", "x": 3, "y": 0, "release": 9000},
        {"id": "last", "x": 1, "y": 0, "release": 90_000},
    ]
    fairx("simulate", write_scenario(tmp_path, robots=ROBOTS[:1], tasks=tasks), "--out", tmp_path)
    story = document(tmp_path)
    assert (story["start"], story["jain"][0][0]) == (9000, 9003)
    assert {row[1] for row in story["robots"]["a"]["doing"]} == {"idle"}  # the id is no errand


def test_a_robot_that_runs_flat_is_in_trouble_from_then_on(tmp_path):
    robots = [{"name": "a", "x": 0, "y": 0, "battery": 1, "drain_factor": 5}]
    path = write_scenario(tmp_path, robots=robots, tasks=[{"id": "t", "x": 25, "y": 0}])
    fairx("simulate", path, "--out", tmp_path)
    time, _, trouble = document(tmp_path)["robots"]["a"]["doing"][-1]
    assert 0 < time < 25 and trouble == "has a flat battery"


def test_a_folder_without_a_run_is_refused(tmp_path, capsys):
    assert fairx("report", tmp_path) == 2 and "has no journal.db" in capsys.readouterr().err


def test_the_page_of_a_long_run_shows_its_end_and_all_open_tasks(tmp_path, monkeypatch):
    tasks = [{"id": f"t{n}", "x": n % 3, "y": 1, "release": 10 * n} for n in range(20)]
    tasks[0]["skills"] = "fly"
    monkeypatch.setattr(run, "MAX_EVENTS", 12)
    fairx("simulate", write_scenario(tmp_path, robots=ROBOTS, tasks=tasks), "--out", tmp_path)
    story = document(tmp_path)
    shown = {one["id"]: one["events"][-1][1] for one in story["tasks"]}
    assert story["start"] > 100 and "t1" not in shown
    assert (shown["t0"], shown["t19"]) == ("waiting", "done")


@given(st.lists(st.tuples(st.integers(-2, 2), st.integers(-2, 2), st.integers(1, 20)), max_size=9))
def test_a_track_stays_by_the_poses_with_a_row_for_each_turn(legs):
    steps = [(1, 0, 0), *((1, x, y + n / 100) for x, y, count in legs for n in range(count))]
    poses, story, straight = np.cumsum(steps, axis=0, dtype=float), Story("", {}), Story("", {})
    for time, x, y in poses.tolist():
        story.add_pose(time, "a", x, y)
        straight.add_pose(time, "a", x, 0.0)
    at, _, y = np.array(story.robots["a"]["track"]).T
    assert abs(np.interp(poses[:, 0], at, y) - poses[:, 2]).max() < 2 * STRAY + 0.02
    assert len(straight.robots["a"]["track"]) <= len(legs) + 1


def test_poses_reported_far_apart_are_joined_round_the_walls():
    floor = load_scenario(DEMO).site.floor
    track = np.array(list(run.along_routes([[0, 13, 6], [30, 13, 16]], floor, robot("a"))))
    between = [np.interp(np.arange(0, 30, 0.1), track[:, 0], track[:, n]) for n in (1, 2)]
    assert floor.clearance(np.transpose(between)).min() > 0.15


@pytest.mark.parametrize("joins_at", [0, 3])
def test_a_watcher_gets_every_change_once_whenever_it_joins(tmp_path, monkeypatch, joins_at):
    monkeypatch.setattr(feed, "PART", 2)
    tasks = [task("never", skills=["fly"]), *(task(f"t{n}", n, 2) for n in range(6))]
    bench, story = Bench(tmp_path / "j.db", [robot("a"), robot("b", 5)], tasks), Story("", {})
    source = feed.Feed(bench.scenario.site, journal := bench.allocator.journal, "id")
    news = {"bookmark": {"journal": "", "task": 0, "event": 0, "time": 0.0}}
    for turn in range(8):
        bench.run(4)
        bench.allocator.explanations()
        news["more"] = turn >= joins_at
        while news["more"]:
            news = source.after(**news["bookmark"], now=bench.now)
            story.add_tasks(news["tasks"])
    told = [(key, *event[1:]) for key, one in story.tasks.items() for event in one["events"]]
    assert sorted(told) == sorted(event[1:] for event in journal.events_after(0, 999).values())
    assert all(story.tasks[f"t{n}"]["why"]["text"] for n in range(6))


def test_a_watcher_gets_the_site_again_only_if_a_restart_has_changed_it(tmp_path):
    bench = Bench(tmp_path / "j.db", [robot("a")])
    site, bookmark = bench.scenario.site, {"journal": "", "task": 0, "event": 0, "time": 0.0}
    sent = []
    for now in (site, site, replace(site, parking=(Pose(3, 4),))):
        news = feed.Feed(now, bench.allocator.journal, "id").after(**bookmark, now=0.0)
        bookmark = news["bookmark"]
        sent.append("site" in news)
    assert sent == [True, False, True]


def test_forgetting_keeps_open_tasks_and_what_still_holds():
    story = Story("", {})
    story.add_tasks(
        {"id": key, "end": end} for key, end in [("old", 1), ("open", None), ("new", 9)]
    )
    story.jain += [[0, 0.5], [2, 0.6], [8, 0.7]]
    story.forget_before(5)
    assert list(story.tasks) == ["open", "new"] and story.jain == [[2, 0.6], [8, 0.7]]


def test_the_server_only_shows_and_only_to_this_machine():
    (story := Story("mine", {})).add_pose(1.0, "a", *Pose(2, 3)[:2])
    source = SimpleNamespace(story=story, lock=threading.Lock())
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def status(path, **more):
        address = f"http://127.0.0.1:{server.server_port}{path}"
        try:
            return direct.open(urllib.request.Request(address, **more)).status
        except urllib.error.HTTPError as error:
            return error.code

    with Server("127.0.0.1", 0, source) as server, serving(server):
        assert status("/") == status("/changes?since=0") == 200
        assert status("/", headers={"Host": "elsewhere.example"}) == 403
        assert status("/", method="POST") == 501
        assert (status("/../journal.db"), status("/changes?since=soon")) == (404, 400)
