"""Scores the pairs of robots and tasks, and carries out the best matching."""

import numpy as np

from fairx_allocation.learning.compiled.acting import gumbel, record, value
from fairx_allocation.learning.compiled.matching import BARRED, match
from fairx_allocation.learning.compiled.state import Actor, Demand, Row, Trace, compiled
from fairx_allocation.learning.compiled.survey import cover, drive, gap, listen, near
from fairx_allocation.learning.world import NEVER, Table
from fairx_allocation.model.floor import Array
from fairx_allocation.model.task import reward
from fairx_allocation.policy.fairness import MAX_PORTION, steered
from fairx_allocation.policy.observation import TASK_WIDTH, remoteness, setting_of, task_inputs
from fairx_allocation.policy.options import Conditions, Surroundings, TaskOption, reach, value_unit
from fairx_allocation.policy.situation import NONE, Indices
from fairx_allocation.policy.terms import explicit_terms, horizon, leave_in
from fairx_allocation.policy.tuning import Tuning


@compiled
def option_of(agent: Row, job: Row, row: int, time: float, typical_reward: float) -> TaskOption:
    metres = gap(agent.origin_x - job.x, agent.origin_y - job.y)
    travel, earned = metres / agent.speed, reward(job.difficulty, agent.capability)
    return TaskOption(
        agent.speed,
        agent.capability,
        agent.standing,
        agent.free_in,
        agent.off_duty - time,
        job.ready - time,
        job.difficulty,
        metres,
        job.carry,
        travel,
        max(agent.free_in + travel, job.ready - time),
        job.work + job.carry / agent.speed,
        earned,
        min(earned / typical_reward, MAX_PORTION) if typical_reward else 1.0,
        job.robot == row,
    )


@compiled
def allowed(agent: Row, job: Row, option: TaskOption) -> bool:
    return job.skills & ~agent.skills == 0 and option.start_in <= option.shift_left


@compiled
def look_around(
    agents: Table, fleet: Indices, rows: Indices, demand: Demand, now: Conditions, slots: int
) -> float:
    """Fill in the `Surroundings` of the robots on offer, and return their mean remoteness."""
    x, y, weights, skills, seconds = demand.x, demand.y, demand.weights, demand.skills, reach(now)
    heard, scratch, versatility, mean = np.empty(slots, np.intp), np.empty(slots), 0.0, 0.0
    for row in fleet:
        lacking, share = ~agents[row].skills, 0.0
        for index in range(len(weights)):
            share += weights[index] * (skills[index] & lacking == 0)
        agents[row].versatility, versatility = share, versatility + share / len(fleet)
    for row in rows:
        agent = agents[row]
        agent.versatility -= versatility
        agent.demand = near(agent.origin_x, agent.origin_y, x, y, weights, now.pace * seconds)
        agent.remoteness = remoteness(agent.demand, now)
        count = listen(agents, fleet, row, heard, scratch)
        agent.cover = cover(agents, heard, count, agent.origin_x, agent.origin_y, seconds)
        mean += agent.remoteness / len(rows)
    return mean


@compiled
def choose(
    agents: Table,
    fleet: Indices,
    jobs: Table,
    backlog: Indices,
    demand: Demand,
    now: Conditions,
    time: float,
    actor: Actor,
    trace: Trace,
    rng: np.random.Generator,
) -> Indices:
    """Return the robot for each task of the backlog."""
    tuning, hidden, output = actor.tuning, actor.hidden, actor.output
    latest = 0.0
    for column in backlog:
        latest = max(latest, horizon(jobs[column].ready - time, now, tuning))
    rows, count = np.empty(len(fleet), np.intp), 0
    for row in fleet:
        rows[count], count = row, count + (agents[row].free_in <= latest)
    rows, typical = rows[:count], reward(now.difficulty, now.capability)
    remote = look_around(agents, fleet, rows, demand, now, actor.slots) if len(output) else 0.0

    scores, sums = np.full((count, len(backlog)), BARRED), np.empty(len(output))
    explicit, inputs = np.empty_like(scores), np.empty((count, len(backlog), TASK_WIDTH))
    for across in range(len(backlog)):
        job = jobs[backlog[across]]
        first = setting_of(job.ready - time, now) * TASK_WIDTH
        for down in range(count):
            agent = agents[rows[down]]
            option = option_of(agent, job, rows[down], time, typical)
            if allowed(agent, job, option) and agent.free_in <= horizon(
                option.ready_in, now, tuning
            ):
                terms = explicit_terms(option, now, tuning)
                score = float(sum(terms))
                explicit[down, across] = (score - terms[0]) / now.trip  # fairness is no reward
                if len(output):
                    around = Surroundings(
                        agent.demand, agent.remoteness, remote, agent.cover, agent.versatility
                    )
                    features = task_inputs(option, around, now)
                    learned = value(features, first, hidden, output, sums, inputs[down, across])
                    score += value_unit(now) * learned
                scores[down, across] = score

    if actor.temperature:
        spread = actor.temperature * now.trip
        other = match(explore(scores, rows, jobs, backlog, spread, trace.noise, rng))
        best = match(explore(scores, rows, jobs, backlog, spread, trace.noise, rng))
    else:
        best = match(scores)
        other = runner_up(scores, best, agents, rows, backlog) if len(trace.steps) else best
    if len(trace.steps):
        for across in range(len(backlog)):
            first = setting_of(jobs[backlog[across]].ready - time, now) * TASK_WIDTH
            for sign, down in ((1.0, best[across]), (-1.0, other[across])):
                if down != NONE and best[across] != other[across]:
                    record(trace, 0, sign, explicit[down, across], first, inputs[down, across])
    for across in range(len(backlog)):
        if best[across] != NONE:
            best[across] = rows[best[across]]
    return best


@compiled
def explore(
    scores: Array,
    rows: Indices,
    jobs: Table,
    backlog: Indices,
    spread: float,
    noise: Array,
    rng: np.random.Generator,
) -> Array:
    """A task keeps its noise once it has a robot, or the next decision would undo the choice."""
    noisy = scores.copy()
    for across, column in enumerate(backlog):
        for down, row in enumerate(rows):
            if scores[down, across] > BARRED:
                if jobs[column].robot == NONE:
                    noise[row, column] = spread * gumbel(rng)
                noisy[down, across] += noise[row, column]
    return noisy


@compiled
def runner_up(
    scores: Array, best: Indices, agents: Table, rows: Indices, backlog: Indices
) -> Indices:
    """Return the matching that would explain the first new assignment."""
    for across, down in enumerate(best):
        if (
            down != NONE
            and not agents[rows[down]].busy
            and agents[rows[down]].task != backlog[across]
        ):
            scores[down, across] = BARRED
            return match(scores)
    return best


@compiled
def carry_out(
    agents: Table,
    fleet: Indices,
    jobs: Table,
    backlog: Indices,
    best: Indices,
    now: Conditions,
    time: float,
    tuning: Tuning,
) -> tuple[float, float]:
    """Do as `Planner._assign` does; return the new price, and when to decide again."""
    price, review_at = now.price, NEVER
    for row in fleet:
        agents[row].wanted = NONE
    for across, row in enumerate(best):
        if row != NONE:
            agent, job = agents[row], jobs[backlog[across]]
            option = option_of(agent, job, row, time, 1.0)
            agent.idle, agent.next_in = False, option.start_in + option.service
            agent.next_x, agent.next_y = job.end_x, job.end_y
            if not agent.busy:
                if option.held or leave_in(option, now, tuning) == 0:
                    agent.wanted = backlog[across]
                else:
                    review_at = min(review_at, time + leave_in(option, now, tuning))
    for row in fleet:
        agent = agents[row]
        if not agent.busy and agent.task != NONE and agent.task != agent.wanted:
            jobs[agent.task].redirections += 1
            jobs[agent.task].robot, agent.task, agent.due = NONE, NONE, NEVER
            drive(agent, agent.origin_x, agent.origin_y, time)
            if agent.idle:
                agent.next_x, agent.next_y, agent.next_in = agent.x, agent.y, 0.0
    for row in fleet:
        agent = agents[row]
        if agent.wanted != NONE and agent.task == NONE:
            job = jobs[agent.wanted]
            if price and not job.redirections and has_a_choice(agents, fleet, job, time):
                price = steered(price, now.strain, now.on_duty, tuning)
            job.robot, agent.task, agent.parked = row, agent.wanted, NONE
            drive(agent, job.x, job.y, time)
            agent.due = max(time + agent.leg / agent.speed, job.ready)
    return price, review_at


@compiled
def has_a_choice(agents: Table, fleet: Indices, job: Row, time: float) -> bool:
    able = 0
    for row in fleet:
        able += allowed(agents[row], job, option_of(agents[row], job, row, time, 1.0))
    return able > 1
