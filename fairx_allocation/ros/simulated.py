"""The processes of a simulated fleet, kept apart from any real one."""

import math
import os
import socket
import uuid
from dataclasses import dataclass, replace
from pathlib import Path

from fairx_allocation.model.checks import InputError, check_number
from fairx_allocation.model.scenario import Scenario, load_scenario, save_scenario
from fairx_allocation.ros.parameters import MAX_TIME_SCALE, AgentParameters, AllocatorParameters
from fairx_allocation.ros.processes import Process, agents, allocation
from fairx_allocation.simulation import placement
from fairx_allocation.simulation.folder import JOURNAL, prepare_folder
from fairx_allocation.simulation.world import write_world

SIMULATION = "/sim"
AGENT_PROCESSES = 10  # more than about twenty processes are slow to find each other


@dataclass(frozen=True)
class Simulation:
    path: Path
    policy: str = "fairx"
    seed: int = 0
    time_scale: float = 1.0
    simulator: str = "kinematic"
    robots: int | None = None
    window: bool = True  # of Gazebo, where there is a display
    parameter_file: Path | None = None

    def prepare(self, folder: Path) -> tuple[Scenario, list[Process]]:
        """Write the run's inputs into a folder, and return what to start."""
        check_number("time_scale", self.time_scale, 0.01, MAX_TIME_SCALE)
        scenario = load_scenario(self.path, self.seed)
        if self.robots is not None:
            scenario = placement.resized(scenario, self.robots)
        scenario = placement.spread_out(scenario)
        inputs = folder.resolve() / "scenario"
        others = self._gazebo(inputs / "world.sdf") if self.simulator == "gazebo" else []
        prepare_folder(folder, scenario, self.policy, self.seed)
        save_scenario(replace(scenario, tasks=()), inputs / "site.yaml")  # quick for all to read
        if others:
            write_world(scenario, self.time_scale, inputs / "world.sdf")
        environment = local_only() | {"GZ_IP": "127.0.0.1", "GZ_PARTITION": gazebo_partition()}
        everything = [*others, *self._nodes(scenario, inputs)]
        return scenario, [replace(one, environment=environment) for one in everything]

    def _nodes(self, scenario: Scenario, inputs: Path) -> list[Process]:
        site, file, scale = inputs / "site.yaml", self.parameter_file, float(self.time_scale)
        journal = str(inputs.parent / JOURNAL)
        allocator, importance = allocation(site, SIMULATION, self.policy, journal, file)
        with_tasks = {**allocator.parameters, "scenario": str(inputs / "scenario.yaml")}
        names = [robot.name for robot in scenario.robots]
        size = math.ceil(len(names) / AGENT_PROCESSES)
        hosts = [names[first : first + size] for first in range(0, len(names), size)]
        swarm = {"scenario": str(site), "time_scale": scale, "simulator": self.simulator}
        # A robot may have to queue for a stop behind several others.
        longest = max((task.work for task in scenario.tasks), default=0.0)
        patience = max(AgentParameters.stall_timeout, 5 * scale, 6 * longest)
        shared: dict[str, object] = {"stall_timeout": min(patience, 1e6)}
        shared |= {"swarm": True, "journal_tasks": 10**9}  # its results are read from the journal
        if scale > 1:  # timeouts count simulated seconds, but the computer stalls in real ones
            shared |= {
                "heartbeat": max(0.25, 1 / scale),
                "lease": AllocatorParameters.lease * scale,
                "lost_after": AllocatorParameters.lost_after * scale,
                "neighbor_timeout": AgentParameters.neighbor_timeout * scale,
                "importance_period": 1.0,
            }
        return [
            replace(
                node,
                parameters={**shared, **node.parameters, "use_sim_time": node.name != "swarm"},
                remappings={topic: SIMULATION + topic for topic in ("/clock", "/diagnostics")},
            )
            for node in (
                replace(allocator, parameters=with_tasks),
                importance,
                *(agents(site, SIMULATION, hosted, file) for hosted in hosts),
                Process("swarm_node", "swarm", SIMULATION, swarm, file),
            )
        ]

    def _gazebo(self, world: Path) -> list[Process]:
        from fairx_allocation.ros.gazebo import find_bindings  # it loads ROS and Gazebo

        gz = ("gz", "sim", "--force-version", str(find_bindings().version))
        server = Process("gz", "gazebo", "", {}, command=(*gz, "-s", "-r", str(world)))
        window = Process("gz", "window", "", {}, command=(*gz, "-g", str(world)), essential=False)
        display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        return [server, window] if self.window and display else [server]


def gazebo_partition() -> str:
    return os.environ.get("GZ_PARTITION") or f"fairx-{uuid.uuid4().hex[:8]}"


def local_only() -> dict[str, str]:
    """Return the environment that keeps DDS on this machine."""
    environment = {"ROS_STATIC_PEERS": "", "ROS_DISCOVERY_SERVER": ""}
    if "fastrtps" not in (os.environ.get("RMW_IMPLEMENTATION") or "rmw_fastrtps_cpp"):
        return environment | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    # Under LOCALHOST, Fast DDS would still listen on every interface.
    profile = str(Path(__file__).with_name("loopback.xml"))
    return environment | {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "FASTRTPS_DEFAULT_PROFILES_FILE": profile,  # Jazzy's name
        "FASTDDS_DEFAULT_PROFILES_FILE": profile,  # from Kilted on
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
