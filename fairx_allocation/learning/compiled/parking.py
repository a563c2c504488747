"""The loops of `policy/coverage.py` and `policy/parking.py`."""

import math
from typing import NamedTuple

import numpy as np

from fairx_allocation.learning.compiled.acting import gumbel, record, value
from fairx_allocation.learning.compiled.state import Actor, Demand, Trace, compiled
from fairx_allocation.learning.compiled.survey import cover, drive, gap, listen, near
from fairx_allocation.learning.world import NEVER, Table
from fairx_allocation.model.floor import Array
from fairx_allocation.policy.coverage import (
    DEPTH,
    FAR,
    NEWCOMER,
    SPOT,
    chance_gone,
    handicap,
    tasks_while_idle,
)
from fairx_allocation.policy.observation import (
    PARKING_INPUTS,
    PARKING_STAKE,
    PARKING_START,
    parking_inputs,
)
from fairx_allocation.policy.options import Conditions, ParkingOption, reach, value_unit
from fairx_allocation.policy.parking import LEAST_GAIN, SHORTLIST, parking_terms
from fairx_allocation.policy.situation import NONE, Indices
from fairx_allocation.policy.tuning import Tuning

WIDTH = len(PARKING_INPUTS)


class Coverage(NamedTuple):
    """Robots are counted by their place in the fleet."""

    delay: Array
    settled: Array
    arrival: Array
    turns: Array
    weights: Array


@compiled
def coverage_of(
    agents: Table, fleet: Indices, demand: Demand, now: Conditions, idle: int, tuning: Tuning
) -> Coverage:
    x, y, skills, crowding = demand.x, demand.y, demand.skills, demand.crowding
    count = len(x)
    delay, settled, arrival = np.empty((3, len(fleet), count))
    for place, row in enumerate(fleet):
        agent = agents[row]
        passed_over, lacking = handicap(agent.standing, now, tuning), ~agent.skills
        from_x, from_y, slowness = agent.next_x, agent.next_y, 1 / agent.speed
        late, far = tuning.soon * agent.next_in, FAR * now.trip
        for task in range(count):
            delay[place, task] = held_up = NEVER if skills[task] & lacking else passed_over
            settled[place, task] = time = held_up + slowness * gap(
                from_x - x[task], from_y - y[task]
            )
            arrival[place, task] = min(time + late, far)
    turns = np.empty((min(DEPTH, len(fleet)), count))
    for task in range(count):
        if crowding[task] < 0:
            crowding[task] = near(
                x[task], y[task], x, y, demand.weights, SPOT * now.pace * now.trip
            )
        gone = chance_gone(crowding[task], len(fleet), tuning)
        chance = 1 - gone
        for rank in range(len(turns)):
            turns[rank, task], chance = chance, chance * gone
    return Coverage(
        delay, settled, arrival, turns, demand.weights * tasks_while_idle(idle, count, now)
    )


@compiled
def line_up(arrival: Array, ranks: int, far: float) -> Array:
    line, moving = np.full((ranks + 1, arrival.shape[1]), far), np.empty(arrival.shape[1])
    for place in range(len(arrival)):
        for task in range(len(moving)):
            moving[task] = arrival[place, task]
        for rank in range(min(place, ranks) + 1):
            for task in range(len(moving)):
                first, second = line[rank, task], moving[task]
                line[rank, task], moving[task] = min(first, second), max(first, second)
    return line


@compiled
def promises(coverage: Coverage, line: Array, onward: Array, first: int, pace: float) -> Array:
    turns, weights, slowness = coverage.turns, coverage.weights, 1 / pace
    expected, promise = -np.minimum(line[0], 0.0), np.empty(len(onward))
    for rank in range(len(turns)):
        for task in range(len(weights)):
            expected[task] += turns[rank, task] * line[rank, task]
    for spot in range(len(onward)):
        metres, total = onward[spot, first:], 0.0
        for task in range(len(weights)):
            total += weights[task] * max(expected[task] - slowness * metres[task], 0.0)
        promise[spot] = NEWCOMER * total
    return promise


@compiled
def rivals_of(line: Array, own: Array, rivals: Array) -> None:
    rivals[0] = -NEVER
    for rank in range(len(line) - 1):
        for task in range(len(own)):
            ahead, behind = line[rank, task], line[rank + 1, task]
            rivals[rank + 1, task] = ahead if ahead < own[task] else behind


@compiled
def expect(rivals: Array, arrival: Array, turns: Array, waits: Array) -> None:
    waits[:] = 0.0
    for rank in range(len(turns)):
        for task in range(len(waits)):
            ranked = max(min(arrival[task], rivals[rank + 1, task]), rivals[rank, task])
            waits[task] += turns[rank, task] * ranked


@compiled
def shortlist(promise: Array, metres: Array, cost: float, spots: Indices, rough: Array) -> None:
    spots[:], rough[:] = NONE, -NEVER / 2
    for spot in range(len(promise)):
        score = promise[spot] - cost * metres[spot]
        if score > rough[-1]:
            at = SHORTLIST - 1
            while at and rough[at - 1] < score:
                spots[at], rough[at], at = spots[at - 1], rough[at - 1], at - 1
            spots[at], rough[at] = spot, score


@compiled
def weigh(
    agents: Table,
    fleet: Indices,
    idle: Indices,
    coverage: Coverage,
    parking: Array,
    metres: Array,
    onward: Array,
    first: int,
    now: Conditions,
    actor: Actor,
) -> tuple[Array, Array, Indices, Array]:
    """Return the scores, their explicit parts, the places and the inputs, as in `Weighed`."""
    delay, settled, arrival, turns, weights = coverage
    tuning, hidden, output = actor.tuning, actor.hidden, actor.output
    line = line_up(arrival, len(turns), FAR * now.trip)
    promise = promises(coverage, line, onward, first, now.pace)
    for row in range(len(agents)):
        if agents[row].parked != NONE:
            promise[agents[row].parked] = -NEVER
    scores = np.full((len(idle), SHORTLIST), -NEVER)
    spots = np.empty((len(idle), SHORTLIST), np.intp)
    explicit, inputs = np.empty_like(scores), np.empty((len(idle), SHORTLIST, WIDTH))
    rivals, rough, sums = np.empty_like(line), np.empty(SHORTLIST), np.empty(len(output))
    before, after, moved = np.empty((3, len(weights)))
    heard, scratch = np.empty(actor.slots, np.intp), np.empty(actor.slots)
    for index, place in enumerate(idle):
        agent, count = agents[fleet[place]], NONE
        ahead = 0.0 if agent.parked == NONE else metres[place, agent.parked]
        shortlist(promise, metres[place], tuning.parking_cost / now.pace, spots[index], rough)
        rivals_of(line, arrival[place], rivals)
        expect(rivals, settled[place], turns, before)
        for rank in range(SHORTLIST):
            spot = spots[index, rank]
            if spot == NONE:
                break
            way, slowness, gain, squares = onward[spot, first:], 1 / agent.speed, 0.0, 0.0
            for task in range(len(weights)):
                moved[task] = slowness * way[task] + delay[place, task]
            expect(rivals, moved, turns, after)
            for task in range(len(weights)):
                saved = weights[task] * (before[task] - after[task])
                gain, squares = gain + saved, squares + saved * saved
            if gain <= LEAST_GAIN * now.trip:
                continue
            if count == NONE:
                count = listen(agents, fleet, fleet[place], heard, scratch)
            covered = cover(agents, heard, count, parking[0, spot], parking[1, spot], reach(now))
            detour, doubt = metres[place, spot] - ahead, math.sqrt(squares)
            option = ParkingOption(
                agent.speed, agent.standing, detour, ahead, gain, doubt, promise[spot], covered
            )
            score = sum(parking_terms(option, now, tuning))
            features = parking_inputs(option, now)
            learned = value(features, PARKING_START, hidden, output, sums, inputs[index, rank])
            explicit[index, rank] = score / now.trip
            scores[index, rank] = score + value_unit(now) * learned
    return scores, explicit, spots, inputs


@compiled
def pick(scores: Array, spread: float, rng: np.random.Generator) -> tuple[int, int]:
    """Return the best entry, or NONE for all to stay."""
    best, chosen = spread * gumbel(rng) if spread else 0.0, (NONE, NONE)
    for index in range(len(scores)):
        for rank in range(SHORTLIST):
            if scores[index, rank] > -NEVER:
                score = scores[index, rank] + (spread * gumbel(rng) if spread else 0.0)
                if score > best:
                    best, chosen = score, (index, rank)
    return chosen


@compiled
def park(
    agents: Table,
    fleet: Indices,
    demand: Demand,
    parking: Array,
    onward: Array,
    now: Conditions,
    time: float,
    actor: Actor,
    trace: Trace,
    rng: np.random.Generator,
) -> None:
    """`onward` holds the metres from each parking place to every task."""
    idle, count = np.empty(len(fleet), np.intp), 0
    metres = np.empty((len(fleet), parking.shape[1]))
    for place, row in enumerate(fleet):
        if agents[row].idle:
            x, y, idle[count], count = agents[row].origin_x, agents[row].origin_y, place, count + 1
            for spot in range(parking.shape[1]):
                metres[place, spot] = gap(x - parking[0, spot], y - parking[1, spot])
    if not count:
        return
    coverage = coverage_of(agents, fleet, demand, now, count, actor.tuning)
    spread, first = PARKING_STAKE * actor.temperature * now.trip, demand.first
    for left in range(count, 0, -1):
        scores, explicit, spots, inputs = weigh(
            agents, fleet, idle[:left], coverage, parking, metres, onward, first, now, actor
        )
        chosen = pick(scores, spread, rng)
        other = pick(scores, spread, rng) if spread and left == count else chosen
        if other != chosen:
            for sign, entry in ((1.0, chosen), (-1.0, other)):
                if entry[0] != NONE:
                    record(trace, 1, sign, explicit[entry], PARKING_START, inputs[entry])
        if chosen[0] == NONE:
            return
        place, spot = idle[chosen[0]], spots[chosen]
        agent, idle[chosen[0]] = agents[fleet[place]], idle[left - 1]
        late = actor.tuning.soon * metres[place, spot]
        arrival, delay = coverage.arrival, coverage.delay
        for task in range(len(demand.x)):
            seconds = (onward[spot, first + task] + late) / agent.speed + delay[place, task]
            arrival[place, task] = min(seconds, FAR * now.trip)
        agent.parked = spot
        drive(agent, parking[0, spot], parking[1, spot], time)
