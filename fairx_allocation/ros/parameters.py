"""The nodes' parameters, with their descriptions and limits."""

from dataclasses import dataclass
from pathlib import Path

from fairx_allocation.model.checks import FieldError, Settings, setting

MAX_TIME_SCALE = 200
SIMULATORS = ("kinematic", "gazebo")


@dataclass(frozen=True)
class NodeParameters(Settings):
    scenario: str = setting("", "path of the scenario file")
    heartbeat: float = setting(1.0, "wall-clock seconds between repeated messages", 0.01, 60)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.scenario:
            raise FieldError("scenario", "is missing: give the path of a scenario file")

    @property
    def scenario_path(self) -> Path:
        return Path(self.scenario).expanduser()


@dataclass(frozen=True)
class PolicyParameters(NodeParameters):
    policy: str = setting("fairx", "a policy's name, a weights file, or module:Class")
    lost_after: float = setting(10.0, "seconds of silence after which a robot is lost", 0.1)


@dataclass(frozen=True)
class AllocatorParameters(PolicyParameters):
    journal: str = setting("", "path of the journal; empty for one under $ROS_HOME/fairx")
    journal_tasks: int = setting(100_000, "how many tasks the journal keeps", 1000)
    lease: float = setting(5.0, "seconds that a robot may drive without hearing more", 0.1)
    seed: int = setting(0, "draws the tasks of a scenario that has `demand:`")
    epsilon: float = setting(0.6, "warn when a robot's mean explainability is lower", high=1)
    autostart: bool = setting(True, "configure and activate without a lifecycle manager")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.heartbeat < self.lease < self.lost_after:
            raise FieldError(
                "lease",
                "must be over heartbeat and under lost_after, "
                "so that a robot has stopped before it is replaced",
            )


@dataclass(frozen=True)
class ImportanceParameters(PolicyParameters):
    importance_period: float = setting(2.0, "wall-clock seconds between rounds of masking", 0.05)
    importance_threshold: float = setting(
        0.1, "how far a neighbour must move a robot's values, against their spread", high=100
    )


@dataclass(frozen=True)
class AgentParameters(NodeParameters):
    name: str = setting(
        "", "the robot's name in the scenario; several, with spaces, share the node"
    )
    swarm: bool = setting(False, "the robot is one of the swarm node's, not a real one")
    pose_topic: str = setting("amcl_pose", "the localiser's topic, under the robot's namespace")
    dock_type: str = setting("", "for a Nav2 docking server that knows several kinds of dock")
    outside_goal_pause: float = setting(10.0, "seconds to hold back after someone else's goal")
    goal_tolerance: float = setting(0.35, "metres from a goal that count as there", 0.001, 100)
    stall_timeout: float = setting(120.0, "seconds without progress before a goal fails", 0.1)
    neighbor_timeout: float = setting(5.0, "seconds until a silent neighbour is left out", 0.1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.name.split():
            raise FieldError("name", "is missing: give the robot's name in the scenario")


@dataclass(frozen=True)
class SwarmParameters(NodeParameters):
    simulator: str = setting("kinematic", "what moves the bodies", choices=SIMULATORS)
    time_scale: float = setting(1.0, "simulated seconds per real second", 0.01, MAX_TIME_SCALE)
