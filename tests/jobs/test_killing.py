"""Stop the server at every stage of a job: the tree is untouched or wholly changed, and no process survives."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from support.product import REPOSITORY, configure, eventually, git, offhand, write
from support.shop import FIX, open_shop, run, worker
from support.wire import ENDINGS, start_call

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


def alive(marker):
    found = []
    for command in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += [command] * (command.read_bytes() == f"sleep\0{marker}\0".encode())
    return found


@pytest.mark.parametrize(
    ("stage", "ending"),
    [(stage, "SIGKILL") for stage in ("first check", "model", "command", "program", "last check", "reviewer")]
    + [("last check", "stdin closed"), ("last check", "cancel"), ("program", "SIGTERM")],
)
def test_a_stopped_job_lands_nothing_and_leaves_nothing(provider, project, home, stage, ending):
    open_shop()
    marker = f"99.{os.getpid()}"
    hang, detached = f"(sleep {marker} &); sleep 99", f"setsid sleep {marker} & sleep 99"
    check = {"first check": detached, "last check": f"! grep -q 1: cart.py && {{ {detached}; }}"}.get(stage, "true")
    role = {"program": "chain", "reviewer": "reviewers"}.get(stage)
    configure(f'{role} = ["mine"]\n[workers.mine]\ncommand = {json.dumps(["sh", "-c", hang])}' if role else "")
    provider.play(
        (lambda it: it.hung_up() and None) if stage == "model" else worker(FIX, *[run(detached)] * (stage == "command"))
    )
    with start_call("implement", task="Fix", check=check) as server:
        eventually(lambda: provider.requests if stage == "model" else alive(marker))
        server.send_signal(signal.SIGKILL) if ending == "SIGKILL" else ENDINGS[ending](server)
        eventually(lambda: not alive(marker))
        server.stdin.close()
        server.wait(20)
    assert git("status", "--porcelain") == ""
    offhand("savings")
    assert not list(home.glob(".local/state/offhand/running/*"))


DIE_WHILE_LANDING = """
import os, signal, sys
from pathlib import Path
from offhand.project import landing

renames = []
def die(event, arguments):
    if event == "os.rename":
        renames.append(arguments)
        if len(renames) == int(sys.argv[2]):
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(die)
paths = [Path(sys.argv[1], name) for name in ("a", "b", "new/c")]
landing.land("0123abcd", [landing.Change(it, landing.content(it), landing.Content(b"new", 0o644)) for it in paths])
"""


@pytest.mark.parametrize("rename", range(1, 7))
def test_half_a_landing_is_rolled_back_at_the_next_start(project, rename):
    write({"a": "old", "b": "old"})
    died = subprocess.run([sys.executable, "-c", DIE_WHILE_LANDING, project, str(rename)], cwd=REPOSITORY)
    assert died.returncode == -signal.SIGKILL
    offhand()
    files = {
        it.relative_to(project).as_posix(): it.read_text()
        for it in project.rglob("*")
        if ".git" not in it.parts and it.is_file()
    }
    assert files == (dict.fromkeys(["a", "b", "new/c"], "new") if rename == 6 else {"a": "old", "b": "old"})
