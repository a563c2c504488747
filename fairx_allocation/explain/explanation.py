"""The explanation of an assignment, of a task's waiting, or of what a robot without one does."""

import numpy as np

from fairx_allocation.dispatch.records import Record
from fairx_allocation.dispatch.review import Choice, Review
from fairx_allocation.explain import clarity, margin, wording
from fairx_allocation.explain.answers import ASSIGNMENT, WAITING, Explanation
from fairx_allocation.explain.clarity import Clarity
from fairx_allocation.model.checks import InputError, suggestion
from fairx_allocation.policy.network import Network
from fairx_allocation.policy.rules import why_barred


def explain(choice: Choice, network: Network | None, instead_of: str = "") -> Explanation:
    """Say why the robot got the task rather than the next best one, or rather than `instead_of`."""
    (situation, table, decision), row, column, attempt = choice
    robots, task, scores = situation.fleet.robots, situation.backlog.tasks[column], decision.scores
    head = (ASSIGNMENT, task.id, attempt, robots[row].name, situation.now)
    excluded = {
        robots[other].name: why_barred(situation, int(table[other, column]), other, column)
        for other in np.flatnonzero(table[:, column]).tolist()
    }
    rival = row_of(choice.review, instead_of, row) if instead_of else None
    opening, alone = wording.takes(choice), ""
    if len(excluded) == len(robots) - 1 and not situation.elsewhere[0]:
        alone = "it is the only robot that can" if excluded else "it is the only robot available"
    if scores is None:
        why = alone or decision.rule or "the policy chose it and gave no reason"
        return Explanation(*head, f"{opening}: {why}.", excluded)
    if rival is not None:
        index = scores.at((rival, column))
        if index is None or np.isinf(scores.total[index]):
            text = wording.not_weighed(choice, rival, listed=index is not None)
            return Explanation(*head, text, excluded)
    difference = margin.contrast(decision, row, column, rival)
    total = difference.within(scores).gain(scores.total)
    reasons = margin.reasons(scores, difference, network)
    if alone and not difference.otherwise:
        text = f"{opening}: {alone}."
    else:
        text = wording.assignment(choice, difference, total, reasons)
    clear = Clarity(decisiveness=clarity.decisiveness(scores.of_robot(row), situation.trip))
    if network and (relevance := np.array(list(margin.learned(reasons).values()))).size:
        clear = Clarity(
            float(clarity.explainability(relevance, len(network.features))),
            2 ** float(clarity.entropy(relevance)),
            clear.decisiveness,
        )
    return Explanation(*head, text, excluded, total, reasons, clear)


def row_of(review: Review, name: str, chosen: int) -> int:
    names = [robot.name for robot in review.situation.fleet.robots]
    if name not in names:
        where = "near enough to take part in" if review.situation.elsewhere[0] else "available at"
        raise InputError(f"no robot {name!r} was {where} that decision{suggestion(name, names)}")
    if name == names[chosen]:
        raise InputError(f"{name} is the robot that was chosen")
    return names.index(name)


def explain_waiting(record: Record, now: float) -> Explanation:
    if (waited := now - record.ready) >= 1:
        state = f"has waited {waited:.0f} s"
    else:
        state = f"may start in {-waited:.0f} s" if waited <= -1 else "waits"
    text = f"{record.task.id} {state}: {record.reason or 'it is about to be assigned'}."
    return Explanation(WAITING, record.task.id, record.attempt, "", now, text)
