"""A project's commits as tasks, and a checkout of the state before one."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from offhand.core.credit import line_changes
from offhand.core.errors import DelegateError
from offhand.core.storage import link_folder
from offhand.core.wording import brief
from offhand.implement.proof.suite import split_rust
from offhand.implement.proof.test_paths import is_prose, split_tests
from offhand.project.change import Change, Changes, Content
from offhand.project.git import git
from offhand.project.merging import patch
from offhand.project.rules import Project

SEARCHED_COMMITS = 500
HISTORY_DEPTH = 200  # Of a checkout: how far back the worker can read.
# What makes a commit small.
MAX_FILES = 20
MAX_SOURCE_LINES = 150
MAX_TASK_BYTES = 30_000


@dataclass(frozen=True)
class Commit:
    id: str
    message: str
    changes: list[Change]

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def state(self) -> Changes:
        return {change.path.as_posix(): change.after for change in self.changes}

    @property
    def tests(self) -> Changes:
        return split_tests(self.changes)[0]

    def with_its_tests(self, work: list[Change]) -> Changes:
        """Return the state that a worker's change leads to, with this commit's tests in place of the worker's."""
        code = split_tests(work)[1]
        state = code | self.tests
        for name, tests in self.tests.items():
            if tests and (own := code.get(name)):  # Only Rust has both in one file.
                text = split_rust(own.data.decode(errors="replace"))[0] + split_rust(tests.data.decode())[1]
                state[name] = Content(text.encode(), own.mode)
        return state

    async def task(self) -> str:
        """Return its message, with its changes to the tests quoted."""
        tests = self.tests
        changed = [change for change in self.changes if change.path.as_posix() in tests]
        diff = await patch([Change(change.path, change.before, tests[change.path.as_posix()]) for change in changed])
        order = "Make these changes to the tests, which are not made yet, and change the source so that they pass:"
        return f"{self.message}\n\n{order}\n{diff.decode(errors='replace')}"


async def latest_small(project: Project, count: int) -> list[Commit]:
    """Return the latest small commits that change both source and tests, in or below the project's folder."""
    found = []
    options = ["--no-merges", "--min-parents=1", f"--max-count={SEARCHED_COMMITS}"]
    for revision in (await _git(project.folder, "rev-list", *options, "HEAD", "--", ".")).decode().split():
        commit = await read_commit(project.root, revision, MAX_FILES)
        if not commit or not all(project.may_read((project.root / name).as_posix()) for name in commit.state):
            continue
        source = split_tests(commit.changes)[1]
        changed = [change for change in commit.changes if change.path.as_posix() in source]
        lines = sum(_count_lines(change) for change in changed if not is_prose(change.path.name))
        if commit.tests and 0 < lines <= MAX_SOURCE_LINES and len(await commit.task()) <= MAX_TASK_BYTES:
            found.append(commit)
        if len(found) == count:
            break
    return found


async def read_commit(root: Path, revision: str, max_files: int) -> Commit | None:
    """Return a commit with its files' contents, or None if it changes too many files, a link or a submodule."""
    fields = os.fsdecode(await _git(root, "diff-tree", "-r", "-z", f"{revision}^", revision)).split("\0")[:-1]
    if len(fields) > 2 * max_files:
        return None
    changes = []
    for record, name in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, _ = record.removeprefix(":").split()
        if not {old_mode, new_mode} <= {"000000", "100644", "100755"}:
            return None
        before = await _content(root, old_mode, old_blob)
        after = await _content(root, new_mode, new_blob)
        changes.append(Change(Path(name), before, after))
    message = await _git(root, "log", "-1", "--no-show-signature", "--format=%B", revision)
    return Commit(revision, message.decode(errors="replace").strip(), changes)


async def check_out_parent(root: Path, commit: Commit, target: Path, dependencies: Iterable[str]) -> None:
    """Make a repository that ends at the commit's parent, with the project's dependencies and no other ignored file."""
    parent = (await _git(root, "rev-parse", f"{commit.id}^")).decode().strip()
    target.mkdir()
    await _git(target, "init", "--template=")
    await _git(target, "fetch", "--update-shallow", f"--depth={HISTORY_DEPTH}", str(root), f"{parent}:refs/heads/eval")
    await _git(target, "-c", f"core.hooksPath={os.devnull}", "-c", "core.autocrlf=false", "checkout", "eval")
    linked = [name for name in dependencies if (target / name).parent.is_dir() and not os.path.lexists(target / name)]
    for name in linked:
        link_folder(target / name, root / name)
    (target / ".git/info").mkdir(exist_ok=True)
    (target / ".git/info/exclude").write_bytes(b"".join(os.fsencode(f"/{name}\n") for name in linked))


async def _content(root: Path, mode: str, blob: str) -> Content | None:
    if mode == "000000":
        return None
    return Content(await _git(root, "cat-file", "blob", blob), int(mode[3:], 8))


def _count_lines(change: Change) -> int:
    added, removed = line_changes(*change.texts)
    return len(added) + len(removed)


async def _git(folder: Path, *arguments: str) -> bytes:
    done = await git(*arguments, cwd=folder, timeout=300, variables={"GIT_LFS_SKIP_SMUDGE": "1"})
    if done.code != 0:
        cause = brief(done.stderr.decode(errors="replace")) or "git timed out"
        raise DelegateError(f"The project's commits cannot be read: {cause}")
    return done.stdout
