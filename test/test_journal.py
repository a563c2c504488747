import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given

from fairx_allocation.dispatch.records import Record, Status
from fairx_allocation.explain.answers import Question
from fairx_allocation.journal.questions import answer
from fairx_allocation.journal.reader import decode, encode, read_journal
from fairx_allocation.journal.store import Journal
from fairx_allocation.model.checks import InputError

from bench import Bench
from support import ROOT, robot, task, workloads


@given(workloads())
def test_a_record_is_stored_whole(tasks):
    for one in tasks:
        record = Record(
            one, 1.125, Status.STRANDED, "why", "a", "x", 2, 1, 1, frozenset("b"), True, 3.0
        )
        assert decode(encode(record)) == record


def test_each_start_is_a_new_epoch_of_the_same_journal(tmp_path):
    with closing(Journal(tmp_path / "j.db")) as first:
        assert first.db.execute("PRAGMA synchronous").fetchone() == (2,)  # FULL
    with closing(Journal(tmp_path / "j.db")) as second:
        assert (second.saved.journal, second.saved.epoch) == (first.saved.journal, 2)


def test_a_second_writer_is_refused(tmp_path):
    with closing(Journal(tmp_path / "j.db")), pytest.raises(InputError, match="another allocator"):
        Journal(tmp_path / "j.db")


def newer(path):
    Journal(path).close()
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")


def foreign(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE wages (amount)")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (newer, "format 99"),
        (foreign, "some other database"),
        (lambda path: path.write_text("notes " * 100), "not a database"),
    ],
)
def test_what_is_not_our_journal_is_refused_and_left_alone(tmp_path, make, message):
    make(path := tmp_path / "j.db")
    before = path.read_bytes()
    with pytest.raises(InputError, match=f"j.db: .*{message}"):
        Journal(path)
    assert path.read_bytes() == before


@pytest.fixture
def crashed(tmp_path):
    """The files that a killed allocator leaves, with part of its tasks still in the log."""
    bench = Bench(tmp_path / "live" / "j.db", [robot("a")])
    bench.allocator.submit([task(f"old{n}", n, skills=["fly"]) for n in range(200)], 0.0)
    bench.run(2)
    bench.restart_allocator()
    bench.allocator.submit([task("new", 3, duration=99)], bench.now)
    bench.run(6)
    return shutil.copytree(tmp_path / "live", tmp_path / "crashed") / "j.db"


def overwrite(path, at):
    with path.open("r+b") as file:
        file.seek(int(at * path.stat().st_size) // 4096 * 4096)
        file.write(b"\xff" * 4096)


def log_of(path):
    return path.with_name("j.db-wal")


def replace_with_another(path):
    Journal(path.with_name("other.db")).close()
    path.with_name("other.db").replace(path)
    log_of(path).unlink()


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda path: path.unlink(), "used before, and is now missing"),
        (lambda path: path.write_bytes(b""), "used before, and is now missing or empty"),
        (lambda path: os.truncate(path, 20_000), "damaged|malformed"),
        (lambda path: overwrite(path, 0.5), "damaged|malformed"),
        (lambda path: log_of(path).unlink(), "lost its last .* j.db-wal is missing or damaged"),
        (lambda path: overwrite(log_of(path), 0.5), "lost its last"),
        (replace_with_another, "another journal has taken its place"),
    ],
)
def test_a_missing_or_damaged_journal_is_refused_and_left_alone(crashed, harm, message):
    def contents():
        files = (crashed, log_of(crashed), crashed.with_name(".j.db.seen"))
        return [file.read_bytes() if file.exists() else b"" for file in files]

    harm(crashed)
    before = contents()
    with pytest.raises(InputError, match=message):
        Journal(crashed)
    assert contents() == before


def test_a_killed_allocators_files_open_whole_and_a_loss_can_be_accepted(crashed):
    with closing(Journal(crashed)) as journal:
        assert journal.counts() == {"waiting": 200, "working": 1}
    crashed.unlink()
    crashed.with_name(".j.db.seen").unlink()
    with closing(Journal(crashed)) as journal:
        assert not journal.counts()


def test_nothing_is_acknowledged_into_a_journal_that_has_been_deleted(tmp_path):
    bench = Bench(tmp_path / "j.db", [robot("a")])
    (tmp_path / "j.db").unlink()
    bench.allocator.submit([task("t", 3)], 0.0)
    bench.run(10)
    assert not bench.begun and "j.db" in bench.allocator.fault


def test_a_journal_of_format_1_opens_whole_and_carries_on(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "j.db")) as db:
        db.executescript((ROOT / "test/released/journal_1.sql").read_text())
    bench = Bench(path, [robot("a", skills=["fly"]), robot("b", 30), robot("c", 90)])
    journal, site = bench.allocator.journal, bench.scenario.site
    assert journal.counts() == {"done": 1, "working": 1, "waiting": 1}
    assert bench.book.pauses.holds("c") and bench.book.ledger.document()["amounts"]["b"] > 0.9
    _, why = answer(journal, Question("done", instead_of="b"), 20.0, lambda: site)
    assert why.text.startswith("a takes done rather than b")
    bench.now = 20.0
    bench.until(lambda: bench.record("waiting").status is Status.DONE)


def test_a_command_that_meets_a_stopped_allocator_changes_nothing(tmp_path):
    bench = Bench(tmp_path / "j.db", [robot("a")], [task("t", 30)])
    bench.allocator.pause("", True)
    bench.extras["a"] = {"journal": "another"}
    bench.run(2)
    bench.allocator.pause("", False)
    with pytest.raises(InputError, match="follow another journal"):
        bench.allocator.command("t", "cancel", bench.now)
    bench.extras["a"] = {}
    bench.run(20)
    assert not bench.allocator.fault and bench.record("t").reason.endswith("paused (1)")


def test_nothing_is_granted_while_the_journal_cannot_be_written(tmp_path):
    bench = Bench(tmp_path / "j.db", [robot("a")], [task("t", 3)])
    bench.run(1)
    bench.allocator.journal.db.execute("PRAGMA query_only = ON")
    bench.run(30)
    assert not bench.begun and "cannot be written" in bench.allocator.fault
    bench.allocator.journal.db.execute("PRAGMA query_only = OFF")
    bench.until(lambda: bench.record("t").status is Status.DONE)
    with read_journal(tmp_path / "j.db") as journal:
        assert journal.record("t").status is Status.DONE


def test_a_scenarios_tasks_wait_for_the_clock_to_start(tmp_path):
    bench = Bench(tmp_path / "j.db", [robot("a")], [task("t", 3)])
    assert not bench.allocator.step(0.0).changed
    assert [record.task.id for record in bench.allocator.step(0.1).changed] == ["t"]
