"""The `fairx` and `formula` policies: score every option, then match exactly."""

from dataclasses import dataclass

import numpy as np

from fairx_allocation.model.floor import Array
from fairx_allocation.policy.matching import best_pairs, serving_bonus
from fairx_allocation.policy.network import Network
from fairx_allocation.policy.observation import observe_tasks
from fairx_allocation.policy.parking import park
from fairx_allocation.policy.situation import Decision, Mask, Scores, Situation
from fairx_allocation.policy.terms import explicit_terms, precedence
from fairx_allocation.policy.tuning import TUNING

LEARNED = "learned"


@dataclass(frozen=True)
class ScoredPolicy:
    network: Network | None = None

    def decide(self, situation: Situation, allowed: Mask) -> Decision:
        decision = self._match(situation, allowed) if allowed.any() else Decision()
        if situation.site.parking and situation.history.tasks:
            idle = ~(situation.fleet.busy | situation.fleet.docked)
            idle[[*decision.assigned.values(), *decision.reserved.values()]] = False
            if idle.any():
                decision.parking = park(situation, np.flatnonzero(idle), self.network)
        return decision

    def _match(self, situation: Situation, allowed: Mask) -> Decision:
        fleet = situation.fleet
        leave_in = situation.backlog.ready_in - situation.travel - TUNING.lead * situation.trip
        scores = self._score(situation, allowed, due=leave_in < 1e-6)
        decision = Decision(scores=scores)
        for row, column in best_pairs(scores.total):
            if fleet.busy[row]:
                decision.reserved[column] = row
            elif leave_in[row, column] < 1e-6 or fleet.holding[row] == column:
                decision.assigned[column] = row
            else:
                decision.reserved[column] = row
                decision.review_in = min(decision.review_in, float(leave_in[row, column]))
        return decision

    def _score(self, situation: Situation, allowed: Mask, due: Mask) -> Scores:
        # A busy robot is worth waiting for if it is free soon, or before the task is ready.
        horizon = np.maximum(situation.backlog.ready_in, 0) + TUNING.look_ahead * situation.trip
        offered = allowed & (situation.fleet.free_in[:, None] <= horizon)
        inputs = None
        with np.errstate(invalid="ignore"):  # unreachable pairs are infinite, and not offered
            terms = explicit_terms(situation)
            if self.network:
                inputs = observe_tasks(situation)
                terms[LEARNED] = situation.trip * self.network.value(inputs)
            total: Array = np.where(offered, sum(terms.values()), -np.inf)
        bonus = serving_bonus(total)
        terms["served"] = np.full_like(total, bonus)
        total += bonus
        for name, ranks in precedence(situation, np.asarray(allowed.any(axis=0))).items():
            terms[name] = 2 * bonus * ranks * without_delay(situation, due & offered)
            total += terms[name]
        return Scores(terms, total, inputs)


def without_delay(situation: Situation, due: Mask) -> Mask:
    """Return the pairs that count as going first: a free robot, or one that starts no later."""
    free = due & ~situation.fleet.busy[:, None]
    soonest = np.where(free, situation.start_in, np.inf).min(axis=0)
    return free | (due & (situation.start_in <= soonest))
