"""The charts that commands write beside their results."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from fairx_allocation.model.floor import Array
from fairx_allocation.simulation.comparison import Point

DOTS_PER_INCH = 110
KEPT, DROPPED = "tab:blue", "0.75"


def panels(count: int, height: float = 3.6, width: float = 4.4) -> tuple[Figure, list[Any]]:
    columns = min(count, 3)
    rows = -(-count // columns)
    figure = Figure((max(width * columns, 6), height * rows), DOTS_PER_INCH, layout="constrained")
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for one in axes:
        one.spines[["top", "right"]].set_visible(False)
    return figure, axes


def plain(text: str) -> str:
    """Keep a user's name from being read as mathematics, or as a label to hide."""
    return " " * text.startswith("_") + text.replace("$", r"\$")


def wait_against_fairness(
    path: Path, scenarios: Mapping[str, Mapping[str, Sequence[Point]]]
) -> None:
    figure, axes = panels(len(scenarios), 4.2, 5.0)
    for one, (title, policies) in zip(axes, scenarios.items(), strict=True):
        for index, (name, points) in enumerate(policies.items()):
            _, fairness, waits = zip(*points, strict=True)
            one.plot(
                fairness,
                waits,
                "osD^vP"[index % 6] + "-",
                label=plain(name),
                markersize=5,
                alpha=0.85,
            )
            for threshold, *at in points if len(points) > 1 else ():
                offset = (0, 7 if index % 2 else -12)
                one.annotate(
                    f"{threshold:g}",
                    at,
                    offset,
                    textcoords="offset points",
                    ha="center",
                    size=7,
                    color=f"C{index}",
                )
        one.set(xlabel="Jain index reached (labels: threshold)", ylabel="mean wait (s)", ylim=0)
        one.set_title(plain(title), size=10)
        one.legend(fontsize=8, frameon=False)
    figure.savefig(path)


def curves(
    path: Path,
    steps: Sequence[float],
    label: str,
    quantities: Mapping[str, Mapping[str, Array]],
    marks: Mapping[str, Mapping[str, float]] | None = None,
) -> None:
    """Each line is [runs, steps]: their mean, and a band for the middle 80%. Marks are dashed."""
    figure, axes = panels(len(quantities))
    for one, (quantity, lines) in zip(axes, quantities.items(), strict=True):
        colours = {name: f"C{index}" for index, name in enumerate(lines)}
        for name, runs in lines.items():
            one.plot(
                steps,
                runs.mean(axis=0),
                color=colours[name],
                label=name,
                marker="o" * (len(steps) < 30),
                markersize=3,
            )
            one.fill_between(
                steps,
                *np.percentile(runs, [10, 90], axis=0),
                color=colours[name],
                alpha=0.2,
                linewidth=0,
            )
        for name, level in (marks or {}).get(quantity, {}).items():
            title = f"{name}, published" if name in colours else name
            one.axhline(
                level, color=colours.get(name, "0.4"), linestyle="--", linewidth=1, label=title
            )
        one.set(xlabel=label, title=quantity)
        if len(one.get_legend_handles_labels()[1]) > 1:
            one.legend(
                fontsize=8, frameon=False, ncols=2, loc="upper center", bbox_to_anchor=(0.5, -0.17)
            )
    figure.savefig(path)


def importance(path: Path, groups: Mapping[str, Mapping[str, float]], threshold: float) -> None:
    figure, axes = panels(len(groups), 0.2 * max(map(len, groups.values())) + 1)
    for one, (title, values) in zip(axes, groups.items(), strict=True):
        colours = [KEPT if value >= threshold else DROPPED for value in values.values()]
        one.barh(list(values), list(values.values()), color=colours)
        one.axvline(threshold, color="0.3", linestyle="--", linewidth=1)
        one.set(title=title, xlim=(0, 1), xlabel="change of output when masked")
        one.invert_yaxis()
        one.tick_params(labelsize=8)
    figure.savefig(path)
