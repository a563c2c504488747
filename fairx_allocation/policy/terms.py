"""The explicit terms of a score, in seconds of waiting; higher is better."""

import numpy as np

from fairx_allocation.model.floor import Array
from fairx_allocation.policy.fairness import portions
from fairx_allocation.policy.situation import NONE, Mask, Situation
from fairx_allocation.policy.tuning import TUNING


def explicit_terms(situation: Situation) -> dict[str, Array]:
    """Return [robots, tasks] tables by name; terms that cannot matter here are left out."""
    fleet, backlog, weights = situation.fleet, situation.backlog, situation.site.objective
    pressure = situation.load**4  # a robot's time is worth little until nearly all are needed
    occupied = situation.travel + situation.service
    terms = {
        "wait": -weights.wait * situation.start_in,
        "travel": -weights.travel / situation.pace * situation.metres,
        "workload": -weights.wait * TUNING.occupancy * pressure * occupied,
        "age": np.broadcast_to(weights.age * np.maximum(-backlog.ready_in, 0), occupied.shape),
    }
    if situation.price:
        missed = (
            TUNING.turnover * pressure * occupied / (situation.trip + situation.typical_service)
        )
        charge = situation.price * situation.trip * fleet.standing[:, None]
        # An under-served robot is steered to short jobs, never paid for a long way round.
        terms["fairness"] = -charge * (portions(situation) - np.minimum(missed, 1.0))
    if weights.reward:
        terms["reward"] = weights.reward * situation.trip * situation.reward
    if np.isfinite(backlog.due_in).any():
        late = np.maximum(situation.start_in + situation.service - backlog.due_in, 0)
        # Lateness that no robot can avoid must not push the task behind all others.
        avoidable = late - late.min(axis=0)
        pressing = np.clip(2 - (backlog.due_in - situation.service) / situation.trip, 0, 2)
        terms["lateness"] = weights.lateness * (pressing * situation.trip / 2 - avoidable)
    if (rows := np.flatnonzero(fleet.holding != NONE)).size:
        terms["hysteresis"] = np.zeros_like(occupied)
        terms["hysteresis"][rows, fleet.holding[rows]] = TUNING.hysteresis * situation.trip
    return terms


def precedence(situation: Situation, servable: Mask) -> dict[str, Array]:
    """Return ranks [tasks] that settle who gets a free robot before any score does."""
    backlog = situation.backlog
    overdue = np.maximum(-backlog.ready_in, 0) // situation.site.objective.age_limit
    held = situation.fleet.holding[situation.fleet.holding != NONE]
    overdue[held] += overdue[held] > 0  # or the next task to pass the limit could take its robot
    priority = np.array([task.priority for task in backlog.tasks])
    ranks = {}
    for name, levels in (("priority", priority), ("age_limit", overdue)):
        if levels[servable].min() != levels[servable].max():
            ranks[name] = np.searchsorted(np.unique(levels[servable]), levels).astype(float)
    if len(ranks) == 2:
        ranks["age_limit"] *= ranks["priority"].max() + 1
    return ranks
