"""The build for pip. colcon uses CMakeLists.txt, which reads the scripts below."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

NAME = "fairx_allocation"
SCRIPTS = [
    "fairx = fairx_allocation.cli.main:main",
    "agent_node = fairx_allocation.ros.main:agent",
    "allocator_node = fairx_allocation.ros.main:allocator",
    "importance_node = fairx_allocation.ros.main:importance",
    "swarm_node = fairx_allocation.ros.main:swarm",
]
# ROS looks for executables in lib/<package>, but only in bin does pip give them their Python.
FORWARD = '#!/bin/sh\nexec "${0%/*}/../../bin/${0##*/}" "$@"\n'
# A build cannot see which extras are asked for, so it has the messages wherever it can.
WITH_MESSAGES = (
    (sys.platform, platform.machine(), platform.libc_ver()[0]) == ("linux", "x86_64", "glibc")
    and sys.version_info < (3, 15)
    and all(map(shutil.which, ("make", os.environ.get("CXX", "c++"))))
)


def requirements(name: str) -> list[str]:
    lines = Path("requirements", f"{name}.txt").read_text().splitlines()
    return [line for line in lines if not line.startswith("#")]


def data_files(folder: Path, destination: Path) -> list[tuple[str, list[str]]]:
    files = (one for one in folder.rglob("*") if one.is_file() and one.suffix != ".pyc")
    return [(str(destination / one.parent.relative_to(folder)), [str(one)]) for one in files]


class BuildMessages(build_ext):
    """Installs the package with CMake, and takes from that what pip has not made itself."""

    def run(self) -> None:
        if self.editable_mode:
            return
        shutil.rmtree(self.build_temp, ignore_errors=True)  # its cache names pip's last environment
        prefix = Path(self.build_temp, "prefix")
        self.install_with_cmake(prefix.resolve())
        (python,) = prefix.glob(f"**/*-packages/{NAME}")
        unwanted = shutil.ignore_patterns("*.c", "__pycache__")
        shutil.copytree(python, Path(self.build_lib, NAME), ignore=unwanted, dirs_exist_ok=True)
        for folder in (python.parents[1], prefix / "bin"):
            shutil.rmtree(folder)
        for executable in (prefix / "lib" / NAME).iterdir():
            executable.write_text(FORWARD)
        self.distribution.data_files = data_files(prefix, Path())

    def install_with_cmake(self, prefix: Path) -> None:
        import ament_package

        ros = str(Path(ament_package.__file__).parents[4])
        options = {
            "BUILD_TESTING": "OFF",
            "CMAKE_INSTALL_PREFIX": prefix,
            "CMAKE_PREFIX_PATH": ros,
            "Python3_EXECUTABLE": sys.executable,
        }
        defined = [f"-D{key}={value}" for key, value in options.items()]
        for arguments in (
            ["-S", ".", "-B", self.build_temp, "-Wno-dev", *defined],
            ["--build", self.build_temp, "--parallel", str(os.cpu_count())],
            ["--install", self.build_temp, "--strip"],
        ):
            environment = os.environ | {"AMENT_PREFIX_PATH": ros}
            subprocess.run(["cmake", *arguments], env=environment, check=True)


setup(
    name=NAME,
    version="0.1.0",
    description="Fair, explainable, learned task allocation for robot fleets",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[f"{NAME}*"]),
    package_data={NAME: ["policy/weights.json", "report/web/*", "ros/loopback.xml"]},
    data_files=[
        entry
        for folder in ("config", "examples")
        for entry in data_files(Path(folder), Path("share", NAME, folder))
    ],
    entry_points={"console_scripts": SCRIPTS},
    install_requires=requirements("core"),
    extras_require={"ros": requirements("ros-run"), "train": ["torch>=2.2", "pettingzoo>=1.24"]},
    setup_requires=requirements("ros-build") if WITH_MESSAGES else [],
    ext_modules=[Extension(f"{NAME}.messages", [])] if WITH_MESSAGES else [],
    cmdclass={"build_ext": BuildMessages},
)
