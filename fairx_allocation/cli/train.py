"""`fairx train` and `fairx importance`."""

import os
import time
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from fairx_allocation.cli.tables import print_table
from fairx_allocation.explain.importance import Importance
from fairx_allocation.learning import selection, site
from fairx_allocation.learning.checkpoint import resumable
from fairx_allocation.learning.costs import actor_of
from fairx_allocation.learning.curriculum import GENERAL, Curriculum
from fairx_allocation.learning.qnetwork import check_trainable
from fairx_allocation.learning.settings import FINE_TUNING, Selection, Training
from fairx_allocation.learning.trainer import Progress, Trainer
from fairx_allocation.model.checks import InputError, Settings, located
from fairx_allocation.model.scenario import Scenario
from fairx_allocation.policy.catalog import make_policy, network_of
from fairx_allocation.policy.network import Network
from fairx_allocation.policy.observation import FEATURES
from fairx_allocation.report import charts
from fairx_allocation.simulation.folder import write_csv

S = TypeVar("S", bound=Settings)

NEIGHBOR_BYTES = 32  # of one `RobotFeatures` in a report, with a name of 8 to 11 letters
HEADER = "step  stage       time     gain   wait  distance   Jain      E"


def train(options: Namespace) -> int:
    if options.scenario:
        return fine_tune(options)
    training, choosing, out = (
        given(Training(), options),
        given(Selection(), options),
        prepared(options.out),
    )
    start = learned(options.policy) if options.policy else None
    curriculum = curriculum_of(training, options)
    features = start.features if start else FEATURES
    trainer, about = run(training, curriculum, start, features, out.with_suffix(""), options.resume)
    trainer.best.save(out, about)
    if options.selection:
        # From the last weights, not the kept ones: dropping inputs is what brings E up to epsilon.
        scenarios = selection.recorded_scenarios(curriculum)
        if smaller := select(trainer.last, scenarios, training, choosing, curriculum, options):
            smaller[0].save(out, asdict(training) | {"selection": smaller[1]})
    print(f"The weights are in {out}; run them with --policy {out}")
    return 0


def fine_tune(options: Namespace) -> int:
    start, out, demand = (
        learned(options.policy or "fairx"),
        prepared(options.out),
        site.Demand(options.scenario),
    )
    training = given(replace(FINE_TUNING, neighbors=start.slots), options)
    curriculum = curriculum_of(training, options, demand)
    trainer, about = run(
        training, curriculum, start, start.features, out.with_suffix(""), options.resume
    )
    print(
        f"Comparing it with where it began, on {training.held_out} held-out draws of the site...",
        flush=True,
    )
    verdict = site.judge(demand, [start, trainer.best], training.held_out)
    print(f"Gain {verdict.gain:+.3f} ± {verdict.error:.3f} (95%); 0.01 is about 1% of waiting.")
    if verdict.better:
        trainer.best.save(out, about | {"site": options.scenario.name, "site_gain": verdict.gain})
        print(f"The weights are in {out}; run them with --policy {out}")
    else:
        print(f"That is not clearly better, so {out} was not written. Keep your present policy.")
    return 0


def importance(options: Namespace) -> int:
    network, out = learned(options.policy), prepared(options.out)
    training, choosing = given(Training(), options), given(Selection(), options)
    demand = site.Demand(options.scenario) if options.scenario else None
    curriculum = curriculum_of(training, options, demand)
    scenarios = [demand.scenario] if demand else selection.recorded_scenarios(curriculum)
    if smaller := select(network, scenarios, training, choosing, curriculum, options):
        smaller[0].save(out, {"selection": smaller[1]})
        print(f"The smaller policy is in {out}; run it with --policy {out}")
    return 0


def select(
    network: Network,
    scenarios: Sequence[Scenario],
    training: Training,
    choosing: Selection,
    curriculum: Curriculum,
    options: Namespace,
) -> tuple[Network, dict[str, object]] | None:
    """Return the smaller policy and how it was made, if it is accepted."""
    print("Recording decisions, and masking each input and each neighbour slot...", flush=True)
    measured, stem = selection.record_and_mask(network, scenarios), options.out.with_suffix("")
    save_importance(measured, choosing.threshold, Path(f"{stem}.importance"))
    trimmed = selection.without_the_unimportant(network, measured, choosing.threshold)
    if not trimmed.features:
        raise InputError("no input has changed any decision, so there is nothing to select from")
    print(f"Retraining on {len(trimmed.features)} inputs and {trimmed.slots} neighbours.")
    again = replace(
        training,
        rounds=0,
        generations=choosing.retraining,
        neighbors=trimmed.slots,
        seed=training.seed + 1,
    )
    fresh = replace(curriculum, seed=again.seed)
    trainer, about = run(
        again, fresh, trimmed, trimmed.features, Path(f"{stem}.smaller"), options.resume
    )
    # On worlds that have chosen neither policy:
    smaller, jury = trainer.best, replace(curriculum, seed=training.seed + 2)
    full_cost, own_cost = (
        jury.mean_cost(jury.validate(actor_of(one))) for one in (network, smaller)
    )
    sizes = [selection.size_of(one) for one in (network, smaller)]
    print_table(
        [
            ["", "before", "after"],
            ["inputs", *(str(size.inputs) for size in sizes)],
            ["microseconds for 1,000 options", *(f"{size.microseconds:.0f}" for size in sizes)],
            ["neighbour slots", *(str(size.slots) for size in sizes)],
            [
                "their bytes in a report, at most",
                *(str(size.slots * NEIGHBOR_BYTES) for size in sizes),
            ],
            ["cost", f"{full_cost:.3f}", f"{own_cost:.3f}"],
        ],
        numbers=True,
    )
    if (loss := own_cost - full_cost) > choosing.tolerance:
        print(f"Refused: it loses {loss:.3f}, more than --tolerance. Try a lower --threshold.")
        return None
    if options.scenario:
        verdict = site.judge(site.Demand(options.scenario), [network, smaller], training.held_out)
        print(f"On the site itself it gains {verdict.gain:+.3f} ± {verdict.error:.3f} (95%).")
        if verdict.gain + verdict.error < -choosing.tolerance:
            print("Refused: that is clearly more loss than --tolerance.")
            return None
    return smaller, asdict(choosing) | {
        "loss": loss,
        "gain": about["gain"],
        "of": len(network.features),
    }


def save_importance(measured: Importance, threshold: float, stem: Path) -> None:
    groups: dict[str, dict[str, float]] = {}
    for name, value in sorted(measured.features.items(), key=lambda item: -item[1]):
        setting, _, own = name.rpartition(".")
        groups.setdefault(f"inputs: {setting.replace('_', ' ') or 'without parking'}", {})[own] = (
            value
        )
    slots = {f"neighbour {slot}": value for slot, value in enumerate(measured.slots, start=1)}
    charts.importance(
        Path(f"{stem}.png"),
        dict(sorted(groups.items(), reverse=True)) | {"neighbour slots": slots},
        threshold,
    )
    write_csv(Path(f"{stem}.csv"), ("input", "importance"), (measured.features | slots).items())
    print(f"The chart is in {stem}.png")


def run(
    training: Training,
    curriculum: Curriculum,
    start: Network | None,
    features: Sequence[str],
    stem: Path,
    resume: bool,
) -> tuple[Trainer, dict[str, object]]:
    """Train with progress, curves and checkpoints; also return how the best network was made."""
    print("Compiling, and measuring the formula on held-out worlds...", flush=True)
    trainer, began, curve = Trainer(training, curriculum, start, features), time.monotonic(), []
    print(HEADER)
    for now in resumable(trainer, Path(f"{stem}.checkpoint"), resume):
        curve.append(now)
        clock = f"{now.step:4}  {now.stage:9} {time.monotonic() - began:5.0f} s"
        figures = "{:+.3f}  {:.3f}     {:.3f}  {:.3f}  {:.3f}".format(*now[2:-1])
        print(f"{clock}  {figures}" + "  kept" * now.kept, flush=True)
        save_curve(curve, stem)
    best = [now for now in curve if now.kept][-1]
    return trainer, asdict(training) | {"step": best.step, "gain": best.gain}


def save_curve(curve: Sequence[Progress], stem: Path) -> None:
    write_csv(Path(f"{stem}.curve.csv"), Progress._fields, curve)

    def lines(*names: str) -> dict[str, np.ndarray]:
        return {name: np.array([[getattr(now, name) for now in curve]]) for name in names}

    quantities = {
        "gain over the formula": lines("gain"),
        "as a ratio to the formula's": lines("wait", "distance"),
        "constraints": lines("jain", "explainability"),
    }
    charts.curves(Path(f"{stem}.curve.png"), [now.step for now in curve], "step", quantities)


def given(defaults: S, options: Namespace) -> S:
    values = {field.name: getattr(options, field.name, None) for field in fields(defaults)}
    return replace(defaults, **{name: value for name, value in values.items() if value is not None})


def curriculum_of(
    training: Training, options: Namespace, demand: site.Demand | None = None
) -> Curriculum:
    draws, workers = demand.draws if demand else GENERAL, options.workers or os.cpu_count() or 1
    return Curriculum(draws, training.seed, workers, training.validation, training.fairness)


def learned(policy: str) -> Network:
    if (network := network_of(make_policy(policy))) is None:
        raise InputError(f"the policy {policy!r} has no network: give `fairx` or a weights file")
    with located(policy):
        check_trainable(network)
    return network


def prepared(out: Path) -> Path:
    if out.is_dir():
        raise InputError(f"{out}: is a folder; --out names the weights file")
    out.parent.mkdir(parents=True, exist_ok=True)
    return out
