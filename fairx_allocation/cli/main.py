"""The arguments of every command. Commands are imported when run, so that --help is quick."""

import argparse
import importlib
import math
import os
import sys
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

from fairx_allocation import __version__
from fairx_allocation.learning.settings import Selection, Training
from fairx_allocation.model.checks import InputError, Settings

POLICIES = (
    "fairx, formula, nearest, auction, auction_busy, matching, a weights file, or module:Class"
)
TASK_FLAGS = {
    "id": "its name; generated if absent",
    "x": "first stop, in metres",
    "y": "",
    "yaw": "heading there, in radians",
    "place": "first stop, as one of the scenario's places",
    "drop-x": "second stop",
    "drop-y": "",
    "drop-yaw": "",
    "drop-place": "",
    "duration": "seconds of work at the first stop",
    "drop-duration": "seconds of work at the second",
    "earliest-start": "+10m, seconds from now, or a time such as 14:30",
    "deadline": "likewise",
    "difficulty": "level, compared with a robot's capability",
    "skills": "separated by spaces",
    "weight": "kilograms",
    "priority": "higher goes first",
    "robot": "the only robot that may do it",
    "after": "ids of tasks that must be done first, separated by spaces",
}


def whole(text: str) -> int:
    if not (text.isdecimal() and int(text) < 10**9):
        raise argparse.ArgumentTypeError(f"must be a whole number from 0, got {text!r}")
    return int(text)


def add_settings(
    parser: argparse.ArgumentParser, kind: type[Settings], only: Sequence[str] = ()
) -> None:
    """An option that is not given stays None."""
    for field in fields(kind):
        flag, about = field.name.replace("_", "-"), field.metadata["about"].replace("%", "%%")
        if only and field.name not in only:
            continue
        if field.type is bool:
            parser.add_argument(
                f"--no-{flag}",
                dest=field.name,
                action="store_false",
                default=None,
                help=f"without {about}",
            )
        else:
            convert, shown = (whole, "N") if field.type is int else (float, "X")
            parser.add_argument(
                f"--{flag}", type=convert, metavar=shown, help=f"{about}; default {field.default}"
            )


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="fairx", description="Fair, explainable task allocation for ROS 2 fleets."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, module: str, about: str) -> argparse.ArgumentParser:
        own = commands.add_parser(name, help=about, description=about)
        own.set_defaults(module=module)
        if module in ("operate", "explain", "submit", "doctor", "watch"):
            own.add_argument("--fleet", metavar="NAMESPACE", help="which fleet, if several run")
            own.add_argument("--timeout", type=float, default=10.0, help="seconds to wait for it")
        return own

    up = command("up", "up", "run the live ROS system on a simulated swarm")
    up.add_argument("scenario", type=Path, nargs="?", help="the demo if absent")
    up.add_argument("--simulator", choices=["kinematic", "gazebo"], default="kinematic")
    up.add_argument(
        "--time-scale", type=float, help="default 1; without a scenario 20, or 2 in Gazebo"
    )
    up.add_argument("--robots", type=whole, metavar="N", help="the first N, then copies of them")
    up.add_argument("--headless", action="store_true", help="open no Gazebo window")
    up.add_argument("--out", type=Path, metavar="DIR", help="keep the results here")
    simulate = command("simulate", "simulate", "run the allocator in the event simulator")
    simulate.add_argument("scenario", type=Path)
    simulate.add_argument("--out", type=Path, metavar="DIR", required=True)
    for own in (up, simulate):
        own.add_argument("--policy", default="fairx", help=POLICIES)
        own.add_argument("--seed", type=whole, default=0, help="draws the tasks of `demand:`")

    compare = command("compare", "compare", "run policies side by side in the event simulator")
    compare.add_argument("scenarios", type=Path, nargs="+", metavar="SCENARIO")
    compare.add_argument("--policy", action="append", help=f"repeat for more: {POLICIES}")
    compare.add_argument("--seeds", type=whole, default=1, help="draws of each `demand:`")
    compare.add_argument("--out", type=Path, metavar="DIR", help="for compare.csv and compare.png")
    compare.add_argument(
        "--thresholds",
        type=float,
        nargs="+",
        default=[0, 0.85, 0.95, 0.98, 0.995],
        help="of fairness, for the chart that --out asks for",
    )

    train = command("train", "train", "train the policy's network, or fine-tune it for a site")
    train.add_argument("--policy", help="weights to start from; for a site, the shipped ones")
    train.add_argument(
        "--no-selection", dest="selection", action="store_false", help="keep all inputs"
    )
    importance = command("importance", "train", "drop the inputs and neighbours that do not matter")
    for own, out in ((train, "weights.json"), (importance, "smaller.json")):
        own.add_argument(
            "scenario", type=Path, nargs="?", help="a site; generated worlds if absent"
        )
        own.add_argument(
            "--out", type=Path, default=Path(out), metavar="FILE", help=f"default {out}"
        )
        own.add_argument("--resume", action="store_true", help="from the checkpoint beside --out")
        add_settings(own, Selection)
    add_settings(train, Training)
    add_settings(importance, Training, ("pairs", "validation", "held_out", "epsilon", "seed"))
    paper = command("paper", "paper", "run the experiment of a paper that the method follows")
    paper.add_argument("paper", choices=["mahmood", "ryabtsev"])
    paper.add_argument("--seeds", type=whole, metavar="N", help="default 50 and 3")
    paper.add_argument(
        "--out", type=Path, default=Path("paper"), metavar="DIR", help="default paper"
    )
    for name in ("generations", "pairs", "validation"):
        paper.add_argument(f"--{name}", type=whole, metavar="N", help="of ryabtsev's retraining")
    for own in (importance, paper):
        own.add_argument("--policy", default="fairx", help="fairx, or a weights file")
    for own in (train, importance, paper):
        own.add_argument("--workers", type=whole, metavar="N", help="default all cores")

    submit = command("submit", "submit", "give a running fleet a task, or a file of them")
    submit.add_argument("file", type=Path, nargs="?", help="CSV or YAML, with a scenario's fields")
    for flag, about in TASK_FLAGS.items():
        submit.add_argument(f"--{flag}", help=about)
    submit.add_argument("--repeatable", action="store_const", const="true", help="harmless twice")
    submit.add_argument(
        "--dry-run", action="store_true", help="check and count, but submit nothing"
    )
    submit.add_argument(
        "--batch", default="", metavar="NAME", help="put NAME/ in front of every id"
    )
    submit.add_argument("--date", help="the day of times that name none; default today")
    confirm = command("confirm", "operate", "say that the work at a task's present stop is done")
    confirm.add_argument("task", help="or the name of its robot")
    for name, about in (("pause", "stop a robot, and give it no work"), ("resume", "end a pause")):
        command(name, "operate", about).add_argument(
            "robot", nargs="?", default="", help="all if absent"
        )
    doctor = command("doctor", "doctor", "check each robot, and say what to change")
    doctor.add_argument(
        "scenario", type=Path, nargs="?", help="the site file, if no allocator runs"
    )
    command("status", "operate", "show a running fleet's robots, tasks and fairness")
    command("cancel", "operate", "cancel a task").add_argument("task")
    resolve = command("resolve", "operate", "decide what became of a stranded task")
    resolve.add_argument("task")
    verdicts = resolve.add_mutually_exclusive_group(required=True)
    for verdict in ("done", "retry", "fail"):
        verdicts.add_argument(f"--{verdict}", dest="verdict", action="store_const", const=verdict)

    explain = command(
        "explain", "explain", "say why a task went to its robot or waits, or a robot idles"
    )
    explain.add_argument("name", metavar="TASK", help="or a robot's name")
    explain.add_argument("--instead-of", default="", metavar="ROBOT", help="why not that one")
    explain.add_argument(
        "--at", type=float, default=math.inf, metavar="SECONDS", help="for a robot: at that time"
    )
    explain.add_argument("--run", type=Path, metavar="DIR", help="a finished run, not a live fleet")
    explain.add_argument("--json", action="store_true")

    report = command("report", "report", "write the web page of a finished run")
    report.add_argument("run", type=Path, metavar="DIR", help="the --out of simulate or up")
    watch = command("watch", "watch", "serve the web page of a running fleet, read-only")
    watch.add_argument("--host", default="127.0.0.1", help="0.0.0.0 shows it to the network")
    watch.add_argument("--port", type=whole, default=8420, help="default 8420; 0 for any free one")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(argv)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are too small for more
    try:
        module = importlib.import_module(f"{__package__}.{options.module}")
        return int(getattr(module, options.command)(options))
    except InputError as error:
        return fail(str(error), 2)
    except ImportError as error:
        return fail(f"{error}; {remedy(error.name or '')}", 1)
    except BrokenPipeError:
        return 1
    except OSError as error:
        return fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)
    except KeyboardInterrupt:
        return 130


def remedy(module: str) -> str:
    if module in ("torch", "numba"):
        return "install the `train` extra or, in a checkout, requirements/train.txt"
    if module in ("fairx_allocation.msg", "fairx_allocation.srv"):
        return (
            "the messages are not built. Source install/setup.bash after `make build` or `colcon "
            "build`; pip builds them only on Linux x86_64 with `make` and a C++ compiler"
        )
    if module in ("rclpy", "ament_index_python") or module.endswith("_msgs"):
        return "this command needs ROS 2: source it, or install fairx_allocation's `ros` extra"
    return "a dependency is missing: install the package with pip, or run `rosdep install`"


def fail(message: str, code: int) -> int:
    print(f"fairx: {message}", file=sys.stderr)
    return code
