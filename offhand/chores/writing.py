"""Produce one file: ask for it whole or in pieces, pass it through the gate, and land it."""

import json
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from offhand.chores.asking import Asker, all_of, block
from offhand.chores.gate import COSMETIC, Gate
from offhand.chores.inputs import Input
from offhand.chores.targets import Target
from offhand.chores.translation import LOCALE
from offhand.chores.unwrap import unwrap
from offhand.core.call import tokens
from offhand.core.errors import DelegateError, Rejected
from offhand.core.finding import Finding
from offhand.core.shelf import Shelf
from offhand.core.threads import in_thread
from offhand.formats import seams
from offhand.formats.parsers import format_of, leaves, parse, syntax_error
from offhand.project import landing
from offhand.project.change import Change, Content
from offhand.project.mask import Masks
from offhand.project.rules import Project
from offhand.project.text import NEW_FILE, TextFile, line_changes

PIECE_CHARS = 8_000  # A cheap model writes this much well within the deadline.
WHOLE_CHARS = 100_000  # More than this cannot come back in one answer.
_PIECES = Shelf("pieces")
_RULES = {
    "translate": "Keep every key, placeholder, tag, link and piece of code as it is. ",
    **dict.fromkeys(COSMETIC, "The code's behaviour must not change. "),
}


@dataclass(frozen=True)
class Written:
    name: str
    added: int
    removed: int
    checks: dict[str, bool]
    lost: str


class FileJob:
    def __init__(
        self, project: Project, target: Target, inputs: dict[Path, Input], masks: Masks, capacity: int
    ) -> None:
        self.project, self.target, self.masks, self.capacity = project, target, masks, capacity
        self.path, self.kind = project.path(target.name, write=True), format_of(target.name)
        self.inputs = {path: inputs[path] for path in target.inputs}
        self.names = [*(each.name for each in self.inputs.values()), target.name]
        self.before = landing.content(self.path)
        if self.path in self.inputs:
            self.current = self.inputs[self.path].file
        elif self.before and not landing.is_our_own(self.path, self.before.data):
            raise DelegateError("it exists and was not read. Add it to `files`, or choose another path.")
        else:
            self.current = TextFile.decode(self.before.data, target.name) if self.before else NEW_FILE
        self.source = inputs[target.source] if target.source else Input("", NEW_FILE, "")
        self.in_place = target.source == self.path
        languages = [{part[:2] for part in _locales(name)} for name in (target.name, self.source.name)]
        same_language = self.in_place or bool(languages[0]) and languages[0] == languages[1]
        self.gate = Gate.of(self.kind, self.source.shown, target.intent, same_language)
        self.origin = masks.hide(self.current.text, target.name)  # A secret goes back only here, or to a translation.
        if target.intent == "translate":
            self.origin += self.source.shown
        self.pieces = self._split()
        self.prompts = [self._prompt(piece) for piece in self.pieces] or [self._prompt(None)]

    def _split(self) -> list[seams.Piece]:
        size, text, intent = min(PIECE_CHARS, self.capacity // 4), self.source.shown, self.target.intent
        # Code is split only when it must be, since a hint or a rename in one piece needs an import in another.
        local = intent == "translate" or (intent == "passages" and self.kind in ("markdown", "prose", "po"))
        too_long = len(text) > min(WHOLE_CHARS // (2 if intent in COSMETIC else 1), self.capacity // 2)
        if len(text) > 2 * size and (local or (too_long and intent != "whole")):
            return seams.split(self.kind, text, size)
        if len(text) > WHOLE_CHARS:
            raise DelegateError(f"it is over {WHOLE_CHARS // 1000} kB, and this task cannot be done a piece at a time.")
        return []

    def _prompt(self, piece: seams.Piece | None) -> tuple[str, str]:
        """The material, and what to do with it."""
        text = piece.of(self.source.shown) if piece else self.source.shown
        others = [
            block(each.name, _matching(self.kind, each.shown, text) if piece and path == self.path else each.shown)
            for path, each in self.inputs.items()
            if each is not self.source
        ]
        what = f"the complete content of {self.target.name}"
        if piece:
            what = (
                f"the new text of this one part of {self.source.name}, for {self.target.name} (the rest is done apart)"
            )
        masked = "Copy each OFFHAND_MASK_n_ exactly. " if "OFFHAND_MASK" in self.origin else ""
        order = f"Reply with {what}, and nothing else: no code fence, no remarks, nothing left out. "
        material = "".join(others) + (block(self.source.name, text) if self.source.name else "")
        return material, order + _RULES.get(self.target.intent, "") + masked

    def worked_from(self) -> set[Path]:
        """The inputs, less an earlier version of the target that was only listed so that it may be replaced."""
        return {path for path in self.inputs if path != self.path or self.in_place}

    async def estimate(self, asker: Asker) -> float:
        sizes = [len(material) + len(asker.task) for material, _ in self.prompts]
        written = len(self.source.shown) or PIECE_CHARS
        return await asker.estimate(self.names, sizes[0] if sizes[0] <= self.capacity else 0, sum(sizes), written)

    async def run(self, asker: Asker, job: str) -> Written:
        if self.pieces:
            result = await self._in_pieces(asker)
        else:
            material, order = self.prompts[0]
            material = material if self.source.name else await asker.condensed(material, self.names, self.capacity)
            result = await self._ask(asker, material, order, self.gate)
        lost = await in_thread(lambda: self.gate.lost(result))
        text = self.masks.reveal(result, self.origin)
        data = (self.current if self.before else self.source.file).encode(text)
        mode = self.before.mode if self.before else landing.new_file_mode()
        expected = Content(self.current.data, mode) if self.before else None
        if not self.before or data != self.current.data:
            landing.land(job, [Change(self.path, expected, Content(data, mode))])
        added, removed = line_changes(self.current.text, data.decode("utf-8-sig"))
        asker.call.credit_change(self.current.text, data.decode("utf-8-sig"))
        return Written(self.target.name, len(added), len(removed), self.gate.checks(), lost)

    async def _ask(self, asker: Asker, material: str, order: str, gate: Gate, piece: bool = False) -> str:
        def accept(reply: str) -> str:
            result = unwrap(reply, self.kind, gate.source)
            self.masks.reveal(result, self.origin, required=gate.source)
            # A piece that is rightly left as it was proves nothing; the whole is judged afterwards.
            if not (piece and gate.partial and result.strip() == gate.source.strip()) and (
                found := gate.findings(result)
            ):
                raise Rejected(map(Finding, found))
            return result

        prompt = f"{material}\n{asker.task}\n\n{order}".strip()
        return await asker.ask(prompt, self.names, len(material), accept, room=3 * tokens(gate.source))

    async def _in_pieces(self, asker: Asker) -> str:
        """Pieces that passed are kept when another fails, so that calling again pays only for that one."""
        text = self.source.shown
        passed: dict[str, str] = {}
        keys = [json.dumps([asker.task, *prompt]) for prompt in self.prompts]

        async def one(piece: seams.Piece, prompt: tuple[str, str], key: str) -> str:
            if kept := _PIECES.get(key):
                return kept.decode()
            gate = await in_thread(lambda: Gate.of(self.kind, piece.of(text), self.gate.intent, self.gate.partial))
            passed[key] = await self._ask(asker, *prompt, gate, piece=True)
            return passed[key]

        try:
            answers = await all_of(map(one, self.pieces, self.prompts, keys))
        except DelegateError:
            for key, answer in passed.items():
                _PIECES.put(key, answer.encode())
            raise
        for key in keys:
            _PIECES.discard(key)
        result = seams.join(self.kind, text, self.pieces, answers)
        if self.gate.intent == "translate":  # A file under one key for its language, which no piece contained.
            for old, new in zip(_locales(self.source.name)[-1:], _locales(self.target.name)[-1:], strict=False):
                result = re.sub(rf'(?m)(^|\A\{{\s*"){old}(?="?:)', rf"\g<1>{new}", result, count=1)
        # Blocks of Markdown cannot break each other, but a key, an anchor or a plural rule can reach across pieces.
        settled = self.kind == "markdown" and result != text
        if not settled and (findings := await in_thread(lambda: replace(self.gate, partial=True).findings(result))):
            raise Rejected(map(Finding, findings))
        return result


def _locales(name: str) -> list[str]:
    return [part for part in re.split(r"[/.]", name)[:-1] if LOCALE.fullmatch(part)]


def _matching(kind: str, existing: str, piece: str) -> str:
    """Of an existing translation, only the entries that this piece needs."""
    if kind not in ("json", "yaml", "po") or not (entries := _entries(kind, existing)):
        return existing
    return "\n".join(dict.fromkeys(entries[key] for key in _entries(kind, piece) if key in entries))


@lru_cache(maxsize=2)
def _entries(kind: str, text: str) -> dict[tuple[str, ...], str]:
    """Entries under every ending of their path, since a piece does not know the keys above it."""
    if syntax_error(kind, text):
        return {}
    if kind == "po":
        return {(entry.msgid,): str(entry) for entry in parse(kind, text)}
    found = leaves(kind, text).items()
    return {path[at:]: f"{'.'.join(path)}: {value}" for path, value in found for at in range(len(path))}
