import subprocess
import sys
import time

from diagnostic_msgs.msg import DiagnosticArray
from fairx_allocation.action import PerformWork
from fairx_allocation.srv import GetTask
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from fairx_allocation.ros.actions import ActionLink
from fairx_allocation.ros.health import checks_in, robot_status
from fairx_allocation.ros.wiring import Stopwatch

CRASH = """
from fairx_allocation.ros import agent_node, main
agent_node.AgentNode._inform = lambda self: 1 / 0
agent_node.Agent.leave = lambda self: print("it stops its robot")
main.agent()
"""


def test_a_stopwatch_runs_from_when_it_is_made(live):
    stopwatch, made_at = Stopwatch(live.node, 5.0), time.monotonic()
    live.until(lambda: time.monotonic() > made_at + 0.05)
    assert stopwatch.now() > 5.05


def test_a_client_asks_again_when_its_first_answer_is_lost(live):
    asked = []

    async def serve(request, response):
        asked.append(request)
        if len(asked) == 1:
            await Future()
        response.found = True
        return response

    group = ReentrantCallbackGroup()
    live.node.create_service(GetTask, "/sim/fleet/get_task", serve, callback_group=group)
    live.client.timeout = 6.0
    assert live.client.task("t").found and len(asked) == 2


def test_a_leaving_link_cancels_a_goal_that_the_server_has_yet_to_accept(live):
    goals = []
    options = {
        "handle_accepted_callback": goals.append,
        "cancel_callback": lambda _: CancelResponse.ACCEPT,
    }
    ActionServer(live.node, PerformWork, "work", lambda _: PerformWork.Result(), **options)
    link = ActionLink(live.node, PerformWork, "work", wake=lambda: None)
    live.until(lambda: link.ready)
    link.send(PerformWork.Goal(), now=0.0)
    link.leave()
    live.until(lambda: goals and goals[0].is_cancel_requested)


def test_checks_of_a_robot_in_another_fleet_are_told_apart():
    fleets = {"/": "", "/north": "is lost"}
    statuses = [robot_status(fleet, "a", {"pose": problem}) for fleet, problem in fleets.items()]
    for fleet, problem in fleets.items():
        assert checks_in(DiagnosticArray(status=statuses), fleet) == {"a": {"pose": problem}}


def test_an_agent_that_crashes_still_takes_its_leave(live):
    (agent,) = (
        one for one in live.describe(robots=[{"name": "a", "x": 0, "y": 0}]) if "agent" in one.name
    )
    command = [sys.executable, "-c", CRASH, "--ros-args", *agent.ros_arguments()]
    done = subprocess.run(command, cwd=live.folder, capture_output=True, text=True, timeout=60)
    assert "ZeroDivisionError" in done.stderr and "it stops its robot" in done.stdout
