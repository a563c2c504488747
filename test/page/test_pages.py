import json

import numpy as np
import pytest
from playwright.sync_api import expect

from browsing import overflows, pixels, scrub, tiles
from support import DEMO, fairx, write_scenario

MARKUP = "</script><img src=x onerror=alert(1)><!--<b>$title & \"'"


def page_of(folder):
    return (folder / "report.html").as_uri()


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    assert fairx("simulate", DEMO, "--out", folder) == 0
    return folder


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small") / "<b>run"
    robots = [{"name": "__proto__", "x": 0, "y": 0}, {"name": "far", "x": 0, "y": 60}]
    tasks = [
        {"id": "east", "x": 40, "y": 0},
        {"id": MARKUP, "x": 20, "y": 30, "skills": ["<i>fly</i>"]},
    ]
    path = write_scenario(folder.parent, robots=robots, tasks=tasks, places={MARKUP: [5, 5]})
    assert fairx("simulate", path, "--out", folder) == 0
    return folder


def test_it_opens_at_the_figures_of_the_summary_with_every_chart_drawn(visit, demo):
    page, summary = visit(page_of(demo)), json.loads((demo / "summary.json").read_text())
    assert tiles(page) == {
        "Done": "100",
        "Waiting": "0",
        "Stranded": "0",
        "Mean wait": f"{summary['mean_wait']:.1f} s",
        "p95 wait": f"{summary['p95_wait']:.1f} s",
        "Jain index": f"{summary['jain']:.3f}",
    }
    lowest = page.locator("#shares .meter").first.inner_text().split()
    assert lowest == [summary["worst_robot"], f"{summary['worst_share']:.0%}"]
    assert pixels(page, "#jain", "waiting") and pixels(page, "#jain", "working")
    assert pixels(page, "#waits", "assigned", 100) and pixels(page, "#timeline", "working")
    assert page.locator("#importance .meter").count() > 2
    assert pixels(page, "#floor", "hears", 50)
    page.uncheck("#links")
    scrub(page, 600)
    assert not pixels(page, "#floor", "hears", 50) and 0 < int(tiles(page)["Done"]) < 100


def test_a_task_shows_the_sentence_and_the_signed_parts_of_fairx_explain(visit, demo, capsys):
    fairx("explain", "task_54", "--run", demo, "--json")
    why, page = json.loads(capsys.readouterr().out), visit(page_of(demo))
    page.fill("#search", "TASK_54")
    page.press("#search", "Enter")
    assert page.inner_text("#detail .sentence") == why["text"]
    parts = [one["relevance"] for one in why["reasons"][:4]]
    assert min(parts) < 0 < max(parts)
    zero = page.locator("#detail .groove b").first.bounding_box()["x"]
    bars = [bar.bounding_box() for bar in page.locator("#detail .groove i").all()[:4]]
    reach = np.array([2 * (bar["x"] - zero) + bar["width"] for bar in bars])
    assert reach / reach[0] == pytest.approx(np.array(parts) / parts[0], abs=0.03)
    assert (reach[0] > 0) == (parts[0] > 0)


def test_robots_move_when_it_plays_or_is_scrubbed(visit, small):
    page, across = visit(page_of(small)), []
    for seconds in (5, 25):
        scrub(page, seconds)
        across.append(min(x for x, _ in pixels(page, "#floor", "assigned")))
    assert across[1] > across[0] + 50 and tiles(page)["Done"] == "0"
    page.select_option("#speed", "30")
    page.click("#play")
    expect(page.locator("#clock")).to_have_text("0:40")
    expect(page.locator("#play")).to_have_text("Play")
    assert tiles(page)["Done"] == "1"


@pytest.mark.parametrize(
    ("canvas", "tone", "shown"),
    [("#floor", "waiting", "no robot can do it"), ("#timeline", "assigned", "takes east")],
)
def test_a_click_on_a_task_explains_it(visit, small, canvas, tone, shown):
    page = visit(page_of(small))
    page.click("#shares [data-robot=far]")
    x, y = pixels(page, canvas, tone)[5]
    page.locator(canvas).click(position={"x": x, "y": y + 2})
    assert shown in page.inner_text("#detail")


def test_a_waiting_task_stands_out_with_its_reason_and_markup_stays_text(visit, small):
    page = visit(page_of(small))
    page.click("#attention button")
    for part in ("#attention", "#detail"):
        assert MARKUP in page.inner_text(part) and "skill <i>fly</i>" in page.inner_text(part)
    assert tiles(page)["Waiting"] == "1" and page.inner_text("h1") == "<b>run"
    assert page.title().startswith("<b>run") and not page.locator("img").count()


def test_the_gravest_comes_first_and_lateness_and_shifts_show(visit, tmp_path):
    robots = [{"name": "a", "x": 0, "y": 0}, {"name": "night", "x": 5, "y": 5, "on_duty": 900}]
    tasks = [
        {"id": "long", "x": 1, "y": 0, "duration": 50, "deadline": 10, "priority": 1},
        {"id": "queued", "x": 2, "y": 0},
        {"id": "impossible", "x": 3, "y": 0, "release": 5, "skills": "fly"},
    ]
    fairx("simulate", write_scenario(tmp_path, robots=robots, tasks=tasks), "--out", tmp_path)
    page = visit(page_of(tmp_path))
    scrub(page, 20)
    assert page.locator("#attention b").all_inner_texts() == ["impossible", "long", "queued"]
    assert "working, 10.0 s late" in page.inner_text("#attention")
    page.fill("#search", "night")
    page.press("#search", "Enter")
    assert "night · off duty" in page.inner_text("#detail")


@pytest.mark.parametrize("width", [320, 390, 1024, 1920])
def test_nothing_is_wider_than_the_screen(visit, demo, small, width):
    for folder in (demo, small):
        page = visit(page_of(folder), width)
        assert not overflows(page) and page.locator("#floor").bounding_box()["width"] > width / 2


def test_a_comparison_has_the_printed_table_and_its_chart(visit, tmp_path, capsys):
    robots = [{"name": f"r{n}", "x": 9 * n, "y": 0} for n in range(3)]
    demand = {"count": 15, "rate": 0.05, "area": [0, 0, 30, 30]}
    path = write_scenario(tmp_path, robots=robots, demand=demand).rename(tmp_path / "<b>.yaml")
    fairx("compare", path, "--policy=formula", "--policy=nearest", "--seeds=2", "--out", tmp_path)
    printed = [line.split() for line in capsys.readouterr().out.splitlines()[2:5]]
    page = visit(page_of(tmp_path), 390)
    assert [row.split() for row in page.locator("tr").all_inner_texts()] == printed
    assert pixels(page, "canvas", "assigned") and pixels(page, "canvas", "working")
    assert "<b>.yaml" in page.inner_text("h2") and not overflows(page)
