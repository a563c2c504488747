"""A journal's tasks as the page takes them: each with its changes and its explanation."""

from collections import defaultdict
from itertools import islice
from typing import Any, NamedTuple

from fairx_allocation.dispatch.records import Record
from fairx_allocation.explain.answers import Explanation
from fairx_allocation.journal.reader import Reader

Entry = dict[str, Any]
REASONS = 8
BARRED_NAMES = 6  # for each reason; the others are counted


class Bookmark(NamedTuple):
    """The last rows that have been read, of the open tasks and of the events."""

    task: int
    event: int


def excerpt(journal: Reader, after: Bookmark, most: int) -> tuple[list[Entry], Bookmark]:
    """Open tasks are read too, since one may have stood still from before the first event."""
    events = journal.events_after(after.event, most)
    still_open = journal.open_after(after.task, most)
    changes = defaultdict[str, list[list[Any]]](list)
    for time, task, *change in events.values():
        changes[task].append([round(time, 2), *change])
    records = journal.some([*changes, *still_open.values()])
    entries = [entry(journal, record, changes[record.task.id]) for record in records]
    return entries, Bookmark(max(still_open, default=after.task), max(events, default=after.event))


def entry(journal: Reader, record: Record, changes: list[list[Any]]) -> Entry:
    """Without changes, its present state `stands_in` for them."""
    task, stored = record.task, journal.explanation(record)
    return {
        "id": task.id,
        "stops": [[round(stop.x, 2), round(stop.y, 2)] for stop in (task.at, task.drop) if stop],
        "ready": round(record.ready, 3),
        "due": None if task.deadline is None else round(record.due, 2),
        "priority": task.priority,
        "start": record.start and round(record.start, 3),
        "end": record.end and round(record.end, 2),
        "events": changes
        or [[round(record.release, 2), record.status.value, record.robot, record.reason]],
        "stands_in": not changes,
        "why": stored and why(stored.explanation),
    }


def why(explanation: Explanation) -> Entry:
    barred = defaultdict[str, list[str]](list)
    for robot, reason in explanation.excluded.items():
        barred[reason].append(robot)
    strongest = islice(explanation.reasons.items(), REASONS)
    commonest = sorted(barred.items(), key=lambda group: -len(group[1]))[:BARRED_NAMES]
    return {
        "time": round(explanation.time, 2),
        "text": explanation.text,
        "margin": round(explanation.margin, 2),
        "reasons": [[name, round(part, 2)] for name, part in strongest],
        "barred": [[reason, len(names), *names[:BARRED_NAMES]] for reason, names in commonest],
    }
