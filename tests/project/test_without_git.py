"""A folder on a machine that has no git."""

import asyncio
from pathlib import Path

import pytest
from support.product import call, configure, git, offhand, write
from support.provider import use

from offhand.project import consent
from offhand.project.git import list_files

RULES = {
    ".gitignore": "\ufeff*.log\r\n!keep.log\r\n/build\r\ncache/\r\ndocs/**/draft*\r\n# a comment\r\n",
    "src/.gitignore": "!*.log\n/local.py\n",
}
NAMES = """a.log keep.log build/a src/build/a src/a.log src/local.py src/deep/local.py cache/keep.log src/cache
    docs/a/b/draft.md docs/größe.md node_modules/a/b.js"""


@pytest.fixture
def remove_git(monkeypatch, tmp_path):
    consent.record(Path.cwd(), consent.Grant(hosted=True, run=True))
    return lambda: monkeypatch.setenv("PATH", str(tmp_path / "nothing"))


def test_the_files_are_those_that_git_lists(remove_git):
    write(RULES | dict.fromkeys(NAMES.split(), ""))
    by_git = asyncio.run(list_files(Path.cwd()))
    remove_git()
    assert asyncio.run(list_files(Path.cwd())) == by_git


def test_a_repository_keeps_its_own_exclusions(remove_git):
    git("init")
    write({".git/info/exclude": "mine.txt", "mine.txt": "", "ours.txt": ""})
    remove_git()
    assert asyncio.run(list_files(Path.cwd())) == ["ours.txt"]


def test_the_configured_hooks_folder_is_still_never_written(provider, remove_git):
    git("init")
    git("config", "core.hooksPath", "scripts/hooks")
    remove_git()
    assert "never writes it" in call("delegate", task="Write", out=["scripts/hooks/pre-commit"]).text


def test_a_glob_is_worked_on_and_taken_back(provider, remove_git):
    remove_git()
    write({".gitignore": "old/", "a.txt": "First.\n", "old/b.txt": "Second.\n"})
    provider.play("A summary.")
    call("delegate", task="Summarise", files=["**/*.txt"], out=["{stem}.md"])
    assert [path.name for path in Path().rglob("*.md")] == ["a.md"]
    assert offhand("undo").returncode == 0


def test_research_searches_and_its_answer_is_checked(provider, remove_git):
    remove_git()
    write({".gitignore": "old/", "src/cart.py": "x = 1\ndef total():\n    pass\n", "old/cart.py": "def total(): ..."})
    provider.play(use(("search", {"pattern": "def tot+al"})), "src/cart.py:2 `def total(`")
    result = call("research", question="Where is total?")
    assert provider.requests[1].body["messages"][-1]["content"] == "src/cart.py:2: def total():"
    assert "unverified" not in result.text


def test_implement_says_that_it_needs_git(provider, remove_git):
    configure("sandbox = false")
    remove_git()
    assert "needs git" in call("implement", task="Fix it", check="true").text
