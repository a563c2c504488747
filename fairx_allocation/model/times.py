"""Times as people write them: 90, +10m, 1h30m, 0:05:00, or 14:30 on the clock."""

import re
from contextlib import suppress
from datetime import date, datetime, time

from fairx_allocation.model.checks import FieldError

UNITS = {"d": 86_400, "h": 3600, "min": 60, "m": 60, "s": 1}
PART = rf"(\d+(?:[.,]\d{{1,2}})?) ?({'|'.join(UNITS)})"
CLOCK = re.compile(r"(?:(\S+?)[ t])??(\d\d?):(\d\d)(?::(\d\d))? ?([ap]m)?(z|[-+]\d\d:\d\d)?")


def span(text: str) -> float | None:
    """Return the seconds of a length of time that has units, or None if it is something else."""
    if not re.fullmatch(rf"\+?(?:{PART} ?)+", text := text.lower()):
        return None
    return sum(
        float(count.replace(",", ".")) * UNITS[unit] for count, unit in re.findall(PART, text)
    )


def moment(field: str, text: str, today: date) -> datetime | None:
    """Return a time on the clock, in this machine's zone unless it names one; or None."""
    if not (match := CLOCK.fullmatch(text.lower())):
        return None
    day, hour, minute, second, half, zone = match.groups()
    try:
        if half and not 1 <= int(hour) <= 12:
            raise ValueError
        hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
        clock = time.fromisoformat(
            f"{hours:02}:{minute}:{second or '00'}{(zone or '').replace('z', '+00:00')}"
        )
    except ValueError:
        raise FieldError(field, f"{text!r} is no time of day") from None
    return datetime.combine(read_date(field, day) if day else today, clock).astimezone()


def read_date(field: str, text: str) -> date:
    readings = set()
    for form in ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%b-%Y"):
        with suppress(ValueError):
            readings.add(datetime.strptime(text, form).date())
    if len(readings) != 1:
        problem = "is ambiguous: which is the month?" if readings else "is no date that we know:"
        raise FieldError(field, f"{text!r} {problem} write it as YYYY-MM-DD")
    return readings.pop()
