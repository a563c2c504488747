"""The rules in use today. None of them redirects, parks or looks at fairness."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy as np

from fairx_allocation.model.floor import points
from fairx_allocation.policy.matching import best_pairs, serving_bonus
from fairx_allocation.policy.situation import NONE, Decision, Mask, Situation


def keep_holdings(situation: Situation, allowed: Mask, rule: str) -> Decision:
    holdings = enumerate(situation.fleet.holding.tolist())
    kept = {column: row for row, column in holdings if column != NONE and allowed[row, column]}
    return Decision(assigned=kept, rule=rule)


@dataclass(frozen=True)
class IdleRule(ABC):
    """Pairs idle robots with open tasks, from `notice` seconds before these may start."""

    notice: float = 0.0

    @abstractmethod
    def decide(self, situation: Situation, allowed: Mask) -> Decision: ...

    def offer(self, situation: Situation, allowed: Mask, rule: str) -> tuple[Decision, Mask]:
        decision = keep_holdings(situation, allowed, rule)
        opens_in = situation.backlog.ready_in - self.notice
        later = opens_in > 1e-6
        decision.review_in = float(opens_in[later].min(initial=np.inf))
        offered = allowed & ~situation.fleet.busy[:, None] & ~later
        offered[list(decision.assigned.values())] = False
        offered[:, list(decision.assigned)] = False
        return decision, offered


class Nearest(IdleRule):
    def decide(self, situation: Situation, allowed: Mask) -> Decision:
        rule = "it is the idle robot that gets there first"
        decision, offered = self.offer(situation, allowed, rule)
        for column in np.argsort(situation.backlog.ready_in, kind="stable").tolist():
            if not offered.any():
                break
            if offered[:, column].any():
                travel = np.where(offered[:, column], situation.travel[:, column], np.inf)
                row = int(travel.argmin())
                decision.assigned[column] = row
                offered[row] = offered[:, column] = False
        return decision


class Matching(IdleRule):
    def decide(self, situation: Situation, allowed: Mask) -> Decision:
        rule = "this pairing of idle robots and open tasks drives least"
        decision, offered = self.offer(situation, allowed, rule)
        if offered.any():
            scores = np.where(offered, -situation.travel, -np.inf)
            for row, column in best_pairs(scores + serving_bonus(scores)):
                decision.assigned[column] = row
        return decision


@dataclass
class Auction:
    """Each task joins, for good, the queue of the robot that would finish it first."""

    busy_penalty: float = 0.0
    winners: dict[str, str] = field(default_factory=dict)  # task id to robot, in order of award

    def decide(self, situation: Situation, allowed: Mask) -> Decision:
        fleet, backlog = situation.fleet, situation.backlog
        penalty = f", with {self.busy_penalty:g} s added if busy" if self.busy_penalty else ""
        decision = Decision(rule=f"its queue bid the earliest finish{penalty}")
        rows = {robot.name: row for row, robot in enumerate(fleet.robots)}
        columns = {task.id: column for column, task in enumerate(backlog.tasks)}
        free_in, at, engaged = fleet.free_in.copy(), fleet.origin.copy(), fleet.busy.copy()

        def enqueue(row: int, column: int, start_in: float) -> None:
            (decision.reserved if engaged[row] else decision.assigned)[column] = row
            free_in[row] = start_in + situation.service[row, column]
            at[row], engaged[row] = backlog.end[column], True
            self.winners[backlog.tasks[column].id] = fleet.robots[row].name

        awarded, self.winners = self.winners, {}
        for task_id, name in awarded.items():
            if task_id in columns and name in rows and allowed[rows[name], columns[task_id]]:
                row, column = rows[name], columns[task_id]
                floor = situation.site.floor.for_radius(fleet.robots[row].radius)
                metres = floor.distances(at[row, None], backlog.at[column, None])
                arrive_in = free_in[row] + metres[0, 0] / fleet.speed[row]
                enqueue(row, column, max(arrive_in, backlog.ready_in[column]))
        for column, task in enumerate(backlog.tasks):
            if task.id in self.winners or not allowed[:, column].any():
                continue
            metres = situation.distances(at, points([task.at]))[:, 0]
            start_in = np.maximum(free_in + metres / fleet.speed, backlog.ready_in[column])
            in_shift = situation.now + start_in <= fleet.off_duty
            able = allowed[:, column] & in_shift & (metres < np.inf)
            if able.any():
                bids = start_in + situation.service[:, column] + self.busy_penalty * engaged
                row = int(np.where(able, bids, np.inf).argmin())
                enqueue(row, column, start_in[row])
        return decision
