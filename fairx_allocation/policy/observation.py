"""The network's inputs for each option of each robot.

All are relative to the fleet and its typical trip, and zero means absent or neutral. Staying is
the option whose inputs are all zero.
"""

import numpy as np

from fairx_allocation.model.floor import Array
from fairx_allocation.policy.neighbors import SLOTS
from fairx_allocation.policy.situation import Indices, Situation

TASK_FEATURES = (
    *("task", "approach", "busy_for", "slack", "job_length", "speed_advantage", "reward_fit"),
    *("standing", "rare_skills", "fleet_load", "time_under_load", "demand_left", "demand_at_end"),
    "shift_ending",
)
PARKING_FEATURES = ("parking", "parking_trip", "parking_gain", "parking_standing", "parking_load")
OWN_FEATURES = (*TASK_FEATURES, *PARKING_FEATURES)
FEATURES = (
    *OWN_FEATURES,
    *(f"neighbor_{slot + 1}_covers_{place}" for slot in range(SLOTS) for place in ("start", "end")),
)
LIMIT = 3.0
PARKING_STAKE = 0.15  # parking gains are this much smaller than the differences between tasks


def observe_tasks(situation: Situation) -> Array:
    """Return [robots, tasks, features]."""
    fleet, backlog, trip = situation.fleet, situation.backlog, situation.trip
    robots = len(fleet.robots)
    versatility = situation.skilled_lately @ situation.history.weights
    excess = (situation.travel + situation.service - situation.typical_service) / trip
    demand = near_demand(situation, np.vstack([fleet.origin, backlog.end]))
    shift_left = fleet.off_duty[:, None] - situation.now - situation.start_in
    columns: tuple[Array | float, ...] = (
        1.0,
        situation.travel / trip,
        fleet.free_in[:, None] / trip,
        np.maximum(backlog.ready_in - situation.arrive_in, 0) / trip,
        (situation.service - situation.typical_service) / trip,
        2 * (fleet.speed[:, None] / situation.pace - 1),
        4 * (situation.reward - situation.reward.sum(axis=0) / robots),
        3 * fleet.standing[:, None],
        4 * (versatility - versatility.sum() / robots)[:, None],
        2 * situation.load - 1,
        situation.load**2 * excess,
        demand[:robots, None],
        demand[robots:],
        np.exp(-np.maximum(shift_left, 0) / (trip + situation.typical_service)),
    )
    inputs = np.zeros((robots, len(backlog.tasks), len(FEATURES)))
    for index, column in enumerate(columns):
        inputs[:, :, index] = column
    add_neighbors(inputs, situation, np.arange(robots), backlog.end[None])
    return inputs.clip(-LIMIT, LIMIT, out=inputs)


def observe_parking(
    situation: Situation, rows: Indices, places: Array, travel: Array, gain: Array
) -> Array:
    """Return [rows, options, features] for some robots' own few [rows, options, 2] places."""
    columns: tuple[Array | float, ...] = (
        1.0,
        travel / situation.trip,
        gain / situation.trip,
        3 * situation.fleet.standing[rows, None],
        2 * situation.load - 1,
    )
    inputs = np.zeros((*travel.shape, len(FEATURES)))
    for index, column in enumerate(columns, start=len(TASK_FEATURES)):
        inputs[:, :, index] = column
    add_neighbors(inputs, situation, rows, places)
    inputs[:, :, len(OWN_FEATURES) :] *= PARKING_STAKE
    return inputs.clip(-LIMIT, LIMIT, out=inputs)


def near_demand(situation: Situation, places: Array) -> Array:
    gaps = situation.site.floor.distances(places, situation.history.pickups)
    closeness = np.exp(gaps * (-2 / (situation.pace * situation.trip)))
    return 4 * closeness @ situation.history.weights


def add_neighbors(inputs: Array, situation: Situation, rows: Indices, ends: Array) -> None:
    """Fill in how well each neighbour covers the place left and the [rows, options, 2] ends."""
    heard = situation.fleet.heard[rows]
    x, y, free_in, speed = (heard[:, None, :, part] for part in range(4))
    for offset, places in enumerate((situation.fleet.origin[rows, None], ends)):
        seconds = free_in + np.hypot(x - places[..., :1], y - places[..., 1:]) / speed
        inputs[:, :, len(OWN_FEATURES) + offset :: 2] = np.exp(seconds * (-2 / situation.trip))
