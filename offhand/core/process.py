"""Child processes: an allowlisted environment, a deadline, and no survivors."""

import asyncio
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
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
        given, out, err = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(3))
        given.write(stdin)
        given.seek(0)
        env = child_environment() if env is None else env
        try:
            child = subprocess.Popen(
                command, cwd=cwd, env=env, stdin=given, stdout=out, stderr=err, start_new_session=True
            )
        except (OSError, ValueError) as error:
            raise DelegateError(f"Cannot start {command[0]}: {error}") from None
        stack.callback(_end, child)
        if sys.platform != "win32":
            # Its pipe closes even when this process is killed outright, which no `finally` survives.
            watch = ["/bin/sh", "-c", f"read _; kill -KILL -{child.pid}"]
            watchdog = subprocess.Popen(watch, env={}, stdin=subprocess.PIPE, stdout=err, start_new_session=True)
            stack.enter_context(watchdog)
            stack.callback(watchdog.kill)
        exited, deadline = in_thread(child.wait), time.monotonic() + timeout
        stack.callback(exited.cancel)
        while not exited.done() and (left := deadline - time.monotonic()) > 0:
            if sum(os.fstat(stream.fileno()).st_size for stream in (out, err)) > _MAX_OUTPUT_BYTES:
                break
            await asyncio.wait([exited], timeout=min(left, 0.25))
        code = child.returncode
        _end(child)
        return Finished(code, _ends(out, keep), _ends(err, keep))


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
