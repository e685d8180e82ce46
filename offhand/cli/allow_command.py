"""`offhand allow`."""

import argparse
import asyncio
import os
import shlex
import sys
from pathlib import Path

from offhand.cli.options import AddCommand, folder
from offhand.core import config, storage
from offhand.core.errors import DelegateError
from offhand.models.model_client import ModelClient
from offhand.project import consent
from offhand.project.checkouts import checkout_of, project_of
from offhand.project.consent import ANY_PORT, LISTS, Grant
from offhand.setup import terminal

_OPTIONS = {"ports": "--port", "env": "--env", "show": "--show"}


def add_commands(add_command: AddCommand) -> None:
    option = add_command("allow", allow, "--port, --env and --show may be repeated. Grants add to earlier ones.")
    option("dir", nargs="?", type=folder, default=".", metavar="DIR", help="a project's folder (default: this one)")
    option("--run", action="store_true", help="also allow `implement` and `offhand run`, which run commands")
    option("--check", default="", metavar="CMD", help="the project's usual check, for a job that names none")
    option("--port", type=_port, action="append", dest="ports", metavar="N", help="a local port that checks may reach")
    option("--env", type=_variable, action="append", metavar="NAME", help="a variable that checks get")
    option("--show", type=_paths, action="extend", metavar="PATH", help="a file or folder that checks may read")
    option("--conversations", action="store_true", help="the agent's conversation, masked, may go to the models")
    option("--list", action="store_true", help="show each project's grants")
    option("--revoke", action="store_true", help="take back what the other options name, or else everything")


def _port(text: str) -> int | str:
    if text == ANY_PORT:
        return text
    if not text.isdecimal() or int(text) not in range(1, 65536):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 to 65535")
    return int(text)


def _variable(text: str) -> str:
    if not text.isidentifier():  # It may hold a value, which is not to be printed.
        raise argparse.ArgumentTypeError("give a variable's name alone; its value is taken when a check runs")
    return text


def _paths(text: str) -> list[str]:
    """Return a path as it is spelled and where it leads, so that a link which is changed later opens nothing."""
    path = os.path.expanduser(text)
    return [os.path.abspath(path), os.path.realpath(path)]


def allow(args: argparse.Namespace) -> int:
    """let offhand use a project, and with --run its tests; asks on a terminal"""
    root = project_of(args.dir)
    asked = Grant(**{name: getattr(args, name) for name in ("run", "conversations", "check", *LISTS)})
    if args.list:
        lines = [f"{path}: {_described(grant)}" for path, grant in consent.grants().items()]
        print("\n".join(lines) or "No project is allowed.")
    elif args.revoke:
        _revoke(root, asked)
    else:
        _grant(root, args.dir, asked)
    return 0


def confirm(command: str, question: str) -> None:
    """Ask the person at the terminal, and raise unless the answer is yes."""
    if not sys.stdin.isatty():
        raise DelegateError(f"`offhand {command}` asks a person, so it needs a terminal. For CI, see docs/security.md.")
    if not terminal.confirm(question):
        raise DelegateError("Not allowed.")


def _grant(root: Path, start: Path, asked: Grant) -> None:
    if not start.is_dir():
        raise DelegateError(f"{start} is not a folder.")
    _require_grantable(root, asked)
    if asked.check:
        asked.check_folder = start.relative_to(checkout_of(start)).as_posix()
    if asked.check or asked.ports or asked.env or asked.show:
        asked.run = True
    destinations = _destinations(with_programs=asked.run)
    grant = consent.with_earlier(root, destinations, asked)
    confirm("allow", consent.question(root, destinations, grant))
    consent.record(root, grant)
    new_tools = "`research` and `implement`" if asked.run else "`research`"
    print(f"Allowed. Restart your agent for it to see {new_tools}.")
    if asked.run:
        print(f"To see whether your tests work in the sandbox, run: offhand check{'' if grant.check else ' CMD'}")


def _require_grantable(root: Path, asked: Grant) -> None:
    from offhand.sandbox.isolation import Isolation
    from offhand.sandbox.loopback import FIRST_PORT

    for port in asked.ports:
        if (isinstance(port, str) or port < FIRST_PORT) and Isolation.chosen(config.load()) is Isolation.BUBBLEWRAP:
            raise DelegateError(f"Here a check has its own loopback. Name each port to relay, from {FIRST_PORT} up.")
    for name in asked.show:
        path = Path(name).resolve()
        if not path.is_file() and not path.is_dir():
            raise DelegateError(f"{name} is not a file or a folder.")
        for private in (root, Path.home(), storage.config_dir(), storage.state_dir(), storage.data_dir()):
            if private.resolve().is_relative_to(path):
                raise DelegateError(f"{name} would show all of {private}. Name only what the check reads.")


def _revoke(root: Path, named: Grant) -> None:
    covering = {path: grant for path, grant in consent.grants().items() if root.is_relative_to(path)}
    for path, grant in covering.items():
        left = _without(grant, named) if vars(named) else None
        consent.record(path, left)
        print(f"Revoked for {path}." + (f" It keeps: {_described(left)}" if left else ""))
    if not covering:
        print(f"{root} was not allowed.")


def _without(grant: Grant, named: Grant) -> Grant:
    if named.run:
        grant = Grant(hosted=grant.hosted, conversations=grant.conversations)
    if named.conversations:
        grant = grant.but(conversations=False)
    if named.check:
        grant = grant.but(check="", check_folder="")
    for name in LISTS:
        grant = grant.but(**{name: [item for item in getattr(grant, name) if item not in getattr(named, name)]})
    return grant


def _described(grant: Grant) -> str:
    """Return where a project's text may go, and the options that would grant the rest."""
    words = ["--conversations"] if grant.conversations else []
    if grant.run:
        words.append("--run")
        if grant.check:
            words += ["--check", grant.check]
        for name, option in _OPTIONS.items():
            for item in getattr(grant, name):
                words += [option, str(item)]
    return f"{'any model' if grant.hosted else 'local models'} {shlex.join(words)}".strip()


def _destinations(with_programs: bool) -> set[str]:
    from offhand.workers.programs import hosted_programs

    settings = config.load()
    try:
        destinations = asyncio.run(ModelClient(settings).destinations())
    except DelegateError:
        destinations = {f"{settings.url} (not answering now) and whatever is behind it"}
    if with_programs:
        destinations |= hosted_programs(settings, settings.named_workers)
    return destinations
