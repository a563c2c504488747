"""The quantities from which an option is scored.

The allocator fills these tuples with tables that broadcast to [robots, options], and the trainer's
compiled loop with single numbers. Functions of them therefore keep to arithmetic and NumPy's
elementwise functions: that is how both run the same code.
"""

from typing import Any, NamedTuple

import numpy as np

from fairx_allocation.model.site import Objective

Quantity = Any


class Weights(NamedTuple):
    """Of the site's objective."""

    wait: float
    travel: float
    age: float
    reward: float


def weights_of(objective: Objective) -> Weights:
    return Weights(*(float(getattr(objective, name)) for name in Weights._fields))


class Conditions(NamedTuple):
    """What holds for the whole fleet at one decision. Times are seconds."""

    weights: Weights
    pace: float  # the mean speed
    trip: float  # a typical empty trip: the unit that makes scores portable
    service: float  # from the start of a typical task's work to its end
    carry: float  # metres of a typical task
    difficulty: float  # of a typical task
    capability: float  # the mean
    on_duty: int
    load: float  # the share of those on duty that the present work would occupy
    queue: float  # tasks without a robot, per robot on duty
    price: float  # of fairness
    strain: float  # from -1 to 1: how far standings are spread beyond the controller's aim
    parks: bool  # whether the site has parking places


class TaskOption(NamedTuple):
    speed: Quantity
    capability: Quantity
    standing: Quantity
    free_in: Quantity
    shift_left: Quantity  # until the robot goes off duty
    ready_in: Quantity
    difficulty: Quantity
    metres: Quantity  # to the first stop
    carry: Quantity  # metres from there to the drop
    travel: Quantity
    start_in: Quantity
    service: Quantity
    reward: Quantity
    portion: Quantity  # what it adds to the robot's amount, in typical tasks
    held: Quantity  # whether the robot is on its way to it


class Surroundings(NamedTuple):
    """What only the network looks at; see `observation.py`."""

    demand: Quantity  # near the robot
    remoteness: Quantity
    fleet_remoteness: float  # the mean over the robots on offer
    cover: Quantity  # of the robot's position, by the neighbours that it hears
    versatility: Quantity  # the share of recent tasks that its skills allow, less the fleet's mean


class ParkingOption(NamedTuple):
    speed: Quantity
    standing: Quantity
    detour: Quantity  # metres more than the robot would drive anyway
    ahead: Quantity  # metres left to the place that it holds
    gain: Quantity  # seconds of waiting that recent tasks would have been spared
    doubt: Quantity  # the standard error of that
    promise: Quantity  # about what any one more robot would save there
    cover: Quantity  # of the place, by the neighbours that the robot hears


def typical_trip(between: float, service: float, pace: float) -> float:
    return max(between / pace, service / 4, 0.1)


def value_unit(conditions: Conditions) -> float:
    """Return the seconds of score that an output of 1 from the network stands for."""
    return max(conditions.weights.wait, conditions.weights.reward) * conditions.trip


def reach(conditions: Conditions) -> float:
    """Return the seconds that count as near: the larger a fleet, the smaller each robot's patch."""
    return conditions.trip * min(1.0, 2 / np.sqrt(max(conditions.on_duty, 1)))


def closeness(gap: Quantity) -> Quantity:
    """Fall from 1 to 0 much as exp(-gap) does, but with a longer tail and at less cost."""
    root = 1 / (1 + 0.25 * gap)
    return (root * root) * (root * root)
