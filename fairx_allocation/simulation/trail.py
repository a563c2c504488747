"""Samples of a run's decisions: whom the robots heard, and which inputs mattered."""

import math
from collections import defaultdict
from typing import Any

from fairx_allocation.dispatch.planner import Review
from fairx_allocation.explain.importance import Sample, measure, samples
from fairx_allocation.model.scenario import Scenario
from fairx_allocation.policy.neighbors import nearest
from fairx_allocation.policy.network import Network

LISTS = 60_000  # of neighbours, in a whole run
MASKED, MAX_OPTIONS = 60, 5_000  # decisions, and the options of one


class Trail:
    def __init__(self, scenario: Scenario, network: Network | None) -> None:
        tasks = max(1, len(scenario.tasks))
        self._network, self._count = network, 0
        self._hear_every = math.ceil(tasks * len(scenario.robots) / LISTS)
        self._mask_every = math.ceil(tasks / MASKED)
        self._hears = defaultdict[str, list[list[Any]]](list)
        self._samples: list[Sample] = []

    def note(self, review: Review) -> None:
        situation, _, decision = review
        if not self._network or situation.routes:  # the network takes no part in those
            return
        if self._count % self._hear_every == 0:
            names = [robot.name for robot in situation.fleet.robots]
            rows = nearest(situation.fleet.features)[:, : self._network.slots].tolist()
            for name, others in zip(names, rows, strict=True):
                heard, series = sorted(names[row] for row in others), self._hears[name]
                if not series or series[-1][1:] != heard:
                    series.append([round(situation.now, 2), *heard])
        if self._count % self._mask_every == 0:
            found = samples(situation, decision, self._network.slots)
            self._samples += (one for one in found if len(one.inputs) <= MAX_OPTIONS)
        self._count += 1

    @property
    def robots(self) -> dict[str, Any]:
        return {name: {"hears": series} for name, series in self._hears.items()}

    def importance(self) -> dict[str, float]:
        return measure(self._network, self._samples).features if self._network else {}
