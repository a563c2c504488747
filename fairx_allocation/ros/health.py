"""An agent's checks as a diagnostic status, and back."""

from collections.abc import Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

NAME, OK = "fairx_allocation: agent ", "ok"


def robot_status(fleet: str, name: str, checks: Mapping[str, str]) -> Any:
    robot = f"{fleet}/{name}".lstrip("/")  # fleets share the topic, and may share names
    problems = "; ".join(filter(None, checks.values()))
    return DiagnosticStatus(
        name=NAME + robot,
        hardware_id=robot,
        level=DiagnosticStatus.WARN if problems else DiagnosticStatus.OK,
        message=problems or OK,
        values=[KeyValue(key=check, value=problem or OK) for check, problem in checks.items()],
    )


def checks_in(array: Any, fleet: str | None) -> dict[str, dict[str, str]]:
    """Return the checks of a fleet's robots, or of all."""
    checks = {}
    for status in array.status:
        namespace, _, name = status.hardware_id.rpartition("/")
        if status.name.startswith(NAME) and (fleet is None or namespace == fleet.strip("/")):
            checks[name] = {one.key: "" if one.value == OK else one.value for one in status.values}
    return checks
