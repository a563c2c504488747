"""The journal: one SQLite file, with one writer."""

import fcntl
import json
import math
import os
import sqlite3
import time
import uuid
import zlib
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fairx_allocation.dispatch.book import Saved
from fairx_allocation.dispatch.records import FIELDS, FINAL, Record, Status, values_of
from fairx_allocation.dispatch.roster import Pauses
from fairx_allocation.explain.answers import Explanation
from fairx_allocation.explain.clarity import Clarity
from fairx_allocation.journal.witness import Witness, check_against_witness
from fairx_allocation.model.checks import InputError
from fairx_allocation.model.rows import Row
from fairx_allocation.model.tables import TASK_COLUMNS, task_from_row, to_row
from fairx_allocation.policy.history import MEMORY
from fairx_allocation.policy.ledger import Ledger
from fairx_allocation.policy.network import Network

FORMAT = 2  # 2 adds fields to the ledger and the decisions, so 1 is read as it is
APPLICATION = int.from_bytes(b"fair", "big")
FAULTS = (sqlite3.Error, ValueError, KeyError, TypeError, OSError)
OPEN = ", ".join(repr(status.value) for status in Status if status not in FINAL)
ROWS_PER_TASK = {"events": 4, "explanations": 1, "decisions": 0.2}
SCHEMA = """
CREATE TABLE journal (id TEXT, began REAL, epoch INTEGER, ledger TEXT, pauses TEXT);
CREATE TABLE tasks (id TEXT PRIMARY KEY, status TEXT, record TEXT);
CREATE INDEX tasks_by_status ON tasks (status);
CREATE TABLE events (time REAL, task TEXT, status TEXT, robot TEXT, reason TEXT);
CREATE TABLE policies (id TEXT PRIMARY KEY, weights TEXT);
CREATE TABLE decisions (id INTEGER PRIMARY KEY, policy TEXT, situation BLOB);
CREATE TABLE explanations (
    kind TEXT, task TEXT, attempt INTEGER, robot TEXT, time REAL, decision INTEGER, body TEXT
);
CREATE INDEX explanations_by_task ON explanations (task, attempt);
CREATE INDEX explanations_by_robot ON explanations (robot, time);
"""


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


@contextmanager
def readable(
    path: Path, kind: str = "a journal", faults: tuple[type[Exception], ...] = FAULTS
) -> Iterator[None]:
    try:
        yield
    except faults as error:
        raise InputError(f"{path}: cannot be used as {kind}: {error}") from None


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
    with readable(path):
        connection = sqlite3.connect(existing, uri=True)
    damage = (sqlite3.Error, json.JSONDecodeError, zlib.error)
    with closing(connection), readable(path, faults=damage):
        with readable(path):
            reader = Reader(connection)
        yield reader


@contextmanager
def locked(path: Path) -> Iterator[None]:
    file = os.open(path, os.O_RDWR | os.O_CREAT, 0o644)
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    except BlockingIOError:
        raise InputError("another allocator is writing to it") from None
    finally:
        os.close(file)


def inspect(path: Path) -> None:
    """Refuse a damaged journal. A connection that may write would fold its log into it."""
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
        reader = Reader(db)
        for check in ("quick_check(1)", "integrity_check(tasks)"):
            if (found := db.execute(f"PRAGMA {check}").fetchone()[0]) != "ok":
                raise InputError(f"it is damaged: {found.splitlines()[-1]}")
        identity = db.execute("SELECT id FROM journal").fetchone()[0]
        check_against_witness(path, identity, reader.events())


class Journal(Reader):
    """Opening it for writing begins a new epoch. Only a simulation may give up `durable`."""

    def __init__(self, path: Path, durable: bool = True) -> None:
        self._durable = durable
        with readable(path), ExitStack() as opened:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not (used := path.exists() and path.stat().st_size):
                check_against_witness(path, None, 0)
                if (log := Path(f"{path}-wal")).exists():
                    raise InputError(f"it is missing or empty, though {log.name} is there")
            opened.enter_context(locked(path))
            # A rollback journal is left only by a crash while the tables were being made.
            if used and not Path(f"{path}-journal").exists():
                inspect(path)
            self.db = opened.enter_context(closing(sqlite3.connect(path)))
            self._open()
            self._witness = opened.enter_context(closing(Witness(path, self.saved.journal)))
            self._witness.note(self.events())
            self._files = {file: file.stat() for file in (path, Path(f"{path.resolve()}-wal"))}
            self.close = opened.pop_all().close

    def _open(self) -> None:
        self.db.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'OFF'}")
        if not self.db.execute("PRAGMA page_count").fetchone()[0]:
            stamps = f"PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {FORMAT};"
            self.db.executescript(f"BEGIN; {stamps} {SCHEMA}")
            first = (uuid.uuid4().hex, time.time(), json.dumps(Ledger().document()))
            self.db.execute("INSERT INTO journal VALUES (?, ?, 0, ?, '[false, []]')", first)
            self.db.commit()
        Reader.__init__(self, self.db)
        identity, self.began, epoch, ledger, pauses = self.db.execute(
            "SELECT * FROM journal"
        ).fetchone()
        # Of the finished tasks only the last are needed at once, to tell where demand is.
        query = f"""SELECT rowid, record FROM tasks WHERE status IN ({OPEN}) UNION
            SELECT * FROM (SELECT rowid, record FROM tasks ORDER BY rowid DESC LIMIT {MEMORY})"""
        records = [decode(text) for _, text in sorted(self.db.execute(query))]
        everyone, exceptions = json.loads(pauses)
        self.saved = Saved(
            identity,
            epoch + 1,
            records,
            Ledger(**json.loads(ledger)),
            Pauses(everyone, frozenset(exceptions)),
        )
        self.db.execute("PRAGMA journal_mode = WAL")
        with self.db:
            self.db.execute("UPDATE journal SET epoch = ?", [self.saved.epoch])
            self.db.execute(f"PRAGMA user_version = {FORMAT}")

    def write(self, records: Iterable[Record], events: Iterable[Event], ledger: Ledger) -> None:
        """Store all of it or nothing; raises `sqlite3.Error` or `OSError`."""
        for path, opened in self._files.items():  # or SQLite would write on into a deleted file
            if not os.path.samestat(opened, path.stat()):
                raise OSError(f"{path} has been replaced")
        with self.db:
            self.db.executemany(
                "INSERT INTO tasks VALUES (?1, ?2, ?3) "
                "ON CONFLICT (id) DO UPDATE SET status = ?2, record = ?3",
                ((one.task.id, one.status.value, encode(one)) for one in records),
            )
            self.db.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?)", events)
            self.db.execute("UPDATE journal SET ledger = ?", [json.dumps(ledger.document())])
        self._witness.note(self.events())

    def write_pauses(self, pauses: Pauses) -> None:
        with self.db:
            text = json.dumps([pauses.everyone, sorted(pauses.exceptions)])
            self.db.execute("UPDATE journal SET pauses = ?", [text])

    def trim(self, tasks: int, needed: Container[str]) -> None:
        """Delete what is older than that many tasks. SQLite uses the freed pages again.

        A scenario's own tasks stay, or they would be run again.
        """
        old = "rowid <= (SELECT max(rowid) FROM {}) - ?"
        with self.annotating():
            for table, rows in ROWS_PER_TASK.items():
                self.db.execute(
                    f"DELETE FROM {table} WHERE {old.format(table)}", [math.ceil(rows * tasks)]
                )
            submitted = "json_extract(record, '$.origin')"
            query = f"SELECT id FROM tasks WHERE {old.format('tasks')} AND {submitted}"
            ids = [row for row in self.db.execute(query, [tasks]) if row[0] not in needed]
            self.db.executemany(f"DELETE FROM tasks WHERE id = ? AND status NOT IN ({OPEN})", ids)

    @contextmanager
    def annotating(self) -> Iterator[None]:
        """A transaction that does not wait for the disk: no promise rests on an explanation."""
        self.db.execute(f"PRAGMA synchronous = {'NORMAL' if self._durable else 'OFF'}")
        try:
            with self.db:
                yield
        finally:
            self.db.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'OFF'}")

    def add_decision(self, situation: bytes, network: Network | None) -> int | None:
        policy = network.digest if network else None
        if (
            network
            and not self.db.execute("SELECT 1 FROM policies WHERE id = ?", [policy]).fetchone()
        ):
            self.db.execute("INSERT INTO policies VALUES (?, ?)", (policy, network.text({})))
        return self.db.execute(
            "INSERT INTO decisions VALUES (NULL, ?, ?)", (policy, situation)
        ).lastrowid

    def add_explanation(self, one: Explanation, decision: int | None) -> None:
        row = (
            one.kind,
            one.task,
            one.attempt,
            one.robot,
            one.time,
            decision,
            json.dumps(vars(one)),
        )
        self.db.execute("INSERT INTO explanations VALUES (?, ?, ?, ?, ?, ?, ?)", row)
