"""Why a pair was chosen: the matching with it, against the best matching without it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fairx_allocation.explain.relevance import input_relevance
from fairx_allocation.model.floor import Array
from fairx_allocation.policy.matching import best_pairs
from fairx_allocation.policy.network import Network
from fairx_allocation.policy.scored import LEARNED
from fairx_allocation.policy.situation import Decision, Scores


@dataclass(frozen=True)
class Contrast:
    """The (robot, option) pairs in which two joint actions differ."""

    chosen: list[tuple[int, int]]
    otherwise: list[tuple[int, int]]

    def gain(self, table: Array) -> float:
        """Return by how much a quantity of each pair is higher with the chosen ones."""
        return float(sum(table[p] for p in self.chosen) - sum(table[p] for p in self.otherwise))

    def within(self, scores: Scores) -> "Contrast":
        """Return the same with indices into the tables of the scores."""
        return Contrast([*map(scores.at, self.chosen)], [*map(scores.at, self.otherwise)])


def contrast(decision: Decision, row: int, column: int, instead: int | None = None) -> Contrast:
    """Compare with the best matching that lacks the pair, or that gives the task to `instead`."""
    assert decision.scores is not None
    shortlist = decision.scores.shortlist
    if shortlist and instead is None:
        return Contrast(*shortlist.without((row, column)))
    total = decision.scores.total.copy()
    if instead is None:
        total[row, column] = -np.inf
        second = set(best_pairs(total))
    elif shortlist:
        total[(shortlist.pairs.rows == instead) | (shortlist.pairs.columns == column)] = -np.inf
        second = {(instead, column), *shortlist.rematch(total)}
    else:
        total[instead], total[:, column] = -np.inf, -np.inf
        second = {(instead, column), *best_pairs(total)}
    best = {(robot, task) for task, robot in (decision.assigned | decision.reserved).items()}
    return Contrast(sorted(best - second), sorted(second - best))


def reasons(scores: Scores, difference: Contrast, network: Network | None) -> dict[str, float]:
    """Return the signed parts of the margin, largest first, in seconds of waiting."""
    difference = difference.within(scores)
    parts = {name: difference.gain(term) for name, term in scores.terms.items() if name != LEARNED}
    if network and scores.inputs is not None:
        pairs = [*difference.chosen, *difference.otherwise]
        signs = np.repeat([1.0, -1.0], [len(difference.chosen), len(difference.otherwise)])
        relevance = input_relevance(network, np.array([scores.inputs[pair] for pair in pairs]))
        names = (f"{LEARNED}.{feature}" for feature in network.features)
        parts |= dict(zip(names, (scores.unit * signs @ relevance).tolist(), strict=True))
    ranked = sorted(parts.items(), key=lambda part: -abs(part[1]))
    return {name: relevance for name, relevance in ranked if abs(relevance) > 1e-6}


def learned(parts: Mapping[str, float]) -> dict[str, float]:
    """Return the reasons that are inputs of the network, by their own names."""
    prefix = f"{LEARNED}."
    return {
        name.removeprefix(prefix): part for name, part in parts.items() if name.startswith(prefix)
    }
