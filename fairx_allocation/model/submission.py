"""Tasks for a running fleet, from flags or a file: clock times become seconds from now."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from fairx_allocation.model import tables
from fairx_allocation.model.checks import FieldError, check_text, located
from fairx_allocation.model.files import read_csv, read_yaml
from fairx_allocation.model.floor import Pose
from fairx_allocation.model.rows import Row
from fairx_allocation.model.task import Task
from fairx_allocation.model.times import moment

MOMENTS = ("release", "earliest_start", "deadline")
# 14.30, or a spreadsheet's own count of days: 0.6042 or 46402.6042
CLOCK_OR_SECONDS = re.compile(r"([01]?\d|2[0-3])[.,][0-5]\d|0[.,]\d*[1-9]|[45]\d{4}[.,]\d+")
LONG_PAST = 6 * 3600  # seconds; a time of day that far back may as well be meant for tomorrow


class Submitted(NamedTuple):
    task: Task
    places: Sequence[str]  # of its two stops, if named: only the allocator knows where they are
    where: str  # it was read


def file_rows(path: Path) -> Iterator[tuple[str, Row]]:
    if path.suffix.lower() not in (".yaml", ".yml"):
        return read_csv(path, tables.TASK_COLUMNS)
    document = read_yaml(path)
    source = document.get("tasks") if isinstance(document, dict) else document
    return tables.table_rows(source, path, "tasks", tables.TASK_COLUMNS)


@dataclass(frozen=True)
class Submission:
    now: datetime
    day: date | None = None  # of times that have no date; today unless that is doubtful
    batch: str = ""  # put in front of every id, so that each day's rows can count from 1

    def read(self, rows: Sequence[tuple[str, Row]], unnamed: str) -> list[Submitted]:
        """Where no row has an id, they are numbered after `unnamed`."""
        if self.batch:
            check_text("batch", self.batch)
        numbered, names, clocks = not any("id" in row for _, row in rows), [], []
        for number, (where, row) in enumerate(rows, start=1):
            with located(where):
                names.append(
                    [row.text(key) if key in row else "" for key in ("place", "drop_place")]
                )
                clocks.append(self._read_clock(row))
            if numbered:
                row.values["id"] = f"{unnamed}_{number}" if rows[1:] else unnamed
        places = {name: Pose(0.0, 0.0) for pair in names for name in pair}
        tasks, locations = tables.read_tasks(rows, places)
        ids, submitted = {task.id: self._batched(task.id) for task in tasks}, []
        for task, pair, clock in zip(tasks, names, clocks, strict=True):
            after = tuple(ids.get(earlier, earlier) for earlier in task.after)
            with located(where := locations[task.id]):
                submitted.append(
                    Submitted(replace(task, id=ids[task.id], after=after, clock=clock), pair, where)
                )
        return submitted

    def _batched(self, task_id: str) -> str:
        return f"{self.batch}/{task_id}" if self.batch else task_id

    def _read_clock(self, row: Row) -> str:
        """Turn the row's clock times into seconds, and return `Task.clock`."""
        stated, on_the_clock = [], False
        for key in MOMENTS:
            text = row.text(key) if key in row else ""
            if key != "release" and CLOCK_OR_SECONDS.fullmatch(text):
                raise FieldError(
                    key, f"{text!r} may be a time of day: write it like 14:30, or 9.5s"
                )
            if when := moment(key, text, self.day or self.now.date()):
                ahead = (when - self.now).total_seconds()
                dated = when == moment(key, text, self.now.date() + timedelta(days=2))
                if ahead < -LONG_PAST and not (self.day or dated):
                    raise FieldError(
                        key, f"{text!r} was hours ago today; say which day with --date"
                    )
                row.values[key], on_the_clock = max(0.0, ahead), True
            elif ":" in text:
                raise FieldError(key, f"write {text[:40]!r} like 14:30, or like 2027-01-15 14:30")
            stated.append(
                f"@{when.timestamp():.0f}" if when else f"{row.seconds(key):g}" if text else ""
            )
        return ",".join(stated) if on_the_clock else ""
