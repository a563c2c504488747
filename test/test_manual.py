"""Examples that need a live fleet are run in test/live, and those that need torch in test/train."""

import re
import subprocess

import pytest

from fairx_allocation.cli.main import build_parser
from fairx_allocation.model.outline import Outline

from manual import PAGES, as_in_the_checkout, blocks, commands
from support import ROOT, fairx

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@every_page
def test_its_commands_run_in_their_order(page, tmp_path, monkeypatch):
    as_in_the_checkout(tmp_path, monkeypatch)
    for words in commands(page, "fairx"):
        options = build_parser().parse_args(words)
        offline = options.command in ("simulate", "compare") or getattr(options, "run", None)
        if offline and "site.json" not in words:
            fewer = ["--seeds=1", "--thresholds=0"] if options.command == "compare" else []
            assert fairx(*words, *fewer) == 0


@every_page
def test_the_commands_flags_targets_and_scripts_that_it_names_exist(page, capsys):
    text = page.read_text()
    for command, rest in set(re.findall(r"`fairx (\w+)([^`]*)`", text)):
        with pytest.raises(SystemExit, match=r"^0$"):
            fairx(command, "--help")
        known = re.findall(r"--[\w-]+", capsys.readouterr().out)
        assert set(re.findall(r"--[\w-]+", rest)) <= set(known)
    for target in re.findall(r"(?:^|`)make ([\w-]+)", text, re.M):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text()
    folders = "benchmarks|config|examples|requirements|test"
    for path in re.findall(rf"\b(?:{folders})/[\w/]+\.\w+", text):
        assert (ROOT / path).exists()
    for path in re.findall(r"`((?:ros|journal|dispatch|policy|report)/[\w/]+\.py)`", text):
        assert (ROOT / "fairx_allocation" / path).exists()


@every_page
def test_its_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]


def test_the_python_example_prints_what_the_page_says(capsys):
    (example,), (printed,) = blocks("docs/python.md", "python"), blocks("docs/python.md", "text")
    exec(example, {})
    assert capsys.readouterr().out == printed and len(example.split("\n\n")[1].splitlines()) <= 4


def test_the_line_that_runs_a_policy_of_ones_own_works_in_a_shell():
    line = blocks("docs/research.md", "bash")[0]
    said = subprocess.check_output(["bash", "-c", line], cwd=ROOT, text=True)
    assert re.search(r"least_served:LeastServed +100 ", said)


def test_the_client_on_the_page_is_the_one_that_the_live_tests_run():
    (example,) = blocks("docs/operating.md", "python")
    assert example.split() == (ROOT / "examples/submit_client.py").read_text().split()


def test_the_site_file_for_real_robots_is_accepted(tmp_path):
    (path := tmp_path / "site.yaml").write_text(blocks("docs/deployment.md", "yaml")[0])
    assert [robot.docking for robot in Outline(path, simulated=False).robots] == ["create3", "nav2"]
