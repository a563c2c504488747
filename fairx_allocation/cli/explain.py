"""`fairx explain`."""

import json
from argparse import Namespace
from typing import Any

from fairx_allocation.cli.tables import print_table, standing
from fairx_allocation.explain.explanation import Explanation
from fairx_allocation.journal.store import read_journal
from fairx_allocation.model.checks import InputError
from fairx_allocation.simulation.runs import JOURNAL

LISTED = 8


def explain(options: Namespace) -> int:
    found = from_run(options) if options.run else from_fleet(options)
    if found is None:
        raise InputError(f"there is no task {options.task!r}")
    status, reason, why = found
    state = standing(options.task, status, reason)
    why = why or Explanation(options.task, 0, "", 0.0, state)
    if options.json:
        reasons = [{"name": name, "relevance": part} for name, part in why.reasons.items()]
        extra = {"robot": why.robot or None, "reasons": reasons, "status": status, "reason": reason}
        print(json.dumps(vars(why) | extra, indent=2))
        return 0
    print(f"{why.text}\n{state}" if why.robot else state)
    if why.reasons:
        listed = list(why.reasons.items())[:LISTED]
        rest = why.margin - sum(part for _, part in listed)
        parts = [*listed, ("all else", rest), ("margin", why.margin)]
        print()
        rows = [[name, f"{part:+.2f}"] for name, part in parts]
        print_table([["reason", "seconds of waiting"], *rows], numbers=True)
    if why.excluded:
        print()
        print_table([["excluded", "because"], *why.excluded.items()])
    return 0


def from_run(options: Namespace) -> tuple[str, str, Explanation | None] | None:
    with read_journal(options.run / JOURNAL) as journal:
        record = journal.record(options.task)
        if record is None:
            return None
        return record.status.value, record.reason, journal.explanation(record)


def from_fleet(options: Namespace) -> tuple[str, str, Explanation | None] | None:
    from fairx_allocation.cli.operate import reach  # --run must work without ROS

    with reach(options) as fleet:
        answer = fleet.task(options.task)
    why = from_message(answer.explanation[0]) if answer.explanation else None
    return (answer.status.status, answer.status.reason, why) if answer.found else None


def from_message(one: Any) -> Explanation:
    return Explanation(
        task=one.task,
        attempt=one.attempt,
        robot=one.robot,
        time=one.time,
        text=one.text,
        excluded=dict(zip(one.excluded_robots, one.excluded_reasons, strict=True)),
        margin=one.margin,
        reasons={reason.name: reason.relevance for reason in one.reasons},
        remainder=one.remainder,
    )
