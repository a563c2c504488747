"""Turns a description of processes into one for `ros2 launch`."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from fairx_allocation.model.checks import InputError
from fairx_allocation.ros.processes import PACKAGE, Process
from fairx_allocation.ros.supervisor import config_folder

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
        return [
            Node(
                package=PACKAGE,
                executable=process.executable,
                exec_name=process.name,
                ros_arguments=process.ros_arguments(),
                additional_env=dict(process.environment),
                output="screen",
                respawn=True,
                respawn_delay=2.0,
            )
            for process in processes(values, parameter_file)
        ]

    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=about)
        for name, (default, about) in declared.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start)])
