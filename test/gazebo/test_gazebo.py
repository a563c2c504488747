"""Run by `make test-gazebo`; with no Gazebo these fail, they do not skip."""

from gazebo_swarm import measure
from support import ROOT, write_scenario

WEST, EAST = {"x": 3, "y": 6}, {"x": 12, "y": 6.7}


def test_bodies_deliver_through_a_doorway_without_touching_anything(tmp_path):
    robots = [{"name": f"r{n}", "x": 4 + 5 * (n % 2), "y": 2 + n} for n in range(4)]
    ends = [(WEST, EAST), (EAST, WEST)] * 4
    tasks = [
        {"id": f"t{n}", **first, "drop_x": second["x"], "drop_y": second["y"], "duration": 1}
        for n, (first, second) in enumerate(ends)
    ]
    floor = str(ROOT / "config/maps/warehouse.yaml")
    path = write_scenario(tmp_path, map=floor, robots=robots, tasks=tasks)
    seen = measure(path, tmp_path / "run", "--time-scale=3", timeout=400)
    assert (seen["done"], seen["seen_done"]) == (8, 8)
    assert seen["robot_gap"] > 0 and seen["wall_gap"] > 0
    assert seen["samples_per_second"] > 10
