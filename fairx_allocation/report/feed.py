"""The allocator's answers to `fairx watch`, in parts small enough to delay no assignment."""

import zlib
from collections import deque
from functools import cached_property
from itertools import takewhile
from typing import Any

from fairx_allocation.dispatch.messages import Report
from fairx_allocation.journal.reader import Reader
from fairx_allocation.model.robot import Robot
from fairx_allocation.model.site import Site
from fairx_allocation.report.drawing import drawing
from fairx_allocation.report.excerpts import Bookmark, excerpt

POSES, EVENTS = 10_000, 20_000  # how far back a newcomer can see
PART = 100  # events


class Feed:
    def __init__(self, site: Site, journal: Reader, journal_id: str) -> None:
        self._site, self._journal, self._journal_id = site, journal, journal_id
        self._poses = deque[tuple[float, str, float, float]](maxlen=POSES)
        self._groups: dict[str, str] = {}

    def hear(self, report: Report, robot: Robot, now: float) -> None:
        if robot.group:
            self._groups[robot.name] = robot.group
        self._poses.append((now, report.robot, *report.pose[:2]))

    def after(self, journal: str, task: int, event: int, time: float, now: float) -> dict[str, Any]:
        """With a bookmark of another journal or site, or none, the answer begins with the site."""
        opening: dict[str, Any] = {}
        if journal != self._identity:
            task, event, time = 0, max(0, self._journal.events() - EVENTS), 0.0
            opening = {"site": self._drawing, "start": self._journal.complete_from(event)}
        tasks, read = excerpt(self._journal, Bookmark(task, event), PART)
        poses = list(takewhile(lambda pose: pose[0] >= time, reversed(self._poses)))
        return opening | {
            "tasks": tasks,
            "groups": self._groups,
            "poses": poses[::-1],
            "bookmark": {"journal": self._identity, "time": now, **read._asdict()},
            "more": len(tasks) >= PART or read.event < self._journal.events(),
        }

    @cached_property
    def _identity(self) -> str:
        """An allocator may be restarted on the same journal with another map."""
        return f"{self._journal_id} {zlib.crc32(repr(self._drawing).encode())}"

    @cached_property
    def _drawing(self) -> dict[str, Any]:
        return drawing(self._site)
