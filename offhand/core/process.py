"""Child processes: an allowlisted environment, a deadline, and no survivors."""

import asyncio
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from offhand.core import executables
from offhand.core.errors import DelegateError
from offhand.core.threads import in_thread

_INHERITED = ("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR")
# Windows' own programs need these to start, and to find the user's folders.
_OF_WINDOWS = """SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT TEMP TMP USERNAME USERPROFILE HOMEDRIVE HOMEPATH APPDATA
    LOCALAPPDATA PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROCESSOR_ARCHITECTURE NUMBER_OF_PROCESSORS OS"""
FOLDER_VARIABLES = ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")
CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
_PROXIES = ("HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy")
_MAX_OUTPUT_BYTES = 256_000_000
# Runs a command, after leaving behind a shell that ends the whole group once the pipe $0 closes. That happens even
# when offhand is killed outright, which no `finally` survives.
_WATCHDOG = '( (read _ <"/dev/fd/$0"; kill -KILL 0) & ); exec "$@"'
CUT = b"\n[...]\n"  # Stands for the middle of an output that was too long.


@dataclass(frozen=True)
class Finished:
    code: int | None  # None when it was stopped: at the deadline, or for flooding its output.
    stdout: bytes
    stderr: bytes

    @property
    def text(self) -> str:
        return (self.stdout + self.stderr).decode(errors="replace")


def child_environment(*more: str) -> dict[str, str]:
    """Return the variables that a child inherits: no key, and none of the agent's. `more` names others."""
    names = {*_INHERITED, *FOLDER_VARIABLES, *CERTIFICATE_VARIABLES, *_PROXIES, *more}
    return system_environment() | {name: value for name, value in os.environ.items() if name in names}


def system_environment() -> dict[str, str]:
    names = _OF_WINDOWS.split() if sys.platform == "win32" else []
    return {name: os.environ[name] for name in names if name in os.environ}


def home_variables(home: Path) -> dict[str, str]:
    """Return the variables that give a child another home."""
    if sys.platform == "win32":
        folders = {"USERPROFILE": home, "APPDATA": home / "AppData/Roaming", "LOCALAPPDATA": home / "AppData/Local"}
        return {"HOME": str(home)} | {name: str(folder) for name, folder in folders.items()}
    return {"HOME": str(home)}


async def run(
    command: Sequence[str],
    cwd: Path,
    timeout: float,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    keep: int = 2_000_000,
    may_detach: bool = False,
) -> Finished:
    """Run to the end, keeping the first and last `keep / 2` bytes of each stream. Then end all that it started.

    Only with `may_detach` is it sure to be able to `detach` a program.
    """
    with ExitStack() as stack:
        # Files, since a pipe stays open for as long as any grandchild holds it.
        given = stack.enter_context(tempfile.TemporaryFile())
        out = stack.enter_context(tempfile.TemporaryFile())
        err = stack.enter_context(tempfile.TemporaryFile())
        given.write(stdin)
        given.seek(0)
        env = child_environment() if env is None else env
        program = executables.find(command[0], env.get("PATH"))
        if not program:
            raise DelegateError(f"Cannot start {command[0]}: it is not installed, or not on PATH.")
        starting = _started([program, *command[1:]], may_detach, stdin=given, stdout=out, stderr=err, cwd=cwd, env=env)
        with ExitStack() as lifetime:
            try:
                child = lifetime.enter_context(starting)
            except (OSError, ValueError) as error:
                raise DelegateError(f"Cannot start {command[0]}: {error}") from None
            await _wait(child, timeout, [out, err])
            code = child.returncode
        return Finished(code, _ends(out, keep), _ends(err, keep))


def detach(command: Sequence[str], cwd: Path, log: IO[bytes]) -> subprocess.Popen[bytes]:
    """Start a program that outlives this one."""
    options: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
    if sys.platform == "win32":
        from offhand.core import win32

        return win32.detached(command, cwd=cwd, env=child_environment(), **options)
    return subprocess.Popen(command, cwd=cwd, env=child_environment(), start_new_session=True, **options)


@contextmanager
def _started(words: Sequence[str], may_detach: bool, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Start a child that ends with the block, or with this process, as does all that it starts."""
    with ExitStack() as stack:
        if sys.platform == "win32":
            from offhand.core import win32

            yield stack.enter_context(win32.started(words, may_detach, **options))
        else:
            lifeline, our_end = os.pipe()
            stack.callback(os.close, lifeline)
            stack.callback(os.close, our_end)
            watched = ["/bin/sh", "-c", _WATCHDOG, str(lifeline), *words]
            child = subprocess.Popen(watched, pass_fds=[lifeline], start_new_session=True, **options)
            try:
                yield child
            finally:
                with suppress(OSError):
                    os.killpg(child.pid, signal.SIGKILL)


async def _wait(child: subprocess.Popen[bytes], timeout: float, outputs: Sequence[IO[bytes]]) -> None:
    """Wait until the child exits, runs out of time or floods its output."""
    deadline = time.monotonic() + timeout
    exited = in_thread(child.wait)
    try:
        while not exited.done():
            seconds_left = deadline - time.monotonic()
            written = sum(os.fstat(stream.fileno()).st_size for stream in outputs)
            if seconds_left <= 0 or written > _MAX_OUTPUT_BYTES:
                return
            await asyncio.wait([exited], timeout=min(seconds_left, 0.25))
    finally:
        exited.cancel()


def _ends(stream: IO[bytes], keep: int) -> bytes:
    size = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    if size <= keep:
        return stream.read(size)
    head = stream.read(keep // 2)
    stream.seek(size - keep // 2)
    return head + CUT + stream.read(keep // 2)
