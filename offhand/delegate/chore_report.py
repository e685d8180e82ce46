"""What became of each of a chore's targets, summed up as a receipt."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from offhand.core.errors import Conflict, DelegateError, Rejected
from offhand.core.finding import Finding, Weight, note, weighing
from offhand.core.receipt import LISTED_FINDINGS, Diff, Receipt
from offhand.core.status import Status
from offhand.core.storage import replace_file
from offhand.core.wording import brief, plural, some
from offhand.delegate.file_job import Chore, Written
from offhand.formats.diffs import describe
from offhand.project.job_folders import job_dir

LISTED_FAILURES = 4  # The rest go to a report.
GUESSED_KIND = 'no `kind` was given, so it was taken for "{}"; if the task asks for more than that, pass kind="edit"'


@dataclass
class ChoreReport:
    chore: Chore
    done: list[Written] = field(default_factory=list)
    failures: dict[str, DelegateError | OSError] = field(default_factory=dict)
    wrong_guesses: set[str] = field(default_factory=set)  # The guessed kinds under which a file was refused.

    def receipt(self) -> Receipt:
        self.done.sort(key=lambda file: file.name)
        changed = [file for file in self.done if file.changed]
        findings = self._findings()
        details = _checked(changed) + self._problems(findings)
        if self.chore.inputs.withheld:
            details.append(self.chore.inputs.withheld_note)
        asker = self.chore.asker
        signatures = [some(list(asker.signatures), 2)] if asker.signatures else []
        return Receipt(
            self._status(findings),
            self._headline(changed),
            details=details,
            findings=findings,
            diff=self._unproved(),
            footer=[*signatures, asker.call.cost],
            job=self.chore.job if changed else "",
        )

    def _findings(self) -> list[Finding]:
        """Return each finding once, after the names of the files that have it."""
        names = defaultdict(list)
        for file in self.done:
            for finding in dict.fromkeys(file.draft.findings):
                names[finding].append(file.name)
        named = [Finding(f"{some(names[each], 2)}: {each.text}", each.weight, each.detail) for each in names]
        return named + [note(GUESSED_KIND.format(kind)) for kind in sorted(self.wrong_guesses)]

    def _unproved(self) -> Diff:
        doubted = [file.edit for file in self.done if weighing(Weight.DOUBT, file.draft.findings)]
        return describe([edit for edit in doubted if edit.before != edit.after])

    def _status(self, findings: list[Finding]) -> Status:
        if not self.done:
            return Status.FAIL
        if self.failures or self.chore.inputs.withheld or weighing(Weight.FAULT, findings):
            return Status.PARTIAL
        return Status.OK

    def _headline(self, changed: list[Written]) -> str:
        if not self.done:
            return "nothing was written"
        unchanged = len(self.done) - len(changed)
        if not changed:
            return f"nothing to change in {plural(unchanged, 'file')}"
        count = plural(len(changed) + len(self.failures), "file")
        if self.failures:
            count = f"{len(changed)} of {count}"
        if messages := sum(file.draft.messages for file in changed):
            count += f", {plural(messages, 'message')}"
        added = sum(file.added for file in changed)
        removed = sum(file.removed for file in changed)
        extent = f"+{added} -{removed} lines" if added or removed else "lines reordered"
        headline = f"wrote {count}, {extent}: {some([file.name for file in changed], 30)}"
        return f"{headline}; {unchanged:,} needed no change" if unchanged else headline

    def _problems(self, findings: list[Finding]) -> list[str]:
        """Return a line for each of the first failures. What the receipt has no room for goes to a report."""
        failures = [f"failed {name}: {_cause(self.failures[name])}" for name in sorted(self.failures)]
        faults = weighing(Weight.FAULT, findings)
        problems = failures + [fault.text for fault in faults]
        lines = [brief(problem, 500) for problem in problems[:LISTED_FAILURES]]
        if len(problems) > LISTED_FAILURES or len(findings) > LISTED_FINDINGS or any(each.detail for each in faults):
            report = job_dir(self.chore.job) / "report.md"
            with suppress(OSError):
                replace_file(report, "\n\n".join([*failures, *map(str, findings)]).encode(errors="replace"))
                lines.append(f"the rest is in {report}")
        return lines


def _checked(changed: list[Written]) -> list[str]:
    """Return the line that names the checks which passed, with a count where not every file had one."""
    named = []
    for check in dict.fromkeys(check for file in changed for check in file.draft.checks):
        count = sum(check in file.draft.checks for file in changed)
        named.append(check if count == len(changed) else f"{check} ({count} of {len(changed)})")
    return [f"checked: {', '.join(named)}"] if named else []


def _cause(error: DelegateError | OSError) -> str:
    if isinstance(error, Rejected):
        return "rejected: " + "; ".join(finding.text for finding in error.findings)
    if isinstance(error, Conflict):
        return f"{error.status}: {error}"
    return str(error)
