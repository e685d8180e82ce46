"""Time what an `implement` job adds to its model and its checks. With --live, give a real model three real bugs.

It needs the `test` extra, git and bubblewrap, and for --live npm too.
"""

# ruff: noqa: E402
import argparse
import asyncio
import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(REPOSITORY), str(REPOSITORY / "tests")]

from support.product import call_with, connect, git, write
from support.provider import Provider
from support.real_projects import BUGS, Bug
from support.shop import create, edit, worker

from offhand.core import config
from offhand.core.call import Call
from offhand.core.request import Request, Tool
from offhand.jobs.job import Job
from offhand.jobs.pipeline import run_job
from offhand.jobs.plan import Step
from offhand.project import consent
from offhand.project.job_folders import new_job_id
from offhand.project.private_copy import private_copy
from offhand.project.rules import open_project
from offhand.project.sandbox import Sandbox

LINES = "".join(f"def function_{number}(value):\n    return value + {number}\n\n\n" for number in range(90))
CHECK = "for test in tests/*.sh; do sh $test || exit 1; done"
FIX = edit("answer.txt", "41", "42"), create("tests/answer.sh", "grep -q 42 answer.txt\n")


def make_repository(root: Path, files: int) -> None:
    modules = {f"package{n // 400}/part{n // 20}/module{n}.py": f"# {n}\n{LINES}" for n in range(files - 2)}
    write(modules | {"answer.txt": "41\n", "tests/old.sh": "true\n"}, root)
    for arguments in (["init"], ["add", "."], ["-c", "gc.auto=0", "commit", "-m", "first"], ["gc"]):
        git(*arguments, cwd=root)
    consent.record(root, consent.Grant(hosted=True, run=True))


def time_worktree(root: Path) -> float:
    started = time.perf_counter()
    git("worktree", "add", "--detach", root.with_name("worktree"), cwd=root)
    seconds = time.perf_counter() - started
    git("worktree", "remove", root.with_name("worktree"), cwd=root)
    return seconds


async def time_job(root: Path) -> float:
    """The whole call, clean-up included. Its model answers at once and its check is next to nothing."""
    async with connect() as client:
        started = time.perf_counter()
        verdict = (await call_with(client, "implement", task="Make the answer 42", check=CHECK, dir=str(root))).text
        seconds = time.perf_counter() - started
    if not verdict.startswith("OK, landed"):
        sys.exit(f"The job did not land proved:\n{verdict}")
    write({"answer.txt": "41\n"}, root)
    (root / "tests/answer.sh").unlink()
    return seconds


def overhead(scratch: Path, rounds: int) -> None:
    for name in [name for name in os.environ if name.startswith(("DELEGATE_", "XDG_"))]:
        del os.environ[name]
    (scratch / "home").mkdir()
    with Provider(worker(*FIX)) as provider:
        os.environ |= {"HOME": str(scratch / "home"), "DELEGATE_BASE_URL": provider.url}
        for files in (1_000, 10_000):
            root = scratch / "project"
            make_repository(root, files)
            pairs = [(asyncio.run(time_job(root)), time_worktree(root)) for _ in range(rounds + 1)]
            jobs, worktrees = zip(*pairs[1:], strict=True)  # The first round loads modules and warms caches.
            report(files, jobs, worktrees)
            shutil.rmtree(root)


def spread(seconds: tuple[float, ...]) -> str:
    return f"{statistics.median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f})"


def report(files: int, jobs: tuple[float, ...], worktrees: tuple[float, ...]) -> None:
    job = statistics.median(jobs)
    worktree = statistics.median(worktrees)
    print(f"{files:>6} files: job {spread(jobs)}, git worktree add {spread(worktrees)}, ratio {job / worktree:.2f}")


def live(scratch: Path) -> None:
    os.environ["DELEGATE_NO_LOG"] = "1"  # These are not the user's savings.
    solved = 0
    spent = 0.0
    for name, bug in BUGS.items():
        root = scratch / name
        bug.install(root)
        call = Call(config.load(), Request(Tool.IMPLEMENT, root))
        job = Job.new(call.settings, root)
        job.steps = [Step(name, bug.task, bug.check, [])]
        consent.record(root, consent.Grant(hosted=True, run=True))
        try:
            started = time.perf_counter()
            verdict = asyncio.run(run_job(call, job))
            seconds = time.perf_counter() - started
            fixed = bool(verdict.files) and asyncio.run(passes_unseen_test(root, bug))
        finally:
            consent.record(root, None)
        solved += fixed
        spent += call.spent
        print(f"{name}: {'solved' if fixed else 'not solved'}, {call.cost}, {seconds:.1f} s")
        for line in verdict.text.splitlines():
            print(f"    {line}")
    print(f"solved {solved} of {len(BUGS)}, ${spent:.4f} in priced requests")


async def passes_unseen_test(root: Path, bug: Bug) -> bool:
    """A model wrote this code, so it runs in the sandbox here too."""
    write({bug.test_file: bug.test}, root)
    settings = config.load()
    with private_copy(await open_project(settings, root, run=True), new_job_id()) as copy:
        await copy.fill()
        return (await Sandbox(settings, copy, [bug.check]).run(bug.check)).code == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--live", action="store_true", help="use your configured workers, at your cost")
    parser.add_argument("--rounds", type=int, default=9, help="timed pairs for each size")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        if args.live:
            live(scratch)
        else:
            overhead(scratch, args.rounds)


if __name__ == "__main__":
    main()
