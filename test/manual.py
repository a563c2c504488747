"""The examples in the README and the docs, for the tests that run them."""

import re
import shlex

from support import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def commands(page, *opening):
    """Return what follows those words, for each line of a page's shell examples that has them."""
    lines = "".join(blocks(page, "bash")).replace("\\\n", "").replace("&&", "\n").splitlines()
    split = (shlex.split(line, comments=True) for line in lines)
    return [words[len(opening) :] for words in split if tuple(words[: len(opening)]) == opening]


def as_in_the_checkout(folder, monkeypatch):
    (folder / "config").symlink_to(ROOT / "config")
    monkeypatch.chdir(folder)
