import json
import math
from itertools import pairwise

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from fairx_allocation.dispatch.records import Status
from fairx_allocation.model.checks import InputError
from fairx_allocation.model.floor import Pose, length, points
from fairx_allocation.model.occupancy import read_grid
from fairx_allocation.model.route_graph import read_graph
from fairx_allocation.model.scenario import load_scenario, save_scenario

from support import DEMO, robot, simulate, task, write_scenario
from traffic import walled

ROBOTS = [{"name": "a", "x": 0.5, "y": 0.5}]
GREYS = np.array([[0, 100, 205, 254]], dtype=np.uint8)
WALL = walled(20, 12, (9.9, 0, 10.1, 9))
SQUARE = {1: (0, 0), 2: (10, 0), 3: (10, 10), 4: (0, 10)}
RING = [(1, 2), (2, 3), (3, 4), (4, 1)]


def write_map(folder, pixels, image="map.png", **keys):
    Image.fromarray(pixels).save(folder / image)
    usual = {"resolution": 1, "origin": [0, 0, 0], "negate": 0}
    thresholds = {"occupied_thresh": 0.65, "free_thresh": 0.196}
    (folder / "map.yaml").write_text(yaml.safe_dump({"image": image} | usual | thresholds | keys))
    return folder / "map.yaml"


def write_graph(folder, nodes=SQUARE, edges=RING):
    features = [
        {"properties": {"id": key}, "geometry": {"type": "Point", "coordinates": at}}
        for key, at in nodes.items()
    ] + [
        {"properties": {"id": 99, "startid": a, "endid": b}, "geometry": {"type": "LineString"}}
        for a, b in edges
    ]
    (folder / "graph.geojson").write_text(json.dumps({"features": features}))
    return folder / "graph.geojson"


@pytest.mark.parametrize("image", ["map.png", "map.pgm"])
@pytest.mark.parametrize(
    ("keys", "cells"),
    [
        ({}, [100, -1, -1, 0]),  # grey 205 is 0.19608, just over the threshold
        ({"free_thresh": 0.25}, [100, -1, 0, 0]),
        ({"negate": True}, [0, -1, 100, 100]),
        ({"mode": "scale"}, [100, 91, 1, 0]),
        ({"mode": "raw"}, [0, 100, -1, -1]),
    ],
)
def test_greys_become_cells_as_in_map_server(tmp_path, image, keys, cells):
    assert read_grid(write_map(tmp_path, GREYS, image, **keys)).cells.tolist() == [cells]


def test_sixteen_bits_are_scaled_and_transparency_is_unknown(tmp_path):
    deep = GREYS.astype(np.uint16) * 257
    assert read_grid(write_map(tmp_path, deep)).cells.tolist() == [[100, -1, -1, 0]]
    faint = np.array([[[254, 254, 254, 255], [254, 254, 254, 9]]], dtype=np.uint8)
    assert read_grid(write_map(tmp_path, faint)).cells.tolist() == [[0, -1]]


def test_the_top_row_is_farthest_from_a_rotated_origin(tmp_path):
    pixels = np.array([[0, 254, 254], [254, 254, 254]], dtype=np.uint8)
    grid = read_grid(write_map(tmp_path, pixels, origin=[10, 20, math.pi / 2]))
    assert grid.to_metres(np.argwhere(grid.cells == 100)[:, ::-1] + 0.5)[0] == pytest.approx(
        [8.5, 20.5]
    )


def around_the_wall(start, end, radius=0.25):
    """Return the true length: tangents to the circles on the wall's two corners, and arcs."""
    total = 0.2
    for point, corner in ((start, Pose(9.9, 9)), (end, Pose(10.1, 9))):
        gap, rise = point.gap(corner), math.atan2(9 - point.y, abs(corner.x - point.x))
        total += math.sqrt(gap**2 - radius**2) + radius * (rise + math.asin(radius / gap))
    return total


@given(st.floats(0.5, 9), st.floats(0.5, 8), st.floats(11, 19.5), st.floats(0.5, 8))
def test_a_route_round_a_wall_is_within_three_percent_of_the_shortest(x0, y0, x1, y1):
    start, end = Pose(x0, y0), Pose(x1, y1)
    route = WALL.route(start, end)
    assert length(route) == pytest.approx(around_the_wall(start, end), rel=0.03)
    assert length(route) == pytest.approx(WALL.distance(start, end), abs=1e-3)
    samples = np.vstack([np.linspace(a[:2], b[:2]) for a, b in pairwise(route)])
    assert WALL.clearance(samples).min() > 0.15


def test_only_robots_that_fit_through_the_door_get_the_task():
    floor = walled(12, 8, (5.9, 0, 6.1, 3.65), (5.9, 4.35, 6.1, 8))
    wide, slim = robot("wide", 5, 4, radius=0.45), robot("slim", 1, 1)
    job = task("t", 4, 4, drop=(10, 4))
    assert simulate([wide, slim], [job], "fairx", floor=floor)[0]["t"].robot == "slim"
    record = simulate([wide], [job], "fairx", floor=floor)[0]["t"]
    assert "has no way to the drop at its radius of 0.45 m" in record.reason


@pytest.mark.parametrize("policy", ["fairx", "nearest", "auction", "matching"])
def test_robots_on_two_islands_each_serve_their_own(policy):
    floor = walled(12, 8, (5.9, 0, 6.1, 8))
    tasks = [task(f"t{n}", 5 + 2 * (n % 2), 1 + n, release=n, deadline=30) for n in range(6)]
    robots = [robot("west", 1, 1), robot("east", 11, 1)]
    site = {"floor": floor, "parking": (Pose(4, 4), Pose(8, 4))}
    records, _ = simulate(robots, [*tasks, task("across", 2, 2, drop=(9, 2))], policy, **site)
    assert [records[one.id].robot for one in tasks] == ["west", "east"] * 3
    assert records["across"].status is Status.WAITING


@pytest.mark.parametrize(
    ("start", "end", "metres"),
    [
        ((0, 0), (10, 0), 10),
        ((10, 0), (0, 0), 30),
        ((2, 0), (7, 0), 5),
        ((7, 0), (2, 0), 35),
        ((2, -1), (12, 5), 1 + 8 + 5 + 2),
        ((3, 3), (3, 3), 0),
    ],
)
def test_lanes_are_one_way_and_may_be_joined_anywhere(tmp_path, start, end, metres):
    graph = read_graph(write_graph(tmp_path))
    assert graph.distances(points([start]), points([end]))[0, 0] == pytest.approx(metres)
    assert length(graph.route(Pose(*start), Pose(*end))) == pytest.approx(metres)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"tasks": [{"id": "t", "x": 1.5, "y": 0.5}]},
            r"row 1: field 'x': \(1.5, 0.5\) is inside a wall",
        ),
        ({"tasks": [{"id": "t", "x": 9, "y": 9}]}, "is outside the map"),
        ({"parking": [[2.5, 0.5]]}, "parking row 1: .* is inside unmapped space"),
        ({"map": "lost.yaml"}, "lost.yaml: No such file"),
        ({"graph": "graph.geojson"}, "either a map or a graph"),
    ],
)
def test_what_does_not_fit_the_map_is_refused(tmp_path, keys, message):
    write_map(tmp_path, np.array([[254, 0, 205]], dtype=np.uint8))
    with pytest.raises(InputError, match=message):
        load_scenario(write_scenario(tmp_path, **{"robots": ROBOTS, "map": "map.yaml"} | keys))


def test_a_missing_image_and_a_broken_graph_are_named(tmp_path):
    path = write_map(tmp_path, GREYS)
    (tmp_path / "map.png").unlink()
    with pytest.raises(InputError, match=r"field 'image': .*map\.png cannot be read: No such file"):
        read_grid(path)
    with pytest.raises(InputError, match="feature 5: field 'endid': there is no node 7"):
        read_graph(write_graph(tmp_path, edges=[(1, 7)]))
    (tmp_path / "graph.geojson").write_text('{"features": [')
    with pytest.raises(InputError, match="is not valid JSON"):
        read_graph(tmp_path / "graph.geojson")


def test_a_saved_scenario_keeps_its_map(tmp_path):
    original = load_scenario(DEMO)
    save_scenario(original, tmp_path / "copy.yaml")
    copy = load_scenario(tmp_path / "copy.yaml")
    assert (copy.site.floor.grid.cells == original.site.floor.grid.cells).all()
    assert (copy.robots, copy.site.chargers) == (original.robots, original.site.chargers)


def test_demand_is_drawn_only_where_a_robot_can_go(tmp_path):
    write_map(tmp_path, np.array([[254, 254, 0, 254]] * 2, dtype=np.uint8))
    demand = {"count": 30, "rate": 1, "area": [0, 0, 4, 2]}
    tasks = load_scenario(
        write_scenario(tmp_path, robots=ROBOTS, map="map.yaml", demand=demand)
    ).tasks
    assert len(tasks) == 30 and max(stop.x for one in tasks for stop in (one.at, one.end)) < 2


def test_a_robot_in_a_tight_spot_is_not_planned_out_through_the_wall():
    floor = walled(10, 6, (0, 0.8, 7, 0.9))
    assert floor.distance(Pose(1, 0.5), Pose(1, 3)) > 12
    assert floor.for_radius(0.45).distance(Pose(1, 0.5), Pose(1, 3)) == math.inf


def test_a_robot_with_a_battery_is_not_sent_down_a_lane_with_no_way_back(tmp_path):
    graph = read_graph(write_graph(tmp_path, SQUARE | {5: (20, 0)}, [*RING, (2, 5)]))
    site = {"floor": graph, "chargers": (Pose(0, 10),)}
    records, _ = simulate([robot("a", battery=100)], [task("t", 20)], **site)
    assert "no way back to a charger" in records["t"].reason


def test_no_robot_parks_where_there_is_no_way_back(tmp_path):
    graph = read_graph(write_graph(tmp_path, SQUARE | {5: (90, 0)}, [*RING, (2, 5)]))
    tasks = [task(f"t{n}", 90, after=("first",)) for n in range(30)]
    tasks.append(task("first", 5, release=400))
    records, _ = simulate([robot("a")], tasks, floor=graph, parking=(Pose(90, 0),))
    assert all(record.status is Status.DONE for record in records.values())
