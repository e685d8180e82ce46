"""A call from one of Claude Code's subagents in its own worktree, whose server stands in the main checkout."""

from pathlib import Path

import pytest
from mcp.types import Implementation
from support.product import call, git
from support.shop import FIX, FIXED, worker

CLAUDE_CODE = {"client_info": Implementation(name="claude-code", version="2.1.358")}
NOTE = {"task": "Write a note", "out": ["note.txt"]}


@pytest.fixture
def worktree(shop, project, provider):
    git("worktree", "add", ".claude/worktrees/agent-a1")
    return project / ".claude/worktrees/agent-a1"


def test_a_job_lands_in_the_callers_worktree(provider, worktree):
    provider.play(worker(FIX))
    call("implement", CLAUDE_CODE, task="Fix it", check=FIXED, checkout=str(worktree))
    assert "sum(prices)" in (worktree / "cart.py").read_text()
    assert "sum(prices[1:])" in Path("cart.py").read_text()


def test_a_chore_lands_in_the_callers_worktree(worktree):
    call("delegate", CLAUDE_CODE, **NOTE, checkout=str(worktree))
    assert (worktree / "note.txt").exists()
    assert not Path("note.txt").exists()


def test_a_caller_in_a_subfolder_of_the_main_checkout_still_starts_at_its_root(project, worktree):
    call("delegate", CLAUDE_CODE, **NOTE, checkout=str(project / "tests"))
    assert Path("note.txt").exists()


@pytest.mark.parametrize("place", [{}, {"checkout": "."}])
def test_a_call_that_does_not_say_where_it_works_is_refused_and_told_how(provider, worktree, place):
    assert "add the argument `checkout`" in call("delegate", CLAUDE_CODE, **NOTE, **place).text
    assert provider.requests == []


def test_a_call_without_files_or_from_another_client_need_not_say(worktree):
    assert not call("delegate", CLAUDE_CODE, task="Say it").failed
    assert not call("delegate", **NOTE).failed
