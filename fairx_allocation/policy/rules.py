"""Hard rules: the pairs that no score may choose, each with its reason."""

from collections import Counter
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from fairx_allocation.policy.energy import energy_needed
from fairx_allocation.policy.situation import Situation

Bars = NDArray[np.int8]


class Bar(IntEnum):
    """Where several rules bar a pair, the last of them is given."""

    NONE = 0
    FAILED = 1
    CHARGING = 2
    BATTERY = 3
    SHIFT = 4
    UNREACHABLE = 5
    PAYLOAD = 6
    SKILLS = 7
    PIN = 8


def bars(situation: Situation) -> Bars:
    """Return a [robots, tasks] table of `Bar`."""
    fleet, backlog = situation.fleet, situation.backlog
    table = np.zeros((len(fleet.robots), len(backlog.tasks)), dtype=np.int8)
    if not table.size:
        return table
    if np.isfinite(fleet.energy).any():
        table[fleet.resting] = Bar.CHARGING
        table[energy_needed(situation) > fleet.energy[:, None]] = Bar.BATTERY
    # A rule that cannot bar anything is skipped, as its table would cost more than the decision.
    if np.isfinite(fleet.off_duty).any():
        table[situation.now + situation.start_in > fleet.off_duty[:, None]] = Bar.SHIFT
    if not situation.site.floor.straight:
        table[np.isinf(situation.metres + situation.carry)] = Bar.UNREACHABLE
    if any(weights := [task.weight for task in backlog.tasks]):
        np.putmask(
            table, np.array([[robot.payload] for robot in fleet.robots]) < weights, Bar.PAYLOAD
        )
    if any(task.skills for task in backlog.tasks):
        np.putmask(table, ~situation.skilled, Bar.SKILLS)
    for column, (task, shunned) in enumerate(zip(backlog.tasks, backlog.shunned, strict=True)):
        if task.robot:
            table[[robot.name != task.robot for robot in fleet.robots], column] = Bar.PIN
        if shunned:
            able = table[:, column] == Bar.NONE
            failed = able & [robot.name in shunned for robot in fleet.robots]
            if (able & ~failed).any():  # with no other robot to ask, the same ones try again
                table[failed, column] = Bar.FAILED
    return table


def why_barred(situation: Situation, bar: int, row: int, column: int) -> str:
    robot, task = situation.fleet.robots[row], situation.backlog.tasks[column]
    match bar:
        case Bar.PIN:
            return f"the task is pinned to {task.robot}"
        case Bar.SKILLS:
            return f"lacks the skill {', '.join(sorted(task.skills - robot.skills))}"
        case Bar.PAYLOAD:
            return f"carries {robot.payload:g} kg, and the load weighs {task.weight:g} kg"
        case Bar.UNREACHABLE:
            stop = "first stop" if np.isinf(situation.metres[row, column]) else "drop"
            return f"has no way to the {stop} at its radius of {robot.radius:g} m"
        case Bar.BATTERY:
            needed, spare = energy_needed(situation)[row, column], situation.fleet.energy[row]
            if needed == np.inf:
                return "would have no way back to a charger"
            return f"needs {needed:.1f} Wh and has {max(spare, 0):.1f} Wh above its reserve"
        case Bar.CHARGING:
            return "must charge first"
        case Bar.SHIFT:
            return "its shift ends before it could start"
        case _:
            return "failed to reach it before"


def why_nobody(situation: Situation, table: Bars, column: int) -> str:
    """Sum up why every robot is barred from a task."""
    pin = situation.backlog.tasks[column].robot
    if (table[:, column] == Bar.PIN).all():
        return f"it is pinned to {pin}, which is not available or past its shift"
    reasons = Counter(
        why_barred(situation, bar, row, column) for row, bar in enumerate(table[:, column].tolist())
    )
    counted = (
        f"{reason} ({count} {'robot' if count == 1 else 'robots'})"
        for reason, count in reasons.most_common(3)
    )
    return f"no robot can do it: {'; '.join(counted)}"
