"""Tell the user's `--on-event` command what a run is doing."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from offhand.core import executables, process
from offhand.core.errors import DelegateError

HOOK_SECONDS = 5


@dataclass(frozen=True)
class Events:
    job: str
    command: str = ""

    async def emit(self, event: str, **details: object) -> None:
        if not self.command:
            return
        line = json.dumps({"event": event, "job": self.job, **details}) + "\n"
        with suppress(DelegateError):  # A hook never stops a run.
            await process.run([executables.shell(), "-c", self.command], Path.cwd(), HOOK_SECONDS, stdin=line.encode())
