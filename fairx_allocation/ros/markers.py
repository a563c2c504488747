"""The fleet as RViz markers."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from fairx_allocation.dispatch.book import Book
from fairx_allocation.dispatch.messages import Phase
from fairx_allocation.dispatch.records import Status
from fairx_allocation.model.floor import Pose
from fairx_allocation.model.map_floor import MapFloor
from fairx_allocation.model.site import Site
from fairx_allocation.ros import convert
from fairx_allocation.simulation.world import capability_colour, wall_boxes

Colour = tuple[float, float, float]

SHOWN_TASKS = 500
WHITE, GREY, BLUE, YELLOW = (1.0, 1.0, 1.0), (0.5, 0.55, 0.6), (0.2, 0.6, 1.0), (1.0, 0.8, 0.0)
ORANGE, RED, VIOLET = (1.0, 0.55, 0.1), (1.0, 0.1, 0.1), (0.75, 0.45, 1.0)


def marker(
    group: str,
    number: int,
    kind: int,
    size: Sequence[float],
    colour: Colour,
    at: Iterable[Pose] = (),
) -> Any:
    one = Marker(
        ns=group, id=number, type=kind, points=[Point(x=float(p.x), y=float(p.y)) for p in at]
    )
    one.header.frame_id = convert.FRAME
    one.scale.x, one.scale.y, one.scale.z = map(float, size)
    one.color = ColorRGBA(r=colour[0], g=colour[1], b=colour[2], a=1.0)
    return one


def site_markers(site: Site) -> list[Any]:
    """Return what never changes."""
    stations = (
        (site.places.values(), BLUE),
        (site.parking, GREY),
        ([one.pose for one in site.chargers], YELLOW),
    )
    markers = [
        marker(
            "stations", number, Marker.CUBE_LIST, (0.7, 0.7, 0.01 + 0.01 * number), colour, poses
        )
        for number, (poses, colour) in enumerate(stations)
    ]
    if isinstance(site.floor, MapFloor):
        grid = site.floor.grid
        corners = np.array([[0, 1], [2, 1], [2, 3], [0, 1], [2, 3], [0, 3]])
        cells = np.array(wall_boxes(grid), dtype=float).reshape(-1, 4)[:, corners].reshape(-1, 2)
        triangles = (Pose(x, y) for x, y in grid.to_metres(cells).tolist())
        markers.append(marker("walls", 0, Marker.TRIANGLE_LIST, (1, 1, 1), GREY, triangles))
    return [one for one in markers if one.points]


def fleet_markers(book: Book, fixed: Sequence[Any], now: float) -> Any:
    members = list(book.members.values())
    poses = {member.robot.name: member.position(book.site.floor, now) for member in members}
    shares = book.ledger.balance([member.robot for member in members]).share.tolist()
    levels = [member.robot.capability for member in members]
    markers, assigned, links = [], [], []
    for number, (member, share) in enumerate(zip(members, shares, strict=True)):
        robot, report = member.robot, member.report
        colour = GREY if member.away else capability_colour(robot.capability, levels)
        body = marker("robots", number, Marker.CYLINDER, (2 * robot.radius,) * 2 + (0.3,), colour)
        label = marker("shares", number, Marker.TEXT_VIEW_FACING, (0, 0, 0.4), WHITE)
        label.text = f"{robot.name}\n{share:.0%}"
        for one, height in ((body, 0.15), (label, 0.9)):
            convert.fill_geometry(one.pose, poses[robot.name])
            one.pose.position.z = height
        markers += [body, label]
        if record := book.tasks.held.get(robot.name):
            carrying = report.ticket == record.ticket and report.phase >= Phase.CARRYING
            assigned += [poses[robot.name], record.task.end if carrying else record.task.at]
        for other in report.neighbors:
            links += [poses[robot.name], poses[other.name]] if other.name in poses else []
    records = list(islice(book.tasks.open.values(), SHOWN_TASKS))
    kinds = ((Status.WAITING, ORANGE), (Status.ASSIGNED, BLUE), (Status.STRANDED, RED))
    lists = [
        marker(
            "tasks",
            n,
            Marker.SPHERE_LIST,
            (0.4,) * 3,
            colour,
            (r.task.at for r in records if r.status is status),
        )
        for n, (status, colour) in enumerate(kinds)
    ]
    lists.append(marker("assignments", 0, Marker.LINE_LIST, (0.06, 0, 0), BLUE, assigned))
    lists.append(marker("neighbors", 0, Marker.LINE_LIST, (0.02, 0, 0), VIOLET, links))
    for one in lists:
        one.action = Marker.ADD if one.points else Marker.DELETE  # RViz warns of empty lists
    return MarkerArray(markers=[*fixed, *markers, *lists])
