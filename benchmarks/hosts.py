"""The allocator and each robot on a host of its own, across a bad network. Needs root and iproute2.

python benchmarks/hosts.py [TASKS]

Hosts are network namespaces with no way out. A relay between their TUN devices loses and delays
IP packets in each direction, as netem would where the kernel has it.
"""

import fcntl
import os
import random
import select
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from pathlib import Path

from table import head, row

LOSS, DELAY, PARTITION = 0.2, 0.5, 30.0
ROBOTS = ["r1", "r2", "r3"]
TUNSETIFF, TUN_WITHOUT_HEADER = 0x400454CA, 0x1001


def ip(words):
    subprocess.run(["ip", *words.split()], check=True)


def add_host(number, name=""):
    """Return the file of a TUN device at 10.77.0.`number`, here or in a new namespace."""
    device, there = f"tun{number}", f"-n {name}" if name else ""
    file = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(file, TUNSETIFF, struct.pack("16sH", device.encode(), TUN_WITHOUT_HEADER))
    if name:
        ip(f"netns add {name}")
        ip(f"link set {device} netns {name}")
    ip(f"{there} link set lo up")
    ip(f"{there} address add 10.77.0.{number}/24 dev {device}")
    ip(f"{there} link set {device} up multicast on")
    ip(f"{there} route add 224.0.0.0/4 dev {device}")
    return file


class Relay(threading.Thread):
    def __init__(self, files):
        super().__init__(daemon=True)
        self.files, self.loss, self.delay, self.cut, self.bytes = files, 0.0, 0.0, set(), 0

    def run(self):
        rng, queue = random.Random(0), deque()
        numbers = {file: number for number, file in self.files.items()}
        while True:
            wait = max(0.0, queue[0][0] - time.monotonic()) if queue else None
            for file in select.select(list(numbers), [], [], wait)[0]:
                packet, sender = os.read(file, 65536), numbers[file]
                if packet[0] >> 4 != 4:
                    continue
                self.bytes += len(packet)
                for number in self.files.keys() - {sender}:
                    meant = packet[16] >= 224 or packet[19] == number  # multicast, or its address
                    if meant and not self.cut & {sender, number} and rng.random() >= self.loss:
                        queue.append((time.monotonic() + self.delay, number, packet))
            while queue and queue[0][0] <= time.monotonic():
                os.write(self.files[queue[0][1]], queue.popleft()[2])


def run(folder, tasks):
    from fairx_allocation.ros.client import connect

    from live_fleet import LiveFleet

    relay = Relay({number: add_host(number, name) for number, name in enumerate(["", *ROBOTS], 1)})
    relay.start()
    with connect("sim", timeout=2.0) as client:
        hosts = {name: ("ip", "netns", "exec", name) for name in ROBOTS}
        fleet = LiveFleet(client, folder, ROBOTS, hosts)

        def phase(title, until, total):
            began, sent, done = time.monotonic(), relay.bytes, fleet.counts["done"]
            messages = fleet.sent.total()
            while not until(time.monotonic() - began) and time.monotonic() < began + 600:
                fleet.tend(total)
            seconds = time.monotonic() - began
            rate = (relay.bytes - sent) / seconds / 1000
            each = (fleet.sent.total() - messages) / seconds / len(ROBOTS)
            row(title, f"{seconds:.0f}", fleet.counts["done"] - done, f"{each:.1f}", f"{rate:.0f}")

        def done(count):
            return lambda _: fleet.counts["done"] >= count

        fleet.supervisor.start()
        try:
            head(
                "network", "seconds", "tasks done", "our messages a robot and second", "kB a second"
            )
            phase("good, starting", done(6), 6)
            phase("good, idle", lambda seconds: seconds > 10, 6)
            phase("good", done(tasks // 2), tasks // 2)
            relay.loss, relay.delay = LOSS, DELAY
            phase("bad", done(3 * tasks // 4), tasks)
            relay.cut = {1}
            phase("allocator cut off", lambda seconds: seconds > PARTITION, tasks)
            relay.cut = set()
            phase("bad again", done(tasks), tasks)
            phase("bad, idle", lambda seconds: seconds > 15, tasks)
        finally:
            fleet.supervisor.stop()
    return fleet.audit()


if __name__ == "__main__":
    if "FAIRX_HOSTS" not in os.environ:
        os.environ.update(
            FAIRX_HOSTS="1",
            ROS_AUTOMATIC_DISCOVERY_RANGE="SUBNET",
            FASTDDS_BUILTIN_TRANSPORTS="UDPv4",  # no shared memory between the hosts
        )
        for name in ("FASTRTPS", "FASTDDS"):
            os.environ.pop(f"{name}_DEFAULT_PROFILES_FILE", None)
        os.execvp("unshare", ["unshare", "--net", "--mount", sys.executable, *sys.argv])
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", "/run"], check=True)  # the hosts' names
    with tempfile.TemporaryDirectory() as scratch:
        figures = run(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 160)
    print(", ".join(f"{name}: {value}" for name, value in figures.items()))
    sys.exit(bool(figures["lost"] or figures["doubled"]))
