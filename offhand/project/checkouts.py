"""Find the checkout around a folder, and the worktrees of a repository, without running git."""

import os
from contextlib import suppress
from pathlib import Path


def checkout_of(folder: Path) -> Path:
    """Return the top of the checkout around a folder, or the folder itself. A home under git is not one project."""
    for candidate in (folder, *folder.parents):
        if (candidate / ".git").exists() and candidate != Path.home():
            return candidate
    return folder


def project_of(folder: Path) -> Path:
    """Return the main checkout of this folder's repository."""
    top = checkout_of(folder)
    with suppress(OSError, ValueError, IndexError):
        main = _target_of(top / ".git").parents[2]  # A worktree's .git is a file that names MAIN/.git/worktrees/NAME.
        if top in with_worktrees(main):
            return main
    return top


def with_worktrees(root: Path) -> list[Path]:
    """Return a repository and its worktrees."""
    # Each must point at the other, since any folder could claim to be one.
    found = [root]
    for listing in root.glob(".git/worktrees/*/gitdir"):
        with suppress(OSError, ValueError):
            git_file = _target_of(listing)
            if _target_of(git_file) == listing.parent.resolve():
                found.append(git_file.parent)
    return found


def _target_of(pointer: Path) -> Path:
    """Return the path that one of git's one-line files holds."""
    target = os.fsdecode(pointer.read_bytes()).removeprefix("gitdir:").strip()
    return (pointer.parent / target).resolve()
