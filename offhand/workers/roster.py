"""From the names in a chain or a list of reviewers to workers."""

from collections.abc import Sequence
from contextlib import suppress

from offhand.core.call import Call
from offhand.core.config import ALIASES
from offhand.core.errors import DelegateError
from offhand.core.wording import some
from offhand.models.lanes import Lane, models_for
from offhand.models.listing import Listing
from offhand.models.model_client import client_of
from offhand.workers.builtin import BuiltinWorker
from offhand.workers.program_run import ProgramWorker
from offhand.workers.programs import programs
from offhand.workers.worker import Worker


async def default_workers(call: Call) -> list[Worker]:
    return [BuiltinWorker(model) for model in await models_for(call, Lane("deepseek", "code"))]


async def workers_named(call: Call, names: Sequence[str], tier: str) -> list[Worker]:
    """Return a program or a built-in worker for each name, or raise at an unknown one."""
    settings = call.settings
    known_programs = programs(settings)
    listing = Listing(settings)
    if any(name not in known_programs for name in names):
        with suppress(DelegateError):  # With the endpoint down, the programs in the chain can still work.
            listing = await client_of(call).listing()
    workers: list[Worker] = []
    for name in dict.fromkeys(names):
        if name in known_programs:
            workers.append(ProgramWorker(known_programs[name], tier))
        elif name in (*ALIASES, *settings.model_map, *listing.models) or "/" in name:
            workers.append(BuiltinWorker(listing.lookup(name)))
        else:
            raise DelegateError(f"There is no worker `{name}`. There are: {some([*ALIASES, *known_programs], 40)}.")
    return workers
