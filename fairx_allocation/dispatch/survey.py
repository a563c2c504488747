"""Turns the book's robots and records into the tables that a policy reads."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fairx_allocation.dispatch.messages import Order, Phase
from fairx_allocation.dispatch.records import Record
from fairx_allocation.dispatch.roster import Member
from fairx_allocation.dispatch.tasks import Tasks
from fairx_allocation.model.floor import Array, Floor, Pose, points
from fairx_allocation.model.robot import Robot
from fairx_allocation.policy import neighbors
from fairx_allocation.policy.energy import energy_for
from fairx_allocation.policy.ledger import Balance
from fairx_allocation.policy.situation import NONE, Backlog, Fleet

# Maps robots, their features and the time to what `Fleet.heard` returns.
Hearing = Callable[[Sequence[Robot], Array, float], Array]


def survey_backlog(records: Sequence[Record], tasks: Tasks, now: float) -> Backlog:
    ready_in = np.array([tasks.startable_from(one) for one in records], dtype=float) - now
    due_in = np.array([record.due for record in records], dtype=float) - now
    shunned = [record.shunned for record in records]
    return Backlog([record.task for record in records], ready_in, due_in, shunned)


def survey_fleet(
    members: Sequence[Member],
    held: Mapping[str, Record],
    backlog: Backlog,
    balance: Balance,
    floor: Floor,
    now: float,
    hearing: Hearing | None,
) -> Fleet:
    """A simulation's `hearing` stands in for the neighbours in the robots' reports."""
    columns = {task.id: column for column, task in enumerate(backlog.tasks)}
    outlooks = [outlook(one, held.get(one.robot.name), columns, floor, now) for one in members]
    origins, free_in, busy, holding, energy, told = zip(*outlooks, strict=True)
    robots, features = [member.robot for member in members], neighbors.as_table(told)

    def listen() -> Array:
        if hearing:
            return hearing(robots, features, now)
        return neighbors.in_slots(
            [[one.aged(now - m.heard_at) for one in m.report.neighbors] for m in members]
        )

    return Fleet(
        robots=robots,
        origin=points(origins),
        free_in=np.array(free_in, dtype=float),
        busy=np.array(busy),
        holding=np.array(holding),
        parked=np.array([member.parked for member in members]),
        share=balance.share,
        standing=balance.standing,
        energy=np.array(energy),
        drain=np.array([member.drain if member.robot.battery else 1.0 for member in members]),
        resting=np.array([member.resting for member in members]),
        docked=np.array([member.charger != NONE for member in members]),
        features=features,
        listen=listen,
    )


class Outlook(NamedTuple):
    """One robot's entries in the `Fleet` columns that take working out."""

    origin: Pose
    free_in: float
    busy: bool
    holding: int
    energy: float
    features: neighbors.Features


def outlook(
    member: Member, record: Record | None, columns: Mapping[str, int], floor: Floor, now: float
) -> Outlook:
    told, off_for = member.report.features, max(0.0, member.robot.on_duty - now)
    left = max(off_for, told.free_in - (now - member.heard_at))
    holding = columns.get(record.task.id, NONE) if record else NONE
    if record and holding == NONE:
        origin, busy = record.task.end, True
        reported = member.report.ticket == record.ticket
        free_in = left if reported else time_to_finish(member, record, floor, now)
    else:
        origin, free_in, busy = member.position(floor, now), off_for, off_for > 0
    features = neighbors.Features(told.name, told.x, told.y, left, member.robot.speed)
    return Outlook(
        origin, free_in, busy, holding, spare_energy(member, free_in - off_for), features
    )


def spare_energy(member: Member, busy_for: float) -> float:
    """Return the watt-hours above the reserve once it is free, had it to drive until then."""
    robot = member.robot
    if member.report.charge is None or not robot.battery:
        return math.inf
    spent = member.drain * energy_for(robot, busy_for, busy_for)
    return (member.report.charge - robot.reserve) * robot.battery - spent


def way_ahead(member: Member, order: Order, floor: Floor, now: float) -> tuple[float, float]:
    """Return the metres to an order's first stop or goal, and from there to its drop."""
    floor, task, report = floor.for_radius(member.robot.radius), order.task, member.report
    goal = task.at if task else order.goal
    if goal is None:
        return 0.0, 0.0
    if task and report.ticket == order.ticket and report.phase >= Phase.CARRYING:
        way = 0.0, floor.distance(member.position(floor, now), task.end)
    else:
        way = floor.distance(member.position(floor, now), goal), task.carry(floor) if task else 0.0
    return way if sum(way) < np.inf else (0.0, 0.0)


def time_to_finish(member: Member, record: Record, floor: Floor, now: float) -> float:
    """Estimate for a robot that has not yet reported on the task that it was given."""
    task, speed = record.task, member.robot.speed
    approach, carry = way_ahead(member, Order(task, record.attempt), floor, now)
    return max(approach / speed, record.ready - now) + task.work + carry / speed
