"""The task book behind its journal: nothing gets out that has not been stored."""

import math
import sqlite3
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from fairx_allocation.dispatch.book import Book, Step, Timing
from fairx_allocation.dispatch.messages import Assignment, Phase
from fairx_allocation.dispatch.records import Record, Status
from fairx_allocation.dispatch.tasks import other_content
from fairx_allocation.explain.explanation import Explanation
from fairx_allocation.journal.narrator import Narrator
from fairx_allocation.journal.store import Journal
from fairx_allocation.model.checks import InputError
from fairx_allocation.model.scenario import Scenario
from fairx_allocation.model.task import Task, dependency_faults
from fairx_allocation.policy.catalog import network_of
from fairx_allocation.policy.situation import Policy

RECENT = 50  # decisions of a robot over which its clarity is averaged


class Allocator:
    def __init__(
        self, scenario: Scenario, policy: Policy, journal: Journal, timing: Timing
    ) -> None:
        self.journal = journal
        self.narrator = Narrator(journal, network_of(policy), RECENT)
        self.book = Book(scenario.site, policy, journal.saved, timing)
        for robot in scenario.robots:  # a map's roadmap is built now, not while robots wait
            scenario.site.floor.prepare(robot.radius)
        self.fault = ""  # why the journal cannot be written
        known = self.book.tasks.all
        for task in scenario.tasks:
            if task.id in known and known[task.id].task != task:
                raise InputError(
                    f"the journal has another task named {task.id!r} than the scenario"
                )
        fresh = (task for task in scenario.tasks if task.id not in known)
        self.unreleased = deque(sorted(fresh, key=lambda task: (task.release, task.id)))
        self._scheduled = {task.id: task for task in self.unreleased}
        self._unsaved: dict[str, Record] = {}

    @property
    def wake_at(self) -> float:
        release = self.unreleased[0].release if self.unreleased else math.inf
        return min(release, self.book.wake_at)

    @property
    def settled(self) -> bool:
        """Return whether no task can progress without a new robot or an operator."""
        book = self.book
        return not (
            self.unreleased
            or book.planner.hopeful
            or any(record.status is not Status.STRANDED for record in book.tasks.held.values())
            or any(member.report.phase != Phase.IDLE for member in book.present)
        )

    def submit(self, tasks: Sequence[Task], now: float) -> list[bool | InputError]:
        """Return for each task whether it is new, or why it is refused.

        Acknowledge them only after a `step` that leaves no `fault`.
        """
        refused: dict[str, InputError] = {}
        first: dict[str, Task] = {}
        for task in tasks:
            known = self.book.tasks.all.get(task.id)
            if task != first.setdefault(task.id, task) or (known and known.task != task):
                refused[task.id] = other_content(task)
            elif task.id in self._scheduled:
                refused[task.id] = InputError(f"the scenario has a task {task.id!r} still to come")
            try:
                task.check_on(self.book.site.floor)
            except InputError as error:
                refused[task.id] = error
        followed = {earlier for task in tasks for earlier in task.after}
        ids = {key for key in followed if key in self.book.tasks.all or key in self._scheduled}
        faults = dependency_faults(tasks, ids, refused)
        results: list[bool | InputError] = []
        for task in tasks:
            try:
                if task.id in faults:
                    raise faults[task.id]
                results.append(self.book.submit(task, now, now))
            except InputError as error:
                results.append(error)
        return results

    def step(self, now: float) -> Step:
        """Return what may be published: nothing, for as long as the journal fails."""
        # A simulation's clock stands at zero until all robots have joined: none gets a head start.
        while now > 0 and self.unreleased and self.unreleased[0].release <= now:
            self.book.submit(self._scheduled.pop(self.unreleased.popleft().id), 0.0, now)
        step = self.book.step(now)
        self.narrator.note(self.book, step, now)
        self._unsaved |= {record.task.id: record for record in step.changed}
        if self._unsaved:
            try:
                self.journal.write(self._unsaved.values(), self.book.ledger, now)
            except sqlite3.Error as error:
                self.fault = f"the journal cannot be written: {error}"
                return Step([], [], [])
        changed, self._unsaved, self.fault = list(self._unsaved.values()), {}, ""
        return replace(step, changed=changed)

    def renewals(self, now: float) -> list[Assignment]:
        """Return every robot's assignment again; call it straight after `step`."""
        return [] if self.fault else self.book.assignments(now, repeat=True)

    def explanations(self, seconds: float = math.inf) -> list[Explanation]:
        """Explain for about that long; call it once the assignments are on their way."""
        if self._unsaved:
            return []
        try:
            return self.narrator.tell(seconds)
        except sqlite3.Error as error:
            self.fault = f"the journal cannot be written: {error}"
            return []
