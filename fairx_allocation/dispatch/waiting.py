"""Why a task has no robot after a decision."""

from collections import Counter
from collections.abc import Iterator, Sequence

from fairx_allocation.dispatch.records import Record, Status
from fairx_allocation.dispatch.roster import Member
from fairx_allocation.policy.rules import Bar, Bars, why_nobody
from fairx_allocation.policy.situation import NONE, Decision, Situation


def why_no_robot(everyone: Sequence[Member]) -> str:
    causes = Counter(member.away or "is off duty or stranded" for member in everyone)
    counted = (f"{cause.removeprefix('is ')} ({count})" for cause, count in causes.most_common(2))
    return "; ".join(["no robot is available", *counted])


def reasons_to_wait(
    situation: Situation, table: Bars, decision: Decision, records: Sequence[Record]
) -> Iterator[tuple[Record, bool, str]]:
    """Yield each waiting task, whether some robot could do it, and its reason."""
    fleet, allowed = situation.fleet, table == Bar.NONE
    servable = allowed.any(axis=0).tolist()
    owners = situation.routes.owners.tolist() if situation.routes else []
    idle = ~fleet.busy
    idle[[*decision.assigned.values(), *decision.reserved.values()]] = False
    passed_over, ahead = allowed[idle].any(axis=0).tolist(), situation.backlog.ready_in.tolist()
    for column, record in enumerate(records):
        if record.status is not Status.WAITING:
            continue
        if not servable[column]:
            reason = why_nobody(situation, table, column)
        elif (row := decision.reserved.get(column)) is not None:
            robot = fleet.robots[row]
            occupied = fleet.busy[row] and fleet.free_in[row] >= ahead[column]
            when = "it is free" if occupied else "its start draws near"
            when = "its shift begins" if robot.on_duty > situation.now else when
            reason = f"{robot.name} is to take it when {when}"
        elif owners and owners[column] != NONE:
            reason = f"it is on the route of {fleet.robots[owners[column]].name}"
        elif ahead[column] > 0:
            reason = "its earliest start is still ahead"
        elif passed_over[column]:
            reason = "the policy holds it back from the idle robots that could do it"
        else:
            reason = "every robot that could do it has other work or is not yet on duty"
        yield record, servable[column], reason
