"""Read a chore's `files`, within the limits and with secrets masked."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from offhand.core.config import MAX_INPUT_BYTES
from offhand.core.errors import DelegateError
from offhand.core.threads import in_thread
from offhand.core.wording import some
from offhand.project.globs import expand
from offhand.project.mask import Masks
from offhand.project.rules import Project
from offhand.project.text import TextFile

MAX_FILES = 1000


@dataclass(frozen=True)
class Input:
    name: str
    file: TextFile
    shown: str  # Its text with secrets masked.


@dataclass
class Inputs:
    paths: list[Path]
    withheld: list[str]  # Names that a glob matched and the rules keep back.
    read: dict[Path, Input] = field(default_factory=dict)
    unreadable: dict[Path, str] = field(default_factory=dict)  # Each with the reason.
    masks: Masks = field(default_factory=Masks)

    def require_readable(self, paths: Sequence[Path]) -> None:
        for path in paths:
            if path in self.unreadable:
                raise DelegateError(self.unreadable[path])

    def withheld_note(self) -> list[str]:
        return [f"not read (secret or denied): {some(self.withheld)}"] if self.withheld else []


async def read_inputs(project: Project, files: Sequence[str]) -> Inputs:
    paths, withheld = await expand(project, files)
    if len(paths) > MAX_FILES or sum(path.stat().st_size for path in paths) > MAX_INPUT_BYTES:
        limit = f"{MAX_FILES} files or {MAX_INPUT_BYTES // 10**6} MB"
        raise DelegateError(f"`files` is over the limit of {limit}. Pass less.")
    inputs = Inputs(paths, withheld)
    await in_thread(lambda: _read_all(project, inputs))
    if files and not inputs.read:
        reasons = list(inputs.unreadable.values())
        raise DelegateError(" ".join(reasons[:3]) or f"Not read, being secret or denied: {some(withheld)}.")
    return inputs


def _read_all(project: Project, inputs: Inputs) -> None:
    for path in inputs.paths:
        name = project.show(path)
        try:
            file = TextFile.read(path, name)
        except (DelegateError, OSError) as error:
            inputs.unreadable[path] = str(error)
        else:
            inputs.read[path] = Input(name, file, inputs.masks.hide(file.text, name))
