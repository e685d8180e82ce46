"""The built-in worker's tools for changing the private copy."""

import re

from offhand.core.errors import DelegateError
from offhand.project.private_copy import Copy
from offhand.project.sandbox import Ran, Sandbox
from offhand.project.text import NEW_FILE, TextFile
from offhand.workers.loop import Tool
from offhand.workers.reading import Reader


class Editor:
    def __init__(self, copy: Copy, sandbox: Sandbox) -> None:
        self.copy, self.sandbox = copy, sandbox
        self.names = dict.fromkeys(copy.names)
        self.reader = Reader(copy.project, copy.root, self.names)

    def tools(self) -> list[Tool]:
        return [*self.reader.tools(), self.edit_file, self.write_file, self.run]

    def _open(self, path: str) -> tuple[str, TextFile]:
        name = self.reader.name_of(path, write=True)
        return name, TextFile.read(self.copy.root / name, path) if (self.copy.root / name).exists() else NEW_FILE

    def _save(self, name: str, style: TextFile, text: str) -> str:
        masks = self.reader.masks
        data = style.encode(masks.reveal(text, origin=masks.hide(style.text)))
        (self.copy.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.copy.root / name).write_bytes(data)
        self.names[name] = None
        return "Done."

    async def edit_file(self, path: str, old: str, new: str) -> str:
        """Replace text that occurs exactly once in a file."""
        name, file = self._open(path)
        if file is NEW_FILE:
            raise DelegateError(f"{path} does not exist. Use write_file to create it.")
        old, new = (it.replace("\r\n", "\n") for it in (old, new))
        return self._save(name, file, replace_once(self.reader.masks.hide(file.text), old, new))

    async def write_file(self, path: str, content: str) -> str:
        """Create a file, or replace the whole of one."""
        return self._save(*self._open(path), content)

    async def run(self, command: str) -> str:
        """Run a shell command in the project. It has no network and no git history."""
        ran = await self.sandbox.run(command)
        return Ran(ran.code, self.reader.masks.hide(ran.output)).summary


def replace_once(text: str, old: str, new: str) -> str:
    """An exact match wins. Failing that, whole lines that differ only in spacing, with `new` indented to fit."""
    if not old.strip():
        raise DelegateError("`old` is empty.")
    if text.count(old) == 1 and not _starts_inside_indent(text, old):
        return text.replace(old, new)
    lines, wanted = text.split("\n"), [line.split() for line in old.strip("\n").split("\n")]
    words = [line.split() for line in lines]
    starts = [at for at, first in enumerate(words) if first == wanted[0] and words[at : at + len(wanted)] == wanted]
    if len(starts) != 1:
        if text.count(old) == 1:
            return text.replace(old, new)
        times = text.count(old) or len(starts)
        raise DelegateError(f"`old` occurs {times} times. Read the file, and copy enough lines to match just once.")
    at, replacement = starts[0], new.strip("\n")
    pairs = zip(old.strip("\n").split("\n"), lines[at:], strict=False)
    indents = {_indent(given): _indent(real) for given, real in pairs if given.strip()}

    def fitted(found: re.Match[str]) -> str:
        known = max((given for given in indents if found[0].startswith(given)), key=len, default=None)
        return found[0] if known is None else indents[known] + found[0][len(known) :]

    fitting = re.sub(r"(?m)^[ \t]*(?=\S)", fitted, replacement).split("\n") if replacement else []
    return "\n".join(lines[:at] + fitting + lines[at + len(wanted) :])


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _starts_inside_indent(text: str, old: str) -> bool:
    """Such a match is exact only by luck: the model has the indentation wrong, for the new lines too."""
    before = text[: text.index(old)].rpartition("\n")[2]
    return old[0] in " \t" and bool(before) and not before.strip()
