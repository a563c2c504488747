"""The launch files under the real `launch`, which the ROS wheels do not include."""

import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

from fairx_allocation.ros.supervisor import config_folder

from manual import PAGES, commands
from support import write_scenario

pytest.importorskip("launch_ros", reason="launch and launch_ros are not installed")

RUN = """
import sys
from launch import LaunchDescription, LaunchService
from launch.actions import IncludeLaunchDescription
arguments = [argument.split(":=") for argument in sys.argv[2:]]
service = LaunchService(noninteractive=True)
service.include_launch_description(
    LaunchDescription([IncludeLaunchDescription(sys.argv[1], launch_arguments=arguments)])
)
sys.exit(service.run())
"""
ROBOTS = [{"name": "a", "x": 0, "y": 0, "speed": 5, "driver": "goal_pose"}]
TASKS = [{"id": "t", "x": 3, "y": 4}]


@contextmanager
def launch(name, *arguments):
    file = config_folder().parent / "launch" / f"{name}.launch.py"
    with subprocess.Popen([sys.executable, "-c", RUN, file, *arguments]) as process:
        try:
            yield
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_the_simulation_does_its_tasks(live, tmp_path):
    with launch("simulation", f"scenario:={write_scenario(tmp_path, robots=ROBOTS, tasks=TASKS)}"):
        live.until_status("t", "done")


def test_an_allocator_and_a_robot_launched_apart_find_each_other(live, tmp_path):
    (swarm,) = (
        one for one in live.describe(1.0, robots=ROBOTS, tasks=TASKS) if one.name == "swarm"
    )
    live.start([swarm])  # in place of the robot's navigation stack
    shared = [f"scenario:={tmp_path / 'scenario.yaml'}", "namespace:=sim"]
    with ExitStack() as stack:
        stack.enter_context(launch("allocator", *shared, f"journal:={tmp_path / 'real.db'}"))
        stack.enter_context(launch("robot", *shared, "name:=a"))
        live.until_status("t", "done")


def test_a_launch_ends_when_a_node_refuses_its_input(tmp_path):
    (journal := tmp_path / "journal.db").write_text("junk" * 99)
    file = config_folder().parent / "launch/allocator.launch.py"
    arguments = [f"scenario:={write_scenario(tmp_path, robots=ROBOTS)}", f"journal:={journal}"]
    done = subprocess.run([sys.executable, "-c", RUN, file, *arguments], timeout=60)
    assert done.returncode == 1


def test_the_manual_gives_only_arguments_that_the_launch_files_declare():
    from launch.launch_description_sources import get_launch_description_from_python_launch_file

    lines = [
        line for page in PAGES for line in commands(page, "ros2", "launch", "fairx_allocation")
    ]
    assert len({name for name, *_ in lines}) == 4
    for name, *arguments in lines:
        file = config_folder().parent / "launch" / name
        declared = get_launch_description_from_python_launch_file(str(file)).get_launch_arguments()
        assert {one.split(":=")[0] for one in arguments} <= {one.name for one in declared}
