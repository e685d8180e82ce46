"""Define command-line workers, and run them outside a job."""

import asyncio
import io
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import tomlkit

from offhand.core import config
from offhand.core.call import Call
from offhand.core.errors import Unavailable
from offhand.core.request import Request, Tool
from offhand.core.storage import state_dir
from offhand.project.rules import Project
from offhand.sandbox.private_copy import Copy
from offhand.workers.program_run import ProgramWorker
from offhand.workers.programs import programs
from support.product import configure

PRESETS = programs(config.Settings())
SECRET = "made-up-secret-4242"


def define(settings=None, **workers):
    configure(tomlkit.dumps((settings or {}) | {"workers": workers}))


def script(code, *arguments, **table):
    return {"command": [sys.executable, "-Xutf8", "-c", f"import json, os, sys, time\n{code}", *arguments], **table}


def program_worker(name, tier="flash"):
    return ProgramWorker(programs(config.load())[name], tier)


class Runner:
    """An empty private copy, and the call that is charged for the runs in it."""

    def __init__(self):
        top = Path.cwd()
        self.copy = Copy(Project(top, {top: top}), state_dir(), io.BytesIO())
        self.folder = self.copy.folder
        self.call = Call(config.Settings(), Request(Tool.IMPLEMENT, self.folder))

    async def start(self, name="mine", prompt="Do it.", tier="flash", review=False, timeout=120):
        self.call.settings = replace(config.load(), worker_timeout=timeout)
        return await program_worker(name, tier).run(self.call, prompt, self.copy, review)

    def run(self, *arguments, **options):
        return asyncio.run(self.start(*arguments, **options))

    def failure(self, *arguments, **options):
        with pytest.raises(Unavailable) as caught:
            self.run(*arguments, **options)
        return caught.value
