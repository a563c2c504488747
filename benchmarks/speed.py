"""Times each interface on small and large inputs, beside its baseline.

python benchmarks/speed.py [decision] [simulate] [page] [live] [swarm]   # default all
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml

from fairx_allocation.policy import compiler

from decisions import measure
from table import head, row

FAIRX = (sys.executable, "-c", "from fairx_allocation.cli.main import main; exit(main())")


def site(folder, robots, tasks=0):
    """Write an open floor with 900 square metres a robot, and deliveries at a load of about 0.7."""
    rng, side = np.random.default_rng(robots), 30 * robots**0.5
    rows = rng.uniform((0, 0, 0.8), (side, side, 1.6), (robots, 3)).round(2).tolist()
    fleet = [{"name": f"r{n}", "x": x, "y": y, "speed": v} for n, (x, y, v) in enumerate(rows)]
    rate = 0.7 * robots / (0.43 * side + 40)
    demand = {"count": tasks, "rate": rate, "area": [0, 0, side, side], "duration": [5, 25]}
    (path := folder / f"{robots}_{tasks}" / "site.yaml").parent.mkdir()
    path.write_text(yaml.safe_dump({"robots": fleet} | ({"demand": demand} if tasks else {})))
    return path


def decision(_folder):
    compiler.load()
    for size, clustered in ((20, False), (1000, False), (1000, True), (3000, False), (3000, True)):
        found = measure(size, size, clustered, exact=size <= 1000)
        title = f"decision, {size} x {size}, {'clustered' if clustered else 'uniform'}"
        loss = f", score {-found['loss']:+.2%}" if size == 1000 else ""
        ours = f"{1000 * found['ours']:.3g} ms{loss}; whole step {1000 * found['step']:.0f} ms"
        row(
            title,
            ours,
            f"{1000 * found['scipy']:.4g} ms",
            f"{found['scipy'] / found['ours']:.2g}x faster",
        )


def simulate(folder):
    def run(robots, tasks):
        path, began = site(folder, robots, tasks), time.perf_counter()
        command = [*FAIRX, "simulate", path, "--out", path.parent / "run"]
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        memory = os.wait4(child.pid, 0)[2].ru_maxrss / 1000
        figures = json.loads((path.parent / "run/summary.json").read_text())
        assert figures["done"] == tasks
        return time.perf_counter() - began, memory, figures["makespan"]

    seconds, _, simulated = run(20, 1000)
    row(
        "`fairx simulate`, 20 robots",
        f"{seconds:.1f} s",
        f"{simulated:.0f} s",
        f"{simulated / seconds:.0f}x faster",
    )
    small, large = run(100, 1000), run(1000, 10_000)
    cells = (f"{one[0]:.1f} s, {one[1]:.0f} MB" for one in (large, small))
    ratios = f"{large[0] / small[0]:.1f}x, {large[1] / small[1]:.1f}x"
    row("1,000 robots and 10,000 tasks, against 100 and 1,000", *cells, ratios)


def page(folder):
    from playwright.sync_api import sync_playwright  # requirements/page.txt, and Chromium

    run = (path := site(folder, 100, 10_000)).parent / "run"
    subprocess.run([*FAIRX, "simulate", path, "--out", run], stdout=subprocess.DEVNULL, check=True)
    began = time.perf_counter()
    subprocess.run([*FAIRX, "report", run], stdout=subprocess.DEVNULL, check=True)
    written, opened = time.perf_counter() - began, []
    with sync_playwright() as playwright:
        for _ in range(5):
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            tab, began = browser.new_page(), time.perf_counter()
            tab.goto((run / "report.html").as_uri())
            tab.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            opened.append(time.perf_counter() - began)
            assert "10,000" in tab.inner_text("#tiles")
            browser.close()
    size = (run / "report.html").stat().st_size / 1e6
    took = f"written in {written:.1f} s; {size:.0f} MB; drawn in {np.median(opened):.2f} s"
    row("the page of 100 robots and 10,000 tasks", f"{took}, at most {max(opened):.2f} s", "", "")


def live(folder):
    from speed_live import cold_start, small_fleet

    small_fleet(scenario := site(folder, 20))
    cold_start(scenario)


def swarm(folder):
    from speed_live import large_fleet

    large_fleet(site(folder, 200, 2000))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (simulate, page, live, swarm, decision)}
    head("what", "ours", "baseline", "ratio")
    with tempfile.TemporaryDirectory(dir=".", prefix=".speed-") as scratch:  # on a real disk
        for name in sys.argv[1:] or parts:
            parts[name](Path(scratch).resolve())
