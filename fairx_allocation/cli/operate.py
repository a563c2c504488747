"""Commands for a running fleet."""

import sys
import uuid
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from fairx_allocation.cli.main import TASK_FLAGS
from fairx_allocation.cli.tables import print_table, standing
from fairx_allocation.model import tables
from fairx_allocation.model.checks import InputError, located
from fairx_allocation.model.files import read_csv, read_yaml
from fairx_allocation.model.floor import Pose
from fairx_allocation.model.rows import Row, normal_key
from fairx_allocation.ros.client import FleetClient, connect


@contextmanager
def reach(options: Namespace) -> Iterator[FleetClient]:
    with connect(options.fleet, options.timeout) as fleet:
        # With --json, standard output must hold nothing else.
        stream = sys.stderr if getattr(options, "json", False) else sys.stdout
        print(f"Fleet {fleet.namespace or '/'}", file=stream, flush=True)
        yield fleet


def submitted_rows(options: Namespace) -> list[tuple[str, Row]]:
    flags = {key: getattr(options, key) for key in map(normal_key, (*TASK_FLAGS, "repeatable"))}
    flags = {key: value for key, value in flags.items() if value is not None}
    if options.file is None:
        row = Row({"id": f"task_{uuid.uuid4().hex[:12]}"} | flags, tables.TASK_COLUMNS)
        return [("the task", row)]
    if flags:
        raise InputError("give either a file or a task's flags, not both")
    if options.file.suffix.lower() not in (".yaml", ".yml"):
        return list(read_csv(options.file, tables.TASK_COLUMNS))
    document = read_yaml(options.file)
    source = document.get("tasks") if isinstance(document, dict) else document
    return list(tables.table_rows(source, options.file, "tasks", tables.TASK_COLUMNS))


def submit(options: Namespace) -> int:
    rows = submitted_rows(options)
    names = []
    for where, row in rows:
        with located(where):
            names.append([row.text(key) if key in row else "" for key in ("place", "drop_place")])
    # Only the allocator knows where its places are; they travel by name.
    places = {name: Pose(0.0, 0.0) for pair in names for name in pair}
    tasks, locations = tables.read_tasks(rows, places)
    with reach(options) as fleet:
        answers = fleet.submit(tasks, names)
    for task, (result, reason) in zip(tasks, answers, strict=True):
        if reason:
            print(f"fairx: {locations[task.id]}: {result}: {reason}", file=sys.stderr)
    counts = Counter(result for result, _ in answers)
    summary = ", ".join(f"{count} {result}" for result, count in counts.items()) or "no tasks"
    print(f"{tasks[0].id}: {answers[0][0]}" if len(tasks) == 1 else summary)
    return 2 if counts["refused"] else 1 if counts["unconfirmed"] else 0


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
            one.trouble or one.activity,
            " ".join(one.neighbors),
        ]
        for one in sorted(now.robots, key=lambda one: (len(one.robot), one.robot))
    ]
    print_table([["robot", "position", "share", "charge", "doing", "hears"], *robots])
    if now.open_tasks:
        print()
        tasks = [[one.task.id, one.status, one.robot, one.reason] for one in now.open_tasks]
        print_table([["task", "status", "robot", "reason"], *tasks])
    return 0


def cancel(options: Namespace) -> int:
    return command(options, "cancel")


def resolve(options: Namespace) -> int:
    return command(options, options.verdict)


def command(options: Namespace, name: str) -> int:
    with reach(options) as fleet:
        answer = fleet.command(options.task, name)
    if not answer.accepted:
        raise InputError(answer.reason)
    print(standing(options.task, answer.status.status, answer.status.reason))
    return 0
