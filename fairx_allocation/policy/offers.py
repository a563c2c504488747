"""Works out, from a situation, the quantities that its options are scored from."""

from collections.abc import Sequence

import numpy as np

from fairx_allocation.model.floor import Array
from fairx_allocation.policy import observation
from fairx_allocation.policy.fairness import portions, strain
from fairx_allocation.policy.neighbors import covers
from fairx_allocation.policy.options import (
    Conditions,
    Quantity,
    Surroundings,
    TaskOption,
    closeness,
    reach,
    weights_of,
)
from fairx_allocation.policy.situation import Mask, Situation, Tables
from fairx_allocation.policy.terms import horizon
from fairx_allocation.policy.tuning import TUNING


def conditions(situation: Situation) -> Conditions:
    fleet, site, on_duty = situation.fleet, situation.site, situation.on_duty
    count = situation.crowd
    soon = situation.backlog.ready_in < situation.trip
    engaged = (fleet.busy & on_duty).sum() + situation.elsewhere[1]
    return Conditions(
        weights=weights_of(site.objective),
        pace=situation.pace,
        trip=situation.trip,
        service=situation.typical_service,
        carry=situation.history.typical[1],
        difficulty=situation.history.typical[3],
        capability=float(fleet.capability.mean()),
        on_duty=count,
        load=min(1.0, float(engaged + soon.sum()) / max(count, 1)),
        queue=float((soon & situation.unheld).sum()) / max(count, 1),
        price=situation.price,
        strain=strain(situation),
        parks=site.parks,
    )


def task_options(situation: Situation, pairs: Tables) -> TaskOption:
    fleet, rows, columns = situation.fleet, pairs.rows, pairs.columns
    return TaskOption(
        speed=fleet.speed[rows],
        capability=fleet.capability[rows],
        standing=fleet.standing[rows],
        free_in=fleet.free_in[rows],
        shift_left=fleet.off_duty[rows] - situation.now,
        ready_in=situation.backlog.ready_in[columns],
        difficulty=situation.backlog.difficulty[columns],
        metres=pairs.metres,
        carry=pairs.carry,
        travel=pairs.travel,
        start_in=pairs.start_in,
        service=pairs.service,
        reward=pairs.reward,
        portion=portions(situation, pairs),
        held=fleet.holding[rows] == np.arange(len(situation.backlog.tasks))[columns],
    )


def on_offer(situation: Situation, now: Conditions, allowed: Mask) -> Mask:
    """Return the [robots, tasks] pairs whose robot is free soon enough."""
    free_in, limits = situation.fleet.free_in, horizon(situation.backlog.ready_in, now, TUNING)
    if free_in.max() <= limits.min():
        return allowed
    return allowed & (free_in[:, None] <= limits)


def surroundings(situation: Situation, now: Conditions, slots: int) -> Surroundings:
    fleet, history = situation.fleet, situation.history
    floor, per_metre = situation.site.floor, 1 / (now.pace * reach(now))
    demand = closeness(per_metre * floor.distances(fleet.origin, history.pickups)) @ history.weights
    remoteness = observation.remoteness(demand, now)
    # A robot that is walled off from all demand must not make the others look central.
    latest = horizon(situation.backlog.ready_in.max(initial=0.0), now, TUNING)
    counted = (fleet.free_in <= latest) & (demand > 0)
    versatility = situation.skilled_lately @ history.weights
    return Surroundings(
        demand=demand[:, None],
        remoteness=remoteness[:, None],
        fleet_remoteness=float(remoteness[counted].sum()) / max(int(counted.sum()), 1),
        cover=covers(fleet.heard[:, :slots], fleet.origin[:, None], reach(now)).sum(axis=2),
        versatility=(versatility - versatility.sum() / len(versatility))[:, None],
    )


def observe_tasks(
    option: TaskOption, around: Surroundings, now: Conditions, features: Sequence[int]
) -> Array:
    """Return [*pairs, features], for some indices into `observation.FEATURES`."""
    columns = observation.task_inputs(option, around, now)
    inputs = np.zeros((len(features), *option.metres.shape))
    settings = observation.setting_of(option.ready_in, now)
    low, high = int(settings.min()), int(settings.max())
    present = {low: True} if low == high else {one: settings == one for one in (low, high)}
    for index, feature in enumerate(features):
        setting, column = divmod(feature, observation.TASK_WIDTH)
        if setting in present:
            bounded = np.maximum(np.minimum(columns[column], observation.LIMIT), -observation.LIMIT)
            np.copyto(inputs[index], bounded, where=present[setting])
    return np.moveaxis(inputs, 0, -1)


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
