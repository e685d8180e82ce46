"""Read a chore's `files` and `context`, within the limits and with secrets masked."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from offhand.core.config import MAX_INPUT_BYTES
from offhand.core.errors import DelegateError
from offhand.core.request import Request
from offhand.core.threads import in_thread
from offhand.core.wording import some
from offhand.project.globs import expand
from offhand.project.rules import Project
from offhand.project.text import decode_leniently, read_bytes
from offhand.secrets.mask import Masks

MAX_FILES = 1000
STANDARD_INPUT = Path("-")  # No file has it as its path, since those are absolute.
_LINK_TO_A_PAGE = re.compile(r"\]\((?![a-z]+:)[^)#\s]{1,300}#([^)\s]+)")


@dataclass(frozen=True)
class Input:
    name: str
    data: bytes
    shown: str  # Its text with secrets masked.

    @property
    def block(self) -> str:
        return block(self.name, self.shown)


def block(name: str, text: str) -> str:
    body = text.removesuffix("\n")
    return f'<file path="{name}">\n{body}\n</file>\n'


@dataclass
class Inputs:
    files: list[Path] = field(default_factory=list)  # What `files` names, whether or not it could be read.
    context: list[Path] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)  # Names that a glob matched and the rules keep back.
    read: dict[Path, Input] = field(default_factory=dict)  # The content, of `files` and `context` alike.
    unreadable: dict[Path, str] = field(default_factory=dict)  # Each with the reason.
    masks: Masks = field(default_factory=Masks)
    task: str = ""  # With its secrets masked.

    def __getitem__(self, path: Path) -> Input:
        if path in self.unreadable:
            raise DelegateError(self.unreadable[path])
        return self.read[path]

    @property
    def withheld_note(self) -> str:
        return f"not read (secret or denied): {some(self.withheld)}"

    @cached_property
    def linked_fragments(self) -> frozenset[str]:
        """The headings of other pages that any input links to."""
        return frozenset(fragment for file in self.read.values() for fragment in _LINK_TO_A_PAGE.findall(file.shown))

    def add(self, path: Path, name: str, data: bytes) -> None:
        self.read[path] = Input(name, data, self.masks.hide(decode_leniently(data, name), name))


async def read_inputs(project: Project | None, request: Request) -> Inputs:
    """Return the call's inputs. Standard input alone needs no project."""
    inputs = Inputs()
    inputs.task = inputs.masks.hide_task(request.task)
    if project:
        named = [entry for entry in request.files if entry != "-" or request.stdin is None]
        files, inputs.withheld = await expand(project, named, MAX_FILES)
        inputs.context, withheld = await expand(project, request.context, MAX_FILES)
        inputs.withheld += withheld
        inputs.files = [path for path in files if path not in inputs.context]
        await in_thread(lambda: _read_all(project, inputs))
    if request.stdin is not None:
        inputs.files.append(STANDARD_INPUT)
        inputs.add(STANDARD_INPUT, "standard input", request.stdin)
    if request.files and not inputs.read:
        reasons = list(inputs.unreadable.values())
        raise DelegateError(" ".join(reasons[:3]) or f"Not read, being secret or denied: {some(inputs.withheld)}.")
    return inputs


def _read_all(project: Project, inputs: Inputs) -> None:
    paths = inputs.context + inputs.files
    if len(paths) > MAX_FILES or sum(path.stat().st_size for path in paths) > MAX_INPUT_BYTES:
        raise DelegateError(
            f"`files` is over the limit of {MAX_FILES} files or {MAX_INPUT_BYTES // 10**6} MB. Pass less."
        )
    for path in paths:
        name = project.show(path)
        try:
            inputs.add(path, name, read_bytes(path, name))
        except (DelegateError, OSError) as error:
            inputs.unreadable[path] = str(error)
