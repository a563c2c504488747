"""How much each input and each neighbour matters, found by masking it (Ryabtsev et al.)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fairx_allocation.model.floor import Array
from fairx_allocation.policy.neighbors import SLOTS, covers
from fairx_allocation.policy.network import Network
from fairx_allocation.policy.observation import LIMIT
from fairx_allocation.policy.offers import conditions
from fairx_allocation.policy.options import reach
from fairx_allocation.policy.situation import Decision, Situation


class Sample(NamedTuple):
    """Options that compete with each other."""

    inputs: Array  # [options, features]
    heard: Array  # [options, slots]: the factor left of a neighbour input without that slot
    against_staying: bool  # or only against each other, so that a change common to all is none


class Importance(NamedTuple):
    """From 0 to 1, against the most important input of the same setting."""

    features: dict[str, float]
    slots: list[float]


def samples(situation: Situation, decision: Decision, slots: int) -> Iterator[Sample]:
    fleet, scores, seconds = situation.fleet, decision.scores, reach(conditions(situation))
    if scores and scores.inputs is not None and not scores.shortlist:
        rows, columns = np.nonzero(np.isfinite(scores.total))
        by_slot = covers(fleet.heard[:, :slots], fleet.origin[:, None], seconds)[:, 0]
        yield Sample(scores.inputs[rows, columns], without_each(by_slot[rows], LIMIT), False)
    for weighed in decision.weighed[:1]:
        if (inputs := weighed.scores.inputs) is not None:
            places = situation.site.parking_points[weighed.places]
            useful = np.isfinite(weighed.scores.total)
            by_slot = covers(fleet.heard[weighed.rows, :slots], places, seconds)
            yield Sample(inputs[useful], without_each(by_slot[useful], np.inf), True)


def without_each(by_slot: Array, limit: float) -> Array:
    total = by_slot.sum(axis=-1, keepdims=True)
    return np.minimum(total - by_slot, limit) / np.clip(total, 1e-12, limit)


def from_neighbors(network: Network) -> Array:
    """Return 1 for each input that neighbours fill."""
    return np.array([name.endswith("neighbor_cover") for name in network.features], dtype=float)


def measure(network: Network, recorded: Sequence[Sample]) -> Importance:
    """Apply their Eq. 10 and 13, to each setting by itself: no decision has them all."""
    width, names = len(network.features), network.features
    recorded = [sample for sample in recorded if len(sample.inputs) > 1 - sample.against_staying]
    if not recorded:
        return Importance(dict.fromkeys(names, 0.0), [0.0] * SLOTS)
    inputs, heard = (np.vstack([sample[part] for sample in recorded]) for part in (0, 1))
    sizes = np.array([len(sample.inputs) for sample in recorded])
    owner = np.repeat(np.arange(len(recorded)), sizes)
    relative = np.array([not sample.against_staying for sample in recorded])
    values, filled = network.value(inputs), from_neighbors(network)

    def moved(mask: Array) -> Array:
        change = network.value(inputs * mask) - values
        return np.abs(change - (relative * np.bincount(owner, change) / sizes)[owner])

    masks = [*(1 - np.eye(width)), *(1 - filled * (1 - left[:, None]) for left in heard.T)]
    changes = np.column_stack([moved(mask) for mask in masks]) / sizes[owner, None]
    importance = np.zeros(width + SLOTS)
    settings = np.array([name.rpartition(".")[0] for name in names])
    for setting in set(settings):
        own = np.r_[settings == setting, np.ones(heard.shape[1], dtype=bool)]
        total = own * changes[inputs[:, own[:width]].any(axis=1)].sum(axis=0)
        scaled = total / max(total[:width].max(), 1e-12)
        importance[: len(own)] = np.maximum(importance[: len(own)], scaled)
    return Importance(
        dict(zip(names, importance.tolist(), strict=False)), importance[width:].tolist()
    )
