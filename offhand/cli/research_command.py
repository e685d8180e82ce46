"""`offhand research`."""

import argparse

from offhand.cli.options import PATHS, AddCommand, folder
from offhand.cli.output import run_tool
from offhand.core.request import Request, Tool


def add_commands(add_command: AddCommand) -> None:
    hint = "Put QUESTION first, since a list of paths takes every word after it."
    option = add_command("research", research, hint)
    option("question", metavar="QUESTION")
    option("--paths", **PATHS, help="look only here")
    option("--dir", type=folder, default=".", help="the project (default: this folder)")


def research(args: argparse.Namespace) -> int:
    """ask a question about the repository, and get checked citations"""
    return run_tool(Request(Tool.RESEARCH, args.dir, args.question, files=args.paths))
