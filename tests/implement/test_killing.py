"""Stop the server at every stage of a job: the tree is untouched, and no process survives."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from support.product import REPOSITORY, eventually, git, offhand
from support.shop import FIX, run, worker
from support.wire import ENDINGS, start_call
from support.workers import define

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


def alive(marker):
    for command in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if command.read_bytes() == f"sleep\0{marker}\0".encode():
                return True
    return False


def hang_at(stage, provider, marker):
    """Arrange for a job to hang at this stage, with a stray `sleep MARKER` if it runs one. Returns the job's check."""
    detached = f"setsid sleep {marker} & sleep 99"
    program = {"command": ["sh", "-c", f"(sleep {marker} &); sleep 99"]}
    provider.play(worker(FIX))
    match stage:
        case "first check":
            return detached
        case "last check":
            return f"! grep -q 1: cart.py && {{ {detached}; }}"
        case "model":
            provider.play(lambda request: request.hung_up() and None)
        case "command":
            provider.play(worker(FIX, run(detached)))
        case "program":
            define({"chain": ["mine"]}, mine=program)
        case "reviewer":
            define({"reviewers": ["mine"]}, mine=program)
    return "true"


@pytest.mark.parametrize(
    ("stage", "ending"),
    [(stage, "SIGKILL") for stage in ("first check", "model", "command", "program", "last check", "reviewer")]
    + [("last check", "stdin closed"), ("last check", "cancel"), ("program", "SIGTERM")],
)
def test_a_stopped_job_lands_nothing_and_leaves_nothing(provider, shop, home, stage, ending):
    marker = f"99.{os.getpid()}"
    with start_call("implement", task="Fix", check=hang_at(stage, provider, marker)) as server:
        eventually(lambda: provider.requests if stage == "model" else alive(marker))
        if ending == "SIGKILL":
            server.kill()
        else:
            ENDINGS[ending](server)
        eventually(lambda: not alive(marker))
        server.stdin.close()
        server.wait(20)
    assert git("status", "--porcelain") == ""
    offhand("savings")
    assert not list(home.glob(".local/state/offhand/running/*"))


@pytest.mark.parametrize("ending", ["cancel", "SIGTERM"])
def test_a_cancelled_job_keeps_its_patch(provider, shop, home, ending):
    marker = f"99.{os.getpid()}"
    with start_call("implement", task="Fix", check=hang_at("command", provider, marker)) as server:
        eventually(lambda: alive(marker))
        ENDINGS[ending](server)
        eventually(lambda: list(home.glob(".local/state/offhand/jobs/*/report.md")))
        server.stdin.close()
        server.wait(20)
    assert "+    return sum(prices)\n" in offhand("diff").stdout


def test_a_container_that_shares_the_home_sees_a_live_job_and_spares_its_files(provider, shop, home):
    container = ["bwrap", "--dev-bind", "/", "/", "--unshare-pid", sys.executable, "-m", "offhand", "jobs"]
    with start_call("implement", task="Fix", check=hang_at("model", provider, "")) as server:
        eventually(lambda: provider.requests)
        listed = subprocess.run(container, env=os.environ | {"PYTHONPATH": str(REPOSITORY)}, capture_output=True)
        copies = list(home.glob(".local/state/offhand/running/*/work/project/cart.py"))
        server.kill()
    assert copies
    assert b"running" in listed.stdout
