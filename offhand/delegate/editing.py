"""A job that makes a new version of a file, from edit blocks or from the whole of it."""

import hashlib
import json
import re
from functools import partial
from typing import NamedTuple

from offhand.core.call import tokens
from offhand.core.errors import DelegateError, Rejected
from offhand.core.finding import Weight, doubt, note, weighing
from offhand.core.threads import in_thread
from offhand.core.wording import plural
from offhand.delegate.asking import FROM_THE_CACHE, Question, all_of
from offhand.delegate.file_job import Chore, Draft, FileJob
from offhand.delegate.gate import Gate
from offhand.delegate.inputs import block
from offhand.delegate.kinds import Kind
from offhand.delegate.targets import Target
from offhand.delegate.typed_masks import StandIns
from offhand.delegate.unwrap import NO_CHANGES, require_no_markup, says_nothing_changes, unwrap
from offhand.formats.format import Nature
from offhand.project import edits
from offhand.project.change import Edit
from offhand.project.text import TextFile, with_margins_of
from offhand.secrets.mask import masks_in
from offhand.translate import languages

WHOLE_CHARS = 4000  # Weak models do better with a whole file, and up to here it costs little.
SWEEP_CHARS = 50_000  # Work all over a longer file would not come back in one answer.
PIECE_CHARS = 16_000
MOST_PIECES = 12  # Each is checked as part of the whole file, so their number must not grow with it.
Span = tuple[int, int]

_BLOCKS = f"""edit blocks like this one, in which the old lines are copied exactly and occur only once:

{edits.EXAMPLE}

Change only what is needed. If most lines change, send {{whole}} instead."""
_RULES = {
    Kind.TRANSLATE: "Keep every key, placeholder, tag, link and piece of code as it is. ",
    Kind.ANNOTATE: "Do only what the task asks. The code, and every other line, must stay exactly as it is. ",
    Kind.EDIT: "",
}


class _EarlierCall(NamedTuple):
    job: str
    doubts: list[str]
    before: str = ""  # The masked texts, if there are doubts to show them for.
    after: str = ""


class EditJob(FileJob):
    def __init__(self, chore: Chore, target: Target) -> None:
        super().__init__(chore, target)
        assert target.base is not None
        self.base = chore.inputs[target.base]
        TextFile.decode(self.base.data, self.base.name)  # What was read leniently cannot be written back.
        self.old = self.base.shown
        source = chore.inputs[target.source] if target.source and target.source != target.base else None
        if target.kind is Kind.TRANSLATE:
            self.origin += self.old + (source.shown if source else "")
            self.references += [source] if source else []
        self.stand_ins = StandIns(chore.inputs.masks, target.name, self.old)
        into = languages.named_in(chore.task.text) if chore.task.says_translate else []
        self.gate = Gate(target.name, self.stand_ins.put_in(self.old), target.kind, source, into)
        self.earlier = self._earlier_call()
        self.pieces = self._pieces()
        self.prompts = list(map(self._prompt, self.pieces))

    async def estimate(self) -> float:
        if self.earlier:
            return 0
        unanswered = [len(prompt) for prompt in self.prompts if not self.asker.has_answer(prompt)]
        written = len(self.old) if len(self.pieces) > 1 else min(len(self.old), SWEEP_CHARS)
        return await self.asker.estimate(self.names, unanswered, written)

    async def produce(self) -> Draft:
        if self.earlier:
            self.asker.signatures[FROM_THE_CACHE] = None
            return Draft(self.old, [note(f"job {self.earlier.job} did this already"), *map(doubt, self.earlier.doubts)])
        self.used_answers += map(self.asker.answers.key, self.prompts)
        answers = await all_of(map(self._ask, self.pieces, self.prompts))
        if len(answers) == 1:
            return answers[0][1]
        joined = "".join(text for text, _ in answers)
        try:
            return await in_thread(lambda: self._review(joined, deletes_on_purpose=True))
        except Rejected:
            # Each passed alone, so the next call would fail the same way.
            self.asker.answers.discard(self.used_answers)
            raise

    def edit_of(self, draft: Draft) -> Edit:
        if self.earlier:
            return Edit(self.target.name, self.earlier.before, self.earlier.after)
        return Edit(self.target.name, self.old, draft.text)

    def remember(self, draft: Draft, data: bytes) -> None:
        # A call that is made again after a cancel must not edit the file twice.
        if self.target.base == self.path and data != self.base.data:
            doubts = [finding.text for finding in weighing(Weight.DOUBT, draft.findings)]
            texts = (self.old, draft.text) if doubts else ()
            self.used_answers.append(self._state(data))
            self.asker.answers.put(self._state(data), json.dumps(_EarlierCall(self.chore.job, doubts, *texts)))

    def _state(self, data: bytes) -> str:
        return self.asker.answers.key("edited", str(self.path), self.material, hashlib.sha256(data).hexdigest())

    def _earlier_call(self) -> _EarlierCall | None:
        """Return the call that left the file as it is, if it was the same as this one."""
        kept = self.asker.answers.get(self._state(self.base.data)) if self.target.base == self.path else None
        return _EarlierCall(*json.loads(kept)) if kept else None

    def _sweeps(self) -> bool:
        """Whether the task changes the file all over, and each part can be done alone."""
        if self.target.kind is Kind.EDIT:
            return self.gate.format.nature is Nature.PROSE and self.chore.task.is_piecemeal
        if len(self.old) <= SWEEP_CHARS or self.target.kind is Kind.TRANSLATE:
            return True
        names = {part.name for part in self.gate.format.outline(self.old)}
        mentioned = re.findall(r"`(\w+)|\b(\w*[\d_]\w*|\w+[A-Z]\w*|\w+(?=\())", self.chore.task.text)
        return names.isdisjoint(quoted or bare for quoted, bare in mentioned)

    def _pieces(self) -> list[Span]:
        task = self.chore.task
        room = self.asker.capacity - len(self.material) - len(task.text)
        fits = len(self.old) <= room * (0.5 if self._sweeps() else 0.8)
        if fits and not (len(self.old) > SWEEP_CHARS and self._sweeps()):
            return [(0, len(self.old))]
        is_local = self.target.kind is not Kind.EDIT or task.is_piecemeal
        if not is_local or room < 2000:
            raise DelegateError("it is beyond the model's window, and this task cannot be done a piece at a time.")
        return _cut(self.old, min(max(PIECE_CHARS, len(self.old) // MOST_PIECES), room // 3))

    def _prompt(self, piece: Span) -> str:
        text = self.old[piece[0] : piece[1]]
        whole = f"the complete content of {self.target.name}"
        order = ""
        if len(self.pieces) > 1:
            whole = "the complete new text of this part"
            order = f"This is one part of {self.base.name}, and the rest is done apart. "
        if len(text) <= WHOLE_CHARS or self.target.kind is Kind.TRANSLATE:
            order += f"Reply with {whole}, and nothing else: no code fence, no remarks, nothing left out. "
        else:
            order += f"Reply only with {_BLOCKS.format(whole=whole)} "
        order += _RULES[self.target.kind]
        if self.target.kind is not Kind.TRANSLATE:
            order += f"If nothing needs to change, reply {NO_CHANGES}. "
        if "OFFHAND_MASK" in text:
            order += "Copy each OFFHAND_MASK_n_ exactly, and add no quotes: one may stand for a number."
        files = self.material + block(self.base.name, text)
        return f"{files}\n{self.chore.task.text}\n\n{order.strip()}"

    async def _ask(self, piece: Span, prompt: str) -> tuple[str, Draft]:
        again = f"Start again from the original file. You may answer with edit blocks:\n\n{edits.EXAMPLE}\n\nSend it"
        room = 2 * tokens(self.old[piece[0] : piece[1]])
        return await self.asker.ask(Question(prompt, self.names, partial(self._accept, piece), room, again))

    def _accept(self, piece: Span, reply: str) -> tuple[str, Draft]:
        """Return the piece's new text, and the whole file with only this piece changed."""
        start, end = piece
        old = self.old[start:end]
        blocks = edits.blocks_in(reply, old)
        if blocks:
            new = edits.apply(old, blocks)
        elif says_nothing_changes(reply, old):
            new = old
        else:
            new = with_margins_of(old, unwrap(reply, self.target.name, old), "\n")
            if self.target.kind is Kind.EDIT:  # To annotate may be to reformat.
                new = edits.with_tabs_of(old, edits.EditBlock(old, new)).new
        if new == old and len(self.pieces) > 1:
            return new, Draft(self.old)
        require_no_markup(self.target.name, old, new)
        whole = self.old[:start] + new + self.old[end:]
        self.chore.inputs.masks.reveal(whole, self.origin, required="" if blocks else self.old)
        return new, self._review(whole, deletes_on_purpose=bool(blocks))

    def _review(self, new: str, deletes_on_purpose: bool) -> Draft:
        draft = self.stand_ins.review(partial(self.gate.review, deletes_on_purpose=deletes_on_purpose), new)
        gone = masks_in(self.old) - masks_in(new)
        if gone:
            draft.findings.append(note(f"replaced or removed {plural(len(gone), 'secret')}"))
        return draft


def _cut(text: str, size: int) -> list[Span]:
    """Return pieces of at most this size, each of which ends at a blank line before a little-indented one."""
    pieces = []
    start = 0
    while len(text) - start > size:
        seams = re.compile(r"\n(\n?)(?=([ \t]*)\S)").finditer(text, start + size // 2, start + size)
        best = min(seams, key=lambda seam: (not seam[1], len(seam[2]), -seam.end()), default=None)
        if best is None:
            raise DelegateError("it has a line that is beyond the model's window.")
        pieces.append((start, best.end()))
        start = best.end()
    return [*pieces, (start, len(text))]
