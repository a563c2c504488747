"""Writes a running fleet's story, from the allocator's answers."""

import threading
import time
from typing import Any

from fairx_allocation.report.story import Story, note
from fairx_allocation.ros.client import FleetClient
from fairx_allocation.ros.simulated import SIMULATION

CATCHING_UP = 1.0  # seconds at a time
SHARES_EVERY = 5.0  # of the fleet's seconds


class Follower:
    """It has a `story` from its first `follow`, and a new one with another journal or site."""

    story: Story

    def __init__(self, fleet: FleetClient) -> None:
        self.lock = threading.Lock()
        self._fleet, self._bookmark = fleet, dict[str, Any]()
        self._importance: dict[str, float] = {}
        self._shares_at = -1.0
        fleet.on_importance(self._on_importance)

    def follow(self, status: Any) -> None:
        deadline, more = time.monotonic() + CATCHING_UP, True
        while more and time.monotonic() < deadline:
            news = self._fleet.history(self._bookmark)
            self._bookmark, more = news["bookmark"], news["more"]
            with self.lock:
                if "site" in news:
                    title = f"Fleet {self._fleet.namespace or '/'}"
                    self.story = Story(title, news["site"], news["start"])
                self.story.end = max(self.story.end, round(self._bookmark["time"], 2))
                self.story.about["groups"] = news["groups"]
                self.story.add_tasks(news["tasks"])
                for pose in news["poses"]:
                    self.story.add_pose(*pose)
                self._note(status)

    def _note(self, status: Any) -> None:
        story, fairness, now = self.story, status.fairness, self.story.end
        for robot in status.robots:
            own = story.robots[robot.robot]
            note(own["doing"], now, robot.activity, robot.trouble or robot.warning)
            note(own["hears"], now, *sorted(robot.neighbors))
            for charge in robot.charge:
                note(own["charge"], now, round(charge, 2))
        for name in status.absent:
            note(story.robots[name]["doing"], now, "absent", "has not been heard")
        if self._shares_at != (period := now // SHARES_EVERY):
            self._shares_at = period
            note(story.jain, now, round(fairness.jain, 3))
            for name, share in zip(fairness.robots, fairness.shares, strict=True):
                note(story.robots[name]["share"], now, round(share, 2))
        story.about |= {
            "live": True,
            "began": None if self._fleet.namespace == SIMULATION else time.time() - status.time,
            "fault": status.fault and f"The allocator has stopped: {status.fault}.",
            "measure": fairness.measure,
            "threshold": fairness.threshold,
            "importance": self._importance,
        }

    def _on_importance(self, message: Any) -> None:
        self._importance = dict(zip(message.features, message.importance, strict=True))
