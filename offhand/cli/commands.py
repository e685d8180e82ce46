"""The command line: parse the arguments, run the command, and turn an expected failure into a message."""

import argparse
import os
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import NoReturn

from offhand import __version__
from offhand.cli.options import AddOption, Handler
from offhand.core.console import prepare_streams
from offhand.core.errors import DelegateError, not_installed
from offhand.project import landing

# Each command with its module in this folder, in the order of `--help`. A new command needs one row here.
DAILY = {
    "allow": "allow_command",
    "check": "check_command",
    "implement": "job_commands",
    "research": "research_command",
    "delegate": "delegate_command",
    "eval": "eval_command",
    "jobs": "job_commands",
    "stop": "job_commands",
    "diff": "job_commands",
    "undo": "undo_command",
    "savings": "report_commands",
    "usage": "report_commands",
}
RARE = {
    "setup": "setup_commands",
    "doctor": "setup_commands",
    "run": "job_commands",
    "verify": "job_commands",
    "cooldown": "cooldown_command",
    "proxy": "setup_commands",
    "uninstall": "setup_commands",
}
MODULES = DAILY | RARE


class CommandParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse would exit 2, which `offhand run` keeps for a step that failed.
        hint = self.epilog or f"See `{self.prog} --help`."
        self.exit(1, f"{self.prog}: {message}\n{hint}\n")


def build_parser(wanted: str = "") -> argparse.ArgumentParser:
    """Return the parser of the `wanted` command, or else of every command."""
    parser = CommandParser(prog="offhand", formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--version", action="version", version=f"offhand {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True, help="`offhand COMMAND --help` says more")

    def add_command(name: str, handler: Handler, hint: str | None = None) -> AddOption:
        command = commands.add_parser(name, description=handler.__doc__, epilog=hint)
        command.set_defaults(handler=handler)
        return command.add_argument

    if wanted in MODULES:  # Loading every module would be much of a quick command's time.
        import_module(f"offhand.cli.{MODULES[wanted]}").add_commands(add_command)
        return parser
    for module in dict.fromkeys(MODULES.values()):
        import_module(f"offhand.cli.{module}").add_commands(add_command)
    parser.description = _overview(commands.choices)
    return parser


def _overview(parsers: Mapping[str, argparse.ArgumentParser]) -> str:
    """Return the commands by group, each with its description up to the first semicolon."""
    lines = ["Hand work to cheap models. With no command, serve MCP on stdio."]
    for title, names in (("daily commands", DAILY), ("set-up, plans and upkeep", RARE)):
        lines.append(f"\n{title}:")
        for name in names:
            summary = str(parsers[name].description).partition(";")[0]
            lines.append(f"  {name:<11}{summary}")
    return "\n".join(lines)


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
