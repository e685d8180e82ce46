"""Claude Code's PreToolUse hook: turn back, once, a read or a rerun that offhand makes needless.

It runs before every Read and Bash call and has 50 ms, so it imports neither offhand nor pathlib, subprocess or typing.
"""

from __future__ import annotations

import json
import os
import re
import stat
import sys
import time
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LONG_FILE_BYTES = 50_000
NOT_READ_AS_TEXT = (".pdf", ".ipynb", ".png", ".jpg", ".jpeg", ".gif", ".webp")
PROOF_LASTS_SECONDS = 30 * 60
MEMORY_SECONDS = 7 * 24 * 3600
# What agents put around a command without changing what it checks.
WRAPPED = r"""(?s)(?:cd (?P<folder>"[^"]*"|'[^']*'|\S+) && )?(?P<check>.*?)(?: 2>&1)?(?: \| (?:head|tail)[ \dn-]*)?"""


def own_folder(variable: str, default: str) -> str:
    value = os.environ.get(variable, "")
    return os.path.join(value if os.path.isabs(value) else os.path.expanduser(default), "offhand")


def state_path(*names: str) -> str:
    return os.path.join(own_folder("XDG_STATE_HOME", "~/.local/state"), *names)


def read_json(path: str) -> Any:
    with open(path, encoding="utf-8-sig") as file:
        return json.load(file)


def recent_proof(top: str) -> Any:
    """The record of this checkout's last OK, unless it is old."""
    since = time.time() - PROOF_LASTS_SECONDS
    recent = [entry.name for entry in os.scandir(state_path("proved")) if entry.stat().st_mtime > since]
    if not recent:
        return None
    import hashlib

    name = hashlib.sha256(os.fsencode(top)).hexdigest()
    return read_json(state_path("proved", name)) if name in recent else None


def upwards(path: str) -> list[str]:
    parent = os.path.dirname(path)
    return [path] if parent == path else [path, *upwards(parent)]


def remember(event: str) -> None:
    """Raise if this has happened before or cannot be noted, so that the agent is never turned back twice."""
    folder = state_path("turned-back")
    os.makedirs(folder, mode=0o700, exist_ok=True)
    for entry in os.scandir(folder):
        if entry.stat().st_mtime < time.time() - MEMORY_SECONDS:
            os.unlink(entry)
    open(os.path.join(folder, str(zlib.crc32(os.fsencode(event)))), "x").close()


def main_checkout(folder: str) -> str:
    """The repository of which this folder is a worktree, or else the folder itself."""
    pointer = os.path.join(folder, ".git")
    if not os.path.isfile(pointer):
        return folder
    with open(pointer, encoding="utf-8") as file:
        git_dir = os.path.realpath(os.path.join(folder, file.read().removeprefix("gitdir:").strip()))
    return git_dir.rpartition("/.git/worktrees/")[0] or folder


def long_read(event: dict[str, Any]) -> str | None:
    asked = event["tool_input"]
    path = os.path.realpath(os.path.join(event["cwd"], asked["file_path"]))
    size = os.path.getsize(path)
    ranged = asked.get("offset") is not None or asked.get("limit") is not None
    if ranged or size < LONG_FILE_BYTES or path.lower().endswith(NOT_READ_AS_TEXT):
        return None
    projects = read_json(os.path.join(own_folder("XDG_CONFIG_HOME", "~/.config"), "consent.json"))["projects"]
    allowed = {os.path.realpath(root) for root in projects if os.path.isabs(root)}
    if not any(folder in allowed or main_checkout(folder) in allowed for folder in upwards(path)):
        return None
    remember(f"{event['session_id']} {path}")
    return (
        f"offhand: this file is about {size // 4:,} tokens. Ask `research` about it, or give its path to `delegate`. "
        "If you need the text itself, read a range, or repeat this call and it will pass."
    )


def listed(folder: str) -> set[str]:
    """The paths below a checkout that git does not ignore."""
    git = ["git", "-C", folder, "-c", "core.fsmonitor=false", "ls-files", "-z", "-c", "-o", "--exclude-standard"]
    reader, writer = os.pipe()
    pid = os.posix_spawnp("git", git, os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, writer, 1)])
    os.close(writer)
    with open(reader, "rb") as output:
        names = os.fsdecode(output.read()).split("\0")
    if os.waitpid(pid, 0)[1]:
        raise OSError(f"git cannot list {folder}")
    return {f"{folder}/{name}".rstrip("/") for name in names if name}


def untouched(top: str, proof: dict[str, Any]) -> bool:
    """Whether only the landing has changed the checkout since the job's copy was made."""

    def with_folders(paths: set[str]) -> set[str]:
        # A deletion shows only in the time of its folder.
        folders = {above for folder in set(map(os.path.dirname, paths)) for above in upwards(folder)}
        return paths | folders - set(upwards(top)[1:])

    landed = with_folders({os.path.join(top, name) for name in proof["landed"]})
    waiting = list(with_folders(files := listed(top)) | landed)
    for path in waiting:
        try:
            status = os.lstat(path)
        except FileNotFoundError:
            continue
        if max(status.st_mtime_ns, status.st_ctime_ns) > proof["landed_ns" if path in landed else "started_ns"]:
            return False
        if stat.S_ISDIR(status.st_mode) and path in files and os.path.exists(f"{path}/.git"):  # A submodule
            files |= (inner := listed(path))
            waiting += with_folders(inner) - {path}
    return True


def needless_rerun(event: dict[str, Any]) -> str | None:
    typed = re.fullmatch(WRAPPED, event["tool_input"]["command"].strip())
    if not typed:
        return None
    cwd = os.path.realpath(event["cwd"])
    folder = os.path.realpath(os.path.join(cwd, (typed["folder"] or "").strip("\"'")))
    home = os.path.expanduser("~")
    top = next((each for each in upwards(folder) if os.path.exists(f"{each}/.git") and each != home), folder)
    if not (proof := recent_proof(top)):
        return None
    proved = (proof["check"].strip(), os.path.realpath(os.path.join(top, proof["folder"])))
    if proved not in ((typed["check"], folder), (typed[0], cwd)):
        return None
    remember(f"{proof['job']} {proof['landed_ns']}")
    if not untouched(top, proof):
        return None
    return (
        f"offhand: this check passed in job {proof['job']} and no file has changed since. Trust the OK. "
        "If you still need its output, repeat this call and it will pass."
    )


def main() -> None:
    try:
        event = json.load(sys.stdin.buffer)
        guard = {"Read": long_read, "Bash": needless_rerun}[event["tool_name"]]
        reason = None if os.environ.get("OFFHAND_WORKER") else guard(event)
    except Exception:  # Whatever is missing or broken, the agent's call goes ahead.
        return
    if reason:
        decision = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
        print(json.dumps({"hookSpecificOutput": decision}))


if __name__ == "__main__":
    main()
