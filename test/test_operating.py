"""What operators do to a fleet, and what its robots' surroundings do to it."""

from collections import Counter
from contextlib import closing

import pytest

from fairx_allocation.dispatch.book import FORGET_AFTER
from fairx_allocation.dispatch.charging import NO_CHARGE
from fairx_allocation.dispatch.messages import NO_WORK_SERVER, Phase
from fairx_allocation.dispatch.records import Status
from fairx_allocation.dispatch.tasks import Conflict
from fairx_allocation.model.checks import InputError
from fairx_allocation.model.floor import Pose
from fairx_allocation.model.site import Charger
from fairx_allocation.policy.fairness import jain

from bench import Bench
from support import robot, simulate, task


@pytest.fixture
def start(tmp_path):
    benches = []

    def begin(robots, tasks=(), **options):
        benches.append(Bench(tmp_path / "journal.db", robots, tasks, **options))
        return benches[-1]

    yield begin
    benches[-1].allocator.journal.close()


def test_a_real_delivery_waits_at_each_stop_until_a_person_confirms(start):
    bench = start([robot("a")], [task("t", 3, drop=(3, 4))], simulated=False)
    for stop, place in (("first stop", (3, 0)), ("drop", (3, 4))):
        bench.run(200)
        assert bench.record("t").reason == f"a waits at the {stop} for `fairx confirm`"
        assert bench.bodies["a"].pose(bench.now)[:2] == place
        bench.book.confirm("t")
        bench.book.confirm("a")  # twice in haste does not confirm the next stop too
        bench.allocator.step(bench.now)
        bench.restart_allocator()
    bench.until(lambda: bench.record("t").status is Status.DONE)
    with pytest.raises(InputError, match="t is done, and waits for no confirmation"):
        bench.book.confirm("t")


@pytest.mark.parametrize(
    "job", [task("t", 3), task("t", 3, drop=(3, 4), duration=0.0, drop_duration=2.0)]
)
def test_a_visit_or_a_timed_delivery_needs_no_confirmation(start, job):
    bench = start([robot("a")], [job], simulated=False)
    bench.until(lambda: bench.record("t").status is Status.DONE, limit=20)


def test_no_task_waits_for_a_robot_that_waits_for_a_person(start):
    tasks = [task("t", 3, drop=(4, 0), duration=0.0), task("next", 5, release=30)]
    bench = start([robot("a"), robot("b", 40)], tasks, simulated=False)
    bench.run(90)
    assert (bench.record("next").status, bench.record("next").robot) == (Status.DONE, "b")


def test_a_task_that_may_not_start_yet_is_not_said_to_wait_for_a_busy_robot(start):
    later = task("later", 5, release=3, earliest_start=600)
    bench = start([robot("a")], [task("now", 1, duration=20), later])
    bench.run(10)
    assert bench.record("now").status is Status.WORKING
    assert bench.record("later").reason == "a is to take it when its start draws near"


def test_a_paused_robot_stops_keeps_its_load_and_goes_on_after_a_restart(start):
    bench = start(
        [robot("a"), robot("b", 90)], [task("load", 1, drop=(30, 0)), task("far", 60, release=3)]
    )
    bench.until(lambda: bench.agents["a"].phase == Phase.CARRYING and bench.agents["b"].goal)
    bench.allocator.pause("", True)
    bench.run(2)
    poses = [body.pose(bench.now) for body in bench.bodies.values()]
    bench.restart_allocator()
    bench.run(100)
    assert [body.pose(bench.now) for body in bench.bodies.values()] == poses
    assert (bench.record("load").status, bench.record("load").reason) == (
        Status.WORKING,
        "a is paused",
    )
    assert bench.record("far").reason == "no robot is available; paused (2)"
    bench.allocator.pause("a", False)
    bench.until(lambda: bench.record("far").status is Status.DONE)
    assert bench.begun == [("a", "load"), ("a", "far")]
    with pytest.raises(InputError, match="unknown value 'c'"):
        bench.allocator.pause("c", True)


def test_tasks_that_queue_during_a_pause_run_and_nobody_is_flooded_afterwards(start):
    tasks = [task(f"t{n}", n % 5, release=10.0 * n, duration=2) for n in range(100)]
    bench = start([robot(name) for name in "abc"], tasks)
    bench.allocator.pause("a", True)
    bench.run(600)
    bench.allocator.pause("", True)
    bench.run(100)
    bench.allocator.pause("", False)
    before = len(bench.begun)
    bench.until(lambda: len(bench.begun) == 100)
    counts = Counter(name for name, _ in bench.begun[before:])
    assert len(counts) == 3 and jain(counts.values()) >= 0.95 and counts["a"] < 0.4 * counts.total()


def test_a_robot_that_cannot_drive_gives_back_its_task_and_one_that_has_left_is_forgotten(start):
    bench = start([robot("a"), robot("b", 90)], [task("t", 30)])
    bench.run(5)
    bench.extras["a"] = {"hindrance": "has no server"}
    bench.until(lambda: bench.record("t").status is Status.DONE)
    assert bench.begun == [("b", "t")] and not bench.record("t").failures
    bench.cut = {"a"}
    bench.run(int(FORGET_AFTER) + 20)
    assert list(bench.book.members) == ["b"]
    bench.cut, bench.extras["a"] = set(), {}
    bench.until(lambda: len(bench.book.present) == 2, limit=3)


def test_a_failed_pickup_has_no_drop_leg_and_starts_nothing_that_follows(start):
    bench = start([robot("a"), robot("b")], [task("t", 3, drop=(3, 9)), task("next", after=("t",))])
    for agent in bench.agents.values():
        agent.served = True
    bench.until(lambda: bench.begun)
    ((name, _),) = bench.begun
    bench.obey(name, bench.agents[name].failed("the gripper slipped", bench.now))
    bench.run(60)
    assert bench.bodies[name].pose(bench.now)[:2] == (3, 0) and len(bench.begun) == 1
    assert bench.record("t").status is Status.STRANDED and "slipped" in bench.record("t").reason
    bench.book.resolve("t", "fail", bench.now)
    assert bench.record("next").status is Status.FAILED


def test_cancelling_a_waiting_stranded_finished_or_unknown_task_has_a_clear_answer(start):
    tasks = [
        task("done"),
        task("waiting", skills=["fly"]),
        task("stranded", release=9, duration=500),
    ]
    bench = start([robot("a")], tasks)
    bench.run(15)
    bench.cut = {"a"}
    bench.run(15)
    for one in 2 * tasks:
        bench.book.cancel(one.id, bench.now)
    assert [bench.record(one.id).status.value for one in tasks] == ["done", "cancelled", "stranded"]
    bench.cut = set()
    bench.until(lambda: bench.record("stranded").status is Status.CANCELLED, limit=5)
    assert bench.agents["a"].phase == Phase.IDLE
    with pytest.raises(InputError, match="there is no task 'other'"):
        bench.book.cancel("other", bench.now)


def test_a_robot_without_its_work_server_still_goes_to_charge(start):
    bench = start([robot("a", battery=100)], [task("t")], chargers=(Pose(9, 0),))
    bench.extras["a"] = {"charge": 0.5, "hindrance": NO_WORK_SERVER}
    bench.until(lambda: bench.bodies["a"].pose(bench.now).x == 9, limit=20)
    assert bench.record("t").status is Status.WAITING


def test_a_robot_uses_only_the_chargers_that_name_it():
    chargers = (Charger(Pose(1, 0), frozenset({"b"})), Charger(Pose(50, 0), frozenset({"a"})))
    _, moves = simulate([robot("a", battery=100, charge=0.2)], [task("t", 9)], chargers=chargers)
    assert {(move.x1, move.y1) for move in moves if move.target == "charger"} == {(50, 0)}


@pytest.mark.parametrize("interrupted", [False, True])
def test_charging_that_does_not_start_or_that_stops_is_noticed(start, interrupted):
    bench = start([robot("a", battery=100)], chargers=(Pose(1, 0), Pose(30, 0)))
    bench.extras["a"] = {"charge": 0.2, "charging": interrupted}
    bench.run(int(NO_CHARGE) * (2 if interrupted else 1) - 10)
    member, bench.extras["a"] = bench.book.members["a"], {"charge": 0.2}
    assert (member.charger, member.warning) == (0, "")
    bench.until(lambda: member.warning, limit=int(NO_CHARGE) + 5)
    assert member.warning.startswith("is not charging at (1, 0): its charge has not risen")
    bench.until(lambda: bench.bodies["a"].pose(bench.now)[:2] == (30, 0))
    bench.extras["a"] = {"charge": 0.21}
    bench.until(lambda: not member.warning, limit=3)


def test_yesterdays_task_again_is_a_conflict_and_a_dry_run_accepts_nothing(start):
    bench = start([robot("a")])
    assert bench.allocator.submit([task("1", 2), task("1", 2)], 1.0, dry_run=True) == [True, False]
    assert bench.allocator.submit([task("1", 2)], 1.0) == [True]
    bench.until(lambda: bench.record("1").status is Status.DONE)
    bench.allocator.tidy(1000)
    assert bench.allocator.submit([task("1", 2)], 3600.0) == [False]
    (again,) = bench.allocator.submit([task("1", 2)], 24 * 3600.0)
    assert isinstance(again, Conflict) and "came 24 hours ago and is done" in str(again)


def test_the_journal_and_the_memory_stop_growing_and_keep_what_is_needed(start):
    bench = start([robot("a")], [task("scripted")])
    bench.run(5)
    bench.allocator.submit(
        [task("first"), task("stuck", skills=["fly"], after=("first",))], bench.now
    )
    pages = []
    for batch in range(8):
        for number in range(40):
            bench.allocator.submit([task(f"t{batch}_{number}")], bench.now)
            bench.run(3)
            bench.allocator.explanations()
        bench.allocator.tidy(50)
        pages.append(bench.allocator.journal.db.execute("PRAGMA page_count").fetchone()[0])
        assert set(bench.book.tasks.all) == {"first", "stuck"}
    assert pages[-1] <= 1.1 * pages[3]
    bench.restart_allocator()
    with closing(bench.allocator.journal.db.execute("SELECT id FROM tasks")) as rows:
        assert {"scripted", "first", "stuck"} < (kept := {row[0] for row in rows}) and len(
            kept
        ) == 53
    bench.run(5)
    assert "lacks the skill fly" in bench.record("stuck").reason
    assert bench.begun.count(("a", "scripted")) == 1
