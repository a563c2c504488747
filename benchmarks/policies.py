"""Every policy on generated worlds of each family that neither training nor tuning has seen.

python benchmarks/policies.py [WORLDS]
"""

import sys
from multiprocessing import Pool
from statistics import geometric_mean

import numpy as np

from fairx_allocation.learning.worlds import FAMILIES, draw_world
from fairx_allocation.simulation.runs import at_its_best, evaluate

STREAM = 3  # training draws from 1 and validation from 2
DEPLOYED = ("nearest", "auction", "auction_busy", "matching")
OURS = ("formula", "fairx")


def run(family, number):
    world = draw_world(family, np.random.default_rng([0, STREAM, number]))
    figures = {name: evaluate(world, at_its_best(world, name)) for name in (*DEPLOYED, *OURS)}
    rivals = (figures[name] for name in DEPLOYED)
    return figures | {"best": min(rivals, key=lambda one: (one["unfinished"], one["mean_wait"]))}


def cell(runs, name):
    # Summed first: where tasks are announced ahead, a single run's wait can be near zero.
    wait = sum(one[name]["mean_wait"] for one in runs) / sum(
        one["best"]["mean_wait"] for one in runs
    )
    distance = geometric_mean(one[name]["distance"] / one["best"]["distance"] for one in runs)
    return f"{wait:.2f} / {distance:.2f} / {min(one[name]['jain'] for one in runs):.3f}"


if __name__ == "__main__":
    worlds = int(sys.argv[1]) if sys.argv[1:] else 10
    print("wait and distance over those of the best deployed rule / lowest Jain index")
    print("| family | best rule | formula | fairx |")
    with Pool() as pool:
        for family in FAMILIES:
            runs = pool.starmap(run, [(family, number) for number in range(worlds)], chunksize=1)
            print(f"| {family} | {' | '.join(cell(runs, name) for name in ('best', *OURS))} |")
