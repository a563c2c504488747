"""The check of Ryabtsev et al., on our worlds: retrain for each number of neighbours."""

from dataclasses import replace
from statistics import geometric_mean

from fairx_allocation.learning.costs import FORMULA, actor_of
from fairx_allocation.learning.curriculum import Curriculum
from fairx_allocation.learning.settings import Training
from fairx_allocation.learning.trainer import Trainer
from fairx_allocation.policy.network import Network

RETRAINING = Training(rounds=0, generations=6, pairs=60, validation=8)
TEST_SEED, TEST_WORLDS = 1_000_000, 6  # the latter for each that is validated on


def retrained(
    start: Network, neighbors: int, seed: int, training: Training, curriculum: Curriculum
) -> float:
    """Return the wait over the formula's, on test worlds that are the same for every count."""
    training = replace(training, neighbors=neighbors, seed=seed)
    trainer = Trainer(training, replace(curriculum, seed=seed), start)
    for _ in trainer.run():
        pass
    test = replace(curriculum, seed=TEST_SEED + seed, held_out=TEST_WORLDS * training.validation)
    pairs = zip(test.validate(actor_of(trainer.best)), test.validate(FORMULA), strict=True)
    return geometric_mean(ours.wait / theirs.wait for ours, theirs in pairs)
