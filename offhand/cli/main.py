"""The command line: parse the arguments, run the command, and turn an expected failure into a message."""

import argparse
import sys
from collections.abc import Sequence
from typing import NoReturn

from offhand import __version__
from offhand.cli import reports
from offhand.cli.arguments import AddCommand, AddOption, Handler
from offhand.core.console import prepare_streams
from offhand.core.errors import DelegateError
from offhand.project import landing


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse would exit 2, which `offhand run` keeps for a step that failed.
        hint = self.epilog or f"See `{self.prog} --help`."
        self.exit(1, f"{self.prog}: {message}\n{hint}\n")


def build_parser(only_reports: bool = False) -> argparse.ArgumentParser:
    parser = Parser(prog="offhand", description="Hand chores to cheap models. With no command, serve MCP on stdio.")
    parser.add_argument("--version", action="version", version=f"offhand {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def add_command(name: str, handler: Handler, hint: str | None = None) -> AddOption:
        command = commands.add_parser(name, help=handler.__doc__, description=handler.__doc__, epilog=hint)
        command.set_defaults(handler=handler)
        return command.add_argument

    if not only_reports:
        _add_other_commands(add_command)
    reports.add_commands(add_command)
    return parser


def _add_other_commands(add_command: AddCommand) -> None:
    """They load asyncio and the HTTP client, which would be a third of a report's time."""
    from offhand.cli import cooldown, delegate, jobs, project, research
    from offhand.cli.setup import add_setup_commands

    add_setup_commands(add_command)
    for module in (project, delegate, research, jobs, cooldown):
        module.add_commands(add_command)


def main(arguments: Sequence[str]) -> int:
    prepare_streams()
    args = build_parser(only_reports=arguments[0] in ("usage", "savings")).parse_args(arguments)
    try:
        landing.recover()
        return int(args.handler(args))
    except (DelegateError, OSError) as error:
        from offhand.cli.output import printable

        print(printable(str(error)), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return 130
