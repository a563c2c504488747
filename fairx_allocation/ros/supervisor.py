"""Runs a description of processes without `ros2 launch`."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ament_index_python import PackageNotFoundError, get_package_prefix

from fairx_allocation.model.checks import InputError
from fairx_allocation.ros.processes import PACKAGE, Process

MAX_RESTARTS = 10  # of one process within a minute
REFUSED = 2  # the exit code of a node whose input is bad
GRACE = 5.0  # seconds between asking a process to stop and killing it
PR_SET_PDEATHSIG = 1


def install_prefix() -> Path:
    try:
        return Path(get_package_prefix(PACKAGE))
    except (OSError, PackageNotFoundError):  # pip's environments are not on AMENT_PREFIX_PATH
        return Path(sys.prefix)


def config_folder() -> Path:
    return install_prefix() / "share" / PACKAGE / "config"


def command_of(process: Process) -> tuple[str, ...]:
    executable = install_prefix() / "lib" / PACKAGE / process.executable
    node = (str(executable), "--ros-args", *process.ros_arguments(), "--log-level", "warn")
    return process.command or node


class Supervisor:
    def __init__(self, processes: Sequence[Process]) -> None:
        self.processes = {process.name: process for process in processes}
        self.running: dict[str, subprocess.Popen[bytes]] = {}
        self._restarts: Counter[tuple[str, float]] = Counter()

    def start(self) -> None:
        for name in self.processes:
            self.start_one(name)

    def revive(self) -> list[str]:
        """Restart the processes that have died, and return their names."""
        ended = (name for name, child in self.running.items() if child.poll() is not None)
        dead = [name for name in ended if self.processes[name].essential]
        for name in dead:
            self._restarts[key := (name, time.monotonic() // 60)] += 1
            if self.running[name].returncode == REFUSED or self._restarts[key] > MAX_RESTARTS:
                raise InputError(f"the {name} node cannot run; its own message is above")
            self.start_one(name)
        return dead

    def stop(self) -> None:
        for child in self.running.values():
            child.terminate()
        deadline = time.monotonic() + GRACE
        for child in self.running.values():
            try:
                child.wait(max(0.0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()

    def start_one(self, name: str) -> None:
        process = self.processes[name]
        prctl = ctypes.CDLL(None).prctl
        self.running[name] = subprocess.Popen(
            command_of(process),
            env={**os.environ, **process.environment},
            stdin=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C reaches us alone, and we stop the nodes in order
            preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGTERM),  # even if we are killed
        )
