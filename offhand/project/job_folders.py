"""Each job's private folder, for undo records and reports. They hold content, so they are pruned."""

import os
import re
from pathlib import Path

from offhand.core.errors import DelegateError
from offhand.core.shelf import Shelf

JOBS = Shelf("jobs", keep_days=30)


def new_job_id() -> str:
    JOBS.prune()
    return os.urandom(4).hex()


def is_job_id(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{8}", text))


def job_dir(job: str) -> Path:
    if not is_job_id(job):
        raise DelegateError("That is not a job id. An id has eight characters and stands in the job's reply.")
    return JOBS.folder / job
