"""SIGKILLs the allocator, the importance node and agents while real processes work through tasks.

python benchmarks/kills.py [KILLS TASKS]   # default 100 and 1000
"""

import os
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from fairx_allocation.ros.client import connect
from fairx_allocation.ros.simulated import SIMULATION, local_only

from live_fleet import LiveFleet


def run(client, folder, kills, tasks, robots=4, patience=1500):
    fleet, rng = LiveFleet(client, folder, [f"r{n}" for n in range(robots)]), random.Random(1)
    supervisor, killed, restarts = fleet.supervisor, Counter(), []
    deadline = time.monotonic() + patience
    supervisor.start()
    try:
        while time.monotonic() < deadline:
            finished, number = fleet.tend(tasks), killed.total()
            if len(fleet.epochs) <= len(restarts):  # the present allocator has not been heard yet
                continue
            if finished and number == kills:
                break
            if number < kills and fleet.counts["done"] > 0.9 * tasks * number / kills:
                agent = f"{rng.choice(fleet.names)}_agent"
                name = ("allocator", agent, "allocator", agent, "importance")[number % 5]
                client.spin(rng.uniform(0, 0.3))
                supervisor.running[name].kill()
                supervisor.running[name].wait()
                supervisor.start_one(name)
                killed["agent" if name == agent else name] += 1
                if name == "allocator":
                    restarts.append(time.monotonic())
    finally:
        supervisor.stop()
    heard = sorted(fleet.epochs.values())[1:]
    pauses = sorted(back - started for started, back in zip(restarts, heard, strict=False))
    return fleet.audit() | {
        "killed": dict(killed),
        "median seconds from starting the allocator to an assignment": pauses[len(pauses) // 2],
        "most seconds": pauses[-1],
    }


if __name__ == "__main__":
    os.environ.update(local_only())
    with tempfile.TemporaryDirectory() as scratch, connect(SIMULATION, timeout=0.5) as client:
        figures = run(client, Path(scratch), *map(int, sys.argv[1:] or (100, 1000)))
    for name, value in figures.items():
        print(f"{name}: {round(value, 2) if isinstance(value, float) else value}")
    sys.exit(bool(figures["lost"] or figures["doubled"]))
