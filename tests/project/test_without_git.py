"""A folder on a machine that has no git."""

import asyncio
from pathlib import Path

import pytest
from support.product import call, configure, git, offhand, write
from support.provider import use

from offhand.project import consent
from offhand.project.git import list_files

NAMES = "a.log src/deep/local.py docs/größe.md node_modules/a/b.js src/__pycache__/a.pyc .venv/lib/a.py .mypy_cache/a"


@pytest.fixture
def remove_git(monkeypatch, tmp_path):
    consent.record(Path.cwd(), consent.Grant(hosted=True, run=True))
    return lambda: monkeypatch.setenv("PATH", str(tmp_path / "nothing"))


def test_the_files_are_those_that_git_lists_in_a_plain_folder(remove_git):
    write(dict.fromkeys(NAMES.split(), ""))
    by_git = asyncio.run(list_files(Path.cwd()))
    remove_git()
    assert asyncio.run(list_files(Path.cwd())) == by_git == ["a.log", "docs/größe.md", "src/deep/local.py"]


def test_gits_own_folder_is_left_out(remove_git):
    git("init")
    write({"ours.txt": ""})
    remove_git()
    assert asyncio.run(list_files(Path.cwd())) == ["ours.txt"]


@pytest.mark.parametrize("scope", ["--local", "--global"])
@pytest.mark.parametrize("hooks", ["scripts/hooks", "my #1 hooks"])
def test_the_configured_hooks_folder_is_still_never_written(provider, remove_git, scope, hooks):
    git("init")
    git("config", scope, "core.hooksPath", hooks)
    remove_git()
    assert "never writes it" in call("delegate", task="Write", out=[f"{hooks}/pre-commit"]).text


def test_a_glob_is_worked_on_and_taken_back(provider, remove_git):
    remove_git()
    write({"a.txt": "First.\n", "node_modules/b.txt": "Second.\n"})
    provider.play("A summary.")
    call("delegate", task="Summarise", files=["**/*.txt"], out=["{stem}.md"])
    assert [path.name for path in Path().rglob("*.md")] == ["a.md"]
    assert offhand("undo").returncode == 0


def test_research_searches_and_its_answer_is_checked(provider, remove_git):
    remove_git()
    write({"src/cart.py": "x = 1\ndef total():\n    pass\n", "venv/cart.py": "def total(): ..."})
    provider.play(use(("search", {"pattern": "def tot+al"})), "src/cart.py:2 `def total(`")
    result = call("research", question="Where is total?")
    assert provider.requests[1].body["messages"][-1]["content"] == "src/cart.py:2: def total():"
    assert "unverified" not in result.text


def test_implement_says_that_it_needs_git(provider, remove_git):
    configure("sandbox = false")
    remove_git()
    assert "needs git" in call("implement", task="Fix it", check="true").text
