"""A job as it is stored: what is still to do, the work so far, and its last verdict."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from offhand.core import running
from offhand.core.config import Settings
from offhand.core.errors import DelegateError
from offhand.core.finding import Finding, Weight, doubt, note
from offhand.core.storage import read_record
from offhand.implement.plans.plan import Step
from offhand.project import landing
from offhand.project.change import Change
from offhand.project.checkouts import checkout_of
from offhand.project.job_folders import JOBS, job_dir, new_job_id
from offhand.project.merging import combined
from offhand.project.records import restored, write_record

VERSION = 3


class Awaiting(StrEnum):
    NOTHING = ""
    ANSWER = "answer"
    REVIEW = "review"
    DECISION = "decision"


@dataclass
class Job:
    id: str
    folder: Path
    chain: list[str]
    reviewers: list[str]
    rounds: int
    tier: str = "flash"
    plan: str = ""  # A path to read the steps from, when there are none yet.
    steps: list[Step] = field(default_factory=list)  # Those still to do.
    passed: list[str] = field(default_factory=list)  # A line for each step that has passed and not yet landed.
    findings: list[Finding] = field(default_factory=list)  # On those steps.
    done: list[Change] = field(default_factory=list)  # What those steps changed.
    draft: list[Change] = field(default_factory=list)  # The unfinished step's work, on top of that.
    waits_for: Awaiting = Awaiting.NOTHING
    worker: str = ""  # Who made the latest attempt.
    question: str = ""
    attempts: int = 0
    charged: float = 0
    history: list[str] = field(default_factory=list)  # The paragraphs of its report.
    verdict: dict[str, Any] | None = None  # The last receipt, as JSON.
    last_step: Step | None = None  # The latest to pass. A follow-up takes its check and files.
    draft_proof: str = ""  # What the check showed of the draft,
    draft_findings: list[Finding] = field(default_factory=list)  # and what stands against it.
    shown: list[str] = field(default_factory=list)  # The questions that the last receipt showed whole.
    fingerprint: str = ""  # Of the project that the check last ran on.
    said: str = ""  # The worker's last words.
    unfinished: str = ""  # Why its work may not be whole, whatever those say.
    learnt: str = ""  # What it read and ran.
    landed: dict[str, str] = field(default_factory=dict)  # The last landing's files, each with its digest.

    @staticmethod
    def new(settings: Settings, folder: Path) -> "Job":
        return Job(new_job_id(), folder, settings.chain, settings.reviewers, settings.max_rounds)

    @staticmethod
    def load(job_id: str) -> "Job":
        record = read_record(job_dir(job_id) / "job.json")
        if not record:
            raise DelegateError(f"There is no job {job_id}. Jobs are kept for {JOBS.keep_days} days.")
        if record["v"] < 3:
            _upgrade(record["job"])
        return restored(record["job"], Job)

    @staticmethod
    def latest_first(checkout: Path) -> Iterator["Job"]:
        for file in sorted(JOBS.folder.glob("*/job.json"), key=lambda file: file.stat().st_mtime, reverse=True):
            with suppress(DelegateError):
                job = Job.load(file.parent.name)
                if checkout_of(job.folder) == checkout:
                    yield job

    def save(self) -> None:
        write_record(self.file, {"v": VERSION, "job": self})

    def changes_so_far(self, root: Path) -> list[Change]:
        """Return what it has landed in the project at `root`, and what its finished steps have changed since."""
        landed = [change for change in landing.landed(self.id) if change.path.is_relative_to(root)]
        return combined([], [change._replace(path=change.path.relative_to(root)) for change in landed] + self.done)

    @property
    def file(self) -> Path:
        return job_dir(self.id) / "job.json"

    @property
    def patch_file(self) -> Path:
        return job_dir(self.id) / "change.patch"

    @property
    def report_file(self) -> Path:
        return job_dir(self.id) / "report.md"

    @property
    def stop_file(self) -> Path:
        """Return the file that asks it to stop. A signal would end the whole server that runs it."""
        return job_dir(self.id) / "stop"

    @property
    def can_be_undone(self) -> bool:
        return any(job_dir(self.id).glob("undo-*.json"))

    @property
    def is_running(self) -> bool:
        return running.is_locked(f"job-{self.id}")

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Mark it as running, so that no other process resumes it meanwhile."""
        if self.is_running:
            raise DelegateError(f"Job {self.id} is already running.")
        with running.lock(f"job-{self.id}", running.GLANCE_SECONDS):
            self.stop_file.unlink(missing_ok=True)  # It was meant for an earlier run.
            yield


def _upgrade(stored: dict[str, Any]) -> None:
    """Bring a job of version 1 or 2 up to date. Those have lists of sentences in place of findings."""
    stored["history"] = stored["story"]
    stored["findings"] = [*map(doubt, stored["doubts"]), *map(note, stored.get("remarks", []))]
    weight = Weight.QUESTION if stored["waits_for"] == Awaiting.DECISION else Weight.FAULT
    stored["draft_findings"] = [Finding(text, weight) for text in stored.get("objections", [])]


def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""
