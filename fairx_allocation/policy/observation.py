"""The network's inputs for one option of one robot.

All are relative to the fleet and its typical trip, and zero means absent or neutral. Staying is
the option whose inputs are all zero.
"""

import numpy as np

from fairx_allocation.policy.options import (
    Conditions,
    ParkingOption,
    Quantity,
    Surroundings,
    TaskOption,
    closeness,
    reach,
)

# The input, and what it is about in an explanation.
TASK_INPUTS = {
    "approach": "the way to the task",
    "busy_for": "the time until it is free",
    "busy_and_remote": "being busy far from demand",
    "under_way": "being on its way already",
    "timing": "how it meets the task's time",
    "slack": "its time to spare",
    "job_length": "the length of the job",
    "job_under_queue": "the time that it is tied up while tasks queue",
    "speed": "its speed",
    "speed_for_job": "how its speed suits the job",
    "capability": "its capability",
    "capability_for_job": "how its capability suits the job",
    "standing": "its share so far",
    "strained_standing": "its share while fairness is strained",
    "rare_skills": "the skills that stay free",
    "shift_ending": "the time left of its shift",
    "remoteness": "how far from demand it stands",
    "demand_left": "the demand where it sets off",
    "neighbor_cover": "how neighbours cover the place that it leaves",
}
PARKING_INPUTS = {
    "move": "moving at all",
    "detour": "the way there",
    "detour_under_load": "the way there at this load",
    "change_of_course": "changing course",
    "gain": "the waiting saved",
    "doubt": "how unsure that saving is",
    "promise": "the demand there",
    "speed": "its speed",
    "standing": "its share so far",
    "neighbor_cover": "how neighbours cover that place",
}
# What a task is worth depends on whether idle robots can be moved, on whether it can start
# yet, and on the objective. Each such setting has its own copy of the inputs; the others are zero.
SETTINGS = ("", "with_parking.", "ahead.", "for_reward.")
FEATURES = (
    *(setting + name for setting in SETTINGS for name in TASK_INPUTS),
    *(f"parking.{name}" for name in PARKING_INPUTS),
)
TASK_WIDTH = len(TASK_INPUTS)
PARKING_START = len(SETTINGS) * TASK_WIDTH
PARKING_STAKE = 0.1  # parking gains are this much smaller than the differences between tasks
QUEUE_SCALE = 3  # of `job_under_queue`
LIMIT = 3.0


def topic(feature: str) -> str:
    setting, _, name = feature.rpartition(".")
    return (PARKING_INPUTS if setting == "parking" else TASK_INPUTS)[name]


def setting_of(ready_in: Quantity, now: Conditions) -> Quantity:
    """Return the index into `SETTINGS`."""
    return np.maximum(
        2 * (ready_in > 0), 3 if now.weights.reward > now.weights.wait else int(now.parks)
    )


def task_inputs(option: TaskOption, around: Surroundings, now: Conditions) -> tuple[Quantity, ...]:
    """Return the `TASK_INPUTS`, before they are clipped to the `LIMIT`."""
    per_trip, speed = 1 / now.trip, option.speed / now.pace - 1
    capability = 0.4 * (option.capability - now.capability)
    early = option.ready_in - option.free_in - option.travel
    ahead = option.ready_in > 0
    shift_left = np.maximum(option.shift_left - option.start_in, 0.0)
    return (
        per_trip * option.travel,
        per_trip * option.free_in,
        4 * per_trip * option.free_in * around.remoteness,
        1.0 * option.held,
        # How late the robot would be or, once the task is ready, how long that has waited.
        per_trip * (np.maximum(-option.ready_in, 0.0) + ahead * np.maximum(-early, 0.0)),
        per_trip * np.maximum(early, 0.0),
        per_trip * (option.service - now.service),
        QUEUE_SCALE * now.queue * per_trip * (option.travel + option.service - now.service),
        2 * speed,
        3 * speed * per_trip / now.pace * (option.carry - now.carry),
        capability,
        0.4 * capability * (option.difficulty - now.difficulty),
        3 * option.standing,
        6 * now.strain * option.standing,
        4 * around.versatility,
        closeness(2 / (now.trip + now.service) * shift_left),
        2 * (around.remoteness - around.fleet_remoteness),
        max(now.on_duty, 4) / 5 * around.demand,
        around.cover,
    )


def parking_inputs(option: ParkingOption, now: Conditions) -> tuple[Quantity, ...]:
    """Return the `PARKING_INPUTS`, before they are clipped to the `LIMIT`."""
    per_trip = 1 / now.trip
    detour = 3 * PARKING_STAKE * per_trip / now.pace * option.detour
    return (
        PARKING_STAKE,
        detour,
        (2 * now.load - 1) * detour,
        3 * PARKING_STAKE * per_trip / now.pace * option.ahead,
        per_trip * option.gain,
        2 * per_trip * option.doubt,
        per_trip * option.promise,
        3 * PARKING_STAKE * (option.speed / now.pace - 1),
        3 * PARKING_STAKE * option.standing,
        PARKING_STAKE * option.cover,
    )


def remoteness(demand: Quantity, now: Conditions) -> Quantity:
    """Turn the `closeness` of demand back into a distance in trips: a soft minimum."""
    return 4 * reach(now) / now.trip * (1 / np.sqrt(np.sqrt(np.maximum(demand, 1e-9))) - 1)
