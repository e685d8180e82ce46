"""Give each commit's task to the workers, and let the commit's own tests judge what would have landed."""

import asyncio
import os
import time
from dataclasses import dataclass, field

from offhand.core import ledger, running
from offhand.core.budget import Budget
from offhand.core.call import Call
from offhand.core.errors import DelegateError
from offhand.core.receipt import Receipt
from offhand.core.status import Status
from offhand.core.wording import brief, some
from offhand.implement.check.checking import run_check
from offhand.implement.evaluation.commits import Commit, check_out_parent, latest_small
from offhand.implement.events import Events
from offhand.implement.job import Job
from offhand.implement.plans.plan import Step
from offhand.implement.step import RunContext, StepRun
from offhand.project.change import Change, Changes
from offhand.project.rules import Project
from offhand.sandbox.copy_selection import Selection
from offhand.sandbox.private_copy import private_copy
from offhand.sandbox.sandbox import Sandbox
from offhand.workers.roster import default_workers, workers_named


@dataclass(frozen=True)
class Trial:
    """What one chain of workers made of one commit. The names are those of `--json`."""

    commit: str
    subject: str
    model: str
    verdict: str
    solved: bool
    cost_usd: float
    seconds: float
    turns: int
    cause: str  # Why nothing landed.


@dataclass
class Evaluation:
    call: Call  # It holds what all the trials share: the settings, the budget and the client.
    project: Project
    check: str
    models: list[str]  # To compare. Without any, the configured workers are tried as one.
    trials: list[Trial] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # Why, by commit.

    async def run(self, count: int) -> None:
        """Try the latest `count` small commits side by side, within one job's budget."""
        self.call.budget = Budget.for_job(self.call.settings, 0)
        await workers_named(self.call, self.models, "flash")  # An unknown name fails before any work.
        commits = await latest_small(self.project, count)
        if not commits:
            raise DelegateError("None of the project's latest commits is small, and changes both source and tests.")
        self.call.total = len(commits)
        selection = Selection(self.project)
        await selection.files()
        # The checks need the processor, and must not time out because of each other.
        places = asyncio.Semaphore(min(self.call.settings.parallel, os.cpu_count() or 1))

        async def in_turn(commit: Commit) -> None:
            async with places:
                await self._try_commit(commit, selection.dependencies)

        await asyncio.gather(*map(in_turn, commits))
        order = [commit.id for commit in commits]
        self.trials.sort(key=lambda trial: order.index(trial.commit))

    async def _try_commit(self, commit: Commit, dependencies: set[str]) -> None:
        root = self.project.root
        with running.owned("eval") as scratch:
            top = scratch.resolve() / root.name
            await check_out_parent(root, commit, top, dependencies)
            folder = top / self.project.folder.relative_to(root)
            folder.mkdir(parents=True, exist_ok=True)
            parent = Project(folder, {top: self.project.checkouts[root]}, stands_for=root)
            self.call.activity = f"{commit.id[:8]}: running its tests"
            if not await self._failure(parent, commit.tests):
                self.skipped[commit.id] = f"the check passes without its fix. Does it run {some(list(commit.tests))}?"
            elif failure := await self._failure(parent, commit.state):
                self.skipped[commit.id] = f"the check fails on it: {brief(failure, 200)}"
            else:
                for model in self.models or [""]:
                    self.call.activity = f"{commit.id[:8]}: {model or 'a worker'} is working"
                    self.trials.append(await self._trial(parent, commit, model))
        self.call.done += 1

    async def _failure(self, parent: Project, state: Changes) -> str | None:
        """Return why the check fails on a state of the files, in a copy that no worker sees, or None if it passes."""
        with private_copy(parent, "eval") as copy:
            await copy.fill()
            copy.reset(state)
            run = await run_check(Sandbox(self.call.settings, copy, [self.check]), self.check)
        return None if run.code == 0 else run.fault

    async def _trial(self, parent: Project, commit: Commit, model: str) -> Trial:
        call = Call(self.call.settings, self.call.request, model_clients=self.call.model_clients)
        call.budget = self.call.budget
        job = Job.new(call.settings, parent.folder)
        job.chain = [model] if model else job.chain
        landed: list[Change] = []

        async def work() -> Receipt:
            landed.extend(await self._work(call, job, parent, commit))
            return Receipt(Status.OK, findings=job.findings)

        started = time.monotonic()
        receipt = await ledger.recorded(call, work())
        seconds = time.monotonic() - started
        solved = bool(landed) and not await self._failure(parent, commit.with_its_tests(landed))
        return Trial(
            commit=commit.id,
            subject=commit.subject,
            model=model or job.worker,
            verdict=receipt.verdict,
            solved=solved,
            cost_usd=round(call.spent, 6),
            seconds=round(seconds, 1),
            turns=sum(usage.requests for usage in call.usage.values()),
            cause=brief(receipt.headline),
        )

    async def _work(self, call: Call, job: Job, parent: Project, commit: Commit) -> list[Change]:
        """Return what `implement` would land for the commit's task, or raise as it would."""
        # As a caller would, name the tests whose expectations are meant to change. Any other file may change too.
        files = [str(parent.root / name) for name in ("", *commit.tests)]
        files = [os.path.relpath(file, parent.folder) for file in files]
        step = Step(brief(commit.subject, 60), await commit.task(), self.check, files)
        workers = await workers_named(call, job.chain, job.tier) or await default_workers(call)
        reviewers = await workers_named(call, job.reviewers, job.tier)
        with private_copy(parent, job.id) as copy:
            await copy.fill()
            sandbox = Sandbox(call.settings, copy, [self.check])
            run = StepRun(RunContext(call, job, copy, sandbox, workers, reviewers, Events(job.id)), step, {}, {})
            await run.until_accepted(review_first=False)
            return copy.between({}, run.state)
