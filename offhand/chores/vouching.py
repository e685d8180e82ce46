"""Which changes to data or prose code can vouch for: those that the task spells out, and corrections of spelling."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

from offhand.formats.likeness import words

_EXACT = re.compile(
    r"`[^`\n]+`|\]\([^)\s]+|https?://\S+|-?\d[\d.,]*\d|-?\d|^\s*(?:```|~~~)[\s\S]*|<[^<>\n]+>|\{[^{}\n]*\}"
)
_NEGATIONS = {"no", "not", "nor", "t"}
_SWITCH = {"true", "false", "yes", "no", "on", "off"}


class Brief:
    """All that the caller supplied: the task, and the other inputs."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._text = "\n".join(texts)
        self._words = set(words(self._text))

    def names(self, text: str) -> bool:
        return set(words(text)) <= self._words

    def explains(self, old: str, new: str) -> bool:
        before = words(old)
        after = words(new)
        if len(before) > 3000:
            return False
        old_exact = set(_EXACT.findall(old))
        new_exact = set(_EXACT.findall(new))
        if before == after:
            return old_exact == new_exact or all(piece in self._text for piece in new_exact - old_exact)
        may_be_spelling = old_exact == new_exact and " " in old.rpartition(": ")[2].strip()
        for operation, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
            lost = before[old_start:old_end]
            gained = after[new_start:new_end]
            repeated = (
                lost == before[old_end : old_end + len(lost)] or lost == before[old_start - len(lost) : old_start]
            )
            if operation == "equal" or self._asks_for(lost, gained, after) or (repeated and not gained):
                continue
            if not may_be_spelling or not _is_correction(lost, gained):
                return False
        return True

    def _asks_for(self, lost: list[str], gained: list[str], whole: list[str]) -> bool:
        if len(lost) == len(gained) == 1 and {*lost, *gained} <= _SWITCH:
            return any(word.startswith(name) for name in whole[:-1] for word in self._words) or gained[0] in self._words
        unexplained = [word for word in lost if word not in self._words]
        return self._words.issuperset(gained) and len(unexplained) <= len(gained)


def _is_correction(lost: list[str], gained: list[str]) -> bool:
    if _NEGATIONS.intersection(lost) != _NEGATIONS.intersection(gained) and not (lost and gained):
        return False
    old = "".join(lost)
    new = "".join(gained)
    if max(len(old), len(new)) <= 3:  # An article, or "is" for "are".
        return True
    return SequenceMatcher(None, old, new).ratio() >= 0.65
