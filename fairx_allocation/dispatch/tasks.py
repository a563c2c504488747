"""The life of a task: every change of status happens here."""

from collections import defaultdict
from collections.abc import Iterable

from fairx_allocation.dispatch.messages import Outcome, Result
from fairx_allocation.dispatch.records import FINAL, REVOCABLE, Record, Status
from fairx_allocation.model.checks import FieldError, InputError
from fairx_allocation.model.task import Task

MAX_OPEN = 100_000
MAX_FAILURES = 3
JUST_IN = "it has just come in"
VERDICTS = ("done", "retry", "fail")


class Tasks:
    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.all: dict[str, Record] = {}
        self.open: dict[str, Record] = {}
        self.held: dict[str, Record] = {}  # by robot
        self.changed: dict[str, Record] = {}  # since the last call of `Book.step`
        self.unheld: dict[str, Record] = {}  # those that are open, and have no robot
        self.concerned: dict[str, None] = {}  # robots whose task has changed since then
        self._followers: dict[str, list[Record]] = defaultdict(list)
        for record in records:
            self._enter(record)

    def add(self, task: Task, origin: float, now: float) -> bool:
        """Return whether the task is new; the same task again is harmless."""
        if known := self.all.get(task.id):
            if not known.task.same_as(task):
                raise other_content(task)
            return False
        self.check_room(1)
        record = self.changed[task.id] = Record(task, origin, reason=JUST_IN)
        self._enter(record)
        for earlier in filter(None, map(self.all.get, task.after)):
            if earlier.status in (Status.FAILED, Status.CANCELLED):
                self.close(record, Status.FAILED, follows(earlier), now)
                break
        return True

    def assign(self, record: Record, robot: str) -> None:
        record.robot, record.attempt = robot, record.attempt + 1
        self.held[robot] = self.unheld.pop(record.task.id)
        self.note(record, Status.ASSIGNED)

    def grant(self, record: Record, incarnation: str, now: float) -> None:
        record.incarnation, record.start = incarnation, now
        self.note(record, Status.WORKING)

    def resume(self, record: Record, reason: str) -> None:
        """The agent that holds the grant is in touch."""
        self.note(record, Status.CANCELLING if record.cancel else Status.WORKING, reason)

    def confirm(self, record: Record, phase: int) -> None:
        record.confirmed = phase
        self._change(record)

    def conclude(self, record: Record, outcome: Outcome, now: float) -> None:
        granted = record.status not in REVOCABLE
        why = f"{record.robot} failed: {outcome.detail}"
        if outcome.result == Result.DONE and granted:
            self.close(record, Status.DONE, "", now)
        elif record.cancel:
            self.close(record, Status.CANCELLED, "the robot has stopped", now)
        elif granted and not record.task.repeatable:
            self.note(record, Status.STRANDED, f"{why}, and it may hold the load")
        elif record.failures + 1 >= MAX_FAILURES:
            self.close(record, Status.FAILED, f"{MAX_FAILURES} attempts failed; {why}", now)
        else:
            record.failures += 1
            record.shunned |= {record.robot}
            self.requeue(record, why)

    def close(self, record: Record, status: Status, reason: str, now: float) -> None:
        """Give a task its final status; unless it is done, those that follow it fail."""
        closing = [(record, status, reason)]
        while closing:
            record, status, reason = closing.pop()
            if self.open.pop(record.task.id, None) is None:
                continue
            self.held.pop(record.robot, None)
            self.unheld.pop(record.task.id, None)
            record.end = now
            self.note(record, status, reason)
            followers = self._followers.pop(record.task.id, [])
            if status != Status.DONE:
                closing += [(later, Status.FAILED, follows(record)) for later in followers]

    def requeue(self, record: Record, reason: str = "") -> None:
        self.unheld[record.task.id] = self.held.pop(record.robot)
        self.concerned[record.robot] = None
        record.robot, record.incarnation, record.start, record.confirmed = "", "", None, 0
        self.note(record, Status.WAITING, reason)

    def lose(self, record: Record, why: str, now: float) -> None:
        """Its robot can no longer be trusted to do it."""
        if record.status == Status.ASSIGNED:
            self.requeue(record, why)
        elif not record.task.repeatable:
            self.note(record, Status.STRANDED, f"{why}, and the work may have begun")
        elif record.cancel:
            self.close(record, Status.CANCELLED, why, now)
        else:
            self.requeue(record, why)

    def cancel(self, record: Record, now: float) -> None:
        if record.status in REVOCABLE:
            self.close(record, Status.CANCELLED, "by an operator", now)
        elif record.status not in FINAL:
            record.cancel = True
            self._change(record)
            if record.status == Status.WORKING:
                self.note(record, Status.CANCELLING)

    def resolve(self, record: Record, verdict: str, now: float) -> None:
        if record.status != Status.STRANDED:
            raise InputError(f"{record.task.id} is {record.status.value}, not stranded")
        if verdict == "retry":
            record.cancel = False
            self.requeue(record, "an operator asked for another attempt")
        else:
            status = Status.DONE if verdict == "done" else Status.FAILED
            self.close(record, status, "by an operator's decision", now)

    def note(self, record: Record, status: Status, reason: str = "") -> None:
        if record.status is not status or record.reason != reason:
            record.status, record.reason = status, reason
            self._change(record)

    def get(self, task_id: str) -> Record:
        if task_id not in self.all:
            raise InputError(f"there is no task {task_id!r}")
        return self.all[task_id]

    @property
    def room(self) -> int:
        return max(0, MAX_OPEN - len(self.open))

    def check_room(self, count: int) -> None:
        if count > self.room:
            raise InputError(f"the queue is full: at most {MAX_OPEN} tasks may be open")

    def blocker(self, record: Record) -> str | None:
        """Return the id of a task that must be done before this one."""
        for earlier in record.task.after:
            if earlier not in self.all or self.all[earlier].status != Status.DONE:
                return earlier
        return None

    def startable_from(self, record: Record) -> float:
        """Return since when a task has waited for nothing but a robot."""
        if not record.task.after:
            return record.ready
        earlier = filter(None, map(self.all.get, record.task.after))  # some may be yet to come
        return max([record.ready, *(one.end or 0.0 for one in earlier)])

    def forget_finished(self) -> None:
        """Keep only those that an open task follows, or that have yet to be journalled."""
        followed = {earlier for record in self.open.values() for earlier in record.task.after}
        for task_id in self.all.keys() - self.open.keys() - followed - self.changed.keys():
            del self.all[task_id]

    def _change(self, record: Record) -> None:
        self.changed[record.task.id] = record
        if record.robot:
            self.concerned[record.robot] = None

    def _enter(self, record: Record) -> None:
        self.all[record.task.id] = record
        if record.status not in FINAL:
            self.open[record.task.id] = record
            if record.robot:
                self.held[record.robot] = record
            else:
                self.unheld[record.task.id] = record
            for earlier in record.task.after:
                if earlier in self.open or earlier not in self.all:
                    self._followers[earlier].append(record)


class Conflict(FieldError):
    """A task's id is taken."""


def other_content(task: Task) -> InputError:
    return Conflict("id", f"{task.id!r} already names a task with other content")


def follows(earlier: Record) -> str:
    return f"it follows {earlier.task.id}, which ended as {earlier.status.value}"
