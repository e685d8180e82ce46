"""What became of each of a chore's targets, summed up as a receipt."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from offhand.chores.file_job import Chore, Written
from offhand.core.errors import Conflict, DelegateError, Rejected
from offhand.core.finding import doubt
from offhand.core.receipt import Receipt
from offhand.core.status import Status
from offhand.core.storage import replace_file
from offhand.core.wording import brief, plural, some
from offhand.project.job_folders import job_dir

MAX_LINES = 4  # Of failures and remarks. The rest go to a report.


@dataclass
class Outcome:
    chore: Chore
    done: list[Written] = field(default_factory=list)
    failures: dict[str, DelegateError | OSError] = field(default_factory=dict)

    def receipt(self) -> Receipt:
        self.done.sort(key=lambda file: file.name)
        changed = [file for file in self.done if file.changed]
        asker = self.chore.asker
        notes = [some(list(asker.signatures), 2)] if asker.signatures else []
        checks = dict.fromkeys(check for file in changed for check in file.result.checks)
        details = [f"checked: {', '.join(self._coverage(check, changed) for check in checks)}"] if checks else []
        details += self._problems()
        if self.chore.inputs.withheld:
            details.append(self.chore.inputs.withheld_note)
        return Receipt(
            self._status(),
            self._headline(changed),
            details=details,
            findings=list(map(doubt, _grouped((file.name, text) for file in self.done for text in file.result.doubts))),
            footer=[*notes, asker.call.cost],
            job=self.chore.job if changed else "",
        )

    def _status(self) -> Status:
        if not self.done:
            return Status.FAIL
        if self.failures or self.chore.inputs.withheld or any(file.result.undone for file in self.done):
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
        messages = sum(file.result.messages for file in changed)
        if messages:
            count += f", {plural(messages, 'message')}"
        lines = f"+{sum(file.added for file in changed)} -{sum(file.removed for file in changed)} lines"
        headline = f"wrote {count}, {lines}: {some([file.name for file in changed], 30)}"
        return f"{headline}; {unchanged:,} needed no change" if unchanged else headline

    @staticmethod
    def _coverage(check: str, changed: list[Written]) -> str:
        count = sum(check in file.result.checks for file in changed)
        return check if count == len(changed) else f"{check} ({count} of {len(changed)})"

    def _problems(self) -> list[str]:
        problems = [f"failed {name}: {_cause(self.failures[name])}" for name in sorted(self.failures)]
        problems += [f"{file.name}: {file.result.undone}" for file in self.done if file.result.undone]
        problems += _grouped((file.name, remark) for file in self.done for remark in file.result.remarks)
        lines = [brief(problem, 500) for problem in problems[:MAX_LINES]]
        more = [f"{file.name}: {line}" for file in self.done for line in file.result.report]
        doubts = _grouped((file.name, doubt) for file in self.done for doubt in file.result.doubts)
        if len(problems) > MAX_LINES or len(more) > 3 or len(doubts) > 3:
            report = job_dir(self.chore.job) / "report.md"
            with suppress(OSError):
                replace_file(report, "\n\n".join(problems + more + doubts).encode(errors="replace"))
                lines.append(f"the rest is in {report}")
        return lines


def _grouped(statements: Iterable[tuple[str, str]]) -> list[str]:
    """Each thing that is said, once, after the files that it is said of."""
    files = defaultdict(list)
    for name, statement in dict.fromkeys(statements):
        files[statement].append(name)
    return [f"{some(names, 2)}: {statement}" for statement, names in files.items()]


def _cause(error: DelegateError | OSError) -> str:
    if isinstance(error, Rejected):
        return "rejected: " + "; ".join(finding.text for finding in error.findings)
    if isinstance(error, Conflict):
        return f"{error.status}: {error}"
    return str(error)
