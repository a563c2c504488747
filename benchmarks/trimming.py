"""What trimming costs in waiting: the same worlds with and without it, in the event simulator.

python benchmarks/trimming.py [WORLDS] [THRESHOLD] [POLICY]
"""

import math
import sys

import numpy as np

from fairx_allocation.explain.trimming import Trimmer
from fairx_allocation.learning import families
from fairx_allocation.learning.world import as_scenario
from fairx_allocation.policy.catalog import make_policy
from fairx_allocation.ros.parameters import ImportanceParameters
from fairx_allocation.simulation.comparison import in_processes, paired_interval
from fairx_allocation.simulation.events import Simulator
from fairx_allocation.simulation.figures import summarize_run
from fairx_allocation.simulation.hearing import TrimmedHearing
from fairx_allocation.simulation.runs import evaluate

from table import head, row

ROBOTS = 50
FLOORS = ("clustered", "uniform")  # with parking, the shipped policy has no use for neighbours


def run(family, number, threshold, name):
    rng, policy = np.random.default_rng([3, families.MEASUREMENT, number]), make_policy(name)
    world = as_scenario(families.floor(family, rng, ROBOTS))
    trimmer = Trimmer(world.site, policy.network, threshold)
    hearing = TrimmedHearing(trimmer, ImportanceParameters.importance_period)
    trimmed = summarize_run(
        world, Simulator(world, policy, hearing, observer=hearing.observe).run()
    )
    rates = np.array([hearing.subscription_seconds, 60 * hearing.changes]) / hearing.robot_seconds
    return math.log(trimmed["mean_wait"]), math.log(evaluate(world, policy)["mean_wait"]), *rates


def report(title, runs):
    more, error = paired_interval(runs[:, 0], runs[:, 1])
    row(title, f"{more:+.1%} ± {error:.1%}", *runs[:, 2:].mean(axis=0).round(1))


if __name__ == "__main__":
    worlds, name = int(sys.argv[1]) if sys.argv[1:] else 8, "".join(sys.argv[3:]) or "fairx"
    threshold = float(sys.argv[2]) if sys.argv[2:] else ImportanceParameters.importance_threshold
    head("family", "wait against untrimmed", "subscriptions", "new ones a minute")
    results = []
    for family in FLOORS:
        results.append(
            np.array(list(in_processes(run, [(family, n, threshold, name) for n in range(worlds)])))
        )
        report(family, results[-1])
    report("all", np.vstack(results))
