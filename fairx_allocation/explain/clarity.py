"""How concentrated a decision's reasons are (Eq. 5 to 7 of Mahmood et al.)."""

import math
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from scipy.special import entr

from fairx_allocation.model.floor import Array
from fairx_allocation.policy.network import TEMPERATURE


def entropy(relevance: Array) -> Any:
    """Return the bits of the shares of absolute relevance along the last axis."""
    sizes = np.abs(relevance)
    return entr(sizes / np.maximum(sizes.sum(axis=-1, keepdims=True), 1e-300)).sum(
        axis=-1
    ) / math.log(2)


def explainability(relevance: Array, inputs: int) -> Any:
    """Return E: 1 where one input has all the relevance, 0 where all have the same."""
    return 1 - entropy(relevance) / math.log2(max(inputs, 2))


def decisiveness(scores: Array, trip: float) -> float:
    """Return E over a robot's options and staying, with Q made non-negative by Eq. 2's softmax."""
    options = np.append(scores[np.isfinite(scores)], 0.0)
    return float(
        explainability(np.exp((options - options.max()) / (TEMPERATURE * trip)), len(options))
    )


class Clarity(NamedTuple):
    """Of one decision, or the mean of a robot's. NaN where the policy has no network or scores."""

    explainability: float = math.nan
    effective_reasons: float = math.nan  # 2^H, which unlike E does not rise with dead inputs
    decisiveness: float = math.nan


class Tally:
    """Each robot's mean clarity, over about its last `memory` decisions."""

    def __init__(self, memory: float = math.inf) -> None:
        self.means: dict[str, Clarity] = {}
        self._memory, self._counts = memory, Counter[str]()

    def add(self, robot: str, clarity: Clarity) -> None:
        self._counts[robot] += 1
        weight, before = 1 / min(self._counts[robot], self._memory), self.means.get(robot, clarity)
        self.means[robot] = Clarity(
            *(old + weight * (new - old) for old, new in zip(before, clarity, strict=True))
        )

    def figures(self) -> dict[str, float]:
        """Return the fleet's means, and the lowest of the robots' explainability."""
        table = np.array(list(self.means.values())).reshape(-1, len(Clarity._fields))
        if not len(table):
            return {}
        figures = dict(zip(Clarity._fields, table.mean(axis=0).tolist(), strict=True))
        figures["least_explainability"] = float(table[:, 0].min())
        return {name: value for name, value in figures.items() if not math.isnan(value)}
