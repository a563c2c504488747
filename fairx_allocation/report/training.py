"""The tables and charts that training leaves beside its weights."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fairx_allocation.explain.importance import Importance
from fairx_allocation.learning.trainer import Progress
from fairx_allocation.model.writing import write_csv
from fairx_allocation.report import charts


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


def save_importance(measured: Importance, threshold: float, stem: Path) -> Path:
    groups: dict[str, dict[str, float]] = {}
    for name, value in sorted(measured.features.items(), key=lambda item: -item[1]):
        setting, _, own = name.rpartition(".")
        title = f"inputs: {setting.replace('_', ' ') or 'without parking'}"
        groups.setdefault(title, {})[own] = value
    slots = {f"neighbour {slot}": value for slot, value in enumerate(measured.slots, start=1)}
    panels = dict(sorted(groups.items(), reverse=True)) | {"neighbour slots": slots}
    charts.importance(chart := Path(f"{stem}.png"), panels, threshold)
    write_csv(Path(f"{stem}.csv"), ("input", "importance"), (measured.features | slots).items())
    return chart
