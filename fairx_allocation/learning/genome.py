"""The few numbers that evolution searches, and the network that they unfold into."""

import numpy as np

from fairx_allocation.model.floor import Array
from fairx_allocation.policy.neighbors import SLOTS
from fairx_allocation.policy.network import Network
from fairx_allocation.policy.observation import OWN_FEATURES, PARKING_FEATURES, TASK_FEATURES

INPUTS = len(OWN_FEATURES) + 2  # all neighbour slots share one pair of weights
BENT = 6  # units beside the linear part
SIZE = INPUTS + INPUTS * BENT + BENT
# How far to perturb each number. Parking is decided by small gains and is upset most easily.
NOISE = np.concatenate(
    [
        np.full(len(TASK_FEATURES), 0.1),
        np.full(len(PARKING_FEATURES), 0.012),
        np.full(2, 0.07),
        np.full(INPUTS * BENT, 0.05),
        np.full(BENT, 0.03),
    ]
)


def first_genome(rng: np.random.Generator) -> Array:
    """Return a network that adds nothing, so that training starts from the formula."""
    return np.concatenate([np.zeros(INPUTS), rng.normal(0, 0.35, INPUTS * BENT), np.zeros(BENT)])


def unfold(genome: Array) -> Network:
    linear, bent, output = np.split(genome, [INPUTS, SIZE - BENT])
    # relu(a) - relu(-a) = a: two units carry the linear part, which noisy search finds soonest.
    first = np.column_stack([linear, -linear, bent.reshape(INPUTS, BENT)])
    first = np.vstack([first[:-2], np.tile(first[-2:], (SLOTS, 1))])
    return Network((first, np.concatenate([[1.0, -1.0], output])[:, None]))
