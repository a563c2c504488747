import math
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from fairx_allocation.model.floor import Pose
from fairx_allocation.model.occupancy import Grid
from fairx_allocation.model.scenario import load_scenario
from fairx_allocation.model.site import Charger
from fairx_allocation.simulation.placement import resized, spread_out
from fairx_allocation.simulation.world import wall_boxes, write_world

from support import DEMO, robot, scenario
from traffic import drive, walled

FLOORS = {
    "door": walled(12, 8, (5.9, 0, 6.1, 3.55), (5.9, 4.45, 6.1, 8)),
    "corridor": walled(12, 8, (4, 0, 8, 3.6), (4, 4.4, 8, 8)),
}
speeds = st.lists(st.sampled_from([0.6, 1.0, 1.4]), min_size=4, max_size=8)
few = settings(max_examples=6, phases=[Phase.generate])  # shrinking a deadlock takes minutes


def assert_safe_and_finished(outcome):
    assert outcome.seconds < math.inf
    assert outcome.gap > 0 and outcome.wall > 0


def test_a_robot_alone_takes_the_time_that_the_allocator_expects():
    outcome = drive(scenario([robot("a", speed=2.0)]), [[Pose(30, 40)]], work=0)
    assert outcome.seconds == pytest.approx(25, abs=0.3)


@pytest.mark.parametrize("floor", FLOORS)
@few
@given(speeds)
def test_two_crowds_get_through_a_passage_that_fits_one_robot(floor, speeds):
    robots = [
        robot(f"r{n}", 2 + 8 * (n % 2), 1 + 1.5 * (n // 2), speed=v) for n, v in enumerate(speeds)
    ]
    goals = [[Pose(12 - one.start.x, one.start.y)] for one in robots]
    assert_safe_and_finished(drive(scenario(robots, floor=FLOORS[floor]), goals))


@few
@given(speeds)
def test_all_get_their_turn_at_one_stop_though_none_leaves_it_unasked(speeds):
    robots = [robot(f"r{n}", 3 * n % 10, n, speed=v) for n, v in enumerate(speeds)]
    outcome = drive(scenario(robots), [[Pose(5, 5)]] * len(robots), work=4)
    assert_safe_and_finished(outcome)
    assert outcome.seconds > 4 * len(robots)


def test_an_idle_robot_is_brought_out_of_a_dead_end():
    floor = walled(12, 6, (8, 0, 12, 2.6), (8, 3.4, 12, 6))
    world = scenario([robot("idle", 11.5, 3), robot("next", 2, 3)], floor=floor)
    assert_safe_and_finished(drive(world, [[], [Pose(11.5, 3)]]))


def test_added_robots_start_apart_and_off_the_walls():
    world = spread_out(resized(load_scenario(DEMO), 40))
    assert len({one.name for one in world.robots}) == 40
    for one in world.robots:
        assert world.site.floor.clearance(np.array([one.start[:2]])) >= one.radius
        assert all(one.start.gap(other.start) > 0.5 for other in world.robots if other is not one)


def test_a_resized_fleet_keeps_the_chargers_of_its_models():
    chargers = [Charger(Pose(9, n), frozenset(names)) for n, names in enumerate(["a", "b", ""])]
    world = scenario([robot("a"), robot("b", 3)], chargers=chargers)
    assert [one.robots for one in resized(world, 1).site.chargers] == [{"a"}, set()]
    assert [one.robots for one in resized(world, 3).site.chargers] == [
        {"a", "robot_2"},
        {"b"},
        set(),
    ]


@given(st.integers(0, 10**6))
def test_wall_boxes_cover_each_occupied_cell_once(seed):
    cells = np.random.default_rng(seed).choice([0, -1, 100, 100], (7, 9)).astype(np.int8)
    covered = np.zeros_like(cells)
    for left, bottom, right, top in wall_boxes(Grid(cells, 1.0, Pose(0, 0))):
        covered[bottom:top, left:right] += 100
    assert (covered == np.where(cells == 100, 100, 0)).all()


def test_the_world_needs_no_download_and_colours_robots_by_capability(tmp_path):
    world = load_scenario(DEMO)
    write_world(world, 1.0, tmp_path / "world.sdf")
    root = ElementTree.parse(tmp_path / "world.sdf")
    assert root.find(".//uri") is None
    colours = {
        (one.capability, root.findtext(f".//model[@name='{one.name}']//diffuse"))
        for one in world.robots
    }
    assert len(colours) == len({colour for _, colour in colours}) == 5


def test_a_robot_on_a_charger_lets_another_past_and_returns():
    floor, charger = walled(10, 6, (6, 0, 10, 2.6), (6, 3.4, 10, 6)), Pose(7.5, 3)
    robots = [robot("charging", 6.8, 3), robot("passing", 2, 3)]
    world = scenario(robots, floor=floor, chargers=(charger,))
    outcome = drive(world, [[charger], [Pose(9, 3), Pose(2, 1)]], work=15)
    assert_safe_and_finished(outcome)
    assert outcome.poses[0].gap(charger) < 0.35
