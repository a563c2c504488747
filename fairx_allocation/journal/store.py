"""The journal: one SQLite file, with one writer."""

import fcntl
import json
import os
import sqlite3
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, fields
from pathlib import Path

from fairx_allocation.dispatch.book import Saved
from fairx_allocation.dispatch.records import Record, Status
from fairx_allocation.explain.explanation import Explanation
from fairx_allocation.model.checks import InputError
from fairx_allocation.model.rows import Row
from fairx_allocation.model.tables import TASK_COLUMNS, task_from_row, to_row
from fairx_allocation.policy.fairness import Ledger

FORMAT = 1
APPLICATION = int.from_bytes(b"fair", "big")
SCHEMA = """
CREATE TABLE journal (id TEXT, began REAL, epoch INTEGER, ledger TEXT);
CREATE TABLE tasks (id TEXT PRIMARY KEY, record TEXT);
CREATE TABLE events (time REAL, task TEXT, status TEXT, robot TEXT, reason TEXT);
CREATE TABLE explanations (task TEXT, attempt INTEGER, body TEXT, PRIMARY KEY (task, attempt));
"""


def encode(record: Record) -> str:
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    plain = {"task": to_row(record.task), "status": record.status.value}
    return json.dumps(values | plain | {"shunned": sorted(record.shunned)})


def decode(text: str) -> Record:
    values = json.loads(text)
    values["task"] = task_from_row(Row(values["task"], TASK_COLUMNS), {})
    values["status"], values["shunned"] = Status(values["status"]), frozenset(values["shunned"])
    return Record(**values)


@contextmanager
def readable(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, ValueError, KeyError, TypeError, OSError) as error:
        raise InputError(f"{path}: cannot be used as a journal: {error}") from None


class Reader:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.db = connection
        if self.db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION:
            raise InputError("it is some other database")
        if (version := self.db.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
            raise InputError(f"it has format {version}; this version reads up to {FORMAT}")

    def records(self) -> list[Record]:
        return [
            decode(text) for (text,) in self.db.execute("SELECT record FROM tasks ORDER BY rowid")
        ]

    def record(self, task_id: str) -> Record | None:
        row = self.db.execute("SELECT record FROM tasks WHERE id = ?", [task_id]).fetchone()
        return decode(row[0]) if row else None

    def explanation(self, record: Record) -> Explanation | None:
        """Return why the task's present robot was chosen."""
        query = "SELECT body FROM explanations WHERE task = ? AND attempt = ?"
        row = self.db.execute(query, record.ticket).fetchone()
        return Explanation(**json.loads(row[0])) if row and record.robot else None


@contextmanager
def read_journal(path: Path) -> Iterator[Reader]:
    existing = f"{path.resolve().as_uri()}?mode=rw"
    with readable(path), closing(sqlite3.connect(existing, uri=True)) as connection:
        yield Reader(connection)


class Journal(Reader):
    """Opening it for writing begins a new epoch. Only a simulation may give up `durable`."""

    def __init__(self, path: Path, durable: bool = True) -> None:
        with readable(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            self._lock = os.open(path, os.O_RDWR | os.O_CREAT, 0o644)
            self.db = sqlite3.connect(path)
            try:
                self._open(durable)
            except BaseException:
                self.close()
                raise

    def _open(self, durable: bool) -> None:
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError("another allocator is writing to it") from None
        if not os.fstat(self._lock).st_size:
            stamps = f"PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {FORMAT};"
            self.db.executescript(f"BEGIN; {stamps} {SCHEMA}")
            first = (uuid.uuid4().hex, time.time(), json.dumps(asdict(Ledger())))
            self.db.execute("INSERT INTO journal VALUES (?, ?, 0, ?)", first)
            self.db.commit()
        Reader.__init__(self, self.db)
        identity, self.began, epoch, ledger = self.db.execute("SELECT * FROM journal").fetchone()
        self.saved = Saved(identity, epoch + 1, self.records(), Ledger(**json.loads(ledger)))
        self.db.execute("PRAGMA journal_mode = WAL")
        self.db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
        with self.db:
            self.db.execute("UPDATE journal SET epoch = ?", [self.saved.epoch])

    def write(self, records: Iterable[Record], ledger: Ledger, now: float) -> None:
        """Store all of it or nothing; raises `sqlite3.Error`."""
        with self.db:
            for record in records:
                self.db.execute(
                    "INSERT INTO tasks VALUES (?, ?) "
                    "ON CONFLICT (id) DO UPDATE SET record = excluded.record",
                    (record.task.id, encode(record)),
                )
                event = (now, record.task.id, record.status.value, record.robot, record.reason)
                self.db.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?)", event)
            self.db.execute("UPDATE journal SET ledger = ?", [json.dumps(vars(ledger))])

    def write_explanations(self, explanations: Iterable[Explanation]) -> None:
        rows = [(one.task, one.attempt, json.dumps(vars(one))) for one in explanations]
        with self.db:
            self.db.executemany("INSERT OR REPLACE INTO explanations VALUES (?, ?, ?)", rows)

    def close(self) -> None:
        self.db.close()
        os.close(self._lock)
