"""What only the page needs of a run: whom robots heard, who ran flat, which inputs mattered."""

import math
from collections import defaultdict
from typing import Any

import numpy as np

from fairx_allocation.dispatch.book import Book, Step
from fairx_allocation.dispatch.review import Review
from fairx_allocation.explain.importance import Sample, measure, samples
from fairx_allocation.model.scenario import Scenario
from fairx_allocation.policy.neighbors import nearest
from fairx_allocation.policy.network import Network

LISTS = 60_000  # of neighbours, in a whole run
MASKED, OPTIONS = 60, 100  # decisions, and options of each


class Trail:
    def __init__(self, scenario: Scenario, network: Network | None) -> None:
        tasks = max(1, len(scenario.tasks))
        self._network, self._count = network, 0
        self._hear_every = math.ceil(tasks * len(scenario.robots) / LISTS)
        self._mask_every = math.ceil(tasks / MASKED)
        self._powered = [robot.name for robot in scenario.robots if robot.battery]
        self.robots = defaultdict[str, dict[str, list[list[Any]]]](dict)
        self._samples: list[Sample] = []

    def note(self, book: Book, step: Step, now: float) -> None:
        for name in self._powered:
            if book.members[name].trouble:  # here that can only be a flat battery, which lasts
                own = self.robots[name]
                own.setdefault("doing", [[round(now, 2), "idle", book.members[name].trouble]])
        if step.choices and self._network:
            self._sample(step.choices[-1].review, self._network)

    def _sample(self, review: Review, network: Network) -> None:
        situation, _, decision = review
        if self._count % self._hear_every == 0:
            names = [robot.name for robot in situation.fleet.robots]
            rows = nearest(situation.fleet.features)[:, : network.slots].tolist()
            for name, others in zip(names, rows, strict=True):
                heard = sorted(names[row] for row in others)
                series = self.robots[name].setdefault("hears", [])
                if not series or series[-1][1:] != heard:
                    series.append([round(situation.now, 2), *heard])
        if self._count % self._mask_every == 0:
            for inputs, without, against_staying in samples(situation, decision, network.slots):
                some = np.arange(0, len(inputs), 1 + len(inputs) // OPTIONS)
                self._samples.append(Sample(inputs[some], without[some], against_staying))
        self._count += 1

    def importance(self) -> dict[str, float]:
        return measure(self._network, self._samples).features if self._network else {}
