import numpy as np
import pytest

from fairx_allocation.dispatch import tasks as task_table
from fairx_allocation.dispatch import window
from fairx_allocation.dispatch.records import Status
from fairx_allocation.model.floor import Pose
from fairx_allocation.model.site import Objective

from bench import Bench
from support import first_step, robot, simulate, task

PATIENT = Objective(age_limit=200)


@pytest.mark.parametrize("policy", ["fairx", "formula"])
def test_under_lasting_overload_no_task_is_overtaken_by_much_younger_ones(policy):
    rng = np.random.default_rng(0)
    easy = [
        task(f"t{n}", *rng.uniform(0, 9, 2), release=5.0 * n, duration=15, priority=n % 2)
        for n in range(250)
    ]
    awkward = [task("far", 90, 90), task("long", duration=200), task("low", priority=-5)]
    records, _ = simulate([robot("a"), robot("b")], [*awkward, *easy], policy, objective=PATIENT)
    for record in records.values():
        overtakers = (one.release for one in records.values() if one.start < record.start)
        assert max(overtakers, default=0) <= record.release + 2 * PATIENT.age_limit


def test_a_task_that_needs_a_full_battery_gets_one_though_small_tasks_keep_coming():
    small = [task(f"t{n}", n % 3, release=20.0 * n, duration=30) for n in range(200)]
    robots = [robot("a", battery=20, charge=0.5, charge_power=2000)]
    tasks = [task("long", 1, duration=2200), *small]
    records, _ = simulate(robots, tasks, chargers=[Pose(0, 3)], objective=PATIENT)
    assert records["long"].start < 2 * PATIENT.age_limit


def test_of_a_very_long_queue_the_policy_sees_a_part_and_every_task_has_a_reason(monkeypatch):
    monkeypatch.setattr(window, "SIZE", 20)
    tasks = [task(f"t{n}", n) for n in range(99)] + [task("urgent", 50, priority=1)]
    book, step = first_step([robot("a")], tasks)
    assert len(book.planner.review.situation.backlog.tasks) == 20
    assert step.assignments[0].order.task.id == "urgent"
    assert all(one.reason for one in step.changed if one.status is Status.WAITING)


def test_tasks_that_nobody_can_do_hide_no_others_however_many_they_are(monkeypatch):
    monkeypatch.setattr(window, "SIZE", 20)
    tasks = [task(f"t{n:02}", n, skills=["fly"] * (n % 30 != 29)) for n in range(95)]
    records, _ = simulate([robot("a")], tasks)
    assert [key for key, one in records.items() if one.end] == ["t29", "t59", "t89"]


def test_in_a_very_long_queue_a_task_ages_only_from_when_it_can_start(monkeypatch):
    monkeypatch.setattr(window, "SIZE", 4)
    followers = [task(f"later{n}", n, duration=30, after=("first",)) for n in range(12)]
    tasks = [task("first", duration=1000), *followers, task("old", 9, release=500)]
    records, _ = simulate([robot("a")], tasks, objective=PATIENT)
    assert sorted(records, key=lambda key: records[key].start)[:2] == ["first", "old"]


def test_a_scenarios_tasks_wait_outside_a_full_queue(tmp_path, monkeypatch):
    monkeypatch.setattr(task_table, "MAX_OPEN", 3)
    bench = Bench(tmp_path / "j.db", [robot("a")], [task(f"t{n}", n) for n in range(7)])
    bench.run(1)
    assert len(bench.book.tasks.open) == 3 and bench.allocator.wake_at > bench.now
    bench.until(lambda: bench.allocator.journal.counts() == {"done": 7})


def test_a_full_queue_refuses_only_what_does_not_fit(tmp_path, monkeypatch):
    monkeypatch.setattr(task_table, "MAX_OPEN", 3)
    bench = Bench(tmp_path / "j.db", [robot("a")])
    *accepted, refused = bench.allocator.submit([task(f"t{n}", n) for n in range(4)], 0.0)
    assert accepted == [True] * 3 and "queue is full" in str(refused)
    bench.until(lambda: not bench.book.tasks.open)
    assert bench.allocator.journal.counts() == {"done": 3}
