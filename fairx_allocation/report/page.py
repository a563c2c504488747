"""Pages that need no other file and no network."""

import base64
import hashlib
import html
import json
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from fairx_allocation.model.scenario import Scenario
from fairx_allocation.policy.observation import FEATURES, topic
from fairx_allocation.report.run import story_of
from fairx_allocation.report.story import Story
from fairx_allocation.simulation.comparison import Point, means
from fairx_allocation.simulation.figures import Figures
from fairx_allocation.simulation.folder import REPORT, check_replaceable

SCRIPTS = {
    "fleet": ("dom", "plot", "story", "floor", "charts", "panels", "why", "fleet"),
    "compare": ("dom", "plot", "compare"),
}
COMPARED = ("mean_wait", "jain", "distance")


def write_run_page(folder: Path, scenario: Scenario) -> Path:
    return write_page(folder, fleet_page(story_of(folder, scenario)))


def comparison_section(
    scenario: Path,
    runs: Mapping[str, Sequence[Figures]],
    curves: Mapping[str, Sequence[Point]],
    rows: Sequence[Sequence[str]],
) -> dict[str, Any]:
    policies = [
        {"name": name, "means": means(own, COMPARED), "points": curves[name]}
        for name, own in runs.items()
    ]
    seeds = max(map(len, runs.values()))
    return {"name": str(scenario), "seeds": seeds, "rows": rows, "policies": policies}


def write_comparison_page(folder: Path, sections: Sequence[dict[str, Any]]) -> Path:
    document = {"title": "Policies side by side", "scenarios": sections}
    return write_page(folder, render("compare", document))


def write_page(folder: Path, page: str) -> Path:
    check_replaceable(path := folder / REPORT)
    path.write_text(page, encoding="utf-8")
    return path


def fleet_page(story: Story) -> str:
    return render("fleet", story.document() | {"topics": {name: topic(name) for name in FEATURES}})


def render(kind: str, document: dict[str, Any]) -> str:
    """Users' text reaches the page only as JSON, and the one script that may run is ours."""
    script = "\n".join(source(f"{name}.js") for name in SCRIPTS[kind])
    return Template(source("page.html")).substitute(
        title=html.escape(document["title"]),
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=source("page.css"),
        body=source(f"{kind}.html"),
        data=as_json(document).replace("<", r"\u003c"),
        script=script,
    )


def as_json(document: dict[str, Any]) -> str:
    return json.dumps(document, separators=(",", ":"), allow_nan=False)


def source(name: str) -> str:
    return (files(__package__) / "web" / name).read_text(encoding="utf-8")
