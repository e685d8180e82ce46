"""Telling a live process's files from a dead one's."""

import os
import subprocess
import sys

import pytest
from support.product import REPOSITORY, eventually

from offhand.core import running
from offhand.core.errors import DelegateError

OWN_AND_WAIT = """
import sys
from offhand.core import running

with running.lock("job"), running.owned("copy") as folder:
    print(folder, flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def other():
    """A live process, with the folder that it owns."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", OWN_AND_WAIT], cwd=REPOSITORY, **pipes) as process:
        process.folder = process.stdout.readline().strip()
        yield process


def test_a_live_process_keeps_its_folder(other):
    running.clear_abandoned()
    assert os.path.isdir(other.folder)


def test_this_process_keeps_its_own_folder():
    with running.owned("copy") as folder:
        running.clear_abandoned()
        assert folder.is_dir()


def test_a_killed_process_loses_its_folder(other):
    other.kill()
    other.wait()
    eventually(lambda: running.clear_abandoned() or not os.path.exists(other.folder))


def test_a_lock_is_held_until_its_process_is_killed(other):
    assert running.is_locked("job")
    other.kill()
    eventually(lambda: not running.is_locked("job"))


def test_a_lock_that_stays_held_is_named(other):
    with pytest.raises(DelegateError, match="holds the lock .*job"), running.lock("job", wait_seconds=0):
        pass
