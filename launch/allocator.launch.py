"""The allocator and importance nodes of a real fleet."""

from pathlib import Path

from fairx_allocation.ros import processes
from fairx_allocation.ros.launching import describe

ARGUMENTS = {
    "scenario": (None, "the site's scenario file"),
    "namespace": ("", "the fleet's namespace"),
    "policy": ("", "a policy's name, a weights file, or module:Class; empty for the parameter"),
    "journal": ("", "the journal's path; empty for the parameter"),
}


def allocator(values: dict[str, str], parameter_file: Path) -> list[processes.Process]:
    scenario = Path(values["scenario"]).expanduser()
    return processes.real_allocation(
        scenario, values["namespace"], values["policy"], values["journal"], parameter_file
    )


def generate_launch_description() -> object:
    return describe(ARGUMENTS, allocator)
