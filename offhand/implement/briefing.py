"""What a worker is told."""

from offhand.core.finding import Finding
from offhand.core.receipt import SHOWN_LINES
from offhand.implement.check.checking import CheckRun
from offhand.implement.job import Job
from offhand.implement.plans.plan import REFACTOR, Step
from offhand.sandbox.private_copy import Copy

NOTES_LENGTH = 16_000
_OPENING = "You change code in a private copy of a project. Change no more than the task needs, and do not commit."
_ANY_WORK = """For a fix or a feature, write a test that fails without it, then make it pass. \
To make a failing check pass, mend the causes. If only tests are asked for, leave the source alone. \
Change what an existing test expects only where the task changes that behaviour."""
_REFACTORING = """This is a refactoring, so behaviour must not change. The existing tests are the proof: \
add none, and change them only to follow a name that you renamed or moved."""
_CLOSING = """Never delete, skip or weaken a test, silence a warning, or change the check's configuration: \
code verifies this, and runs the check when you are done.
Follow the project's conventions. If it has a formatter, run that on the files that you changed before you end.
End with a line "DONE: " that says what you did. If any part is not done, add a line "UNDONE: " that says which.
If you cannot go on without a decision, end with a line "BLOCKED: " and your question."""


def rules(step: Step) -> str:
    return "\n".join([_OPENING, _REFACTORING if step.kind == REFACTOR else _ANY_WORK, _CLOSING])


def task(step: Step) -> str:
    parts = [f"The task: {step.task}"]
    if step.check:
        parts.append(f"It is done when this command passes: {step.check}")
    if step.files and "." not in step.files:
        parts.append(f"Only these may change, besides tests: {', '.join(step.files)}")
    return "\n\n".join(parts)


def baseline(before: CheckRun, copy: Copy) -> str:
    """Return how the check fared before the work."""
    if before.code == 0:
        return "Before any change, the check passes."
    return copy.hide_output(f"Before any change, the check fails ({before.outcome}):\n{before.account}")


def handover(patch: bytes, notes: str, copy: Copy) -> str:
    """Return what a worker is told of the one before it, which became unavailable."""
    parts = ["Another worker began this task. Go on from where it stopped."]
    if patch:
        parts.append(f"Its changes are in place:\n{copy.hide_output(patch.decode(errors='replace'))[:NOTES_LENGTH]}")
    return "\n\n".join([*parts, f"Its notes:\n{notes}"])


def faults(findings: list[Finding], is_in_place: bool, copy: Copy) -> str:
    if not findings:
        return ""
    whose = "The work so far, which is still in place," if is_in_place else "An earlier attempt, now discarded,"
    lines = [f"{whose} was rejected:", *map(_listed, findings)]
    return copy.hide_output("\n".join(lines))


def _listed(finding: Finding) -> str:
    lines = [f"- {finding.text}", *map(str, finding.lines[:SHOWN_LINES]), finding.detail]
    return "\n".join(lines).rstrip()


def background(job: Job, clashing_patch: bytes, copy: Copy) -> str:
    """Return what the worker of a follow-up is told: where the job stands, and what was learnt."""
    parts = []
    if job.last_step and not job.draft:
        parts.append(f"The task before this one: {job.last_step.task}")
    if job.draft:
        parts.append(f"Earlier work on this is in place, in: {', '.join(str(change.path) for change in job.draft)}")
    if job.draft_findings:
        parts.append("\n".join(["It has not landed, because:", *map(_listed, job.draft_findings)]))
    if clashing_patch:
        lead = "These files have changed since, so this part of it is not in place. Make it again:"
        parts.append(f"{lead}\n{clashing_patch.decode(errors='replace')[:NOTES_LENGTH]}")
    if job.learnt or job.said:
        parts.append(f"Notes of the worker before you. Files may have changed since.\n{job.learnt or job.said}")
    return copy.hide_output("\n\n".join(parts)) if parts else ""


def with_notes(learnt: str, notes: list[str]) -> str:
    """Return the latest of what was learnt, with these notes added."""
    # A mask means nothing outside the conversation that it was made in.
    return "\n\n".join([learnt, *notes]).strip()[-NOTES_LENGTH:].replace("OFFHAND_MASK", "SECRET")
