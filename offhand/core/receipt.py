"""What any tool returns. This is the one place that words it, and that turns it into an exit code."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from offhand.core.errors import DelegateError
from offhand.core.status import Status
from offhand.core.wording import brief, some


@dataclass(frozen=True)
class Receipt:
    status: Status
    headline: str = ""  # What happened, or why it stopped. A plain answer needs none.
    answer: str = ""  # Text that the caller asked for.
    details: Sequence[str] = ()  # A line each.
    doubts: Sequence[str] = ()  # Any of these makes it unverified.
    notes: Sequence[str] = ()  # Who worked and at what cost, for the last line.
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
        if self.review_pending:
            return 3
        if self.status is Status.PARTIAL or self.workers_tried:
            return 2
        return 1

    @property
    def text(self) -> str:
        lines = self._opening()
        if self.answer:
            lines.append(f"{self.answer.rstrip()}\n")
        lines += self.details
        if self.doubts:
            lines.append(f"unverified: {brief(some(self.doubts, 3), 500)}")
        lines.append(self._last_line())
        return "\n".join(lines).rstrip()

    def as_json(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "text": self.text,
            "exit_code": self.exit_code,
            "job": self.job,
            "report": self.report,
            "unverified": bool(self.doubts),
            "files": list(self.files),
            "spent_usd": self.spent_usd,
        }

    def _opening(self) -> list[str]:
        verdict = f"{self.status} unverified" if self.doubts else self.status
        if self.landed:
            return [f"{verdict}, landed uncommitted: {self.landed}"]
        if self.headline:
            return [f"{verdict} {self.headline}"]
        return []

    def _last_line(self) -> str:
        notes = list(self.notes)
        if self.job:
            notes.append(f"job {self.job}")
        if self.report:  # No bracket follows a path, so that it can be clicked or copied.
            return f"{', '.join(notes)}; report: {self.report}"
        if notes:
            return f"[{'; '.join(notes)}]"
        return ""


def status_of(error: DelegateError | OSError) -> Status:
    return error.status if isinstance(error, DelegateError) else Status.FAIL
