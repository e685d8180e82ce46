"""A worker reads the history through `git`, which shows no secret, writes nothing and runs nothing."""

import json
import os
from pathlib import Path

import pytest
from support.product import call, commit_all, git, write
from support.provider import use
from support.research import research, use_tools
from support.shop import FIX, tool_results, worker

from offhand.core.storage import remove

TOKEN = "ghp_" + "hunter2x" * 5


@pytest.fixture
def history(project):
    """Two commits and an edit. Each touches a plain file, secret files, a denied file and a token."""
    for number in (1, 2, 3):
        secret = f"hunter2 number {number}\n"
        write({".env": secret, "my dir/a b.pem": secret, "private/pay.csv": secret})
        write({"src/cart.py": f"RATE = {number}\n", "conf.py": f"T = '{TOKEN}{number}'\n"})
        if number < 3:
            commit_all(project, f"Set the rate to {number}")
    write({".claude/settings.local.json": json.dumps({"permissions": {"deny": ["Read(private/**)"]}})})


def ask_git(provider, arguments):
    return use_tools(provider, ("git", {"args": arguments}))[0]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("log --oneline -1", "Set the rate to 2"),
        ("git log -n 1 --format='%an: %s' -- src", "test: Set the rate to 2"),
        ("log -p --follow src/cart.py", "+RATE = 1"),
        ("show HEAD~1", "+RATE = 1"),
        ("show HEAD~1:src/cart.py", "RATE = 1"),
        ("show :src/cart.py", "RATE = 2"),
        ("show HEAD:src", "cart.py"),
        ("diff", "diff --git a/src/cart.py b/src/cart.py"),
        ("diff HEAD~1..HEAD -U0 -- '*.py'", "-RATE = 1\n+RATE = 2"),
        ("blame -L 1,1 HEAD -- src/cart.py", " 1) RATE = 2"),
        ("blame src/cart.py", "Not Committed Yet"),
        ("status -sb", " M src/cart.py"),
        ("log -S 'RATE = 1' --oneline", "Set the rate to 2\ndiff --git a/src/cart.py b/src/cart.py\n-RATE = 1\n"),
        ("log -SRATE --name-only -- src", "Set the rate to 1\ndiff --git a/src/cart.py b/src/cart.py\n+RATE = 1"),
        ("log -L 1,1:src/cart.py", "-RATE = 1\n+RATE = 2"),
        ("log -L1,+1:src/cart.py HEAD~1 --oneline", "+RATE = 1"),
    ],
)
def test_the_history_can_be_read(provider, history, arguments, expected):
    assert expected in ask_git(provider, arguments)


@pytest.mark.parametrize(
    "arguments",
    [
        *("log -p --all", "show", "diff", "diff HEAD~1 -- '*'", "log -p --oneline -- '.en?'", "diff -- ':(top).env'"),
        *("show HEAD:.env", "show HEAD:./src/../.env", "show :.env", "show :0:.env", "show HEAD HEAD:.env"),
        *("diff HEAD~1:.env HEAD:.env", "show HEAD:private/pay.csv", "blame .env", "blame HEAD -- private/pay.csv"),
        *("show HEAD:conf.py", "blame conf.py", "blame --contents .env src/cart.py", "diff --no-index .env conf.py"),
        *("show BLOB", "diff BLOB BLOB", "show tagged-blob", "log -p -S hunter2", "log -L 1,1:.env", "grep hunter"),
        *("diff --no-prefix", "diff --word-diff", "log -p --graph", "blame link.txt", "diff -- ../outside conf.py"),
    ],
)
def test_no_secret_comes_through(provider, history, arguments):
    blob = git("rev-parse", "HEAD:.env").strip()
    git("tag", "tagged-blob", blob)
    git("config", "diff.noprefix", "true")
    os.symlink(".env", "link.txt")
    write({"../outside": "hunter2"})
    assert "hunter2" not in ask_git(provider, arguments.replace("BLOB", blob))


@pytest.mark.parametrize(
    "arguments", ["-S ghp_h", "-S 'hunter2 n' --all --stat", "-Sghp_h -s", "-S ghp_h -1 --follow conf.py"]
)
def test_a_right_guess_at_a_secret_finds_no_commit(provider, history, arguments):
    assert ask_git(provider, f"log {arguments}") == "No output."


@pytest.mark.parametrize("lines", ["/ghp_h/,+1", ":ghp_h", "1,/ghp_h/"])
def test_lines_are_given_by_number_only(provider, history, lines):
    assert "Give line numbers" in ask_git(provider, f"log -L {lines}:conf.py")


def test_the_history_of_a_line_masks_what_only_its_neighbour_shows_to_be_secret(provider, project):
    write({"app.yml": "password:\n  hunter2-of-old\n"})
    commit_all(project)
    assert "+  OFFHAND_MASK" in ask_git(provider, "log -L 2,2:app.yml")


def test_the_history_of_a_line_lists_commits_from_before_a_rename(provider, history, project):
    git("checkout", ".")
    git("mv", "src/cart.py", "src/basket.py")
    git("commit", "-m", "Rename")
    assert "Set the rate to 1" in ask_git(provider, "log -L 1,1:src/basket.py")


def test_a_renamed_secret_file_stays_out(provider, history, project):
    git("mv", ".env", "notes.txt")
    assert "hunter2" not in ask_git(provider, "diff HEAD -M -- .en* notes.txt").partition("new file")[0]


def test_commits_after_a_withheld_file_are_still_shown(provider, history):
    assert "Set the rate to 1" in ask_git(provider, "log -p --oneline -- 'my dir'")


@pytest.mark.parametrize(
    "arguments",
    ["diff --output=written", "log --output written", "-c core.pager=x log", "commit -am x", "log --format=%GS"]
    + ["diff --ext-diff", "show --textconv", "log --show-signature", "log --pretty=mine", "diff -O written"],
)
def test_what_is_not_listed_is_refused(provider, history, arguments):
    assert ask_git(provider, arguments).startswith("Error")


@pytest.mark.parametrize("arguments", ["diff", "status", "blame src/cart.py", "log -p", "show HEAD:src/cart.py"])
def test_nothing_is_run_or_written(provider, history, project, arguments):
    program = f"touch {project}/ran; cat"
    for name in ("diff.external", "diff.x.textconv", "diff.x.command", "filter.x.clean", "filter.x.process"):
        git("config", name, program)
    git("config", "filter.x.required", "true")
    write({".gitattributes": "* diff=x filter=x\n", ".env": git("cat-file", "blob", "HEAD:.env")})
    index = Path(".git/index").read_bytes()
    assert not ask_git(provider, arguments).startswith("Error")
    assert not Path("ran").exists()
    assert Path(".git/index").read_bytes() == index


def test_a_plain_folder_has_no_history(provider, history):
    remove(Path(".git"))
    assert "not a git repository" in ask_git(provider, "log")


def test_a_question_about_the_diff_and_its_author_is_answered(provider, history):
    commit = git("rev-parse", "--short=8", "HEAD").strip()
    turn = use(("git", {"args": "diff -- src"}), ("git", {"args": "log -1 -- src/cart.py"}))
    answer = f"Your diff sets `RATE = 3` in src/cart.py. test last touched it, in {commit}."
    assert research(provider, turn, answer).startswith(f"{answer}\n\n[deepseek")


def test_the_worker_of_implement_sees_the_history_too(provider, shop):
    provider.play(worker(("git", {"args": "log --format=%s"}), FIX))
    call("implement", task="Fix total()", check="! grep -q 1: cart.py")
    assert tool_results(provider)[0] == "shop"
