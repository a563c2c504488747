"""The quantities of `policy/options.py`, one robot at a time."""

import math

import numpy as np

from fairx_allocation.dispatch.planner import MAX_REDIRECTIONS
from fairx_allocation.learning.compiled.state import Demand, Row, compiled
from fairx_allocation.learning.world import Table, World
from fairx_allocation.model.floor import Array
from fairx_allocation.policy.fairness import faded, standing_of, strain_at
from fairx_allocation.policy.history import MEMORY, recency
from fairx_allocation.policy.neighbors import could_arrive_in
from fairx_allocation.policy.options import Conditions, closeness, typical_trip
from fairx_allocation.policy.situation import NONE, Indices
from fairx_allocation.policy.tuning import Tuning


@compiled
def gap(across: float, along: float) -> float:
    return math.sqrt(across * across + along * along)


@compiled
def recent(jobs: Table, released: int, before: Array) -> Demand:
    """`before` holds the weights of the last history, which stay once it is full."""
    first = max(0, released - MEMORY)
    count = released - first
    weights = before if len(before) == count else recency(count)
    x, y, skills = np.empty(count), np.empty(count), np.empty(count, np.int64)
    between = carry = work = difficulty = 0.0
    for index in range(count):
        job, weight = jobs[first + index], weights[index]
        x[index], y[index], skills[index] = job.x, job.y, job.skills
        between, carry = between + weight * job.between, carry + weight * job.carry
        work, difficulty = work + weight * job.work, difficulty + weight * job.difficulty
    unknown = np.full(count, -1.0)
    return Demand(first, x, y, skills, weights, between, carry, work, difficulty, unknown)


@compiled
def near(x: float, y: float, xs: Array, ys: Array, weights: Array, metres: float) -> float:
    """Return the share of demand within about so many metres."""
    total, scale = 0.0, 1 / metres
    for index in range(len(weights)):
        total += weights[index] * closeness(scale * gap(x - xs[index], y - ys[index]))
    return total


@compiled
def locate(agent: Row, jobs: Table, time: float) -> None:
    """Fill in what `dispatch/survey.py` calls a robot's outlook."""
    part = min(1.0, (time - agent.left_at) * agent.speed / agent.leg) if agent.leg else 1.0
    agent.origin_x = agent.x + part * (agent.goal_x - agent.x)
    agent.origin_y = agent.y + part * (agent.goal_y - agent.y)
    agent.free_in = max(0.0, agent.on_duty - time)
    agent.busy = agent.free_in > 0
    if agent.task == NONE:
        agent.end_x, agent.end_y = agent.goal_x, agent.goal_y
        agent.end_in = max(agent.free_in, (1 - part) * agent.leg / agent.speed)
    else:
        job = jobs[agent.task]
        agent.end_x, agent.end_y, agent.end_in = job.end_x, job.end_y, agent.due - time
        if not agent.granted:
            agent.end_in += job.work + job.carry / agent.speed
        if agent.granted or job.redirections >= MAX_REDIRECTIONS:
            agent.busy, agent.free_in = True, agent.end_in
            agent.origin_x, agent.origin_y = job.end_x, job.end_y
    agent.idle = not agent.busy
    agent.next_x, agent.next_y, agent.next_in = agent.end_x, agent.end_y, agent.end_in


@compiled
def balance(
    agents: Table, fleet: Indices, time: float, one_task: float, half_life: float, tuning: Tuning
) -> float:
    """Fill in the standings, and return their Jain index."""
    earned = duty = 0.0
    for row in fleet:
        agent = agents[row]
        agent.duty = faded(time - agent.on_duty, half_life) if time > agent.on_duty else 0.0
        earned, duty = earned + agent.earned, duty + agent.duty
    count = total = squares = 0.0
    for row in fleet:
        agent = agents[row]
        due = earned / duty * agent.duty if duty else 0.0
        agent.standing = standing_of(agent.earned, due, one_task, tuning)
        if agent.on_duty <= time:
            count, total = count + 1, total + 1 + agent.standing
            squares += (1 + agent.standing) ** 2
    return total**2 / (count * squares) if squares else 1.0


@compiled
def conditions(
    world: World,
    agents: Table,
    fleet: Indices,
    jobs: Table,
    backlog: Indices,
    demand: Demand,
    time: float,
    price: float,
    index: float,
    tuning: Tuning,
) -> Conditions:
    pace, capability, on_duty, occupied, queued = 0.0, 0.0, 0, 0, 0
    for row in fleet:
        pace += agents[row].speed / len(fleet)
        capability += agents[row].capability / len(fleet)
        if agents[row].on_duty <= time:
            on_duty, occupied = on_duty + 1, occupied + agents[row].busy
    service = demand.work + demand.carry / pace
    trip = typical_trip(demand.between, service, pace)
    for column in backlog:
        if jobs[column].ready - time < trip:
            occupied, queued = occupied + 1, queued + (jobs[column].robot == NONE)
    return Conditions(
        world.weights,
        pace,
        trip,
        service,
        demand.carry,
        demand.difficulty,
        capability,
        on_duty,
        min(1.0, occupied / max(on_duty, 1)),
        queued / max(on_duty, 1),
        price if world.threshold else 0.0,
        strain_at(index, world.threshold, tuning),
        world.parking.size > 0,
    )


@compiled
def arrival(other: Row, x: float, y: float) -> float:
    return could_arrive_in(other.end_x - x, other.end_y - y, other.end_in, other.speed)


@compiled
def listen(agents: Table, fleet: Indices, own: int, heard: Indices, seconds: Array) -> int:
    """Put a robot's nearest neighbours into `heard`, and return how many there are."""
    count, slots = 0, len(heard)
    for row in fleet:
        time = arrival(agents[row], agents[own].end_x, agents[own].end_y)
        if row != own and slots and (count < slots or time < seconds[slots - 1]):
            count = min(count + 1, slots)
            at = count - 1
            while at and seconds[at - 1] > time:
                seconds[at], heard[at], at = seconds[at - 1], heard[at - 1], at - 1
            seconds[at], heard[at] = time, row
    return count


@compiled
def cover(agents: Table, heard: Indices, count: int, x: float, y: float, reach: float) -> float:
    total = 0.0
    for slot in range(count):
        total += closeness(arrival(agents[heard[slot]], x, y) / reach)
    return total


@compiled
def drive(agent: Row, x: float, y: float, time: float) -> None:
    """Begin a new leg from where `locate` found the robot."""
    agent.driven += gap(agent.origin_x - agent.x, agent.origin_y - agent.y)
    agent.x, agent.y, agent.goal_x, agent.goal_y = agent.origin_x, agent.origin_y, x, y
    agent.left_at, agent.leg = time, gap(x - agent.x, y - agent.y)
