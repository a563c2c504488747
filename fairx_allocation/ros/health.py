"""An agent's checks as a diagnostic status, and back."""

from collections.abc import Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

NAME, OK = "fairx_allocation: agent ", "ok"


def robot_status(robot: str, checks: Mapping[str, str]) -> Any:
    problems = "; ".join(filter(None, checks.values()))
    return DiagnosticStatus(
        name=NAME + robot,
        hardware_id=robot,
        level=DiagnosticStatus.WARN if problems else DiagnosticStatus.OK,
        message=problems or OK,
        values=[KeyValue(key=check, value=problem or OK) for check, problem in checks.items()],
    )


def checks_in(array: Any) -> dict[str, dict[str, str]]:
    return {
        status.hardware_id: {one.key: "" if one.value == OK else one.value for one in status.values}
        for status in array.status
        if status.name.startswith(NAME)
    }
