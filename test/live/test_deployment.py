"""The real launch descriptions' processes, against doubles of Nav2 and of docks."""

import json
import math
import os
import re
import subprocess
import sys
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest
from fairx_allocation.action import PerformWork
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient, ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.parameter import Parameter
from rclpy.task import Future
from std_msgs.msg import String

from fairx_allocation import msg
from fairx_allocation.dispatch.messages import Assignment, Order, Phase
from fairx_allocation.model.floor import Pose
from fairx_allocation.model.submission import Submitted
from fairx_allocation.ros import convert, processes
from fairx_allocation.ros.supervisor import config_folder
from fairx_allocation.ros.wiring import LATCHED, NEWEST

from support import ROOT, task, write_scenario

nav2 = pytest.importorskip("nav2_msgs.action", reason="nav2_msgs is not installed")
pytest.importorskip("irobot_create_msgs", reason="irobot_create_msgs is not installed")

QUICK = {"heartbeat": 0.25, "lease": 4.0, "lost_after": 8.0, "outside_goal_pause": 1.0}
PLAIN = {"name": "a", "speed": 4}


class Site:
    """A fleet in the namespace /sim, where our watching node looks, but in no way simulated."""

    def __init__(self, live):
        self.live, self.nodes, self._setters = live, [], {}

    def describe(self, robots, **site):
        self.path, file = (
            write_scenario(self.live.folder, robots=robots, **site),
            config_folder() / "params.yaml",
        )
        nodes = processes.real_allocation(
            self.path, "sim", "formula", str(self.live.folder / "journal.db"), file
        )[:1]
        for robot in robots:
            nodes += processes.real_robot(self.path, "sim", robot["name"], file)
        self.nodes += [replace(node, parameters=QUICK | dict(node.parameters)) for node in nodes]

    def script(self, name, path, *arguments):
        self.nodes.append(
            processes.Process("", name, "", {}, command=(sys.executable, str(path), *arguments))
        )

    def double(self, name, namespace=None, **state):
        (log := self.live.folder / f"{name}.log").touch()
        state |= {"namespace": namespace or f"/sim/{name}", "log": str(log)}
        self.script(name, ROOT / "test/doubles/robot.py", json.dumps(state))
        topic = f"{state['namespace'].rstrip('/')}/double/set"
        self._setters[name] = self.live.node.create_publisher(String, topic, LATCHED)

    def start(self, ready=()):
        self.live.start(self.nodes)
        for name in ready:
            self.live.until(lambda name=name: (robot := self.robot(name)) and not robot.trouble)

    def plain(self, **state):
        self.describe([PLAIN])
        self.double("a", **state)
        self.start(["a"])

    def set(self, name, **state):
        before = len(self.log(name))
        self._setters[name].publish(String(data=json.dumps(state)))
        self.live.until(lambda: f"set {json.dumps(state)}" in self.log(name)[before:])

    def log(self, name):
        return (self.live.folder / f"{name}.log").read_text().splitlines()

    def until_logged(self, name, event, times=1):
        self.live.until(lambda: self.log(name).count(event) >= times)

    def robot(self, name):
        return next((one for one in self.live.client.status().robots if one.robot == name), None)

    def submit(self, job):
        assert self.live.client.submit([Submitted(job, ("", ""), "")]) == [("new", "")]

    def reason(self, task_id):
        return self.live.client.task(task_id).status.reason

    def kill(self, name):
        self.live.supervisor.running[name].kill()
        self.live.supervisor.running[name].wait()

    def fairx(self, *arguments):
        return self.live.fairx(*arguments, "--fleet=sim")


@pytest.fixture
def site(live):
    return Site(live)


def outside_goal(live, name):
    person = ActionClient(live.node, nav2.NavigateToPose, f"/sim/{name}/navigate_to_pose")
    live.until(person.server_is_ready)
    person.send_goal_async(nav2.NavigateToPose.Goal())  # to the origin


def test_a_mixed_fleet_undocks_delivers_is_confirmed_gives_way_and_docks_again(live, site, capfd):
    site.describe(
        [
            {"name": "tb", "speed": 4, "battery": 26, "docking": "create3", "payload": 5},
            {
                "name": "amr",
                "speed": 4,
                "battery": 900,
                "docking": "nav2",
                "payload": 50,
                "namespace": "/",
            },
        ],
        places={"store": [4, 0], "ward": [4, 5]},
        chargers=[
            {"x": 0, "y": 0, "robots": ["tb"]},
            {"x": 9, "y": 0, "robots": ["amr"], "dock": "bay"},
        ],
    )
    site.double("tb", docking="create3", docked=True)
    site.double("amr", "/", x=9, docking="nav2", docked=True, docks={"bay": [9, 0]})
    site.script("work", ROOT / "examples/work_server.py", "sim/amr")
    site.start(["tb", "amr"])
    live.until(lambda: live.node.count_publishers("/sim/amr/perform_work/_action/status"))
    assert site.fairx("doctor")[0] == 0 and site.robot("tb").activity == "charging"

    site.set("tb", aborts=1)
    (sheet := live.folder / "monday.csv").write_text(
        "\ufeffMonday\n\nID;Place;Drop place;Weight;Robot\n1;store;ward;0,5;tb\n2;store;ward;15;\n"
    )
    assert site.fairx("submit", sheet) == (0, "Fleet /sim\n2 new, 0 duplicate, 0 conflicting\n")
    live.until_status("2", "done")
    assert site.log("amr") == ["undocked", "goal 4 0", "reached 4 0", "goal 4 5", "reached 4 5"]
    assert re.findall(r"^\w*loading .*", capfd.readouterr().out, re.M) == [
        "loading 2",
        "unloading 2",
    ]
    live.until(lambda: "first stop for `fairx confirm`" in site.reason("1"))
    assert site.log("tb")[1:] == ["undocked", "goal 4 0", "aborted", "goal 4 0", "reached 4 0"]

    site.set("tb", speed=0.5)
    assert site.fairx("confirm", "tb")[0] == 0
    site.until_logged("tb", "goal 4 5")
    assert "waits for no confirmation" in site.fairx("confirm", "1")[1]
    outside_goal(live, "tb")
    live.until(lambda: "a goal by someone else" in site.reason("1"))
    site.set("tb", speed=4)
    live.until(lambda: "drop for `fairx confirm`" in site.reason("1"))
    driven = [event for event in site.log("tb") if not event.startswith("set")][5:]
    assert driven == [
        "goal 4 5",
        "goal 0 0",
        "pre-empted",
        "reached 0 0",
        "goal 4 5",
        "reached 4 5",
    ]
    assert site.fairx("confirm", "1")[0] == 0
    live.until_status("1", "done")

    for name in ("tb", "amr"):
        site.set(name, percentage=0.15)
        site.until_logged(name, "docked")
    assert site.log("tb")[-3:] == ["goal 0 0", "reached 0 0", "docked"]
    assert site.log("amr")[-3:] == ["goal 9 0", "reached 9 0", "docked"]
    site.submit(task("late", 2, 2))
    live.until(lambda: "must charge first" in site.reason("late"))
    site.set("tb", percentage=0.95)
    live.until_status("late", "done")
    assert site.log("tb")[-3:] == ["undocked", "goal 2 2", "reached 2 2"]

    site.submit(task("heavy", 4, 0, drop=(4, 5), weight=40))
    site.set("amr", percentage=0.95)
    live.until_status("heavy", "stranded")
    assert "too heavy for the lift" in site.reason("heavy") and site.log("amr")[-1] == "reached 4 0"
    code, said = site.fairx("submit", sheet)
    assert (
        code == 0 and "0 new, 2 duplicate" in said and "done already" in said and "--batch" in said
    )
    assert "2 new" in site.fairx("submit", sheet, "--batch=tuesday", "--dry-run")[1]
    assert not live.client.task("tuesday/1").found and "Traceback" not in capfd.readouterr().err


def test_navigation_that_aborts_or_rejects_is_retried_then_by_another_robot_then_fails(live, site):
    site.describe([PLAIN, PLAIN | {"name": "b"}])
    site.double("a", rejects=True)
    site.double("b", x=9, aborts=99)
    site.start(["a", "b"])
    site.submit(task("t", 2))
    live.until_status("t", "failed")
    assert site.log("a") == 6 * ["rejected navigate_to_pose"] and site.log("b") == 3 * [
        "goal 2 0",
        "aborted",
    ]
    assert site.reason("t") == "3 attempts failed; a failed: Nav2 rejected the goal"


def test_a_goal_outlives_no_agent_and_survives_a_restart_of_nav2(live, site):
    site.plain(speed=0.01)
    site.submit(task("t", 5))
    site.until_logged("a", "goal 5 0")
    assert site.fairx("pause")[1].endswith("Paused: a\n")
    site.until_logged("a", "canceled")
    assert site.fairx("resume", "a")[1].endswith("No robot is paused.\n")
    site.until_logged("a", "goal 5 0", times=2)

    site.kill("a_agent")
    live.client.pause("a", True)
    live.supervisor.revive()
    site.until_logged(
        "a", "canceled", times=2
    )  # by the new agent, which knows the goal as its own kind
    site.kill("allocator")
    live.supervisor.revive()
    live.until(lambda: (robot := site.robot("a")) and robot.trouble == "is paused")
    live.client.pause("", False)
    site.until_logged("a", "goal 5 0", times=3)

    site.kill("a")
    live.supervisor.revive()
    site.until_logged("a", "goal 5 0", times=4)
    live.client.command("t", "cancel")
    site.until_logged("a", "canceled", times=3)
    site.submit(task("u", 6))
    site.until_logged("a", "goal 6 0")
    live.supervisor.running["a_agent"].terminate()
    site.until_logged("a", "canceled", times=4)
    live.until(lambda: "has shut down" in site.reason("u"))


def test_a_robot_driven_off_its_stop_strands_the_task_and_outlives_that_goals_server(live, site):
    site.plain()
    site.submit(task("t", 6, duration=600))
    live.until_status("t", "working")
    site.set("a", speed=1)
    outside_goal(live, "a")
    live.until(lambda: "was moved away during the work" in site.reason("t"))
    site.kill("a")
    live.supervisor.revive()
    assert site.fairx("resolve", "t", "--fail")[0] == 0
    site.submit(task("u", 1))
    live.until_status("u", "done")


def test_a_dock_that_fails_is_reported_and_another_is_used(live, site):
    chargers = [{"x": 1, "y": 0, "dock": "gone"}, {"x": 6, "y": 0, "dock": "bay"}]
    site.describe([PLAIN | {"battery": 50, "docking": "nav2"}], chargers=chargers)
    site.double("a", docking="nav2", percentage=0.2, docks={"bay": [6, 0]}, speed=2)
    site.start()
    live.until(
        lambda: (
            (robot := site.robot("a"))
            and "dock_robot aborted the goal with error 901" in robot.warning
        )
    )
    site.until_logged("a", "docked")
    assert site.log("a").count("no dock gone") == 3
    live.until(lambda: not site.robot("a").warning)


def test_a_docked_robot_changes_over_to_the_dock_beside_its_own(live, site):
    site.describe([PLAIN | {"battery": 50, "docking": "create3"}])
    del site.nodes[0]  # we give the orders; the allocator takes minutes to give up on a dock
    site.double("a", docking="create3")
    site.start()
    reports, sequence = live.collect(msg.RobotReport, "fleet/reports"), count(1)
    orders = live.publisher(msg.Assignment, "a/assignment", NEWEST)
    stamp = live.until(lambda: reports)[0].incarnation, "journal", 1

    def send_until(charger, docks):
        order = Order(errand="charger", goal=charger)
        assignment = Assignment("a", *stamp, next(sequence), order, 0.0, 600.0)
        orders.publish(convert.assignment_to_msg(assignment))
        site.until_logged("a", "docked", docks)
        seen = len(reports)
        live.until(lambda: len(reports) > seen and reports[-1].phase == Phase.IDLE)

    send_until(Pose(1, 0), docks=1)
    send_until(Pose(2, 0), docks=2)
    assert site.log("a")[-4:] == ["undocked", "goal 2 0", "reached 2 0", "docked"]


def test_cancelled_work_is_cancelled_at_its_server_and_the_robot_stays_until_it_ends(live, site):
    goals, stopped = [], Future()

    async def work(goal):
        goals.append(goal)
        await stopped
        goal.canceled()
        return PerformWork.Result()

    options = {
        "callback_group": ReentrantCallbackGroup(),
        "cancel_callback": lambda _: CancelResponse.ACCEPT,
    }
    ActionServer(live.node, PerformWork, "/sim/a/perform_work", work, **options)
    site.describe([PLAIN | {"work": "server"}])
    site.double("a")
    site.start(["a"])
    site.submit(task("t", 1))
    live.until(lambda: goals)
    site.submit(task("next", 2))
    live.client.command("t", "cancel")
    live.until(lambda: goals[0].is_cancel_requested)
    live.until(lambda: "waits for its work server to stop" in site.reason("next"))
    assert site.log("a") == ["goal 1 0", "reached 1 0"]
    stopped.set_result(None)
    site.until_logged("a", "goal 2 0")
    live.until_status("t", "cancelled")


def test_the_doctor_says_what_to_change(live, site, tmp_path):
    faults = {
        "scale": ({"percentage": 85}, "set the robot's `battery_scale` to 100"),
        "framed": ({"frame": "odom"}, "set its localiser's frame to 'map'"),
        "asleep": ({"active": False}, "a bt_navigator that is not active"),
        "walled": ({"x": 7.5}, "(7.5, 11) is inside a wall"),
    }
    names = [*faults, "bare", "absent"]
    site.describe(
        [PLAIN | {"name": name, "battery": 50} for name in names],
        map=str(ROOT / "config/maps/warehouse.yaml"),
    )
    site.nodes.pop()
    for name, (state, _) in faults.items():
        site.double(name, **{"x": 5, "y": 11} | state)
    site.start(["walled"])
    live.until(lambda: site.robot("scale"))
    live.until(lambda: (robot := site.robot("asleep")) and "not active" in robot.trouble)
    code, said = site.fairx("doctor", "--timeout=4")
    expected = [(name, advice) for name, (_, advice) in faults.items()] + [
        ("bare", "has no pose on /sim/bare/amcl_pose"),
        ("bare", "has no server for /sim/bare/navigate_to_pose"),
        ("bare", "hears nothing on /sim/bare/battery_state"),
        ("absent", "start robot.launch.py name:=absent"),
    ]
    assert code == 1
    for name, advice in expected:
        assert re.search(f"^{name} .*{re.escape(advice)}", said, re.M), said
    assert re.search("^walled +navigation +ok", said, re.M)


def test_nonsense_from_a_battery_is_warned_of_once_and_never_reaches_the_allocator(
    live, site, capfd
):
    def two_rounds_of_checks():
        seen = live.client.status().time
        live.until(lambda: live.client.status().time > seen + 2)

    site.describe([PLAIN | {"battery": 50}])
    site.double("a", battery_silent=True)
    site.start()
    live.until(lambda: (robot := site.robot("a")) and "hears nothing on" in robot.trouble)
    site.submit(task("t", 1))
    for percentage, cause in [
        (math.nan, "is NaN"),
        (85, "0 to 100"),
        (111, "above full"),
        (-1, "negative"),
    ]:
        site.set("a", percentage=percentage, battery_silent=False)
        live.until(lambda cause=cause: cause in site.robot("a").trouble)
        assert not site.robot("a").charge
    site.set("a", percentage=0.5)
    live.until_status("t", "done")
    two_rounds_of_checks()
    capfd.readouterr()  # after a slow start, the readings above have been warned of too
    site.set("a", percentage=111)
    live.until(lambda: "above full" in capfd.readouterr().err)
    site.set("a", percentage=112)
    two_rounds_of_checks()
    assert list(site.robot("a").charge) == [0.5] and "above full" not in capfd.readouterr().err


def test_the_threshold_and_weights_change_live_and_the_example_client_submits(live, site):
    site.describe([PLAIN], places={"store": [1, 0], "ward": [2, 0]})
    site.double("a")
    site.start(["a"])
    values = {
        "fairness.threshold": 0.8,
        "objective.travel": 2,
        "objective.wait": -1.0,
        "lease": 3.0,
    }
    changes = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
    results = live.ask(SetParameters, "allocator/set_parameters", parameters=changes).results
    assert [result.successful for result in results] == [True, True, False, False]
    assert "field 'wait': must be from 0" in results[2].reason
    assert live.client.status().fairness.threshold == 0.8
    client = [sys.executable, ROOT / "examples/submit_client.py", "--ros-args", "-r", "__ns:=/sim"]
    said = subprocess.run(client, capture_output=True, text=True, timeout=60).stdout
    assert "'new'" in said or "'duplicate'" in said  # if the first answer was lost
    live.until_status("order_17", "working")


def test_an_agent_takes_little_more_memory_than_a_bare_node(live, site):
    def resident(pid):
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    site.script("bare", "-c", "import rclpy; rclpy.init(); rclpy.spin(rclpy.create_node('bare'))")
    site.plain()
    site.submit(task("t", 1))
    live.until_status("t", "done")
    live.until(lambda: "bare" in live.node.get_node_names())
    agent, bare = (live.supervisor.running[name].pid for name in ("a_agent", "bare"))
    assert resident(agent) < 1.5 * resident(bare)
    assert not re.search(
        "torch|numba|llvm|scipy",
        Path(f"/proc/{agent}/maps").read_text().replace("scipy_openblas", ""),
    )
