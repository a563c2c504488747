"""Policies side by side on the same draws of a scenario."""

import math
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from multiprocessing import Pool
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from fairx_allocation.model.scenario import load_scenario
from fairx_allocation.simulation.figures import Figures
from fairx_allocation.simulation.runs import at_its_best, evaluate

Result = TypeVar("Result")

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


def in_processes(work: Callable[..., Result], calls: Iterable[Sequence[Any]]) -> Iterator[Result]:
    """Yield the results in order, using every core. Ctrl-C reaches this process alone."""
    with Pool(None, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        for result in [pool.apply_async(work, arguments) for arguments in calls]:
            yield result.get()


def paired_interval(ours: ArrayLike, theirs: ArrayLike) -> tuple[float, float]:
    """Return the mean of the differences, and half the width of its 95% interval (Student's t)."""
    differences = np.subtract(ours, theirs)
    if (count := len(differences)) < 2:
        return float(differences.mean()), math.nan
    error = differences.std(ddof=1) / math.sqrt(count)
    return float(differences.mean()), float(stdtrit(count - 1, 0.975) * error)
