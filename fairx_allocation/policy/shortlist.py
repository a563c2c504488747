"""For very many pairs: find the promising ones from a rough score, and match only those exactly.

A robot's nearest tasks are not enough where all robots want the same ones. So an auction on the
rough score first gives each task a price, and a pair is promising if it is good at that price.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import linear_sum_assignment

from fairx_allocation.model.floor import Array, straight_lines
from fairx_allocation.policy import auction, sparse_matching
from fairx_allocation.policy.network import Network
from fairx_allocation.policy.observation import LIMIT, QUEUE_SCALE, SETTINGS, setting_of
from fairx_allocation.policy.options import Conditions, value_unit
from fairx_allocation.policy.situation import NONE, Indices, Mask, Pairs, Situation
from fairx_allocation.policy.tuning import TUNING

SAMPLE = 100  # robots and tasks that show how far apart matched pairs will be
FINEST = 0.4  # the auction's last step, against the usual gap between a bidder's best few pairs
NO_BEND = auction.Bend(0.0, 0.0, 0.0)


class Shortlist:
    """The smaller side bids. Pairs are in the order of the bidders."""

    def __init__(
        self,
        situation: Situation,
        offered: Mask,
        classes: Array,
        worth: Callable[[Pairs], Array],
        bend: auction.Bend,
    ) -> None:
        fleet, backlog = situation.fleet, situation.backlog
        robots, tasks = np.asarray(offered.any(axis=1)), np.asarray(offered.any(axis=0))
        sides = rough_score(
            situation, offered, np.flatnonzero(robots), np.flatnonzero(tasks), worth, bend
        )
        self.flipped = bool(robots.sum() > tasks.sum())
        metres = np.zeros((0, 0)) if situation.site.floor.straight else situation.metres
        centre = fleet.origin.mean(axis=0)  # single precision is too coarse for map coordinates
        sides[0][:2], sides[1][:2] = (fleet.origin - centre).T, (backlog.at - centre).T
        span = auction.span(*sides, metres, bend)
        sides[1][auction.OFFSET] += 2 * span * (classes - classes.min())
        if self.flipped:
            sides, offered, metres = sides[::-1], offered.T, metres.T
        bidders, lots, prices = auction.promising(
            sides[0].astype(np.float32),
            sides[1].astype(np.float32),
            np.ascontiguousarray(offered),
            np.ascontiguousarray(metres, np.float32),
            bend,
            span,
            FINEST,
        )
        self._guess = prices.astype(float)
        holders = np.flatnonzero(fleet.holding != NONE)
        held = (holders, fleet.holding[holders])[:: -1 if self.flipped else 1]
        self._width = offered.shape[1]
        keys = np.append(bidders * self._width + lots, held[0] * self._width + held[1])
        keys.sort()
        self._keys = keys[np.append(True, keys[1:] != keys[:-1])]
        bidders, lots = np.divmod(self._keys, self._width)
        self._graph = np.searchsorted(bidders, np.arange(len(offered) + 1)), lots
        self.pairs = Pairs(situation, *((lots, bidders) if self.flipped else (bidders, lots)))

    def index(self, pair: tuple[int, int]) -> int | None:
        bidder, lot = pair[::-1] if self.flipped else pair
        index = int(self._keys.searchsorted(key := bidder * self._width + lot))
        return index if index < len(self._keys) and self._keys[index] == key else None

    def match(self, scores: Array) -> Indices:
        """Return the indices of the best pairs."""
        self._scores = scores
        self._state = sparse_matching.best(*self._graph, scores, self._guess)
        return self._state[0][self._state[0] != NONE]

    def without(self, pair: tuple[int, int]) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
        """Return the pairs that the best matching without this one lacks, and those it adds."""
        before, index = self._state[0], self.index(pair)
        assert index is not None
        after = sparse_matching.without(*self._graph, self._scores, *self._state, index)
        return self._listed(before[before != after]), self._listed(after[before != after])

    def rematch(self, scores: Array) -> list[tuple[int, int]]:
        return self._listed(sparse_matching.best(*self._graph, scores, self._guess)[0])

    def _listed(self, indices: Indices) -> list[tuple[int, int]]:
        indices = indices[indices != NONE]
        rows, columns = self.pairs.rows[indices].tolist(), self.pairs.columns[indices].tolist()
        return list(zip(rows, columns, strict=True))


def classes_of(situation: Situation, offered: Mask, urgency: Array) -> Array:
    """Return by task: 2 if urgency alone gets it a robot, 1 if it may, and 0 otherwise."""
    urgency = urgency * (situation.backlog.ready_in <= TUNING.lead * situation.trip)
    last = np.sort(urgency)[-min(int(offered.any(axis=1).sum()), len(urgency))]
    return 1 + np.sign(urgency - last)


def bend_of(situation: Situation, now: Conditions, network: Network | None) -> auction.Bend:
    """The score is far from linear in one way: the input `job_under_queue` is often clipped."""
    setting = SETTINGS[setting_of(float(np.median(situation.backlog.ready_in)), now)]
    name = f"{setting}job_under_queue"
    if not (network and now.queue and name in network.features):
        return NO_BEND
    probes = np.outer([1.0, -1.0], [one == name for one in network.features])
    per_second = QUEUE_SCALE * now.queue / now.trip
    weight = value_unit(now) * per_second * float(network.value(probes) @ [0.5, -0.5])
    reach = min(LIMIT / per_second, 10 * (now.trip + now.service))
    return auction.Bend(weight, now.service - reach, now.service + reach)


def rough_score(
    situation: Situation,
    offered: Mask,
    robots: Indices,
    tasks: Indices,
    worth: Callable[[Pairs], Array],
    bend: auction.Bend,
) -> tuple[Array, Array]:
    """Return the robots' and the tasks' `auction.FACTORS`, by probing the true score.

    Each robot is tried on a middling task, near and farther off, and on a long one; each task
    likewise on a middling robot and on the slowest.
    """
    carry = np.nan_to_num(situation.carry[robots[0], tasks], posinf=0.0)
    jobs = tasks[np.argsort(situation.backlog.work[tasks] + carry / situation.pace)]
    paces = robots[np.argsort(situation.fleet.speed[robots])]
    job, long_job = jobs[len(jobs) // 2], jobs[len(jobs) * 9 // 10]
    robot, slow = paces[len(paces) // 2], paces[len(paces) // 10]
    count, others = len(robots), len(tasks)
    probes = Pairs(
        situation,
        np.concatenate([np.tile(robots, 3), np.repeat([robot, robot, slow], others)]),
        np.concatenate([np.repeat([job, job, long_job], count), np.tile(tasks, 3)]),
    )
    near, farther = usual_ways(situation, robots, tasks)
    probes.metres = np.repeat([near, farther, near] * 2, [count] * 3 + [others] * 3)
    bent = bend.weight * (probes.travel + probes.service).clip(bend.low, bend.high)
    scores = np.nan_to_num(worth(probes) - bent, posinf=0.0, neginf=0.0)
    sides = (
        np.zeros((auction.FACTORS, offered.shape[0])),
        np.zeros((auction.FACTORS, offered.shape[1])),
    )
    for side, active, (base, afar, odd), usual in zip(
        sides,
        (robots, tasks),
        (scores[: 3 * count].reshape(3, -1), scores[3 * count :].reshape(3, -1)),
        (robots.searchsorted(robot), tasks.searchsorted(job)),
        strict=True,
    ):
        side[auction.OFFSET, active] = base - base[usual]
        side[auction.SLOPE, active] = (afar - base) / (farther - near)
        side[auction.BLEND, active] = odd - base - (odd - base)[usual]
    for factor, pivot in ((auction.SLOPE, job), (auction.BLEND, long_job)):
        scale = sides[1][factor, pivot]
        sides[1][factor] = sides[1][factor] / scale if abs(scale) > 1e-9 else 0.0
    sides[0][auction.OFFSET] -= near * sides[0][auction.SLOPE]
    sides[0][auction.PACE], sides[1][auction.PACE] = 1 / situation.fleet.speed, 1.0
    sides[1][auction.CARRY, tasks], sides[1][auction.WORK] = carry, situation.backlog.work
    return sides


def usual_ways(situation: Situation, robots: Indices, tasks: Indices) -> tuple[float, float]:
    step = max(1, min(len(robots), len(tasks)) // SAMPLE)
    metres = straight_lines(
        situation.fleet.origin[robots[::step]], situation.backlog.at[tasks[::step]]
    )
    ways = np.sort(metres[linear_sum_assignment(metres)])
    near = float(ways[len(ways) // 5])
    return near, max(float(ways[len(ways) * 4 // 5]), near + 0.01 * situation.trip * situation.pace)


def warm_up() -> None:
    side, table = np.ones((auction.FACTORS, 1), np.float32), np.zeros((0, 0), np.float32)
    auction.promising(side, side, np.ones((1, 1), bool), table, NO_BEND, 1.0, FINEST)
    graph = np.arange(2), np.zeros(1, np.intp), np.ones(1)
    sparse_matching.without(*graph, *sparse_matching.best(*graph, np.zeros(1)), 0)
