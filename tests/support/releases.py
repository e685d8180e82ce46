"""Put back what a release stored. Its folders were renamed /PROJECT, /HOME and /opt/offhand in tests/stored/."""

import sys
from pathlib import Path

from support.product import REPOSITORY, write

FOLDERS = {"config": ".config/offhand", "state": ".local/state/offhand"}
CLIENT_FILES = {
    "claude.json": ".claude.json",
    "claude-settings.json": ".claude/settings.json",
    "codex-config.toml": ".codex/config.toml",
    "codex-hooks.json": ".codex/hooks.json",
    "codex-rules.md": ".codex/AGENTS.md",
    "hook-script": ".local/share/offhand/hooks/run.py",
    "command": ".local/bin/offhand",
}


def restore_state(version):
    """The config, consent, ledger and jobs, for the project in the working folder."""
    for name, folder in FOLDERS.items():
        stored = REPOSITORY / "tests/stored" / version / name
        for path in filter(Path.is_file, stored.rglob("*")):
            write({path.relative_to(stored): _as_if_written_here(path)}, Path.home() / folder)


def restore_clients(version):
    """What the release's `offhand setup` wrote."""
    for path in (REPOSITORY / "tests/stored" / version / "clients").iterdir():
        write({CLIENT_FILES[path.name]: _as_if_written_here(path)}, Path.home())


def _as_if_written_here(path):
    text = path.read_text().replace("/opt/offhand/.venv/bin/python", sys.executable)
    text = text.replace("/opt/offhand", str(REPOSITORY))
    return text.replace("/PROJECT", str(Path.cwd())).replace("/HOME", str(Path.home()))
