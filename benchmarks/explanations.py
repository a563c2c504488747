"""Whether decisions rest on the reasons given: neutralise reasons, and match again.

python benchmarks/explanations.py [WORLDS] [CHART] [POLICY]

Only contested decisions count. Where no other robot could be had, the one reason is `served`, and
neutralising it would overturn every time.
"""

import sys
from pathlib import Path

import numpy as np

from fairx_allocation.explain import margin
from fairx_allocation.explain.clarity import Clarity, Tally
from fairx_allocation.explain.explanation import explain
from fairx_allocation.learning.families import FAMILIES, MEASUREMENT, standard_world
from fairx_allocation.learning.world import as_scenario
from fairx_allocation.policy.catalog import make_policy
from fairx_allocation.policy.matching import best_pairs
from fairx_allocation.policy.scored import LEARNED
from fairx_allocation.report import charts
from fairx_allocation.simulation.comparison import in_processes
from fairx_allocation.simulation.events import Simulator

from table import head, row

DELETED, EVERY = 5, 3
ORDERS = ("our reasons", "occlusion", "random")


def neutralised(scores, network, names):
    """Return the total scores with those terms and inputs at zero, for every robot and task."""
    parts = {name: term for name, term in scores.terms.items() if name not in names}
    kept = [f"{LEARNED}.{feature}" not in names for feature in network.features]
    parts[LEARNED] = scores.unit * network.value(scores.inputs * kept)
    return np.where(np.isfinite(scores.total), sum(parts.values()), -np.inf)


def deletion_curves(choice, reasons, network, rng):
    """Return [orders, deleted]: whether the decision is overturned."""
    decision, pair = choice.review.decision, (choice.row, choice.column)
    scores, difference = decision.scores, margin.contrast(decision, *pair)
    orders = (
        sorted(reasons, key=lambda name: -reasons[name]),
        sorted(reasons, key=lambda name: difference.gain(neutralised(scores, network, [name]))),
        rng.permutation(list(reasons)).tolist(),
    )
    return [
        [
            pair not in best_pairs(neutralised(scores, network, order[:count]))
            for count in range(DELETED + 1)
        ]
        for order in orders
    ]


def run(family, number, name):
    rng, policy, tally = np.random.default_rng([2, MEASUREMENT, number]), make_policy(name), Tally()
    curves, top_three = [], []

    def observe(_book, step, _now):
        for choice in step.choices:
            why = explain(choice, policy.network)
            tally.add(why.robot, why.clarity)
            if why.reasons and not {"served", "age_limit"} & why.reasons.keys():
                sizes = np.abs(list(why.reasons.values()))
                top_three.append(sizes[:3].sum() / sizes.sum())
                if len(top_three) % EVERY == 0:
                    curves.append(deletion_curves(choice, why.reasons, policy.network, rng))

    Simulator(as_scenario(standard_world(family, rng, 30)), policy, observer=observe).run()
    return np.mean(curves, axis=0), np.mean(top_three), tally.figures()


if __name__ == "__main__":
    worlds, name = int(sys.argv[1]) if sys.argv[1:] else 4, "".join(sys.argv[3:]) or "fairx"
    shares = ("top reason overturns", "a random one", "top three carry")
    head("family", *shares, "mean E", "2^H", "decisiveness", "lowest robot's E")
    everything = []
    for family in FAMILIES:
        curves, top_three, figures = zip(
            *in_processes(run, [(family, n, name) for n in range(worlds)]), strict=True
        )
        everything += curves
        ours, _, random = np.mean(curves, axis=0)[:, 1]
        clarity = [np.mean([one[key] for one in figures]) for key in Clarity._fields]
        clarity.append(min(one["least_explainability"] for one in figures))
        shares = (f"{share:.0%}" for share in (ours, random, np.mean(top_three)))
        row(family, *shares, *(f"{value:.2f}" for value in clarity))
    lines = dict(zip(ORDERS, np.swapaxes(everything, 0, 1), strict=True))
    print({order: runs.mean(axis=0).round(2).tolist() for order, runs in lines.items()})
    if sys.argv[2:]:
        charts.curves(
            Path(sys.argv[2]),
            range(DELETED + 1),
            "reasons neutralised, in that order",
            {"Share of decisions overturned": lines},
        )
