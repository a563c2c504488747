"""Faults of real processes, on robots that count their own work."""

import resource
import shutil
import subprocess
from dataclasses import replace

import pytest
from geometry_msgs.msg import PoseStamped
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from fairx_allocation import msg
from fairx_allocation.model.submission import Submitted
from fairx_allocation.ros.supervisor import command_of
from fairx_allocation.ros.wiring import BEST_EFFORT

import kills
from live_fleet import LiveFleet
from support import task

CLEAN = {"lost": 0, "doubled": 0, "ledger's error in tasks": 0}


@pytest.fixture
def fleet(live):
    fleet = LiveFleet(live.client, live.folder, ["a", "b"])
    live.supervisor = fleet.supervisor
    del live.supervisor.processes["importance"]
    live.supervisor.start()
    live.until(lambda: fleet.tend(4) and all(not one.trouble for one in fleet.status.robots))
    return fleet


def finish(live, fleet, total):
    live.until(lambda: fleet.tend(total))
    live.supervisor.stop()
    assert CLEAN.items() <= fleet.audit().items()


def add(live, name, like, **parameters):
    model = live.supervisor.processes[like]
    copy = replace(model, name=name, parameters={**model.parameters, **parameters})
    live.supervisor.processes[name] = copy
    live.supervisor.start_one(name)


def test_killed_nodes_lose_and_double_nothing(live):
    figures = kills.run(live.client, live.folder, kills=5, tasks=30, robots=2, patience=120)
    assert (CLEAN | {"acknowledged": 30}).items() <= figures.items()
    assert figures["killed"] == {"allocator": 2, "agent": 2, "importance": 1}


def test_a_second_allocator_is_refused_or_stands_down(live, fleet, capfd):
    add(live, "same", "allocator")
    add(live, "other", "allocator", journal=str(live.folder / "other.db"))
    assert live.supervisor.running["same"].wait(60) == 2
    inactive = State.PRIMARY_STATE_INACTIVE
    live.until(lambda: live.ask(GetState, "other/get_state").current_state.id == inactive)
    finish(live, fleet, 10)
    said = capfd.readouterr().err
    assert "another allocator is writing" in said and "another allocator runs this fleet" in said


def test_two_agents_with_one_name_do_no_work_twice(live, fleet):
    add(live, "twin", "a_agent")
    live.until(
        lambda: fleet.tend(999) or any("two running" in one.trouble for one in fleet.status.robots)
    )
    finish(live, fleet, len(fleet.acknowledged) + 6)


def test_a_full_disk_stops_acknowledgements_and_work_until_there_is_room(live, fleet):
    allocator, limit = live.supervisor.running["allocator"].pid, resource.RLIMIT_FSIZE
    resource.prlimit(allocator, limit, (1, resource.RLIM_INFINITY))
    ((result, reason),) = live.client.submit([Submitted(task("doubtful", 1), ("", ""), "")])
    assert result == "unconfirmed" and "the journal cannot be written" in reason
    stopped_at = live.client.status().time
    live.until(lambda: live.client.status().time > stopped_at + 2)
    assert live.client.status().fault and len(fleet.begun()) == 4
    resource.prlimit(allocator, limit, (resource.RLIM_INFINITY,) * 2)
    live.until_status("doubtful", "done")
    live.until(lambda: fleet.tend(8) or fleet.counts["done"] >= 8)
    assert len(set(fleet.begun())) == len(fleet.begun())


def test_an_allocator_does_not_start_on_a_missing_journal(live, fleet):
    live.supervisor.running["allocator"].kill()
    live.supervisor.running["allocator"].wait()
    shutil.move(fleet.journal, live.folder / "moved.db")
    command = command_of(live.supervisor.processes["allocator"])
    refused = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert refused.returncode == 2 and "is now missing" in refused.stderr
    shutil.move(live.folder / "moved.db", fleet.journal)
    live.supervisor.start_one("allocator")
    finish(live, fleet, 8)


def test_a_lost_goal_is_sent_again_blocks_nobody_and_can_be_cancelled(live):
    robots = [{"name": "a", "x": 0, "y": 0}, {"name": "b", "x": 30, "y": 0}]
    tasks = [{"id": name, "x": 20, "y": 5, "robot": name} for name in "ab"]
    astray = {"a/goal_pose": "nowhere"}
    live.start(
        [
            replace(node, remappings=node.remappings | astray) if node.name == "a_agent" else node
            for node in live.describe(robots=robots, tasks=tasks)
            if node.name != "importance"
        ]
    )
    goals = live.collect(PoseStamped, "nowhere")
    live.until_status("b", "done")
    live.until(lambda: len(goals) >= 2)
    assert live.client.command("a", "cancel").status.status == "cancelled"


def test_simulated_time_that_is_zero_paused_or_set_back_stalls_and_floods_nothing(live):
    tasks = [{"id": "t", "x": 0, "y": 0, "duration": 30}]
    nodes = live.describe(robots=[{"name": "a", "x": 0, "y": 0}], tasks=tasks)
    ours = {"/clock": "/sim/our_clock"}  # the swarm node keeps its own
    live.start(
        [
            replace(node, remappings=node.remappings | ours) if node.name != "swarm" else node
            for node in nodes
            if node.name != "importance"
        ]
    )
    assignments = live.collect(msg.Assignment, "a/assignment")
    reports = live.collect(msg.RobotReport, "fleet/reports")
    statuses = live.collect(msg.TaskStatus, "fleet/task_status")
    clock = live.publisher(Clock, "our_clock", BEST_EFFORT, listeners=2)

    def stand_still():
        live.until(lambda: assignments)
        beats = live.collect(msg.Fairness, "fleet/fairness")
        live.until(lambda: beats)
        before = len(assignments) + len(reports)
        live.until(lambda: len(beats) > 2)
        assert 2 <= len(assignments) + len(reports) - before <= 32  # 8 heartbeats a second

    def run_from(seconds, until):
        readings = (Time(seconds=seconds + step / 2).to_msg() for step in range(10**6))
        live.until(lambda: clock.publish(Clock(clock=next(readings))) or until())

    stand_still()
    run_from(1000, lambda: statuses and statuses[-1].status == "working")
    stand_still()
    run_from(1, lambda: statuses[-1].status == "done")
    assert [one.status for one in statuses] == ["assigned", "working", "done"]
