import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given

from fairx_allocation import InputError, allocate
from fairx_allocation.model.scenario import load_scenario
from fairx_allocation.policy.baselines import Nearest
from fairx_allocation.policy.network import SHIPPED

from support import ROOT, fleets, simulate, workloads

FLEET = [{"name": "ada", "x": 0, "y": 0}, {"name": "bo", "x": 9, "y": 0, "skills": {"lift"}}]
HOSPITAL = ROOT / "config/hospital.yaml"


def test_each_task_is_planned_and_explained_or_has_a_reason():
    tasks = [
        {"id": "later", "x": np.float32(2), "y": np.int64(0), "after": ("near",)},
        {"id": "near", "x": 1, "y": 0},
        {"id": "crate", "x": 1, "y": 1, "skills": "lift"},
        {"id": "roof", "x": 1, "y": 0, "skills": ["fly"]},
    ]
    allocation = allocate(FLEET, tasks)
    assert allocation.plan == {"ada": ["near", "later"], "bo": ["crate"]}
    assert allocation.explanations["crate"].excluded == {"ada": "lacks the skill lift"}
    assert "lacks the skill fly" in allocation.unassigned["roof"]
    assert (allocation.figures["done"], allocation.figures["unfinished"]) == (3, 1)


@given(fleets(), workloads())
def test_the_plan_is_what_the_simulator_does(robots, tasks):
    allocation, (records, _) = allocate(robots, tasks, "formula"), simulate(robots, tasks)
    planned = [key for own in allocation.plan.values() for key in own]
    assert sorted([*planned, *allocation.unassigned]) == sorted(records)
    for name, own in allocation.plan.items():
        assert all(records[key].robot == name for key in own)
        assert (np.diff([records[key].start for key in own]) >= 0).all()


def test_a_site_gives_its_walls_and_places_and_a_policy_may_be_an_object_or_a_path():
    fleet, tasks = [{"name": "a", "place": "pharmacy"}], [{"id": "t", "place": "laboratory"}]
    for site, policy in ((str(HOSPITAL), Nearest()), (load_scenario(HOSPITAL).site, SHIPPED)):
        assert allocate(fleet, tasks, policy, site).figures["distance"] > 10  # 8 m apart


@pytest.mark.parametrize(
    ("fleet", "tasks", "message"),
    [
        ([], [], "at least one robot"),
        (FLEET * 2, [], r"fleet\[2\]: field 'name': 'ada' is used twice"),
        (FLEET, [{"id": "t", "x": 1}], r"tasks\[0\]: field 'y': is missing"),
        (FLEET, [{"id": "t", "x": 1, "y": 1, "robot": "boo"}], "did you mean 'bo'"),
        (FLEET, ["t"], r"tasks\[0\]: must be a mapping"),
    ],
)
def test_bad_input_is_refused_by_position_and_field(fleet, tasks, message):
    with pytest.raises(InputError, match=message):
        allocate(fleet, tasks)


def test_it_needs_neither_ros_nor_torch():
    code = (
        f"import sys, fairx_allocation as f; f.allocate({FLEET}, [dict(id='t', x=1, y=1)]);"
        "assert not {'rclpy', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
