"""The built-in worker's tools for changing the private copy."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from offhand.core.errors import DelegateError
from offhand.core.wording import some
from offhand.formats import checks
from offhand.project.edits import replace_once
from offhand.project.text import NEW_FILE, TextFile
from offhand.sandbox.private_copy import Copy
from offhand.sandbox.sandbox import Ran, Sandbox
from offhand.workers.read_tools import ReadTools
from offhand.workers.toolbox import ToolFunction


class EditTools:
    def __init__(self, copy: Copy, sandbox: Sandbox) -> None:
        self.copy = copy
        self.sandbox = sandbox
        self.names = dict.fromkeys(name for name in copy.names if not name.endswith(".pyc"))
        self.reader = ReadTools(copy.project, copy.root, self.names, masks=copy.masks)
        self.masks = copy.masks
        self._refused: set[str] = set()

    def tools(self) -> list[ToolFunction]:
        return [*self.reader.tools(), self.edit_file, self.write_file, self.run]

    async def edit_file(self, path: str, old: str, new: str) -> str:
        """Replace text that occurs exactly once in a file."""
        name, file = self._open(path)
        if file is NEW_FILE:
            raise DelegateError(f"{path} does not exist. Use write_file to create it.")
        shown = self.masks.hide(file.text, name)
        with self._noting_refusal(name):
            if old not in shown and re.match(r"\s*\d+: ", old):
                raise DelegateError("`old` starts with a line number, which read_file adds. Leave the numbers out.")
            edited = replace_once(shown, old.replace("\r\n", "\n"), new.replace("\r\n", "\n"))
        return self._save(name, file, edited)

    async def write_file(self, path: str, content: str) -> str:
        """Create a file, or write the whole of one again with nothing left out."""
        name, file = self._open(path)
        if file is not NEW_FILE and self.copy.original(name):
            with self._noting_refusal(name):
                _require_whole(name, self.masks.hide(file.text, name), content.replace("\r\n", "\n"))
        return self._save(name, file, content)

    async def run(self, command: str) -> str:
        """Run a shell command in the project. It has no network and no git history."""
        ran = await self.sandbox.run(command)
        return Ran(ran.code, self.copy.hide_output(ran.output)).summary

    def given_up(self) -> list[str]:
        """Return the files whose edit was refused, and which are still unchanged."""
        return sorted(name for name in self._refused if self.copy.content_now(name) == self.copy.original(name))

    @contextmanager
    def _noting_refusal(self, name: str) -> Iterator[None]:
        """Remember this file if the block refuses an edit of it."""
        try:
            yield
        except DelegateError:
            self._refused.add(name)
            raise

    def _open(self, path: str) -> tuple[str, TextFile]:
        name = self.reader.name_of(path, write=True)
        if not (self.copy.root / name).exists():
            return name, NEW_FILE
        return name, TextFile.read(self.copy.root / name, path)

    def _save(self, name: str, before: TextFile, text: str) -> str:
        """Write a file with its secrets put back, and return the model's result with any syntax error."""
        revealed = self.masks.reveal(text, origin=self.masks.hide(before.text, name))
        path = self.copy.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(before.encode(revealed))
        self.names[name] = None
        faults = checks.syntax(name, None if before is NEW_FILE else before.text, revealed)
        return f"Written, but check it: {faults[0].text}" if faults else "Done."


def _require_whole(name: str, old: str, new: str) -> None:
    """Raise if a rewritten file leaves out a part of the old one."""
    if elisions := checks.elisions(name, old, new):
        raise DelegateError(f"Not written: {elisions[0].text}, or use edit_file.")
    if missing := checks.missing(name, old, new):
        labels = [part.label for part in missing]
        raise DelegateError(f"Not written, since it lacks {some(labels)}. To change or delete a part, use edit_file.")
