"""The task book behind its journal: nothing gets out that has not been stored."""

import math
import sqlite3
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from fairx_allocation.dispatch.book import Book, Step, Timing
from fairx_allocation.dispatch.messages import Assignment, Phase
from fairx_allocation.dispatch.records import FINAL, Record, Status
from fairx_allocation.dispatch.tasks import VERDICTS, Conflict, other_content
from fairx_allocation.explain.answers import Explanation
from fairx_allocation.journal.narrator import Narrator
from fairx_allocation.journal.reader import events_of
from fairx_allocation.journal.store import Journal
from fairx_allocation.model.checks import InputError, check_choice
from fairx_allocation.model.scenario import Scenario
from fairx_allocation.model.task import Task, dependency_faults
from fairx_allocation.policy.catalog import network_of
from fairx_allocation.policy.situation import Policy

RECENT = 50  # decisions of a robot over which its clarity is averaged
SAME_DAY = 12  # hours after which a finished task that comes again may well be new work


class Allocator:
    def __init__(
        self, scenario: Scenario, policy: Policy, journal: Journal, timing: Timing
    ) -> None:
        self.journal = journal
        self.narrator = Narrator(journal, network_of(policy), RECENT)
        self.book = Book(scenario.site, policy, journal.saved, timing)
        for robot in scenario.robots:  # a map's roadmap is built now, not while robots wait
            scenario.site.floor.prepare(robot.radius)
        self.fault = ""  # why nothing may be acknowledged or assigned
        self.expected = [robot.name for robot in scenario.robots]
        self.recall(
            [earlier for one in self.book.tasks.open.values() for earlier in one.task.after]
        )
        fresh = []
        for task in scenario.tasks:
            if (known := journal.record(task.id)) is None:
                fresh.append(task)
            elif known.task != task:
                raise InputError(
                    f"the journal has another task named {task.id!r} than the scenario"
                )
        self.unreleased = deque(sorted(fresh, key=lambda task: (task.release, task.id)))
        self._scheduled = {task.id: task for task in self.unreleased}
        self._unsaved: dict[str, Record] = {}

    @property
    def wake_at(self) -> float:
        return min(self._next_release, self.book.wake_at)

    @property
    def _next_release(self) -> float:
        """While the queue is full, a scenario's tasks wait outside it."""
        waiting = self.unreleased and self.book.tasks.room
        return self.unreleased[0].release if waiting else math.inf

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

    def recall(self, ids: Iterable[str]) -> None:
        """Bring finished tasks back from the journal, which alone keeps them for long."""
        known = self.book.tasks.all
        if unknown := [key for key in ids if key not in known]:
            known |= {record.task.id: record for record in self.journal.some(unknown)}

    def tidy(self, kept_tasks: int) -> None:
        """Bound the memory and the journal. Call it every minute or so."""
        if not self._unsaved:
            self.book.tasks.forget_finished()
            with self._noting_faults():
                self.journal.trim(kept_tasks, self.book.tasks.all)

    def command(self, name: str, command: str, now: float) -> Record:
        """Cancel, confirm or resolve a task. Call `step` before and after it."""
        check_choice("command", command, ("cancel", "confirm", *VERDICTS))
        if self.fault:
            raise InputError(self.fault)
        self.recall([name])
        if command == "confirm":
            return self.book.confirm(name)
        if command == "cancel":
            self.book.cancel(name, now)
        else:
            self.book.resolve(name, command, now)
        return self.book.tasks.get(name)

    def pause(self, robot: str, paused: bool) -> None:
        """Without a robot's name it is for all. It holds only if it leaves no `fault`."""
        if self.fault:
            return
        if robot:
            check_choice(
                "robot", robot, {*self.book.members, *self.expected, *self.book.pauses.exceptions}
            )
        with self._noting_faults():
            self.journal.write_pauses(pauses := self.book.pauses.changed(robot, paused))
            self.book.pauses = pauses

    def submit(
        self, tasks: Sequence[Task], now: float, dry_run: bool = False
    ) -> list[bool | InputError]:
        """Return for each task whether it is new, or why it is refused.

        Acknowledge them only after a `step` that leaves no `fault`.
        """
        if complaint := self.book.rivalry.complaint(now):
            return [InputError(complaint)] * len(tasks)
        self.recall([key for task in tasks for key in (task.id, *task.after)])
        refused: dict[str, InputError] = {}
        first: dict[str, Task] = {}
        for task in tasks:
            try:
                self._check(task, first.setdefault(task.id, task), now)
            except InputError as error:
                refused[task.id] = error
        followed = {earlier for task in tasks for earlier in task.after}
        ids = {key for key in followed if key in self.book.tasks.all or key in self._scheduled}
        faults = dependency_faults(tasks, ids, refused)
        results: list[bool | InputError] = []
        unseen: set[str] = set()
        for task in tasks:
            try:
                if task.id in faults:
                    raise faults[task.id]
                if not dry_run:
                    results.append(self.book.submit(task, now, now))
                    continue
                if new := task.id not in self.book.tasks.all and task.id not in unseen:
                    unseen.add(task.id)
                    self.book.tasks.check_room(len(unseen))
                results.append(new)
            except InputError as error:
                results.append(error)
        return results

    def _check(self, task: Task, first: Task, now: float) -> None:
        task.check_on(self.book.site.floor)
        known = self.book.tasks.all.get(task.id)
        if (task is not first and task != first) or (known and not known.task.same_as(task)):
            raise other_content(task)
        if task.id in self._scheduled:
            raise Conflict("id", f"the scenario has a task {task.id!r} still to come")
        if known and known.status in FINAL and (hours := (now - known.origin) / 3600) > SAME_DAY:
            raise Conflict(
                "id", f"{task.id!r} came {hours:.0f} hours ago and is {known.status.value}"
            )

    def step(self, now: float, plan: bool = True) -> Step:
        """Return what may be published: nothing, for as long as the journal fails."""
        # A simulation's clock stands at zero until all robots have joined: none gets a head start.
        while now > 0 and self._next_release <= now:
            task = self._scheduled.pop(self.unreleased.popleft().id)
            self.recall(task.after)
            self.book.submit(task, 0.0, now)
        step = self.book.step(now, plan)
        self.narrator.note(self.book, step, now)
        self._unsaved |= {record.task.id: record for record in step.changed}
        self.fault = self.book.rivalry.complaint(now)
        if self._unsaved and not self.fault:
            with self._noting_faults():
                self._store(list(self._unsaved.values()), now)
        if self.fault:
            return Step([], [], [])
        changed, self._unsaved = list(self._unsaved.values()), {}
        return replace(step, changed=changed)

    def renewals(self, now: float) -> list[Assignment]:
        """Return every robot's assignment again; call it straight after `step`."""
        return [] if self.fault else self.book.renewals(now)

    def explanations(self, seconds: float = math.inf) -> list[Explanation]:
        """Explain for about that long; call it once the assignments are on their way."""
        if not self._unsaved:
            with self._noting_faults():
                return self.narrator.tell(seconds)
        return []

    def _store(self, records: list[Record], now: float) -> None:
        self.journal.write(records, events_of(records, now), self.book.ledger)

    @contextmanager
    def _noting_faults(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            self.fault = f"the journal cannot be written: {error}"
