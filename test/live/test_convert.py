import math
from dataclasses import replace

import pytest
from hypothesis import given
from rclpy.serialization import deserialize_message, serialize_message

from fairx_allocation.dispatch.messages import (
    Assignment,
    Order,
    Outcome,
    Phase,
    Report,
    Result,
    Ticket,
)
from fairx_allocation.model.floor import Pose
from fairx_allocation.policy.neighbors import Features
from fairx_allocation.ros import convert
from fairx_allocation.ros.localizer import carried_forward

from support import fleets, workloads


def over_the_wire(message):
    return deserialize_message(serialize_message(message), type(message))


@given(workloads(latest=0))
def test_an_assignment_and_its_task_survive_the_wire(tasks):
    for task in tasks:
        order = Order(replace(task, at=task.at._replace(yaw=0.5)), 3, granted=True)
        sent = Assignment("a", "me", "journal", 2, 7, order, 1.5, 5.0)
        assert convert.assignment_from_msg(over_the_wire(convert.assignment_to_msg(sent))) == sent


@given(fleets())
def test_a_capability_survives_the_wire(robots):
    for robot in robots:
        assert convert.capability_from_msg(over_the_wire(convert.capability_to_msg(robot))) == robot


def test_a_report_survives_the_wire():
    own, other = Features("a", 1.5, 2, 3, 0.5), Features("b", 4, 5, 0, 1)
    outcome = Outcome(Ticket("old", 2), Result.FAILED, "blocked")
    state = (Pose(1, 2, 0.3), Pose(3, 4), 12.0, Phase.CARRYING, Ticket("t", 1), outcome)
    sent = Report("a", "me", 9, "journal", *state, own, (other,))
    assert convert.report_from_msg(over_the_wire(convert.report_to_msg(sent))) == sent


def test_odometry_carries_a_fix_forward_in_the_maps_frame():
    moved = carried_forward(Pose(10, 10, math.pi / 2), then=Pose(1, 0, 0), now=Pose(3, 0, 0.1))
    assert moved == pytest.approx((10, 12, math.pi / 2 + 0.1))
