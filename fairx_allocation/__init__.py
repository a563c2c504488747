"""Fair, explainable, learned task allocation for ROS 2 fleets."""

from pkgutil import extend_path

__version__ = "0.1.0"

# Python started in the checkout imports this copy, which lacks the generated `msg` and `srv`.
__path__ = extend_path(__path__, __name__)
