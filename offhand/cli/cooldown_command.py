"""`offhand cooldown`."""

import argparse
import asyncio
import math

from offhand.cli.options import AddCommand, positive
from offhand.core import config
from offhand.core.errors import DelegateError
from offhand.models import cooldown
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
    if args.minutes:
        _require_known(args.name)
        cooldown.start(args.name, args.minutes * 60)
    elif args.clear:
        _clear(args.name)
    _show(args.name)
    return 0


def _clear(only: str | None) -> None:
    resting = cooldown.active()
    if only and resting and only not in resting:
        raise DelegateError(f"{only} is not cooling down. These are: {', '.join(resting)}.")
    for name in [only] if only else resting:
        cooldown.clear(name)


def _show(only: str | None) -> None:
    resting = {name: seconds for name, seconds in cooldown.active().items() if only in (None, name)}
    for name, seconds in resting.items():
        print(f"{name}: {math.ceil(seconds / 60)} min")
    if not resting:
        print(f"{only} is not cooling down." if only else "Nothing is cooling down.")


def _require_known(name: str) -> None:
    from offhand.workers.programs import programs

    settings = config.load()
    known = [*config.ALIASES, *settings.model_map, *programs(settings)]
    if name in known:
        return
    models = asyncio.run(ModelClient(settings).listing()).models.values()
    if not any(name in (model.id, model.real, model.provider) for model in models):
        raise DelegateError(f"Nothing is called {name}. Choose a served model, or one of: {', '.join(known)}.")
