"""The parts of a scenario file that a robot's agent needs: no floor and no tasks."""

from pathlib import Path

from fairx_allocation.model import tables
from fairx_allocation.model.checks import FieldError, check_choice, located
from fairx_allocation.model.files import read_yaml
from fairx_allocation.model.floor import Pose
from fairx_allocation.model.robot import Robot
from fairx_allocation.model.rows import Row, read_position

FORMAT = 1
KEYS = (
    *("format", "robots", "tasks", "demand", "map", "graph", "places", "parking", "chargers"),
    *("objective", "return_home", "fairness"),
)


class Outline:
    def __init__(self, path: Path, simulated: bool | None) -> None:
        self.path = path
        document = read_yaml(path)
        with located(path):
            self.top = Row(document, KEYS)
            if "format" in self.top and self.top.integer("format") > FORMAT:
                raise FieldError("format", f"is newer than {FORMAT}, the newest that we can read")
            self.places = read_places(self.top.values.get("places", {}))
        source = self.top.values.get("robots", [])
        rows = tables.table_rows(source, path, "robots", tables.ROBOT_COLUMNS)
        self.robots, self.locations = tables.read_robots(rows, self.places, simulated)

    def robot(self, name: str) -> Robot:
        with located(self.path):
            check_choice("name", name, self.locations)
        return next(robot for robot in self.robots if robot.name == name)


def read_places(named: object) -> dict[str, Pose]:
    if not isinstance(named, dict):
        raise FieldError("places", "must map names to positions")
    places = {}
    for name, value in named.items():
        with located(f"place {name!r}"):
            places[str(name)] = read_position(value, {})
    return places
