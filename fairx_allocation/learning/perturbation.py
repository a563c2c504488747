"""The axes along which evolution moves the network's linear and output weights.

They are scaled and turned so that a step along any one moves the margins of close decisions by the
same amount. Inputs that are small, rare or alike then learn as fast as the others.
"""

import numpy as np
import torch
from torch import Tensor

from fairx_allocation.learning.compiled.state import Actor
from fairx_allocation.learning.qnetwork import BLOCK_OF_INPUT, Contrasts, QNetwork
from fairx_allocation.learning.world import World
from fairx_allocation.model.floor import Array
from fairx_allocation.policy.observation import FEATURES
from fairx_allocation.policy.situation import Mask

# Trips of margin for each axis, by block. Parking, the last, turns on the smallest gains.
SPREADS = (0.03, 0.03, 0.02, 0.012, 0.007)
RIDGE = 0.15
LEAST_SIZE = 0.25  # of an input, against the block's usual: a rare one must not get a huge weight


def blocks_in_play(world: World) -> Mask:
    parks, ahead = world.parking.size > 0, (world.tasks["ready"] > world.tasks["release"]).any()
    rewarding = world.weights.reward > world.weights.wait
    return np.r_[np.array([not parks, parks, ahead]) & (not rewarding), rewarding, parks]


class Perturbation:
    def __init__(self, network: QNetwork, contrasts: Contrasts) -> None:
        self.network = network
        with torch.no_grad():
            leads = contrasts.by_decision(network.units(contrasts.inputs)).double().numpy()
        self.blocks = torch.cat([BLOCK_OF_INPUT, network.block_of_unit]).numpy()
        self.axes = len(self.blocks)
        self.basis = np.zeros((self.axes, self.axes))
        for block, spread in enumerate(SPREADS):
            own = np.flatnonzero((self.blocks == block) & leads.any(axis=0))
            if own.size:
                self.basis[np.ix_(own, own)] = spread * whitening(
                    leads[leads[:, own].any(axis=1)][:, own]
                )

    def matters(self, world: World) -> Array:
        return blocks_in_play(world)[self.blocks].astype(float)

    def of(self, actor: Actor, noise: Array) -> Actor:
        linear, output = np.split(self.basis @ noise, [len(FEATURES)])
        hidden = actor.hidden.copy()
        hidden[:, :2] += np.outer(linear, [1, -1])
        return actor._replace(hidden=hidden, output=actor.output + np.pad(output, (2, 0)))

    def slope_of(self, loss: Tensor) -> Array:
        slopes = torch.autograd.grad(loss, [self.network.linear, self.network.output])
        return torch.cat(slopes).nan_to_num().numpy() @ self.basis

    @torch.no_grad()
    def move(self, step: Array) -> None:
        change = torch.from_numpy(self.basis @ step).float()
        self.network.linear.add_(change[: len(FEATURES)])
        self.network.output.add_(change[len(FEATURES) :])


def whitening(leads: Array) -> Array:
    sizes = np.sqrt(np.mean(leads**2, axis=0))
    sizes = np.maximum(sizes, LEAST_SIZE * np.median(sizes))
    scaled = leads / sizes
    values, vectors = np.linalg.eigh(scaled.T @ scaled / len(leads))
    return (vectors / np.sqrt(values.clip(0) + RIDGE)) @ vectors.T / sizes[:, None]
