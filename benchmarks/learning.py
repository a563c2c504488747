"""What the network adds to the formula, on many unseen worlds, in the compiled loop.

python benchmarks/learning.py [WORLDS] [POLICY]
"""

import math
import os
import sys

import numpy as np
from scipy.optimize import minimize

from fairx_allocation.learning import families
from fairx_allocation.learning.costs import FORMULA, Outcome, actor_of, in_threads, outcome
from fairx_allocation.model.task import reward
from fairx_allocation.policy.catalog import make_policy, network_of
from fairx_allocation.simulation.comparison import paired_interval

from table import head, row


def outcomes(worlds, actor):
    return Outcome(
        *np.array(in_threads(lambda world: outcome(world, actor), worlds, os.cpu_count())).T
    )


def ratio(ours, theirs):
    mean, error = paired_interval(np.log(ours), np.log(theirs))
    return f"{math.exp(mean):.3f} ± {error * math.exp(mean):.3f}"


def ratios(ours, theirs):
    return ratio(ours.wait, theirs.wait), ratio(ours.distance, theirs.distance)


def reward_bound(world):
    """Return the most reward at the Jain threshold, were tasks divisible and all known at once."""
    levels, counts = np.unique(world.tasks["difficulty"], return_counts=True)
    rewards = counts[:, None] * reward(levels[:, None], world.robots["capability"])

    def earned(parts):
        return (parts.reshape(rewards.shape) * rewards).sum(axis=0)

    def fairness_to_spare(parts):
        return earned(parts).sum() - np.linalg.norm(earned(parts)) * math.sqrt(
            world.threshold * len(world.robots)
        )

    constraints = [
        {"type": "ineq", "fun": fairness_to_spare},
        {"type": "eq", "fun": lambda parts: parts.reshape(rewards.shape).sum(axis=1) - 1},
    ]
    even = np.full(rewards.size, 1 / len(world.robots))
    bounds = [(0, 1)] * rewards.size
    return -minimize(
        lambda parts: -earned(parts).sum(), even, bounds=bounds, constraints=constraints
    ).fun


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 100
    actor = actor_of(network_of(make_policy("".join(sys.argv[2:]) or "fairx")))

    def draws():
        return (np.random.default_rng([1, families.MEASUREMENT, number]) for number in range(count))

    head("family", "mean wait", "distance", "lowest Jain", "runs under 0.95", "unfinished")
    both = []
    for family in families.FAMILIES:
        worlds = [families.standard_world(family, rng, 60) for rng in draws()]
        ours, theirs = outcomes(worlds, actor), outcomes(worlds, FORMULA)
        both.append(np.array([ours, theirs]))
        unfinished = f"{ours.unfinished.sum():.0f} against {theirs.unfinished.sum():.0f}"
        row(
            family,
            *ratios(ours, theirs),
            f"{ours.jain.min():.3f}",
            (ours.jain < 0.95).sum(),
            unfinished,
        )
        if family == "uniform_parking":
            bare = outcomes(
                [world._replace(parking=families.NO_PARKING) for world in worlds], actor
            )
            parking = ratios(ours, bare)
    row("all", *ratios(*(Outcome(*side) for side in np.concatenate(both, axis=2))), "", "", "")
    print("\nWith uniform demand, parking against none: wait {}, distance {}".format(*parking))
    worlds = [families.paper_example(rng) for rng in draws()]
    ours = outcomes(worlds, actor)
    parts = ours.reward / [reward_bound(world) for world in worlds]
    print(
        f"objective: reward earns {parts.mean():.2%} of the bound (least {parts.min():.2%});",
        end=" ",
    )
    print(f"lowest Jain {ours.jain.min():.3f}, {(ours.jain < 0.95).sum()} runs under 0.95")
