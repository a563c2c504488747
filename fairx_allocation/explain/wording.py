"""A decision in plain words, from its real quantities."""

from collections.abc import Mapping

from fairx_allocation.dispatch.planner import Choice
from fairx_allocation.explain.margin import Contrast
from fairx_allocation.policy.scored import LEARNED
from fairx_allocation.policy.situation import Situation

TIE = 1e-6
WORTH_SAYING = 0.25  # of the strongest reason
LEARNED_FOR, LEARNED_AGAINST = "training favours it for", "training marks it down for"
DECISIVE = {
    "age_limit": "a task past the age limit goes first",
    "priority": "a task of higher priority goes first",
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
# The network's inputs, other than those from neighbours.
TOPICS = {
    "task": "the number of tasks served",
    "approach": "the way to the task",
    "busy_for": "the time until it is free",
    "slack": "its time to spare",
    "job_length": "the length of the job",
    "speed_advantage": "its speed",
    "reward_fit": "how its capability suits the task",
    "standing": "its share so far",
    "rare_skills": "the skills that stay free",
    "fleet_load": "the fleet's load",
    "time_under_load": "the time that it is tied up",
    "demand_left": "the demand where it sets off",
    "demand_at_end": "the demand where it ends",
    "shift_ending": "the time left of its shift",
}


def sentence(
    choice: Choice, difference: Contrast, margin: float, reasons: Mapping[str, float]
) -> str:
    situation = choice.situation
    robots, tasks = situation.fleet.robots, situation.backlog.tasks
    opening = f"{robots[choice.row].name} takes {tasks[choice.column].id}"
    rival = next((row for row, column in difference.otherwise if column == choice.column), None)
    instead = next((column for row, column in difference.otherwise if row == choice.row), None)
    if rival is not None:
        opening += f" rather than {robots[rival].name}"
        if needed := [column for row, column in difference.chosen if row == rival]:
            opening += f", which is wanted for {tasks[needed[0]].id}"
    elif instead is not None:
        opening += f" ahead of {tasks[instead].id}"
    elif not difference.otherwise:
        return f"{opening}: no other robot that can do it can be spared in time."
    if margin < TIE:
        return f"{opening}: it is a tie."
    for name, phrase in DECISIVE.items():
        if reasons.get(name, 0) > 0:
            return f"{opening}: {phrase}."
    if reasons.get("served", 0) > 0:
        return f"{opening}: otherwise a task would be left without a robot."

    def phrases(sign: int, most: int) -> list[str]:
        least = WORTH_SAYING * max(reasons.values())
        names = [name for name, relevance in reasons.items() if sign * relevance >= least]
        said = (fact(name, sign > 0, situation, difference, choice.row, rival) for name in names)
        return list(dict.fromkeys(said))[:most]

    against = "".join(f", although {phrase}" for phrase in phrases(-1, 1))
    favour = " and ".join(phrases(1, 2))
    if favour.count(LEARNED_FOR) == 2:
        favour = favour.replace(f" and {LEARNED_FOR}", " and")
    return f"{opening}: {favour}{against}."


def fact(
    name: str, good: bool, situation: Situation, difference: Contrast, row: int, rival: int | None
) -> str:
    alone = len(difference.chosen) == 1
    if name == "wait":
        seconds = f"{amount(difference.gain(situation.start_in))} s {'sooner' if good else 'later'}"
        return f"it starts {seconds}" if alone else f"tasks start {seconds} in all"
    if name == "travel":
        metres = f"{amount(difference.gain(situation.metres))} m {'less' if good else 'more'}"
        return f"it drives {metres}" if alone else f"the fleet drives {metres}"
    if name == "fairness" and rival is not None and alone:
        own, other = situation.fleet.share[[row, rival]]
        if round(own, 2) != round(other, 2) and (own < other) == good:
            return f"it has had {own:.0%} of its fair share against {other:.0%}"
    if name in PHRASES:
        return PHRASES[name][not good]
    feature = name.removeprefix(f"{LEARNED}.")
    topic = TOPICS.get(feature, "how neighbours cover the floor")
    return f"{LEARNED_FOR if good else LEARNED_AGAINST} {topic}"


def amount(value: float) -> str:
    if abs(value) < 0.1:
        return "under 0.1"
    return f"{abs(value):.0f}" if abs(value) >= 9.5 else f"{abs(value):.2g}"
