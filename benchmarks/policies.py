"""The policy against the deployed rules, on worlds that neither training nor tuning has seen.

python benchmarks/policies.py [WORLDS] [POLICY]

Cells are geometric means of ratios to the best rule for each world, in the event simulator.
"""

import sys
from statistics import geometric_mean

import numpy as np

from fairx_allocation.learning.families import FAMILIES, MEASUREMENT, standard_world
from fairx_allocation.learning.world import as_scenario
from fairx_allocation.simulation.comparison import in_processes
from fairx_allocation.simulation.runs import at_its_best, evaluate

from table import head, row

DEPLOYED = ("nearest", "auction", "auction_busy", "matching")
FIGURES = ("mean_wait", "p95_wait", "distance")


def run(family, number, policy):
    world = as_scenario(standard_world(family, np.random.default_rng([0, MEASUREMENT, number]), 60))
    rivals = [evaluate(world, at_its_best(world, name)) for name in DEPLOYED]
    best = min(rivals, key=lambda one: (one["unfinished"], one["mean_wait"]))
    return evaluate(world, at_its_best(world, policy)), best


if __name__ == "__main__":
    worlds, policy = int(sys.argv[1]) if sys.argv[1:] else 10, "".join(sys.argv[2:]) or "fairx"
    head("family", *FIGURES, "lowest Jain", "the rule's", "unfinished", "the rule's")
    for family in FAMILIES:
        runs = list(in_processes(run, [(family, number, policy) for number in range(worlds)]))
        # Where tasks are announced ahead, a wait can be zero.
        ratios = [
            geometric_mean(max(ours[key], 1) / max(best[key], 1) for ours, best in runs)
            for key in FIGURES
        ]
        cells = [f"{ratio:.2f}" for ratio in ratios]
        cells += [f"{min(one['jain'] for one in side):.3f}" for side in zip(*runs, strict=True)]
        cells += [str(sum(one["unfinished"] for one in side)) for side in zip(*runs, strict=True)]
        row(family, *cells)
