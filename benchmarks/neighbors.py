"""What trimming saves in a live fleet, on a floor with clustered demand and no parking.

python benchmarks/neighbors.py received 20 50 100
python benchmarks/neighbors.py wire 16

`received` counts each features message once for every robot that has its sender on its list.
`wire` gives each agent a process, and captures the loopback interface with trimming and with
all-to-all subscriptions and no importance node. It must be root in a network namespace of its own.
"""

import os
import socket
import struct
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np

from fairx_allocation import msg
from fairx_allocation.learning import families
from fairx_allocation.learning.world import as_scenario
from fairx_allocation.model.scenario import save_scenario
from fairx_allocation.policy.neighbors import SLOTS
from fairx_allocation.ros import simulated
from fairx_allocation.ros.client import FleetUnreachable, connect
from fairx_allocation.ros.supervisor import Supervisor
from fairx_allocation.ros.wiring import BEST_EFFORT, LATCHED

from table import head, row

WARM_UP, WINDOW = 60, 120  # simulated seconds
# Our loopback profile announces itself to every port that a peer might have, which no fleet does.
STOCK_DISCOVERY = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}
ETHERNET, IP_PACKETS = 14, 0x0800


@contextmanager
def fleet(count, time_scale, leave_out=""):
    world = families.floor("clustered", np.random.default_rng([4, families.MEASUREMENT, 0]), count)
    with tempfile.TemporaryDirectory() as folder, connect(simulated.SIMULATION, 5.0) as client:
        save_scenario(scenario := as_scenario(world), path := Path(folder, "floor.yaml"))
        _, nodes = simulated.Simulation(path, time_scale=time_scale).prepare(Path(folder, "run"))
        supervisor = Supervisor([node for node in nodes if node.name != leave_out])
        supervisor.start()
        try:
            yield client, [robot.name for robot in scenario.robots], supervisor
        finally:
            supervisor.stop()


def run_until(client, seconds):
    deadline = time.monotonic() + 600
    while time.monotonic() < deadline:
        client.spin(2.0)
        with suppress(FleetUnreachable):
            if (now := client.status().time) >= seconds:
                return now
    raise TimeoutError("the fleet's clock has stopped")


def received(count):
    with fleet(count, time_scale=3.0) as (client, names, _):
        lists, total = {}, Counter()

        def hear(sender, data):
            total["sent"] += len(data)
            total["received"] += len(data) * sum(sender in own for own in lists.values())
            total["messages"] += 1
            total["subscriptions"] += sum(map(len, lists.values()))

        def told(name, message):
            total["changes"] += len(set(message.robots) - lists.get(name, set()))
            lists[name] = set(message.robots)

        for name in names:
            subscribe = client.node.create_subscription
            subscribe(
                msg.RobotFeatures,
                f"/sim/{name}/features",
                partial(hear, name),
                BEST_EFFORT,
                raw=True,
            )
            subscribe(msg.Neighbors, f"/sim/{name}/neighbors", partial(told, name), LATCHED)
        began = run_until(client, WARM_UP)
        total.clear()
        robot_seconds = count * (run_until(client, began + WINDOW) - began)
    one = total["sent"] / robot_seconds
    rates = (total["received"] / robot_seconds, SLOTS * one, (count - 1) * one)
    lengths = (
        total["subscriptions"] / total["messages"] / count,
        60 * total["changes"] / robot_seconds,
    )
    row(count, *(f"{value:.1f}" for value in lengths), *(f"{rate:.0f}" for rate in rates))


def udp_ports(pid):
    sockets = {path.resolve().name for path in Path(f"/proc/{pid}/fd").iterdir()}
    lines = map(str.split, Path("/proc/net/udp").read_text().splitlines()[1:])
    return {int(line[1].split(":")[1], 16) for line in lines if f"socket:[{line[9]}]" in sockets}


def capture(total, unwanted, stop):
    """Count IP bytes. RTPS sends discovery to even ports and user data to odd ones."""
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as tap:
        tap.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 24)
        tap.bind(("lo", IP_PACKETS))
        while not stop.is_set():
            packet = tap.recv(65600)[ETHERNET:]
            if packet[9] == socket.IPPROTO_UDP:
                ports = struct.unpack_from("!HH", packet, 4 * (packet[0] & 15))
                if ports[1] % 2 == 0:
                    total["discovery"] += len(packet)
                elif not unwanted.intersection(ports):
                    total["data"] += len(packet)


def wire(count, trimmed):
    simulated.AGENT_PROCESSES = count
    with fleet(count, 1.0, leave_out="" if trimmed else "importance") as (
        client,
        names,
        supervisor,
    ):
        for name in () if trimmed else names:
            lists = client.node.create_publisher(msg.Neighbors, f"/sim/{name}/neighbors", LATCHED)
            lists.publish(msg.Neighbors(robots=names))
        run_until(client, WARM_UP)
        # Odometry and goals stay on a real robot, and our own questions are no part of a fleet.
        unwanted = udp_ports(supervisor.running["swarm"].pid) | udp_ports(os.getpid())
        total, stop = Counter(), threading.Event()
        (tap := threading.Thread(target=capture, args=(total, unwanted, stop))).start()
        time.sleep(WINDOW)
        stop.set()
        tap.join()
    rates = (total["data"], total["discovery"], total.total())
    row("trimmed" if trimmed else "all-to-all", *(f"{rate / WINDOW / 1000:.1f}" for rate in rates))


if __name__ == "__main__":
    if sys.argv[1] == "wire":
        if [name for _, name in socket.if_nameindex()] != ["lo"]:
            sys.exit("Run this in a network namespace that has nothing but loopback.")
        simulated.local_only = STOCK_DISCOVERY.copy
    os.environ.update(simulated.local_only())
    counts = [int(count) for count in sys.argv[2:]]
    if sys.argv[1] == "received":
        head("robots", "subscriptions", "new ones a minute", "bytes a second", "with 8", "with all")
        for count in counts:
            received(count)
    else:
        head("kB a second", "data", "discovery", "both")
        for trimmed in (True, False):
            wire(counts[0], trimmed)
