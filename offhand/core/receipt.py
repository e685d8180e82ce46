"""What any tool returns: its layout as text, and its exit code. A job's own sentences are in implement/verdict.py."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from offhand.core.errors import DelegateError
from offhand.core.finding import ChangedLine, Finding, Weight, weighing
from offhand.core.status import Status
from offhand.core.wording import brief, plural

# How much a receipt shows. An edited line counts once, though it takes two rows, and a blank one not at all.
SHOWN_LINES = 20
SHOWN_CHARACTERS = 1500
LISTED_FINDINGS = 8
FINDING_CHARACTERS = 600
_LABELS = {Weight.QUESTION: "asks: ", Weight.DOUBT: "unverified: ", Weight.NOTE: ""}


class Diff(NamedTuple):
    """The change that a receipt's questions and doubts are about. `formats.diffs.describe` makes one."""

    lines: Sequence[ChangedLine] = ()  # All of it, or nothing where it is too long to show.
    overview: str = ""  # Its files, functions and counts.


def fits(lines: Sequence[ChangedLine]) -> bool:
    """Whether a receipt has room for these lines."""
    by_sign = Counter(line.sign for line in lines if line.text.strip())
    count = max(by_sign.values(), default=0)
    return count <= SHOWN_LINES and sum(len(line.text) + 1 for line in lines) <= SHOWN_CHARACTERS


@dataclass(frozen=True)
class Receipt:
    status: Status
    headline: str = ""  # What happened, or why it stopped. A plain answer needs none.
    answer: str = ""  # Text that the caller asked for.
    details: Sequence[str] = ()  # A line each, before the findings.
    findings: Sequence[Finding] = ()  # A doubt among them makes it unverified.
    diff: Diff = Diff()
    closing: Sequence[str] = ()  # A line each, after the findings: the worker's last words, and how to go on.
    footer: Sequence[str] = ()  # Who worked and at what cost, for the last line.
    job: str = ""
    # The rest is for `implement` and plans.
    landed: str = ""  # The files that changed, with their line counts. It opens the text in the headline's place.
    files: Sequence[str] = ()
    report: str = ""  # The path of the full account.
    spent_usd: float = 0
    workers_tried: bool = False  # If so, a failure is not the fault of the request or the settings.
    review_pending: bool = False

    @staticmethod
    def of_error(error: DelegateError | OSError) -> "Receipt":
        return Receipt(status_of(error), str(error))

    @property
    def is_error(self) -> bool:
        return self.status not in (Status.OK, Status.PARTIAL, Status.BLOCKED, Status.RUNNING)

    @property
    def delivered(self) -> bool:
        """Whether the caller got any work from it."""
        return self.status in (Status.OK, Status.PARTIAL) or bool(self.files)

    @property
    def exit_code(self) -> int:
        """0: done. 1: the request or the settings are at fault. 2: some work is left undone. 3: only a review is."""
        if self.status is Status.OK:
            return 0
        if self.status is Status.STOPPED:
            return 130  # As a shell says after Ctrl-C.
        if self.review_pending:
            return 3
        if self.status is Status.PARTIAL or self.workers_tried:
            return 2
        return 1

    @property
    def is_unverified(self) -> bool:
        return self.delivered and bool(weighing(Weight.DOUBT, self.findings))

    @property
    def verdict(self) -> str:
        return f"{self.status} unverified" if self.is_unverified else self.status

    @property
    def text(self) -> str:
        lines = self._opening()
        if self.answer:
            lines.append(f"{self.answer.rstrip()}\n")
        lines += self.details
        lines += self._finding_lines()
        lines += self._change_lines()
        lines += self.closing
        lines.append(self._last_line())
        return "\n".join(lines).rstrip()

    def as_json(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "text": self.text,
            "exit_code": self.exit_code,
            "job": self.job,
            "report": self.report,
            "unverified": self.is_unverified,
            "files": list(self.files),
            "spent_usd": self.spent_usd,
        }

    def shown_whole(self) -> list[Finding]:
        """Return the questions and doubts whose lines all have room in the text."""
        listed = self._unsettled()[:LISTED_FINDINGS]
        if self.diff.lines:
            return listed
        shown: list[Finding] = []
        for finding in listed:
            if finding.lines and fits(_lines_of([*shown, finding])):
                shown.append(finding)
        return shown

    def _unsettled(self) -> list[Finding]:
        return weighing(Weight.QUESTION, self.findings) + weighing(Weight.DOUBT, self.findings)

    def _opening(self) -> list[str]:
        if self.landed:
            return [f"{self.verdict}, landed uncommitted: {self.landed}"]
        if self.headline:
            return [f"{self.verdict} {self.headline}"]
        return []

    def _finding_lines(self) -> list[str]:
        lines = []
        for findings in (weighing(Weight.NOTE, self.findings), self._unsettled()):
            for finding in findings[:LISTED_FINDINGS]:
                if finding.text != self.headline:
                    lines.append(_LABELS[finding.weight] + brief(finding.text, FINDING_CHARACTERS))
            if unlisted := findings[LISTED_FINDINGS:]:
                lines.append(f"and {plural(len(unlisted), f'more {unlisted[0].weight}')}")
        return lines

    def _change_lines(self) -> list[str]:
        """Return the changed lines that no check proved, and where to read those that have no room."""
        if not self._unsettled():
            return []
        if self.diff.lines:
            return list(map(str, self.diff.lines))
        shown = self.shown_whole()
        lines = list(map(str, _lines_of(shown)))
        unshown = [finding for finding in self._unsettled() if finding not in shown]
        if unshown and self.diff.overview:
            when = " before you accept" if weighing(Weight.QUESTION, unshown) else ""
            command = f"offhand diff {self.job or 'JOB'}"  # A repeated chore has no job, and names the earlier one.
            lines.append(f"too long to show: {self.diff.overview}. Read `{command}`{when}.")
        return lines

    def _last_line(self) -> str:
        footer = list(self.footer)
        if self.job:
            footer.append(f"job {self.job}")
        if self.report and self.status is not Status.OK:  # No bracket follows a path, so that it can be copied.
            return f"{', '.join(footer)}; report: {self.report}"
        if footer:
            return f"[{'; '.join(footer)}]"
        return ""


def _lines_of(findings: Sequence[Finding]) -> list[ChangedLine]:
    return list(dict.fromkeys(line for finding in findings for line in finding.lines))


def status_of(error: DelegateError | OSError) -> Status:
    return error.status if isinstance(error, DelegateError) else Status.FAIL
