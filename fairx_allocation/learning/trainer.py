"""Algorithm 1 of Mahmood et al. on the shared Q-network: temporal differences, then evolution."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from fairx_allocation.learning.compiled.episode import Episode, play
from fairx_allocation.learning.compiled.state import Actor
from fairx_allocation.learning.costs import FORMULA, Outcome, actor_of, in_threads
from fairx_allocation.learning.curriculum import Curriculum
from fairx_allocation.learning.evolution import slope
from fairx_allocation.learning.families import TRAINING
from fairx_allocation.learning.perturbation import Perturbation, blocks_in_play
from fairx_allocation.learning.qnetwork import (
    BLOCK_OF_INPUT,
    BLOCKS,
    Contrasts,
    QNetwork,
    contrasts_of,
)
from fairx_allocation.learning.settings import Training
from fairx_allocation.learning.temporal import TemporalDifference
from fairx_allocation.policy.network import TEMPERATURE, Network
from fairx_allocation.policy.observation import FEATURES

TD_RATE, EVOLUTION_RATE = 0.007, 2.2  # at first; both fall to almost nothing
RESET_EVERY, PRUNE_EVERY, VALIDATE_EVERY = 10, 5, 10
DEAF = 0.3  # the share of episodes in which robots hear fewer neighbours than they might
SAMPLE = 40  # episodes whose decisions stand for all
HEADROOM = 0.06  # over epsilon: a robot with few decisions has a mean that scatters
MAX_BOOST = 3.0
USUAL_DIFFERENCE = 0.08  # in cost, between two runs of one world


class Margins(NamedTuple):
    boost: float  # at first: the cost of a unit of shortfall in E
    shortfall: float  # that is let pass, on average
    less_driving: float  # than the formula, aimed at
    guard: float  # see `Curriculum`


# A first training finds the few inputs that matter. One from trained weights makes the policy to
# use: it holds fairness and driving closer, and presses E no further than weak inputs can bear.
OPENING, FINISHING = Margins(0.1, 0.01, 0.003, 0.0), Margins(0.5, 0.035, 0.008, 25.0)


class Progress(NamedTuple):
    """Held-out figures; the ratios are geometric means over the formula's."""

    step: int
    stage: str
    gain: float  # in cost; 0.01 is about 1% of waiting
    wait: float
    distance: float
    jain: float  # the mean
    explainability: float
    kept: bool


@dataclass
class State:
    """With the networks, all that a checkpoint holds."""

    driving: list[float]  # the cost of distance in each family: it rises while we drive more
    boost: float
    step: int = 0
    best: dict[str, Tensor] = field(default_factory=dict)
    best_rank: float = -float("inf")
    curve: list[tuple[Any, ...]] = field(default_factory=list)


class Trainer:
    def __init__(
        self,
        training: Training,
        curriculum: Curriculum,
        start: Network | None = None,
        features: Sequence[str] = FEATURES,
    ) -> None:
        """A network to `start` from brings its own features."""
        torch.set_num_threads(1)  # the cores are for episodes
        self.training, self.margins = training, FINISHING if start else OPENING
        self.curriculum = replace(curriculum, guard=self.margins.guard)
        self.state = State(curriculum.driving, self.margins.boost)
        self.network = QNetwork(start.features if start else features, self._generator())
        if start:
            self.network.adopt(start)
        self.temporal = TemporalDifference(self.network, self._generator())

    @cached_property
    def formula(self) -> list[Outcome]:
        return self.curriculum.validate(FORMULA)

    @property
    def steps(self) -> int:
        return self.training.rounds + self.training.generations

    @property
    def last(self) -> Network:
        return self.network.export(self.training.neighbors)

    @property
    def best(self) -> Network:
        network = copy.deepcopy(self.network)
        network.load_state_dict(self.state.best)
        return network.export(self.training.neighbors)

    @property
    def curve(self) -> list[Progress]:
        return [Progress(*row) for row in self.state.curve]

    @property
    def about_best(self) -> dict[str, object]:
        """How the best network was made, for its weights file."""
        best = [progress for progress in self.curve if progress.kept][-1]
        return asdict(self.training) | {"step": best.step, "gain": best.gain}

    def run(self) -> Iterator[Progress]:
        """Yield at each validation, which is also when a checkpoint may be taken."""
        state, rounds = self.state, self.training.rounds
        if not state.curve:
            yield self._validate("start")
        while state.step < rounds:
            for _ in range(min(VALIDATE_EVERY, rounds - state.step)):
                self._learn_by_td()
            if state.step == rounds:
                self._keep_what_td_won()
            yield self._validate("td")
        while state.step < self.steps:
            perturbation = Perturbation(self.network, contrasts_of(self._play(SAMPLE, TEMPERATURE)))
            decisions = contrasts_of(self._play(SAMPLE, 0.0))
            for _ in range(min(VALIDATE_EVERY, self.steps - state.step)):
                self._evolve(perturbation, decisions)
            yield self._validate("evolution")

    def _learn_by_td(self) -> None:
        training, step, rng = self.training, self.state.step, self._generator()
        if training.reset and step % RESET_EVERY == 0 and 0 < step < 0.6 * training.rounds:
            self.network.reset_partly(rng)
        episodes = self._play(training.episodes, TEMPERATURE * training.exploration)
        contrasts = contrasts_of(episodes)
        rate = TD_RATE * (1.05 - step / training.rounds)
        if training.exploration:  # or the two draws never differ, and there is nothing to compare
            self.temporal.learn(self.network, episodes, contrasts, rate, self._penalty, rng)
        self.state.step += 1
        if training.pruning and self.state.step % PRUNE_EVERY == 0:
            self.network.prune(contrasts.inputs)

    @torch.no_grad()
    def _keep_what_td_won(self) -> None:
        """Keep each block whole, by half or not at all, as the held-out worlds have it."""
        network, curriculum = self.network, self.curriculum
        linear, output = network.linear.clone(), network.output.clone()

        def scale(block: int, factor: float) -> None:
            inputs, units = block == BLOCK_OF_INPUT, block == network.block_of_unit
            network.linear[inputs] = factor * linear[inputs]
            network.output[units] = factor * output[units]

        def cost_at(block: int, factor: float) -> float:
            scale(block, factor)
            return curriculum.cost_where(lambda world: blocks_in_play(world)[block], self._actor())

        network.linear.zero_()
        network.output.zero_()
        for block in range(BLOCKS):
            scale(block, best := min((0.0, 0.5, 1.0), key=partial(cost_at, block)))
            if not best:  # or evolution would have to weigh units that learned only noise
                network.hidden[:, block == network.block_of_unit] = 0.0

    def _evolve(self, perturbation: Perturbation, decisions: Contrasts) -> None:
        training, state, actor = self.training, self.state, self._actor()
        rng = np.random.default_rng([training.seed, state.step])
        luck = rng.random(training.pairs)
        rising = slope(
            self.curriculum,
            state.step,
            rng.normal(size=(training.pairs, perturbation.axes)),
            lambda noise, pair: self._hearing(perturbation.of(actor, noise), luck[pair]),
            state.driving,
            perturbation.matters,
        )
        rising += 2 / USUAL_DIFFERENCE * perturbation.slope_of(self._penalty(decisions))
        left = (self.steps - state.step) / training.generations
        perturbation.move(-EVOLUTION_RATE * (left + 0.05) * rising)
        state.step += 1

    def _penalty(self, decisions: Contrasts) -> Tensor:
        """The explainability boost: its weight grows for as long as decisions fall short."""
        shortfall = self._shortfall(decisions)
        if self.training.boost:
            growth = 1.1 if shortfall > self.margins.shortfall else 0.95
            self.state.boost = min(self.state.boost * growth, MAX_BOOST)
        return self.training.boost * self.state.boost * shortfall

    def _shortfall(self, decisions: Contrasts) -> Tensor:
        aim = self.training.epsilon + HEADROOM
        return torch.relu(aim - self.network.explainability(decisions)).mean().nan_to_num()

    @torch.no_grad()
    def _validate(self, stage: str) -> Progress:
        state, curriculum, margins = self.state, self.curriculum, self.margins
        outcomes = curriculum.validate(self._actor())
        gain = curriculum.mean_cost(self.formula) - curriculum.mean_cost(outcomes)
        ours, theirs = Outcome(*np.array(outcomes).T), Outcome(*np.array(self.formula).T)
        wait, distance = np.log(ours.wait / theirs.wait), np.log(ours.distance / theirs.distance)
        if stage == "evolution":
            excess = distance.reshape(-1, len(curriculum.draws)).mean(axis=0) + margins.less_driving
            least = np.divide(curriculum.driving, 2)
            state.driving = np.maximum(state.driving + 20 * excess, least).tolist()
        driven = np.greater(theirs.distance, 1)  # in the paper's example nothing drives or waits
        wait, distance = (np.sum(one * driven) / max(driven.sum(), 1) for one in (wait, distance))

        decisions = contrasts_of(self._play(SAMPLE, 0.0))
        explainability = self.network.explainability(decisions).mean().nan_to_num(1.0)
        unexplained = max(0.0, float(self._shortfall(decisions)) - margins.shortfall)

        rank = gain - 2 * max(0.0, distance) - 2 * unexplained * self.training.boost
        if kept := rank > state.best_rank:
            state.best, state.best_rank = copy.deepcopy(self.network.state_dict()), float(rank)
        figures = (gain, np.exp(wait), np.exp(distance), np.mean(ours.jain), explainability)
        state.curve.append((state.step, stage, *map(float, figures), bool(kept)))
        return self.curve[-1]

    def _play(self, count: int, temperature: float) -> list[Episode]:
        actor, step = self._actor()._replace(temperature=temperature), self.state.step

        def episode(number: int) -> Episode:
            rng = np.random.default_rng([self.training.seed, step, number])
            world = self.curriculum.world(TRAINING, step, number)
            return play(world, self._hearing(actor, rng.random()), True, int(rng.integers(2**32)))

        return in_threads(episode, range(count), self.curriculum.workers)

    def _actor(self) -> Actor:
        return actor_of(self.last)

    @staticmethod
    def _hearing(actor: Actor, luck: float) -> Actor:
        """Neighbours are often missing, so that trimmed lists and silence are nothing new."""
        return actor._replace(slots=int(actor.slots * min(1.0, luck / DEAF)))

    def _generator(self) -> torch.Generator:
        return torch.Generator().manual_seed(self.training.seed * 1_000_003 + self.state.step)
