"""The Python environments that setup makes: LiteLLM's, and a lasting one for offhand itself."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import offhand
from offhand.core import executables
from offhand.core.errors import DelegateError
from offhand.core.process import child_environment
from offhand.core.storage import data_dir, private_dir, remove, replace_file
from offhand.setup.terminal import step

LITELLM = "litellm[proxy]>=1.108.22"  # Older releases have critical advisories, and two were malware.
_FOR_THE_LAUNCHER = "filelock"
FOLDERS = ("litellm", "trial", "uv", "server")  # Ours under data_dir(). The last may be running.
_INSTALLER_VARIABLES = ("UV_", "PIP_", "HF_HUB_", "HF_HOME", "HF_ENDPOINT", "CURL_CA_BUNDLE", "HTTP_PROXY", "ALL_PROXY")


def run_installer(*command: str | Path) -> str:
    """Run an installer with the user's mirrors and certificates but no keys, and return its output."""
    given = {name: value for name, value in os.environ.items() if name.upper().startswith(_INSTALLER_VARIABLES)}
    defaults = {"HF_HOME": str(data_dir() / "trial"), "HF_HUB_DISABLE_TELEMETRY": "1"}
    env = defaults | child_environment() | given
    folder = private_dir(data_dir())  # Away from any project's settings.
    done = subprocess.run(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        complaint = (done.stderr or done.stdout).decode(errors="replace")
        raise DelegateError(f"{complaint[-1200:].strip()}\nThis step failed. Mend it and run setup again.")
    return os.fsdecode(done.stdout.strip())


def _uv() -> str:
    """Return the path of uv, after installing it if there is none."""
    own = data_dir() / "uv"
    beside_python = os.path.dirname(sys.executable)
    places = os.pathsep.join([beside_python, *os.get_exec_path(), str(executables.folder_in(own))])
    named = os.getenv("UV", "")  # uvx and setup.sh set it.
    found = executables.find(named) or executables.find("uv", places)
    if found:
        return os.path.abspath(found)
    run_installer(sys.executable, "-m", "venv", own)
    run_installer(executables.in_environment(own, "python"), "-m", "pip", "install", "uv")
    return str(executables.in_environment(own, "uv"))


def litellm_python() -> Path:
    return executables.in_environment(data_dir() / "litellm", "python")


def install_beside_litellm(requirement: str, what: str) -> None:
    folder = litellm_python().parents[1]
    stamp = folder / f"installed {requirement}".replace(">=", " from ")  # Windows allows no > in a name.
    if stamp.exists() and litellm_python().exists():
        return
    with step(f"Installing {what} in {folder}"):
        if not litellm_python().exists():  # It is a link, which dangles once its Python has been removed.
            shutil.rmtree(folder, ignore_errors=True)
            python = sys.executable if sys.version_info < (3, 15) else "3.14"  # The newest that LiteLLM runs on.
            run_installer(_uv(), "venv", "--python", python, folder)
        run_installer(_uv(), "pip", "install", "--python", litellm_python(), requirement, _FOR_THE_LAUNCHER)
    stamp.touch()


def install_litellm() -> None:
    install_beside_litellm(LITELLM, "LiteLLM (about 600 MB)")
    _mend_token_tables()


def _mend_token_tables() -> None:
    """Give LiteLLM's token tables LF line ends."""
    # Its wheel for Windows has CRLF. The tables then fail their checksums, and are downloaded.
    for table in data_dir().glob("litellm/Lib/site-packages/litellm/litellm_core_utils/tokenizers/*"):
        if table.is_file() and not table.suffix:
            data = table.read_bytes()
            if b"\r\n" in data:
                replace_file(table, data.replace(b"\r\n", b"\n"))


def server_command() -> list[str]:
    """Return the command with which a client starts the server, after copying offhand out of uv's cache."""
    server = offhand.bundled("server.py")
    packages = Path(offhand.__file__).resolve().parents[1]
    is_clone = server.parent == packages
    if is_clone or not _is_in_a_cache(Path(sys.prefix)):
        return [sys.executable, str(server)]
    lasting = data_dir() / "server"  # Under uvx this environment can vanish at any time.
    with step(f"Copying offhand out of uv's cache to {lasting}"):
        remove_whole(lasting)
        venv.create(private_dir(lasting), symlinks=sys.platform != "win32")
        copied = Path(sysconfig.get_path("purelib", "venv", {"base": str(lasting)}))
        shutil.copytree(packages, copied, dirs_exist_ok=True)
    return [str(executables.in_environment(lasting, "python")), str(copied / server.relative_to(packages))]


def remove_whole(path: Path) -> None:
    """Remove a file or folder entirely, or not at all."""
    if not os.path.lexists(path):
        return
    # Windows deletes no program while it runs, and does not rename its folder either.
    aside = path.with_name(f"{path.name}.removed")
    remove(aside)
    try:
        path.rename(aside)
    except PermissionError:
        raise DelegateError(f"{path} is in use. Close your agents, and run this through `uvx` again.") from None
    remove(aside)


def _is_in_a_cache(path: Path) -> bool:
    return any((folder / "CACHEDIR.TAG").exists() for folder in path.resolve().parents)
