"""The shared Q-network in torch, and the parts of Algorithm 1 that act on its weights."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from fairx_allocation.learning.compiled.episode import Episode
from fairx_allocation.learning.compiled.state import DECISION, EXPLICIT, INPUTS, SIGN
from fairx_allocation.model.checks import InputError
from fairx_allocation.policy.catalog import make_policy, network_of
from fairx_allocation.policy.network import Network
from fairx_allocation.policy.observation import FEATURES, SETTINGS, TASK_WIDTH

# Each setting of a task, and parking, is a block of inputs with hidden units of its own.
BLOCKS = len(SETTINGS) + 1
BLOCK_OF_INPUT = torch.arange(len(FEATURES)).div(TASK_WIDTH, rounding_mode="floor")
UNITS = 4  # in a block
FIRST_SPREAD = 0.3
KEPT_BY_RESET = 0.7


class Contrasts(NamedTuple):
    """Options that the chosen joint action has (+1) or a rival one has instead (-1)."""

    decision: Tensor  # of each option, counted from zero
    sign: Tensor
    explicit: Tensor  # its explicit terms, in trips
    inputs: Tensor
    step: Tensor  # of each decision, counted through all episodes

    def by_decision(self, values: Tensor) -> Tensor:
        """Map [options, ...] to [decisions, ...]: chosen less rival."""
        signed = self.sign.reshape(-1, *[1] * (values.ndim - 1)) * values
        total = values.new_zeros(len(self.step), *values.shape[1:])
        return total.index_add(0, self.decision, signed)

    def part(self, index: int, parts: int) -> "Contrasts":
        own = self.decision % parts == index
        rest = (self.sign[own], self.explicit[own], self.inputs[own], self.step[index::parts])
        return Contrasts(self.decision[own] // parts, *rest)


def contrasts_of(episodes: Sequence[Episode]) -> Contrasts:
    firsts = np.cumsum([0, *(len(episode.trace.steps) for episode in episodes)])
    tables = [episode.trace.contrasts for episode in episodes]
    keys = [
        table[:, DECISION].astype(int) + 2 * first
        for table, first in zip(tables, firsts, strict=False)
    ]
    distinct, decision = np.unique(np.concatenate(keys), return_inverse=True)
    rows = torch.from_numpy(np.vstack(tables))
    parts = (rows[:, SIGN], rows[:, EXPLICIT], rows[:, INPUTS:])
    return Contrasts(torch.from_numpy(decision), *parts, torch.from_numpy(distinct // 2))


def trainable_network(policy: str) -> Network:
    """Return the named policy's network, if it has the shape that `QNetwork` can adopt."""
    if (network := network_of(make_policy(policy))) is None:
        raise InputError(f"the policy {policy!r} has no network: give `fairx` or a weights file")
    first, *rest = network.layers
    if len(rest) != 1 or first.shape[1] != 2 + BLOCKS * UNITS or first[:, :2].sum(axis=1).any():
        raise InputError(
            f"{policy}: only a network that `fairx train` has made can be trained further"
        )
    return network


class QNetwork(nn.Module):
    """The learned part of Q: a linear map beside one ReLU layer, over the inputs in use."""

    used: Tensor
    block_of_unit: Tensor

    def __init__(self, features: Sequence[str], rng: torch.Generator) -> None:
        super().__init__()
        self.register_buffer("used", torch.tensor([name in features for name in FEATURES]))
        self.register_buffer("block_of_unit", torch.arange(BLOCKS).repeat_interleave(UNITS))
        self.linear = nn.Parameter(torch.zeros(len(FEATURES)))
        self.hidden = nn.Parameter(self._random(rng))
        self.output = nn.Parameter(torch.zeros(BLOCKS * UNITS))  # it starts as the formula

    @property
    def wired(self) -> Tensor:
        return self.used[:, None] & (BLOCK_OF_INPUT[:, None] == self.block_of_unit)

    def units(self, inputs: Tensor) -> Tensor:
        """Return what the linear and output weights multiply."""
        return torch.cat([inputs * self.used, torch.relu(inputs @ (self.hidden * self.wired))], -1)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.units(inputs) @ torch.cat([self.linear, self.output])

    def relevance(self, inputs: Tensor) -> Tensor:
        """Without biases, LRP's epsilon rule comes to input times slope."""
        hidden = self.hidden * self.wired
        return inputs * (self.linear * self.used + ((inputs @ hidden > 0) * self.output) @ hidden.T)

    def explainability(self, contrasts: Contrasts) -> Tensor:
        """Return Eq. 7 of Mahmood et al. for each decision."""
        sizes = contrasts.by_decision(self.relevance(contrasts.inputs)).abs()
        shares = sizes / (sizes.sum(dim=1, keepdim=True) + 1e-6)
        entropy = -(shares * (shares + 1e-6).log()).sum(dim=1)
        return 1 - entropy / math.log(max(int(self.used.sum()), 2))

    @torch.no_grad()
    def reset_partly(self, rng: torch.Generator) -> None:
        self.hidden.lerp_(self._random(rng), 1 - KEPT_BY_RESET)

    @torch.no_grad()
    def prune(self, inputs: Tensor) -> None:
        """Zero the half of the connections that carries least."""
        strength = inputs.abs().sum(dim=0) / (inputs != 0).sum(dim=0).clamp(min=1)
        carried = strength[:, None] * self.hidden.abs()
        self.hidden.mul_(carried >= carried[self.wired].median())

    @torch.no_grad()
    def export(self, slots: int) -> Network:
        # relu(a) - relu(-a) = a, so two more units carry the linear part.
        first = torch.column_stack([self.linear, -self.linear, self.hidden * self.wired])[self.used]
        last = torch.cat([torch.tensor([1.0, -1.0]), self.output])[:, None]
        names = tuple(name for name, used in zip(FEATURES, self.used, strict=True) if used)
        return Network((first.double().numpy(), last.double().numpy()), names, slots)

    @torch.no_grad()
    def adopt(self, network: Network) -> None:
        first, last = (torch.from_numpy(layer).float() for layer in network.layers)
        self.linear[network.columns], self.hidden[network.columns] = first[:, 0], first[:, 2:]
        self.output[:] = last[2:, 0]

    def _random(self, rng: torch.Generator) -> Tensor:
        return FIRST_SPREAD * torch.randn(len(FEATURES), BLOCKS * UNITS, generator=rng)
