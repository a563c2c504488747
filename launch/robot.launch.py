"""One robot's agent."""

from pathlib import Path

from fairx_allocation.ros import processes
from fairx_allocation.ros.launching import describe

ARGUMENTS = {
    "scenario": (None, "the site's scenario file"),
    "name": (None, "the robot's name in the scenario"),
    "namespace": ("", "the fleet's namespace"),
}


def robot(values: dict[str, str], parameter_file: Path) -> list[processes.Process]:
    scenario = Path(values["scenario"]).expanduser()
    return processes.real_robot(scenario, values["namespace"], values["name"], parameter_file)


def generate_launch_description() -> object:
    return describe(ARGUMENTS, robot)
