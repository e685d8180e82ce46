"""A sandboxed copy of the working folder, without a job around it."""

import asyncio
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

from offhand.core import config
from offhand.implement.check.checking import run_check
from offhand.project.rules import open_project
from offhand.sandbox.private_copy import private_copy
from offhand.sandbox.sandbox import Sandbox
from support.product import write


@contextmanager
def sandbox_for(check, with_ports=False):
    settings = config.load()
    project = asyncio.run(open_project(settings, Path.cwd(), run=True))
    with private_copy(project, "00000000") as copy:
        asyncio.run(copy.fill())
        yield Sandbox(settings, copy, [check], with_ports)


def checked(check):
    with sandbox_for(check) as sandbox:
        return asyncio.run(run_check(sandbox, check))


def use_an_old_bubblewrap(folder, monkeypatch):
    """The real one, less its overlays."""
    refusal = "echo 'bwrap: Unknown option --overlay-src' >&2; exit 1"
    script = f'#!/bin/sh\ncase " $* " in *" --overlay-src "*) {refusal};; esac\nexec {shutil.which("bwrap")} "$@"\n'
    write({"old/bwrap": script}, folder)
    (folder / "old/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}/old{os.pathsep}{os.environ['PATH']}")
