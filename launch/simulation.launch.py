"""The whole system on a simulated swarm, under /sim and on this machine only."""

from fairx_allocation.ros.launching import describe_simulation


def generate_launch_description() -> object:
    return describe_simulation("kinematic")
