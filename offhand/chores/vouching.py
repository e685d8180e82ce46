"""Which changes to data or prose code can vouch for: those that the task spells out, and corrections of spelling."""

import re
from difflib import SequenceMatcher

from offhand.chores.kinds import Task
from offhand.formats.format import Part, Unit
from offhand.formats.likeness import words

_EXACT = re.compile(
    r"`[^`\n]+`|\]\([^)\s]+|https?://\S+|-?\d[\d.,]*\d|-?\d|^\s*(?:```|~~~)[\s\S]*|<[^<>\n]+>|\{[^{}\n]*\}"
)
_NEGATIONS = {"no", "not", "nor", "never", "t"}
_SWITCH = {"true", "false", "yes", "no", "on", "off"}
_MOST_WORDS = 3000  # Comparing more would take too long.


class Brief:
    """What a task asks for, as far as its words show."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._words = set(words(task.text))

    def names(self, text: str) -> bool:
        return set(words(text)) <= self._words

    def spells_out(self, added: Part) -> bool:
        return self.names(added.name.rpartition(".")[2] if added.is_group else added.text)

    def explains(self, old: Part, new: Part) -> bool:
        if old.unit is Unit.KEY and old.name != new.name:
            return self._explains(old.name, new.name, False) and self._explains(old.text, new.text, False)
        is_data = old.unit in (Unit.KEY, Unit.ROW)
        return self._explains(
            old.text, new.text, not is_data or self._task.goes_passage_by_passage and " " in _value(old)
        )

    def _explains(self, old: str, new: str, is_writing: bool) -> bool:
        """Only in writing is a small difference a correction. In a name or a value it is another thing."""
        before = words(old)
        after = words(new)
        old_exact = set(_EXACT.findall(old))
        new_exact = set(_EXACT.findall(new))
        if len(before) > _MOST_WORDS or not all(
            piece.strip("](`") in self._task.text for piece in new_exact - old_exact
        ):
            return False
        if _changes_case(old, new) and not self._task.is_about_case:
            return False
        if before == after:
            return old_exact <= new_exact and (is_writing or old.casefold() == new.casefold())
        for operation, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
            lost = before[old_start:old_end]
            gained = after[new_start:new_end]
            if operation == "equal" or self._asks_for(lost, gained, after):
                continue
            was_doubled = not gained and lost in (before[old_start - 1 : old_start], before[old_end : old_end + 1])
            if not is_writing or old_exact != new_exact or not (was_doubled or _is_correction(lost, gained)):
                return False
        return True

    def _asks_for(self, lost: list[str], gained: list[str], whole: list[str]) -> bool:
        if len(lost) == len(gained) == 1 and {*lost, *gained} <= _SWITCH:
            key = tuple(whole[:-1])  # "Turn debugging on" names `debug`.
            return gained[0] in self._words or any(word.startswith(key) for word in self._words)
        unexplained = [word for word in lost if word not in self._words or word in _NEGATIONS]
        return self._words.issuperset(gained) and len(unexplained) <= len(gained)


def _value(part: Part) -> str:
    return part.text.partition(": ")[2] if part.unit is Unit.KEY else part.text.replace(", ", "")


def _changes_case(old: str, new: str) -> bool:
    """Other than by giving a word a capital, which is a correction."""
    old_words = set(re.findall(r"\w+", old))
    folded = set(map(str.casefold, old_words))
    recased = [word for word in set(re.findall(r"\w+", new)) - old_words if word.casefold() in folded]
    return not all(word.istitle() for word in recased)


def _is_correction(lost: list[str], gained: list[str]) -> bool:
    if _NEGATIONS.intersection(lost) != _NEGATIONS.intersection(gained) and not (lost and gained):
        return False
    old = "".join(lost)
    new = "".join(gained)
    if max(len(old), len(new)) <= 3:  # An article, or "is" for "are".
        return True
    return SequenceMatcher(None, old, new).ratio() >= 0.65
