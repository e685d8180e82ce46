"""Every test gets a throw-away home, a folder to work in, and none of the developer's keys or settings."""

import os
import re
import sys
from pathlib import Path

import pytest
from support.platforms import move_home, runs_here, skip_where_links_cannot_be_made
from support.product import git
from support.programs import unavailable  # Its import notes the real environment, before any test changes that.
from support.provider import Provider
from support.research import write_sources
from support.service import listening
from support.sharing import keep_in_one_process
from support.shop import open_shop
from support.workers import Runner

from offhand.core.config import Settings
from offhand.project import consent
from offhand.sandbox import isolation

_PERSONAL = re.compile(
    r"^(DELEGATE|OFFHAND_(?!TEST)|XDG|ANTHROPIC|CLAUDE|CODEX|OPENAI|OLLAMA|GIT_(?!SSL))|_KEY$|_TOKEN$"
)


@pytest.hookimpl(tryfirst=True)  # Before xdist reads the groups.
def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[test for test in items if not runs_here(test)])
    items[:] = filter(runs_here, items)
    for test in items:
        keep_in_one_process(test)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in filter(_PERSONAL.search, list(os.environ)):
        monkeypatch.delenv(name)
    for name in ("home", "project"):
        (tmp_path / name).mkdir()
    move_home(monkeypatch, tmp_path / "home")
    monkeypatch.chdir(tmp_path / "project")
    skip_where_links_cannot_be_made(monkeypatch)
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


@pytest.fixture
def shop(project, monkeypatch):
    """The project, with a bug for `implement` to fix."""
    if not isolation.is_installed(Settings()):
        unavailable("bubblewrap is not installed")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    open_shop()


@pytest.fixture
def sources(project):
    """The project, with files for `research` to read."""
    write_sources()


@pytest.fixture
def runner():
    return Runner()


@pytest.fixture
def service(project):
    """A service on the loopback, with the module `store` in the project for tests to reach it."""
    with listening() as server:
        (project / "store.py").write_text(server.client)
        yield server
