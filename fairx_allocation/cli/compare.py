"""`fairx compare`."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from statistics import fmean

from fairx_allocation.cli.tables import COLUMNS, figure_rows, print_table
from fairx_allocation.model.checks import check_number
from fairx_allocation.model.scenario import load_scenario
from fairx_allocation.policy.catalog import POLICIES, make_policy
from fairx_allocation.policy.scored import ScoredPolicy
from fairx_allocation.simulation.comparison import Trial, paired_interval, run_trials
from fairx_allocation.simulation.figures import Figures
from fairx_allocation.simulation.runs import write_csv

SAVED = (*COLUMNS, "gini", "worst_robot", "worst_share")


def compare(options: Namespace) -> int:
    check_number("seeds", options.seeds, 1, 10_000)
    for threshold in options.thresholds:
        check_number("thresholds", threshold, 0, 1)
    # Every mistake shows before the first long run.
    policies = {name: make_policy(name) for name in options.policy or POLICIES}
    seeds = {path: distinct_seeds(path, options.seeds) for path in options.scenarios}
    trials = [
        Trial(path, name, seed) for path in seeds for name in policies for seed in seeds[path]
    ]
    if options.out:
        options.out.mkdir(parents=True, exist_ok=True)
    results: dict[Trial, Figures] = {}
    for path, own in groupby(
        zip(trials, run_trials(trials), strict=True), lambda run: run[0].scenario
    ):
        by_policy = defaultdict(list)
        for trial, results[trial] in own:
            by_policy[trial.policy].append(results[trial])
        print(f"\n{path}" + (f", mean of {options.seeds} seeds" if seeds[path][1:] else ""))
        print_comparison(by_policy)
    if options.out:
        print("\nMoving the fairness threshold...", flush=True)
        priced = [trial for trial in trials if isinstance(policies[trial.policy], ScoredPolicy)]
        swept = [
            trial._replace(threshold=one)
            for one in sorted(set(options.thresholds))
            for trial in priced
        ]
        save(options.out, results | dict(zip(swept, run_trials(swept), strict=True)))
        print(f"Results are in {options.out}")
    return 0


def distinct_seeds(path: Path, count: int) -> range:
    """Listed tasks are the same under every seed."""
    return range(count if load_scenario(path, 0).tasks != load_scenario(path, 1).tasks else 1)


def print_comparison(by_policy: Mapping[str, Sequence[Figures]]) -> None:
    def mean(runs: Sequence[Figures]) -> Figures:
        return {
            key: fmean(run[key] for run in runs)
            for key in COLUMNS
            if all(key in run for run in runs)
        }

    first, reference = next(iter(by_policy.items()))
    rows = figure_rows({name: mean(runs) for name, runs in by_policy.items()})
    rows[0] += [
        "Gini",
        "worst-off robot",
        f"wait against {first}" + " (95%)" * (len(reference) > 1),
    ]
    for row, runs in zip(rows[1:], by_policy.values(), strict=True):
        if not all("worst_share" in run for run in (*runs, *reference)):
            row += ["-"] * 3
            continue
        worst = min(runs, key=lambda run: run["worst_share"])
        more, error = paired_interval(
            *([run["mean_wait"] for run in one] for one in (runs, reference))
        )
        row += [
            f"{fmean(run['gini'] for run in runs):.3f}",
            f"{worst['worst_robot']} {worst['worst_share']:.0%}",
            ""
            if runs is reference
            else f"{more:+.1f}" + f" ± {error:.1f}" * (len(runs) > 1) + " s",
        ]
    print_table(rows, numbers=True)


def save(folder: Path, results: Mapping[Trial, Figures]) -> None:
    from fairx_allocation.report import charts  # it is slow to import

    rows = (
        (str(trial.scenario), *trial[1:], *map(run.get, SAVED)) for trial, run in results.items()
    )
    write_csv(folder / "compare.csv", (*Trial._fields, *SAVED), rows)
    swept = {trial.policy for trial in results if trial.threshold is not None}
    runs = defaultdict(list)
    for trial, run in results.items():
        if "jain" in run and (trial.threshold is not None or trial.policy not in swept):
            runs[trial._replace(seed=0)].append(run)
    points: dict[str, dict[str, list[tuple[float, float, float]]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for trial, own in runs.items():
        jain, wait = (fmean(run[key] for run in own) for key in ("jain", "mean_wait"))
        points[str(trial.scenario)][trial.policy].append((trial.threshold or 0.0, jain, wait))
    if points:
        charts.wait_against_fairness(folder / "compare.png", points)
