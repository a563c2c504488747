"""A Gazebo world made from a scenario. It refers to no other file, so nothing is downloaded."""

import colorsys
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree as Xml

import numpy as np

from fairx_allocation.model.floor import Array, Pose, points
from fairx_allocation.model.map_floor import MapFloor
from fairx_allocation.model.occupancy import OCCUPIED, Grid
from fairx_allocation.model.robot import Robot
from fairx_allocation.model.scenario import Scenario

WORLD = "fairx"
PHYSICS_STEP = 0.01
POSE_RATE = 25  # messages per simulated second
WALL_HEIGHT = 0.9
ACCELERATION = 5.0
STATIONS = {"places": "0.15 0.45 0.9 1", "parking": "0.62 0.66 0.7 1", "chargers": "1 0.8 0 1"}
GUI_PANELS = ("GzSceneManager", "InteractiveViewControl", "CameraTracking")


def add(parent: Xml.Element, path: str, *values: object, **attributes: str) -> Xml.Element:
    """Add nested elements, such as "geometry/box/size"; the innermost gets the values."""
    *outer, last = path.split("/")
    for tag in outer:
        found = parent.find(tag)
        parent = Xml.SubElement(parent, tag) if found is None else found
    element = Xml.SubElement(parent, last, attributes)
    element.text = " ".join(f"{v:.8g}" if isinstance(v, float) else str(v) for v in values) or None
    return element


def shape(
    link: Xml.Element,
    kind: str,
    sizes: Mapping[str, tuple[float, ...]],
    pose: tuple[float, ...],
    colour: str = "",
    friction: float | None = None,
) -> None:
    """Add a shape that is seen if it has a colour, and solid if it has a friction."""
    for role in ["visual"] * bool(colour) + ["collision"] * (friction is not None):
        element = add(link, role, name=f"{role}_{len(link)}")
        add(element, "pose", *pose, *[0] * (6 - len(pose)))
        for name, values in sizes.items():
            add(element, f"geometry/{kind}/{name}", *values)
        if role == "visual":
            add(element, "material/ambient", colour)
            add(element, "material/diffuse", colour)
        else:
            add(element, "surface/friction/ode/mu", friction)
            add(element, "surface/friction/ode/mu2", friction)


def system(parent: Xml.Element, library: str, name: str) -> Xml.Element:
    return add(
        parent, "plugin", filename=f"gz-sim-{library}-system", name=f"gz::sim::systems::{name}"
    )


def write_world(scenario: Scenario, time_scale: float, path: Path) -> None:
    root = Xml.Element("sdf", version="1.9")
    world = add(root, "world", name=WORLD)
    physics = add(world, "physics", name="default", type="dart")
    add(physics, "max_step_size", PHYSICS_STEP)
    add(physics, "real_time_factor", time_scale)
    system(world, "physics", "Physics")
    broadcaster = system(world, "scene-broadcaster", "SceneBroadcaster")
    add(broadcaster, "dynamic_pose_hertz", max(60, round(POSE_RATE * time_scale)))  # of real time
    add(world, "scene/ambient", 0.6, 0.6, 0.6, 1)
    add(world, "scene/grid", "false")
    sun = add(world, "light", name="sun", type="directional")
    add(sun, "direction", -0.3, 0.4, -0.9)
    add(sun, "diffuse", 0.8, 0.8, 0.8, 1)
    low, high = extent(scenario)
    add_view(world, low, high)
    add_floor(world, scenario, low, high)
    levels = [robot.capability for robot in scenario.robots]
    for robot in scenario.robots:
        add_robot(world, robot, capability_colour(robot.capability, levels))
    Xml.indent(root)
    Xml.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def capability_colour(level: float, levels: list[float]) -> tuple[float, float, float]:
    """Return red for the least capable robot, through yellow, to green."""
    span = max(levels) - min(levels)
    return colorsys.hsv_to_rgb(0.38 * ((level - min(levels)) / span if span else 1.0), 0.9, 0.9)


def extent(scenario: Scenario) -> tuple[Array, Array]:
    site = scenario.site
    if isinstance(site.floor, MapFloor):
        rows, columns = site.floor.grid.cells.shape
        corners = np.array([[0, 0], [columns, 0], [0, rows], [columns, rows]], dtype=float)
        known = site.floor.grid.to_metres(corners)
    else:
        poses = [robot.start for robot in scenario.robots if robot.start]
        poses += [stop for task in scenario.tasks for stop in (task.at, task.end)]
        known = points(
            [*poses, *site.places.values(), *site.parking, *(one.pose for one in site.chargers)]
        )
    return known.min(axis=0) - 1, known.max(axis=0) + 1


def add_view(world: Xml.Element, low: Array, high: Array) -> None:
    gui = add(world, "gui", fullscreen="0")
    view = add(gui, "plugin", filename="MinimalScene", name="3D View")
    add(view, "gz-gui/property", "false", type="bool", key="showTitleBar")
    add(view, "gz-gui/property", "docked", type="string", key="state")
    add(view, "engine", "ogre2")
    add(view, "scene", "scene")
    add(view, "background_color", 0.16, 0.18, 0.21)
    (x, y), size = (low + high) / 2, float(max(high[0] - low[0], 1.5 * (high[1] - low[1])))
    add(view, "camera_pose", x, y - 0.2 * size, 0.56 * size, 0, 1.27, np.pi / 2)
    for name in GUI_PANELS:
        panel = add(gui, "plugin", filename=name, name=name)
        add(panel, "gz-gui/property", "floating", type="string", key="state")
        add(panel, "gz-gui/property", "false", type="bool", key="showTitleBar")
        for side in ("width", "height"):
            add(panel, "gz-gui/property", 5, type="double", key=side)


def add_floor(world: Xml.Element, scenario: Scenario, low: Array, high: Array) -> None:
    model = add(world, "model", name="the-floor")  # no robot can have this name
    add(model, "static", "true")
    link, site = add(model, "link", name="floor"), scenario.site
    plane = {"normal": (0.0, 0.0, 1.0), "size": tuple(high - low)}
    shape(link, "plane", plane, tuple((low + high) / 2), "0.86 0.86 0.84 1", friction=1.0)
    stations: dict[str, list[Pose]] = {
        "places": list(site.places.values()),
        "parking": list(site.parking),
        "chargers": [one.pose for one in site.chargers],
    }
    for layer, (kind, poses) in enumerate(stations.items(), start=1):
        for pose in poses:
            disc = {"radius": (0.45,), "length": (0.004 * layer,)}
            shape(link, "cylinder", disc, pose[:2], STATIONS[kind])
    if isinstance(site.floor, MapFloor):
        grid = site.floor.grid
        for left, bottom, right, top in wall_boxes(grid):
            x, y = grid.to_metres(np.array([left + right, bottom + top]) / 2)
            size = ((right - left) * grid.resolution, (top - bottom) * grid.resolution, WALL_HEIGHT)
            placed = (x, y, WALL_HEIGHT / 2 + 0.01, 0.0, 0.0, grid.origin.yaw or 0.0)
            shape(link, "box", {"size": size}, placed, "0.36 0.41 0.5 1", friction=0.1)


def wall_boxes(grid: Grid) -> list[tuple[int, int, int, int]]:
    """Cover the occupied cells exactly with (left, bottom, right, top) boxes."""
    found, growing = [], dict[tuple[int, int], int]()
    for row, line in enumerate(np.pad(grid.cells == OCCUPIED, ((0, 1), (1, 1)))):
        edges = np.flatnonzero(np.diff(line)).reshape(-1, 2).tolist()
        runs = {(left, right): growing.pop((left, right), row) for left, right in edges}
        found += [(left, bottom, right, row) for (left, right), bottom in growing.items()]
        growing = runs
    return found


def add_robot(world: Xml.Element, robot: Robot, colour: tuple[float, float, float]) -> None:
    """The wheels are under the body's centre, so that turning on the spot touches nothing."""
    assert robot.start is not None
    radius = max(robot.radius, 0.05)
    wheel, track, height = 0.35 * radius, 1.2 * radius, 0.8 * radius
    model = add(world, "model", name=robot.name)
    add(model, "pose", robot.start.x, robot.start.y, wheel, 0, 0, robot.start.yaw or 0.0)
    body = add_link(model, "base-link", 10.0, 0.4 * radius**2)
    hull = {"radius": (radius,), "length": (height,)}
    shape(
        body,
        "cylinder",
        hull,
        (0.0, 0.0, 0.3 * height),
        "{:.3f} {:.3f} {:.3f} 1".format(*colour),
        0.1,
    )
    nose = {"size": (0.7 * radius, 0.3 * radius, 0.02)}
    shape(body, "box", nose, (0.55 * radius, 0.0, 0.8 * height), "0.1 0.1 0.1 1")
    for side in (1, -1):  # skids just off the ground, so that the weight stays on the wheels
        skid = (side * 0.75 * radius, 0.0, -wheel / 2 + 0.001)
        shape(body, "sphere", {"radius": (wheel / 2,)}, skid, friction=0.0)
    drive = system(model, "diff-drive", "DiffDrive")
    for name, side in (("left", 1), ("right", -1)):
        link = add_link(model, f"{name}-wheel", 1.0, 0.4 * wheel**2)
        add(link, "pose", 0, side * track / 2, 0, 0, 0, 0)
        shape(link, "sphere", {"radius": (wheel,)}, (), friction=2.0)
        joint = add(model, "joint", name=f"{name}-axle", type="revolute")
        add(joint, "parent", "base-link")
        add(joint, "child", f"{name}-wheel")
        add(joint, "axis/xyz", 0, 1, 0)
        add(drive, f"{name}_joint", f"{name}-axle")
    add(drive, "wheel_separation", track)
    add(drive, "wheel_radius", wheel)
    add(drive, "max_linear_acceleration", ACCELERATION)
    add(drive, "min_linear_acceleration", -ACCELERATION)
    add(drive, "odom_publish_frequency", 0.1)
    add(drive, "topic", command_topic(robot))


def add_link(model: Xml.Element, name: str, mass: float, gyration: float) -> Xml.Element:
    link = add(model, "link", name=name)
    add(link, "inertial/mass", mass)
    for axis in ("ixx", "iyy", "izz"):
        add(link, f"inertial/inertia/{axis}", mass * gyration)
    return link


def command_topic(robot: Robot) -> str:
    return f"/model/{robot.name}/cmd_vel"
