"""Turns a description of processes into one for `ros2 launch`."""

import atexit
import shutil
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction
from launch_ros.actions import Node

from fairx_allocation.model.checks import InputError
from fairx_allocation.model.rows import Row
from fairx_allocation.ros.processes import PACKAGE, Process
from fairx_allocation.ros.simulated import Simulation, claim_simulation
from fairx_allocation.ros.supervisor import REFUSED, config_folder

CONFIG = config_folder()


def describe(
    arguments: Mapping[str, tuple[str | None, str]],
    processes: Callable[[dict[str, str], Path], list[Process]],
) -> Any:
    """`arguments` maps each name to its default, or None if it is required, and its description."""
    declared = {
        **arguments,
        "params_file": (str(CONFIG / "params.yaml"), "parameters for all nodes"),
    }

    def start(context: Any) -> list[Any]:
        values = {name: context.launch_configurations[name] for name in declared}
        parameter_file = Path(values["params_file"]).expanduser().resolve()
        if not parameter_file.is_file():
            raise InputError(f"{parameter_file}: no such parameter file")
        return [action(process) for process in processes(values, parameter_file)]

    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=about)
        for name, (default, about) in declared.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start)])


def action(process: Process) -> Any:
    shared = {
        "additional_env": dict(process.environment),
        "output": "screen",
        "respawn": process.essential,
        "respawn_delay": 2.0,
    }
    if process.command:
        return ExecuteProcess(cmd=list(process.command), name=process.name, **shared)
    return Node(
        package=PACKAGE,
        executable=process.executable,
        exec_name=process.name,
        on_exit=None if process.name == "importance" else end_if_refused,  # a fleet can do without
        ros_arguments=process.ros_arguments(),
        **shared,
    )


def end_if_refused(event: Any, _context: Any) -> None:
    """Another start would only refuse the same input again."""
    if event.returncode == REFUSED:
        raise InputError(f"{event.process_name} cannot run; its own message is above")


def describe_simulation(simulator: str, **more: tuple[str, str]) -> Any:
    arguments = {
        "scenario": (str(CONFIG / "warehouse.yaml"), "the scenario file"),
        "policy": ("fairx", "a policy's name, a weights file, or module:Class"),
        "robots": ("all", "how many robots: the scenario's first ones, then copies of them"),
        "time_scale": ("1.0", "simulated seconds per real second"),
        "seed": ("0", "draws the tasks of a scenario that has `demand:`"),
        **more,
    }

    def processes(values: dict[str, str], parameter_file: Path) -> list[Process]:
        claim_simulation().detach()  # held until the launch ends
        row = Row(values, values)
        simulation = Simulation(
            path=Path(values["scenario"]).expanduser(),
            policy=values["policy"],
            seed=row.integer("seed"),
            time_scale=row.number("time_scale"),
            simulator=simulator,
            robots=None if values["robots"] == "all" else row.integer("robots"),
            window="headless" not in row or not row.flag("headless"),
            parameter_file=parameter_file,
        )
        atexit.register(shutil.rmtree, folder := Path(tempfile.mkdtemp(prefix="fairx-")))
        return simulation.prepare(folder)[1]

    return describe(arguments, processes)
