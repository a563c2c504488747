"""Answers `fairx explain` from a journal, whether its fleet still runs or not."""

import math
from collections.abc import Callable
from dataclasses import replace

from fairx_allocation.dispatch.records import Record, Status
from fairx_allocation.dispatch.review import Choice, Review
from fairx_allocation.explain.answers import ASSIGNMENT, Explanation, Question
from fairx_allocation.explain.explanation import explain, explain_waiting
from fairx_allocation.journal.reader import Reader, Stored
from fairx_allocation.journal.snapshot import unpack
from fairx_allocation.model.checks import InputError
from fairx_allocation.model.site import Site
from fairx_allocation.model.task import Task
from fairx_allocation.policy.network import Network, parse_network
from fairx_allocation.policy.rules import Bar, bars
from fairx_allocation.policy.scored import ScoredPolicy


def answer(
    journal: Reader, question: Question, now: float, site: Callable[[], Site]
) -> tuple[Record | None, Explanation | None]:
    """`site` is called only if the decision has to be made again."""
    record = journal.record(question.name)
    stored = journal.explanation(record) if record else journal.activity(question.name, question.at)
    if not (record or stored):
        robot = "" if question.at == math.inf else f" at {question.at:g} s"
        raise InputError(f"there is no task {question.name!r}, and no robot of that name{robot}")
    if not question.instead_of:
        if record and record.status is Status.WAITING:
            return record, explain_waiting(record, now)
        return record, stored.explanation if stored else None
    if stored and stored.explanation.kind == ASSIGNMENT:
        return record, compare(journal, stored, question.instead_of, site())
    why = f": {record.reason}" if record and record.reason else ""
    raise InputError(f"{question.name} has no assignment to compare with{why}")


def compare(journal: Reader, stored: Stored, rival: str, site: Site) -> Explanation:
    first = stored.explanation
    if rival in first.excluded:
        text = f"{first.robot} takes {first.task}. {rival} is barred: {first.excluded[rival]}."
        return replace(first, text=text, margin=0.0, reasons={})
    if stored.decision is None:
        raise InputError(f"its policy keeps no scores to compare {rival} by. {first.text}")
    review, network = decide_again(journal, stored.decision, site)
    column = [task.id for task in review.situation.backlog.tasks].index(first.task)
    row = [robot.name for robot in review.situation.fleet.robots].index(first.robot)
    choice = Choice(review, row, column, first.attempt)
    same = review.decision.assigned.get(column) == row
    if not (same and math.isclose(explain(choice, network).margin, first.margin, abs_tol=1e-6)):
        raise InputError(
            "that decision no longer comes out the same: the site or fairx has changed"
        )
    return explain(choice, network, rival)


def decide_again(journal: Reader, number: int, site: Site) -> tuple[Review, Network | None]:
    """Make a journalled decision anew, with the weights and the objective that it had."""

    def task(task_id: str) -> Task:
        if (record := journal.record(task_id)) is None:
            raise InputError("that decision is too old to be made again")
        return record.task

    if (kept := journal.decision(number)) is None:
        raise InputError("that decision is too old to be made again")
    packed, weights = kept
    situation = unpack(packed, site, task)
    network = parse_network(weights) if weights else None
    table = bars(situation)
    decision = ScoredPolicy(network).decide(situation, table == Bar.NONE)
    return Review(situation, table, decision), network
