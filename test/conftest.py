import os

from hypothesis import HealthCheck, settings

from fairx_allocation.ros.simulated import local_only

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Before anything imports rclpy: stay on this machine, and apart from any fleet that runs on it.
os.environ.update(local_only(), ROS_DOMAIN_ID=str(60 + os.getpid() % 40), OPENBLAS_NUM_THREADS="1")


def pytest_collection_modifyitems(items):
    """The live tests come last: they are slow, and want the machine to themselves."""
    items.sort(key=lambda item: item.path.parent.name == "live")
