"""Turns the book's robots and records into the tables that a policy reads."""

from collections.abc import Mapping, Sequence

import numpy as np

from fairx_allocation.dispatch.records import Record
from fairx_allocation.dispatch.roster import Member
from fairx_allocation.dispatch.tasks import Tasks
from fairx_allocation.model.floor import Array, Floor, length
from fairx_allocation.policy import neighbors
from fairx_allocation.policy.fairness import Balance
from fairx_allocation.policy.situation import NONE, Backlog, Fleet


def survey_backlog(
    records: Sequence[Record], book: Tasks, carry: Mapping[str, float], now: float
) -> Backlog:
    rows = [(book.startable_from(r) - now, r.due - now, carry[r.task.id]) for r in records]
    ready_in, due_in, metres = np.array(rows, dtype=float).reshape(-1, 3).T
    tasks = [record.task for record in records]
    return Backlog(tasks, ready_in, due_in, metres, [record.shunned for record in records])


def survey_fleet(
    members: Sequence[Member],
    held: Mapping[str, Record],
    backlog: Backlog,
    balance: Balance,
    floor: Floor,
    now: float,
    ideal_neighbors: int | None,
) -> Fleet:
    """With `ideal_neighbors`, each robot hears that many at once, whatever its report says."""
    columns = {task.id: column for column, task in enumerate(backlog.tasks)}
    rows = []
    for member in members:
        robot, told = member.robot, member.report.features
        record = held.get(robot.name)
        holding = columns.get(record.task.id, NONE) if record else NONE
        off_for = max(0.0, robot.on_duty - now)
        left = max(off_for, told.free_in - (now - member.heard_at))
        if record and holding == NONE:
            origin, busy = record.task.end, True
            free_in = left
            if member.report.ticket != record.ticket:
                free_in = time_to_finish(member, record, floor, now)
        else:
            origin, free_in, busy = member.position(floor, now), off_for, off_for > 0
        own = (origin.x, origin.y, free_in, busy, holding, member.parked)
        rows.append((*own, told.x, told.y, left, robot.speed))
    table = np.array(rows, dtype=float).reshape(-1, 10)

    def listen() -> Array:
        if ideal_neighbors is not None:
            return neighbors.nearest_in_slots(table[:, 6:], ideal_neighbors)
        return neighbors.in_slots(
            [[one.aged(now - m.heard_at) for one in m.report.neighbors] for m in members]
        )

    return Fleet(
        robots=[member.robot for member in members],
        origin=table[:, :2],
        free_in=table[:, 2],
        busy=table[:, 3].astype(bool),
        holding=table[:, 4].astype(np.intp),
        parked=table[:, 5].astype(np.intp),
        share=balance.share,
        standing=balance.standing,
        features=table[:, 6:],
        listen=listen,
    )


def time_to_finish(member: Member, record: Record, floor: Floor, now: float) -> float:
    """Estimate for a robot that has not yet reported on the task that it was given."""
    task, speed = record.task, member.robot.speed
    approach = length(floor.route(member.position(floor, now), task.at)) / speed
    return max(approach, record.ready - now) + task.work + task.carry(floor) / speed
