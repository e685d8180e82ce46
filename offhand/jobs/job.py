"""A job as it is stored: what is still to do, the work so far, and its last verdict."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from offhand.core import running
from offhand.core.config import Settings
from offhand.core.errors import DelegateError
from offhand.core.storage import read_record, replace_file
from offhand.jobs.plan import Step
from offhand.project.change import Change
from offhand.project.job_folders import JOBS, job_dir, new_job_id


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
    doubts: list[str] = field(default_factory=list)
    done: list[Change] = field(default_factory=list)  # What those steps changed.
    draft: list[Change] = field(default_factory=list)  # The unfinished step's work, on top of that.
    waits_for: Awaiting = Awaiting.NOTHING
    worker: str = ""  # Who made the latest attempt.
    question: str = ""
    attempts: int = 0
    charged: float = 0
    history: list[str] = field(default_factory=list)  # The paragraphs of its report.
    verdict: dict[str, Any] | None = None  # The last receipt, as JSON.
    # Version 1 has none of the rest.
    last_step: Step | None = None  # The latest to pass. A follow-up takes its check and files.
    remarks: list[str] = field(default_factory=list)  # Lines for the verdict, on the steps that have passed.
    draft_proof: str = ""  # What was shown of the draft,
    objections: list[str] = field(default_factory=list)  # and why it has not landed.
    said: str = ""  # The worker's last words.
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
        stored = record["job"]
        stored["folder"] = Path(stored["folder"])
        stored["steps"] = [Step(**step) for step in stored["steps"]]
        stored["done"] = [Change.from_json(change) for change in stored["done"]]
        stored["draft"] = [Change.from_json(change) for change in stored["draft"]]
        stored["waits_for"] = Awaiting(stored["waits_for"])
        stored["history"] = stored.pop("story")
        if stored.get("last_step"):
            stored["last_step"] = Step(**stored["last_step"])
        return Job(**stored)

    @staticmethod
    def latest_first() -> Iterator["Job"]:
        for file in sorted(JOBS.folder.glob("*/job.json"), key=lambda file: file.stat().st_mtime, reverse=True):
            with suppress(DelegateError):
                yield Job.load(file.parent.name)

    def save(self) -> None:
        stored = dict(vars(self))
        stored["folder"] = str(self.folder)
        stored["steps"] = [asdict(step) for step in self.steps]
        stored["done"] = [change.to_json() for change in self.done]
        stored["draft"] = [change.to_json() for change in self.draft]
        stored["story"] = stored.pop("history")
        stored["last_step"] = self.last_step and asdict(self.last_step)
        replace_file(self.file, json.dumps({"v": 2, "job": stored}).encode())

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
            yield


def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""
