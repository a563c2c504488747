"""The explanation of one assignment."""

from dataclasses import dataclass, field

from fairx_allocation.dispatch.planner import Choice
from fairx_allocation.explain import margin, wording
from fairx_allocation.policy.network import Network
from fairx_allocation.policy.rules import why_barred


@dataclass(frozen=True)
class Explanation:
    """The reasons and the remainder add up to the margin, all in seconds of waiting."""

    task: str
    attempt: int
    robot: str
    time: float
    text: str
    excluded: dict[str, str] = field(default_factory=dict)
    margin: float = 0.0
    reasons: dict[str, float] = field(default_factory=dict)
    remainder: float = 0.0  # what LRP's stabiliser absorbs, and parts too small to list


def explain(choice: Choice, network: Network | None) -> Explanation:
    situation, table, decision, row, column, attempt = choice
    robots, task = situation.fleet.robots, situation.backlog.tasks[column]
    head = (task.id, attempt, robots[row].name, situation.now)
    excluded = {
        robots[other].name: why_barred(situation, bar, other, column)
        for other, bar in enumerate(table[:, column].tolist())
        if bar
    }
    if len(excluded) == len(robots) - 1:
        why = "it is the only robot that can" if excluded else "it is the only robot available"
    else:
        why = ""
    if decision.scores is None:
        why = why or decision.rule or "the policy chose it and gave no reason"
        return Explanation(*head, f"{robots[row].name} takes {task.id}: {why}.", excluded)
    difference = margin.contrast(decision.scores, row, column)
    total = difference.gain(decision.scores.total)
    reasons = margin.reasons(decision.scores, difference, network, situation.trip)
    if why and not difference.otherwise:
        text = f"{robots[row].name} takes {task.id}: {why}."
    else:
        text = wording.sentence(choice, difference, total, reasons)
    return Explanation(*head, text, excluded, total, reasons, total - sum(reasons.values()))
