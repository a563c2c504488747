"""The nodes' executables."""

import importlib
import os
import signal
import sys
from contextlib import suppress

from fairx_allocation.model.checks import InputError


def agent() -> int:
    return run("agent_node", "AgentNode")


def allocator() -> int:
    return run("allocator_node", "AllocatorNode")


def importance() -> int:
    return run("importance_node", "ImportanceNode")


def swarm() -> int:
    return run("swarm_node", "SwarmNode")


def run(module: str, name: str) -> int:
    # Before the slow imports, so that an early Ctrl-C is as quiet as a late one.
    stopping = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.append(True))
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are too small for more
    sys.setswitchinterval(2e-4)  # so that callbacks do not queue behind a thread that compiles
    import rclpy
    from rclpy.exceptions import InvalidHandle
    from rclpy.experimental import EventsExecutor
    from rclpy.signals import SignalHandlerOptions

    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = getattr(importlib.import_module(f"{__package__}.{module}"), name)()
        executor = EventsExecutor()
        executor.add_node(node)
        try:
            while not stopping:
                with suppress(InvalidHandle):  # a request was queued for a service that has closed
                    executor.spin_once(timeout_sec=0.5)
        finally:  # an agent stops its robot here, after a crash too
            executor.shutdown()
            node.destroy_node()
    except InputError as error:
        print(f"{module}: {error}", file=sys.stderr)
        return 2
    finally:
        rclpy.shutdown()
    return 0
