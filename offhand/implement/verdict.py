"""How a job ended: its receipt, and the report that is kept beside it."""

from collections.abc import Sequence
from dataclasses import replace

from offhand.core import ledger
from offhand.core.call import COMMAND_LINE, Call
from offhand.core.credit import line_changes
from offhand.core.errors import DelegateError, Rejected, Unavailable
from offhand.core.finding import Weight, weighing
from offhand.core.receipt import Receipt, status_of
from offhand.core.status import Status
from offhand.core.storage import replace_file
from offhand.core.threads import without_awaiting
from offhand.core.wording import brief, plural, some
from offhand.formats.diffs import describe
from offhand.implement.check.setup_faults import BrokenSetUp
from offhand.implement.job import Awaiting, Job
from offhand.models.chain import NoWorker
from offhand.project.change import Change
from offhand.project.merging import combined, patch
from offhand.secrets.mask import Masks

Stop = DelegateError | OSError


def conclude(call: Call, job: Job, landed: Sequence[Change], stop: Stop | None, answer: Receipt | None) -> Receipt:
    """Store the job with its verdict. `stop` is what ended it early, and `answer` stands in place of a change."""
    if shown := combined(job.done, job.draft) or landed:
        replace_file(job.patch_file, without_awaiting(patch(shown)))
    receipt = _receipt(call, job, landed, stop)
    if answer:
        receipt = replace(answer, closing=_off_commands(job, landed), footer=[job.worker, call.cost], job=job.id)
    _write_report(job, receipt, stop)
    job.verdict = receipt.as_json()
    job.charged = call.budget.spent
    job.shown = [finding.text for finding in weighing(Weight.QUESTION, receipt.shown_whole())]
    if landed:
        job.passed = []
        job.findings = []
    job.save()
    return receipt


def _receipt(call: Call, job: Job, landed: Sequence[Change], stop: Stop | None) -> Receipt:
    hide = Masks().hide  # Causes and findings quote a check's output and the project's lines.
    status = status_of(stop) if stop else Status.OK
    cause = hide(_cause(job, stop)) if stop else ""
    details = []
    findings = []
    changes = list(landed)
    if landed:
        details.append(_proof_line(job))
        findings += job.findings
    if landed and stop:
        details.append(f"{status} {cause}")
        if status is not Status.BLOCKED:  # A plan may land its first steps, and still have a question.
            status = Status.PARTIAL
    if job.waits_for is Awaiting.DECISION:
        details.append(f"proof: {job.draft_proof}")
        findings += job.draft_findings
        changes = combined(landed, job.draft)
    closing = _last_words(job)
    if not isinstance(stop, Unavailable):
        closing += getattr(stop, "__notes__", [])
    if not landed:
        closing.append("Nothing landed.")
    if call.kind == ledger.OFF:
        closing += _off_commands(job, landed)
    else:
        closing += _next_steps(job, stop, call.client == COMMAND_LINE)
    needs_reading = any(finding.weight is not Weight.NOTE for finding in findings)
    return Receipt(
        status,
        headline=cause,
        details=list(map(hide, details)),
        findings=[replace(finding, text=hide(finding.text)) for finding in findings],
        diff=describe([change.edit for change in changes if needs_reading]),
        closing=list(map(hide, closing)),
        footer=[plural(job.attempts, "attempt"), call.cost],
        job=job.id,
        landed=some([_with_line_counts(change) for change in landed], 6),
        files=[change.path.as_posix() for change in landed],
        report=str(job.report_file),
        spent_usd=call.spent,
        workers_tried=_is_beyond_the_request(job, stop),
        review_pending=job.waits_for is Awaiting.REVIEW and _is_beyond_the_request(job, stop),
    )


def _is_beyond_the_request(job: Job, stop: Stop | None) -> bool:
    """Whether the workers, and not the plan, a setting or consent, are why the job stopped."""
    status = status_of(stop) if stop else Status.OK
    if status is Status.FAIL:
        return job.attempts > 0 or isinstance(stop, NoWorker)
    return status is not Status.CONSENT


def _cause(job: Job, stop: Stop) -> str:
    """Return why the job stopped. After a rejection that is what stands against the kept patch, if there is one."""
    if not isinstance(stop, Rejected):
        return brief(str(stop), 700)
    findings = job.draft_findings if job.draft and job.draft_findings else stop.findings
    faults = brief("; ".join(finding.text for finding in findings), 900)
    return f"{faults}; {job.unfinished}" if job.unfinished else faults


def _last_words(job: Job) -> list[str]:
    """Return the end of the worker's reply, where it says what it left undone."""
    words = " ".join(job.said.removeprefix("DONE:").split())
    if job.waits_for is Awaiting.ANSWER or len(words.split()) < 2:
        return []
    return [f"{job.worker} says: {words if len(words) <= 400 else '…' + words[-400:]}"]


def _proof_line(job: Job) -> str:
    line = f"proof: {job.passed[-1]}"
    if len(job.passed) > 1:
        line += f" (the last of {len(job.passed)} steps)"
    return line


def _with_line_counts(change: Change) -> str:
    added, removed = line_changes(*change.texts)
    return f"{change.path} +{len(added)} -{len(removed)}"


def _next_steps(job: Job, stop: Stop | None, at_a_terminal: bool) -> list[str]:
    """Return the receipt's closing advice. A BLOCKED job awaits a decision, or an answer to the worker's question."""
    lines = []
    if job.plan and job.steps and job.attempts:
        titles = [brief(step.title, 60) for step in job.steps]
        lines.append(f"steps not done: {some(titles, 8)}")
    kept = job.done or job.draft
    if kept:
        lines.append(f"the patch is kept: {job.patch_file}")
    again = f'call implement with job="{job.id}" and'
    accept = "accept=true"
    as_task = "as task"
    if at_a_terminal:
        again = f"run `offhand implement --job {job.id}` with"
        accept = "--accept"
        as_task = "in quotes"
    if job.waits_for is Awaiting.ANSWER:
        lines.append(f"To go on, {again} your answer {as_task}.")
    elif job.waits_for is Awaiting.REVIEW:
        lines.append(f"To finish it later: offhand verify {job.id}")
    elif job.waits_for is Awaiting.DECISION:
        lines.append(f"If that is right, {again} {accept}. If not, say what you want instead {as_task}.")
    elif job.draft and isinstance(stop, BrokenSetUp):
        lines.append(f"Once that is mended, {again} “Go on” {as_task}, and any new check; {accept} lands it as it is.")
    elif job.draft:
        lines.append(f"To go on from it, {again} a hint {as_task}; {accept} lands it as it is.")
    elif kept:
        lines.append(f"To redo it on the files as they are now, {again} “Merge it” {as_task}.")
    return lines


def _off_commands(job: Job, landed: Sequence[Change]) -> list[str]:
    """Return the closing advice of `/off`, in place of `_next_steps`."""
    lines = [f"To {'answer' if job.waits_for is Awaiting.ANSWER else 'follow up'}: `/off {job.id} TEXT`"]
    if job.done or job.draft:
        lines.append(f"To land the kept patch as it is: `/off accept {job.id}`. To read it: `offhand diff {job.id}`")
    if landed:
        lines.append(f"To take it back: `/off undo {job.id}`")
    return lines


def _write_report(job: Job, receipt: Receipt, stop: Stop | None) -> None:
    paragraphs = [f"# Job {job.id}", receipt.text]
    if stop:
        paragraphs.append(f"Stopped: {stop}")
    paragraphs += [f"{finding.weight}: {finding}" for finding in job.findings + job.draft_findings]
    paragraphs += job.history
    replace_file(job.report_file, "\n\n".join(paragraphs).encode(errors="replace"))
