"""Drives a swarm through lists of goals, and measures how close anything comes."""

import math
from dataclasses import dataclass

import numpy as np

from fairx_allocation.dispatch.messages import Phase
from fairx_allocation.model.floor import Pose, points, straight_lines
from fairx_allocation.model.map_floor import MapFloor
from fairx_allocation.model.occupancy import Grid
from fairx_allocation.simulation.swarm import Handling, Swarm


def walled(width, height, *walls, radius=0.25):
    """Return a floor with (x0, y0, x1, y1) walls."""
    cells = np.zeros((round(height * 20), round(width * 20)), dtype=np.int8)
    for x0, y0, x1, y1 in (np.array(walls).reshape(-1, 4) * 20).round().astype(int):
        cells[y0:y1, x0:x1] = 100
    return MapFloor(Grid(cells, 0.05, Pose(0, 0, 0)), radius)


@dataclass
class Outcome:
    seconds: float
    poses: tuple = ()  # at the end
    gap: float = math.inf  # the least between two robots
    wall: float = math.inf  # the least between a robot and a wall


def drive(world, goals, work=2.0, limit=400, step=0.1):
    """Each robot visits its goals in turn and works at each; never finishing takes `inf`."""
    swarm = Swarm(world, Handling(0.02, 0.01, step, 0.01))
    poses, radius = [robot.start for robot in world.robots], swarm.crowd.radius
    goals, until = [list(own) for own in goals], [None] * len(poses)
    outcome = Outcome(math.inf)
    for now in np.arange(0, limit, step).tolist():
        for row, (own, navigator) in enumerate(zip(goals, swarm.navigators, strict=True)):
            if until[row] is not None and now >= until[row]:
                until[row], swarm.phases[row] = None, Phase.IDLE
                own.pop(0)
            if own and until[row] is None:
                if navigator.goal is None and poses[row].gap(own[0]) < 0.35:
                    until[row], swarm.phases[row] = now + work, Phase.WORKING
                else:
                    swarm.phases[row] = Phase.DRIVING
                    swarm.send(row, own[0], poses[row], now)
        if not any(goals):
            outcome.seconds, outcome.poses = now, tuple(poses)
            break
        poses = swarm.glide(poses, now, step)
        at = points(poses)
        gaps = straight_lines(at, at) - radius - radius[:, None] + np.diag(radius + np.inf)
        outcome.gap = min(outcome.gap, gaps.min())
        outcome.wall = min(outcome.wall, (world.site.floor.clearance(at) - radius).min())
    return outcome
