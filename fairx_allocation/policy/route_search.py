"""Ruin and recreate under simulated annealing, after Christiaens and Vanden Berghe (2020).

Each round takes a few strings of neighbouring tasks out of the routes, and puts each task back
where it costs least. Work is counted in the places that are tried, so a search repeats exactly.
"""

# ruff: noqa: NPY002

from typing import Any, NamedTuple

import numpy as np
from numpy.random import randint, random, seed  # compiled, they use numba's own generator

from fairx_allocation.policy.jit import compiled

STRING, REMOVED = 12, 10  # the longest string, and about how many tasks a round takes out
BLINK = 50  # one place in so many is overlooked
BARRED = 1e3  # times the cost of lateness, for a start after the robot's shift


class Problem(NamedTuple):
    """Tables are [robots, tasks], and times are seconds from now."""

    allowed: Any
    first: Any  # arrival, as a route's first task
    service: Any
    home: Any  # seconds from the task's end
    bonus: Any  # for each robot: for keeping the task that it holds as its first
    holding: Any
    pace: Any  # seconds per metre
    shift: Any  # what is left of it
    ready: Any
    due: Any
    slots: Any
    legs: Any
    legs_back: Any  # transposed, so that both directions are read along a row
    portion: Any  # of a robot's fair share at the plan's end
    excess: Any  # for each robot, over that share, with no more tasks
    tolerated: float  # the spread of shares
    unfairness: float  # the cost of a unit of spread beyond that
    makespan: bool
    wait: float
    travel: float
    lateness: float


class Plan(NamedTuple):
    tasks: Any  # [robots, places]
    ends: Any  # [robots, places]
    slack: Any  # [robots, places]: the delay after which that task or a later one is late
    length: Any
    totals: Any  # [robots, 3]


FINISH, COST, EXCESS = range(3)


def empty_plan(robots: int, places: int) -> Plan:
    shape = (robots, places)
    return Plan(
        np.zeros(shape, np.int32),
        np.zeros(shape),
        np.zeros(shape),
        np.zeros(robots, np.int64),
        np.zeros((robots, 3)),
    )


@compiled
def stop_cost(problem: Problem, robot: int, task: int, start: float) -> float:
    late = max(start + problem.service[robot, task] - problem.due[task], 0.0)
    past_shift = BARRED * max(start - problem.shift[robot], 0.0)
    return (
        problem.wait * (start - max(problem.ready[task], 0.0))
        + problem.lateness * late
        + past_shift
    )


@compiled
def time_route(problem: Problem, plan: Plan, robot: int) -> None:
    end = cost = 0.0
    excess, last = problem.excess[robot], -1
    for place in range(plan.length[robot]):
        task = plan.tasks[robot, place]
        if last < 0:
            arrival = problem.first[robot, task]
            cost -= problem.bonus * (task == problem.holding[robot])
        else:
            way = problem.legs[problem.slots[last], problem.slots[task]] * problem.pace[robot]
            arrival = end + way
        start = max(arrival, problem.ready[task])
        cost += stop_cost(problem, robot, task, start) + problem.travel * (arrival - end)
        end, last = start + problem.service[robot, task], task
        plan.ends[robot, place] = end
        excess += problem.portion[robot, task]
    slack = 1e12
    for place in range(plan.length[robot] - 1, -1, -1):
        slack = min(slack, max(problem.due[plan.tasks[robot, place]] - plan.ends[robot, place], 0))
        plan.slack[robot, place] = slack
    plan.totals[robot, FINISH] = end + problem.home[robot, last] if last >= 0 else 0.0
    plan.totals[robot, COST], plan.totals[robot, EXCESS] = cost, excess


@compiled
def spread(plan: Plan) -> float:
    squares = 0.0
    for excess in plan.totals[:, EXCESS]:
        squares += excess * excess
    return np.sqrt(squares / len(plan.length))


@compiled
def strain(seconds: float, target: float) -> float:
    """Return the cost of a route, which rises ever faster towards the best makespan so far."""
    long = max(seconds - 0.7 * target, 0.0)
    return (
        0.15 * seconds
        + long * long * (1.5 / (target + 1e-9))
        + 0.6 * max(seconds - 0.99 * target, 0.0)
    )


@compiled
def judge(problem: Problem, plan: Plan, target: float) -> tuple[float, float]:
    """Return the plan's cost, and a smoother one that also sees routes just under the longest."""
    cost = problem.unfairness * max(spread(plan) - problem.tolerated, 0.0)
    longest = total = over = 0.0
    for robot in range(len(plan.length)):
        finish, cost = plan.totals[robot, FINISH], cost + plan.totals[robot, COST]
        longest, total, over = max(longest, finish), total + finish, over + strain(finish, target)
    if not problem.makespan:
        return cost, cost
    return cost + longest + 0.01 * total / len(plan.length), cost + over


@compiled
def insert(problem: Problem, plan: Plan, task: int, target: float, pull: float, skip: int) -> int:
    """Put a task where it costs least, overlooking each `BLINK`-th place; return the robot."""
    slots, ready = problem.slots, problem.ready[task]
    to_it, from_it = problem.legs_back[slots[task]], problem.legs[slots[task]]
    least, best_robot, best_place = 1e300, -1, 0
    for robot in range(len(plan.length)):
        if not problem.allowed[robot, task]:
            continue
        tasks, ends, length = plan.tasks[robot], plan.ends[robot], plan.length[robot]
        pace, service = problem.pace[robot], problem.service[robot, task]
        finish = plan.totals[robot, FINISH]
        portion = problem.portion[robot, task]
        unfair = pull * portion * (plan.totals[robot, EXCESS] + portion / 2)
        strained, spare = strain(finish, target), problem.shift[robot]
        if length:
            spare -= ends[length - 1] - problem.service[robot, tasks[length - 1]]
        for place in range(length + 1):
            skip = skip - 1 if skip else BLINK
            if not skip and length:
                continue
            arrival = problem.first[robot, task]
            if place:
                arrival = ends[place - 1] + to_it[slots[tasks[place - 1]]] * pace
            start = max(arrival, ready)
            if place < length:
                after = tasks[place]
                delay = start + service + from_it[slots[after]] * pace
                delay = max(delay + problem.service[robot, after] - ends[place], 0.0)
                cost = problem.wait * delay * (length - place) + BARRED * max(delay - spare, 0.0)
                cost += problem.lateness * max(delay - plan.slack[robot, place], 0.0)
            else:
                delay, cost = start + service + problem.home[robot, task] - finish, 0.0
            if problem.makespan:
                cost += strain(finish + delay, target) - strained
            cost += unfair + problem.travel * (delay - service)
            if cost < least:
                cost += stop_cost(problem, robot, task, start)
                if cost < least:
                    least, best_robot, best_place = cost, robot, place
    tasks = plan.tasks[best_robot]
    for place in range(plan.length[best_robot], best_place, -1):
        tasks[place] = tasks[place - 1]
    tasks[best_place] = task
    plan.length[best_robot] += 1
    time_route(problem, plan, best_robot)
    return best_robot


@compiled
def ruin(problem: Problem, plan: Plan, centre: int, removed: Any, touched: Any) -> int:
    """Take strings out of the routes that pass nearest to a task; return how many tasks."""
    slots, robots = problem.slots, len(plan.length)
    # Deliveries can swap robots where they begin near each other, wherever they end.
    gaps = problem.legs[slots[centre]] if random() < 0.5 else problem.legs_back[slots[centre]]
    nearest, places = np.full(robots, 1e30), np.zeros(robots, np.int64)
    fronts = random() < (0.1 if problem.makespan else 0.4)
    for robot in range(robots):
        for place in range(min(plan.length[robot], 1) if fronts else plan.length[robot]):
            task = plan.tasks[robot, place]
            gap = problem.first[robot, centre] if fronts else gaps[slots[task]] * (task != centre)
            if gap < nearest[robot]:
                nearest[robot], places[robot] = gap, place
    most = STRING if problem.makespan else 3
    longest = min(most, 1 + plan.length.sum() // max((plan.length > 0).sum(), 1))
    count = 0
    for _ in range(int(1 + random() * (4 * min(REMOVED, most) / (1 + longest) - 1))):
        robot = int(nearest.argmin())
        if nearest[robot] >= 1e30:
            break
        tasks, length, nearest[robot] = plan.tasks[robot], plan.length[robot], 1e30
        size = randint(1, min(longest, length) + 1)
        begin = min(max(places[robot] - randint(0, size), 0), length - size)
        for place in range(begin, length):
            if place < begin + size:
                removed[count + place - begin] = tasks[place]
            else:
                tasks[place - size] = tasks[place]
        count, plan.length[robot], touched[robot] = count + size, length - size, True
        time_route(problem, plan, robot)
    return count


@compiled
def copy_route(source: Plan, copy: Plan, robot: int) -> None:
    copy.length[robot] = source.length[robot]
    for place in range(source.length[robot]):
        copy.tasks[robot, place] = source.tasks[robot, place]
        copy.ends[robot, place] = source.ends[robot, place]
        copy.slack[robot, place] = source.slack[robot, place]
    for total in range(3):
        copy.totals[robot, total] = source.totals[robot, total]


@compiled
def pull_of(problem: Problem, plan: Plan) -> float:
    """Return the slope of the cost of unfairness, for a plan near this one."""
    uneven = spread(plan)
    if uneven <= 0.9 * problem.tolerated:
        return 0.0
    return problem.unfairness / (len(plan.length) * max(uneven, problem.tolerated, 1e-9))


@compiled
def complete(problem: Problem, plan: Plan, tasks: Any) -> None:
    """Time the routes, and add the tasks that are on none."""
    for robot in range(len(plan.length)):
        time_route(problem, plan, robot)
    for task in tasks:
        insert(problem, plan, task, plan.totals[:, FINISH].max(), 0.0, -1)


@compiled
def deal(problem: Problem, plan: Plan, tasks: Any, haste: float) -> None:
    """Fill empty routes: the robot that is free first takes a task that is near, and short."""
    left, count = tasks.copy(), len(tasks)
    free = np.array([problem.first[robot].min() for robot in range(len(plan.length))])
    while count:
        robot = int(free.argmin())
        length, least, pick, ending = plan.length[robot], 1e300, -1, 0.0
        legs = problem.legs[problem.slots[plan.tasks[robot, max(length - 1, 0)]]]
        for index in range(count):
            task = left[index]
            if problem.allowed[robot, task]:
                start = problem.first[robot, task]
                if length:
                    start = free[robot] + legs[problem.slots[task]] * problem.pace[robot]
                start = max(start, problem.ready[task])
                if start + haste * problem.service[robot, task] < least:
                    least, pick = start + haste * problem.service[robot, task], index
                    ending = start + problem.service[robot, task]
        if pick < 0:
            free[robot] = 1e300
            continue
        plan.tasks[robot, length], free[robot] = left[pick], ending
        plan.length[robot], left[pick], count = length + 1, left[count - 1], count - 1
    for robot in range(len(plan.length)):
        time_route(problem, plan, robot)


@compiled
def swap_tails(problem: Problem, plan: Plan, one: int, touched: Any) -> None:
    """Cut a route anywhere, and trade its rest for that of the route where this costs least."""
    slots, legs, tasks, length = problem.slots, problem.legs, plan.tasks, plan.length
    if not length[one]:
        return
    cut = randint(length[one])
    least, other, other_cut = 1e300, -1, 0
    for robot in range(len(length)):
        for place in range(length[robot] if robot != one and random() < 0.7 else 0):
            cost = 0.0
            for taker, kept, giver, given in ((one, cut, robot, place), (robot, place, one, cut)):
                task = tasks[giver, given]
                start = problem.first[taker, task]
                if kept:
                    way = legs[slots[tasks[taker, kept - 1]], slots[task]] * problem.pace[taker]
                    start = plan.ends[taker, kept - 1] + way
                delay = start + problem.service[giver, task] - plan.ends[giver, given]
                cost += delay * (length[giver] - given)
            if cost < least:
                least, other, other_cut = cost, robot, place
    if other < 0:
        return
    ours = tasks[one, cut : length[one]].copy()
    theirs = tasks[other, other_cut : length[other]].copy()
    for task in ours:
        if not problem.allowed[other, task]:
            return
    for task in theirs:
        if not problem.allowed[one, task]:
            return
    for robot, kept, tail in ((one, cut, theirs), (other, other_cut, ours)):
        for place in range(len(tail)):
            tasks[robot, kept + place] = tail[place]
        length[robot], touched[robot] = kept + len(tail), True
        time_route(problem, plan, robot)


@compiled
def anneal(
    problem: Problem,
    plans: tuple[Plan, Plan, Plan],
    tasks: Any,
    rounds: int,
    heat: tuple[float, float],
    draw: int,
) -> None:
    """`plans` are the best, the current one and room for a trial; `heat` is first and last."""
    seed(draw)
    best, current, trial = plans
    robots = len(best.length)
    removed, touched = np.zeros(4 * REMOVED + 2 * STRING, np.int64), np.zeros(robots, np.bool_)
    for robot in range(robots):
        copy_route(current, trial, robot)
    lowest, target = judge(problem, best, 0.0)[0], best.totals[:, FINISH].max()
    for number in range(rounds):
        touched[:] = False
        count = 0
        if problem.makespan or random() < 0.5:
            count = ruin(problem, trial, tasks[randint(len(tasks))], removed, touched)
        else:
            swap_tails(problem, trial, randint(robots), touched)
        pull = pull_of(problem, current) * random()
        for left in range(count, 0, -1):
            pick = randint(left)
            task, removed[pick] = removed[pick], removed[left - 1]
            touched[insert(problem, trial, task, target, pull, randint(BLINK))] = True
        cost, smooth = judge(problem, trial, target)
        if cost < lowest - 1e-9:
            lowest, target = cost, trial.totals[:, FINISH].max()
            for robot in range(robots):
                copy_route(trial, best, robot)
            smooth = -1e300
        temperature = heat[0] * (heat[1] / heat[0]) ** (number / rounds)
        allowance = -temperature * np.log(1 - random())
        accepted = smooth < judge(problem, current, target)[1] + allowance
        for robot in range(robots):
            if touched[robot]:
                copy_route(trial if accepted else current, current if accepted else trial, robot)
