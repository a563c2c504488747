"""All that the page knows of a fleet. A series is a list of rows, each beginning with its time."""

import math
import uuid
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from operator import itemgetter
from typing import Any

from fairx_allocation.report.excerpts import Entry

Series = list[list[Any]]
SERIES = ("track", "doing", "hears", "share", "charge")
STRAY = 0.05  # metres from a straight line at even speed at which a track gets a corner
TIME = itemgetter(0)


def note(series: Series, time: float, *values: object) -> None:
    """Add a row, if anything has changed."""
    if not series or series[-1][1:] != list(values):
        series.append([math.floor(100 * time + 1e-6) / 100, *values])


class Story:
    def __init__(self, title: str, site: dict[str, Any], start: float = 0.0) -> None:
        self.site, self.start, self.end = site, start, start
        self.about: dict[str, Any] = {"title": title, "id": uuid.uuid4().hex}
        self.about |= {"importance": {}, "groups": {}, "shifts": {}}
        self.robots = defaultdict[str, dict[str, Series]](lambda: {key: [] for key in SERIES})
        self.jain: Series = []
        self.tasks: dict[str, Entry] = {}
        self._changed_at: dict[str, float] = {}
        self._velocities: dict[str, complex] = {}

    def add_tasks(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            known = self.tasks.get(entry["id"])
            if known and not known["stands_in"]:
                later = [] if entry["stands_in"] else entry["events"]
                entry |= {"events": known["events"] + later, "stands_in": False}
            self.tasks[entry["id"]], self._changed_at[entry["id"]] = entry, self.end

    def add_pose(self, time: float, robot: str, x: float, y: float) -> None:
        track, row = self.robots[robot]["track"], [round(time, 2), round(x, 2), round(y, 2)]
        if track and row[0] <= track[-1][0]:
            return

        def since(earlier: list[float]) -> tuple[complex, float]:
            return complex(x, y) - complex(*earlier[1:]), row[0] - earlier[0]

        if len(track) > 1:
            way, seconds = since(track[-2])
            if abs(way - seconds * self._velocities[robot]) < STRAY:
                track[-1] = row
                return
        if track:
            way, seconds = since(track[-1])
            self._velocities[robot] = way / seconds
        track.append(row)

    def forget_before(self, time: float) -> None:
        self.start = max(self.start, time)
        for series in (self.jain, *(one for own in self.robots.values() for one in own.values())):
            del series[: max(0, bisect_left(series, time, key=TIME) - 1)]
        for key, entry in list(self.tasks.items()):
            if entry["end"] is not None and entry["end"] < time:
                del self.tasks[key], self._changed_at[key]

    def document(self, since: float = -math.inf) -> dict[str, Any]:
        """A series is given from two rows before `since`, as the last of a track may have moved."""

        def recent(series: Series) -> Series:
            return series[max(0, bisect_left(series, since, key=TIME) - 2) :]

        return self.about | {
            "start": self.start,
            "end": self.end,
            "site": self.site if since == -math.inf else None,
            "jain": recent(self.jain),
            "robots": {
                name: {key: recent(series) for key, series in own.items()}
                for name, own in self.robots.items()
            },
            "tasks": [self.tasks[key] for key, time in self._changed_at.items() if time >= since],
        }
