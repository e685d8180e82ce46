"""Child processes: how they are found, and that none survives."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support.product import REPOSITORY, eventually, write

from offhand.core import executables, process
from offhand.core.errors import DelegateError

SLEEPER = "import os, time; open('pid.new', 'w').write(str(os.getpid())); os.rename('pid.new', 'pid'); time.sleep(120)"
STARTS_A_SLEEPER = f"""
import os, subprocess, sys, time
subprocess.Popen([sys.executable, "-Ic", {SLEEPER!r}])
while not os.path.exists("pid"):
    time.sleep(0.02)
"""
RUNS_ITS_ARGUMENT = """
import asyncio, pathlib, sys
from offhand.core import process
asyncio.run(process.run([sys.executable, "-c", sys.argv[1]], pathlib.Path.cwd(), 120, may_detach=True))
"""


def run(*command):
    return asyncio.run(process.run(command, Path.cwd(), timeout=120))


def sleeper():
    eventually(Path("pid").exists, 120)
    return int(Path("pid").read_text())


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_grandchild_ends_with_the_child():
    run(sys.executable, "-c", STARTS_A_SLEEPER)
    assert eventually(lambda: has_ended(sleeper()))


def test_a_grandchild_ends_when_offhand_is_killed():
    command = [sys.executable, "-c", RUNS_ITS_ARGUMENT, f"{STARTS_A_SLEEPER}time.sleep(120)"]
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(REPOSITORY)}) as offhand:
        pid = sleeper()
        offhand.kill()
    assert eventually(lambda: has_ended(pid))


def test_a_detached_program_outlives_the_child_that_started_it():
    detaching = f"process.detach([sys.executable, '-Ic', {SLEEPER!r}], {os.getcwd()!r}, open(os.devnull, 'wb'))"
    command = [sys.executable, "-c", f"import os, sys; from offhand.core import process; {detaching}"]
    asyncio.run(process.run(command, REPOSITORY, timeout=120, may_detach=True))
    detached = psutil.Process(sleeper())
    assert not has_ended(detached.pid)
    detached.kill()


def test_a_program_in_the_working_folder_does_not_stand_in_for_one_on_the_path():
    write({"git": "", "git.cmd": "", "git.exe": ""})
    os.chmod("git", 0o755)
    assert Path(executables.find("git")).resolve().parent != Path.cwd()


@pytest.fixture
def npm_program(tmp_path, monkeypatch):
    """As npm installs it: a .cmd file, beside a script for Git Bash."""
    printing = "import json, sys; print(json.dumps(sys.argv[1:]))"
    write({"tool": "#!/bin/sh", "tool.cmd": f'@"{sys.executable}" -c "{printing}" %*'}, tmp_path / "my npm")
    monkeypatch.setenv("PATH", str(tmp_path / "my npm"))


@pytest.mark.windows
def test_a_cmd_program_gets_its_arguments_as_they_are(npm_program):
    arguments = ["two words", "a&echo>made", '{"a": "b|c"}', "C:\\R&D\\", ""]
    assert json.loads(run("tool", *arguments).stdout) == arguments


@pytest.mark.windows
def test_a_cmd_program_is_not_given_what_cmd_would_rewrite(npm_program):
    with pytest.raises(DelegateError, match="cannot be given a %"):
        run("tool", "%PATH%")
