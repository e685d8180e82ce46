"""The built-in worker's tools in a job: those that read, on the private copy as it is now, and those that change it."""

import math
import os
import shlex
from collections.abc import Hashable
from itertools import count, takewhile
from pathlib import Path

from offhand.core import paths
from offhand.core.errors import DelegateError, Rejected
from offhand.core.storage import replace_file
from offhand.core.wording import some
from offhand.formats import checks
from offhand.project.change import Changes
from offhand.project.edits import NoSingleMatch, nearest_lines, replace_once
from offhand.project.text import NEW_FILE, TextFile
from offhand.sandbox.excerpts import excerpt
from offhand.sandbox.sandbox import Ran
from offhand.workers.git_options import words_of
from offhand.workers.read_tools import MAX_RESULT_CHARS, ReadTools
from offhand.workers.toolbox import ToolFunction
from offhand.workers.worker import Assignment

BRIEF_CHARS = 2000  # Of the output of a check that passed, or whose failures are shown by name.


class EditTools(ReadTools):
    """The name of a dependency's file, or of a temporary one, is its full path, since neither lies in the copy."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        self.sandbox = assignment.sandbox
        self.copy = self.sandbox.copy
        super().__init__(self.copy.project, self.copy.root, (), masks=self.copy.masks)
        self.top = self.sandbox.top
        self._tmp = self.sandbox.tmp().as_posix()
        self._outputs = count(1)
        self._changes: Changes = {}
        self._refused: set[str] = set()  # The files whose last edit failed.

    def tools(self) -> list[ToolFunction]:
        tools = [*super().tools(), self.edit_file, self.write_file, self.run]
        return [*tools, self.check] if self.assignment.check else tools

    async def edit_file(self, path: str, old: str, new: str, replace_all: bool = False) -> str:
        """Replace text that occurs exactly once in a file or, with replace_all, wherever it occurs."""
        name, file = self._open(path)
        if file is NEW_FILE:
            raise DelegateError(f"{path} does not exist. Use write_file to create it.")
        self._refused.add(name)
        shown = self.masks.hide_output(file.text, name)
        old = old.replace("\r\n", "\n")
        new = new.replace("\r\n", "\n")
        if replace_all and old and old in shown:
            return self._save(name, file, shown.replace(old, new), f"Replaced {shown.count(old)} times.")
        try:
            return self._save(name, file, replace_once(shown, old, new))
        except NoSingleMatch as error:
            if error.lines:
                raise DelegateError(f"{error} Copy more of the lines around it, or pass replace_all.") from None
            advice = "These lines are the nearest. Copy them exactly, without the line numbers"
            raise DelegateError(f"{error} {advice}:\n{nearest_lines(shown, old)}") from None

    async def write_file(self, path: str, content: str) -> str:
        """Create a file, or write the whole of one again with nothing left out."""
        name, file = self._open(path)
        if file is not NEW_FILE and self.copy.original(name):
            self._refused.add(name)
            _require_whole(name, self.masks.hide_output(file.text, name), content.replace("\r\n", "\n"))
        return self._save(name, file, content)

    async def run(self, command: str, timeout: int = 0) -> str:
        """Run a bash command in the working folder. Each starts afresh, and nothing keeps running. Long output is
        cut, so read files with read_file. `git apply` takes a patch. timeout: seconds."""
        if self.assignment.check and command.split() == self.assignment.check.split():
            return await self.check()
        seconds = timeout / 1000 if timeout >= 1000 else timeout  # Some harnesses count in milliseconds.
        ran = await self.sandbox.run(command, seconds=seconds if seconds > 0 else math.inf)
        return self._worded(ran, MAX_RESULT_CHARS) + await self.look()

    async def check(self) -> str:
        """Run the task's check as it will be run at the end: with any services and variables that it was granted,
        and without your changes to files that git ignores.
        """
        ran, failures = await self.assignment.run_check()
        room = BRIEF_CHARS if ran.code == 0 else max(MAX_RESULT_CHARS - len(failures), BRIEF_CHARS)
        return self._worded(ran, room, failures) + await self.look()

    async def git(self, args: str) -> str:
        """Run git diff or status for your own changes, or log, show or blame for the project's history."""
        words = words_of(args)
        if words[:1] in (["diff"], ["status"]):
            commits = set(await self.history.commits_among(takewhile("--".__ne__, words[1:])))
            if commits <= {"HEAD"}:
                return await self.run(shlex.join(["git", *words]))
            if len(commits) == 1 and ".." not in commits.pop():  # That would show the user's own files.
                raise DelegateError("Name two commits, or none for your own changes.")
        return await super().git(args)

    async def look(self) -> str:
        """Take note of what commands have made, moved or removed. Return a word on anything that cannot land."""
        try:
            self._changes = await self.copy.changes(all_noted=True)
        except Rejected as rejection:
            return f"\n[Remove them, since {rejection}]"
        self.names = self.copy.selection.unignored.intersection(self.copy.names).difference(self._changes)
        self.names.update(name for name, content in self._changes.items() if content)
        return ""

    def state(self) -> Hashable:
        """Return a value that changes whenever the work does."""
        return hash(frozenset(self._changes.items()))

    def is_answer(self, text: str) -> bool:
        """Return whether a reply cites a file while none is changed, which tells an answer from a pause."""
        return not self._changes and any(f"{self.show(name)}:" in text for name in self.names)

    def given_up(self) -> list[str]:
        """Return the files whose edit was refused, and which are still unchanged."""
        return sorted(name for name in self._refused if self.copy.content_now(name) == self.copy.original(name))

    def name_of(self, path: str, write: bool = False) -> str:
        given = Path(path.replace("\0", "?"))
        tmp = next(filter(given.is_relative_to, (Path(self._tmp), self.sandbox.tmp_inside)), None)
        if tmp and not any(map(given.is_relative_to, (self.project.root, self.top))):
            real = paths.real(self._tmp / given.relative_to(tmp))
            if not real.is_relative_to(self._tmp):
                raise DelegateError(f"{path} is outside the project.")
            return real.as_posix()
        name = super().name_of(path, write)
        if not any(map(Path(name).is_relative_to, self.sandbox.linked)):
            return name
        if write:
            raise DelegateError(f"{path} is part of a dependency, and those are read-only.")
        real = paths.real(self.project.root / name)
        for folder, source in self.sandbox.linked.items():
            if real.is_relative_to(source):
                name = super().name_of(str(self.project.root / folder / real.relative_to(source)))
                return (self.project.root / name).as_posix()
        return super().name_of(str(real))  # A workspace's link leads back into the project, and so into the copy.

    def show(self, name: str) -> str:
        if name.startswith(self._tmp):
            return self.sandbox.tmp_inside.as_posix() + name.removeprefix(self._tmp)
        return super().show(name.removeprefix(f"{self.project.root.as_posix()}/"))

    def _opens_when_named(self, name: str) -> bool:
        return name.startswith(self._tmp) or self.project.may_read((self.project.root / name).as_posix())

    def _worded(self, ran: Ran, room: int, failures: str = "") -> str:
        """Return a run's outcome, failures and output, masked. An output that is too long is kept as a file."""
        output = self.copy.hide_output(ran.output)
        parts = [ran.outcome]
        if len(output) > room:
            name = self.name_of(f"{self._tmp}/output-{next(self._outputs)}.txt")
            replace_file(Path(name), ran.output.encode())
            parts.append(f"[The output is shortened. For all of it, read_file or search {self.show(name)}]")
        return "\n".join(filter(None, [*parts, self.copy.hide_output(failures), excerpt(output, room)]))

    def _open(self, path: str) -> tuple[str, TextFile]:
        name = self.name_of(path, write=True)
        if not (self.root / name).exists():
            return name, NEW_FILE
        return name, TextFile.read(self.root / name, path)

    def _save(self, name: str, before: TextFile, text: str, result: str = "Done.") -> str:
        """Write a file with its secrets put back, and return the model's result with any syntax error."""
        revealed = self.masks.reveal(text, origin=self.masks.hide_output(before.text, name))
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(before.encode(revealed))
        self._refused.discard(name)
        self._changes[name] = self.copy.content_now(name)
        if not os.path.isabs(name):
            self.names.add(name)
            self.copy.note_written(name)
        faults = checks.syntax(name, None if before is NEW_FILE else before.text, revealed)
        return f"Written, but check it: {faults[0].text}" if faults else result


def _require_whole(name: str, old: str, new: str) -> None:
    """Raise if a rewritten file leaves out a part of the old one."""
    if elisions := checks.elisions(name, old, new):
        raise DelegateError(f"Not written: {elisions[0].text}, or use edit_file.")
    if missing := checks.missing(name, old, new):
        labels = [part.label for part in missing]
        raise DelegateError(f"Not written, since it lacks {some(labels)}. To change or delete a part, use edit_file.")
