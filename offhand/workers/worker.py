"""A worker: a model or a program, behind the same methods."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, NoReturn, Protocol

from offhand.core.call import Call
from offhand.models.chain import Candidate
from offhand.sandbox.private_copy import Copy
from offhand.sandbox.sandbox import Ran, Sandbox

_ENDING = re.compile(r"^\W{0,4}(DONE|UNDONE|BLOCKED)\b[ :*]*", re.MULTILINE | re.IGNORECASE)


@dataclass(frozen=True)
class Assignment:
    rules: str
    task: str
    background: str  # How the check fared, and what earlier workers left. The most telling comes first.
    faults: str  # Why the last attempt was rejected, if there was one.
    continues: bool  # Whether that attempt was this worker's own, and is still in the copy.
    may_answer: bool  # Whether the task may be a question, which needs no change.
    files: Sequence[str]  # The caller's `files`, below the project's root.
    sandbox: Sandbox
    check: str
    run_check: Callable[[], Awaitable[tuple[Ran, str]]]  # Gives the run on the work so far, and its failures by name.
    notes: list[str] = field(default_factory=list)  # A worker adds what it learns, for whoever goes on.


class Outcome(NamedTuple):
    """How an attempt ended."""

    said: str
    unfinished: str = ""  # Why the work may not be whole, whatever the worker says.


class Worker(Candidate, Protocol):
    async def change(self, call: Call, assignment: Assignment) -> Outcome:
        """Work in the private copy."""

    async def answer(self, call: Call, prompt: str, copy: Copy) -> str:
        """Answer about the files in the copy, changing nothing."""

    def require_quota(self, said: str) -> None:
        """Raise Unavailable if words that came in place of the work are its provider's report of a spent quota."""

    def fail_unchanged(self, said: str) -> NoReturn:
        """Raise the error for an attempt that changed nothing."""


def has_ending(said: str) -> bool:
    """Return whether a line starts with DONE, UNDONE or BLOCKED."""
    return bool(_ENDING.search(said))


def text_after(word: str, said: str) -> str:
    """Return what follows UNDONE or BLOCKED, or nothing if a worker did not use the word, or only to say "none"."""
    endings = list(_ENDING.finditer(said))
    is_done = any(ending[1].upper() == "DONE" for ending in endings)
    for ending in endings:
        if is_done and not ending[1].isupper() and ":" not in ending[0]:
            continue  # It is a sentence of the summary, such as "Blocked users now get a 403."
        text = said[ending.end() :].strip() or "it did not say what"
        first_line = text.partition("\n")[0].strip(" .*()-").lower()
        if ending[1].upper() == word and first_line not in ("no", "none", "nothing", "n/a"):
            return text
    return ""
