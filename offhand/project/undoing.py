"""Take back a job at a person's word, and say what that did."""

from pathlib import Path

from offhand.core import config, ledger
from offhand.core.errors import DelegateError
from offhand.core.receipt import Receipt
from offhand.core.status import Status
from offhand.project import landing


def undo(named: str, root: Path, command: str) -> Receipt:
    """Take back the named job, or else the latest below `root`. `command` is how the person asks for that."""
    jobs = [named] if named else landing.jobs_to_undo(root)
    if not jobs:
        raise DelegateError(f"Nothing to undo in {root}.")
    job, *earlier = jobs
    undone, refusals = landing.undo(job)
    lines = [f"{'restored' if change.after else 'removed'} {change.path}" for change in undone]
    lines += [f"refused: {refusal}" for refusal in refusals]
    try:
        if undone or not refusals:
            ledger.record_undo(config.load(), job)
    except (DelegateError, OSError) as error:  # The files are back, and that must still be told.
        lines.append(f"The ledger keeps its credit for this job: {error}")
    if not refusals:
        return Receipt(Status.OK, details=[*lines, f"Job {job} is taken back."])
    lines.append(f"Job {job} is not wholly taken back." if undone else "No file was changed.")
    if earlier:
        lines.append(f"For the job before it, run: {command} {earlier[0]}")
    return Receipt(Status.CONFLICT, details=lines)
