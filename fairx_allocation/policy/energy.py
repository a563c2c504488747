"""What a task would take out of a battery."""

from typing import Any

import numpy as np

from fairx_allocation.model.floor import Array, points
from fairx_allocation.model.robot import Robot
from fairx_allocation.policy.situation import Situation


def energy_for(robot: Robot, seconds: Any, driving: Any) -> Any:
    """Return the modelled watt-hours for a stretch of time, `driving` seconds of it on the move."""
    return (robot.idle_power * seconds + robot.drive_power * driving) / 3600


def energy_needed(situation: Situation) -> Array:
    """Return [robots, tasks] watt-hours, the way on to a charger included.

    That is the farthest one in reach, as it may be the only one that is free by then.
    """
    fleet, site = situation.fleet, situation.site
    needed = np.zeros_like(situation.travel)
    for floor, rows in situation.floors:
        onward = np.zeros(needed.shape[1])
        if site.chargers:
            metres = floor.distances(situation.backlog.end, points(site.chargers))
            onward = np.where(np.isfinite(metres), metres, 0.0).max(axis=1)
        for row in rows[np.isfinite(fleet.energy[rows])].tolist():
            robot = fleet.robots[row]
            driving = (situation.metres[row] + situation.carry[row] + onward) / robot.speed
            early = np.maximum(situation.backlog.ready_in - situation.arrive_in[row], 0)
            seconds = driving + early + situation.backlog.work
            with np.errstate(invalid="ignore"):  # unreachable pairs are barred anyway
                needed[row] = fleet.drain[row] * energy_for(robot, seconds, driving)
    return needed
