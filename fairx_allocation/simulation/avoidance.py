"""Mutual avoidance: who yields to whom, and how fast anyone may close in.

Reciprocal methods such as ORCA treat robots as equals, and equals block each other in a doorway.
Here robots choose their velocities in order of right of way. One that is in the way of a robot that
has chosen inherits its turn, so a whole queue backs out together.
"""

from dataclasses import dataclass

import numpy as np

from fairx_allocation.model.floor import Array, Floor
from fairx_allocation.policy.situation import Indices, Mask

HORIZON = 2.0  # seconds within which a collision counts
CUSHION = 0.1  # metres that robots like to keep beyond the margin that they must
YIELDING = 5.0  # cost of running into a robot that has the right of way
COURTESY = 0.7  # and into one that has not; under the cost of stopping, which is 1
STEADINESS = 0.2  # cost of changing one's mind
TURNS = np.exp(1j * np.linspace(0, 2 * np.pi, 16, endpoint=False))
CHOICES = np.concatenate([TURNS, TURNS / 2, [0]])
RIGHT_HAND = 0.02 * CHOICES.imag  # breaks the tie between passing left and right


@dataclass
class Crowd:
    """Positions and velocities are complex numbers, x + iy."""

    floor: Floor
    radius: Array
    top_speed: Array
    margin: float  # metres that must stay between robots
    wall_margin: float  # and between a robot and a wall
    reaction: float  # seconds that it takes to stop

    def steer(
        self, at: Array, wanted: Array, last: Array, lasts: Array, order: Indices, fixed: Mask
    ) -> Array:
        """Return each robot's velocity; `lasts` is for how long its wanted one holds."""
        offsets = at - at[:, None]
        reach = self.radius + self.radius[:, None] + self.margin + CUSHION
        near = abs(offsets) - reach < HORIZON * (self.top_speed + self.top_speed[:, None])
        np.fill_diagonal(near, False)
        chosen, decided, horizon = wanted.copy(), fixed.copy(), np.minimum(lasts, HORIZON)
        # Most robots are in nobody's way and can simply go on.
        threats = urgency(offsets, wanted[:, None] - wanted, reach, HORIZON) > 0
        troubled = threats.any(axis=1) | ~self._clear(at, wanted, np.arange(len(at)))
        waiting = order[::-1].tolist()
        while waiting:
            if decided[row := waiting.pop()] or not troubled[row]:
                continue
            others = np.flatnonzero(near[row])
            heading = wanted[row] / abs(wanted[row]) if wanted[row] else 1.0
            options = np.append(CHOICES * heading * self.top_speed[row], wanted[row])
            moving = decided[others] & (chosen[others] != 0)
            within = np.where(moving, horizon[others], horizon[row])
            closing = options[:, None] - np.where(decided[others], chosen[others], last[others])
            danger = urgency(offsets[row, others], closing, reach[row, others], within)
            effort = abs(options - wanted[row]) + STEADINESS * abs(options - last[row])
            cost = effort / self.top_speed[row] + np.append(RIGHT_HAND, 0)
            cost += YIELDING * danger[:, decided[others]].max(axis=1, initial=0)
            cost += COURTESY * danger[:, ~decided[others]].max(axis=1, initial=0).clip(max=1)
            if wanted[row] and not danger[-1, decided[others]].any():
                cost[options == 0] += COURTESY  # with the right of way, edging on beats standing
            cost[~self._clear(at[row], options, row)] = np.inf
            chosen[row], decided[row] = options[cost.argmin()], True
            if chosen[row] != wanted[row]:
                horizon[row] = HORIZON
            closing = chosen[row] - wanted[others]
            crossed = urgency(offsets[row, others], closing, reach[row, others], horizon[row]) > 0
            troubled[others[crossed]] = True
            waiting += sorted(others[crossed].tolist(), key=lambda other: -abs(offsets[row, other]))
        return chosen

    def brake(self, at: Array, velocity: Array) -> Array:
        """Return by what factor each robot must slow down to be safe whatever the others do."""
        offsets = at - at[:, None]
        apart = abs(offsets)
        np.fill_diagonal(apart, np.inf)
        closing = (velocity[:, None] * offsets.conjugate()).real / np.maximum(apart, 1e-9)
        room = np.maximum(apart - self.radius - self.radius[:, None] - self.margin, 0)
        # Each may use up half of the room between them.
        factors = np.where(closing > 1e-9, room / (2 * self.reaction) / closing.clip(1e-9), 1.0)
        factor = factors.min(axis=1, initial=1.0)
        rows = np.arange(len(at))
        for _ in range(3):
            factor[~self._clear(at, velocity * factor, rows)] /= 3
        return np.where(self._clear(at, velocity * factor, rows), factor, 0.0)

    def _clear(self, at: Array, velocity: Array, rows: Indices | int) -> Mask:
        """Return which velocities keep off the walls, or at least get no nearer to them."""
        ahead = at + velocity * self.reaction * np.array([[0.0], [0.5], [1.0]])
        clearance = self.floor.clearance(np.stack([ahead.real, ahead.imag], axis=-1))
        return (
            clearance[1:] >= np.minimum(clearance[0], self.radius[rows] + self.wall_margin)
        ).all(axis=0)


def urgency(offset: Array, closing: Array, reach: Array, horizon: Array | float) -> Array:
    """Return 0 if two discs do not meet within the horizon, rising to 1 and over if they touch."""
    towards = (closing * offset.conjugate()).real
    excess = abs(offset) ** 2 - reach**2
    root = towards**2 - abs(closing) ** 2 * excess
    meeting = (towards > 1e-9) & (root > 0)
    seconds = excess / np.where(meeting, towards + np.sqrt(abs(root)), 1.0)
    pressing = np.where(excess > 0, 1 - seconds / horizon, 0.5 + towards / (abs(offset) + 1e-9))
    return np.where(meeting, pressing.clip(min=0), 0.0)
