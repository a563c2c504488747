"""Whom simulated robots hear when an importance node trims their subscriptions."""

from collections.abc import Sequence

from fairx_allocation.dispatch.book import Book, Step
from fairx_allocation.explain.trimming import Trimmer
from fairx_allocation.model.floor import Array
from fairx_allocation.model.robot import Robot
from fairx_allocation.policy.neighbors import Features, in_slots, nearest_first


class TrimmedHearing:
    """Give it to a `Simulator` as `hearing`, and its `observe` as `observer`.

    A decision uses the lists of the round before it, as they would lag in a live fleet.
    """

    def __init__(self, trimmer: Trimmer, period: float) -> None:
        self.trimmer, self.period = trimmer, period
        self.changes = 0
        self.subscription_seconds = self.robot_seconds = self._trimmed_at = 0.0
        self._known: set[str] = set()

    def __call__(self, robots: Sequence[Robot], table: Array, now: float) -> Array:
        told = {
            one.name: Features(one.name, *row)
            for one, row in zip(robots, table.tolist(), strict=True)
        }
        before = self._lists(robots)
        heard = [
            nearest_first(own, [told[name] for name in sorted(names) if name in told])
            for own, names in zip(told.values(), before, strict=True)
        ]
        if (seconds := now - self._trimmed_at) >= self.period and self._known:
            self.trimmer.trim(robots, table, seconds)
            self.changes += sum(
                len(new - old) for old, new in zip(before, self._lists(robots), strict=True)
            )
            self.subscription_seconds += seconds * sum(map(len, before))
            self.robot_seconds, self._trimmed_at = self.robot_seconds + seconds * len(robots), now
        return in_slots(heard)

    def observe(self, _book: Book, step: Step, _now: float) -> None:
        for record in step.changed:
            if record.task.id not in self._known:
                self._known.add(record.task.id)
                self.trimmer.learn(record.task, record.ready - record.release)

    def _lists(self, robots: Sequence[Robot]) -> list[frozenset[str]]:
        return [self.trimmer.lists[robot.name].chosen for robot in robots]
