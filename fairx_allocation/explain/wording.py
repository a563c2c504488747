"""A decision in plain words: real quantities first, then what training added."""

from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np

from fairx_allocation.dispatch.review import Choice
from fairx_allocation.explain.margin import Contrast, learned
from fairx_allocation.model.site import Site
from fairx_allocation.policy.observation import topic
from fairx_allocation.policy.situation import Pairs, Situation, Weighed

TIE = 1e-6
WORTH_SAYING = 0.25  # of the strongest reason
DECISIVE = {
    "age_limit": "a task past the age limit goes first",
    "priority": "a task of higher priority goes first",
    "served": "otherwise a task would be left without a robot",
}
# What a term says when it speaks for the choice, and against it.
PHRASES = {
    "workload": ("it ties up less of a busy fleet", "it ties up more of a busy fleet"),
    "age": ("an older task is served", "an older task waits"),
    "reward": ("it earns more reward", "it earns less reward"),
    "lateness": ("it is better for deadlines", "it is worse for deadlines"),
    "hysteresis": ("fewer robots have to turn round", "it means a redirection"),
    "fairness": ("it shares the work more evenly", "it shares the work less evenly"),
    "served": ("one more task gets a robot", "one task fewer gets a robot"),
}


def takes(choice: Choice) -> str:
    situation = choice.review.situation
    robot, task = situation.fleet.robots[choice.row], situation.backlog.tasks[choice.column]
    return f"{robot.name} takes {task.id}"


def assignment(
    choice: Choice, difference: Contrast, margin: float, reasons: Mapping[str, float]
) -> str:
    situation = choice.review.situation
    robots, tasks = situation.fleet.robots, situation.backlog.tasks
    opening = takes(choice)
    rival = next((row for row, column in difference.otherwise if column == choice.column), None)
    instead = next((column for row, column in difference.otherwise if row == choice.row), None)
    if rival is not None:
        opening += f" rather than {robots[rival].name}"
        if needed := [column for row, column in difference.chosen if row == rival]:
            opening += f", which is wanted for {tasks[needed[0]].id}"
    elif instead is not None:
        opening += f" ahead of {tasks[instead].id}"
    if situation.routes and not any(reasons.get(name, 0) > 0 for name in ("age_limit", "priority")):
        return f"{opening}: {route(choice, difference.otherwise)}."
    if not difference.otherwise:
        return f"{opening}: no other robot that can do it can be spared in time."
    if margin < TIE:
        return f"{opening}: it is a tie."
    for name, phrase in DECISIVE.items():
        if reasons.get(name, 0) > 0:
            return f"{opening}: {phrase}."

    def phrases(sign: int, most: int) -> list[str]:
        least = WORTH_SAYING * max(reasons.values())
        names = [
            name
            for name, relevance in reasons.items()
            if (name in PHRASES or name in ("wait", "travel")) and sign * relevance >= least
        ]
        return [
            fact(name, sign > 0, situation, difference, choice.row, rival) for name in names[:most]
        ]

    favour, against = " and ".join(phrases(1, 2)), "".join(phrases(-1, 1))
    first = opening + (favour and f": {favour}") + (against and f", although {against}")
    return f"{first}.{training(reasons)}"


def route(choice: Choice, otherwise: Sequence[tuple[int, int]]) -> str:
    """The figure is that of moving the tasks of the other pairs to the front, and nothing else."""
    site, routes = choice.review.situation.site, choice.review.situation.routes
    assert routes is not None
    if routes.heads[choice.row] != choice.column:
        return "that upsets the planned routes least"
    ending, waiting, driving = ([table[pair] for pair in otherwise] for table in routes.departures)
    last = "the last robot returns" if site.return_home else "the last task ends"
    if site.objective.makespan:
        costs = {f"{last} {{}} s later": max(ending, default=0.0)}
    else:
        costs = {"tasks wait {} s longer in all": sum(waiting)}
    costs["the fleet drives {} s longer"] = sum(driving)
    real = (phrase.format(amount(seconds)) for phrase, seconds in costs.items() if seconds > TIE)
    return "; otherwise ".join(["it is next on its route", *islice(real, 1)])


def training(reasons: Mapping[str, float]) -> str:
    """Name the network's strongest reasons for the choice, if they count."""
    least = WORTH_SAYING * max(reasons.values(), default=0.0)
    strong = [(name, part) for name, part in learned(reasons).items() if part >= least > 0][:2]
    parts = " and ".join(f"{amount(part)} s for {topic(name)}" for name, part in strong)
    return parts and f" Training adds {parts}."


def fact(
    name: str, good: bool, situation: Situation, difference: Contrast, row: int, rival: int | None
) -> str:
    alone = len(difference.chosen) == 1
    rows, columns = np.array([*difference.chosen, *difference.otherwise]).T
    pairs, signs = Pairs(situation, rows, columns), np.ones(len(rows))
    signs[len(difference.chosen) :] = -1
    if name == "wait":
        seconds = f"{amount(float(signs @ pairs.start_in))} s {'sooner' if good else 'later'}"
        return f"it starts {seconds}" if alone else f"tasks start {seconds} in all"
    if name == "travel":
        metres = f"{amount(float(signs @ pairs.metres))} m {'less' if good else 'more'}"
        return f"it drives {metres}" if alone else f"the fleet drives {metres}"
    if name == "fairness" and rival is not None and alone:
        own, other = situation.fleet.share[[row, rival]]
        if round(own, 2) != round(other, 2) and (own < other) == good:
            return f"it has had {own:.0%} of its fair share against {other:.0%}"
    return PHRASES[name][not good]


def not_weighed(choice: Choice, rival: int, listed: bool) -> str:
    """Say why a robot has no score for the task; `listed` is whether its pair was looked at."""
    situation, column = choice.review.situation, choice.column
    fleet, other = situation.fleet, situation.fleet.robots[rival]
    if listed and situation.routes and not fleet.busy[rival]:
        return f"{takes(choice)} rather than {other.name}: {route(choice, [(rival, column)])}."
    own_start, other_start = map(amount, situation.start_in[[choice.row, rival], column])
    if listed:
        state = "off duty" if other.on_duty > situation.now else "busy"
        why = f"is {state} for another {amount(fleet.free_in[rival])} s, too long to be counted on"
    else:
        why = f"would start in {other_start} s, and was not on the shortlist for it"
    return f"{takes(choice)} and starts in {own_start} s. {other.name} {why}."


def parking(
    site: Site, weighed: Weighed, pair: tuple[int, int], moves: bool, reasons: Mapping[str, float]
) -> str:
    pose = site.parking[weighed.places[pair]]
    named = (name for name, place in site.places.items() if place[:2] == pose[:2])
    place, metres = next(named, f"({pose.x:g}, {pose.y:g})"), weighed.detour[pair]
    seconds = weighed.scores.terms["wait"][pair] / site.objective.wait
    saving = f"{amount(seconds)} s of the waiting to come"
    driving = f"{amount(metres)} m {'more' if metres >= 0 else 'less'} driving"
    if moves:
        return f"It parks at {place}, which should save {saving} for {driving}."
    held_back = sum(learned(reasons).values()) > sum(reasons.values())
    verdict = "training finds that too little" if held_back else "that is not worth a move"
    return f"Parking at {place} would save {saving} for {driving}; {verdict}."


def amount(value: float) -> str:
    if abs(value) < 0.1:
        return "under 0.1"
    return f"{abs(value):.0f}" if abs(value) >= 9.5 else f"{abs(value):.2g}"
