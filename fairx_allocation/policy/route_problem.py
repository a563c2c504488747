"""Turns a situation into the tables of the route search, and carries a search on to the next."""

import math
from typing import Any

import numpy as np

from fairx_allocation.model.floor import Array
from fairx_allocation.policy.fairness import fair_parts, portions, spread_at
from fairx_allocation.policy.ledger import Ledger
from fairx_allocation.policy.route_search import (
    FINISH,
    Plan,
    Problem,
    anneal,
    complete,
    deal,
    empty_plan,
    judge,
)
from fairx_allocation.policy.routes import FAR, Legs
from fairx_allocation.policy.situation import Indices, Mask, Situation
from fairx_allocation.policy.terms import precedence
from fairx_allocation.policy.tuning import TUNING

# The part of the spread of shares that a plan may use. Tasks still to come will add to it.
CAUTION = {True: 0.85, False: TUNING.margin}
UNFAIRNESS = 1.0  # the part of a plan's cost that a unit of spread beyond that adds
# Work is counted in places tried, of which a core tries some 130 million a second.
WORK_PER_TASK = {True: 6e6, False: 3e5}  # by whether the makespan is the objective
HASTE = (0.1, 0.25)  # how much the length of a job counts against the way to it
PATIENCE = 300  # slices in which a live search cools down, so that its result is soon of use
SLIP = 0.1  # of the time that is left: a delay that is worth a new search
MOST_WORK = 1.5e9
HEAT = {True: (7.0, 0.4), False: (4.0, 0.2)}  # first and last, in short legs


class Search:
    """Each task that has to be placed anew adds to the `debt` of work."""

    def __init__(
        self,
        situation: Situation,
        allowed: Mask,
        legs: Legs,
        back: Legs,
        home: Array,
        ledger: Ledger,
        earlier: "Search | None",
    ) -> None:
        self.problem = pose_problem(situation, allowed, legs, back, home, ledger)
        self.tasks = np.flatnonzero(allowed.any(axis=0))
        self.names = [robot.name for robot in situation.fleet.robots]
        self.ids = [task.id for task in situation.backlog.tasks]
        self.seed: int = earlier.seed if earlier else 0
        self.debt: float = earlier.debt if earlier else 0.0
        # The work that is left of this spell of annealing, and its whole:
        self.cooling: tuple[float, float] = earlier.cooling if earlier else (0.0, 0.0)
        self.best: Plan
        self.best, moved = self._inherit(earlier, earlier.best if earlier else None)
        self.current: Plan | None = None
        if earlier and earlier.current and self.debt:
            self.current = self._inherit(earlier, earlier.current)[0]
        if earlier and (joined := set(self.names) - set(earlier.names)):
            moved += len(joined) * math.ceil(len(self.tasks) / len(self.names))
        # A robot that is held up must not keep its route while others run out of work.
        left = float(self.best.totals[:, FINISH].max())
        self.ends_at: float = min(situation.now + left, earlier.ends_at if earlier else math.inf)
        if situation.now + left - self.ends_at > SLIP * (left + situation.trip):
            moved += min(len(self.tasks), 20)
        if moved:
            self.ends_at = situation.now + left
        if earlier and not self.problem.makespan:
            moved = min(moved, 8)  # they are dealt afresh anyway
        if moved:
            work = WORK_PER_TASK[self.problem.makespan] * min(1.0, len(self.tasks) / 50)
            self.debt = min(self.debt + work * moved, MOST_WORK)
            if not self.problem.makespan:
                self.cooling = (0.0, 0.0)
                self._deal_afresh()
        self.leg = situation.trip / math.sqrt(len(self.tasks))

    def orders(self) -> list[Indices]:
        best = self.best
        return [
            tasks[:length].copy() for tasks, length in zip(best.tasks, best.length, strict=True)
        ]

    def improve(self, work: float) -> None:
        if self.debt <= 0:
            return
        if self.cooling[0] <= 0:
            self.current = None
            self.cooling = (min(self.debt, work * PATIENCE),) * 2
        self.current = self.current or Plan(*(table.copy() for table in self.best))
        (left, whole), (first, last) = self.cooling, HEAT[self.problem.makespan]
        work = min(work, left)
        before, after = (
            self.leg * last * (first / last) ** (one / whole) for one in (left, left - work)
        )
        rounds = math.ceil(work / (10 * (len(self.tasks) + 3 * len(self.names) + 50)))
        self.cooling, self.debt, self.seed = (left - work, whole), self.debt - work, self.seed + 1
        plans = self.best, self.current, empty_plan(*self.best.tasks.shape)
        anneal(self.problem, plans, self.tasks, rounds, (before, after), self.seed)

    def _deal_afresh(self) -> None:
        """Putting new tasks into old routes wears them out: short jobs belong in front."""
        for haste in HASTE:
            deal(self.problem, plan := empty_plan(*self.best.tasks.shape), self.tasks, haste)
            if judge(self.problem, plan, 0.0) < judge(self.problem, self.best, 0.0):
                self.best, self.current = plan, None

    def _inherit(self, earlier: "Search | None", old: Plan | None) -> tuple[Plan, int]:
        """Return the old routes as far as they still hold, completed; and how many tasks moved."""
        allowed, plan = self.problem.allowed, empty_plan(len(self.names), len(self.tasks))
        placed, upset = np.zeros(len(self.ids), dtype=bool), 0
        if earlier and old:
            columns = {key: column for column, key in enumerate(self.ids)}
            renamed = np.array([columns.get(key, -1) for key in earlier.ids])
            rows = {name: row for row, name in enumerate(self.names)}
            for name, tasks, length in zip(earlier.names, old.tasks, old.length, strict=True):
                if (row := rows.get(name)) is not None:
                    order = renamed[tasks[:length]]
                    if length and order[0] >= 0 and (order < 0).any():  # taken out of turn
                        upset += min(int(length), 20)
                    order = order[(order >= 0) & allowed[row, order]]
                    plan.tasks[row, : len(order)], plan.length[row] = order, len(order)
                    placed[order] = True
        missing = self.tasks[~placed[self.tasks]]
        farthest_first = np.argsort(-self.problem.first[:, missing].min(axis=0), kind="stable")
        complete(self.problem, plan, missing[farthest_first])
        return plan, len(missing) + upset


def warm_up() -> None:
    table, column, index = np.zeros((1, 1)), np.zeros(1), np.zeros(1, np.intp)
    legs, plan = np.zeros((1, 1), np.float32), empty_plan(1, 1)
    problem = Problem(
        *(table == 0, table, table, table, 0.0, index, column, column, column, column, index),
        *(legs, legs, table, column, 0.0, 0.0, True, 0.0, 0.0, 0.0),
    )
    deal(problem, plan, index, 0.0)
    complete(problem, plan, index[:0].copy())
    judge(problem, plan, 0.0)
    anneal(problem, (plan, plan, plan), index, 0, (1.0, 1.0), 0)


def pose_problem(
    situation: Situation, allowed: Mask, legs: Legs, back: Legs, home: Array, ledger: Ledger
) -> Problem:
    fleet, backlog, weights = situation.fleet, situation.backlog, situation.site.objective
    makespan, planned = bool(weights.makespan), np.asarray(allowed.any(axis=0))
    ranks = precedence(situation, planned).urgency  # those that go first anyway count as due now
    service = np.minimum(situation.service, FAR)
    each = float(service[allowed].mean()) + situation.trip / 3
    horizon = max(each * int(planned.sum()) / len(fleet.robots), situation.trip)
    portion, excess = shares(situation, planned, horizon, ledger)
    scale = horizon if makespan else weights.wait * horizon * int(planned.sum()) / 2
    problem = Problem(
        allowed=allowed,
        first=np.minimum(situation.arrive_in, FAR),
        service=service,
        home=home / fleet.speed[:, None] * makespan,
        bonus=TUNING.hysteresis * situation.trip * (0.1 if makespan else 1.0),
        holding=fleet.holding,
        pace=1 / fleet.speed,
        shift=np.minimum(fleet.off_duty - situation.now, 1e12),
        ready=backlog.ready_in,
        due=np.where(ranks > ranks[planned].min(), 0.0, np.minimum(backlog.due_in, 1e12)),
        slots=legs.slots,
        legs=legs.table,
        legs_back=back.table,
        portion=portion,
        excess=excess,
        tolerated=CAUTION[makespan] * spread_at(situation.aim) if situation.aim else 1e9,
        unfairness=UNFAIRNESS * scale,
        makespan=makespan,
        wait=0.0 if makespan else float(weights.wait),
        travel=0.0 if makespan else float(weights.travel),
        lateness=float(weights.lateness),
    )
    # A table in another order would have numba compile everything again.
    fields: Any = (np.ascontiguousarray(one) if np.ndim(one) else one for one in problem)
    return Problem(*fields)


def shares(
    situation: Situation, planned: Mask, horizon: float, ledger: Ledger
) -> tuple[Array, Array]:
    """Return `Problem.portion` and `Problem.excess`."""
    robots, now = situation.fleet.robots, situation.now
    amounts, duty = ledger.columns(robots)
    had = amounts / ledger.one_task if ledger.one_task else np.zeros_like(amounts)
    ahead = np.array(
        [max(min(one.off_duty, now + horizon) - max(one.on_duty, now), 0.0) for one in robots]
    )
    portion = np.nan_to_num(portions(situation, situation))
    to_come = portion[:, planned].mean(axis=0).sum() * ahead / max(ahead.sum(), 1e-9)
    due = fair_parts(situation.fleet.groups, had + to_come, duty + ahead)
    damped = due + TUNING.patience
    return portion / damped[:, None], (had - due) / damped
