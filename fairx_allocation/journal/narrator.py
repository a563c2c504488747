"""Explains decisions after they have been carried out, and keeps the explanations."""

import math
import time
from collections import deque
from collections.abc import Callable
from copy import copy
from functools import partial

from fairx_allocation.dispatch.book import Book, Step
from fairx_allocation.dispatch.records import Status
from fairx_allocation.dispatch.review import Review
from fairx_allocation.dispatch.tasks import JUST_IN
from fairx_allocation.explain.answers import ASSIGNMENT, WAITING, Explanation
from fairx_allocation.explain.clarity import Tally
from fairx_allocation.explain.explanation import explain, explain_waiting
from fairx_allocation.explain.idleness import Idleness, explain_idle
from fairx_allocation.journal.snapshot import pack
from fairx_allocation.journal.store import Journal
from fairx_allocation.policy.network import Network


class Narrator:
    def __init__(
        self,
        journal: Journal,
        network: Network | None,
        memory: float = math.inf,
        aloud: bool = True,
    ) -> None:
        """Unless it speaks `aloud`, it skips what would not be kept."""
        self.journal, self.network, self.aloud = journal, network, aloud
        self.tally = Tally(memory)
        # What is still to be explained, each with the review to keep beside it:
        self.pending: deque[tuple[Callable[[], Explanation], Review | None]] = deque()
        self._idleness = Idleness()
        self._kept: tuple[Review | None, int | None] = None, None

    def note(self, book: Book, step: Step, now: float) -> None:
        network, review = self.network, book.planner.review
        self.pending += (
            (partial(explain, choice, network), choice.review) for choice in step.choices
        )
        for record in step.changed:
            if record.status is Status.WAITING and record.reason != JUST_IN and self.aloud:
                self.pending.append((partial(explain_waiting, copy(record), now), None))
        if step.planned:
            for name, cause in self._idleness.changes(book, review, now):
                moved = review if review and review.decision.parking else None
                self.pending.append(
                    (partial(explain_idle, name, cause, review, now, network), moved)
                )

    def tell(self, seconds: float = math.inf) -> list[Explanation]:
        """Explain until the time is up, at least once; raises `sqlite3.Error`."""
        told: list[Explanation] = []
        deadline = time.monotonic() + seconds
        if not self.pending:
            return []
        kept, self._kept = self._kept, (None, None)  # a failed transaction takes it back
        with self.journal.annotating():
            while self.pending and (not told or time.monotonic() < deadline):
                work, review = self.pending.popleft()
                told.append(explanation := work())
                if review and review is not kept[0]:
                    kept = review, self._keep(review)
                if explanation.kind != WAITING:  # that is in the task's own record
                    self.journal.add_explanation(explanation, kept[1] if review else None)
                if explanation.kind == ASSIGNMENT:
                    self.tally.add(explanation.robot, explanation.clarity)
        self._kept = kept
        return told

    def _keep(self, review: Review) -> int | None:
        if not (review.decision.scores or review.decision.weighed):
            return None
        slots = self.network.slots if self.network else 0
        return self.journal.add_decision(pack(review.situation, slots), self.network)
