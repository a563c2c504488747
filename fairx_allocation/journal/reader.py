"""What a journal holds, and reading it."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fairx_allocation.dispatch.records import FIELDS, FINAL, Record, Status, values_of
from fairx_allocation.explain.answers import Explanation
from fairx_allocation.explain.clarity import Clarity
from fairx_allocation.model.checks import DAMAGE, InputError, readable
from fairx_allocation.model.rows import Row
from fairx_allocation.model.tables import TASK_COLUMNS, task_from_row, to_row

FORMAT = 2  # 2 adds fields to the ledger and the decisions, so 1 is read as it is
APPLICATION = int.from_bytes(b"fair", "big")
FAULTS = (sqlite3.Error, *DAMAGE)
OPEN = ", ".join(repr(status.value) for status in Status if status not in FINAL)


def encode(record: Record) -> str:
    values = dict(zip(FIELDS, values_of(record), strict=True))
    plain = {"task": to_row(record.task), "status": record.status.value}
    return json.dumps(values | plain | {"shunned": sorted(record.shunned)})


def decode(text: str) -> Record:
    values = json.loads(text)
    clock = values["task"].pop("clock", "")
    values["task"] = replace(task_from_row(Row(values["task"], TASK_COLUMNS), {}), clock=clock)
    values["status"], values["shunned"] = Status(values["status"]), frozenset(values["shunned"])
    return Record(**values)


class Event(NamedTuple):
    time: float
    task: str
    status: str
    robot: str
    reason: str


def events_of(records: Iterable[Record], now: float) -> list[Event]:
    return [Event(now, one.task.id, one.status.value, one.robot, one.reason) for one in records]


class Stored(NamedTuple):
    explanation: Explanation
    decision: int | None  # its number, if the policy keeps scores


class Reader:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.db = connection
        if self.db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION:
            raise InputError("it is some other database")
        if (version := self.db.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
            raise InputError(f"it has format {version}; this version reads up to {FORMAT}")

    def time(self) -> float:
        """Return when the last change was written."""
        last = self.db.execute("SELECT time FROM events ORDER BY rowid DESC LIMIT 1").fetchone()
        return last[0] if last else 0.0

    def events(self) -> int:
        """Return how many changes it has ever taken."""
        return self.db.execute("SELECT max(rowid) FROM events").fetchone()[0] or 0

    def events_after(self, number: int, most: int) -> dict[int, Event]:
        query = "SELECT rowid, * FROM events WHERE rowid > ? ORDER BY rowid LIMIT ?"
        return {row[0]: Event(*row[1:]) for row in self.db.execute(query, [number, most])}

    def complete_from(self, number: int) -> float:
        """Return the time from which the events after that one tell all."""
        later = self.events_after(number, 1)
        return next((event.time for key, event in later.items() if key > 1), 0.0)

    def open_after(self, number: int, most: int) -> dict[int, str]:
        """Return the ids of open tasks, by their numbers."""
        query = f"SELECT rowid, id FROM tasks WHERE rowid > ? AND status IN ({OPEN}) ORDER BY rowid"
        return dict(self.db.execute(f"{query} LIMIT ?", [number, most]))

    def records(self) -> list[Record]:
        return [
            decode(text) for (text,) in self.db.execute("SELECT record FROM tasks ORDER BY rowid")
        ]

    def counts(self) -> dict[str, int]:
        return dict(self.db.execute("SELECT status, count(*) FROM tasks GROUP BY status"))

    def record(self, task_id: str) -> Record | None:
        row = self.db.execute("SELECT record FROM tasks WHERE id = ?", [task_id]).fetchone()
        return decode(row[0]) if row else None

    def some(self, ids: Sequence[str]) -> list[Record]:
        query = "SELECT record FROM tasks WHERE id IN (SELECT value FROM json_each(?))"
        return [decode(text) for (text,) in self.db.execute(query, [json.dumps(ids)])]

    def explanation(self, record: Record) -> Stored | None:
        """Return why the task's present robot was chosen."""
        return self._latest("task = ? AND attempt = ?", *record.ticket) if record.robot else None

    def activity(self, robot: str, time: float) -> Stored | None:
        """Return the last explanation of what a robot was given to do, up to that time."""
        return self._latest("robot = ? AND time <= ?", robot, time)

    def decision(self, number: int) -> tuple[bytes, str | None] | None:
        """Return the packed situation, and the weights that decided it, if any did."""
        query = (
            "SELECT situation, weights FROM decisions LEFT JOIN policies ON policy = policies.id"
        )
        return self.db.execute(f"{query} WHERE decisions.id = ?", [number]).fetchone()

    def _latest(self, condition: str, *values: object) -> Stored | None:
        query = f"SELECT body, decision FROM explanations WHERE {condition}"
        row = self.db.execute(f"{query} ORDER BY time DESC, rowid DESC LIMIT 1", values).fetchone()
        if row is None:
            return None
        body = json.loads(row[0])
        return Stored(Explanation(**body | {"clarity": Clarity(*body["clarity"])}), row[1])


@contextmanager
def read_journal(path: Path) -> Iterator[Reader]:
    existing = f"{path.resolve().as_uri()}?mode=rw"
    with readable(path, "a journal", FAULTS):
        connection = sqlite3.connect(existing, uri=True)
    damage = (sqlite3.Error, json.JSONDecodeError, zlib.error)
    with closing(connection), readable(path, "a journal", damage):
        with readable(path, "a journal", FAULTS):
            reader = Reader(connection)
        yield reader
