"""A worker: a model or a program, behind the same methods."""

from dataclasses import dataclass, field
from typing import NoReturn, Protocol

from offhand.core.call import Call
from offhand.models.chain import Candidate
from offhand.sandbox.private_copy import Copy
from offhand.sandbox.sandbox import Sandbox


@dataclass(frozen=True)
class Assignment:
    rules: str
    task: str
    faults: str  # Why the last attempt was rejected, if there was one.
    continues: bool  # Whether that attempt was this worker's own, and is still in the copy.
    copy: Copy
    sandbox: Sandbox
    notes: list[str] = field(default_factory=list)  # A worker adds what it learns, for whoever takes a follow-up.


class Worker(Candidate, Protocol):
    async def change(self, call: Call, assignment: Assignment) -> str:
        """Work in the private copy, and return what it says at the end."""

    async def answer(self, call: Call, prompt: str, copy: Copy) -> str:
        """Answer about the files in the copy, changing nothing."""

    def require_quota(self, said: str) -> None:
        """Raise Unavailable if words that came in place of the work are its provider's report of a spent quota."""

    def fail_unchanged(self, said: str) -> NoReturn:
        """Raise the error for an attempt that changed nothing."""
