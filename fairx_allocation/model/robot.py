"""What a robot is and can do."""

import math
import re
from dataclasses import dataclass

from fairx_allocation.model.checks import FieldError, check_number, check_text
from fairx_allocation.model.floor import Pose

ROS_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def check_name(name: str, field: str = "name") -> None:
    check_text(field, name)
    if not ROS_NAME.fullmatch(name):
        raise FieldError(
            field, f"{name!r} is no ROS name: use letters, digits and _, with no leading digit"
        )


@dataclass(frozen=True)
class Robot:
    name: str
    start: Pose | None = None
    speed: float = 1.0
    capability: float = 1.0
    skills: frozenset[str] = frozenset()
    payload: float = 0.0
    radius: float = 0.25
    group: str = ""
    on_duty: float = 0.0
    off_duty: float = math.inf

    def __post_init__(self) -> None:
        check_name(self.name)
        if self.start:
            self.start.check()
        check_number("speed", self.speed, low=1e-3)
        for field in ("capability", "payload", "radius", "on_duty"):
            check_number(field, getattr(self, field), low=0)
        if not self.off_duty >= self.on_duty:
            raise FieldError("off_duty", f"must not be before on_duty, got {self.off_duty:g}")
        for skill in self.skills:
            check_text("skills", skill)
        if self.group:
            check_text("group", self.group)
