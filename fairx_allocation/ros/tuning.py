"""The objective's weights and the fairness threshold, as parameters that may change live."""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node

from fairx_allocation.model.checks import InputError, located
from fairx_allocation.model.site import Objective, Site
from fairx_allocation.ros.wiring import declare, typed

LIVE = {f"objective.{field.name}": field for field in fields(Objective)} | {
    f"fairness.{field.name}": field for field in fields(Site().fairness) if field.name != "measure"
}


class Tuning:
    """They start from the site file, unless the parameter file gives them."""

    def __init__(self, node: Node, site: Site, apply: Callable[[Site], None]) -> None:
        self._node, self._site, self._apply = node, site, apply
        defaults = {
            name: getattr(getattr(site, name.split(".")[0]), field.name)
            for name, field in LIVE.items()
        }
        try:
            self._change(
                {
                    name: declare(node, name, LIVE[name], value, read_only=False)
                    for name, value in defaults.items()
                }
            )
        except InputError:
            self._undeclare()
            raise
        node.add_on_set_parameters_callback(self._on_set)

    def close(self) -> None:
        self._node.remove_on_set_parameters_callback(self._on_set)
        self._undeclare()

    def _undeclare(self) -> None:
        for name in filter(self._node.has_parameter, LIVE):
            self._node.undeclare_parameter(name)

    def _on_set(self, parameters: Sequence[Any]) -> Any:
        try:
            self._change({one.name: one.value for one in parameters if one.name in LIVE})
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _change(self, values: dict[str, Any]) -> None:
        site = self._site
        for name, value in values.items():
            with located(group := name.split(".")[0]):
                changed = replace(
                    getattr(site, group), **{LIVE[name].name: typed(LIVE[name], value)}
                )
            site = replace(site, **{group: changed})
        self._site = site
        self._apply(site)
