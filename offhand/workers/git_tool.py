"""A worker's read-only view of a project's history. Path rules and masks hold, and git runs no other program."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from offhand.core.errors import DelegateError
from offhand.core.process import CUT
from offhand.core.wording import brief
from offhand.project.checkouts import checkout_of
from offhand.project.git import git
from offhand.project.rules import Project
from offhand.project.text import decode_leniently, read_bytes
from offhand.secrets.mask import Masks
from offhand.workers.git_options import GitRequest, parse

MAX_OUTPUT_BYTES = 4_000_000
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.quotePath": "false",
    "log.showSignature": "false",  # This and some formats run gpg.
    "format.pretty": "medium",
    "protocol.allow": "never",  # A partial clone would fetch what it lacks.
    "diff.suppressBlankEmpty": "false",
    "log.date": "short",
}
_PATCH_OPTIONS = ["--no-ext-diff", "--no-textconv", "--no-relative", "--submodule=short", "--ignore-submodules=dirty"]
_COMMIT = "commit "  # No line of a patch starts so.
_COMMIT_LINE = f"--format={_COMMIT}%h %ad %an: %s"
_PATCH_LINE = re.compile(
    r"[-+ \\@]|index |(new|deleted) file |(old|new) mode |(dis)?similarity |(rename|copy) |Binary "
)
_BLAMED_LINE = re.compile(r"(?P<origin>.*?\(.*? +(?P<number>\d+)\))")


class History:
    def __init__(self, project: Project, masks: Masks) -> None:
        self.project = project
        self.masks = masks
        self.top = checkout_of(project.folder)

    async def run(self, arguments: str) -> str:
        """Run a worker's git command, and return its output without secrets."""
        if not (self.top / ".git").exists() or not self.top.is_relative_to(self.project.root):
            raise DelegateError("This folder is not a git repository, so it has no history.")
        request = parse(arguments)
        revisions = await self.commits_among(request.words)
        paths = [word for word in request.words if word not in revisions] + request.paths
        if request.command == "show" and len(request.words) == 1 and ":" in request.words[0]:
            revision, _, path = request.words[0].partition(":")
            return await self._file_at(revision, self._name(path, from_top=not path.startswith(("./", "../"))))
        names = [self._name(path) for path in paths]  # Before any is looked up, which may be on another machine.
        for word in set(request.words) - set(revisions):
            if "*" not in word and not os.path.lexists(self.project.folder / word):
                raise DelegateError(f"{word} is no commit and no file. Put -- before a file that has been deleted.")
        if request.command == "blame":
            return await self._blame(request, revisions, names)
        if request.command == "status":
            return await self._git("status", "--short", "--branch", "--ignore-submodules=dirty", "--", *names)
        if request.value_of("-L"):
            return await self._history_of_lines(request, revisions)
        if text := request.value_of("-S"):
            return await self._history_of_text(request, text, revisions, names)
        return await self._with_patches(request, revisions, names)

    async def commits_among(self, words: Iterable[str]) -> list[str]:
        return [word for word in words if not word.startswith("-") and await self._is_revision(word)]

    async def _history_of_lines(self, request: GitRequest, revisions: list[str]) -> str:
        """Run `log -L`, with each commit's whole patch for the file."""
        # The lines alone would lack the neighbours by which a secret is known.
        lines, _, path = request.value_of("-L").partition(":")
        name = self._name(path)
        options = [option for option in request.choice_of_commits if not option.startswith(("-L", "-S"))]
        found = await self._git(
            "log", *_PATCH_OPTIONS, "-n20", *options, "-s", "--format=%H", f"-L{lines}:{name}", *revisions
        )
        shown = GitRequest("log", ["--no-walk=unsorted", "--sparse", "-p", _COMMIT_LINE])
        return await self._with_patches(shown, found.split(), [name]) if found else ""

    async def _history_of_text(self, request: GitRequest, text: str, revisions: list[str], names: list[str]) -> str:
        """Run `log -S`, and return the commits that show the text once they are masked, with its lines."""
        # Otherwise a secret could be guessed a letter at a time.
        with_patches = GitRequest("log", [*request.choice_of_commits, "-p", _COMMIT_LINE])
        shown = []
        for commit in f"\n{await self._with_patches(with_patches, revisions, names)}".split(f"\n{_COMMIT}"):
            heading, *lines = commit.split("\n")
            if any(text in line for line in lines):
                shown += [heading, *(line for line in lines if text in line or line.startswith("diff --git "))]
        return "\n".join(shown)

    async def _is_revision(self, word: str) -> bool:
        """Return whether a word names a commit or a range of commits."""
        # A blob or a tree does not count, since its hash has no path to judge.
        if ":" in word:
            return False
        ends = [end.removeprefix("^").removesuffix("^!") for end in _range_ends(word) if end]
        for end in ends:
            done = await git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{end}^{{commit}}", cwd=self.top)
            if done.code != 0:
                return False
        return bool(ends)

    def _name(self, path: str, from_top: bool = False) -> str:
        """Return a path's name below the repository's top, or raise if it may not be read."""
        # It may have been deleted, so it is judged as it is spelled.
        start = self.top if from_top else self.project.folder
        full = Path(os.path.normpath(start / path))
        if not full.is_relative_to(self.top):
            raise DelegateError(f"{path} is outside the project.")
        self.project.require_allowed(full.as_posix(), path)
        return full.relative_to(self.top).as_posix()

    async def _file_at(self, revision: str, name: str) -> str:
        if revision and not await self._is_revision(revision):
            raise DelegateError(f"{revision} is no commit.")
        # With no revision, as in `:path`, it is the staged version.
        text = await self._git("show", "--no-textconv", f"{revision or ':0'}:./{name}")
        return self.masks.hide(text, name)

    async def _blame(self, request: GitRequest, revisions: list[str], names: list[str]) -> str:
        """Return a file's blame, with secrets masked."""
        # The lines come from the whole file, since a secret is often known only by its neighbours.
        if len(names) != 1 or len(revisions) > 1:
            raise DelegateError("blame takes one file, after at most one commit.")
        name = names[0]
        if revisions:
            text = await self._file_at(_range_ends(revisions[0])[-1] or "HEAD", name)
        else:
            data = read_bytes(self.project.path(str(self.top / name)), name)
            text = self.masks.hide(decode_leniently(data, name), name)
        lines = text.split("\n")
        options = ["--no-textconv", "--date=short", *request.options]
        blamed = await self._git("blame", *options, *revisions, "--", name)
        shown = []
        for found in filter(None, map(_BLAMED_LINE.match, blamed.split("\n"))):
            number = int(found["number"])
            shown.append(f"{found['origin']} {''.join(lines[number - 1 : number])}")
        return "\n".join(shown)

    async def _with_patches(self, request: GitRequest, revisions: list[str], names: list[str]) -> str:
        """Run log, show or diff, and leave out the patches of files that may not be read."""
        marker = os.urandom(8).hex()  # It shows where each name starts, whatever the name holds.
        options = [*_PATCH_OPTIONS, f"--src-prefix={marker}a/", f"--dst-prefix={marker}b/"]
        if request.command == "log":
            options.append("--max-count=20")  # A later one, the worker's own, wins.
        text = await self._git(request.command, *options, *request.options, *revisions, "--", *names)
        kept = "\n".join(self._without_refused_files(text, marker))
        return self.masks.hide(kept.replace(marker, ""))

    def _without_refused_files(self, text: str, marker: str) -> Iterator[str]:
        withheld = False
        for line in text.split("\n"):
            if line.startswith(("diff --git ", "diff --cc ", "diff --combined ")):
                withheld = self._is_refused(line, marker)
                yield "[the change to a secret or denied file is left out]" if withheld else line
            elif not withheld or not _PATCH_LINE.match(line):
                withheld = withheld and not line
                yield line

    def _is_refused(self, header: str, marker: str) -> bool:
        if '"' in header:  # git has escaped an odd name.
            return True
        names = re.split(f" {marker}[ab]/", header)[1:] or [header.split(" ", 2)[2]]
        return not all(self.project.may_read((self.top / name).as_posix()) for name in names)

    async def _git(self, *arguments: str) -> str:
        settings = _SETTINGS | await self._without_filters()
        options = [word for name, value in settings.items() for word in ("-c", f"{name}={value}")]
        with tempfile.TemporaryDirectory() as scratch:
            index = await self._copy_of_index(Path(scratch))
            done = await git(*options, *arguments, cwd=self.top, keep=MAX_OUTPUT_BYTES, variables=index)
        if done.code != 0:
            raise DelegateError(f"git says: {brief(done.stderr.decode(errors='replace')) or 'it took too long'}")
        start, _, _ = done.stdout.partition(CUT)  # What follows a cut could be the rest of a secret file.
        return start.decode(errors="replace")

    async def _without_filters(self) -> dict[str, str]:
        """Return the settings that turn off the repository's filters."""
        # To compare a file with its commit, git would run the program that its attributes name.
        done = await git("config", "--name-only", "--get-regexp", r"^filter\.", cwd=self.top)
        return {name: "false" if name.endswith(".required") else "" for name in done.stdout.decode().splitlines()}

    async def _copy_of_index(self, scratch: Path) -> dict[str, str]:
        """Copy the index, and return the variable that makes git use the copy."""
        # `git diff` rewrites the index to bring it up to date.
        done = await git("rev-parse", "--git-path", "index", cwd=self.top)
        index = self.top / os.fsdecode(done.stdout.strip())
        if index.is_file():
            shutil.copy2(index, scratch / "index")
        return {"GIT_INDEX_FILE": str(scratch / "index")}


def _range_ends(revision: str) -> list[str]:
    """Split `a..b` or `a...b`."""
    return revision.replace("...", "..").split("..")
