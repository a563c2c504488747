"""The allocator's state as messages for people and tools."""

import math
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

import fairx_allocation.msg as msg
from fairx_allocation.dispatch.records import Record, Status
from fairx_allocation.explain.clarity import Clarity
from fairx_allocation.explain.condition import activity, misplaced, unfairness, warning
from fairx_allocation.journal.allocator import Allocator
from fairx_allocation.ros import convert

LISTED_TASKS = 50


def task_status(record: Record) -> Any:
    return msg.TaskStatus(
        task=convert.task_to_msg(record.task),
        status=record.status.value,
        reason=record.reason,
        robot=record.robot,
        attempt=record.attempt,
        release=float(record.release),
        ready=float(record.ready),
        start=math.nan if record.start is None else record.start,
        end=math.nan if record.end is None else record.end,
    )


def fairness(allocator: Allocator) -> Any:
    book, means = allocator.book, allocator.narrator.tally.means
    robots = [member.robot for member in book.present]
    clarities = [means.get(robot.name, Clarity()) for robot in robots]
    return msg.Fairness(
        measure=book.site.fairness.measure,
        jain=book.ledger.jain(robots),
        threshold=book.site.fairness.threshold,
        price=book.ledger.price if book.site.fairness.threshold else 0.0,
        robots=[robot.name for robot in robots],
        shares=book.ledger.balance(robots).share.tolist(),
        **{name: [getattr(one, name) for one in clarities] for name in Clarity._fields},
    )


def fill_status(response: Any, allocator: Allocator, now: float, brief: bool) -> None:
    book = allocator.book
    response.time, response.settled, response.fault = now, allocator.settled, allocator.fault
    response.fairness = fairness(allocator)
    response.robots = [
        msg.RobotStatus(
            robot=name,
            pose=convert.place_to_msg(member.report.pose),
            activity=activity(book, member, now),
            trouble=member.away,
            warning=warning(member),
            misplaced="" if brief else misplaced(book, member),
            odometer=member.report.odometer,
            charge=[] if member.report.charge is None else [member.report.charge],
            neighbors=[one.name for one in member.report.neighbors],
        )
        for name, member in book.members.items()
    ]
    listed = sorted(book.tasks.open.values(), key=lambda one: one.status is not Status.STRANDED)
    response.open_tasks = [task_status(record) for record in listed[:LISTED_TASKS]]
    response.absent = [name for name in allocator.expected if name not in book.members]
    counts = allocator.journal.counts()
    response.statuses = [status.value for status in Status]
    response.counts = [counts.get(status.value, 0) for status in Status]


def diagnostics(allocator: Allocator, shares: Any, epsilon: float) -> list[Any]:
    book = allocator.book
    stranded = [r.task.id for r in book.tasks.held.values() if r.status is Status.STRANDED]
    problems = (
        (name, problem)
        for name, one in book.members.items()
        for problem in (one.away, warning(one))
    )
    troubles = [f"{name} {problem}" for name, problem in problems if problem]
    unfair = unfairness(book, dict(zip(shares.robots, shares.shares, strict=True)), shares.jain)
    rated = zip(shares.robots, shares.explainability, shares.effective_reasons, strict=True)
    unclear = [
        f"{name} (E {one:.2f}, {count:.1f} reasons)" for name, one, count in rated if one < epsilon
    ]
    deaf = [
        f"{member.robot.name} hears nothing from {', '.join(member.report.silent)}"
        for member in book.present
        if member.report.silent
    ]
    warn = DiagnosticStatus.WARN
    checks = (
        ("journal", DiagnosticStatus.ERROR, allocator.fault, {"epoch": book.epoch}),
        ("robots", warn, "; ".join(troubles), {"present": len(book.present)}),
        (
            "tasks",
            warn,
            stranded and f"stranded: {', '.join(stranded)}",
            {"open": len(book.tasks.open)},
        ),
        ("fairness", warn, unfair, {"jain": shares.jain, "price": shares.price}),
        (
            "explainability",
            warn,
            unclear and f"under {epsilon:g}: {', '.join(unclear)}",
            allocator.narrator.tally.figures(),
        ),
        (
            "neighbors",
            warn,
            "; ".join(deaf),
            {"heard": sum(len(one.report.neighbors) for one in book.present)},
        ),
    )
    return [
        DiagnosticStatus(
            name=f"fairx_allocation: {name}",
            level=level if problem else DiagnosticStatus.OK,
            message=problem or "ok",
            values=[KeyValue(key=key, value=f"{value:g}") for key, value in values.items()],
        )
        for name, level, problem, values in checks
    ]
