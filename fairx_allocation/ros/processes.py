"""The processes to start: one description for the launch files and for `fairx up`."""

import json
import math
import os
import socket
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from fairx_allocation.model.checks import InputError, check_number, located
from fairx_allocation.model.scenario import load_scenario
from fairx_allocation.policy.catalog import make_policy
from fairx_allocation.ros.parameters import MAX_TIME_SCALE

PACKAGE = "fairx_allocation"
SIMULATION = "/sim"
AGENT_PROCESSES = 10  # more than about twenty processes are slow to find each other


@dataclass(frozen=True)
class Process:
    executable: str
    name: str
    namespace: str
    parameters: Mapping[str, object]
    parameter_file: Path | None = None
    remappings: Mapping[str, str] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)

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
    site = load_scenario(scenario, simulated=False, with_tasks=False)
    with located(scenario):
        return [agents(scenario, namespace, [site.robot(name).name], file)]


def simulation(
    scenario: Path,
    journal: Path,
    policy: str,
    seed: int,
    time_scale: float,
    file: Path | None = None,
) -> list[Process]:
    check_number("time_scale", time_scale, 0.01, MAX_TIME_SCALE)
    names = [robot.name for robot in load_scenario(scenario, seed).robots]
    size = math.ceil(len(names) / AGENT_PROCESSES)
    hosts = [names[first : first + size] for first in range(0, len(names), size)]
    swarm = {"scenario": str(scenario.resolve()), "time_scale": float(time_scale)}
    processes = [
        *allocation(scenario, SIMULATION, policy, str(journal.resolve()), file),
        *(agents(scenario, SIMULATION, hosted, file) for hosted in hosts),
        Process("swarm_node", "swarm", SIMULATION, swarm, file),
    ]
    shared: dict[str, object] = {"seed": seed}
    if time_scale > 1:  # timeouts count simulated seconds, but the computer stalls in real ones
        shared |= {
            "heartbeat": max(0.25, 1 / time_scale),
            "lease": 5.0 * time_scale,
            "lost_after": 10.0 * time_scale,
            "neighbor_timeout": 5.0 * time_scale,
            "stall_timeout": max(60.0, 5.0 * time_scale),
            "importance_period": 1.0,
        }
    return [
        replace(
            process,
            parameters={**shared, **process.parameters, "use_sim_time": process.name != "swarm"},
            remappings={topic: SIMULATION + topic for topic in ("/clock", "/diagnostics")},
            environment=local_only(),
        )
        for process in processes
    ]


def local_only() -> dict[str, str]:
    """Return the environment that keeps DDS on this machine."""
    environment = {"ROS_STATIC_PEERS": "", "ROS_DISCOVERY_SERVER": ""}
    if "fastrtps" not in (os.environ.get("RMW_IMPLEMENTATION") or "rmw_fastrtps_cpp"):
        return environment | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    # Under LOCALHOST, Fast DDS would still listen on every interface.
    return environment | {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "FASTRTPS_DEFAULT_PROFILES_FILE": str(Path(__file__).with_name("loopback.xml")),
    }


def claim_simulation() -> socket.socket:
    """Hold the returned claim while a simulation runs: two would share one clock topic."""
    domain = os.environ.get("ROS_DOMAIN_ID") or "0"
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0fairx-simulation-{domain}")  # the kernel frees it when we end, however
    except OSError:
        claim.close()
        raise InputError(
            f"a simulation already runs in ROS domain {domain}; stop it or change ROS_DOMAIN_ID"
        ) from None
    return claim
