"""`fairx paper`: the experiments of the two papers that the method follows."""

from argparse import Namespace
from dataclasses import replace

import numpy as np

from fairx_allocation.cli.tables import print_table
from fairx_allocation.learning import mahmood as tabular
from fairx_allocation.learning.settings import Selection, overridden
from fairx_allocation.model.checks import check_number
from fairx_allocation.model.writing import write_csv
from fairx_allocation.report import charts
from fairx_allocation.simulation.comparison import in_processes, paired_interval

COUNTS = (0, 1, 2, 3, 5, 8)  # of neighbours
TITLES = ("Fairness (Jain)", "Explainability", "Average reward")


def paper(options: Namespace) -> int:
    seeds = (
        {"mahmood": 50, "ryabtsev": 3}[options.paper] if options.seeds is None else options.seeds
    )
    check_number("seeds", seeds, 2, 10_000)
    options.out.mkdir(parents=True, exist_ok=True)
    (mahmood if options.paper == "mahmood" else ryabtsev)(options, seeds)
    print(f"The charts and figures are in {options.out}")
    return 0


def mahmood(options: Namespace, seeds: int) -> None:
    runs = {}
    for method in tabular.METHODS:
        calls = [(method, seed) for seed in range(seeds)]
        runs[method] = np.array(list(in_processes(tabular.learn, calls, options.workers)))
    rows = [["method", "fairness", "explainability", "reward"]]
    for method, curves in runs.items():
        means = curves.mean(axis=1).T
        rows.append(
            [method, *(f"{one.mean():.3f} ({one.min():.2f}-{one.max():.2f})" for one in means)]
        )
        if published := tabular.PUBLISHED.get(method):
            rows.append(["  published", *(f"{value:.3f}" for value in published)])
    print(f"Means over {tabular.ITERATIONS} iterations and {seeds} seeds, with the seeds' range:")
    print_table(rows)
    figures = (
        (method, seed, *run.mean(axis=0))
        for method in runs
        for seed, run in enumerate(runs[method])
    )
    write_csv(options.out / "mahmood.csv", ("method", "seed", *tabular.Figures._fields), figures)
    charts.curves(
        options.out / "mahmood.png",
        range(1, tabular.ITERATIONS + 1),
        "iteration",
        {
            title: {name: runs[name][..., index] for name in tabular.PUBLISHED}
            for index, title in enumerate(TITLES)
        },
        {
            title: {name: one[index] for name, one in tabular.PUBLISHED.items()}
            for index, title in enumerate(TITLES)
        },
    )


def ryabtsev(options: Namespace, seeds: int) -> None:
    # Only this experiment needs torch.
    from fairx_allocation.learning import selection
    from fairx_allocation.learning.curriculum import Curriculum
    from fairx_allocation.learning.qnetwork import trainable_network
    from fairx_allocation.learning.ryabtsev import RETRAINING, retrained
    from fairx_allocation.report.training import save_importance

    print("The method of Ryabtsev et al. on our environment: they do not describe theirs.")
    network, training = trainable_network(options.policy), overridden(RETRAINING, vars(options))
    curriculum = Curriculum.of(training, options.workers)
    widened = replace(network, slots=max(COUNTS))
    measured = selection.record_and_mask(widened, selection.recorded_scenarios(curriculum))
    save_importance(measured, Selection.threshold, options.out / "ryabtsev_importance")
    waits = np.empty((seeds, len(COUNTS)))
    for seed in range(seeds):
        for index, count in enumerate(COUNTS):
            waits[seed, index] = retrained(network, count, seed, training, curriculum)
            print(
                f"seed {seed}, {count} neighbours: {waits[seed, index]:.3f} of the formula's wait",
                flush=True,
            )
    rows = [["neighbours", "wait over the formula's", "against none (95%)"]]
    for count, own in zip(COUNTS, waits.T, strict=True):
        difference = "{:+.3f} ± {:.3f}".format(*paired_interval(own, waits[:, 0]))
        rows.append([str(count), f"{own.mean():.3f}", difference if count else ""])
    print_table(rows, numbers=True)
    figures = (
        (seed, count, wait)
        for seed, own in enumerate(waits.tolist())
        for count, wait in zip(COUNTS, own, strict=True)
    )
    write_csv(options.out / "ryabtsev.csv", ("seed", "neighbors", "wait"), figures)
    title = "Their check on our environment: wait over the formula's"
    charts.curves(
        options.out / "ryabtsev.png",
        COUNTS,
        "neighbours heard, in retraining and test",
        {title: {"wait": waits}},
    )
