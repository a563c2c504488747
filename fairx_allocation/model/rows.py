"""Named values from a CSV row or a YAML mapping, read as the types that we need."""

import dataclasses
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from fairx_allocation.model.checks import FieldError, InputError, Settings, check_keys, suggestion
from fairx_allocation.model.floor import Pose
from fairx_allocation.model.times import span

S = TypeVar("S", bound=Settings)

FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
SPANS = ("half_life", "age_limit")  # the settings that are lengths of time
MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def normal_key(key: object) -> str:
    return re.sub(r"[\s-]+", "_", str(key).strip().lower())


class Row:
    """Empty values count as absent. Every reader raises `FieldError`."""

    def __init__(self, values: object, known: Iterable[str], decimal_marks: str = ".") -> None:
        if not isinstance(values, Mapping):
            raise InputError("must be a mapping of fields to values")
        named = {normal_key(key): value for key, value in values.items()}
        check_keys(named, known)
        if len(named) < len(values):
            raise FieldError(
                Counter(map(normal_key, values)).most_common(1)[0][0], "is given twice"
            )
        self.values = {key: value for key, value in named.items() if value not in (None, "")}
        self.decimal_marks = decimal_marks

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def text(self, key: str) -> str:
        if key not in self.values:
            raise FieldError(key, "is missing")
        if not isinstance(self.values[key], str | int | float):
            raise FieldError(key, "must be a single value")
        return str(self.values[key]).strip()

    def number(self, key: str) -> float:
        text = self.text(key)
        mark = "," if "," in text else "."
        if mark not in self.decimal_marks and MAYBE_THOUSANDS.fullmatch(text):
            raise FieldError(key, f"{text!r} is ambiguous: is '{mark}' a thousands separator?")
        try:
            return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            raise FieldError(key, f"must be a number, got {text[:40]!r}") from None

    def seconds(self, key: str) -> float:
        """Read a number of seconds, or a length of time such as `+10m` or `0:10:00`."""
        text = self.text(key)
        if "duration" in key and (parts := re.fullmatch(r"(\d+):([0-5]\d):([0-5]\d)", text)):
            text = "{}h{}m{}s".format(*parts.groups())
        if ":" in text:
            hint = "only `fairx submit` takes times on the clock, for when a task starts or is due"
            raise FieldError(key, f"write {text[:40]!r} as seconds, or like 1h30m; {hint}")
        return self.number(key) if (seconds := span(text)) is None else seconds

    def integer(self, key: str) -> int:
        if not self.number(key).is_integer():
            raise FieldError(key, f"must be a whole number, got {self.text(key)[:40]!r}")
        return int(self.number(key))

    def flag(self, key: str) -> bool:
        text = self.text(key).lower()
        if text not in FLAGS:
            raise FieldError(key, f"must be true or false, got {text[:40]!r}")
        return FLAGS[text]

    def items(self, key: str) -> list[Any]:
        value = self.values.get(key, [])
        if not isinstance(value, list):
            raise FieldError(key, "must be a list")
        return value

    def words(self, key: str) -> tuple[str, ...]:
        if isinstance(self.values.get(key, []), list):
            return tuple(Row({key: word}, [key]).text(key) for word in self.items(key))
        return tuple(re.findall(r"[^\s,;]+", self.text(key)))

    def numbers(self, *keys: str) -> dict[str, Any]:
        """Return those of the named numbers that are present."""
        return {key: self.number(key) for key in keys if key in self}

    def times(self, *keys: str) -> dict[str, Any]:
        return {key: self.seconds(key) for key in keys if key in self}

    def pose(self, places: Mapping[str, Pose], prefix: str = "") -> Pose | None:
        """Read `x`, `y` or `place`, and `yaw`; None if the row has none of them."""
        x, y, yaw, place = (prefix + key for key in ("x", "y", "yaw", "place"))
        if place in self:
            if x in self or y in self:
                raise FieldError(place, f"give either a place or {x} and {y}, not both")
            pose = named_place(place, self.text(place), places)
        elif x in self or y in self or yaw in self:
            pose = Pose(self.number(x), self.number(y))
        else:
            return None
        return pose._replace(yaw=self.number(yaw)) if yaw in self else pose


def named_place(field: str, name: str, places: Mapping[str, Pose]) -> Pose:
    if name not in places:
        raise FieldError(field, f"unknown place {name[:40]!r}{suggestion(name, places)}")
    return places[name]


def read_position(value: object, places: Mapping[str, Pose]) -> Pose:
    """Read a place's name, `[x, y]`, `[x, y, yaw]` or a mapping of those."""
    if isinstance(value, str):
        return named_place("place", value, places)
    if isinstance(value, Pose):
        value = [part for part in value if part is not None]
    if isinstance(value, list) and len(value) in (2, 3):
        value = dict(zip(Pose._fields, value, strict=False))
    pose = Row(value, Pose._fields).pose(places) if isinstance(value, dict) else None
    if pose is None:
        raise InputError("must be a place's name, [x, y] or [x, y, yaw]")
    pose.check()
    return pose


def read_settings(kind: type[S], values: object) -> S:
    types = {field.name: field.type for field in dataclasses.fields(kind)}
    row = Row(values, types)
    readers: dict[object, Any] = {float: row.number, int: row.integer, str: row.text}
    read = {key: row.seconds if key in SPANS else readers[types[key]] for key in row.values}
    return kind(**{key: reader(key) for key, reader in read.items()})
