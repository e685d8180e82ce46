"""What became of each of a chore's targets, summed up as a receipt."""

from contextlib import suppress
from dataclasses import dataclass, field

from offhand.chores.asking import Asker
from offhand.chores.writing import Written
from offhand.core.errors import Conflict, DelegateError, Rejected
from offhand.core.receipt import Receipt
from offhand.core.status import Status
from offhand.core.storage import replace_file
from offhand.core.wording import brief, plural, some
from offhand.project.job_folders import job_dir

MAX_PROBLEMS = 4  # The rest go to a report.


@dataclass
class Outcome:
    job: str
    written: list[Written] = field(default_factory=list)
    failures: dict[str, DelegateError | OSError] = field(default_factory=dict)

    def receipt(self, asker: Asker, more_details: list[str]) -> Receipt:
        self.written.sort(key=lambda file: file.name)
        details = self._problems() + more_details
        notes = [asker.call.cost]
        if asker.signatures:
            notes.insert(0, some(list(asker.signatures), 2))
        if not self.written:
            return Receipt(Status.FAIL, "nothing was written", details=details, notes=notes, job=self.job)
        status = Status.PARTIAL if self.failures else Status.OK
        return Receipt(status, self._headline(), details=[self._checks(), *details], notes=notes, job=self.job)

    def _headline(self) -> str:
        count = plural(len(self.written) + len(self.failures), "file")
        if self.failures:
            count = f"{len(self.written)} of {count}"
        added = sum(file.added for file in self.written)
        removed = sum(file.removed for file in self.written)
        names = [file.name if file.added or file.removed else f"{file.name} (unchanged)" for file in self.written]
        return f"wrote {count}, +{added} -{removed} lines: {some(names)}"

    def _checks(self) -> str:
        ran: dict[str, None] = {}
        not_run: dict[str, list[str]] = {}
        for file in self.written:
            for check, could_run in file.checks.items():
                if could_run:
                    ran[check] = None
                else:
                    not_run.setdefault(check, []).append(file.name)
        line = f"checked: {', '.join(ran)}"
        if not_run:
            gaps = [f"{check} ({some(names, 2)})" for check, names in not_run.items()]
            line += f"; could not check: {', '.join(gaps)}"
        return line

    def _problems(self) -> list[str]:
        problems = [f"failed {name}: {_cause(self.failures[name])}" for name in sorted(self.failures)]
        problems += [f"lost from {file.name}: {file.lost}" for file in self.written if file.lost]
        lines = [brief(problem, 400) for problem in problems[:MAX_PROBLEMS]]
        if len(problems) > MAX_PROBLEMS:
            report = job_dir(self.job) / "report.md"
            with suppress(OSError):
                replace_file(report, "\n\n".join(problems).encode(errors="replace"))
                lines.append(f"{len(problems) - MAX_PROBLEMS} more in {report}")
        return lines


def _cause(error: DelegateError | OSError) -> str:
    if isinstance(error, Rejected):
        return f"rejected: {error}"
    if isinstance(error, Conflict):
        return f"{error.status}: {error}"
    return str(error)
