"""`fairx simulate`."""

import sys
from argparse import Namespace

from fairx_allocation.cli.tables import print_figures, print_unfinished
from fairx_allocation.model.scenario import load_scenario
from fairx_allocation.policy import compiler
from fairx_allocation.report.page import write_run_page
from fairx_allocation.simulation import runs
from fairx_allocation.simulation.folder import prepare_folder


def simulate(options: Namespace) -> int:
    scenario = load_scenario(options.scenario, options.seed)
    prepare_folder(options.out, scenario, options.policy, options.seed)
    if not compiler.available():
        print(f"fairx: {compiler.MISSING}", file=sys.stderr)
    policy = runs.at_its_best(scenario, options.policy)
    figures, records = runs.simulate(scenario, policy, options.out)
    print_unfinished(records)
    print_figures({options.policy: figures})
    print(f"Results are in {options.out}; open {write_run_page(options.out, scenario)}")
    return 0
