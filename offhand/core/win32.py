"""Child processes on Windows, which has no process groups. Nothing imports this on another system."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

assert sys.platform == "win32"

import psutil  # noqa: E402
import win32api  # noqa: E402
import win32con  # noqa: E402
import win32job  # noqa: E402

_IN_THE_BACKGROUND = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP


@contextmanager
def started(words: Sequence[str], may_detach: bool, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Start a child in a job object."""
    # Windows ends all that is in one when its handle closes, even if offhand is killed.
    job: Any = win32job.CreateJobObject(None, "")  # type: ignore[func-returns-value]
    try:
        limits = win32job.QueryInformationJobObject(job, win32job.JobObjectExtendedLimitInformation)
        flags = win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        if may_detach:
            flags |= win32job.JOB_OBJECT_LIMIT_BREAKAWAY_OK
        limits["BasicLimitInformation"]["LimitFlags"] = flags
        win32job.SetInformationJobObject(job, win32job.JobObjectExtendedLimitInformation, limits)
        # Suspended, so that it starts nothing before it is in the job.
        creation = _IN_THE_BACKGROUND | win32con.CREATE_SUSPENDED
        child = subprocess.Popen(command_line(words), creationflags=creation, **options)
        try:
            rights = win32con.PROCESS_SET_QUOTA | win32con.PROCESS_TERMINATE
            win32job.AssignProcessToJobObject(job, win32api.OpenProcess(rights, False, child.pid))
            psutil.Process(child.pid).resume()
        except (win32api.error, psutil.Error) as error:
            child.kill()
            raise OSError(str(error)) from None
        yield child
    finally:
        win32api.CloseHandle(job)


def detached(words: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
    """Start a child that outlives this process."""
    # Where the caller's job object lets nothing leave, the child can only last as long as that job.
    with suppress(PermissionError):
        leaving = _IN_THE_BACKGROUND | subprocess.CREATE_BREAKAWAY_FROM_JOB
        return subprocess.Popen(words, creationflags=leaving, **options)
    return subprocess.Popen(words, creationflags=_IN_THE_BACKGROUND, **options)


def command_line(words: Sequence[str]) -> str:
    """Join words into a command line that gives them to the program as they are."""
    # cmd.exe reads a .cmd program's arguments first, and would obey an & in them. npm installs such programs.
    if not words[0].lower().endswith((".cmd", ".bat")):
        return subprocess.list2cmdline(words)
    if any(re.search(r"[%\r\n]", word) for word in words):
        raise ValueError("a .cmd program cannot be given a % or a line break in its arguments")
    interpreter = os.path.join(os.environ["SYSTEMROOT"], "System32", "cmd.exe")
    return f'"{interpreter}" /d /v:off /s /c "{" ".join(map(_quoted, words))}"'


def _quoted(word: str) -> str:
    """Quote a word for cmd.exe."""
    # A doubled quotation mark keeps cmd.exe inside the quotation, and reaches the program as one.
    with_backslashes_doubled = re.sub(r'(\\+)("|$)', r"\1\1\2", word)
    return '"' + with_backslashes_doubled.replace('"', '""') + '"'
