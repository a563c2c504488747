"""What each part of Algorithm 1 is worth: a short training without it, tested on unseen worlds.

python benchmarks/ablation.py [SEEDS]

Without fairness the price is off in the test too, while the formula keeps its own.
"""

import os
import sys
from dataclasses import replace

import numpy as np

from fairx_allocation.learning.compiled.episode import play
from fairx_allocation.learning.costs import FORMULA, Outcome, actor_of
from fairx_allocation.learning.curriculum import GENERAL, Curriculum
from fairx_allocation.learning.qnetwork import contrasts_of
from fairx_allocation.learning.settings import Training
from fairx_allocation.learning.trainer import Trainer

from table import head, row

SHORT = Training(rounds=20, episodes=30, generations=10, pairs=60, validation=8)
PARTS = ("exploration", "fairness", "boost", "reset", "pruning")
TEST_SEED = 1_000_000


def measure(training, test, formula):
    trainer = Trainer(training, Curriculum.of(training, test.workers))
    for _ in trainer.run():
        pass
    network, test = trainer.last, replace(test, fair=training.fairness)
    ours = Outcome(*np.array(test.validate(actor_of(network))).T)
    decisions = contrasts_of(
        [play(world, actor_of(network), True) for world in test.validation[:20]]
    )
    ratios = np.exp(
        np.log([ours.wait / formula.wait, ours.distance / formula.distance]).mean(axis=1)
    )
    clarity = trainer.network.explainability(decisions).mean().item()
    return *ratios, ours.jain.mean(), clarity, np.count_nonzero(network.layers[0][:, 2:])


if __name__ == "__main__":
    seeds = int(sys.argv[1]) if sys.argv[1:] else 1
    test = Curriculum(GENERAL, TEST_SEED, os.cpu_count(), held_out=40)
    formula = Outcome(*np.array(test.validate(FORMULA)).T)
    head("training", "wait over the formula's", "distance", "Jain", "E", "hidden connections")
    for title, change in [("all parts", {}), *((f"--no-{part}", {part: False}) for part in PARTS)]:
        runs = np.array(
            [measure(replace(SHORT, seed=seed, **change), test, formula) for seed in range(seeds)]
        )
        wait, distance, jain, clarity, connections = runs.mean(axis=0)
        spread = f"{runs[:, 0].min():.3f}-{runs[:, 0].max():.3f}"
        figures = (f"{distance:.3f}", f"{jain:.3f}", f"{clarity:.2f}", f"{connections:.0f}")
        row(title, f"{wait:.3f} ({spread})", *figures)
