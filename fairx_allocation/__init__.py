"""Fair, explainable, learned task allocation for ROS 2 fleets."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fairx_allocation.api import Allocation, allocate
    from fairx_allocation.model.checks import InputError

__all__ = ["Allocation", "InputError", "allocate"]
__version__ = "0.1.0"

# Python started in the checkout imports this copy, which lacks the generated `msg` and `srv`.
__path__ = extend_path(__path__, __name__)


def __getattr__(name: str) -> object:
    """Import the API when it is asked for: agents and `fairx --help` do without SciPy."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.api"), name)
