"""`fairx compare`."""

from argparse import Namespace
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path

from fairx_allocation.cli.tables import COLUMNS, figure_rows, print_table
from fairx_allocation.model.checks import check_number
from fairx_allocation.model.scenario import load_scenario
from fairx_allocation.model.writing import write_csv
from fairx_allocation.policy.catalog import POLICIES, make_policy
from fairx_allocation.policy.scored import ScoredPolicy
from fairx_allocation.simulation.comparison import (
    Trial,
    by_policy,
    means,
    paired_interval,
    run_trials,
    trade_off,
)
from fairx_allocation.simulation.figures import Figures
from fairx_allocation.simulation.folder import REPORT, check_replaceable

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
        check_replaceable(options.out / REPORT)
        options.out.mkdir(parents=True, exist_ok=True)
    results: dict[Trial, Figures] = {}
    for path, own in groupby(
        zip(trials, run_trials(trials), strict=True), lambda run: run[0].scenario
    ):
        results.update(own)
        print(f"\n{path}" + (f", mean of {options.seeds} seeds" if seeds[path][1:] else ""))
        print_table(comparison_rows(by_policy(results, path)), numbers=True)
    if options.out:
        print("\nMoving the fairness threshold...", flush=True)
        priced = [trial for trial in trials if isinstance(policies[trial.policy], ScoredPolicy)]
        swept = [
            trial._replace(threshold=one)
            for one in sorted(set(options.thresholds))
            for trial in priced
        ]
        results.update(zip(swept, run_trials(swept), strict=True))
        print(f"Results are in {options.out}; open {save(options.out, results)}")
    return 0


def distinct_seeds(path: Path, count: int) -> range:
    """Listed tasks are the same under every seed."""
    return range(count if load_scenario(path, 0).tasks != load_scenario(path, 1).tasks else 1)


def comparison_rows(policies: Mapping[str, Sequence[Figures]]) -> list[list[str]]:
    first, reference = next(iter(policies.items()))
    rows = figure_rows({name: means(runs, COLUMNS) for name, runs in policies.items()})
    against = f"wait against {first}" + (" (95%)" if len(reference) > 1 else "")
    rows[0] += ["Gini", "worst-off robot", against]
    for row, runs in zip(rows[1:], policies.values(), strict=True):
        if not all("worst_share" in run for run in (*runs, *reference)):
            row += ["-"] * 3
            continue
        worst = min(runs, key=lambda run: run["worst_share"])
        waits = ([run["mean_wait"] for run in one] for one in (runs, reference))
        more, error = paired_interval(*waits)
        difference = f"{more:+.1f} ± {error:.1f} s" if len(runs) > 1 else f"{more:+.1f} s"
        row += [
            f"{means(runs, ['gini'])['gini']:.3f}",
            f"{worst['worst_robot']} {worst['worst_share']:.0%}",
            "" if runs is reference else difference,
        ]
    return rows


def save(folder: Path, results: Mapping[Trial, Figures]) -> Path:
    from fairx_allocation.report import charts, page  # they are slow to import

    rows = (
        (str(trial.scenario), *trial[1:], *map(run.get, SAVED)) for trial, run in results.items()
    )
    write_csv(folder / "compare.csv", (*Trial._fields, *SAVED), rows)
    points, sections = {}, []
    for path in dict.fromkeys(trial.scenario for trial in results):
        policies = by_policy(results, path)
        curves = {name: trade_off(results, path, name) for name in policies}
        if any(curves.values()):
            points[str(path)] = {name: curve for name, curve in curves.items() if curve}
        sections.append(page.comparison_section(path, policies, curves, comparison_rows(policies)))
    if points:
        charts.wait_against_fairness(folder / "compare.png", points)
    return page.write_comparison_page(folder, sections)
