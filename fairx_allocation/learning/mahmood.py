"""The tabular experiment of Mahmood, Shahbazian and Trubitsyna (2024), at their Table 1's settings.

docs/research.md names each point at which the printed algorithm and this one differ.
"""

from typing import NamedTuple

import numpy as np

from fairx_allocation.explain.clarity import explainability
from fairx_allocation.model.floor import Array
from fairx_allocation.model.task import reward
from fairx_allocation.policy.fairness import jain

AGENTS, TASKS, ITERATIONS = 10, 100, 1000
RATE, FAIRNESS, EXPLAINABILITY = 0.1, 0.8, 0.6
RESET_EVERY, PRUNE_EVERY = 100, 50


class Figures(NamedTuple):
    fairness: float
    explainability: float
    reward: float  # per agent


PUBLISHED = {"proposed": Figures(0.921, 0.931, 7.726), "base": Figures(0.206, 0.219, 8.913)}
METHODS = ("proposed", "printed", "base")


def learn(method: str, seed: int) -> Array:
    """Return [iterations, figures]. Every method gets the same draw of the problem from a seed.

    `proposed` boosts on every iteration, as the authors' program does, and `printed` only while E
    is under its threshold, as their Algorithm 1 says.
    """
    rng = np.random.default_rng(seed)
    rewards = reward(rng.integers(1, 11, (TASKS, 1)), rng.integers(1, 6, AGENTS))
    table, tasks, curve = rng.random((TASKS, AGENTS)), np.arange(TASKS), []
    for iteration in range(ITERATIONS):
        centred = table - table.mean(axis=1, keepdims=True)
        raw, table = table, centred / (centred.std(axis=1, keepdims=True) + 1e-10)
        sizes = np.abs(table if method == "base" else raw)
        relevance = sizes / (sizes.sum(axis=1, keepdims=True) + 1e-10)  # Eq. 5
        chosen = (table + rng.gumbel(size=table.shape)).argmax(axis=1)  # a softmax draw, Eq. 2
        earned = np.bincount(chosen, rewards[tasks, chosen], AGENTS)
        clarity = float(explainability(relevance, AGENTS).mean())
        curve.append(figures := Figures(jain(earned), clarity, earned.mean()))
        credit = 1.0 if method == "base" else relevance[tasks, chosen]
        table[tasks, chosen] += RATE * earned[chosen] * credit  # Eq. 3
        if method == "base":
            continue
        if figures.fairness < FAIRNESS:
            adjustment = RATE * np.ptp(earned)
            table[:, [earned.argmin(), earned.argmax()]] += [adjustment, -adjustment]
        if method == "proposed" or clarity < EXPLAINABILITY:
            table = (table + np.eye(AGENTS)[relevance.argmax(axis=1)]) / 2
        if iteration % RESET_EVERY == 0:
            table += 0.3 * (rng.random(table.shape) - table)
        if iteration % PRUNE_EVERY == 0:
            table *= table >= np.median(table)
        table = (table - table.min()) / (np.ptp(table) + 1e-10)
    return np.array(curve)
