"""One run of a world: time jumps from each event that calls for a decision to the next."""

import math
from typing import NamedTuple

import numpy as np

from fairx_allocation.dispatch.planner import MAX_REDIRECTIONS
from fairx_allocation.learning.compiled.assigning import carry_out, choose
from fairx_allocation.learning.compiled.parking import park
from fairx_allocation.learning.compiled.state import (
    AGENT,
    INPUTS,
    JOB,
    STEP,
    Actor,
    Demand,
    Row,
    Trace,
    compiled,
)
from fairx_allocation.learning.compiled.survey import arrival, balance, conditions, locate, recent
from fairx_allocation.learning.world import NEVER, ROBOT, TASK, Table, World, table
from fairx_allocation.model.floor import Array, straight_lines
from fairx_allocation.model.task import reward
from fairx_allocation.policy.coverage import FAR
from fairx_allocation.policy.observation import FEATURES
from fairx_allocation.policy.options import Conditions
from fairx_allocation.policy.situation import NONE, Indices

STEPS_PER_TASK, CONTRASTS_PER_TASK = 6, 16  # room in a trace; what does not fit is left out


class Episode(NamedTuple):
    agents: Table
    jobs: Table
    trace: Trace


def play(world: World, actor: Actor, traced: bool = False, seed: int = 0) -> Episode:
    robots, tasks = world.robots, world.tasks
    agents = table(AGENT, len(robots), **{name: robots[name] for name in ROBOT.names or ()})
    agents["goal_x"], agents["goal_y"] = robots["x"], robots["y"]
    agents["task"], agents["parked"], agents["due"] = NONE, NONE, NEVER
    jobs = table(JOB, len(tasks), robot=NONE, **{name: tasks[name] for name in TASK.names or ()})
    at, end = (np.column_stack([tasks[f"{end}x"], tasks[f"{end}y"]]) for end in ("", "end_"))
    jobs["carry"] = np.hypot(*(at - end).T)
    jobs["between"] = np.hypot(*(at - np.vstack([end[:1], end[:-1]])).T)
    room = len(tasks) * traced
    trace = Trace(
        np.zeros(STEPS_PER_TASK * room, STEP),
        np.zeros((CONTRASTS_PER_TASK * room, INPUTS + len(FEATURES)), np.float32),
        np.zeros(2, np.int64),
        np.zeros((len(robots), room)),
    )
    onward = straight_lines(world.parking.T, at)
    run(world, agents, jobs, onward, actor, trace, np.random.default_rng(seed))
    steps, contrasts = trace.filled
    kept = trace._replace(steps=trace.steps[:steps], contrasts=trace.contrasts[:contrasts].copy())
    return Episode(agents, jobs, kept)


@compiled
def run(
    world: World,
    agents: Table,
    jobs: Table,
    onward: Array,
    actor: Actor,
    trace: Trace,
    rng: np.random.Generator,
) -> None:
    pending, waiting, released = np.empty(len(jobs), np.intp), 0, 0  # whose work has not begun
    fleet, backlog = np.empty(len(agents), np.intp), np.empty(len(jobs), np.intp)
    demand = recent(jobs, min(1, len(jobs)), np.empty(0))
    time, review_at, price, begun, waited = 0.0, NEVER, actor.tuning.first_price, 0.0, 0.0
    while True:
        then, time = time, min(review_at, jobs[released].release if released < len(jobs) else NEVER)
        for row in range(len(agents)):
            time = min(time, agents[row].due)
        if time == NEVER:
            return
        for index in range(waiting):
            waited += max(0.0, time - max(then, jobs[pending[index]].ready))
        decide, known = time >= review_at, released
        while released < len(jobs) and jobs[released].release <= time:
            pending[waiting], waiting, released = released, waiting + 1, released + 1
        if released > known:
            demand, decide = recent(jobs, released, demand.weights), True
        fading, earned = 0.5 ** ((time - then) / world.half_life), 0.0
        begun *= fading
        for row in range(len(agents)):
            agent = agents[row]
            agent.earned *= fading
            if agent.due <= time and agent.granted:
                agent.task, agent.granted, agent.due, decide = NONE, False, NEVER, True
            elif agent.due <= time:
                begin(agent, jobs[agent.task], time)
                waiting, begun = remove(pending, waiting, agent.task), begun + 1
                for index in range(waiting):
                    decide |= jobs[pending[index]].robot == NONE
            earned += agent.earned
        if not decide:
            continue

        review_at, robots, tasks = NEVER, 0, 0
        for row in range(len(agents)):
            if time <= agents[row].off_duty:
                locate(agents[row], jobs, time)
                fleet[robots], robots = row, robots + 1
                if time < agents[row].on_duty:
                    review_at = min(review_at, agents[row].on_duty)
        for column in pending[:waiting]:
            if jobs[column].robot == NONE or jobs[column].redirections < MAX_REDIRECTIONS:
                backlog[tasks], tasks = column, tasks + 1
        if not robots:
            continue
        members, columns, tuning = fleet[:robots], backlog[:tasks], actor.tuning
        even = balance(agents, members, time, earned / max(begun, 1.0), world.half_life, tuning)
        now = conditions(world, agents, members, jobs, columns, demand, time, price, even, tuning)
        if trace.filled[0] < len(trace.steps):
            describe(trace.steps[trace.filled[0]], agents, jobs, columns, demand, now, time, waited)
            trace.filled[0] += 1
        if tasks:
            best = choose(agents, members, jobs, columns, demand, now, time, actor, trace, rng)
            price, leave_at = carry_out(agents, members, jobs, columns, best, now, time, tuning)
            review_at = min(review_at, leave_at)
        if now.parks:
            park(agents, members, demand, world.parking, onward, now, time, actor, trace, rng)


@compiled
def begin(agent: Row, job: Row, time: float) -> None:
    job.start, job.end = time, time + job.work + job.carry / agent.speed
    agent.granted, agent.due = True, job.end
    agent.earned += reward(job.difficulty, agent.capability)
    agent.driven, agent.leg = agent.driven + agent.leg, 0.0
    agent.x = agent.goal_x = job.end_x
    agent.y = agent.goal_y = job.end_y


@compiled
def remove(columns: Indices, count: int, column: int) -> int:
    kept = 0
    for index in range(count):
        columns[kept], kept = columns[index], kept + (columns[index] != column)
    return kept


@compiled
def describe(
    step: Row,
    agents: Table,
    jobs: Table,
    backlog: Indices,
    demand: Demand,
    now: Conditions,
    time: float,
    waited: float,
) -> None:
    """Note the cost so far, and what the critic sees of the whole fleet."""
    step.robots = robots = max(now.on_duty, 1)
    step.time, step.trip, step.cycle = time, now.trip, now.trip + now.service
    step.load, step.queue, step.parks = now.load, now.queue, now.parks
    step.size = math.log(robots) / 3
    step.cost = now.weights.wait * waited
    nearest = np.full(len(demand.x), FAR * now.trip)
    for row in range(len(agents)):
        agent = agents[row]
        under_way = min(agent.leg, (time - agent.left_at) * agent.speed)
        step.cost += now.weights.travel / now.pace * (agent.driven + under_way)
        step.cost -= now.weights.reward * now.trip * agent.earned
        if agent.on_duty <= time <= agent.off_duty:
            step.backlog += agent.end_in / step.cycle / robots
            step.idle += (agent.task == NONE) / robots
            for task in range(len(nearest)):
                nearest[task] = min(nearest[task], arrival(agent, demand.x[task], demand.y[task]))
    step.nearest = (nearest * demand.weights).sum() / now.trip
    for column in backlog:
        job = jobs[column]
        step.ahead += (job.ready > time) / robots
        if job.robot != NONE:
            step.promised += (agents[job.robot].due - max(time, job.ready)) / now.trip / robots
