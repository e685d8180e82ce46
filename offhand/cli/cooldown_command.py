"""`offhand cooldown`."""

import argparse
import asyncio
import math
import sys

from offhand.cli.options import AddCommand, positive
from offhand.core import config
from offhand.core.errors import DelegateError
from offhand.models import cooldown
from offhand.models.listing import Listing
from offhand.models.model_client import ModelClient


def add_commands(add_command: AddCommand) -> None:
    option = add_command("cooldown", manage)
    option("name", nargs="?", metavar="NAME", help="a worker, alias, model or provider (default: list them)")
    option("--minutes", type=positive, metavar="N", help="leave it alone for this long")
    option("--clear", action="store_true", help="use it again now")


def manage(args: argparse.Namespace) -> int:
    """show, set or clear the rest that a failing worker is given"""
    if args.minutes and (args.clear or not args.name):
        raise DelegateError("Give NAME with either --minutes N or --clear.")
    names = _names_for(args.name) if args.name else set()
    if args.minutes:
        cooldown.start(args.name, args.minutes * 60)
    held = [name for name in cooldown.current() if not names or cooldown.is_about(name, names)]
    if args.clear:
        for name in held:
            cooldown.clear(name)
    resting = {name: seconds for name, seconds in cooldown.active().items() if name in held}
    for name, seconds in resting.items():
        print(f"{name}: {math.ceil(seconds / 60)} min")
    if not resting:
        print(f"{args.name} is not cooling down." if args.name else "Nothing is cooling down.")
    return 0


def _names_for(name: str) -> set[str]:
    """Return every name under which this worker, model or provider may be held back. Raise if it is unknown."""
    from offhand.workers.programs import programs

    settings = config.load()
    if name in programs(settings):
        return {name}
    try:
        listing = asyncio.run(ModelClient(settings).listing())
    except DelegateError as error:
        print(f"The model behind an alias is not known. {error}", file=sys.stderr)
        listing = Listing(settings)
    aliases = [*config.ALIASES, *settings.model_map]
    models = map(listing.lookup, [*aliases, *listing.models])
    groups = [{model.name, model.id, model.real, model.provider} for model in models]
    names = {other for group in groups if name in group for other in group}
    if not names and not any(cooldown.is_about(held, {name}) for held in cooldown.current()):
        known = ", ".join([*aliases, *programs(settings)])
        raise DelegateError(f"Nothing is called {name}. Choose a served model, or one of: {known}.")
    return names | {name}
