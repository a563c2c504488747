import json
import math
from itertools import pairwise, permutations
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairx_allocation.dispatch.planner import MAX_REDIRECTIONS
from fairx_allocation.dispatch.records import Status
from fairx_allocation.model.checks import InputError
from fairx_allocation.model.floor import Pose
from fairx_allocation.model.site import OBJECTIVES, Objective
from fairx_allocation.policy.catalog import POLICIES, make_policy
from fairx_allocation.policy.matching import best_pairs
from fairx_allocation.policy.neighbors import Features
from fairx_allocation.policy.network import SHIPPED
from fairx_allocation.policy.situation import Decision

from support import UNFAIR, first_step, fleets, robot, simulate, task, workloads

PARKING = (Pose(5, 5), Pose(30, 30))


def able(one, job):
    return job.skills <= one.skills and job.weight <= one.payload and job.robot in ("", one.name)


@pytest.mark.parametrize("policy", POLICIES)
@given(fleets(), workloads())
def test_every_policy_keeps_the_hard_rules_and_serves_what_it_can(policy, robots, tasks):
    records, _ = simulate(robots, tasks, policy, parking=PARKING)
    for job in tasks:
        record = records[job.id]
        if record.status is Status.DONE:
            (one,) = (one for one in robots if one.name == record.robot)
            assert able(one, job)
            assert max(job.ready, one.on_duty) <= record.start <= one.off_duty + 1e-6
            assert all(records[earlier].end <= record.start for earlier in job.after)
        else:
            assert record.status is Status.WAITING and record.reason
            blocked = any(records[earlier].status is not Status.DONE for earlier in job.after)
            assert blocked or not any(able(one, job) and one.off_duty == math.inf for one in robots)
    for one in robots:
        spans = sorted((r.start, r.end) for r in records.values() if r.robot == one.name)
        assert all(first[1] <= second[0] for first, second in pairwise(spans))


@pytest.mark.parametrize("policy", POLICIES)
def test_a_task_waits_with_a_reason_while_there_is_no_robot(policy):
    book, step = first_step([], [task("t")], policy)
    assert not step.assignments
    assert book.tasks.get("t").reason == "no robot is available"


@given(st.integers(0, 10**6), st.integers(1, 4), st.integers(1, 4))
def test_the_matching_equals_brute_force(seed, robots, tasks):
    rng = np.random.default_rng(seed)
    scores = np.where(rng.random((robots, tasks)) < 0.3, -np.inf, rng.normal(1, 2, (robots, tasks)))
    best = max(
        sum(scores[row, column] for row, column in enumerate(choice) if column is not None)
        for choice in permutations([*range(tasks), *[None] * robots], robots)
    )
    assert sum(scores[pair] for pair in best_pairs(scores)) == pytest.approx(best)


def test_a_robot_about_to_finish_nearby_beats_an_idle_one_far_off():
    robots = [robot("near"), robot("far", 100)]
    tasks = [task("first", duration=10), task("second", 30, release=8)]
    assert simulate(robots, tasks)[0]["second"].robot == "near"
    assert simulate(robots, tasks, "nearest")[0]["second"].robot == "far"


def test_a_robot_is_redirected_to_a_task_on_its_way():
    records, _ = simulate([robot("a")], [task("far", 100), task("close", 12, release=10)])
    assert records["close"].start == pytest.approx(12)
    assert records["far"].attempt == 2


def test_redirections_are_capped():
    distractions = [task(f"t{n}", n + 1.5, release=n + 1.0) for n in range(30)]
    records, _ = simulate([robot("a")], [task("far", 200), *distractions])
    assert records["far"].redirections == MAX_REDIRECTIONS


def test_a_robot_is_there_when_an_announced_task_may_start():
    records, _ = simulate([robot("a")], [task("t", 50, earliest_start=500)])
    assert records["t"].start == 500


def test_higher_priority_goes_first_whatever_the_distance():
    records, _ = simulate([robot("a")], [task("close", 1), task("urgent", 500, priority=1)])
    assert records["urgent"].start < records["close"].start


def test_a_task_past_the_age_limit_goes_first():
    stream = [task(f"t{n}", release=4.0 * n, duration=5) for n in range(100)]
    tasks = [task("remote", 300), *stream]
    records, _ = simulate([robot("a")], tasks, objective=Objective(age_limit=60))
    assert records["remote"].start <= 60 + 5 + 300
    assert simulate([robot("a")], tasks)[0]["remote"].start > 500


def test_a_pressing_deadline_goes_before_a_nearer_task():
    tasks = [task("close", 10, duration=30), task("due", -14, duration=30, deadline=46)]
    assert simulate([robot("a")], tasks)[0]["due"].end <= 46


def test_a_robot_that_cannot_do_a_late_task_does_not_make_it_wait():
    robots = [robot("a", skills=["lift"]), robot("unable", 100)]
    tasks = [task(f"t{n}", -60, n, skills=["lift"]) for n in range(3)]
    records, _ = simulate(robots, [*tasks, task("urgent", 100, skills=["lift"], deadline=20)])
    assert records["urgent"].start == 100


@pytest.mark.parametrize(
    ("answer", "message"), [(None, "must return a Decision"), (Decision({0: -1}), "no robot by -1")]
)
def test_a_users_policy_is_told_what_is_wrong_with_its_answer(answer, message):
    with pytest.raises(InputError, match=message):
        first_step([robot("a")], [task("t")], SimpleNamespace(decide=lambda *_: answer))


def test_the_reward_objective_gives_hard_work_to_the_capable():
    robots = [robot("weak", 0, capability=1), robot("strong", 3, capability=9)]
    tasks = [task("hard", difficulty=10, duration=10)]
    assert simulate(robots, tasks)[0]["hard"].robot == "weak"
    assert simulate(robots, tasks, objective=OBJECTIVES["reward"])[0]["hard"].robot == "strong"


def test_idle_robots_park_near_demand_and_never_share_a_place():
    robots = [robot(name, 90) for name in "abc"]
    tasks = [task(f"t{n}", drop=(90, 0), release=300.0 * n) for n in range(12)]
    places = (Pose(2, 0), Pose(5, 0), Pose(80, 0))
    records, moves = simulate(robots, tasks, parking=places, fairness=UNFAIR)
    assert records["t11"].start - records["t11"].ready <= 5
    last_stops = {move.robot: (move.x1, move.y1) for move in moves}
    parked = [stop for stop in last_stops.values() if stop in {place[:2] for place in places}]
    assert len(set(parked)) == len(parked) >= 2


def test_without_parking_places_idle_robots_stay():
    _, moves = simulate(
        [robot("a"), robot("b", 50)], [task(f"t{n}", 9, release=n) for n in (1, 99)]
    )
    assert {move.target for move in moves} <= {"t1", "t99"}


def test_what_a_robot_reports_hearing_decides_between_equals():
    robots, tasks = [robot("a", -20), robot("b", 20)], [task("t", drop=(0, 40))]

    def winner(policy, listener):
        heard = {listener.name: [Features("n", *listener.start[:2], 0.0, 1.0)]}
        return first_step(robots, tasks, policy, heard)[0].tasks.get("t").robot

    assert {winner("fairx", listener) for listener in robots} == {"a", "b"}
    assert len({winner("formula", listener) for listener in robots}) == 1


class Reckless:
    def decide(self, situation, allowed):
        return Decision(assigned=dict.fromkeys(range(len(situation.backlog.tasks)), 0))


def test_a_users_policy_cannot_break_a_hard_rule_or_double_book():
    tasks = [task("one"), task("two"), task("heavy", weight=9)]
    book, _ = first_step([robot("a")], tasks, "test_policies:Reckless")
    assert [record.task.id for record in book.tasks.all.values() if record.robot] == ["two"]
    assert "carries 0 kg, and the load weighs 9 kg" in book.tasks.get("heavy").reason


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"format": 2}, "format 2"),
        ({"features": ["altitude"]}, "altitude"),
        ({"layers": [[[1.0]]]}, "layer 1 is damaged"),
        ({"neighbors": 9}, "field 'neighbors'"),
        ({"sha256": "0"}, "do not match its sha256"),
        ({"layers": "none"}, "is not a weights file"),
    ],
)
def test_bad_weights_are_refused_by_name(tmp_path, damage, message):
    path = tmp_path / "weights.json"
    path.write_text(json.dumps(json.loads(SHIPPED.read_text()) | damage))
    with pytest.raises(InputError, match=f"weights.json: .*{message}"):
        make_policy(str(path))


def test_an_urgent_task_waits_for_a_busy_robot_that_starts_it_sooner():
    tasks = [task("now", duration=6), task("urgent", 1, release=5, priority=1)]
    tasks.append(task("other", 150, release=5))
    assert simulate([robot("near"), robot("far", 200)], tasks)[0]["urgent"].robot == "near"


def test_time_spent_behind_another_task_does_not_count_as_age():
    tasks = [task("long", duration=1000), task("next", after=("long",), duration=9)]
    records, _ = simulate([robot("a")], [*tasks, task("urgent", 5, release=990, priority=1)])
    assert records["urgent"].start < records["next"].start


def test_a_robot_past_its_shift_keeps_its_parking_place():
    tasks = [task(f"t{n}", drop=(40, 0), release=100.0 * n) for n in range(9)]
    robots = [robot("a", 9, off_duty=95.0), robot("b", 30, on_duty=99.0)]
    _, moves = simulate(robots, tasks, parking=(Pose(1, 0),))
    assert {move.robot for move in moves if move.target == "parking"} == {"a"}
