"""What an agent's driver, dock and worker have in common."""

import importlib
from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.node import Node

from fairx_allocation.model.checks import InputError
from fairx_allocation.ros.actions import ActionLink
from fairx_allocation.ros.parameters import AgentParameters


class Done(NamedTuple):
    failure: str = ""


class Hookup(NamedTuple):
    """What the parts of one robot's agent share."""

    node: Node
    prefix: str  # of the robot's own topics
    parameters: AgentParameters
    wake: Callable[[], None]
    links: list[ActionLink]

    def link(self, package: str, action: str, name: str) -> ActionLink:
        return self.link_to(getattr(interfaces(package, "action"), action), self.prefix + name)

    def link_to(self, kind: Any, name: str) -> ActionLink:
        self.links.append(link := ActionLink(self.node, kind, name, self.wake))
        return link


def interfaces(package: str, kind: str) -> Any:
    try:
        return importlib.import_module(f"{package}.{kind}")
    except ModuleNotFoundError:
        raise InputError(
            f"the robot's `driver` or `docking` needs the ROS package {package}"
        ) from None
