"""The built-in worker's tools for listing, searching and reading."""

import os

import pytest
from support.product import git, write
from support.research import research, use_tools

from offhand.workers import reading

pytestmark = pytest.mark.usefixtures("sources")
OFF_LIMITS = [".env", "k.pem", "link.txt", "../private.txt", "up/private.txt", "out/a", ".git/config"]


def test_a_search_gives_the_path_the_number_and_the_line(provider):
    assert use_tools(provider, ("search", {"pattern": "def total"})) == ["src/cart.py:4: def total(items):"]


def test_a_long_file_is_cut_and_says_how_to_go_on(provider):
    [text] = use_tools(provider, ("read_file", {"path": "src/big.py"}))
    assert "pass start=" in text
    assert len(text) < 15_000


def test_a_long_search_is_cut_and_says_how_to_go_on(provider):
    git("config", "grep.patternType", "fixed")
    assert use_tools(provider, ("search", {"pattern": "x = 1"}))[0].endswith("pass skip=50]")


def test_a_search_finds_files_that_git_tracks_despite_an_ignore_rule(provider):
    write({".gitignore": "lib/", "lib/kept.py": "needle"})
    git("add", "-f", "lib/kept.py")
    assert use_tools(provider, ("search", {"pattern": "needle"})) == ["lib/kept.py:1: needle"]


def test_a_pathological_pattern_cannot_hang_the_server(provider, monkeypatch):
    monkeypatch.setattr(reading, "SEARCH_SECONDS", 1)
    write({"a.txt": ("a" * 5000 + "!\n") * 200})
    [found] = use_tools(provider, ("search", {"pattern": r"^(a+)+\1\1b$"}))
    assert found in ("No match.", "Error: The search took too long or failed. Use a simpler pattern.")


def test_a_pattern_is_never_taken_for_an_option(provider):
    assert use_tools(provider, ("search", {"pattern": "--help("})) == ["No match."]


@pytest.fixture
def secrets(tmp_path):
    """The word hunter2 in every place that is off limits, and inside a token in c.py."""
    token = "ghp_" + "hunter2x" * 5
    write({".env": "A=hunter2", "k.pem": "hunter2", ".gitignore": "out/", "out/a": "hunter2", "c.py": f"T = '{token}'"})
    write({"private.txt": "hunter2"}, tmp_path)
    os.symlink(".env", "link.txt")
    os.symlink(tmp_path, "up")
    git("add", "-f", ".env")


@pytest.mark.parametrize("path", OFF_LIMITS)
def test_a_secret_file_cannot_be_read(provider, secrets, path):
    assert use_tools(provider, ("read_file", {"path": path}))[0].startswith("Error")


@pytest.mark.parametrize("path", [".", "*", *OFF_LIMITS])
def test_a_secret_cannot_be_found_by_searching(provider, secrets, path):
    [found] = use_tools(provider, ("search", {"pattern": "hun.er", "path": path}))
    assert found == "No match." or found.startswith("Error")


def test_a_token_in_a_file_is_masked(provider, secrets):
    assert "hunter2" not in use_tools(provider, ("read_file", {"path": "c.py"}))[0]


def test_a_citation_shows_no_secret(provider, secrets):
    assert "hunter2" not in research(provider, ".env:1 and link.txt:1 and c.py:1")
