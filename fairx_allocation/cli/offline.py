"""`fairx simulate` and `fairx compare`."""

from argparse import Namespace
from statistics import fmean

from fairx_allocation.cli.tables import COLUMNS, print_figures, print_unfinished
from fairx_allocation.model.checks import check_number
from fairx_allocation.model.scenario import load_scenario
from fairx_allocation.policy.catalog import POLICIES, make_policy
from fairx_allocation.simulation import runs


def simulate(options: Namespace) -> int:
    scenario = load_scenario(options.scenario, options.seed)
    runs.prepare_folder(options.out, scenario, options.policy, options.seed)
    policy = runs.at_its_best(scenario, options.policy)
    figures, records = runs.simulate(scenario, policy, options.out)
    print_unfinished(records)
    print_figures({options.policy: figures})
    print(f"Results are in {options.out}")
    return 0


def compare(options: Namespace) -> int:
    check_number("seeds", options.seeds, 1, 10_000)
    names = options.policy or list(POLICIES)
    for name in names:  # every mistake shows before the first long run
        make_policy(name)
    for path in options.scenarios:
        load_scenario(path)
    if options.out:
        options.out.mkdir(parents=True, exist_ok=True)
    rows = []
    for path in options.scenarios:
        draws = [load_scenario(path, seed) for seed in range(options.seeds)]
        if len({draw.tasks for draw in draws}) == 1:
            draws = draws[:1]  # listed tasks are the same under every seed
        print(f"\n{path}" + (f", mean of {len(draws)} seeds" if draws[1:] else ""), flush=True)
        means = {}
        for name in names:
            results = [runs.evaluate(draw, runs.at_its_best(draw, name)) for draw in draws]
            shared = [key for key in COLUMNS if all(key in result for result in results)]
            means[name] = {key: fmean(result[key] for result in results) for key in shared}
            for seed, result in enumerate(results):
                rows.append((str(path), name, seed, *map(result.get, COLUMNS)))
        print_figures(means)
    if options.out:
        runs.write_csv(options.out / "compare.csv", ("scenario", "policy", "seed", *COLUMNS), rows)
    return 0
