"""The whole system on robots in Gazebo, under /sim and on this machine only."""

from fairx_allocation.ros.launching import describe_simulation


def generate_launch_description() -> object:
    return describe_simulation("gazebo", headless=("false", "no window, even with a display"))
