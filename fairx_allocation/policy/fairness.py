"""Who has had how much, and the price that evens it out."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

import numpy as np

from fairx_allocation.model.floor import Array
from fairx_allocation.model.robot import Robot
from fairx_allocation.model.task import reward
from fairx_allocation.policy.energy import energy_for
from fairx_allocation.policy.options import Quantity
from fairx_allocation.policy.situation import Situation
from fairx_allocation.policy.tuning import TUNING, Tuning

MAX_PRICE = 6.0  # trips of waiting per unit of standing: the most that fairness can cost a task
MAX_PORTION = 3.0
LEAK = 0.02  # per round in which every robot has had one task


def jain(values: Iterable[float]) -> float:
    amounts = np.fromiter(values, dtype=float)
    squares = float(amounts @ amounts)
    return float(amounts.sum()) ** 2 / (len(amounts) * squares) if squares else 1.0


def by_group(robots: Sequence[Robot]) -> list[list[int]]:
    groups = defaultdict(list)
    for row, robot in enumerate(robots):
        groups[robot.group].append(row)
    return list(groups.values())


def worst_jain(robots: Sequence[Robot], values: Array) -> float:
    """Return the Jain index of the least even group."""
    return min((jain(values[rows]) for rows in by_group(robots)), default=1.0)


def per_metre(robot: Robot, measure: str) -> float:
    """Return what a metre of driving adds to a robot's amount: a metre, watt-hours or nothing."""
    if measure == "energy":
        return energy_for(robot, 0.0, 1 / robot.speed)
    return float(measure == "distance")


def portions(situation: Situation) -> Array:
    """Return [robots, tasks]: what a task would add to a robot's amount, in typical tasks.

    The way to the task is left out, so that a robot never gains by being far off.
    """
    _, carry, _, difficulty = situation.history.typical
    match situation.site.fairness.measure:
        case "reward":
            added = situation.reward
            typical = reward(difficulty, situation.fleet.capability.mean())
        case "busy_time":
            added, typical = situation.service, situation.typical_service
        case measure:
            rates = np.array([[per_metre(robot, measure)] for robot in situation.fleet.robots])
            added, typical = rates * situation.carry, rates.mean() * carry
    return np.minimum(added / typical, MAX_PORTION) if typical else np.ones_like(added)


def faded(seconds: float, half_life: float) -> float:
    """Return what a stretch of time counts for at its end, whatever steps it is taken in."""
    rate = math.log(2) / half_life
    return -math.expm1(-rate * seconds) / rate


def standing_of(amount: Quantity, due: Quantity, one_task: float, tuning: Tuning) -> Quantity:
    """A task more or less means little while shares are small, so a newcomer is not flooded."""
    return np.minimum((amount - due) / np.maximum(due + tuning.patience * one_task, 1e-9), 1.0)


def strain_at(index: float, threshold: float, tuning: Tuning) -> float:
    # Jain = 1 / (1 + spread^2), and the spread answers to the price about in proportion.
    if not threshold:
        return 0.0
    spread = max(0.0, 1 / index - 1) ** 0.5
    tolerated = tuning.margin * (1 / threshold - 1) ** 0.5
    return min(1.0, spread / max(tolerated, 1e-9) - 1)


def strain(situation: Situation) -> float:
    """Return from -1 to 1 how far standings are spread beyond the controller's aim."""
    fleet, on_duty = situation.fleet, situation.on_duty
    index = worst_jain(list(compress(fleet.robots, on_duty)), 1 + fleet.standing[on_duty])
    return strain_at(index, situation.site.fairness.threshold, TUNING)


def steered(price: float, strained: float, robots: int, tuning: Tuning) -> float:
    change = tuning.gain * strained * (price + 0.3) - LEAK * price
    return min(max(price + change / robots, tuning.least_price), MAX_PRICE)


class Balance(NamedTuple):
    share: Array  # 1 is exactly fair
    standing: Array  # from -1 to 1; 0 is exactly fair


@dataclass
class Ledger:
    """Amounts and seconds on duty by robot, both fading with the half-life."""

    amounts: dict[str, float] = field(default_factory=dict)
    duty: dict[str, float] = field(default_factory=dict)
    tasks: float = 0.0
    price: float = TUNING.first_price
    time: float = 0.0

    def advance(self, now: float, present: Iterable[Robot], half_life: float) -> None:
        if now <= self.time:
            return
        fading = 0.5 ** ((now - self.time) / half_life)
        self.tasks *= fading
        self.amounts = {name: amount * fading for name, amount in self.amounts.items()}
        self.duty = {name: seconds * fading for name, seconds in self.duty.items()}
        for robot in present:
            begin, end = max(self.time, robot.on_duty), min(now, robot.off_duty)
            if end > begin:
                seconds = faded(end - begin, half_life) * 0.5 ** ((now - end) / half_life)
                self.duty[robot.name] = self.duty.get(robot.name, 0.0) + seconds
        self.time = now

    def credit(self, name: str, amount: float) -> None:
        self.amounts[name] = self.amounts.get(name, 0.0) + amount

    def columns(self, robots: Sequence[Robot]) -> tuple[Array, Array]:
        amounts = np.array([self.amounts.get(robot.name, 0.0) for robot in robots])
        return amounts, np.array([self.duty.get(robot.name, 0.0) for robot in robots])

    def jain(self, robots: Sequence[Robot]) -> float:
        served = [robot for robot in robots if self.duty.get(robot.name)]
        amounts, duty = self.columns(served)
        return worst_jain(served, amounts / duty)

    def balance(self, robots: Sequence[Robot]) -> Balance:
        """Compare each robot's amount with its part of its group's, by time on duty."""
        amounts, duty = self.columns(robots)
        due = np.zeros(len(robots))
        for rows in by_group(robots):
            if total := duty[rows].sum():
                due[rows] = amounts[rows].sum() / total * duty[rows]
        one_task = sum(self.amounts.values()) / max(self.tasks, 1.0)
        share = np.divide(amounts, due, out=np.ones_like(due), where=due > 0)
        return Balance(share, standing_of(amounts, due, one_task, TUNING))

    def steer(self, situation: Situation) -> None:
        """Move the price after one task that more than one robot could have had."""
        if situation.site.fairness.threshold and (robots := int(situation.on_duty.sum())):
            self.price = steered(self.price, strain(situation), robots, TUNING)
