"""Keeps routes through a backlog: repairs them at each decision, and improves them in between."""

from typing import TYPE_CHECKING

import numpy as np

from fairx_allocation.dispatch.legs import LegTable
from fairx_allocation.policy import compiler
from fairx_allocation.policy.ledger import Ledger
from fairx_allocation.policy.routes import Routes, ways_home
from fairx_allocation.policy.situation import NONE, Mask, Situation
from fairx_allocation.policy.terms import precedence

if TYPE_CHECKING:
    from fairx_allocation.policy.route_problem import Search

# Ready tasks without a robot, for each robot, from which and down to which routes shorten waits:
BEGIN, END = 2.0, 0.5
FEWEST = 4
MOST = 3000  # tasks in one plan
MOST_PAIRS = 500_000


class Router:
    """In the `background` the owner calls `improve`; otherwise each repair does all the work."""

    def __init__(self, ledger: Ledger, background: bool) -> None:
        self.ledger, self.background = ledger, background
        self._legs = LegTable()
        self._search: Search | None = None
        self._wanted: tuple[Situation, Mask] | None = None  # while its legs are being measured

    @property
    def busy(self) -> bool:
        return bool(self._wanted or (self._search and self._search.debt > 0))

    def routes(self, situation: Situation, allowed: Mask) -> Routes | None:
        """Return nothing where the queue is too short for routes to help, or they are not ready."""
        self._wanted = None
        if not (self._helps(situation, allowed) and compiler.ready(wait=not self.background)):
            self._search = None
            return None
        from fairx_allocation.policy.route_problem import Search

        allowed = allowed & first_in_line(situation, allowed)
        planned = np.asarray(allowed.any(axis=0))
        if not self._legs.cover(situation, planned, in_parts=self.background):
            self._wanted = situation, planned
            return None
        legs, back = self._legs.of(situation.backlog)
        home = ways_home(situation)
        self._search = Search(situation, allowed, legs, back, home, self.ledger, self._search)
        if not self.background:
            self._search.improve(self._search.debt)
        return Routes(situation, self._search.orders(), legs, home)

    def improve(self, work: float) -> bool:
        """Return whether a new decision is due."""
        if self._wanted:
            if covered := self._legs.cover(*self._wanted, in_parts=True):
                self._wanted = None
            return covered
        if self._search:
            self._search.improve(work)
        return not self.busy

    def _helps(self, situation: Situation, allowed: Mask) -> bool:
        weights, robots = situation.site.objective, len(situation.fleet.robots)
        if allowed.size > MOST_PAIRS or situation.elsewhere[0]:
            return False
        if weights.makespan:
            return bool(allowed.any())
        least = max((END if self._search else BEGIN) * robots, FEWEST)
        if len(situation.backlog.tasks) < least or weights.reward or not weights.wait:
            return False
        queued = allowed.any(axis=0) & situation.unheld & (situation.backlog.ready_in <= 0)
        idle = ~situation.fleet.busy & (situation.fleet.holding == NONE)
        return bool(queued.sum() - idle.sum() >= least)


def first_in_line(situation: Situation, allowed: Mask) -> Mask:
    """Return the tasks to plan: the most urgent classes that fill the fleet, and those held."""
    servable = np.asarray(allowed.any(axis=0))
    ranks = precedence(situation, servable).urgency
    ranks[~servable] = -1
    line = np.argsort(-ranks, kind="stable")
    chosen = ranks >= max(ranks[line[min(2 * len(allowed), len(line) - 1)]], 0)
    chosen[line[MOST:]] = False
    return chosen | ~situation.unheld
