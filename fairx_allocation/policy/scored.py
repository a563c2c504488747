"""The `fairx` and `formula` policies: score every option, then match exactly."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fairx_allocation.model.floor import Array
from fairx_allocation.policy import offers, terms
from fairx_allocation.policy.matching import best_pairs, serving_bonus
from fairx_allocation.policy.network import Network
from fairx_allocation.policy.options import Conditions, Surroundings, TaskOption, value_unit
from fairx_allocation.policy.parking import Parking
from fairx_allocation.policy.situation import Decision, Mask, Pairs, Scores, Situation, Tables
from fairx_allocation.policy.tuning import TUNING

if TYPE_CHECKING:
    from fairx_allocation.policy.shortlist import Shortlist

LEARNED, ROUTE = "learned", "route"


@dataclass(frozen=True)
class ScoredPolicy:
    network: Network | None = None
    routed: bool = True  # under a backlog it follows planned routes

    def decide(self, situation: Situation, allowed: Mask) -> Decision:
        if not situation.history.tasks:
            return Decision()
        now, decision = offers.conditions(situation), Decision()
        if allowed.any():
            decision = Scoring(situation, now, allowed, self.network).match()
        if situation.site.parks and not situation.elsewhere[0]:  # it takes the whole fleet
            idle = ~(situation.fleet.busy | situation.fleet.docked)
            idle[[*decision.assigned.values(), *decision.reserved.values()]] = False
            if idle.any():
                Parking(situation, now, decision, np.flatnonzero(idle), self.network).settle()
        return decision


class Scoring:
    def __init__(
        self, situation: Situation, now: Conditions, allowed: Mask, network: Network | None
    ) -> None:
        self.situation, self.now, self.allowed, self.network = situation, now, allowed, network
        self.ranks, self.urgency = terms.precedence(situation, np.asarray(allowed.any(axis=0)))
        self.offered = offers.on_offer(situation, now, allowed)
        if situation.routes:
            self.offered = self.offered & situation.routes.offered(self.urgency > 0)

    def match(self) -> Decision:
        situation, fleet, shortlist = self.situation, self.situation.fleet, None
        with np.errstate(invalid="ignore"):  # unreachable pairs are infinite, and not offered
            if situation.shortlisted and self.offered.any():
                shortlist = self._shortlist()
            pairs = shortlist.pairs if shortlist else situation
            option = offers.task_options(situation, pairs)
            leave_in = terms.leave_in(option, self.now, TUNING)
            scores = self.score(pairs, option, due=leave_in == 0)
        scores.shortlist = shortlist
        decision = Decision(scores=scores)
        if shortlist:
            best = shortlist.match(scores.total)
            rows, columns, waits = pairs.rows[best], pairs.columns[best], leave_in[best]
        else:
            rows, columns = np.array(best_pairs(scores.total), dtype=int).reshape(-1, 2).T
            waits = leave_in[rows, columns]
        states = rows, columns, waits, fleet.busy[rows], fleet.holding[rows] == columns
        for row, column, early, busy, held in zip(*(one.tolist() for one in states), strict=True):
            if busy:
                decision.reserved[column] = row
            elif held or not early:
                decision.assigned[column] = row
            else:
                decision.reserved[column] = row
                decision.review_in = min(decision.review_in, early)
        return decision

    def worth(self, pairs: Pairs) -> Array:
        """Return the scores of some pairs, without the terms that only put tasks in order."""
        option = offers.task_options(self.situation, pairs)
        return np.asarray(sum(self._terms(pairs, option)[0].values()))

    def score(self, pairs: Tables, option: TaskOption, due: Mask) -> Scores:
        parts, inputs = self._terms(pairs, option)
        offered = self._of(pairs, self.offered)
        total: Array = np.where(offered, sum(parts.values()), -np.inf)
        bonus = serving_bonus(total, min(self.offered.shape))
        parts["served"] = np.broadcast_to(bonus, total.shape)
        total += bonus
        for name, ranks in self.ranks.items():
            parts[name] = 2 * bonus * ranks[pairs.columns] * without_delay(pairs, due & offered)
            total += parts[name]
        return Scores(parts, total, inputs, value_unit(self.now))

    def _shortlist(self) -> "Shortlist":
        from fairx_allocation.policy.shortlist import Shortlist, bend_of, classes_of  # loads numba

        classes = classes_of(self.situation, self.offered, self.urgency)
        bend = bend_of(self.situation, self.now, self.network)
        return Shortlist(self.situation, self.offered, classes, self.worth, bend)

    def _terms(self, pairs: Tables, option: TaskOption) -> tuple[dict[str, Array], Array | None]:
        situation, now, network = self.situation, self.now, self.network
        if situation.routes:
            return {ROUTE: situation.routes.term()}, None
        parts = dict(zip(terms.TERMS, terms.explicit_terms(option, now, TUNING), strict=True))
        parts["age"] = np.broadcast_to(parts["age"], option.metres.shape)
        if np.isfinite(situation.backlog.due_in).any():
            parts["lateness"] = terms.lateness(situation, pairs, self._of(pairs, self.allowed))
        if not network:
            return parts, None
        around = self._surroundings
        if pairs is not situation:
            picked: Any = (np.take(one, pairs.rows) if np.ndim(one) else one for one in around)
            around = Surroundings(*picked)
        inputs = offers.observe_tasks(option, around, now, network.columns)
        return parts | {LEARNED: value_unit(now) * network.value(inputs)}, inputs

    @cached_property
    def _surroundings(self) -> Surroundings:
        return offers.surroundings(
            self.situation, self.now, self.network.slots if self.network else 0
        )

    def _of(self, pairs: Tables, table: Mask) -> Mask:
        return table if pairs is self.situation else table[pairs.rows, pairs.columns]


def without_delay(pairs: Tables, due: Mask) -> Mask:
    """Return the pairs that count as going first: a free robot, or one that starts no later."""
    free = due & ~pairs.fleet.busy[pairs.rows]
    soonest = pairs.least_by_task(np.where(free, pairs.start_in, np.inf))
    return free | (due & (pairs.start_in <= soonest))
