"""Which neighbours matter to each robot, found by masking (Ryabtsev et al.)."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from fairx_allocation.model.floor import Array
from fairx_allocation.model.robot import Robot
from fairx_allocation.model.site import Site
from fairx_allocation.policy import neighbors
from fairx_allocation.policy.history import History
from fairx_allocation.policy.network import Network
from fairx_allocation.policy.observation import FEATURES, OWN_FEATURES, observe_tasks
from fairx_allocation.policy.situation import NONE, Backlog, Fleet, Situation

PROBES = 16  # recent tasks that stand for the options that a robot will have
SMOOTHING = 0.5  # weight of the newest round
KEEP = 0.5  # a neighbour stays until it falls to this part of the threshold


def masked_change(network: Network, inputs: Array, groups: Sequence[slice]) -> Array:
    """Return [robots, groups]: how far zeroing each group of inputs moves a robot's values."""
    values = network.value(inputs)
    changes = []
    for group in groups:
        masked = inputs.copy()
        masked[:, :, group] = 0.0
        changes.append(np.abs(network.value(masked) - values).mean(axis=1))
    return np.stack(changes, axis=1)


def feature_importance(network: Network, inputs: Array) -> Array:
    """Return [features] over the whole fleet, with the most important at 1."""
    each = [slice(index, index + 1) for index in range(len(FEATURES))]
    changes = masked_change(network, inputs, each).mean(axis=0)
    return changes / max(changes.max(), 1e-9)


def slot_importance(network: Network, inputs: Array) -> Array:
    """Return [robots, slots], with a robot's most important neighbour at 1 if it matters at all."""
    pairs = [slice(index, index + 2) for index in range(len(OWN_FEATURES), len(FEATURES), 2)]
    changes = masked_change(network, inputs, pairs)
    most = changes.max(axis=1, keepdims=True)
    # A robot far from all others would otherwise keep the least useless of them.
    return changes / np.maximum(most, max(most.mean(), 1e-9))


def full_width_inputs(site: Site, robots: Sequence[Robot], table: Array, history: History) -> Array:
    """Return [robots, probes, features] with every slot filled, so that dropped ones can return."""
    nothing, none = np.zeros(len(robots)), np.full(len(robots), NONE)
    fleet = Fleet(
        robots=robots,
        origin=table[:, :2],
        free_in=table[:, 2],
        busy=table[:, 2] > 0,
        holding=none,
        parked=none,
        share=nothing + 1,
        standing=nothing,
        energy=nothing + np.inf,
        drain=nothing + 1,
        resting=nothing > 0,
        docked=nothing > 0,
        features=table,
        listen=lambda: neighbors.nearest_in_slots(table),
    )
    tasks = history.tasks[-PROBES:]
    now = np.zeros(len(tasks))
    backlog = Backlog(tasks, now, now + np.inf, [frozenset()] * len(tasks))
    with np.errstate(invalid="ignore"):  # a robot may have no way to a probe
        return np.nan_to_num(observe_tasks(Situation(0.0, site, fleet, backlog, history)))


@dataclass
class Trimmer:
    """One robot's list of neighbours. It changes slowly, as each change costs discovery traffic."""

    threshold: float
    chosen: frozenset[str] = frozenset()
    smoothed: dict[str, float] = field(default_factory=dict)

    def update(self, importance: dict[str, float]) -> bool:
        """Take one round's importance by name; return whether the list changed."""
        self.smoothed = {
            name: SMOOTHING * importance.get(name, 0) + (1 - SMOOTHING) * self.smoothed.get(name, 0)
            for name in sorted({*importance, *self.chosen})
        }
        ranked = sorted(self.smoothed, key=lambda name: -self.smoothed[name])[: neighbors.SLOTS]
        before, self.chosen = self.chosen, frozenset(filter(self._matters, ranked))
        return self.chosen != before

    def _matters(self, name: str) -> bool:
        return self.smoothed[name] > self.threshold * (KEEP if name in self.chosen else 1)
