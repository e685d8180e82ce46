"""The one way that offhand runs git, and the file listings that come from it."""

import os
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

from offhand.core import process, programs
from offhand.core.errors import DelegateError
from offhand.core.threads import in_thread
from offhand.core.wording import brief
from offhand.project.checkouts import checkout_of

DEPENDENCY_FOLDERS = ("node_modules", ".venv", "venv", "bower_components", "__pypackages__")
_IGNORED_IN_A_PLAIN_FOLDER = (*DEPENDENCY_FOLDERS, "__pycache__", ".*_cache")
_OPTIONS = ("--no-pager", "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "color.ui=never")


async def git(
    *arguments: str,
    cwd: Path,
    stdin: bytes = b"",
    timeout: float = 60,
    keep: int = 200_000_000,
    variables: Mapping[str, str] | None = None,
) -> process.Finished:
    """No GIT_* variable is inherited, and no repository above the checkout is found."""
    if not programs.has_git():
        raise DelegateError("This needs git, which is not installed or not on PATH.")
    env = process.child_environment()
    env["GIT_CEILING_DIRECTORIES"] = str(checkout_of(cwd).parent)
    env["LC_ALL"] = "C.UTF-8"
    env |= variables or {}
    return await process.run(["git", *_OPTIONS, *arguments], cwd, timeout, env, stdin, keep)


@asynccontextmanager
async def _repository(folder: Path) -> AsyncIterator[list[str]]:
    """Options under which git applies a folder's ignore rules, whether or not it is a repository."""
    top = checkout_of(folder)
    if (top / ".git").exists() and top != Path.home():
        yield []
        return
    with tempfile.TemporaryDirectory() as scratch:
        await git("init", "--quiet", "--bare", "--template=", cwd=Path(scratch))
        Path(scratch, "ignore").write_bytes("\n".join(_IGNORED_IN_A_PLAIN_FOLDER).encode())
        yield ["-c", f"core.excludesFile={scratch}/ignore", f"--git-dir={scratch}", f"--work-tree={top}"]


async def _names(folder: Path, *arguments: str, stdin: bytes = b"") -> list[str]:
    async with _repository(folder) as options:
        done = await git(*options, *arguments, cwd=folder, stdin=stdin)
    if done.code not in (0, 1):
        cause = brief(done.stderr.decode(errors="replace")) or "timed out"
        raise DelegateError(f"git cannot list {folder}: {cause}")
    return [name.rstrip("/") for name in os.fsdecode(done.stdout).split("\0") if name]


async def list_files(folder: Path) -> list[str]:
    """Files below a folder that git does not ignore, those of submodules too. Some may have been deleted."""
    if not programs.has_git():
        from offhand.project.without_git import unignored_files

        return await in_thread(lambda: unignored_files(folder, _IGNORED_IN_A_PLAIN_FOLDER))
    found = []
    names = await _names(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in sorted(set(names)):
        path = f"{folder}/{name}"
        if not os.path.isdir(path) or os.path.islink(path):
            found.append(name)
        elif os.path.exists(f"{path}/.git"):
            found += [f"{name}/{inner}" for inner in await list_files(Path(path))]
    return found


async def list_ignored(folder: Path) -> list[str]:
    """Ignored files, and wholly ignored folders as one entry each."""
    return await _names(folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")


async def list_tracked(folder: Path) -> set[str]:
    if not programs.has_git():
        return set()
    return set(await _names(folder, "ls-files", "-z", "--recurse-submodules"))


async def ignored_among(folder: Path, names: list[str]) -> set[str]:
    """Which of these paths, existing or not, the folder's own rules ignore."""
    if not names:
        return set()
    listed = b"".join(os.fsencode(f"./{name}\0") for name in names)
    found = await _names(folder, "check-ignore", "--no-index", "-z", "--stdin", stdin=listed)
    return {name.removeprefix("./") for name in found}


async def configured_hooks(folder: Path) -> str:
    """`core.hooksPath`. The user may well have a git that is not on this process's PATH."""
    if not programs.has_git():
        from offhand.project.without_git import hooks_setting

        return hooks_setting(checkout_of(folder))
    done = await git("config", "--path", "core.hooksPath", cwd=folder)
    return os.fsdecode(done.stdout.strip())
