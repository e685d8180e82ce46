"""`offhand run` and `offhand verify`."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from offhand.cli.arguments import AddCommand, AddOption, folder, names, positive
from offhand.cli.output import printable, with_progress
from offhand.core import config
from offhand.core.call import Call
from offhand.core.errors import DelegateError
from offhand.core.request import Request, Tool
from offhand.models import cooldown

if TYPE_CHECKING:
    from offhand.jobs.job import Job


def add_commands(add_command: AddCommand) -> None:
    option = add_command("run", run)
    option("plan", metavar="PLAN.md")
    option("--cwd", type=folder, default=".", metavar="DIR", help="the project (default: this folder)")
    option("--chain", type=names, metavar="A,B", help="workers to try, in order")
    option("--max-rounds", type=positive, metavar="N", help="tries for each worker at each step")
    option("--tier", choices=["flash", "pro"], default="flash", help="which of a worker's models to use")
    _add_shared_options(option)
    option = add_command("verify", verify)
    option("job", metavar="JOB")
    _add_shared_options(option)


def _add_shared_options(option: AddOption) -> None:
    option("--verify", type=names, metavar="A,B|none", help="the reviewers")
    option("--on-event", default="", metavar="CMD", help="a shell command that gets each event as JSON on stdin")
    option("--json", action="store_true", help="print the verdict as JSON")


def run(args: argparse.Namespace) -> int:
    """carry out a Markdown plan; exits 0 passed, 1 bad plan or settings, 2 a step failed, 3 review pending"""
    from offhand.jobs.job import Job

    job = Job.new(config.load(), args.cwd)
    job.plan = str(Path(args.plan).expanduser().absolute())
    job.tier = args.tier
    job.chain = args.chain or job.chain
    job.rounds = args.max_rounds or job.rounds
    return _carry_out(job, args)


def verify(args: argparse.Namespace) -> int:
    """finish a job whose review is pending"""
    from offhand.jobs.job import Awaiting, Job

    job = Job.load(args.job)
    if job.waits_for is not Awaiting.REVIEW:
        raise DelegateError(f"Job {job.id} has no review pending.")
    for reviewer in job.reviewers:  # Asking to verify says that they should be tried now.
        cooldown.clear(reviewer)
    return _carry_out(job, args)


def _carry_out(job: "Job", args: argparse.Namespace) -> int:
    from offhand.jobs.pipeline import run_job

    if args.verify:
        job.reviewers = [] if args.verify == ["none"] else args.verify
    call = Call(config.load(), Request(Tool.IMPLEMENT, job.folder, job.plan), typed=[job.plan])
    receipt = with_progress(call, run_job(call, job, args.on_event))
    print(json.dumps(receipt.as_json(), indent=2) if args.json else printable(receipt.text))
    return receipt.exit_code
