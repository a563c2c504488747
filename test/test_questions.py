"""What `fairx explain` says of a finished run."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from fairx_allocation.journal import questions
from fairx_allocation.journal.narrator import Narrator
from fairx_allocation.journal.reader import read_journal
from fairx_allocation.journal.store import Journal
from fairx_allocation.model.scenario import load_scenario, save_scenario
from fairx_allocation.policy.catalog import make_policy
from fairx_allocation.simulation.events import Simulator

from support import ROOT, fairx, write_scenario

ROBOTS = [
    {"name": "near", "x": 6, "y": 0, "skills": "lift"},
    {"name": "next", "x": 20, "y": 0, "skills": "lift"},
    {"name": "far", "x": 50, "y": 0, "skills": "lift"},
    {"name": "weak", "x": 1, "y": 0},
    {"name": "late", "x": 1, "y": 0, "skills": "lift", "on_duty": 500},
]
TASKS = [
    {"id": "t", "x": 0, "y": 0, "skills": "lift", "drop_x": 0, "drop_y": 40},
    {"id": "never", "x": 0, "y": 0, "skills": "fly", "release": 1},
]


@pytest.fixture
def ask(tmp_path, capsys):
    def run(**scenario):
        assert (
            fairx(
                "simulate",
                write_scenario(tmp_path, **scenario),
                "--policy=formula",
                "--out",
                tmp_path / "run",
            )
            == 0
        )

        def explain(*arguments):
            capsys.readouterr()
            code = fairx("explain", *arguments, "--run", tmp_path / "run", "--json")
            out, err = capsys.readouterr()
            return json.loads(out) if code == 0 else err

        return explain

    return run


def test_instead_of_compares_with_any_robot(ask):
    explain = ask(robots=ROBOTS, tasks=TASKS)
    assert explain("t")["text"] == "near takes t rather than next: it starts 14 s sooner."
    far = explain("t", "--instead-of=far")
    assert far["text"] == "near takes t rather than far: it starts 44 s sooner."
    assert sum(reason["relevance"] for reason in far["reasons"]) + far[
        "remainder"
    ] == pytest.approx(far["margin"])
    assert far["margin"] > explain("t")["margin"] == explain("t", "--instead-of=next")["margin"]
    assert (
        explain("t", "--instead-of=weak")["text"]
        == "near takes t. weak is barred: lacks the skill lift."
    )
    assert "late is off duty for another 500 s" in explain("t", "--instead-of=late")["text"]
    assert "did you mean 'far'?" in explain("t", "--instead-of=farr")
    assert "the robot that was chosen" in explain("t", "--instead-of=near")
    assert "lacks the skill fly" in explain("never", "--instead-of=far")
    assert "no task 'x', and no robot" in explain("x")


def test_a_waiting_task_and_an_idle_robot_have_their_reasons(ask):
    explain = ask(robots=ROBOTS, tasks=TASKS)
    assert explain("never")["text"].startswith("never has waited 45 s: no robot can do it")
    assert explain("weak")["text"] == "weak has no task: it cannot do never: lacks the skill fly."
    assert explain("far", "--at=0")["text"] == "far has no task: no task is waiting."
    assert explain("late", "--at=10")["text"] == "late has no task: it is off duty."
    assert explain("near", "--at=10")["task"] == "t"


def test_a_robot_is_not_said_to_park_under_return_home_or_to_lack_a_task_that_follows_another(ask):
    tasks = [{"id": "t", "x": 0, "y": 0, "duration": 50}, {"id": "u", "x": 0, "y": 0, "after": "t"}]
    explain = ask(robots=ROBOTS[:2], tasks=tasks, parking=[[1, 0]], return_home=True)
    assert (
        explain("next", "--at=9")["text"]
        == "next has no task: the waiting tasks follow others that are not done."
    )


def test_a_robot_says_why_it_went_to_park_and_why_it_then_stays(ask):
    tasks = [
        {"id": f"t{n}", "x": 0, "y": 0, "drop_x": 30, "drop_y": 0, "release": 100 * n}
        for n in range(5)
    ]
    explain = ask(
        robots=[{"name": "a", "x": 0, "y": 0}],
        tasks=tasks,
        places={"door": [2, 0]},
        parking=["door", [25, 0]],
    )
    why = explain("a", "--at=390")
    assert (
        why["kind"] == "parking"
        and "parks at door" in why["text"]
        and "28 m more driving" in why["text"]
    )
    assert why["margin"] > 0 and abs(why["remainder"]) < 1e-6
    explain = ask(robots=[{"name": "a", "x": 0, "y": 0}], tasks=tasks[:1], parking=[[27, 0]])
    assert (
        "Parking at (27, 0) would save 0.75 s of the waiting to come for 3 m more driving"
        in explain("a")["text"]
    )


def test_every_journalled_decision_is_made_again_to_the_last_bit(tmp_path):
    scenario = load_scenario(ROOT / "config/warehouse.yaml")
    scenario = type(scenario)(scenario.site, scenario.robots, scenario.tasks[:25])
    save_scenario(scenario, tmp_path / "scenario.yaml")
    policy, reviews = make_policy("fairx"), []
    with closing(Journal(tmp_path / "journal.db", durable=False)) as journal:
        narrator = Narrator(journal, policy.network)

        def keep(book, step, now):
            journal.write(step.changed, [], book.ledger)
            narrator.note(book, step, now)
            reviews.extend({id(one): one for _, one in narrator.pending if one}.values())
            narrator.tell()

        Simulator(scenario, policy, observer=keep).run()
    site = load_scenario(tmp_path / "scenario.yaml").site
    assert len(reviews) > 25
    with read_journal(tmp_path / "journal.db") as journal:
        for number, review in enumerate(reviews, start=1):
            then, again = review.decision, questions.decide_again(journal, number, site)[0].decision
            assert (again.assigned, again.reserved, again.parking) == (
                then.assigned,
                then.reserved,
                then.parking,
            )
            assert not then.scores or np.array_equal(again.scores.total, then.scores.total)


def test_a_decision_that_no_longer_comes_out_the_same_is_not_explained(ask, tmp_path):
    explain = ask(robots=ROBOTS, tasks=TASKS)
    with closing(sqlite3.connect(tmp_path / "run/journal.db")) as journal, journal:
        journal.execute("""UPDATE tasks SET record = replace(record, '"x": 0.0', '"x": 30.0')""")
    assert "no longer comes out the same" in explain("t", "--instead-of=far")
