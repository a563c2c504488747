"""`fairx up`: the live system on a simulated swarm."""

import os
import signal
import tempfile
import time
from argparse import Namespace
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fairx_allocation.cli.tables import print_figures, print_unfinished
from fairx_allocation.dispatch.roster import FLAT
from fairx_allocation.explain.condition import ERRANDS
from fairx_allocation.journal.reader import read_journal
from fairx_allocation.model.scenario import Scenario
from fairx_allocation.report.page import write_run_page
from fairx_allocation.ros import simulated
from fairx_allocation.ros.client import FleetClient, FleetUnreachable, connect
from fairx_allocation.ros.follower import Follower
from fairx_allocation.ros.supervisor import Supervisor, config_folder
from fairx_allocation.simulation import runs
from fairx_allocation.simulation.figures import battery_figures, summarize
from fairx_allocation.simulation.folder import JOURNAL, write_results, write_trail

DEMO_TIME_SCALE = {"kinematic": 20.0, "gazebo": 2.0}
POLL = 0.5  # wall-clock seconds
PROGRESS_EVERY = 5.0


@dataclass
class Watch:
    """What we learn while the fleet runs."""

    scenario: Scenario
    recording: bool
    follower: Follower | None = None
    interrupted: bool = False
    time: float = 0.0
    metres: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    odometers: dict[str, float] = field(default_factory=dict)
    lowest: dict[str, float] = field(default_factory=dict)
    shown_at: float = 0.0

    def follow(self, fleet: FleetClient, supervisor: Supervisor) -> None:
        fleet.on_explanation(print_assignment)
        follower, calm = Follower(fleet) if self.recording else None, 0
        while calm < 2 and not self.interrupted:  # twice, as an order may be on its way
            fleet.spin(POLL)
            for name in supervisor.revive():
                print(f"The {name} node died; restarting it.", flush=True)
            try:
                status = fleet.status()
                if follower:
                    follower.follow(status)
                    self.follower = follower
            except FleetUnreachable:
                continue
            self.note(status)
            present = sum(robot.trouble in ("", FLAT) for robot in status.robots) >= len(
                self.scenario.robots
            )
            calm = calm + 1 if self.scenario.tasks and status.settled and present else 0

    def note(self, status: Any) -> None:
        for robot in status.robots:  # an odometer starts again when its agent does
            before = self.odometers.get(robot.robot, 0.0)
            self.metres[robot.robot] += robot.odometer - (before if robot.odometer >= before else 0)
            self.odometers[robot.robot] = robot.odometer
            for charge in robot.charge:
                self.lowest[robot.robot] = min(charge, self.lowest.get(robot.robot, 1.0))
            if robot.activity == ERRANDS["home"][0]:
                self.time = status.time
        if (
            self.scenario.tasks
            and status.time
            and time.monotonic() > self.shown_at + PROGRESS_EVERY
        ):
            self.shown_at = time.monotonic()
            counts = dict(zip(status.statuses, status.counts, strict=True))
            total = max(len(self.scenario.tasks), sum(counts.values()))
            bar = ("#" * (20 * counts["done"] // total)).ljust(20, ".")
            print(
                f"[{bar}] {counts['done']}/{total} done, {counts['waiting']} waiting, "
                f"fairness {status.fairness.jain:.2f}",
                flush=True,
            )


def print_assignment(explanation: Any) -> None:
    if explanation.kind == explanation.ASSIGNMENT:
        print(f"{explanation.time:7.0f} s  {explanation.text}", flush=True)


def up(options: Namespace) -> int:
    scale = options.time_scale
    if scale is None:
        scale = 1.0 if options.scenario else DEMO_TIME_SCALE[options.simulator]
    simulation = simulated.Simulation(
        path=options.scenario or config_folder() / "warehouse.yaml",
        policy=options.policy,
        seed=options.seed,
        time_scale=scale,
        simulator=options.simulator,
        robots=options.robots,
        window=not options.headless,
    )
    with simulated.claim_simulation(), tempfile.TemporaryDirectory(prefix="fairx-") as scratch:
        folder = options.out or Path(scratch)
        scenario, nodes = simulation.prepare(folder)
        watch = Watch(scenario, recording=bool(options.out))
        print(
            f"Starting {len(nodes)} processes under {simulated.SIMULATION} for "
            f"{len(watch.scenario.robots)} robots and {len(watch.scenario.tasks)} tasks, "
            f"at {scale:g} times real time. `fairx watch` shows them; Ctrl-C stops them.",
            flush=True,
        )
        run_nodes(Supervisor(nodes), watch)
        if (folder / JOURNAL).exists():
            conclude(watch, folder, options.policy)
        if watch.follower:
            story = watch.follower.story
            write_trail(folder, story.robots, story.about["importance"])
            print(f"Results are in {folder}; open {write_run_page(folder, scenario)}")
    return 130 if watch.interrupted else 0


def run_nodes(supervisor: Supervisor, watch: Watch) -> None:
    handlers = {
        number: signal.signal(number, lambda *_: setattr(watch, "interrupted", True))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    }
    os.environ.update(simulated.local_only())
    try:
        supervisor.start()
        with connect(simulated.SIMULATION, timeout=1.0) as fleet:
            watch.follow(fleet, supervisor)
    finally:
        supervisor.stop()
        for number, handler in handlers.items():
            signal.signal(number, handler)


def conclude(watch: Watch, folder: Path, policy: str) -> None:
    scenario = watch.scenario
    with read_journal(folder / JOURNAL) as journal:
        records = journal.records()
    figures = summarize(scenario, records, watch.metres, watch.time) | battery_figures(watch.lowest)
    write_results(folder, scenario, records, figures)
    table = {f"{policy} (live)": figures}
    print()
    if not watch.interrupted:
        print_unfinished(records)
        tasks = (  # those submitted during the run too
            replace(r.task, release=r.release, earliest_start=r.ready, deadline=None)
            for r in records
        )
        same = replace(scenario, tasks=tuple(tasks))
        table["nearest (simulated)"] = runs.evaluate(same, runs.at_its_best(same, "nearest"))
    print_figures(table)
