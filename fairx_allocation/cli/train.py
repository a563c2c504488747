"""`fairx train`."""

import os
import time
from argparse import Namespace
from dataclasses import asdict, fields

from fairx_allocation.learning.evolution import Training, evolve
from fairx_allocation.model.checks import InputError


def train(options: Namespace) -> int:
    given = {field.name: getattr(options, field.name) for field in fields(Training)}
    training = Training(**{key: value for key, value in given.items() if value is not None})
    if options.out.is_dir():
        raise InputError(f"{options.out}: is a folder; --out names the weights file")
    options.out.parent.mkdir(parents=True, exist_ok=True)
    print("Measuring the formula on held-out worlds...", flush=True)
    began, best = time.monotonic(), None
    for generation, cost, gain, network in evolve(training, options.workers or os.cpu_count() or 1):
        line = f"generation {generation}/{training.generations}  {time.monotonic() - began:5.0f} s"
        line += f"  cost {cost:.3f}"
        if gain is not None:
            line += f"  held-out gain over the formula {gain:+.3f}"
            if best is None or gain > best:
                best = gain
                network.save(
                    options.out, asdict(training) | {"generation": generation, "gain": gain}
                )
                line += "  saved"
        print(line, flush=True)
    print(f"The best weights are in {options.out}; run them with --policy {options.out}")
    return 0
