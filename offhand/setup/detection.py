"""What `offhand setup --detect` finds on this machine."""

import os
from dataclasses import dataclass

from offhand.core.config import Settings
from offhand.core.executables import find
from offhand.setup import clients, stored
from offhand.setup.providers import PROVIDERS
from offhand.workers.programs import programs


@dataclass(frozen=True)
class FoundWorker:
    name: str
    vendor: str
    problem: str | None


@dataclass(frozen=True)
class Detected:
    workers: list[FoundWorker]
    clients: list[str]
    keys: list[str]  # Names, never values.


def detect(settings: Settings) -> Detected:
    workers = []
    key_names = set()
    for program in programs(settings).values():
        key_names.add(program.key)
        problem = program.problem()
        if not problem or find(program.command[0]):
            workers.append(FoundWorker(program.name, program.vendor, problem))
    for provider in PROVIDERS:
        key_names |= {provider.key, provider.other_key}
    saved = stored.keys()
    keys = [name for name in sorted(key_names) if os.getenv(name) or saved.get(name)]
    return Detected(workers, clients.found(), keys)
