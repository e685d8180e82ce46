"""A sandboxed copy of the working folder, without a job around it."""

import asyncio
from contextlib import contextmanager
from pathlib import Path

from offhand.core import config
from offhand.jobs.checking import run_check
from offhand.project.private_copy import private_copy
from offhand.project.rules import open_project
from offhand.project.sandbox import Sandbox


@contextmanager
def sandbox_for(check):
    settings = config.load()
    project = asyncio.run(open_project(settings, Path.cwd(), run=True))
    with private_copy(project, "00000000") as copy:
        asyncio.run(copy.fill())
        yield Sandbox(settings, copy, [check])


def checked(check):
    with sandbox_for(check) as sandbox:
        return asyncio.run(run_check(sandbox, check))
