"""The processes to start: one description for the launch files and for `fairx up`."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from fairx_allocation.model.outline import Outline
from fairx_allocation.model.scenario import load_scenario
from fairx_allocation.policy.catalog import make_policy

PACKAGE = "fairx_allocation"


@dataclass(frozen=True)
class Process:
    executable: str
    name: str
    namespace: str
    parameters: Mapping[str, object]
    parameter_file: Path | None = None
    remappings: Mapping[str, str] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)
    command: tuple[str, ...] = ()  # for a program that is not one of our nodes
    essential: bool = True  # it is restarted when it ends

    def ros_arguments(self) -> list[str]:
        names = {"__node": self.name, "__ns": "/" + self.namespace.strip("/"), **self.remappings}
        arguments = ["--params-file", str(self.parameter_file)] if self.parameter_file else []
        for old, new in names.items():
            arguments += ["-r", f"{old}:={new}"]
        for key, value in self.parameters.items():
            arguments += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False)}"]
        return arguments


def allocation(
    scenario: Path, namespace: str, policy: str = "", journal: str = "", file: Path | None = None
) -> list[Process]:
    """Return the allocator and importance nodes; empty values are left to the parameter file."""
    shared = {"scenario": str(scenario.resolve())} | ({"policy": policy} if policy else {})
    own = shared | ({"journal": journal} if journal else {})
    return [
        Process("allocator_node", "allocator", namespace, own, file),
        Process("importance_node", "importance", namespace, shared, file),
    ]


def agents(scenario: Path, namespace: str, names: list[str], file: Path | None = None) -> Process:
    parameters = {"scenario": str(scenario.resolve()), "name": " ".join(names)}
    return Process("agent_node", f"{names[0]}_agent", namespace, parameters, file)


def real_allocation(
    scenario: Path, namespace: str, policy: str, journal: str, file: Path | None
) -> list[Process]:
    """Like `allocation`, but refuses bad input before anything starts."""
    load_scenario(scenario, simulated=False)
    if policy:
        make_policy(policy)
    return allocation(scenario, namespace, policy, journal, file)


def real_robot(scenario: Path, namespace: str, name: str, file: Path | None) -> list[Process]:
    robot = Outline(scenario, simulated=False).robot(name)
    return [agents(scenario, namespace, [robot.name], file)]
