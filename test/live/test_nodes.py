import math
import re
from dataclasses import replace

import pytest
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from visualization_msgs.msg import MarkerArray

from fairx_allocation import msg, srv
from fairx_allocation.model.checks import InputError
from fairx_allocation.model.submission import Submitted
from fairx_allocation.ros.importance_node import ImportanceNode
from fairx_allocation.ros.wiring import LATCHED, NEWEST

from support import ROOT, task

TWO = [{"name": "a", "x": 0, "y": 0}, {"name": "b", "x": 30, "y": 0}]


def submit(live, *tasks):
    return live.client.submit([Submitted(one, ("", ""), "") for one in tasks])


def hears(live, name):
    return next(
        set(robot.neighbors) for robot in live.client.status().robots if robot.robot == name
    )


def until_demand_is_followed(live, robots):
    """The importance node knows only the tasks that come after its start."""
    live.until_running(robots)
    live.until(lambda: "importance" in live.subscribers("fleet/task_status"))


def with_parameters(description, name, /, **parameters):
    return [
        replace(one, parameters={**one.parameters, **parameters}) if one.name == name else one
        for one in description
    ]


def test_a_task_from_the_topic_is_assigned_explained_and_done(live):
    live.start(live.describe(robots=TWO, places={"dock": [4, 3]}))
    statuses = live.collect(msg.TaskStatus, "fleet/task_status")
    explanations = live.collect(msg.Explanation, "fleet/explanations")
    assignments = live.collect(msg.Assignment, "a/assignment")
    fairness = live.collect(msg.Fairness, "fleet/fairness")
    diagnostics = live.collect(DiagnosticArray, "diagnostics")
    live.until_running(2)
    live.until(lambda: assignments and fairness and diagnostics)
    job = msg.Task(id="t", at=msg.Place(name="dock"), drop=[msg.Place(x=4.0, y=9.0)], duration=2.0)
    live.publisher(msg.Task, "fleet/tasks").publish(job)
    live.until(lambda: statuses and statuses[-1].status == "done")
    (why,) = live.until(lambda: [one for one in explanations if one.kind == one.ASSIGNMENT])
    assert [status.status for status in statuses] == ["assigned", "working", "done"]
    assert why.text.startswith("a takes t rather than b: it starts 21 s sooner")
    live.until(
        lambda: any(one.text == "a has no task: no task is waiting." for one in explanations)
    )
    live.until(lambda: why.explainability in fairness[-1].explainability)
    assert any(one.granted and one.task[0].id == "t" for one in assignments)
    pose = next(robot.pose for robot in live.client.status().robots if robot.robot == "a")
    assert (pose.x, pose.y) == pytest.approx((4, 9), abs=0.35)
    assert not [name for name, _ in live.node.get_topic_names_and_types() if name == "/clock"]


def test_malformed_messages_are_refused_and_every_node_carries_on(live, capfd):
    live.start(live.describe(robots=TWO))
    live.until_running(2)
    bad_tasks = [
        msg.Task(id="nan", at=msg.Place(x=math.nan)),
        msg.Task(id="frame", frame_id="odom"),
        msg.Task(id="place", at=msg.Place(name="nowhere")),
        msg.Task(id="orphan", after=["nothing"]),
        msg.Task(),
    ]
    for kind, topic, qos, messages in [
        (msg.RobotReport, "fleet/reports", NEWEST, [msg.RobotReport(robot="no/name")]),
        (
            msg.RobotReport,
            "fleet/reports",
            NEWEST,
            [msg.RobotReport(robot="a", incarnation="x", phase=99)],
        ),
        (msg.Assignment, "a/assignment", NEWEST, [msg.Assignment(journal="j", lease=math.nan)]),
        (msg.Neighbors, "a/neighbors", LATCHED, [msg.Neighbors(robots=["9 lives"])]),
        (msg.Capability, "a/capability", LATCHED, [msg.Capability(robot="a", speed=-1.0)]),
        (msg.Task, "fleet/tasks", 10, [*bad_tasks, msg.Task(id="good", at=msg.Place(x=2.0))]),
    ]:
        publisher = live.publisher(kind, topic, qos)
        for message in messages:
            publisher.publish(message)
    live.until_status("good", "done")
    assert not any(live.client.task(bad.id).found for bad in bad_tasks)
    assert not live.supervisor.revive()
    log = capfd.readouterr().err
    assert "refused a message on fleet/tasks: task 'nan': field 'x'" in log
    assert "refused a message on a/assignment" in log and "Traceback" not in log


def test_a_burst_is_acknowledged_task_by_task(live):
    live.start(live.describe(time_scale=1.0, robots=TWO))
    live.until_running(2)
    burst = [task(f"t{n}", 50 + n % 30, n % 7) for n in range(1000)]
    assert {result for result, _ in submit(live, *burst)} == {"new"}
    answers = submit(live, burst[0], task("t1", 99), task("late", after=("unknown",)))
    assert [result for result, _ in answers] == ["duplicate", "conflicting", "refused"]
    assert sum(live.client.status().counts) == 1000


def test_masking_creates_and_destroys_subscriptions_as_robots_move(live):
    robots = [{"name": name, "x": x, "y": 0} for name, x in [("a", 0), ("b", 2), ("c", 100)]]
    live.start(live.describe(time_scale=20.0, robots=robots))
    until_demand_is_followed(live, 3)
    submit(
        live, task("one", 0, 5, drop=(0, 0), robot="a"), task("two", 5, 0, drop=(0, 0), robot="a")
    )
    live.until(lambda: hears(live, "a") == {"b"} and "a_agent" in live.subscribers("b/features"))
    assert "a_agent" not in live.subscribers("c/features")
    submit(live, task("out", 2, drop=(100, 0), robot="b"), task("in", 100, drop=(2, 0), robot="c"))
    live.until(
        lambda: hears(live, "a") == {"c"} and "a_agent" not in live.subscribers("b/features")
    )
    assert "a_agent" in live.subscribers("c/features")
    markers = live.collect(MarkerArray, "fleet/markers", NEWEST)
    assert any(
        one.ns == "neighbors" and one.points for one in live.until(lambda: markers)[-1].markers
    )


def test_what_an_agent_hears_reaches_the_scores(live):
    robots = [*TWO, {"name": "c", "x": 1, "y": 2}]
    live.start([one for one in live.describe(robots=robots) if one.name != "importance"])
    live.until_running(3)

    def neighbor_reasons(task_id):
        submit(live, task(task_id, 5, drop=(0, -3), duration=20))
        (why,) = live.until(lambda: live.client.task(task_id).explanation)
        live.until_status(task_id, "done")
        return [reason for reason in why.reasons if reason.name == "learned.neighbor_cover"]

    assert not neighbor_reasons("deaf")
    for name, other in ["ac", "ca"]:
        live.publisher(msg.Neighbors, f"{name}/neighbors", LATCHED).publish(
            msg.Neighbors(robots=[other])
        )
    live.until(lambda: hears(live, "a") == {"c"} and hears(live, "c") == {"a"})
    assert neighbor_reasons("hearing")


def warnings(arrays):
    return " ".join(status.message for status in arrays[-1].status) if arrays else ""


def test_a_silent_neighbour_and_low_explainability_are_diagnosed(live):
    nodes = with_parameters(live.describe(robots=TWO), "allocator", epsilon=1.0)
    nodes = with_parameters(nodes, "a_agent", neighbor_timeout=10.0)
    live.start([one for one in nodes if one.name != "importance"])
    diagnostics = live.collect(DiagnosticArray, "diagnostics")
    live.until_running(2)
    live.publisher(msg.Neighbors, "a/neighbors", LATCHED).publish(
        msg.Neighbors(robots=["b", "gone"])
    )
    submit(live, task("t", 5, drop=(0, 9)))
    live.until(
        lambda: re.search("under 1: a .E .* a hears nothing from gone$", warnings(diagnostics))
    )


def test_allocation_and_subscriptions_outlive_the_importance_node(live):
    robots = [{"name": name, "x": x, "y": 0} for name, x in [("a", 0), ("b", 2), ("c", 100)]]
    live.start(live.describe(robots=robots))
    summaries = live.collect(msg.FeatureImportance, "fleet/importance", LATCHED)
    until_demand_is_followed(live, 3)
    submit(live, task("one", 0, 9, drop=(0, 0), robot="a"))
    live.until(lambda: hears(live, "b") == {"a"} and summaries)
    assert (
        max(summaries[-1].importance) == 1 and summaries[-1].slots[0] > summaries[-1].slots[2] == 0
    )
    live.supervisor.running["importance"].kill()
    submit(live, task("two", 90))
    live.until_status("two", "done")
    assert hears(live, "b") == {"a"}


def test_a_task_counts_as_demand_once_however_often_its_status_changes(live):
    (node,) = (one for one in live.describe(robots=TWO) if one.name == "importance")
    importance = ImportanceNode(cli_args=["--ros-args", *node.ros_arguments()])
    live.client.executor.add_node(importance)
    statuses = live.publisher(msg.TaskStatus, "fleet/task_status")
    for name, status in [("t", "waiting"), ("t", "waiting"), ("t", "done"), ("u", "waiting")]:
        statuses.publish(msg.TaskStatus(task=msg.Task(id=name), status=status))
    learned = live.until(
        lambda: "u" in (ids := [one.id for one in importance.trimmer.history.tasks]) and ids
    )
    importance.destroy_node()
    assert learned == ["t", "u"]


def test_work_goes_on_across_a_killed_allocator(live):
    tasks = [{"id": f"t{n}", "x": 5 * n, "y": 3, "duration": 15} for n in range(4)]
    live.start(live.describe(robots=TWO, tasks=tasks))
    live.until_status("t0", "working")
    live.supervisor.running["allocator"].kill()
    assert live.until(live.supervisor.revive) == ["allocator"]
    for one in tasks:
        live.until_status(one["id"], "done")
    assert live.client.task("t0").status.attempt == 1


def test_a_killed_agents_work_is_stranded_until_an_operator_decides(live):
    live.start(live.describe(robots=TWO, tasks=[{"id": "t", "x": 3, "y": 0, "duration": 9999}]))
    live.until_status("t", "working")
    live.supervisor.running["a_agent"].kill()
    live.until(live.supervisor.revive)
    live.until_status("t", "stranded")
    assert live.client.command("t", "done").status.status == "done"


def lifecycle(live):
    manager = live.node.create_client(ChangeState, "/sim/allocator/change_state")
    live.ask(GetState, "allocator/get_state")  # once it knows this client, it knows the older one
    live.until(manager.service_is_ready)

    def change(transition):
        future = manager.call_async(ChangeState.Request(transition=Transition(id=transition)))
        live.until(future.done)
        assert future.result().success

    return change


def test_a_busy_allocator_survives_deactivation_with_events_in_its_queue(live, capfd):
    live.start(with_parameters(live.describe(robots=TWO), "allocator", heartbeat=0.01))
    change = lifecycle(live)
    asker = live.node.create_client(srv.GetStatus, "/sim/fleet/get_status")
    for _ in range(15):
        live.until(asker.service_is_ready)
        for _ in range(100):
            asker.call_async(srv.GetStatus.Request())
        change(Transition.TRANSITION_DEACTIVATE)
        change(Transition.TRANSITION_ACTIVATE)
    live.until_running(2)
    assert "Traceback" not in capfd.readouterr().err


def test_without_autostart_the_allocator_follows_its_lifecycle(live):
    live.start(with_parameters(live.describe(robots=TWO), "allocator", autostart=False))
    change = lifecycle(live)
    change(Transition.TRANSITION_CONFIGURE)
    assert not live.subscribers("fleet/tasks")
    change(Transition.TRANSITION_ACTIVATE)
    live.until_running(2)
    submit(live, task("t", 10, duration=10))
    change(Transition.TRANSITION_DEACTIVATE)
    live.until(lambda: not live.subscribers("fleet/tasks"))
    change(Transition.TRANSITION_CLEANUP)
    change(Transition.TRANSITION_CONFIGURE)
    change(Transition.TRANSITION_ACTIVATE)
    live.until_status("t", "done")


@pytest.mark.parametrize(
    ("node", "parameters", "message"),
    [
        ("allocator", {"lease": 999}, "field 'lease': must be over heartbeat and under lost_after"),
        ("allocator", {"policy": "best"}, "unknown policy 'best'"),
        ("importance", {"importance_threshold": "high"}, "must be of type float"),
        ("a_agent", {"name": "z"}, "field 'name': unknown value 'z'"),
        ("swarm", {"time_scale": -1}, "field 'time_scale': must be from"),
    ],
)
def test_a_bad_parameter_stops_the_node_with_its_name(live, capfd, node, parameters, message):
    description = with_parameters(live.describe(robots=TWO), node, **parameters)
    live.start([one for one in description if one.name == node])
    with pytest.raises(InputError, match="cannot run"):
        live.until(live.supervisor.revive)
    assert message in capfd.readouterr().err


def test_the_command_line_operates_the_fleet_that_it_finds(live, tmp_path):
    fairx = live.fairx
    live.start(live.describe(robots=TWO, places={"dock": [4, 3]}))
    live.until_running(2)
    assert fairx("submit", "--id=t", "--place=dock", "--duration=9999") == (
        0,
        "Fleet /sim\nt: new\n",
    )
    (tmp_path / "more.csv").write_text("ID;Place;Skills\nu;dock;fly\nv;dok;\n")
    code, said = fairx("submit", str(tmp_path / "more.csv"), "--fleet=sim")
    assert code == 2 and "1 new, 0 duplicate, 0 conflicting, 1 refused" in said
    assert "row 3" in said and "'dock'?" in said and not live.client.task("u").found
    assert fairx("submit", "--id=u", "--place=dock", "--skills=fly")[0] == 0
    live.until_status("t", "working")
    _, said = fairx("status", "--fleet=sim")
    assert "working on t" in said and "lacks the skill fly" in said
    assert "a takes t rather than b" in fairx("explain", "t", "--instead-of=b", "--fleet=sim")[1]
    assert "b has no task: it cannot do u" in fairx("explain", "b", "--fleet=sim")[1]
    assert "t is cancelling" in fairx("cancel", "t", "--fleet=sim")[1]
    live.until_status("t", "cancelled")
    assert fairx("status", "--fleet=other", "--timeout=0.5")[0] == 1


def drawn(array):
    return {one.ns for one in array.markers if one.action == one.ADD}


def test_on_a_map_a_robot_charges_and_then_drives_round_the_wall(live):
    robots = [{"name": "a", "x": 6, "y": 11, "speed": 2, "battery": 5, "charge": 0.2}]
    floor = str(ROOT / "config/maps/warehouse.yaml")
    live.start(live.describe(robots=robots, map=floor, chargers=[[5, 11]]))
    markers = live.collect(MarkerArray, "fleet/markers", NEWEST)
    live.until_running(1)
    walled, fine = submit(live, task("wall", 7.5, 11), task("t", 9, 11, duration=5))
    assert walled[0] == "refused" and "inside a wall" in walled[1] and fine[0] == "new"
    live.until_status("t", "done")
    (robot,) = live.client.status().robots
    assert robot.charge[0] > 0.3 and robot.odometer > 10
    submit(live, task("long", 9, 12, duration=60), task("waits", 9, 12, skills=["fly"]))
    kinds = {"walls", "stations", "robots", "shares", "tasks", "assignments"}
    live.until(lambda: markers and kinds <= drawn(markers[-1]))
