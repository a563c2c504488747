"""Evolution strategies (Salimans et al. 2017) on the event simulator.

Each perturbation and its mirror image run on the same world, so that most luck cancels.
"""

import math
import signal
from collections.abc import Iterator
from dataclasses import dataclass
from multiprocessing import Pool
from typing import NamedTuple

import numpy as np

from fairx_allocation.learning.genome import NOISE, SIZE, first_genome, unfold
from fairx_allocation.learning.worlds import FAMILIES, draw_world
from fairx_allocation.model.checks import Settings, setting
from fairx_allocation.model.floor import Array
from fairx_allocation.policy.neighbors import SLOTS
from fairx_allocation.policy.network import Network
from fairx_allocation.policy.scored import ScoredPolicy
from fairx_allocation.simulation.events import Simulator
from fairx_allocation.simulation.figures import summarize_run

TRAINING, VALIDATION = 1, 2  # separate streams of worlds
STEP = 0.6  # of the noise, per generation at first
DECAY = 0.01  # towards the formula, so that weights that do nothing stay small
JAIN_AIM = 0.957  # above the threshold, as single runs scatter


@dataclass(frozen=True)
class Training(Settings):
    generations: int = setting(40, "rounds of evolution", 1, 100_000)
    pairs: int = setting(30, "mirrored perturbations in a round", 2, 10_000)
    validation: int = setting(40, "held-out worlds that choose the weights to keep", 1, 10_000)
    robots: int = setting(14, "size of the largest fleet trained on", 6, 200)
    seed: int = setting(0, "seed of the worlds and the search")


class Trial(NamedTuple):
    genome: Array
    world: tuple[int, int, int]  # seed, stream, number
    robots: int


class Progress(NamedTuple):
    generation: int
    cost: float  # mean over this generation's worlds; comparable only on average
    gain: float | None  # on held-out worlds over the formula, where it was measured
    network: Network


def cost(trial: Trial) -> float:
    """Return one run's cost: 0.01 is about 1% of waiting, or 2% of driving."""
    rng = np.random.default_rng(trial.world)
    world = draw_world(FAMILIES[trial.world[2] % len(FAMILIES)], rng, trial.robots)
    neighbors = int(rng.integers(2, SLOTS + 1))  # so that trimmed lists are nothing new
    run = Simulator(world, ScoredPolicy(unfold(trial.genome)), neighbors).run()
    figures = summarize_run(world, run)
    # Where tasks are announced ahead waits near zero, and their ratios would drown all else.
    offset = 0.02 * figures["mean_completion"]
    return (
        math.log(figures["mean_wait"] + offset)
        + 0.2 * math.log(figures["p95_wait"] + offset)
        + 0.5 * math.log(figures["distance"])
        + 10 * max(0.0, JAIN_AIM - figures["jain"])
        + 0.05 * figures["unfinished"]
    )


def comparable(differences: Array, numbers: range) -> Array:
    """Give each family of worlds the same say, however wildly its costs vary."""
    family = np.array(numbers) % len(FAMILIES)
    squares = np.bincount(family, differences**2)[family] / np.bincount(family)[family]
    return differences / np.sqrt(squares + 1e-12)


def evolve(training: Training, workers: int) -> Iterator[Progress]:
    rng = np.random.default_rng(training.seed)
    start = genome = first_genome(rng)
    every = math.ceil(training.generations / 4)
    with Pool(workers, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:

        def costs(genomes: list[Array], stream: int, numbers: range) -> Array:
            trials = [
                Trial(one, (training.seed, stream, number), training.robots)
                for one, number in zip(genomes, numbers, strict=True)
            ]
            return np.array(pool.map(cost, trials, chunksize=1))

        def validate(candidate: Array) -> float:
            count = training.validation
            return float(costs([candidate] * count, VALIDATION, range(count)).mean())

        formula = validate(start)
        for generation in range(1, training.generations + 1):
            noise = rng.normal(0, NOISE, (training.pairs, SIZE))
            numbers = range(generation * training.pairs, (generation + 1) * training.pairs)
            plus, minus = (
                costs(list(genome + sign * noise), TRAINING, numbers) for sign in (1, -1)
            )
            slope = comparable(plus - minus, numbers)
            step = STEP * (1.2 - generation / training.generations)
            genome = genome - step * slope @ noise / training.pairs
            genome -= DECAY * step * (genome - start)
            due = generation % every == 0 or generation == training.generations
            gain = formula - validate(genome) if due else None
            yield Progress(generation, float((plus + minus).mean() / 2), gain, unfold(genome))
