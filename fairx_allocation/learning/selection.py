"""Feature selection after Ryabtsev et al.: record, mask, threshold, retrain, accept."""

import json
import timeit
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from fairx_allocation.dispatch.book import Book, Step
from fairx_allocation.explain.importance import Importance, Sample, measure, samples
from fairx_allocation.learning.costs import actor_of
from fairx_allocation.learning.curriculum import Curriculum
from fairx_allocation.learning.families import TRAINING
from fairx_allocation.learning.settings import Training
from fairx_allocation.learning.trainer import Trainer
from fairx_allocation.learning.world import as_scenario
from fairx_allocation.model.checks import InputError
from fairx_allocation.model.scenario import Scenario
from fairx_allocation.policy.network import Network
from fairx_allocation.policy.scored import ScoredPolicy
from fairx_allocation.simulation.events import Simulator

RECORDED_WORLDS = 3  # of each family


def recorded_scenarios(curriculum: Curriculum) -> list[Scenario]:
    numbers = range(RECORDED_WORLDS * len(curriculum.draws))
    return [as_scenario(curriculum.world(TRAINING, 0, number)) for number in numbers]


def record_and_mask(network: Network, scenarios: Iterable[Scenario]) -> Importance:
    """Run the event simulator, and mask the inputs of each decision that sent a robot off."""
    recorded: list[Sample] = []

    def keep(book: Book, step: Step, _now: float) -> None:
        review = book.planner.review
        if step.planned and review and (step.choices or review.decision.parking):
            recorded.extend(samples(review.situation, review.decision, network.slots))

    for scenario in scenarios:
        Simulator(scenario, ScoredPolicy(network, routed=False), observer=keep).run()
    return measure(network, recorded)


def measure_once(
    network: Network, scenarios: Iterable[Scenario], curriculum: Curriculum, path: Path
) -> Importance:
    """Keep the importance in a file, unrounded, for a resumed run to select the same inputs."""
    about = [network.digest, curriculum.seed, curriculum.fair, *curriculum.draws]
    with suppress(FileNotFoundError, ValueError, LookupError, TypeError):
        if (saved := json.loads(path.read_bytes()))["about"] == about:
            return Importance(*saved["importance"])
    importance = record_and_mask(network, scenarios)
    path.write_text(json.dumps({"about": about, "importance": importance}), encoding="utf-8")
    return importance


def without_the_unimportant(network: Network, importance: Importance, threshold: float) -> Network:
    rows = [
        row for row, name in enumerate(network.features) if importance.features[name] >= threshold
    ]
    if not rows:
        raise InputError("no input has changed any decision, so there is nothing to select from")
    # Slots are filled nearest first, so only the last ones can go.
    slots = max(
        (slot + 1 for slot, value in enumerate(importance.slots) if value >= threshold), default=0
    )
    layers = (network.layers[0][rows], *network.layers[1:])
    return replace(
        network, layers=layers, features=tuple(network.features[row] for row in rows), slots=slots
    )


def retrainer(
    trimmed: Network, generations: int, training: Training, curriculum: Curriculum
) -> Trainer:
    seed = training.seed + 1
    again = replace(training, rounds=0, generations=generations, neighbors=trimmed.slots, seed=seed)
    return Trainer(again, replace(curriculum, seed=seed), trimmed)


def fresh_cost(network: Network, curriculum: Curriculum) -> float:
    """Return the cost on worlds that have chosen neither the full policy nor the smaller one."""
    jury = replace(curriculum, seed=curriculum.seed + 2)
    return jury.mean_cost(jury.validate(actor_of(network)))


def microseconds(network: Network) -> float:
    """Time the valuing of a thousand options."""
    inputs = np.random.default_rng(0).normal(size=(1000, len(network.features)))
    return 1e6 * min(timeit.repeat(lambda: network.value(inputs), number=20, repeat=10)) / 20
