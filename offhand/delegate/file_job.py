"""What every job that writes one file shares: what may be overwritten, and how the result lands."""

import stat
from dataclasses import dataclass, field
from pathlib import Path

from offhand.core.config import MAX_INPUT_BYTES
from offhand.core.credit import line_changes
from offhand.core.errors import DelegateError
from offhand.core.finding import Finding
from offhand.delegate.asking import Asker
from offhand.delegate.inputs import Inputs
from offhand.delegate.kinds import TaskWords
from offhand.delegate.targets import Target
from offhand.project import answers, landing
from offhand.project.change import Change, Content, Edit
from offhand.project.rules import Project
from offhand.project.text import NEW_FILE, TextFile

_UNREAD = "it exists and was not read. Add it to `files`, or choose another path."


@dataclass(frozen=True)
class Chore:
    """What the jobs of one call share."""

    job: str
    task: TaskWords
    project: Project
    inputs: Inputs
    asker: Asker


@dataclass
class Draft:
    """A file's new text, with secrets still masked, and what the checks made of it."""

    text: str
    findings: list[Finding] = field(default_factory=list)  # A fault here is a part of the work that was left out.
    checks: list[str] = field(default_factory=list)  # Those that ran and passed.
    messages: int = 0  # Those that were translated.


@dataclass(frozen=True)
class Written:
    name: str
    draft: Draft
    edit: Edit  # What the draft's doubts are about, with secrets masked.
    changed: bool
    added: int = 0
    removed: int = 0


class FileJob:
    reads_its_target = False  # Whether it keeps what an existing target holds, and so need not be given it.

    def __init__(self, chore: Chore, target: Target) -> None:
        self.chore = chore
        self.target = target
        self.asker = chore.asker
        self.path = chore.project.path(target.name, write=True)
        self.references = [chore.inputs[path] for path in target.references]
        self.names = [*(reference.name for reference in self.references), target.name]
        self.before = self._existing()  # The target's bytes and mode, or None. The landing requires them unchanged.
        if not self.before:  # Whoever deletes an output and calls again wants another answer.
            answers.drop(self.path)
        self.current = TextFile.decode(self.before.data, target.name) if self.before else NEW_FILE  # The same, as text.
        self.style = self.current  # The file whose encoding and line ends the result gets.
        if target.base and not self.before:
            base = chore.inputs[target.base]
            self.style = TextFile.decode(base.data, base.name)
        listed = chore.inputs.read.get(self.path)
        # The target's text with secrets masked, which is what a model may see and what the checks work on.
        self.shown = listed.shown if listed else chore.inputs.masks.hide(self.current.text, target.name)
        self.origin = self.shown  # Masked text that holds every secret which may go into the file.
        self.used_answers: list[str] = []  # Keys in the cache, which an undo of the job drops.

    @property
    def material(self) -> str:
        return "".join(reference.block for reference in self.references)

    async def estimate(self) -> float:
        """Return what it will cost, in dollars. It is called once, before `produce`."""
        raise NotImplementedError

    async def produce(self) -> Draft:
        raise NotImplementedError

    def remember(self, draft: Draft, data: bytes) -> None:
        """Note for later calls that the file now holds this."""

    def edit_of(self, draft: Draft) -> Edit:
        """Return the change that the caller is to judge, if no check proves it."""
        return Edit(self.target.name, self.shown, draft.text)

    def worked_from(self) -> set[Path]:
        """Return the inputs behind the result, besides the file's own earlier text."""
        paths = [*self.target.references, self.target.source, self.target.base]
        return {path for path in paths if path and path != self.path}

    async def run(self) -> Written:
        draft = await self.produce()
        text = self.chore.inputs.masks.reveal(draft.text, self.origin)
        data = self.style.encode(text)
        changed = self.before is None or data != self.before.data
        if changed:
            mode = self.before.mode if self.before else landing.new_file_mode()
            landing.land(self.chore.job, [Change(self.path, self.before, Content(data, mode))])
        self.remember(draft, data)
        self.asker.answers.note_use(self.chore.job, self.path, self.used_answers)
        edit = self.edit_of(draft)
        if not changed:
            return Written(self.target.name, draft, edit, changed)
        added, removed = line_changes(self.current.text, text)
        self.asker.call.credit_change(self.current.text, text)
        return Written(self.target.name, draft, edit, changed, len(added), len(removed))

    def _existing(self) -> Content | None:
        """Return what the target holds now, or raise if it may not be replaced."""
        if not self.path.is_file():
            return landing.content(self.path)
        status = self.path.stat()
        if not status.st_mode & stat.S_IWUSR:
            raise DelegateError("it is read-only.")
        if self.path in self.chore.inputs.files:
            return Content(self.chore.inputs[self.path].data, stat.S_IMODE(status.st_mode))
        if status.st_size > MAX_INPUT_BYTES:
            raise DelegateError(f"it exists, and is over the limit of {MAX_INPUT_BYTES // 10**6} MB.")
        if self.reads_its_target:
            self.chore.project.path(self.target.name)  # Some of it will be sent, so it must be readable.
        content = landing.content(self.path)
        if content and content.data and not self.reads_its_target and not landing.is_our_own(self.path, content.data):
            raise DelegateError(_UNREAD)
        return content
