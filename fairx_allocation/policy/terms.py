"""The explicit terms of a score, in seconds of waiting; higher is better."""

from typing import NamedTuple

import numpy as np

from fairx_allocation.model.floor import Array
from fairx_allocation.policy.options import Conditions, Quantity, TaskOption
from fairx_allocation.policy.situation import NONE, Mask, Situation, Tables
from fairx_allocation.policy.tuning import Tuning

TERMS = ("fairness", "wait", "travel", "workload", "age", "reward", "hysteresis")


def asking_price(now: Conditions, tuning: Tuning) -> float:
    """The controller's price moves slowly, so a surcharge guards the threshold meanwhile."""
    return now.price * (1 + tuning.surcharge * max(now.strain, 0.0) ** 2)


def explicit_terms(option: TaskOption, now: Conditions, tuning: Tuning) -> tuple[Quantity, ...]:
    """Return the `TERMS`."""
    weights, trip = now.weights, now.trip
    pressure = now.load**4  # a robot's time is worth little until nearly all are needed
    occupied = option.travel + option.service
    # An under-served robot is steered to short jobs, never paid for a long way round.
    missed = np.minimum(tuning.turnover * pressure / (trip + now.service) * occupied, 1.0)
    stake = max(weights.wait + tuning.reward_price * weights.reward, weights.travel)
    return (
        -asking_price(now, tuning) * stake * trip * option.standing * (option.portion - missed),
        -weights.wait * option.start_in,
        -weights.travel / now.pace * option.metres,
        -weights.wait * tuning.occupancy * pressure * occupied,
        weights.age * np.maximum(-option.ready_in, 0.0),
        weights.reward * trip * option.reward,
        tuning.hysteresis * trip * option.held,
    )


def leave_in(option: TaskOption, now: Conditions, tuning: Tuning) -> Quantity:
    """Return the seconds until the robot should set off; zero if it should now."""
    seconds = option.ready_in - option.travel - tuning.lead * now.trip
    # For a robot that drives that way anyhow, ever shorter waits would follow without end.
    return seconds * (seconds > 0.01 * now.trip)


def horizon(ready_in: Quantity, now: Conditions, tuning: Tuning) -> Quantity:
    """A busy robot is worth waiting for if it is free soon, or before the task is ready."""
    return np.maximum(ready_in, 0.0) + tuning.look_ahead * now.trip


def lateness(situation: Situation, pairs: Tables, allowed: Mask) -> Array:
    due_in, trip = situation.backlog.due_in[pairs.columns], situation.trip
    late = np.where(allowed, np.maximum(pairs.start_in + pairs.service - due_in, 0), np.inf)
    # Lateness that no robot can avoid must not push the task behind all others.
    avoidable = late - pairs.least_by_task(late)
    pressing = np.clip(2 - (due_in - pairs.service) / trip, 0, 2)
    return situation.site.objective.lateness * (pressing * trip / 2 - avoidable)


def limits_passed(ready_in: Array, age_limit: float) -> Array:
    return np.maximum(-ready_in, 0) // age_limit


class Precedence(NamedTuple):
    """Ranks [tasks] that settle who gets a free robot before any score does."""

    ranks: dict[str, Array]  # by rule, for those that tell the tasks apart
    urgency: Array  # their sum


def precedence(situation: Situation, servable: Mask) -> Precedence:
    backlog = situation.backlog
    overdue = limits_passed(backlog.ready_in, situation.site.objective.age_limit)
    held = situation.fleet.holding[situation.fleet.holding != NONE]
    overdue[held] += overdue[held] > 0  # or the next task to pass the limit could take its robot
    priority = np.array([task.priority for task in backlog.tasks])
    ranks = {}
    for name, levels in (("priority", priority), ("age_limit", overdue)):
        if levels[servable].min() != levels[servable].max():
            ranks[name] = np.searchsorted(np.unique(levels[servable]), levels).astype(float)
    if len(ranks) == 2:
        ranks["age_limit"] *= ranks["priority"].max() + 1
    return Precedence(ranks, sum(ranks.values(), np.zeros(len(servable))))
