"""Commands for a running fleet."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fairx_allocation.cli.tables import print_table, standing
from fairx_allocation.model.checks import InputError
from fairx_allocation.ros.client import FleetClient, connect


@contextmanager
def reach(options: Namespace) -> Iterator[FleetClient]:
    with connect(options.fleet, options.timeout) as fleet:
        # With --json, standard output must hold nothing else.
        stream = sys.stderr if getattr(options, "json", False) else sys.stdout
        print(f"Fleet {fleet.namespace or '/'}", file=stream, flush=True)
        yield fleet


def status(options: Namespace) -> int:
    with reach(options) as fleet:
        now = fleet.status()
    fairness = now.fairness
    counts = [
        f"{count} {name}" for name, count in zip(now.statuses, now.counts, strict=True) if count
    ]
    if now.fault:
        print(f"STOPPED: {now.fault}")
    print(f"Tasks after {now.time:.0f} s: {', '.join(counts) or 'none'}")
    print(f"Jain index of {fairness.measure}: {fairness.jain:.3f} (aim {fairness.threshold:g})\n")
    shares = dict(zip(fairness.robots, fairness.shares, strict=True))
    robots = [
        [
            one.robot,
            f"{one.pose.x:.1f}, {one.pose.y:.1f}",
            f"{shares[one.robot]:.0%}" if one.robot in shares else "-",
            f"{one.charge[0]:.0%}" if one.charge else "-",
            "; ".join(filter(None, [one.trouble or one.activity, one.warning])),
            " ".join(one.neighbors),
        ]
        for one in sorted(now.robots, key=lambda one: (len(one.robot), one.robot))
    ]
    print_table([["robot", "position", "share", "charge", "doing", "hears"], *robots])
    if now.absent:
        print(f"Not heard: {', '.join(now.absent)}. `fairx doctor` may say why.")
    if now.open_tasks:
        print()
        tasks = [[one.task.id, one.status, one.robot, one.reason] for one in now.open_tasks]
        print_table([["task", "status", "robot", "reason"], *tasks])
    return 0


def cancel(options: Namespace) -> int:
    return command(options, "cancel")


def confirm(options: Namespace) -> int:
    with reach(options) as fleet:
        answer = accepted(fleet.command(options.task, "confirm"))
    print(f"Confirmed: {answer.status.robot} goes on with {answer.status.task.id}.")
    return 0


def pause(options: Namespace) -> int:
    with reach(options) as fleet:
        answer = accepted(fleet.pause(options.robot, paused=options.command == "pause"))
    print(f"Paused: {', '.join(answer.robots)}" if answer.robots else "No robot is paused.")
    return 0


resume = pause


def resolve(options: Namespace) -> int:
    return command(options, options.verdict)


def accepted(answer: Any) -> Any:
    if not answer.accepted:
        raise InputError(answer.reason)
    return answer


def command(options: Namespace, name: str) -> int:
    with reach(options) as fleet:
        answer = accepted(fleet.command(options.task, name))
    print(standing(options.task, answer.status.status, answer.status.reason))
    return 0
