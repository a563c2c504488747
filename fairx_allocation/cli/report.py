"""`fairx report`."""

from argparse import Namespace

from fairx_allocation.report.page import write_run_page
from fairx_allocation.simulation.folder import scenario_of


def report(options: Namespace) -> int:
    print(f"Open {write_run_page(options.run, scenario_of(options.run))}")
    return 0
