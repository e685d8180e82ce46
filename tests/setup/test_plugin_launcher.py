"""The Python that the plugin's launcher installs offhand for."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.clients import install_program
from support.product import REPOSITORY


@pytest.fixture
def first_step():
    """The command that makes the environment, when Python 3.15 runs the launcher."""
    install_steps = runpy.run_path(str(REPOSITORY / ".claude-plugin/launch.py"))["install_steps"]
    install_steps.__globals__["sys"] = SimpleNamespace(version_info=SimpleNamespace(major=3, minor=15), exit=sys.exit)
    return lambda: install_steps(Path("venv"))[0]


def test_a_python_that_is_too_new_gives_way_to_an_older_one(first_step, programs):
    for name in ("python3.15", "python3.12"):
        install_program(programs, name)
    assert first_step() == [str(programs / "python3.12"), "-m", "venv", "venv"]


def test_without_an_older_python_or_uv_the_versions_are_named(first_step):
    with pytest.raises(SystemExit, match="Python 3.11 to 3.14, or uv"):
        first_step()
