"""`offhand check`."""

import argparse
import asyncio
from pathlib import Path

from offhand.cli.allow_command import confirm
from offhand.cli.options import AddCommand
from offhand.core import config, paths
from offhand.core.errors import DelegateError
from offhand.project import consent
from offhand.project.checkouts import project_of


def add_commands(add_command: AddCommand) -> None:
    option = add_command("check", check)
    option("command", nargs="?", default="", metavar="CMD", help="a shell command, in quotes (default: the project's)")


def check(args: argparse.Namespace) -> int:
    """see whether a check works in the sandbox; it runs outside too, and asks first"""
    from offhand.cli.output import printable
    from offhand.implement.check.comparison import compare
    from offhand.implement.preflight import ports_turn, usual_check
    from offhand.project.rules import Project
    from offhand.sandbox.isolation import Isolation

    settings = config.load()
    Isolation.chosen(settings)
    folder = paths.real(Path.cwd())
    command = args.command.strip() or usual_check(folder)
    if not command:
        raise DelegateError('Name the command, as in `offhand check "pytest -q"`.')
    question = f"    {command}\nRun this in {folder} with your full rights, and then in the sandbox? It grants nothing."
    confirm("check", printable(question))
    print("Running. The outputs are shown at the end, if they differ.")
    top, _ = consent.for_running(folder)

    async def in_turn() -> tuple[bool, list[str]]:
        async with ports_turn(folder):
            return await compare(settings, Project(folder, {top: project_of(top)}), command)

    agree, report = asyncio.run(in_turn())
    print(printable("\n\n".join(report)))
    return 0 if agree else 1
