"""Works out, from a situation, the quantities that its options are scored from."""

from collections.abc import Sequence

import numpy as np

from fairx_allocation.model.floor import Array
from fairx_allocation.policy import observation
from fairx_allocation.policy.fairness import portions, strain
from fairx_allocation.policy.neighbors import cover
from fairx_allocation.policy.options import (
    Conditions,
    Quantity,
    Surroundings,
    TaskOption,
    Weights,
    closeness,
    reach,
)
from fairx_allocation.policy.situation import Mask, Situation
from fairx_allocation.policy.terms import horizon
from fairx_allocation.policy.tuning import TUNING


def conditions(situation: Situation) -> Conditions:
    fleet, site, on_duty = situation.fleet, situation.site, situation.on_duty
    count, objective = int(on_duty.sum()), site.objective
    soon = situation.backlog.ready_in < situation.trip
    return Conditions(
        weights=Weights(objective.wait, objective.travel, objective.age, objective.reward),
        pace=situation.pace,
        trip=situation.trip,
        service=situation.typical_service,
        carry=situation.history.typical[1],
        difficulty=situation.history.typical[3],
        capability=float(fleet.capability.mean()),
        on_duty=count,
        load=min(1.0, float((fleet.busy & on_duty).sum() + soon.sum()) / max(count, 1)),
        queue=float((soon & situation.unheld).sum()) / max(count, 1),
        price=situation.price,
        strain=strain(situation),
        parks=site.parks,
    )


def task_options(situation: Situation) -> TaskOption:
    fleet = situation.fleet
    return TaskOption(
        speed=fleet.speed[:, None],
        capability=fleet.capability[:, None],
        standing=fleet.standing[:, None],
        free_in=fleet.free_in[:, None],
        shift_left=fleet.off_duty[:, None] - situation.now,
        ready_in=situation.backlog.ready_in,
        difficulty=situation.backlog.difficulty,
        metres=situation.metres,
        carry=situation.carry,
        travel=situation.travel,
        start_in=situation.start_in,
        service=situation.service,
        reward=situation.reward,
        portion=portions(situation),
        held=fleet.holding[:, None] == np.arange(len(situation.backlog.tasks)),
    )


def on_offer(situation: Situation, now: Conditions) -> Mask:
    """Return the [robots, tasks] pairs whose robot is free soon enough."""
    return situation.fleet.free_in[:, None] <= horizon(situation.backlog.ready_in, now, TUNING)


def surroundings(situation: Situation, now: Conditions, slots: int) -> Surroundings:
    fleet, history = situation.fleet, situation.history
    floor, per_metre = situation.site.floor, 1 / (now.pace * reach(now))
    demand = closeness(per_metre * floor.distances(fleet.origin, history.pickups)) @ history.weights
    remoteness = observation.remoteness(demand, now)
    # A robot that is walled off from all demand must not make the others look central.
    counted = on_offer(situation, now).any(axis=1) & (demand > 0)
    versatility = situation.skilled_lately @ history.weights
    return Surroundings(
        demand=demand[:, None],
        remoteness=remoteness[:, None],
        fleet_remoteness=float(remoteness[counted].sum()) / max(int(counted.sum()), 1),
        cover=cover(fleet.heard[:, :slots], fleet.origin[:, None], reach(now)),
        versatility=(versatility - versatility.sum() / len(versatility))[:, None],
    )


def observe_tasks(
    situation: Situation, now: Conditions, option: TaskOption, features: Sequence[int], slots: int
) -> Array:
    """Return [robots, tasks, features], for some indices into `observation.FEATURES`."""
    columns = observation.task_inputs(option, surroundings(situation, now, slots), now)
    inputs = np.zeros((*option.metres.shape, len(features)))
    settings = observation.setting_of(option.ready_in, now)
    present = {setting: settings == setting for setting in set(settings.tolist())}
    for index, feature in enumerate(features):
        setting, column = divmod(feature, observation.TASK_WIDTH)
        if setting in present:
            np.copyto(inputs[:, :, index], columns[column], where=present[setting])
    return clipped(inputs)


def observe_parking(
    columns: tuple[Quantity, ...], shape: tuple[int, ...], features: Sequence[int]
) -> Array:
    """Return [*shape, features] from the result of `observation.parking_inputs`."""
    inputs = np.zeros((*shape, len(features)))
    for index, feature in enumerate(features):
        if feature >= observation.PARKING_START:
            inputs[..., index] = columns[feature - observation.PARKING_START]
    return clipped(inputs)


def clipped(inputs: Array) -> Array:
    return inputs.clip(-observation.LIMIT, observation.LIMIT, out=inputs)
