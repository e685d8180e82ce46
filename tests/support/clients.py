"""Stand-ins for the clients that setup registers with, and their users' own files."""

import json

from support.platforms import WINDOWS
from support.product import write

EDITABLE = ["claude", "codex", "gemini", "qwen", "opencode", "copilot", "cline", "cursor"]
THEIR_JSONC = """\
// My settings
{
  /* Servers */
  "mcpServers": {
    "other": {"command": "true"} // Keep this one.
  }
}
"""


def install_program(folder, name, script=""):
    """On Windows the script is a batch file's."""
    if WINDOWS:
        write({f"{name}.cmd": f"@echo off\r\n{script}\r\n"}, folder)
        return
    write({name: f"#!/bin/sh\n{script}\n"}, folder)
    (folder / name).chmod(0o755)


def files_in(home):
    files = [path for path in home.rglob("*") if path.is_file()]
    return {path.relative_to(home).as_posix(): path.read_bytes().decode() for path in files}


def claude_settings(home):
    return json.loads((home / ".claude/settings.json").read_bytes())


def claude_server(home):
    return json.loads((home / ".claude.json").read_bytes())["mcpServers"]["offhand"]
