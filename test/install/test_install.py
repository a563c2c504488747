"""Run by `make test-install`, on a copy of the tracked files. pip needs its index."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from support import ROOT, write_scenario

# A domain that no other test takes, and nothing of the environment that runs the tests.
OURS = ("PYTHONPATH", "LD_LIBRARY_PATH", "AMENT_PREFIX_PATH", "_ROS_WHEELS_BOOTSTRAP_COMPLETE")
CLEAN = {key: value for key, value in os.environ.items() if key not in OURS}
CLEAN["ROS_DOMAIN_ID"] = "100"
ORDER = """
import subprocess
from rclpy.serialization import deserialize_message, serialize_message
from fairx_allocation.msg import Task
from user_msgs.msg import Order
assert deserialize_message(serialize_message(Order(task=Task(id="t"))), Order).task.id == "t"
subprocess.run("build/user_msgs/reader", check=True)  # from Python, for the wheels' library path
"""


def shell(script, folder, environment):
    subprocess.run(["bash", "-ec", script], cwd=folder, env=environment, check=True, timeout=900)


def copy_source(folder):
    for name in subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)


def runs_a_fleet(folder, activate, share, environment):
    robots, tasks = [{"name": "a", "x": 3, "y": 6}], [{"id": "t", "x": 12, "y": 6.7}]
    write_scenario(folder, map=f"{share}/config/maps/warehouse.yaml", robots=robots, tasks=tasks)
    shell(f"{activate}; fairx up scenario.yaml --time-scale 20 --out run", folder, environment)
    assert json.loads((folder / "run/summary.json").read_text())["done"] == 1
    assert (folder / "run/report.html").exists()
    assert (folder / share / "examples/work_server.py").exists()


def test_pip_installs_all_that_fairx_up_needs_from_a_git_url(tmp_path):
    copy_source(source := tmp_path / "source")
    commit = "git -c user.name=test -c user.email=test@localhost commit -qm all"
    shell(f"git init -q; git add .; {commit}", source, CLEAN)
    wanted = shlex.quote(f"fairx_allocation[ros] @ git+file://localhost{source}")
    shell(
        f"{sys.executable} -m venv env; env/bin/pip install --no-compile {wanted}", tmp_path, CLEAN
    )
    shutil.rmtree(source)
    runs_a_fleet(tmp_path, ". env/bin/activate", "env/share/fairx_allocation", CLEAN)


def test_a_symlinked_workspace_builds_a_package_that_uses_our_messages(tmp_path):
    copy_source(tmp_path / "src/fairx_allocation")
    shutil.copytree(Path(__file__).with_name("user_msgs"), tmp_path / "src/user_msgs")
    environment = CLEAN | {"AMENT_PREFIX_PATH": os.environ["AMENT_PREFIX_PATH"]}
    options = f"--symlink-install --cmake-args -Wno-dev -DPython3_EXECUTABLE={sys.executable}"
    shell(f"colcon build {options}", tmp_path, environment)
    shell(f". install/setup.bash; python -c {shlex.quote(ORDER)}", tmp_path, environment)
    share = "install/fairx_allocation/share/fairx_allocation"
    runs_a_fleet(tmp_path, ". install/setup.bash", share, environment)
