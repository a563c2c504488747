"""Policies side by side on the same draws of a scenario."""

import math
import signal
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from multiprocessing import Pool
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from fairx_allocation.model.scenario import load_scenario
from fairx_allocation.simulation.figures import Figures
from fairx_allocation.simulation.runs import at_its_best, evaluate

Result = TypeVar("Result")
Point = tuple[float, ...]  # threshold, Jain index, mean wait

drawn = lru_cache(maxsize=4)(load_scenario)


class Trial(NamedTuple):
    scenario: Path
    policy: str
    seed: int
    threshold: float | None = None  # of fairness, in place of the scenario's own


def run_trial(*fields: Any) -> Figures:
    trial = Trial(*fields)
    scenario = drawn(trial.scenario, trial.seed)
    if trial.threshold is not None:
        fairness = replace(scenario.site.fairness, threshold=trial.threshold)
        scenario = replace(scenario, site=replace(scenario.site, fairness=fairness))
    return evaluate(scenario, at_its_best(scenario, trial.policy))


def run_trials(trials: Sequence[Trial]) -> Iterator[Figures]:
    return in_processes(run_trial, trials)


def in_processes(
    work: Callable[..., Result], calls: Iterable[Sequence[Any]], workers: int | None = None
) -> Iterator[Result]:
    """Yield the results in order; Ctrl-C reaches this process alone. The default is all cores."""
    with Pool(workers or None, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        for result in [pool.apply_async(work, arguments) for arguments in calls]:
            yield result.get()


def by_policy(results: Mapping[Trial, Figures], scenario: Path) -> dict[str, list[Figures]]:
    """Return each policy's runs at the scenario's own threshold."""
    runs = defaultdict(list)
    for trial, figures in results.items():
        if trial.scenario == scenario and trial.threshold is None:
            runs[trial.policy].append(figures)
    return runs


def means(runs: Sequence[Figures], keys: Iterable[str]) -> Figures:
    """A figure that some run lacks is left out."""
    return {key: fmean(run[key] for run in runs) for key in keys if all(key in run for run in runs)}


def trade_off(results: Mapping[Trial, Figures], scenario: Path, policy: str) -> list[Point]:
    """Return a point for each threshold that the policy was given, or else its only one."""
    runs = defaultdict(list)
    for trial, figures in results.items():
        if trial[:2] == (scenario, policy) and "jain" in figures:
            runs[trial.threshold].append(figures)
    return [
        (threshold or 0.0, *(fmean(run[key] for run in own) for key in ("jain", "mean_wait")))
        for threshold, own in runs.items()
        if threshold is not None or len(runs) == 1
    ]


def paired_interval(ours: ArrayLike, theirs: ArrayLike) -> tuple[float, float]:
    """Return the mean of the differences, and half the width of its 95% interval (Student's t)."""
    differences = np.subtract(ours, theirs)
    if (count := len(differences)) < 2:
        return float(differences.mean()), math.nan
    error = differences.std(ddof=1) / math.sqrt(count)
    return float(differences.mean()), float(stdtrit(count - 1, 0.975) * error)
