"""What a task would take out of a battery."""

from typing import Any

import numpy as np

from fairx_allocation.model.floor import Array
from fairx_allocation.model.robot import Robot
from fairx_allocation.policy.situation import Situation
from fairx_allocation.policy.tuning import TUNING

CHOICE = 0.1  # of a battery, spent at most to reach another charger than the nearest


def energy_for(robot: Robot, seconds: Any, driving: Any) -> Any:
    """Return the modelled watt-hours for a stretch of time, `driving` seconds of it on the move."""
    return (robot.idle_power * seconds + robot.drive_power * driving) / 3600


def way_to_charger(robot: Robot, metres: Array) -> Any:
    """Map [..., chargers] distances to the one to allow for; infinite if none is in reach.

    The nearest may be taken, so it is the farthest that costs only a little more.
    """
    extra = CHOICE * robot.battery / max(energy_for(robot, 1.0, 1.0), 1e-9) * robot.speed
    within = metres <= metres.min(axis=-1, keepdims=True) + extra
    return np.where(within, metres, 0.0).max(axis=-1)


def energy_needed(situation: Situation, from_charger: bool = False) -> Array:
    """Return [robots, tasks] watt-hours, the way on to a charger included.

    With `from_charger`, as if robots that are on none set off from the one nearest to the task.
    """
    fleet, backlog, chargers = situation.fleet, situation.backlog, situation.site.charger_points
    needed = np.zeros_like(situation.travel)
    for floor, rows in situation.floors:
        powered = rows[np.isfinite(fleet.energy[rows])]
        onward = floor.distances(backlog.end, chargers)
        to_chargers = floor.distances(fleet.origin[powered], chargers)
        for row, own in zip(powered.tolist(), to_chargers, strict=True):
            robot, metres = fleet.robots[row], situation.metres[row]
            usable = np.delete(np.arange(len(chargers)), situation.site.closed_to(robot.name))
            if np.isfinite(own[usable]).any():
                if from_charger and not fleet.docked[row]:
                    metres = floor.distances(chargers[usable], backlog.at).min(axis=0)
                metres = metres + way_to_charger(robot, onward[:, usable])
            driving = (metres + situation.carry[row]) / robot.speed
            early = np.clip(
                backlog.ready_in - situation.arrive_in[row], 0, TUNING.lead * situation.trip
            )
            with np.errstate(invalid="ignore"):
                watt_hours = energy_for(robot, driving + early + backlog.work, driving)
            needed[row] = np.where(driving < np.inf, fleet.drain[row] * watt_hours, np.inf)
    return needed
