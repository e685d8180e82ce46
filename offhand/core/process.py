"""Child processes: an allowlisted environment, a deadline, and no survivors."""

import asyncio
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from offhand.core.errors import DelegateError
from offhand.core.threads import in_thread

_INHERITED = ("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR", "SYSTEMROOT")
FOLDER_VARIABLES = ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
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
    """The little that a child inherits: no key, and none of the premium agent's variables. `more` names others."""
    names = (*_INHERITED, *FOLDER_VARIABLES, *_CERTIFICATES, *_PROXIES, *more)
    return {name: os.environ[name] for name in names if name in os.environ}


async def run(
    command: Sequence[str],
    cwd: Path,
    timeout: float,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    keep: int = 2_000_000,
) -> Finished:
    """Run to the end, keeping the first and last `keep / 2` bytes of each stream. Then end its process group."""
    with ExitStack() as stack:
        # Files, since a pipe stays open for as long as any grandchild holds it.
        given = stack.enter_context(tempfile.TemporaryFile())
        out = stack.enter_context(tempfile.TemporaryFile())
        err = stack.enter_context(tempfile.TemporaryFile())
        given.write(stdin)
        given.seek(0)
        env = child_environment() if env is None else env
        child = stack.enter_context(_started(command, cwd, env, given, out, err))
        await _wait(child, timeout, [out, err])
        code = child.returncode
        _end(child)
        return Finished(code, _ends(out, keep), _ends(err, keep))


@contextmanager
def _started(
    command: Sequence[str], cwd: Path, env: Mapping[str, str], stdin: IO[bytes], stdout: IO[bytes], stderr: IO[bytes]
) -> Iterator[subprocess.Popen[bytes]]:
    """A child in a process group of its own, which ends with the block, or with this process."""
    program = shutil.which(command[0], path=env.get("PATH"))
    if not program:
        raise DelegateError(f"Cannot start {command[0]}: it is not installed, or not on PATH.")
    words = [program, *command[1:]]
    with ExitStack() as stack:
        inherited = []
        if sys.platform != "win32":
            lifeline, our_end = os.pipe()
            stack.callback(os.close, lifeline)
            stack.callback(os.close, our_end)
            words = ["/bin/sh", "-c", _WATCHDOG, str(lifeline), *words]
            inherited = [lifeline]
        try:
            child = subprocess.Popen(
                words,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=cwd,
                env=env,
                pass_fds=inherited,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise DelegateError(f"Cannot start {command[0]}: {error}") from None
        stack.callback(_end, child)
        yield child


async def _wait(child: subprocess.Popen[bytes], timeout: float, outputs: Sequence[IO[bytes]]) -> None:
    """Until the child exits, runs out of time or floods its output."""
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


def _end(child: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            child.kill()
        else:
            os.killpg(child.pid, signal.SIGKILL)


def _ends(stream: IO[bytes], keep: int) -> bytes:
    size = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    if size <= keep:
        return stream.read(size)
    head = stream.read(keep // 2)
    stream.seek(size - keep // 2)
    return head + CUT + stream.read(keep // 2)
