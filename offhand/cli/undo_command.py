"""`offhand undo`."""

import argparse
import sys
from pathlib import Path

from offhand.cli.options import AddCommand
from offhand.core import config, ledger
from offhand.core.errors import DelegateError
from offhand.project import landing
from offhand.project.checkouts import checkout_of


def add_commands(add_command: AddCommand) -> None:
    option = add_command("undo", undo)
    option("job", nargs="?", metavar="JOB", help="a job's id (default: this project's latest)")


def undo(args: argparse.Namespace) -> int:
    """take back what a job wrote"""
    root = checkout_of(Path.cwd())
    jobs = [args.job] if args.job else landing.jobs_to_undo(root)
    if not jobs:
        raise DelegateError(f"Nothing to undo in {root}.")
    job, *earlier = jobs
    undone, refusals = landing.undo(job)
    if undone or not refusals:
        _cancel_credit(job)
    for change in undone:
        print("restored" if change.after else "removed", change.path)
    for refusal in refusals:
        print(f"refused: {refusal}")
    if not refusals:
        print(f"Job {job} is taken back.")
        return 0
    print(f"Job {job} is not wholly taken back.")
    if earlier:
        print(f"For the job before it, run: offhand undo {earlier[0]}")
    return 1


def _cancel_credit(job: str) -> None:
    try:
        ledger.record_undo(config.load(), job)
    except (DelegateError, OSError) as error:  # The files are back, and that must still be told.
        print(f"The ledger keeps its credit for this job: {error}", file=sys.stderr)
