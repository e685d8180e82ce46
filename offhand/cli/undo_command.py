"""`offhand undo`."""

import argparse
from pathlib import Path

from offhand.cli.options import AddCommand
from offhand.project import undoing
from offhand.project.checkouts import checkout_of


def add_commands(add_command: AddCommand) -> None:
    option = add_command("undo", undo)
    option("job", nargs="?", metavar="JOB", help="a job's id (default: this project's latest)")


def undo(args: argparse.Namespace) -> int:
    """take back what a job wrote"""
    receipt = undoing.undo(args.job, checkout_of(Path.cwd()), "offhand undo")
    print(receipt.text)
    return receipt.exit_code
