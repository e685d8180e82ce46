"""Every test gets a throw-away home, a folder to work in, and none of the developer's keys or settings."""

import os
import re

import pytest
import support.programs  # noqa: F401  It notes the real environment, for installing programs, before any test runs.
from support.product import git
from support.provider import Provider

from offhand.models import catalogue
from offhand.project import consent

_PERSONAL = re.compile(
    r"^(DELEGATE|OFFHAND_(?!TEST)|XDG|ANTHROPIC|CLAUDE|CODEX|OPENAI|OLLAMA|GIT_(?!SSL))|_KEY$|_TOKEN$"
)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in filter(_PERSONAL.search, list(os.environ)):
        monkeypatch.delenv(name)
    for name in ("home", "project"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / "project")
    catalogue._listings.clear()
    return tmp_path / "home"


@pytest.fixture
def provider(monkeypatch):
    """The scripted endpoint, as DELEGATE_BASE_URL."""
    with Provider() as scripted:
        monkeypatch.setenv("DELEGATE_BASE_URL", scripted.url)
        yield scripted


@pytest.fixture
def project(tmp_path):
    """The working folder, as a git repository that a person has allowed with --run."""
    root = tmp_path / "project"
    git("init", "-q", cwd=root)
    consent.record(root, consent.Grant(hosted=True, run=True))
    return root
