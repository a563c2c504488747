"""Searches the formula's constants, on the worlds and the cost that the network is trained on.

python benchmarks/tune_formula.py [GENERATIONS]

It starts from those in `policy/tuning.py`, and prints better ones.
"""

import os
import sys

import numpy as np

from fairx_allocation.learning.costs import FORMULA, cost
from fairx_allocation.learning.curriculum import GENERAL, Curriculum
from fairx_allocation.learning.evolution import slope
from fairx_allocation.policy.tuning import TUNING, Tuning

PAIRS, SPREAD, STEP = 240, 0.2, 4.0


def formula(logarithms):
    return FORMULA._replace(tuning=Tuning(*np.exp(logarithms).tolist()))


def report(title, curriculum, actor):
    outcomes, kinds = curriculum.validate(actor), len(curriculum.draws)
    print(title, {name: round(value, 3) for name, value in actor.tuning._asdict().items()})
    for index, family in enumerate(curriculum.draws):
        runs = list(zip(curriculum.validation, outcomes, strict=True))[index::kinds]
        mean = np.mean([cost(*run, curriculum.driving[index]) for run in runs])
        print(f"  {family:18} cost {mean:.3f}, lowest Jain {min(run.jain for _, run in runs):.3f}")


if __name__ == "__main__":
    generations = int(sys.argv[1]) if sys.argv[1:] else 30
    curriculum = Curriculum(GENERAL, 0, os.cpu_count(), held_out=60)
    rng, centre = np.random.default_rng(0), np.log(TUNING)
    report("from", curriculum, FORMULA)
    for generation in range(generations):
        noise = rng.normal(size=(PAIRS, len(centre)))
        rising = slope(
            curriculum,
            generation,
            noise,
            lambda step, _, centre=centre: formula(centre + SPREAD * step),
            curriculum.driving,
        )
        centre = centre - STEP * (1.05 - generation / generations) * SPREAD * rising
    report("to", curriculum, formula(centre))
