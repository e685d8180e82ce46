"""Start and stop the managed LiteLLM proxy.

The proxy holds a lock on a lease file for as long as it lives, and ends when that file is deleted. So the lock tells
whether it runs, even after a crash or a reboot, and stopping it needs no signal to a pid that may be another's by now.
"""

import fcntl
import http.client
import json
import subprocess
import time
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

from offhand.core.config import Settings, config_file, master_key_file, read_master_key, read_text
from offhand.core.errors import DelegateError
from offhand.core.process import child_environment
from offhand.core.storage import private_dir, replace_file, state_dir
from offhand.core.wording import brief
from offhand.models import managed_proxy
from offhand.setup import environments, stored

START_SECONDS = 170  # The server waits 180 for `offhand proxy start`.
STOP_SECONDS = 20


def folder() -> Path:
    return state_dir() / "proxy"


def log_file() -> Path:
    return folder() / "log"


def _lease_file() -> Path:
    return folder() / "lease"


def _held(lease: BinaryIO) -> bool:
    try:
        fcntl.flock(lease, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False


def running() -> bool:
    try:
        with _lease_file().open("rb") as lease:
            return _held(lease)
    except FileNotFoundError:
        return False


def serving(settings: Settings) -> bool:
    """Whether our proxy answers on its port. Anything else there is an error."""
    key = read_master_key()
    try:
        with closing(http.client.HTTPConnection("127.0.0.1", settings.proxy_port, timeout=5)) as connection:
            managed_proxy.challenge(key, connection)
    except ConnectionRefusedError:
        return False
    except (OSError, http.client.HTTPException, DelegateError) as error:
        if isinstance(error, OSError) and running():  # Ours, but busy or on its way out.
            return False
        raise DelegateError(
            f"Port {settings.proxy_port} is held by something other than offhand's proxy; it was sent no key. Stop it, "
            f"or set `proxy_port` in {config_file()} to a free port. If it is your own LiteLLM, run setup with "
            "DELEGATE_BASE_URL and DELEGATE_API_KEY."
        ) from None
    return True


def _terms(settings: Settings) -> str:
    """What a proxy is started with. One that was started with anything else is out of date."""
    files = (stored.litellm_file(), stored.keys_file(), master_key_file())
    changed = [path.stat().st_mtime_ns for path in files if path.exists()]
    return json.dumps([settings.proxy_port, settings.proxy_idle_minutes, changed])


def start(settings: Settings) -> None:
    """Return once an up-to-date proxy serves. Of several callers, one starts it and the others wait."""
    needed = (master_key_file(), stored.litellm_file(), environments.litellm_python())
    if not all(path.exists() for path in needed):
        raise DelegateError("The managed proxy is not installed. Run `offhand setup`.")
    deadline = time.monotonic() + START_SECONDS
    turn_file = private_dir(folder()) / "starting"
    with turn_file.open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        if read_text(_lease_file()) != _terms(settings):
            stop()
        launched = False
        while not serving(settings):
            if not running():
                if launched:
                    raise DelegateError(f"LiteLLM ended as it started: {_end_of_log()} See {log_file()}.")
                _launch(settings)
                launched = True
            if time.monotonic() > deadline:
                raise DelegateError(f"LiteLLM does not answer after {START_SECONDS} s. See {log_file()}.")
            time.sleep(0.1)


def _end_of_log() -> str:
    lines = log_file().read_text(errors="replace").strip().splitlines()
    ending = " ".join(lines[-4:])
    return brief(ending[-400:], 400)


def _launch(settings: Settings) -> None:
    replace_file(_lease_file(), _terms(settings).encode())
    replace_file(log_file(), b"")
    with _lease_file().open("rb") as lease, log_file().open("ab") as log:
        fcntl.flock(lease, fcntl.LOCK_EX)  # The child inherits the lock.
        python = [environments.litellm_python(), "-Iu", Path(__file__).with_name("launcher.py")]
        files = [stored.litellm_file(), stored.served_file(), stored.keys_file(), master_key_file()]
        numbers = [settings.proxy_port, settings.proxy_idle_minutes, lease.fileno()]
        subprocess.Popen(
            [str(word) for word in (*python, *files, *numbers)],
            cwd=folder(),
            env=child_environment(),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[lease.fileno()],
            start_new_session=True,
        )


def stop() -> bool:
    """Wait for the proxy to end, and return whether there was one."""
    if not running():
        return False
    deadline = time.monotonic() + STOP_SECONDS
    with _lease_file().open("rb") as lease:
        _lease_file().unlink(missing_ok=True)
        while _held(lease):
            if time.monotonic() > deadline:
                raise DelegateError("The proxy does not stop. End the process that runs offhand's launcher.py.")
            time.sleep(0.05)
    return True
