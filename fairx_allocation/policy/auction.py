"""Bertsekas's auction with a falling step, on a score that is worked out as it is needed.

The rough score of a pair is offset + offset + slope x slope x metres + blend x blend, with one
factor of each kind from the bidder and one from the lot, plus a `Bend`.
"""

from typing import Any, NamedTuple

import numpy as np

from fairx_allocation.model.floor import Array
from fairx_allocation.policy.jit import compiled

# A task's pace is 1, and a robot's carry and work are 0.
X, Y, OFFSET, SLOPE, BLEND, PACE, CARRY, WORK = range(FACTORS := 8)
KEPT = 12  # lots that a bidder remembers
LANES = 64
WORST = np.float32(-1e30)


class Bend(NamedTuple):
    """The weight of the seconds that a robot is occupied, which count only between two limits."""

    weight: float
    low: float
    high: float


def span(bidders: Array, lots: Array, metres: Array, bend: Bend) -> float:
    """Return a bound on how far rough scores can differ."""
    extent = np.hypot(*np.ptp(np.hstack([bidders[:2], lots[:2]]), axis=1))
    longest = metres.max(initial=extent, where=np.isfinite(metres))
    slope, blend = (abs(bidders[key]).max() * abs(lots[key]).max() for key in (SLOPE, BLEND))
    curved = abs(bend.weight) * (bend.high - bend.low)
    return float(
        np.ptp(bidders[OFFSET]) + np.ptp(lots[OFFSET]) + slope * longest + 2 * blend + curved + 1e-6
    )


@compiled
def look(
    bidder: Any,
    lots: Any,
    offered: Any,
    metres: Any,
    bend: Bend,
    prices: Any,
    values: Any,
    tops: Any,
) -> None:
    """Fill `values` with what each lot is worth to a bidder at its price, and `tops` by lane."""
    x, y, offset, slope, blend = bidder[X], bidder[Y], bidder[OFFSET], bidder[SLOPE], bidder[BLEND]
    xs, ys, offsets, slopes, blends = lots[X], lots[Y], lots[OFFSET], lots[SLOPE], lots[BLEND]
    pace, carry, work = bidder[PACE], bidder[CARRY], bidder[WORK]
    paces, carries, works = lots[PACE], lots[CARRY], lots[WORK]
    weight, low, high = np.float32(bend.weight), np.float32(bend.low), np.float32(bend.high)
    if len(metres):
        for lot in range(len(prices)):
            values[lot] = min(metres[lot], np.float32(1e9))
    else:
        for lot in range(len(prices)):
            across, along = xs[lot] - x, ys[lot] - y
            values[lot] = np.sqrt(across * across + along * along)
    for lot in range(len(prices)):
        value = offset + offsets[lot] + slope * slopes[lot] * values[lot] + blend * blends[lot]
        occupied = (values[lot] + carry + carries[lot]) * pace * paces[lot] + work + works[lot]
        value += weight * (min(max(occupied, low), high) - low) - prices[lot]
        values[lot] = value if offered[lot] else WORST
    tops[:] = WORST
    for line in values.reshape(-1, LANES):
        for lane in range(LANES):
            tops[lane] = max(tops[lane], line[lane])


@compiled
def keep_best(values: Any, tops: Any, kept: Any, worths: Any) -> None:
    """Put the best lots in order; only a lane whose top is among the best can hold one."""
    worths[:], kept[:] = WORST, -1
    floor = WORST
    for lane in range(LANES):
        above = np.int32(0)
        for other in range(LANES):
            above += np.int32(tops[other] > tops[lane])
        if above == KEPT - 1:
            floor = tops[lane]
    for lane in range(LANES):
        if tops[lane] < floor or tops[lane] <= worths[KEPT - 1]:
            continue
        for lot in range(lane, len(values), LANES):
            value, place = values[lot], KEPT - 1
            if value >= floor and value > worths[place]:
                while place and worths[place - 1] < value:
                    worths[place], kept[place] = worths[place - 1], kept[place - 1]
                    place -= 1
                worths[place], kept[place] = value, lot


@compiled
def promising(
    bidders: Any, lots: Any, offered: Any, metres: Any, bend: Bend, span: float, finest: float
) -> tuple[Any, Any, Any]:
    """Pair each bidder with the lot that it won, and with its best; return the prices too."""
    count, size = offered.shape
    values, tops = np.full(-(-size // LANES) * LANES, WORST), np.empty(LANES, np.float32)
    prices, owners = np.zeros(size, np.float32), np.full(size, -1)
    kept, worths = np.full((count, KEPT + 1), -1), np.empty((count, KEPT), np.float32)
    bounds = np.empty(count, np.float32)  # no lot that is not kept is worth more
    bidders, queue = bidders.T.copy(), np.empty(count, np.int64)
    nothing, least = np.empty(0, np.float32), np.float32(-2 * span)

    def refresh(bidder: int) -> None:
        row = metres[bidder] if len(metres) else nothing
        look(bidders[bidder], lots, offered[bidder], row, bend, prices, values, tops)
        keep_best(values, tops, kept[bidder], worths[bidder])
        bounds[bidder] = worths[bidder, KEPT - 1]
        for place in range(KEPT):
            worths[bidder, place] += prices[kept[bidder, place]]

    gaps = np.full(count, np.inf)
    for bidder in range(count):
        refresh(bidder)
        if kept[bidder, 3] >= 0:
            gaps[bidder] = (worths[bidder, 0] - worths[bidder, 3]) / 3
    usual = np.median(gaps[gaps < span]) if (gaps < span).any() else span
    last, step = max(finest * usual, 1e-4 * span), span / 40
    while step:
        step = max(step / 5, last)
        owners[:], queue[:], waiting = -1, np.arange(count), count
        # The last few bidders cause most of the bids, and matter only in the last round.
        while waiting > (count // 50 if step > last else 0):
            bidder, waiting = queue[waiting - 1], waiting - 1
            for attempt in range(2):
                best = second = WORST
                choice = -1
                for place in range(KEPT):
                    lot = kept[bidder, place]
                    value = worths[bidder, place] - prices[lot] if lot >= 0 else WORST
                    if value > best:
                        best, second, choice = value, best, lot
                    elif value > second:
                        second = value
                if attempt or best >= bounds[bidder] - step:
                    break
                refresh(bidder)
            if best > least:
                rival: Any = max(second, bounds[bidder], least)
                prices[choice] += max(best - rival, 0) + step
                if owners[choice] >= 0:
                    queue[waiting], waiting = owners[choice], waiting + 1
                owners[choice] = bidder
        if step <= last:
            break
        # A lot that is left over must cost least, as if never bid for.
        if (owners < 0).sum() > waiting:
            floor = prices[owners >= 0].min() if (owners >= 0).any() else 0.0
            for lot in range(size):
                prices[lot] = max(prices[lot] - floor - 2 * step, 0) if owners[lot] >= 0 else 0
            bounds[:] = -WORST
    for bidder in range(count):
        refresh(bidder)
    for lot in range(size):
        if owners[lot] >= 0:
            kept[owners[lot], KEPT] = lot
    rows, places = np.nonzero(kept >= 0)
    return rows, kept.ravel()[rows * (KEPT + 1) + places], prices * (owners >= 0).all()
