"""Start and stop the managed LiteLLM proxy.

The proxy holds a lock for as long as it lives, and ends when its lease file is deleted. So the lock tells
whether it runs, even after a crash or a reboot, and stopping it needs no signal to a pid that may be another's by now.
"""

import http.client
import json
import subprocess
import time
from contextlib import closing
from pathlib import Path

from filelock import FileLock, Timeout

from offhand.core import process
from offhand.core.config import Settings, config_file, master_key_file, read_master_key, read_text
from offhand.core.errors import DelegateError
from offhand.core.storage import private_dir, remove, replace_file, state_dir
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


def running() -> bool:
    lock = folder() / "lock"
    if not lock.exists():
        return False
    try:
        with FileLock(lock, timeout=0.1):  # Another process that only asks lets go sooner than that.
            return False
    except Timeout:
        return True


def serving(settings: Settings) -> bool:
    """Return whether our proxy answers on its port, and raise if anything else does."""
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


def _lease_text(settings: Settings) -> str:
    """Return the settings and file times that a proxy starts with. One that has others is out of date."""
    files = (stored.litellm_file(), stored.keys_file(), master_key_file())
    changed = [path.stat().st_mtime_ns for path in files if path.exists()]
    return json.dumps([settings.proxy_port, settings.proxy_idle_minutes, changed])


def start(settings: Settings) -> None:
    """Start an up-to-date proxy, and wait until it serves."""
    needed = (master_key_file(), stored.litellm_file(), environments.litellm_python())
    if not all(path.exists() for path in needed):
        raise DelegateError("The managed proxy is not installed. Run `offhand setup`.")
    deadline = time.monotonic() + START_SECONDS
    with FileLock(private_dir(folder()) / "starting"):  # Of several callers, one starts it.
        if not running() or read_text(_lease_file()) != _lease_text(settings):
            stop()
        launched = None
        while not (serving(settings) and running()):
            if launched and launched.poll() is not None:
                raise DelegateError(f"LiteLLM ended as it started: {_end_of_log()} See {log_file()}.")
            if not launched and not running() and not serving(settings):
                launched = _launch(settings)
            if time.monotonic() > deadline:
                raise DelegateError(f"LiteLLM does not answer after {START_SECONDS} s. See {log_file()}.")
            time.sleep(0.1)


def _end_of_log() -> str:
    lines = log_file().read_text(encoding="utf-8", errors="replace").strip().splitlines()
    ending = " ".join(lines[-4:])
    return brief(ending[-400:], 400)


def _launch(settings: Settings) -> subprocess.Popen[bytes]:
    replace_file(_lease_file(), _lease_text(settings).encode())
    replace_file(log_file(), b"")
    python = [environments.litellm_python(), "-Iu", "-Xutf8", Path(__file__).with_name("launcher.py")]
    files = [stored.litellm_file(), stored.served_file(), stored.keys_file(), master_key_file()]
    numbers = [settings.proxy_port, settings.proxy_idle_minutes]
    with log_file().open("ab") as log:
        return process.detach([str(word) for word in (*python, *files, *numbers)], folder(), log)


def stop() -> bool:
    """Stop the proxy, wait for it to end, and return whether there was one."""
    was_running = running()
    remove(_lease_file())
    deadline = time.monotonic() + STOP_SECONDS
    while running():
        if time.monotonic() > deadline:
            raise DelegateError("The proxy does not stop. End the process that runs offhand's launcher.py.")
    return was_running
