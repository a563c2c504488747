"""Layer-wise relevance propagation (Bach et al. 2015), by the epsilon rule."""

import numpy as np

from fairx_allocation.model.floor import Array
from fairx_allocation.policy.network import Network

EPSILON = 1e-9


def input_relevance(network: Network, inputs: Array) -> Array:
    """Split the value of each of [options, features] among its features."""
    entering = network.activations(inputs)
    relevance = entering[-1] @ network.layers[-1]
    for activation, layer in zip(reversed(entering), reversed(network.layers), strict=True):
        summed = activation @ layer
        stabilised = summed + np.where(summed >= 0, EPSILON, -EPSILON)
        relevance = activation * ((relevance / stabilised) @ layer.T)
    return relevance
