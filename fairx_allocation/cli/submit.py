"""`fairx submit`: all of the tasks, or none."""

import sys
import uuid
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime

from fairx_allocation.cli.main import TASK_FLAGS
from fairx_allocation.cli.operate import reach
from fairx_allocation.model.checks import InputError
from fairx_allocation.model.rows import Row, normal_key
from fairx_allocation.model.submission import Submission, Submitted, file_rows
from fairx_allocation.model.tables import TASK_COLUMNS
from fairx_allocation.model.times import read_date

LISTED = 10
REUSED_IDS = "If they are new work under old ids, add --batch NAME, such as --batch {:%Y-%m-%d}."


def submit(options: Namespace) -> int:
    now = datetime.now().astimezone()
    day = read_date("date", options.date) if options.date else None
    submitted = Submission(now, day, options.batch).read(*rows_of(options, day or now))
    with reach(options) as fleet:
        answers = fleet.submit(submitted, dry_run=True)
        acceptable = all(result in ("new", "duplicate") for result, _ in answers)
        if acceptable and not options.dry_run:
            answers = fleet.submit(submitted)
    counts = Counter(result for result, _ in answers)
    print_reasons(submitted, answers)
    if len(submitted) == 1:
        print(f"{submitted[0].task.id}: {answers[0][0]}")
    else:
        shown = dict.fromkeys(("new", "duplicate", "conflicting"), 0) | counts
        print(", ".join(f"{count} {result}" for result, count in shown.items()))
    if overdue := sum(one.task.deadline == 0 for one in submitted):
        print(f"The deadline of {overdue} has passed already.")
    if options.dry_run or not acceptable:
        print("Nothing was submitted.")
    if counts["conflicting"] or any(reason for result, reason in answers if result == "duplicate"):
        print(REUSED_IDS.format(now))
    return 2 if counts["refused"] or counts["conflicting"] else 1 if counts["unconfirmed"] else 0


def rows_of(options: Namespace, day: date) -> tuple[list[tuple[str, Row]], str]:
    """Return the rows, and a name for those without ids."""
    flags = {key: getattr(options, key) for key in map(normal_key, (*TASK_FLAGS, "repeatable"))}
    flags = {key: value for key, value in flags.items() if value is not None}
    if options.file is None:
        return [("the task", Row(flags, TASK_COLUMNS))], f"task_{uuid.uuid4().hex[:12]}"
    if flags:
        raise InputError("give either a file or a task's flags, not both")
    stem = "_".join(options.file.stem.split())[:60]
    return list(file_rows(options.file)), stem if options.batch else f"{stem}_{day:%Y-%m-%d}"


def print_reasons(submitted: Sequence[Submitted], answers: Sequence[tuple[str, str]]) -> None:
    notes = [
        (one.where, *answer) for one, answer in zip(submitted, answers, strict=True) if answer[1]
    ]
    for note in sorted(notes, key=lambda note: note[1] == "duplicate")[:LISTED]:
        print("fairx: {}: {}: {}".format(*note), file=sys.stderr)
    if notes[LISTED:]:
        print(f"fairx: ... and {len(notes) - LISTED} more", file=sys.stderr)
