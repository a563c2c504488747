"""Evolution strategies (Salimans et al. 2017): the slope of the true cost, from whole runs.

Each perturbation and its mirror image run on the same world, so that most luck cancels.
"""

from collections.abc import Callable, Sequence

import numpy as np

from fairx_allocation.learning.compiled.state import Actor
from fairx_allocation.learning.costs import in_threads, outcome
from fairx_allocation.learning.curriculum import Curriculum
from fairx_allocation.learning.families import TRAINING
from fairx_allocation.learning.world import World
from fairx_allocation.model.floor import Array

OUTLIER = 3.0  # times the usual difference


def slope(
    curriculum: Curriculum,
    generation: int,
    noise: Array,
    perturbed: Callable[[Array, int], Actor],
    driving: Sequence[float],
    matters: Callable[[World], Array | bool] = lambda _: True,
) -> Array:
    """Estimate the cost's slope along each axis of standard normal [pairs, axes] noise.

    Its unit is the usual difference within a pair. `perturbed` gets the noise and the number of
    the pair. `matters` names the axes that can change a world's run: along the others it would add
    only luck.
    """
    kinds = len(curriculum.draws)

    def trial(number: int) -> tuple[float, Array]:
        world = curriculum.world(TRAINING, generation, number)
        plus, minus = (outcome(world, perturbed(sign * noise[number], number)) for sign in (1, -1))
        weight = driving[number % kinds]
        axes = np.ones(noise.shape[1]) * matters(world)
        return curriculum.cost(world, plus, weight) - curriculum.cost(world, minus, weight), axes

    results = in_threads(trial, range(len(noise)), curriculum.workers)
    differences, axes = (np.array(column) for column in zip(*results, strict=True))
    # Each family gets the same say, however wildly its costs vary.
    family = np.arange(len(noise)) % kinds
    usual = np.bincount(family, np.abs(differences))[family] / np.bincount(family)[family]
    scaled = (differences / (usual + 1e-12)).clip(-OUTLIER, OUTLIER)
    return scaled @ (noise * axes) / np.maximum(axes.sum(axis=0), 1)
