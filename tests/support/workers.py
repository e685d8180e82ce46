"""Define command-line workers, and run them outside a job."""

import asyncio
import sys

import pytest
import tomlkit

from offhand.core import config
from offhand.core.call import Call
from offhand.core.errors import Unavailable
from offhand.core.storage import state_dir
from offhand.workers.program_run import run_program
from offhand.workers.programs import programs
from support.product import configure

PRESETS = programs(config.Settings())
SECRET = "made-up-secret-4242"


def define(settings=None, **workers):
    configure(tomlkit.dumps((settings or {}) | {"workers": workers}))


def script(code, *arguments, **table):
    return {"command": [sys.executable, "-c", f"import json, os, sys, time\n{code}", *arguments], **table}


class Runner:
    """A stand-in for the private copy, and the call that is charged for the runs in it."""

    def __init__(self):
        self.call = Call(config.Settings(), "implement")
        self.folder = state_dir() / "work" / "copy"
        self.folder.mkdir(parents=True)

    async def start(self, name="mine", prompt="Do it.", tier="flash", review=False, timeout=120):
        self.call.settings = config.load()
        program = programs(self.call.settings)[name]
        return await run_program(self.call, program, prompt, self.folder, tier=tier, review=review, timeout=timeout)

    def run(self, *arguments, **options):
        return asyncio.run(self.start(*arguments, **options))

    def failure(self, *arguments, **options):
        with pytest.raises(Unavailable) as caught:
            self.run(*arguments, **options)
        return caught.value
