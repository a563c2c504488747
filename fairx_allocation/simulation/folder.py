"""The folder that holds one run."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fairx_allocation import __version__
from fairx_allocation.dispatch.records import Record
from fairx_allocation.journal.store import locked
from fairx_allocation.journal.witness import witness_of
from fairx_allocation.model.checks import InputError, located, readable
from fairx_allocation.model.scenario import Scenario, load_scenario, save_scenario
from fairx_allocation.model.writing import write_csv, write_json
from fairx_allocation.policy.catalog import make_policy, network_of
from fairx_allocation.simulation.figures import Figures

JOURNAL, MOVES, SUMMARY = "journal.db", "moves.csv", "summary.json"
TRAIL, REPORT = "trail.json", "report.html"
INPUTS, ABOUT = Path("scenario", "scenario.yaml"), Path("scenario", "run.json")
JOURNAL_FILES = (JOURNAL, f"{JOURNAL}-wal", f"{JOURNAL}-shm", witness_of(Path(JOURNAL)).name)
OUTPUTS = ("tasks.csv", SUMMARY, MOVES, TRAIL, REPORT, *JOURNAL_FILES)
TASK_RESULTS = ("id", "status", "robot", "release", "start", "end")
TRAIL_FORMAT = 1
# Users keep files of these names too. Ours begin with:
OPENINGS = {
    "tasks.csv": ",".join(TASK_RESULTS),
    TRAIL: '{"fairx_trail"',
    REPORT: "<!doctype html><!-- fairx -->",
}


def prepare_folder(folder: Path, scenario: Scenario, policy_name: str, seed: int) -> None:
    """Replace an earlier run of ours, and nothing else: a live journal may have the same name."""
    network = network_of(make_policy(policy_name))
    for name in (INPUTS, *OUTPUTS):
        check_replaceable(folder / name, name == REPORT or (folder / ABOUT).exists())
    if (folder / JOURNAL).exists():
        with located(folder / JOURNAL), locked(folder / JOURNAL):
            pass  # refused while an allocator is using it
    (folder / INPUTS).parent.mkdir(parents=True, exist_ok=True)
    for name in OUTPUTS:
        (folder / name).unlink(missing_ok=True)
    about = {"version": __version__, "policy": policy_name, "seed": seed}
    write_json(folder / ABOUT, about | {"weights": network.digest if network else None})
    save_scenario(scenario, folder / INPUTS)


def check_replaceable(path: Path, may_be_ours: bool = True) -> None:
    if path.exists():
        opening = OPENINGS.get(path.name, "").encode()
        with path.open("rb") as file:
            if not (may_be_ours and file.read(len(opening)) == opening):
                raise InputError(f"{path}: would be overwritten; move it, or choose another folder")


def check_run(folder: Path, *needed: str | Path) -> None:
    for name in needed:
        if not (folder / name).exists():
            raise InputError(f"{folder}: has no {name}; give the --out of `fairx simulate` or `up`")


def scenario_of(folder: Path) -> Scenario:
    """Return a run's site and robots; its tasks are in the journal."""
    check_run(folder, JOURNAL, INPUTS)
    return load_scenario(folder / INPUTS, with_tasks=False)


def read_about(folder: Path) -> tuple[str, int]:
    """Return the policy and the seed."""
    with readable(folder / ABOUT, "a run's description"):
        about = json.loads((folder / ABOUT).read_bytes())
        return about["policy"], about["seed"]


def write_trail(folder: Path, robots: Mapping[str, Any], importance: Mapping[str, float]) -> None:
    """Keep what the page shows and no other file holds."""
    trail = {"fairx_trail": TRAIL_FORMAT, "robots": robots, "importance": importance}
    (folder / TRAIL).write_text(json.dumps(trail), encoding="utf-8")


def read_trail(folder: Path) -> tuple[dict[str, Any], dict[str, float]]:
    if not (path := folder / TRAIL).exists():
        return {}, {}
    with readable(path, "a run's trail"):
        trail = json.loads(path.read_bytes())
        if trail["fairx_trail"] > TRAIL_FORMAT:
            raise InputError(f"its format is newer than {TRAIL_FORMAT}")
        return trail["robots"], trail["importance"]


def write_results(
    folder: Path, scenario: Scenario, records: Sequence[Record], figures: Figures
) -> None:
    unreleased = {task.id: Record(task) for task in scenario.tasks}
    rows = (
        (r.task.id, r.status.value, r.robot, r.release, r.start, r.end)
        for r in (unreleased | {record.task.id: record for record in records}).values()
    )
    write_csv(folder / "tasks.csv", TASK_RESULTS, rows)
    write_json(folder / SUMMARY, figures)
