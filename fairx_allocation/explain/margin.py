"""Why a pair was chosen: the matching with it, against the best matching without it."""

from dataclasses import dataclass

import numpy as np

from fairx_allocation.explain.relevance import input_relevance
from fairx_allocation.model.floor import Array
from fairx_allocation.policy.matching import best_pairs
from fairx_allocation.policy.network import Network
from fairx_allocation.policy.observation import FEATURES
from fairx_allocation.policy.scored import LEARNED
from fairx_allocation.policy.situation import Scores


@dataclass(frozen=True)
class Contrast:
    """The (robot, task) pairs in which the two matchings differ."""

    chosen: list[tuple[int, int]]
    otherwise: list[tuple[int, int]]

    def gain(self, table: Array) -> float:
        """Return by how much a [robots, tasks] quantity is higher with the chosen pairs."""
        return float(sum(table[p] for p in self.chosen) - sum(table[p] for p in self.otherwise))


def contrast(scores: Scores, row: int, column: int) -> Contrast:
    without = scores.total.copy()
    without[row, column] = -np.inf
    best, second = set(best_pairs(scores.total)), set(best_pairs(without))
    return Contrast(sorted(best - second), sorted(second - best))


def reasons(
    scores: Scores, difference: Contrast, network: Network | None, trip: float
) -> dict[str, float]:
    """Return the signed parts of the margin, largest first, in seconds of waiting."""
    parts = {name: difference.gain(term) for name, term in scores.terms.items() if name != LEARNED}
    if network and scores.inputs is not None:
        pairs = [*difference.chosen, *difference.otherwise]
        signs = np.repeat([1.0, -1.0], [len(difference.chosen), len(difference.otherwise)])
        relevance = input_relevance(network, np.array([scores.inputs[pair] for pair in pairs]))
        names = (f"{LEARNED}.{feature}" for feature in FEATURES)
        parts |= dict(zip(names, (trip * signs @ relevance).tolist(), strict=True))
    ranked = sorted(parts.items(), key=lambda part: -abs(part[1]))
    return {name: relevance for name, relevance in ranked if abs(relevance) > 1e-6}
