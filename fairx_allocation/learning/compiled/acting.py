"""The network's forward pass, exploration, and the record that is kept of both."""

import math

import numpy as np

from fairx_allocation.learning.compiled.state import (
    DECISION,
    EXPLICIT,
    INPUTS,
    SIGN,
    Trace,
    compiled,
)
from fairx_allocation.model.floor import Array
from fairx_allocation.policy.observation import LIMIT


@compiled
def value(
    columns: tuple[float, ...], first: int, hidden: Array, output: Array, sums: Array, kept: Array
) -> float:
    """`columns` are the features from `first` on; `kept` receives them, clipped."""
    sums[:] = 0.0
    for index, column in enumerate(columns):
        kept[index] = feature = min(LIMIT, max(-LIMIT, column))
        weights = hidden[first + index]
        for unit in range(len(sums)):
            sums[unit] += feature * weights[unit]
    total = 0.0
    for unit in range(len(sums)):
        total += max(sums[unit], 0.0) * output[unit]
    return total


@compiled
def gumbel(rng: np.random.Generator) -> float:
    """Taking the best of scores with this noise, whose mean is zero, draws from their softmax."""
    return -math.log(rng.standard_exponential() + 1e-300) - np.euler_gamma


@compiled
def record(
    trace: Trace, stage: int, sign: float, explicit: float, first: int, inputs: Array
) -> None:
    if trace.filled[1] < len(trace.contrasts):
        row = trace.contrasts[trace.filled[1]]
        row[DECISION], row[SIGN], row[EXPLICIT] = 2 * (trace.filled[0] - 1) + stage, sign, explicit
        for index in range(len(inputs)):
            row[INPUTS + first + index] = inputs[index]
        trace.filled[1] += 1
