"""Why a robot has no task, and why it stays where it is or goes to park."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from fairx_allocation.dispatch.book import Book
from fairx_allocation.dispatch.review import Review
from fairx_allocation.dispatch.roster import Member
from fairx_allocation.explain import margin, wording
from fairx_allocation.explain.answers import IDLE, PARKING, Explanation
from fairx_allocation.policy.network import Network
from fairx_allocation.policy.rules import why_barred
from fairx_allocation.policy.situation import NONE, Weighed

NO_TASK, FOLLOWING = "no task is waiting", "the waiting tasks follow others that are not done"
NOT_HERE = "no waiting task is in line for it"


class Idleness:
    """Says it once for each cause, not at every decision."""

    def __init__(self) -> None:
        self._causes: dict[str, str] = {}

    def changes(self, book: Book, review: Review | None, now: float) -> list[tuple[str, str]]:
        """Return the robots whose cause is new, with it. This must be quick."""
        rows, reserved, waiting, moved = {}, {}, [], set()
        if review:
            situation, table, decision = review
            rows = {robot.name: row for row, robot in enumerate(situation.fleet.robots)}
            reserved = {row: column for column, row in decision.reserved.items()}
            waiting = [one for one in range(table.shape[1]) if one not in decision.assigned]
            moved = {name for name, row in rows.items() if row in decision.parking}
        causes = {}
        for member in book.planner.reviewed:
            if (name := member.robot.name) in book.tasks.held:
                self._causes.pop(name, None)
            else:
                causes[name] = unavailable(member, now) or (
                    passed_over(review, rows[name], reserved, waiting)
                    if review and name in rows
                    else NO_TASK
                )
        if NO_TASK in causes.values() and book.tasks.unheld:
            # A review of a neighbourhood has not seen the tasks elsewhere.
            whole = len(book.planner.reviewed) == len(book.members)
            blocked = whole and all(map(book.tasks.blocker, book.tasks.unheld.values()))
            for name in [name for name, cause in causes.items() if cause == NO_TASK]:
                before = self._causes.get(name, NO_TASK)
                causes[name] = FOLLOWING if blocked else NOT_HERE if before == NO_TASK else before
        changed = [
            (n, cause) for n, cause in causes.items() if n in moved or cause != self._causes.get(n)
        ]
        self._causes |= causes
        return changed


def unavailable(member: Member, now: float) -> str:
    robot = member.robot
    if member.away:
        return f"it {member.away}"
    if not robot.on_duty <= now <= robot.off_duty:
        return "it is off duty"
    if member.resting:
        return "it must charge first" + (
            ", and every charger is in use" if member.charger == NONE else ""
        )
    return ""


def passed_over(review: Review, row: int, reserved: dict[int, int], waiting: list[int]) -> str:
    situation, table, _ = review
    tasks = situation.backlog.tasks
    if row in reserved:
        return f"it is kept for {tasks[reserved[row]].id}, whose start is still ahead"
    if not waiting:
        return NO_TASK
    if table[row, waiting].all():
        bar = Counter(table[row, waiting].tolist()).most_common(1)[0][0]
        column = next(column for column in waiting if table[row, column] == bar)
        return f"it cannot do {tasks[column].id}: {why_barred(situation, bar, row, column)}"
    if situation.routes:
        return "the waiting tasks lie better on the routes of others"
    return "the policy keeps the waiting tasks for other robots or for later"


def explain_idle(
    name: str, cause: str, review: Review | None, now: float, network: Network | None
) -> Explanation:
    opening = f"{name} has no task: {cause}."
    found = list(rounds_with(review, name)) if review else []
    if not review or not found:
        return Explanation(IDLE, "", 0, name, now, opening)
    weighed, position, row = found[-1]
    option, moves = int(weighed.scores.total[position].argmax()), row in review.decision.parking
    if np.isinf(weighed.scores.total[position, option]):
        text = f"{opening} No other free parking place would shorten the waits to come."
        return Explanation(IDLE, "", 0, name, now, text)
    pair = [(position, option)]
    difference = margin.Contrast(pair, []) if moves else margin.Contrast([], pair)
    reasons = margin.reasons(weighed.scores, difference, network)
    text = f"{opening} {wording.parking(review.situation.site, weighed, pair[0], moves, reasons)}"
    total = difference.gain(weighed.scores.total)
    return Explanation(PARKING if moves else IDLE, "", 0, name, now, text, {}, total, reasons)


def rounds_with(review: Review, name: str) -> Iterator[tuple[Weighed, int, int]]:
    """Yield each round of parking that the robot took part in, with its position and row."""
    robots = review.situation.fleet.robots
    for weighed in review.decision.weighed:
        for position, row in enumerate(weighed.rows.tolist()):
            if robots[row].name == name:
                yield weighed, position, row
