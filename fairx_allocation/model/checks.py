"""Errors for bad input, and the checks that files, messages and parameters share."""

import dataclasses
import difflib
import math
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

MAX_TEXT = 128
MAX_MAGNITUDE = 1e9
MAX_ROBOTS = 10_000
MAX_TASKS = 1_000_000
MAX_WORDS = 10_000  # in a list of skills or of tasks to follow
DAMAGE = (ValueError, KeyError, TypeError, OSError)


class InputError(ValueError):
    """Something that a user gave us is wrong; the message names the cause."""


class FieldError(InputError):
    def __init__(self, field: str, problem: str) -> None:
        super().__init__(field, problem)  # both, or it could not be passed between processes

    def __str__(self) -> str:
        return "field '{}': {}".format(*self.args)


@contextmanager
def located(where: object) -> Iterator[None]:
    """Put the file, row or task in front of any input error raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


@contextmanager
def readable(
    path: object, kind: str, faults: tuple[type[Exception], ...] = DAMAGE
) -> Iterator[None]:
    """Blame a file of our own making for what goes wrong inside."""
    try:
        yield
    except faults as error:
        raise InputError(f"{path}: cannot be used as {kind}: {error}") from None


def check_number(
    field: str, value: float, low: float = -MAX_MAGNITUDE, high: float = MAX_MAGNITUDE
) -> None:
    if not low <= value <= high:  # NaN fails both comparisons
        wanted = f"from {low:g} to {high:g}" if math.isfinite(value) else "a finite number"
        raise FieldError(field, f"must be {wanted}, got {value:g}")


def check_text(field: str, value: str) -> None:
    if not value:
        raise FieldError(field, "is missing")
    if len(value) > MAX_TEXT or not value.isprintable():
        raise FieldError(field, f"must be at most {MAX_TEXT} printable characters")
    if value != value.strip():
        raise FieldError(field, f"{value!r} must not begin or end with a space")


def check_words(field: str, words: Collection[str]) -> None:
    if len(words) > MAX_WORDS:
        raise FieldError(field, f"must list at most {MAX_WORDS}")
    for word in words:
        check_text(field, word)


def check_choice(field: str, value: str, choices: Iterable[str]) -> None:
    if value not in choices:
        raise FieldError(field, f"unknown value {value!r}{suggestion(value, choices)}")


def check_keys(keys: Iterable[str], known: Iterable[str]) -> None:
    for key in keys:
        if key not in known:
            raise FieldError(key[:MAX_TEXT], f"is unknown{suggestion(key, known)}")


def suggestion(word: str, known: Iterable[str]) -> str:
    options = sorted(known)
    if close := difflib.get_close_matches(word[:MAX_TEXT], options, n=1):
        return f"; did you mean '{close[0]}'?"
    return f"; choose from {', '.join(options[:25])}" if options else ""


def setting(
    default: Any,
    about: str,
    low: float = 0.0,
    high: float = MAX_MAGNITUDE,
    choices: tuple[str, ...] = (),
) -> Any:
    """Declare a field of a `Settings` class, with its description and what it may hold."""
    rules = {"about": about, "low": low, "high": high, "choices": choices}
    return dataclasses.field(default=default, metadata=rules)


@dataclasses.dataclass(frozen=True)
class Settings:
    """Base of settings that check themselves, whether they come from a file or a parameter."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value, rules = getattr(self, field.name), field.metadata
            if rules["choices"]:
                check_choice(field.name, value, rules["choices"])
            elif field.type in (int, float):
                check_number(field.name, value, rules["low"], rules["high"])
