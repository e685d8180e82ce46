"""Give three real bugs to your own workers, at your cost. It needs git, bubblewrap and npm."""

# ruff: noqa: E402
import argparse
import asyncio
import os
import sys
import tempfile
import time
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(REPOSITORY), str(REPOSITORY / "tests")]

from support.product import write
from support.real_projects import BUGS, Bug

from offhand.core import config
from offhand.core.call import Call
from offhand.core.request import Request, Tool
from offhand.implement.job import Job
from offhand.implement.pipeline import run_job
from offhand.implement.plans.plan import Step
from offhand.project import consent
from offhand.project.job_folders import new_job_id
from offhand.project.rules import open_project
from offhand.sandbox.private_copy import private_copy
from offhand.sandbox.sandbox import Sandbox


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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--live", action="store_true", required=True, help="use your configured workers, at your cost")
    parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        live(Path(folder).resolve())
