"""`offhand allow` and `offhand undo`."""

import argparse
import asyncio
import sys
from pathlib import Path

from offhand.cli.options import AddCommand, folder
from offhand.core import config, ledger
from offhand.core.errors import DelegateError
from offhand.models.model_client import ModelClient
from offhand.project import consent, landing
from offhand.project.checkouts import checkout_of, project_of


def add_commands(add_command: AddCommand) -> None:
    option = add_command("allow", allow)
    option("dir", nargs="?", type=folder, default=".", metavar="DIR", help="a project's folder (default: this one)")
    option("--run", action="store_true", help="also allow `implement` and `offhand run`, which run commands")
    option("--revoke", action="store_true", help="take consent back (with --run: only for running commands)")
    option = add_command("undo", undo)
    option("job", nargs="?", metavar="JOB", help="a job's id (default: this project's latest)")


def allow(args: argparse.Namespace) -> int:
    """let offhand use a project, and with --run its tests; asks on a terminal"""
    root = project_of(args.dir)
    if args.revoke:
        _revoke(root, only_running=args.run)
        return 0
    if not args.dir.is_dir():
        raise DelegateError(f"{args.dir} is not a folder.")
    if not sys.stdin.isatty():
        raise DelegateError("`offhand allow` asks a person, so it needs a terminal. For CI, see docs/security.md.")
    destinations = _destinations(with_programs=args.run)
    print(consent.question(root, destinations, args.run), "[y/N] ", end="", flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise DelegateError("Not allowed.")
    consent.give(root, destinations, args.run)
    new_tools = "`research` and `implement`" if args.run else "`research`"
    print(f"Allowed. Restart your agent for it to see {new_tools}.")
    return 0


def _revoke(root: Path, only_running: bool) -> None:
    covering = {path: grant for path, grant in consent.grants().items() if root.is_relative_to(path)}
    for path, grant in covering.items():
        consent.record(path, consent.Grant(grant.hosted, run=False) if only_running else None)
    if covering:
        print(f"Revoked for {', '.join(map(str, covering))}.")
    else:
        print(f"{root} was not allowed.")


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
