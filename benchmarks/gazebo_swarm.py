"""Runs a scenario in Gazebo and judges it from Gazebo's own poses.

python benchmarks/gazebo_swarm.py config/warehouse.yaml --seed 1 [--robots 25] [--time-scale 4]
"""

import argparse
import csv
import json
import os
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from fairx_allocation.model.scenario import load_scenario
from fairx_allocation.ros.gazebo import POSES, find_bindings


def witness(command, timeout):
    """Run a command; return (real time, pose message) for all that Gazebo published meanwhile."""
    os.environ.update(GZ_IP="127.0.0.1", GZ_PARTITION=f"witness-{uuid.uuid4().hex}")
    gz, heard = find_bindings(), []
    node = gz.transport.Node()
    kind, options = gz.poses.DESCRIPTOR.full_name, gz.transport.SubscribeOptions()
    node.subscribe_raw(POSES, lambda data, _: heard.append((time.monotonic(), data)), kind, options)
    try:
        subprocess.run(command, check=True, timeout=timeout, stdout=subprocess.DEVNULL)
    finally:
        node.unsubscribe(POSES)
    return ((when, gz.poses.FromString(data)) for when, data in heard)


def measure(path, folder, *options, timeout=3600):
    command = ["fairx", "up", path, "--simulator=gazebo", "--headless", "--out", folder, *options]
    messages = witness(command, timeout)
    scenario = load_scenario(folder / "scenario" / "scenario.yaml")
    names = [robot.name for robot in scenario.robots]
    clocks, track = [], []
    for real, message in messages:
        at = {pose.name: (pose.position.x, pose.position.y) for pose in message.pose}
        clocks.append((real, message.header.stamp.sec + message.header.stamp.nsec / 1e9))
        track.append([at[name] for name in names])
    (real, simulated), track = np.array(clocks).T, np.array(track)  # [samples, robots, 2]
    radius = np.array([robot.radius for robot in scenario.robots])
    gaps = [
        np.linalg.norm(track[:, one] - track[:, other], axis=1).min() - radius[one] - radius[other]
        for one in range(len(names))
        for other in range(one)
    ]
    with (folder / "tasks.csv").open() as file:
        done = [row for row in csv.DictReader(file) if row["status"] == "done"]
    summary = json.loads((folder / "summary.json").read_text())
    return {key: summary.get(key) for key in ("done", "unfinished", "mean_wait", "jain")} | {
        "seen_done": sum(seen_done(row, scenario, simulated, track) for row in done),
        "robot_gap": min(gaps, default=np.inf),
        "wall_gap": (wall_distance(scenario.site.floor, track) - radius).min(),
        "real_time_factor": (simulated[-1] - simulated[0]) / (real[-1] - real[0]),
        "samples_per_second": len(real) / (simulated[-1] - simulated[0]),
    }


def wall_distance(floor, track):
    """Return the metres from each position to the nearest occupied cell's square."""
    if not hasattr(floor, "grid"):
        return np.full(track.shape[:2], np.inf)
    walls, cells = np.argwhere(floor.grid.cells == 100)[:, ::-1] + 0.5, floor.grid.to_cells(track)
    beyond = np.maximum(abs(walls[KDTree(walls).query(cells)[1]] - cells) - 0.5, 0)
    return np.linalg.norm(beyond, axis=-1) * floor.grid.resolution


def seen_done(row, scenario, times, track):
    """Return whether the robot was at the first stop, and as long afterwards at the drop."""
    task = next(task for task in scenario.tasks if task.id == row["id"])
    own = track[:, [robot.name for robot in scenario.robots].index(row["robot"])]
    at_first, at_drop = (
        np.linalg.norm(own - stop[:2], axis=1) < 0.4 for stop in (task.at, task.end)
    )
    # Gazebo's clock starts before the fleet's, so only the span between the two is compared.
    later = np.searchsorted(times, times[at_first] + float(row["end"]) - float(row["start"]))
    return bool(at_drop[later.clip(max=len(times) - 1)].any())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", type=Path)
    given, passed_on = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        figures = measure(given.scenario, Path(scratch), *passed_on)
    print(", ".join(f"{name} {value:.3g}" for name, value in figures.items()))
