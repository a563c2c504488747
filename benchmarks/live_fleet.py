"""Real nodes on counting robots, with a client that submits and an operator who asks the robots."""

import json
import random
import sys
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import yaml

from fairx_allocation import msg
from fairx_allocation.journal.reader import read_journal
from fairx_allocation.model.floor import Pose
from fairx_allocation.model.submission import Submitted
from fairx_allocation.model.task import Task
from fairx_allocation.ros import processes
from fairx_allocation.ros.client import FleetUnreachable
from fairx_allocation.ros.supervisor import Supervisor, command_of
from fairx_allocation.ros.wiring import STREAM

QUEUED = 3  # open tasks for each robot
WORK = 0.3  # seconds


class LiveFleet:
    """`hosts` maps a robot to the command that runs a program on its computer."""

    def __init__(self, client, folder, names, hosts=None, journal=None):
        self.client, self.names, self.rng = client, names, random.Random(0)
        self.journal, self.log = journal or folder / "journal.db", folder / "work.log"
        self.log.touch()
        robots = [
            {"name": one, "speed": 9, "driver": "goal_pose", "work": "server"} for one in names
        ]
        site = folder / "site.yaml"
        site.write_text(yaml.safe_dump({"robots": robots, "fairness": {"half_life": 1e9}}))
        nodes = processes.allocation(site, "sim", "fairx", str(self.journal))
        script = (sys.executable, str(Path(__file__).with_name("counting_robots.py")), self.log)
        for group in [[name] for name in names] if hosts else [names]:
            host = hosts[group[0]] if hosts else ()
            body = (*host, *script, *group)
            nodes.append(processes.Process("", f"{group[0]}_body", "", {}, command=body))
            for agent in (processes.agents(site, "sim", [name]) for name in group):
                nodes.append(replace(agent, command=(*host, *command_of(agent))))
        self.supervisor = Supervisor(nodes)
        self.acknowledged, self.retried, self.resolved = [], Counter(), 0
        self.counts, self.status, self.epochs = Counter(), None, {}  # when each was first heard
        self.sent = Counter()  # by sender, going by the sequence numbers
        self._pending, self._verdicts = [], {}
        self._listen()

    def _listen(self):
        def hear(assignment):
            self.epochs.setdefault(assignment.epoch, time.monotonic())
            self.sent["allocator"] = assignment.sequence

        def count(report):
            self.sent[report.robot] = report.sequence

        subscribe = self.client.node.create_subscription
        subscribe(msg.RobotReport, "/sim/fleet/reports", count, STREAM)
        for name in self.names:
            subscribe(msg.Assignment, f"/sim/{name}/assignment", hear, STREAM)

    def begun(self):
        """Return the robots' own record: a robot and a task for each start of work."""
        return [tuple(line.split()) for line in self.log.read_text().splitlines()]

    def tend(self, total):
        """Keep the queue filled, settle what is stranded, and return whether all is done."""
        self.client.spin(0.1)
        with suppress(FleetUnreachable):
            self.status = self.client.status()
            self.counts = Counter(dict(zip(self.status.statuses, self.status.counts, strict=True)))
            for one in self.status.open_tasks:
                if one.status == "stranded" and "silent" not in one.reason:
                    self._resolve(one)
            ahead = self.counts["done"] + QUEUED * len(self.names)
            self._submit(min(total, ahead) - len(self.acknowledged))
        return self.counts["done"] >= total

    def _submit(self, count):
        for number in range(len(self._pending), count):
            at = Pose(self.rng.uniform(0, 9), self.rng.uniform(0, 9))
            self._pending.append(Task(f"t{len(self.acknowledged) + number}", at, duration=WORK))
        if self._pending:  # those that got no clear answer are sent again
            answers = self.client.submit([Submitted(one, ("", ""), "") for one in self._pending])
            if all(result in ("new", "duplicate") for result, _ in answers):
                self.acknowledged += [task.id for task in self._pending]
                self._pending = []

    def _resolve(self, stranded):
        name, ticket = stranded.task.id, (stranded.task.id, stranded.attempt)
        verdict = "done" if (stranded.robot, name) in self.begun() else "retry"
        if ticket not in self._verdicts:
            self._verdicts[ticket], self.resolved = verdict, self.resolved + 1
            self.retried[stranded.robot] += verdict == "retry"
        self.client.command(name, verdict)

    def audit(self):
        """Call it once the processes have stopped."""
        starts = Counter(task for _, task in self.begun())
        grants = Counter(robot for robot, _ in self.begun()) + self.retried
        with read_journal(self.journal) as journal:
            done = {one.task.id for one in journal.records() if one.status.value == "done"}
            ledger = json.loads(journal.db.execute("SELECT ledger FROM journal").fetchone()[0])
        return {
            "acknowledged": len(self.acknowledged),
            "lost": sum(name not in done or not starts[name] for name in self.acknowledged),
            "doubled": sum(count > 1 for count in starts.values()),
            "resolved by the operator": self.resolved,
            "ledger's error in tasks": sum(
                abs(round(ledger["amounts"].get(name, 0)) - grants[name]) for name in self.names
            ),
        }
