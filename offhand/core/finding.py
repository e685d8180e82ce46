"""What any check yields."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Weight(StrEnum):
    """Who must settle a finding."""

    FAULT = "fault"  # The worker: the work goes back.
    QUESTION = "question"  # The caller: the work is kept, and does not land.
    DOUBT = "doubt"  # Nobody: the work lands unverified, and is shown.
    NOTE = "note"  # Nobody: the receipt mentions it.


class ChangedLine(NamedTuple):
    """A line of a diff, with its secrets masked."""

    file: str
    number: int  # In the old text for a removed line, and in the new for an added one. 0 stands for the whole file.
    sign: str
    text: str

    @property
    def place(self) -> str:
        return f"{self.file}:{self.number}" if self.number else self.file

    def __str__(self) -> str:
        return f"{self.place} {self.sign}{self.text}"


@dataclass(frozen=True)
class Finding:
    text: str  # One line, fit for a receipt.
    weight: Weight = Weight.FAULT
    detail: str = ""  # What else the worker needs to mend it, such as a test runner's output.
    lines: tuple[ChangedLine, ...] = ()  # All that the caller must see to judge it. Without any, the whole change.

    def __str__(self) -> str:
        return f"{self.text}\n{self.detail}".rstrip()


def question(text: str, lines: Iterable[ChangedLine] = (), advice: str = "") -> Finding:
    """Return a finding for the caller. With `advice`, the worker first has one try at making it needless."""
    return Finding(text, Weight.QUESTION, advice, tuple(lines))


def doubt(text: str, lines: Iterable[ChangedLine] = ()) -> Finding:
    return Finding(text, Weight.DOUBT, lines=tuple(lines))


def note(text: str) -> Finding:
    return Finding(text, Weight.NOTE)


def weighing(weight: Weight, findings: Iterable[Finding]) -> list[Finding]:
    """Return the findings of one weight, each once."""
    return [finding for finding in dict.fromkeys(findings) if finding.weight is weight]
