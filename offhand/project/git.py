"""The one way that offhand runs git, and the file listings that come from it."""

import os
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

from offhand.core import executables, process
from offhand.core.errors import DelegateError
from offhand.core.threads import in_thread
from offhand.core.wording import brief
from offhand.project import without_git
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
    """Run git without any inherited GIT_* variable, and blind to any repository above the checkout."""
    if not executables.has_git():
        raise DelegateError("This needs git, which is not installed or not on PATH.")
    env = process.child_environment()
    env["GIT_CEILING_DIRECTORIES"] = str(checkout_of(cwd).parent)
    env["LC_ALL"] = "C.UTF-8"
    env |= variables or {}
    return await process.run(["git", *_OPTIONS, *arguments], cwd, timeout, env, stdin, keep)


@asynccontextmanager
async def _repository(folder: Path) -> AsyncIterator[list[str]]:
    """Yield the options under which git applies a folder's ignore rules, whether or not it is a repository."""
    top = checkout_of(folder)
    if (top / ".git").exists() and top != Path.home():
        yield []
        return
    with tempfile.TemporaryDirectory() as scratch:
        await git("init", "--quiet", "--bare", "--template=", cwd=Path(scratch))
        Path(scratch, "ignore").write_bytes("\n".join(_IGNORED_IN_A_PLAIN_FOLDER).encode())
        yield ["-c", f"core.excludesFile={scratch}/ignore", f"--git-dir={scratch}", f"--work-tree={top}"]


async def _listing(folder: Path, *arguments: str, stdin: bytes = b"") -> list[str]:
    async with _repository(folder) as options:
        done = await git(*options, *arguments, cwd=folder, stdin=stdin)
    if done.code not in (0, 1):
        cause = brief(done.stderr.decode(errors="replace")) or "timed out"
        raise DelegateError(f"git cannot list {folder}: {cause}")
    return [name.rstrip("/") for name in os.fsdecode(done.stdout).split("\0") if name]


async def list_files(folder: Path) -> list[str]:
    """Return the files below a folder that git does not ignore, with those of submodules and deleted ones."""
    if not executables.has_git():
        return await in_thread(lambda: sorted(without_git.files_below(str(folder), _IGNORED_IN_A_PLAIN_FOLDER)))
    found = []
    names = await _listing(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in sorted(set(names)):
        path = f"{folder}/{name}"
        if not os.path.isdir(path) or os.path.islink(path):
            found.append(name)
        elif os.path.exists(f"{path}/.git"):
            found += [f"{name}/{inner}" for inner in await list_files(Path(path))]
    return found


async def list_ignored(folder: Path) -> list[str]:
    """Return the ignored files, and wholly ignored folders as one entry each."""
    return await _listing(folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")


async def list_tracked(folder: Path) -> set[str]:
    if not executables.has_git():
        return set()
    return set(await _listing(folder, "ls-files", "-z", "--recurse-submodules"))


async def ignored_among(folder: Path, names: list[str]) -> set[str]:
    """Return those of these paths, existing or not, that the folder's own rules ignore."""
    if not names:
        return set()
    listed = b"".join(os.fsencode(f"./{name}\0") for name in names)
    found = await _listing(folder, "check-ignore", "--no-index", "-z", "--stdin", stdin=listed)
    return {name.removeprefix("./") for name in found}


async def configured_hooks(folder: Path) -> str | None:
    """Return `core.hooksPath`, if it is set."""
    if not executables.has_git():  # The user may well have a git that is not on this process's PATH.
        return without_git.hooks_setting(folder)
    done = await git("config", "--path", "core.hooksPath", cwd=folder)
    return os.fsdecode(done.stdout.strip()) or None
