"""Run offhand for the plugin, from an environment made on first use: launch.py DATA_FOLDER [ARGUMENT...]

Any python3 may run this file. Standard input and output belong to the protocol, so the installers get neither.
"""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTHONS = ["3.14", "3.13", "3.12", "3.11"]  # Those that pyproject.toml allows.


def supported_python() -> "str | None":
    if f"{sys.version_info.major}.{sys.version_info.minor}" in PYTHONS:
        return sys.executable
    installed = (shutil.which(f"python{version}") for version in PYTHONS)
    return next(filter(None, installed), None)


def install_steps(venv: Path) -> "list[list[str]]":
    python = str(venv / "bin/python")
    base = supported_python()
    uv = shutil.which("uv")
    if uv:
        return [
            [uv, "venv", "--allow-existing", "--python", base or ">=3.11,<3.15", str(venv)],
            [uv, "pip", "install", "--python", python, "--editable", str(ROOT)],
        ]
    if not base:
        sys.exit("offhand needs Python 3.11 to 3.14, or uv. Install either, then restart Claude Code.")
    return [
        [base, "-m", "venv", str(venv)],
        [python, "-m", "pip", "install", "--no-compile", "--editable", str(ROOT)],
    ]


def install(venv: Path, lock: int) -> None:
    for step in install_steps(venv):
        # In a session of its own, and holding the lock, a step finishes even if the client stops waiting.
        failed = subprocess.call(
            step, cwd=venv.parent, stdin=subprocess.DEVNULL, stdout=sys.stderr, start_new_session=True, pass_fds=[lock]
        )
        if failed:
            sys.exit("offhand could not be installed. Mend the error above, then restart Claude Code.")


def main() -> None:
    data = Path(sys.argv[1]).absolute()
    venv = data / "venv"
    python = venv / "bin/python"
    receipt = venv / "installed"
    wanted = os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()  # An update moves the one or changes the other.
    data.mkdir(parents=True, exist_ok=True)
    with open(data / "install.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # The link dangles once its Python has been removed, and an earlier try may have used one that is too new.
        if not python.exists() or (venv / "lib/python3.15").exists():
            shutil.rmtree(venv, ignore_errors=True)
        if not receipt.exists() or receipt.read_bytes() != wanted:
            install(venv, lock.fileno())
            receipt.write_bytes(wanted)
    # With -P, a folder named offhand in the user's project is not imported in our place.
    os.execv(python, [str(python), "-P", "-m", "offhand", *sys.argv[2:]])


if __name__ == "__main__":
    main()
