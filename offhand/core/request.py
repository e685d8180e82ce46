"""What the caller asked."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from offhand.core.config import MAX_INPUT_BYTES, WORKER_MARK
from offhand.core.errors import DelegateError


class Tool(StrEnum):
    DELEGATE = "delegate"
    SAVINGS = "savings"
    RESEARCH = "research"
    IMPLEMENT = "implement"
    COMPACT = "compact"  # A note of the conversation. Only Claude Code's mod asks for one.
    EVAL = "eval"  # A trial of the workers, on the command line.


@dataclass(frozen=True)
class Request:
    """Each field after `folder` is an argument of a tool. For `research`, `task` is the question."""

    tool: Tool
    folder: Path  # Relative paths start here.
    task: str = ""
    files: Sequence[str] = ()
    out: Sequence[str] = ()
    context: Sequence[str] = ()
    stdin: bytes | None = None  # What `-` in `files` stands for, on the command line.
    model: str = "auto"
    max_tokens: int = 0
    check: str = ""
    job: str = ""
    kind: str = ""
    accept: bool = False
    background: str = ""  # For the worker, masked already: /off's note of the conversation.

    def validate(self) -> None:
        validate_task(self.task)
        if self.max_tokens < 0:
            raise DelegateError("max_tokens must be positive. Leave it out for no cap.")


def validate_task(task: str) -> None:
    if os.environ.get(WORKER_MARK):
        raise DelegateError("You are already offhand's worker. Do this yourself.")
    if not task.strip():
        raise DelegateError("The request is empty. Say what should be done.")
    if len(task.encode(errors="replace")) > MAX_INPUT_BYTES:
        raise DelegateError(f"The request is over the limit of {MAX_INPUT_BYTES // 10**6} MB. Send less.")
