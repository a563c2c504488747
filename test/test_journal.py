import sqlite3
from contextlib import closing

import pytest
from hypothesis import given

from fairx_allocation.dispatch.records import Record, Status
from fairx_allocation.journal.store import Journal, decode, encode, read_journal
from fairx_allocation.model.checks import InputError

from bench import Bench
from support import robot, task, workloads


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
