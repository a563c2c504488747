"""What an episode keeps, and the compiler's settings."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from fairx_allocation.learning.world import ROBOT, TASK, Table
from fairx_allocation.model import task
from fairx_allocation.model.floor import Array
from fairx_allocation.policy import (
    coverage,
    fairness,
    history,
    neighbors,
    observation,
    options,
    parking,
    terms,
)
from fairx_allocation.policy.tuning import Tuning

Function = TypeVar("Function", bound=Callable[..., Any])
Row = Any  # of a `Table`, with its fields as attributes
SETTINGS = {"fastmath": True, "error_model": "numpy"}

for shared in (
    *(task.reward, history.recency, neighbors.could_arrive_in, parking.parking_terms),
    *(options.typical_trip, options.value_unit, options.reach, options.closeness),
    *(terms.asking_price, terms.explicit_terms, terms.leave_in, terms.horizon),
    *(observation.task_inputs, observation.parking_inputs),
    *(observation.setting_of, observation.remoteness),
    *(fairness.faded, fairness.standing_of, fairness.spread_at),
    *(fairness.strain_at, fairness.steered),
    *(coverage.handicap, coverage.chance_gone, coverage.tasks_while_idle),
):
    register_jitable(**SETTINGS)(shared)


def compiled(function: Function) -> Function:
    return numba.njit(nogil=True, **SETTINGS)(function)


def extended(base: np.dtype[np.void], numbers: str, wholes: str) -> np.dtype[np.void]:
    added = [(name, float) for name in numbers.split()] + [(name, int) for name in wholes.split()]
    return np.dtype([*base.descr, *added])


# A robot's x and y are where its present leg began.
AGENT = extended(
    ROBOT,
    "goal_x goal_y left_at leg driven due earned"  # kept between decisions
    " origin_x origin_y free_in end_x end_y end_in duty standing"  # as in `Fleet`
    " versatility demand remoteness cover next_x next_y next_in",
    "task granted parked busy idle wanted",
)
JOB = extended(TASK, "carry between start end", "robot redirections")


class Demand(NamedTuple):
    """The `History`: the tasks from `first` up to the newest."""

    first: int
    x: Array
    y: Array
    skills: NDArray[np.int64]
    weights: Array
    between: float
    carry: float
    work: float
    difficulty: float
    crowding: Array  # negative until parking has needed it


class Actor(NamedTuple):
    """A network with one hidden layer over all features, or none for the formula."""

    tuning: Tuning
    hidden: Array  # [features, units]
    output: Array  # [units]
    slots: int
    temperature: float  # of the softmax, in trips


class Trace(NamedTuple):
    """What learning needs of an episode; with no room, nothing is recorded."""

    steps: Table  # one for each decision
    contrasts: NDArray[np.float32]  # options that one matching has and another lacks
    filled: NDArray[np.int64]  # rows of each
    noise: Array  # [robots, tasks] of exploration


CRITIC_INPUTS = (
    "load",
    "queue",
    "size",
    "backlog",
    "idle",
    "promised",
    "nearest",
    "parks",
    "ahead",
)
STEP = np.dtype(
    [(name, float) for name in ("time", "cost", "trip", "cycle", "robots", *CRITIC_INPUTS)]
)
# The first columns of a contrast; the network's inputs follow. A step has two decisions.
DECISION, SIGN, EXPLICIT, INPUTS = range(4)
