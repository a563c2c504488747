"""The whole system on a simulated swarm, under /sim and on this machine only."""

import tempfile
from pathlib import Path

from fairx_allocation.model.rows import Row
from fairx_allocation.ros import processes
from fairx_allocation.ros.launching import CONFIG, describe

ARGUMENTS = {
    "scenario": (str(CONFIG / "demo.yaml"), "the scenario file"),
    "policy": ("", "a policy's name, a weights file, or module:Class; empty for the parameter"),
    "time_scale": ("1.0", "simulated seconds per real second"),
    "seed": ("0", "draws the tasks of a scenario that has `demand:`"),
}


def simulation(values: dict[str, str], parameter_file: Path) -> list[processes.Process]:
    processes.claim_simulation().detach()  # held until the launch ends
    row = Row(values, values)
    return processes.simulation(
        scenario=Path(values["scenario"]).expanduser(),
        journal=Path(tempfile.mkdtemp(prefix="fairx-")) / "journal.db",
        policy=values["policy"],
        seed=row.integer("seed"),
        time_scale=row.number("time_scale"),
        file=parameter_file,
    )


def generate_launch_description() -> object:
    return describe(ARGUMENTS, simulation)
