"""The command line: parse the arguments, run the command, and turn an expected failure into a message."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from offhand import __version__
from offhand.cli.arguments import AddOption, Handler
from offhand.core.console import prepare_streams
from offhand.core.errors import DelegateError, not_installed
from offhand.project import landing

MODULES = ("setup", "project", "delegate", "research", "jobs", "cooldown", "reports")
# Loading every module would be much of these commands' time.
QUICK_COMMANDS = {"delegate": "delegate", "usage": "reports", "savings": "reports", "undo": "project"}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse would exit 2, which `offhand run` keeps for a step that failed.
        hint = self.epilog or f"See `{self.prog} --help`."
        self.exit(1, f"{self.prog}: {message}\n{hint}\n")


def build_parser(wanted: str = "") -> argparse.ArgumentParser:
    """With every command, or only with the module that has the `wanted` one."""
    parser = Parser(prog="offhand", description="Hand chores to cheap models. With no command, serve MCP on stdio.")
    parser.add_argument("--version", action="version", version=f"offhand {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def add_command(name: str, handler: Handler, hint: str | None = None) -> AddOption:
        command = commands.add_parser(name, help=handler.__doc__, description=handler.__doc__, epilog=hint)
        command.set_defaults(handler=handler)
        return command.add_argument

    for module in [QUICK_COMMANDS[wanted]] if wanted in QUICK_COMMANDS else MODULES:
        import_module(f"offhand.cli.{module}").add_commands(add_command)
    return parser


def main(arguments: Sequence[str]) -> int:
    prepare_streams()
    try:
        args = build_parser(arguments[0]).parse_args(arguments)
        landing.recover()
        return int(args.handler(args))
    except BrokenPipeError:  # The reader, such as `head`, has had enough. Python's last flush must not complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except ModuleNotFoundError as error:
        print(not_installed(error), file=sys.stderr)
        return 1
    except (DelegateError, OSError) as error:
        from offhand.cli.output import printable

        print(printable(str(error)), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return 130
