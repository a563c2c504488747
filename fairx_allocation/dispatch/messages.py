"""What the two state machines tell each other.

Each message holds the sender's whole state and is repeated, so loss, duplication and reordering
heal by themselves. Durations are relative: no rule compares two machines' clocks.
"""

from enum import IntEnum
from typing import NamedTuple

from fairx_allocation.model.floor import Pose
from fairx_allocation.model.task import Task
from fairx_allocation.policy.neighbors import Features

CHARGER, SHUT_DOWN = "charger", "has shut down"
NO_WORK_SERVER = "has no perform_work server: start it"  # it can still drive to a charger


class Phase(IntEnum):
    IDLE = 0
    DRIVING = 1  # to a task or on an errand; revocable
    ARRIVED = 2  # at the first stop, waiting for the grant
    WORKING = 3
    CARRYING = 4
    DROPPING = 5


class Result(IntEnum):
    DONE = 1
    FAILED = 2
    CANCELLED = 3


class Ticket(NamedTuple):
    """One attempt at one task."""

    task: str
    attempt: int


class Outcome(NamedTuple):
    ticket: Ticket
    result: Result
    detail: str = ""


class Order(NamedTuple):
    """What a robot should be doing: a task, an errand, or nothing."""

    task: Task | None = None
    attempt: int = 0
    granted: bool = False
    cancel: bool = False
    errand: str = ""  # "parking", "charger" or "home"
    goal: Pose | None = None  # of the errand
    dock: str = ""  # the id of the charger's dock
    paused: bool = False
    confirmed: int = 0  # the last phase whose work a person has confirmed

    @property
    def ticket(self) -> Ticket | None:
        return Ticket(self.task.id, self.attempt) if self.task else None


class Assignment(NamedTuple):
    robot: str
    incarnation: str  # the run of the agent that it is meant for
    journal: str
    epoch: int  # counts the allocator's starts on that journal
    sequence: int
    order: Order
    ready_in: float  # until the task's work may start
    lease: float  # how long the robot may drive on it without hearing more
    # Metres still to go, so that an agent needs no map to tell when it will be free:
    approach: float = 0.0  # to the first stop or the errand's goal
    carry: float = 0.0  # from there to the drop


class Report(NamedTuple):
    robot: str
    incarnation: str
    sequence: int
    journal: str  # the one that the agent follows; empty until it has heard any
    pose: Pose
    goal: Pose | None  # where it is driving
    odometer: float
    phase: Phase
    ticket: Ticket | None
    outcome: Outcome | None  # its last
    features: Features
    neighbors: tuple[Features, ...] = ()
    charge: float | None = None  # from 0 to 1, if it has a battery and knows
    silent: tuple[str, ...] = ()  # neighbours that it subscribes to and does not hear
    hindrance: str = ""  # why it can take no work, to follow its name
    errand_fault: str = ""  # why its errand has failed
    unconfirmed: bool = False  # it waits at a stop for a person
    docked: bool = False
    charging: bool = False
