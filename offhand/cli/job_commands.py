"""`offhand implement`, `run`, `verify`, `jobs` and `diff`."""

import argparse
import asyncio
import itertools
import json
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from offhand.cli.options import PATHS, AddCommand, AddOption, folder, names, positive
from offhand.cli.output import printable, with_progress
from offhand.core import config
from offhand.core.call import COMMAND_LINE, Call
from offhand.core.errors import DelegateError
from offhand.core.request import Request, Tool
from offhand.core.wording import brief
from offhand.models import cooldown
from offhand.project import landing
from offhand.project.checkouts import checkout_of
from offhand.project.job_folders import job_dir

if TYPE_CHECKING:
    from offhand.implement.job import Job

LISTED_JOBS = 20


def add_commands(add_command: AddCommand) -> None:
    option = add_command("implement", implement, "Put TASK first, since a list of paths takes every word after it.")
    option("task", nargs="?", default="", metavar="TASK", help="what to do, or the path of a Markdown plan")
    option("--check", default="", metavar="CMD", help="a shell command that passes when it is done")
    option("--files", **PATHS, help="what may change")
    option("--kind", default="", metavar="refactor", help="behaviour must not change")
    option("--dir", type=folder, default=".", help="the project (default: this folder)")
    option("--job", default="", metavar="JOB", help="go on with this job")
    option("--accept", action="store_true", help="land the patch that --job kept")
    add_command("jobs", jobs)
    option = add_command("diff", diff)
    option("job", nargs="?", metavar="JOB", help="a job's id (default: this project's latest)")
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


def implement(args: argparse.Namespace) -> int:
    """have a cheap worker change code; it lands once the check passes"""
    from offhand.implement.implement import implement as run_tool

    arguments = {name: getattr(args, name) for name in ("files", "check", "kind", "job", "accept")}
    call = Call(config.load(), Request(Tool.IMPLEMENT, args.dir, args.task, **arguments), COMMAND_LINE, sys.argv[1:])
    receipt = with_progress(call, run_tool(call))
    print(printable(receipt.text))
    return receipt.exit_code


def jobs(args: argparse.Namespace) -> int:
    """list this project's recent jobs of implement and run"""
    root = checkout_of(Path.cwd())
    recent = _recent_jobs(root, LISTED_JOBS)
    if not recent:
        raise DelegateError(f"There are no jobs of `implement` or `run` in {root}.")
    for job in recent:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(job.file.stat().st_mtime))
        step = job.steps[0] if job.steps else job.last_step
        title = Path(job.plan).name or (step.title if step else "")
        print(printable(f"{job.id}  {when}  {_standing(job):<20}  {brief(title, 60)}"))
    return 0


def _standing(job: "Job") -> str:
    if job.is_running:
        return "running"
    if not job.verdict:
        return "stopped"
    if job.done or job.draft:
        return f"{job.verdict['status']}, patch kept"
    if job.verdict["files"] and not job.can_be_undone:
        return "undone"
    return f"{job.verdict['status']} unverified" if job.verdict["unverified"] else str(job.verdict["status"])


def diff(args: argparse.Namespace) -> int:
    """show what a job changed, or would change"""
    patch = _patch_of(args.job or _latest_job())
    if sys.stdout.isatty():
        print(printable(patch.decode(errors="replace").replace("\r\n", "\n")), end="")
    else:
        sys.stdout.buffer.write(patch)
    return 0


def _latest_job() -> str:
    root = checkout_of(Path.cwd())
    jobs = landing.jobs_to_undo(root)[:1] + [job.id for job in _recent_jobs(root, 1)]
    if not jobs:
        raise DelegateError(f"There are no jobs in {root}.")
    return max(jobs, key=lambda job: job_dir(job).stat().st_mtime_ns)


def _is_a_chore(job: str) -> bool:
    return not (job_dir(job) / "job.json").exists() and bool(landing.landed(job))


def _patch_of(job_id: str) -> bytes:
    from offhand.implement.job import Job
    from offhand.project.merging import patch

    if _is_a_chore(job_id):
        changes = landing.landed(job_id)
        root = checkout_of(changes[0].path.parent)
        return asyncio.run(patch([replace(change, path=_below(root, change.path)) for change in changes]))
    job = Job.load(job_id)
    if not job.patch_file.is_file():
        raise DelegateError(f"Job {job.id} has changed nothing.")
    return job.patch_file.read_bytes()


def _below(root: Path, path: Path) -> Path:
    """A chore may also write into another allowed project."""
    return path.relative_to(root if path.is_relative_to(root) else path.anchor)


def _recent_jobs(root: Path, most: int) -> list["Job"]:
    from offhand.implement.job import Job

    return list(itertools.islice((job for job in Job.latest_first() if checkout_of(job.folder) == root), most))


def run(args: argparse.Namespace) -> int:
    """carry out a Markdown plan; exits 0 passed, 1 bad plan or settings, 2 a step failed, 3 review pending"""
    from offhand.implement.job import Job

    job = Job.new(config.load(), args.cwd)
    job.plan = str(Path(args.plan).expanduser().absolute())
    job.tier = args.tier
    job.chain = args.chain or job.chain
    job.rounds = args.max_rounds or job.rounds
    return _carry_out(job, args)


def verify(args: argparse.Namespace) -> int:
    """finish a job whose review is pending"""
    from offhand.implement.job import Awaiting, Job

    job = Job.load(args.job)
    if job.waits_for is not Awaiting.REVIEW:
        raise DelegateError(f"Job {job.id} has no review pending.")
    for reviewer in job.reviewers:  # Asking to verify says that they should be tried now.
        cooldown.clear(reviewer)
    return _carry_out(job, args)


def _carry_out(job: "Job", args: argparse.Namespace) -> int:
    from offhand.implement.pipeline import run_job

    if args.verify:
        job.reviewers = [] if args.verify == ["none"] else args.verify
    call = Call(config.load(), Request(Tool.IMPLEMENT, job.folder, job.plan), COMMAND_LINE, [job.plan])
    receipt = with_progress(call, run_job(call, job, args.on_event))
    print(json.dumps(receipt.as_json(), indent=2) if args.json else printable(receipt.text))
    return receipt.exit_code
