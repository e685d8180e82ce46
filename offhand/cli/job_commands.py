"""`offhand implement`, `run`, `verify`, `jobs`, `stop` and `diff`."""

import argparse
import asyncio
import itertools
import json
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

from offhand.cli.options import PATHS, AddCommand, AddOption, folder, names, positive
from offhand.cli.output import printable, with_progress
from offhand.core import config
from offhand.core.call import COMMAND_LINE, Call
from offhand.core.errors import DelegateError
from offhand.core.request import Request, Tool
from offhand.core.wording import brief, some
from offhand.models import cooldown
from offhand.project import landing
from offhand.project.checkouts import checkout_of
from offhand.project.job_folders import job_dir

if TYPE_CHECKING:
    from offhand.implement.job import Job

LISTED_JOBS = 20
STOP_SECONDS = 30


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
    option = add_command("stop", stop)
    option("job", nargs="?", metavar="JOB", help="a job's id (default: the one that runs in this project)")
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
    """list this project's recent jobs, and the chores that wrote files"""
    for job_id in _recent_ids():
        print(_row(job_id))
    return 0


def _recent_ids() -> list[str]:
    """Return the ids of this project's jobs and chores, latest first."""
    root = checkout_of(Path.cwd())
    found = {*landing.jobs_to_undo(root), *(job.id for job in _recent_jobs(root))}
    if not found:
        raise DelegateError(f"There are no jobs in {root}.")
    return sorted(found, key=_last_change, reverse=True)[:LISTED_JOBS]


def _last_change(job_id: str) -> float:
    return job_dir(job_id).stat().st_mtime


def _row(job_id: str) -> str:
    from offhand.implement.job import Job

    if _is_a_chore(job_id):
        standing = "written"
        title = f"delegate: {some([change.path.name for change in landing.landed(job_id)])}"
    else:
        job = Job.load(job_id)
        standing = _standing(job)
        step = job.steps[0] if job.steps else job.last_step
        title = Path(job.plan).name or (step.title if step else "")
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(_last_change(job_id)))
    return printable(f"{job_id}  {when}  {standing:<20}  {brief(title, 60)}")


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


def stop(args: argparse.Namespace) -> int:
    """stop a running job, and keep its patch"""
    from offhand.implement.job import Job

    candidates = [Job.load(args.job)] if args.job else _recent_jobs(checkout_of(Path.cwd()))
    live = [job for job in candidates if job.is_running]
    if not live:
        raise DelegateError(f"Job {args.job} is not running." if args.job else "No job is running in this project.")
    job, *others = live
    if others:
        raise DelegateError("\n".join(["Several jobs are running. Name one:", *(_row(each.id) for each in live)]))
    job.stop_file.touch()
    deadline = time.monotonic() + STOP_SECONDS
    while job.is_running:  # Asking takes a tenth of a second.
        if time.monotonic() > deadline:
            raise DelegateError(f"Job {job.id} was asked to stop, and is still running.")
    print(_row(job.id))
    return 0


def diff(args: argparse.Namespace) -> int:
    """show what a job changed, or would change"""
    patch = _patch_of(args.job or _recent_ids()[0])
    if sys.stdout.isatty():
        print(printable(patch.decode(errors="replace").replace("\r\n", "\n")), end="")
    else:
        sys.stdout.buffer.write(patch)
    return 0


def _is_a_chore(job: str) -> bool:
    return not (job_dir(job) / "job.json").exists() and bool(landing.landed(job))


def _patch_of(job_id: str) -> bytes:
    from offhand.implement.job import Job
    from offhand.project.merging import patch

    if _is_a_chore(job_id):
        changes = landing.landed(job_id)
        root = checkout_of(changes[0].path.parent)
        return asyncio.run(patch([change._replace(path=_below(root, change.path)) for change in changes]))
    job = Job.load(job_id)
    if not job.patch_file.is_file():
        raise DelegateError(f"Job {job.id} has changed nothing.")
    return job.patch_file.read_bytes()


def _below(root: Path, path: Path) -> Path:
    """A chore may also write into another allowed project."""
    return path.relative_to(root if path.is_relative_to(root) else path.anchor)


def _recent_jobs(root: Path) -> list["Job"]:
    from offhand.implement.job import Job

    return list(itertools.islice(Job.latest_first(root), LISTED_JOBS))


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
