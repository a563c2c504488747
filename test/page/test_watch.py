import os
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect

from browsing import pixels, scrub, tiles
from support import write_scenario

ROBOTS = [{"name": name, "x": 20 * n, "y": 0} for n, name in enumerate("ab")]


def hear_ctrl_c():
    """The children of a background job, as CI may be, would ignore it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.fixture
def start():
    with ExitStack() as stack:

        def started(*arguments):
            process = subprocess.Popen(
                ["fairx", *arguments], stdout=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c
            )
            stack.enter_context(process)
            stack.callback(process.send_signal, signal.SIGINT)
            return process

        yield started


def submit(name, *more):
    flags = [f"--id={name}", "--x=3", "--y=9", "--timeout=60", *more]
    subprocess.run(["fairx", "submit", *flags], check=True)


def kill(parent, word):
    children = Path(f"/proc/{parent.pid}/task/{parent.pid}/children").read_text().split()
    (pid,) = (pid for pid in children if word in Path(f"/proc/{pid}/cmdline").read_text())
    os.kill(int(pid), signal.SIGKILL)


def test_the_live_page_follows_a_fleet_through_its_troubles(start, visit, tmp_path):
    run = tmp_path / "run"
    up = start("up", write_scenario(tmp_path, robots=ROBOTS), "--time-scale=5", "--out", run)
    submit("before")
    watch = start("watch", "--port=0", "--timeout=60")
    assert watch.stdout.readline() == "Fleet /sim\n"
    address = watch.stdout.readline().split()[-1]
    assert address.startswith("http://127.0.0.1:")
    page = visit(address)
    expect(page.locator("#tiles dd").first).to_have_text("1")
    assert "a takes before" in page.inner_text("#detail")

    submit("<b>long", "--duration=9999", "--robot=b")
    expect(page.locator("#detail")).to_contain_text("<b>long · working")
    kill(up, "b_agent")
    expect(page.locator("#attention")).to_contain_text("and the work may have begun")
    assert tiles(page)["Stranded"] == "1" and pixels(page, "#floor", "stranded")

    page.clock.install()
    scrub(page, 1)
    expect(page.locator("#past")).to_contain_text("Not live")
    assert tiles(page)["Stranded"] == "0"
    page.clock.fast_forward("01:05")
    expect(page.locator("#past")).to_be_hidden()

    kill(up, "allocator_node")
    submit("after")
    expect(page.locator("#tiles dd").first).to_have_text("2")
    expect(page.locator("#fault")).to_be_hidden()

    up.terminate()
    expect(page.locator("#fault")).to_contain_text("No answer from the allocator")
    watch.send_signal(signal.SIGINT)
    expect(page.locator("#fault")).to_contain_text("no longer live")
    up.wait(60)
    page = visit((run / "report.html").as_uri())
    assert (tiles(page)["Done"], tiles(page)["Stranded"]) == ("2", "1")
    assert "not recorded" not in page.inner_text("#notes")
