"""Real node processes on real DDS, and a node of our own to watch them."""

import re
import subprocess
import time

import pytest

from fairx_allocation.ros import simulated
from fairx_allocation.ros.client import FleetUnreachable, connect
from fairx_allocation.ros.supervisor import Supervisor
from fairx_allocation.ros.wiring import STREAM

from support import write_scenario

PATIENCE = 60.0


class Live:
    def __init__(self, client, folder):
        self.client, self.node, self.folder = client, client.node, folder
        self.supervisor = Supervisor([])

    def describe(self, time_scale=10.0, **scenario):
        path = write_scenario(self.folder, **scenario)
        return simulated.Simulation(path, time_scale=time_scale).prepare(self.folder / "run")[1]

    def start(self, description):
        self.supervisor = Supervisor(description)
        self.supervisor.start()

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            try:
                if result := condition():
                    return result
            except FleetUnreachable:
                pass
            self.client.spin(0.05)
        pytest.fail(f"did not come true in {PATIENCE:g} s")

    def until_status(self, task_id, status):
        self.until(lambda: self.client.task(task_id).status.status == status)

    def until_running(self, robots):
        self.until(lambda: (now := self.client.status()).time and len(now.robots) == robots)

    def ask(self, kind, service, **request):
        """Repeat a request until it is answered, as DDS may drop a new client's first answer."""
        name = f"/sim/{service}"
        known = (one for one in self.node.clients if one.srv_name == name)
        asker = next(known, None) or self.node.create_client(kind, name)
        self.until(asker.service_is_ready)

        def answer():
            future = asker.call_async(kind.Request(**request))
            self.client.spin(self.client.timeout, future.done)
            return future.result()

        return self.until(answer)

    def collect(self, kind, topic, qos=STREAM):
        heard = []
        self.node.create_subscription(kind, f"/sim/{topic}", heard.append, qos)
        return heard

    def publisher(self, kind, topic, qos=STREAM, listeners=1):
        publisher = self.node.create_publisher(kind, f"/sim/{topic}", qos)
        self.until(lambda: publisher.get_subscription_count() >= listeners)
        return publisher

    def fairx(self, *arguments):
        done = subprocess.run(
            ["fairx", *map(str, arguments)], capture_output=True, text=True, timeout=60
        )
        ours = re.sub(r".*\[rmw_\w+\].*\n", "", done.stderr)  # Kilted's middleware warns
        return done.returncode, done.stdout + ours

    def subscribers(self, topic):
        return {
            info.node_name for info in self.node.get_subscriptions_info_by_topic(f"/sim/{topic}")
        }


@pytest.fixture
def live(tmp_path):
    with connect(simulated.SIMULATION, timeout=2.0) as client:
        live = Live(client, tmp_path)
        yield live
        live.supervisor.stop()
