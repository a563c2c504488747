"""`fairx train` and `fairx importance`."""

import time
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from fairx_allocation.cli.tables import print_table
from fairx_allocation.learning import selection, site
from fairx_allocation.learning.checkpoint import resumable
from fairx_allocation.learning.curriculum import GENERAL, Curriculum
from fairx_allocation.learning.qnetwork import trainable_network
from fairx_allocation.learning.settings import FINE_TUNING, Selection, Training, overridden
from fairx_allocation.learning.trainer import Trainer
from fairx_allocation.model.checks import InputError
from fairx_allocation.policy.network import Network
from fairx_allocation.report.training import save_curve, save_importance

NEIGHBOR_BYTES = 32  # of one `RobotFeatures` in a report, with a name of 8 to 11 letters
HEADER = "step  stage       time     gain   wait  distance   Jain      E"


def train(options: Namespace) -> int:
    if options.scenario:
        return fine_tune(options)
    training = overridden(Training(), vars(options))
    choosing = overridden(Selection(), vars(options))
    start = trainable_network(options.policy) if options.policy else None
    curriculum, out = Curriculum.of(training, options.workers), prepared(options)
    trainer = Trainer(training, curriculum, start)
    run(trainer, out.with_suffix(""), options.resume)
    trainer.best.save(out, trainer.about_best)
    # From the last weights, not the kept ones: dropping inputs is what brings E up to epsilon.
    if options.selection:
        select(trainer.last, training, choosing, None, options, asdict(training))
    print(f"The weights are in {out}; run them with --policy {out}")
    return 0


def fine_tune(options: Namespace) -> int:
    start, demand = trainable_network(options.policy or "fairx"), site.Demand(options.scenario)
    training = overridden(replace(FINE_TUNING, neighbors=start.slots), vars(options))
    draws, out = training.held_out, prepared(options)
    trainer = Trainer(training, Curriculum.of(training, options.workers, demand.draws), start)
    run(trainer, out.with_suffix(""), options.resume)
    print(f"Comparing it with where it began, on {draws} held-out draws of the site...", flush=True)
    verdict = site.judge(demand, [start, trainer.best], draws, options.workers)
    print(f"Gain {verdict.gain:+.3f} ± {verdict.error:.3f} (95%); 0.01 is about 1% of waiting.")
    if verdict.better:
        about = {"site": options.scenario.name, "site_gain": verdict.gain}
        trainer.best.save(out, trainer.about_best | about)
        print(f"The weights are in {out}; run them with --policy {out}")
    else:
        print(f"That is not clearly better, so {out} was not written. Keep your present policy.")
    return 0


def importance(options: Namespace) -> int:
    training = overridden(Training(), vars(options))
    choosing = overridden(Selection(), vars(options))
    network = trainable_network(options.policy)
    demand = site.Demand(options.scenario) if options.scenario else None
    out = prepared(options)
    if select(network, training, choosing, demand, options, {}):
        print(f"The smaller policy is in {out}; run it with --policy {out}")
    return 0


def select(
    network: Network,
    training: Training,
    choosing: Selection,
    demand: site.Demand | None,
    options: Namespace,
    about: dict[str, object],
) -> bool:
    """Return whether a smaller policy was accepted, and so written."""
    curriculum = Curriculum.of(training, options.workers, demand.draws if demand else GENERAL)
    stem = options.out.with_suffix("")
    print("Recording decisions, and masking each input and each neighbour slot...", flush=True)
    scenarios = [demand.scenario] if demand else selection.recorded_scenarios(curriculum)
    kept = Path(f"{stem}.importance.checkpoint")
    measured = selection.measure_once(network, scenarios, curriculum, kept)
    chart = save_importance(measured, choosing.threshold, Path(f"{stem}.importance"))
    print(f"The chart is in {chart}")

    trimmed = selection.without_the_unimportant(network, measured, choosing.threshold)
    print(f"Retraining on {len(trimmed.features)} inputs and {trimmed.slots} neighbours.")
    trainer = selection.retrainer(trimmed, choosing.retraining, training, curriculum)
    run(trainer, Path(f"{stem}.smaller"), options.resume)

    both = (network, trainer.best)
    before, after = costs = [selection.fresh_cost(one, curriculum) for one in both]
    print_savings(both, costs)
    if (loss := after - before) > choosing.tolerance:
        print(f"Refused: it loses {loss:.3f}, more than --tolerance. Try a lower --threshold.")
        return False
    if demand:
        verdict = site.judge(demand, both, training.held_out, options.workers)
        print(f"On the site itself it gains {verdict.gain:+.3f} ± {verdict.error:.3f} (95%).")
        if verdict.gain + verdict.error < -choosing.tolerance:
            print("Refused: that is clearly more loss than --tolerance.")
            return False
    figures = {"loss": loss, "gain": trainer.about_best["gain"], "of": len(network.features)}
    trainer.best.save(options.out, about | {"selection": asdict(choosing) | figures})
    return True


def print_savings(both: Sequence[Network], costs: Sequence[float]) -> None:
    rows = [
        ["", "before", "after"],
        ["inputs", *(str(len(one.features)) for one in both)],
        ["microseconds for 1,000 options", *(f"{selection.microseconds(one):.0f}" for one in both)],
        ["neighbour slots", *(str(one.slots) for one in both)],
        ["their bytes in a report, at most", *(str(one.slots * NEIGHBOR_BYTES) for one in both)],
        ["cost", *(f"{cost:.3f}" for cost in costs)],
    ]
    print_table(rows, numbers=True)


def run(trainer: Trainer, stem: Path, resume: bool) -> None:
    """Train with progress, curves and checkpoints."""
    print("Compiling, and measuring the formula on held-out worlds...", flush=True)
    print(HEADER)
    began = time.monotonic()
    for now in resumable(trainer, Path(f"{stem}.checkpoint"), resume):
        clock = f"{now.step:4}  {now.stage:9} {time.monotonic() - began:5.0f} s"
        figures = f"{now.gain:+.3f}  {now.wait:.3f}     {now.distance:.3f}"
        figures += f"  {now.jain:.3f}  {now.explainability:.3f}"
        print(f"{clock}  {figures}" + ("  kept" if now.kept else ""), flush=True)
        save_curve(trainer.curve, stem)


def prepared(options: Namespace) -> Path:
    out: Path = options.out
    if out.is_dir():
        raise InputError(f"{out}: is a folder; --out names the weights file")
    out.parent.mkdir(parents=True, exist_ok=True)
    if not options.resume:  # or resuming this run would come upon an earlier run's selection
        for stage in ("importance", "smaller"):
            out.with_suffix(f".{stage}.checkpoint").unlink(missing_ok=True)
    return out
