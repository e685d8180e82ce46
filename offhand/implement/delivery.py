"""Land a job's work, after checking it again if the project has changed since its copy was made."""

import hashlib

from offhand.core import running
from offhand.core.call import Call
from offhand.core.errors import Conflict
from offhand.core.finding import Finding, doubt, note
from offhand.core.wording import some
from offhand.implement.check.checking import run_check
from offhand.implement.job import Job, digest
from offhand.project.change import Change
from offhand.project.globs import readable_files
from offhand.project.merging import deliver, merged_whole
from offhand.project.rules import Project
from offhand.sandbox.copy_selection import fingerprint
from offhand.sandbox.private_copy import private_copy
from offhand.sandbox.sandbox import Sandbox

RECHECKS = 2  # The user may go on saving files while the check runs again. After this many runs it lands unverified.


async def land_checked(call: Call, job: Job, project: Project, changes: list[Change], check: str) -> list[Change]:
    """Land the changes once `check` has passed on the project as it is now, and return what landed."""
    root = project.root
    # In turns, or two jobs could each find the project unchanged, and land what breaks together.
    async with running.turn(f"delivery-{hashlib.sha256(bytes(root)).hexdigest()[:16]}"):
        findings = []
        runs = 0
        while (
            check and (current := fingerprint(root, await readable_files(project, stand_ins=True))) != job.fingerprint
        ):
            if runs == RECHECKS:
                findings = [doubt("the project kept changing, and the check has not run on it as it is now")]
                break
            runs += 1
            changes, findings = await _check_again(call, job, project, changes, check)
            job.fingerprint = current
        if mixed := await deliver(project, job.id, changes):
            findings.append(doubt(f"merged with edits made meanwhile, and not checked since: {some(mixed)}"))
    job.findings += findings
    job.done = []
    paths = [project.root / change.path for change in changes]
    job.landed = {str(path): digest(path) for path in paths}
    for change in changes:
        call.credit_change(*change.texts)
    return changes


async def _check_again(
    call: Call, job: Job, project: Project, changes: list[Change], check: str
) -> tuple[list[Change], list[Finding]]:
    """Return the changes as they apply to the project now, and what to say of that. Raises Conflict."""
    call.activity = "checking again, since the project has changed"
    with private_copy(project, job.id) as copy:
        await copy.fill()
        state = await merged_whole(changes, copy.original)
        copy.reset(state)
        run = await run_check(Sandbox(call.settings, copy, [check], with_ports=True), check)
        if run.code != 0:
            job.draft_findings.append(Finding(f"merged with edits made meanwhile, the check fails: {run.fault}"))
            raise Conflict(f"The project changed in the meantime, and merged the check fails: {run.fault}")
        findings = [note("merged with edits made meanwhile, and checked again")]
        if outdated := sorted(run.rewritten.keys() & state.keys()):
            findings.append(doubt(f"the check now writes {some(outdated)} differently"))
        return copy.between({}, state), findings
