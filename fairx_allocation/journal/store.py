"""The journal's one writer."""

import fcntl
import json
import math
import os
import sqlite3
import time
import uuid
from collections.abc import Container, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from fairx_allocation.dispatch.book import Saved
from fairx_allocation.dispatch.records import Record
from fairx_allocation.dispatch.roster import Pauses
from fairx_allocation.explain.answers import Explanation
from fairx_allocation.journal.reader import (
    APPLICATION,
    FAULTS,
    FORMAT,
    OPEN,
    Event,
    Reader,
    decode,
    encode,
)
from fairx_allocation.journal.witness import Witness, check_against_witness
from fairx_allocation.model.checks import InputError, readable
from fairx_allocation.policy.history import MEMORY
from fairx_allocation.policy.ledger import Ledger
from fairx_allocation.policy.network import Network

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
        with readable(path, "a journal", FAULTS), ExitStack() as opened:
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
        self._synchronize("FULL")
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
        self._check_files()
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
        self._check_files()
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
            submitted = "json_extract(record, '$.origin') > 0"
            query = f"SELECT id FROM tasks WHERE {old.format('tasks')} AND {submitted}"
            ids = [row for row in self.db.execute(query, [tasks]) if row[0] not in needed]
            self.db.executemany(f"DELETE FROM tasks WHERE id = ? AND status NOT IN ({OPEN})", ids)

    @contextmanager
    def annotating(self) -> Iterator[None]:
        """A transaction that does not wait for the disk: no promise rests on an explanation."""
        self._synchronize("NORMAL")
        try:
            with self.db:
                yield
        finally:
            self._synchronize("FULL")

    def _synchronize(self, level: str) -> None:
        self.db.execute(f"PRAGMA synchronous = {level if self._durable else 'OFF'}")

    def _check_files(self) -> None:
        for path, opened in self._files.items():  # or SQLite would write on into a deleted file
            if not os.path.samestat(opened, path.stat()):
                raise OSError(f"{path} has been replaced")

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
