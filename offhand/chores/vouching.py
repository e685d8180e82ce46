"""Which changes to data or prose code can vouch for: those that the task spells out, and corrections of spelling."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property

from offhand.chores.aim import Aim
from offhand.chores.kinds import Task
from offhand.chores.orders import Order, is_a_switch, orders_in
from offhand.chores.spelling import NEGATIONS, is_correction, turns_the_meaning
from offhand.formats.format import Format, Part, Unit, ValueType
from offhand.formats.likeness import words

_EXACT = re.compile(
    r"`[^`\n]+`|\]\([^)\s]+|https?://\S+|-?\d[\d.,]*\d|-?\d|^\s*(?:```|~~~)[\s\S]*|<[^<>\n]+>|\{[^{}\n]*\}"
)
_LITERAL = re.compile(r"true|false|null|yes|no|on|off", re.I)
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_VERSION = re.compile(r"\d+(\.\d+){2,}")
_MASK = re.compile(r"OFFHAND_MASK_\d+_")
_MOST_WORDS = 3000  # Comparing more would take too long.


class Brief:
    """What a task asks for, as far as its words show."""

    def __init__(self, task: Task, file_format: Format, old: str, new: str) -> None:
        self._task = task
        self._words = set(words(task.text))
        self._format = file_format
        self._old = old
        self._new = new

    @cached_property
    def _old_aim(self) -> Aim:
        return Aim(self._task, self._format.parts(self._old))

    @cached_property
    def _new_aim(self) -> Aim:
        return Aim(self._task, self._format.parts(self._new))

    def deletes(self, part: Part) -> bool:
        if part.unit is not Unit.KEY:
            return self._names(part.name.partition(",")[0])
        name = part.name.rpartition(".")[2]
        return self._names(part.text if name.endswith("[]") else name) and bool(self._old_aim.orders_for(part))

    def spells_out(self, added: Part) -> bool:
        if added.is_group:
            return self._names(added.name.rpartition(".")[2])
        if added.unit is not Unit.KEY:
            return self._names(added.text)
        orders = [order for order in self._new_aim.orders_for(added) if _gives(order, "", added.value)]
        is_wanted = any(order.adds or not self._has_a_namesake(order, added) for order in orders)
        return is_wanted and self._names(added.text) and self._has_the_right_type(None, added)

    def explains(self, old: Part, new: Part) -> bool:
        if old.unit is not Unit.KEY:
            is_writing = old.unit is not Unit.ROW or self._proofreads(old.text.replace(", ", ""))
            return self._explains(old.text, new.text, is_writing) and (is_writing or self._means_the_row(old, new))
        if not self._has_the_right_type(old, new) or not self._means_the_key(old, new):
            return False
        if old.name != new.name:
            return self._explains(old.name, new.name, False) and self._explains(old.text, new.text, False)
        is_the_orders_value = any(order.value == new.value != "" for order in self._old_aim.orders_for(old))
        return is_the_orders_value or self._explains(old.text, new.text, self._proofreads(old.value))

    def _names(self, text: str) -> bool:
        return set(words(text)) <= self._words

    def _proofreads(self, value: str) -> bool:
        return self._task.goes_passage_by_passage and " " in value

    def _has_a_namesake(self, order: Order, added: Part) -> bool:
        """To "set pool" is not to add a second one beside `db.pool`."""
        if added.name.endswith("[]"):
            return False
        return any(key.address[-1] == added.address[-1] for key in self._old_aim.candidates(order))

    def _means_the_key(self, old: Part, new: Part) -> bool:
        only_its_holder_changed = (old.text, old.value_type) == (new.text, new.value_type)
        if only_its_holder_changed or self._proofreads(old.value):
            return True
        if words(old.text) == words(new.text) and self._old_aim.names_no_key():
            return True
        if old.name != new.name and self._task.goes_word_by_word and self._old_aim.names_no_key():
            return True
        return any(_gives(order, old.value, new.value) for order in self._old_aim.orders_for(old))

    def _means_the_row(self, old: Part, new: Part) -> bool:
        old_words = words(old.text)
        if old_words == words(new.text):
            return True
        orders = orders_in(self._task.text)
        return any(order.is_for_all or order.subject & set(old_words) for order in orders)

    def _has_the_right_type(self, old: Part | None, new: Part) -> bool:
        """`"true"` is not `true`. A type changes only where the task says so, or the new value cannot have the old."""
        if new.value_type is ValueType.UNTYPED or self._task.names_the_type(new.value_type):
            return True
        was = old.value_type if old else ValueType.NULL
        if new.value_type is not ValueType.STRING:
            return was is not ValueType.STRING or new.value_type is ValueType.NULL
        if old and was is ValueType.STRING:
            is_sound = bool(_LITERAL.fullmatch(old.value)) or not _LITERAL.fullmatch(new.value)
        elif was in (ValueType.NUMBER, ValueType.BOOLEAN):
            is_sound = bool(_VERSION.fullmatch(new.value))  # In YAML, 1.2 is a number and 1.2.1 cannot be.
        else:
            is_sound = not _LITERAL.fullmatch(new.value) and not _NUMBER.fullmatch(new.value)
        return is_sound or any(f"{quote}{new.value}{quote}" in self._task.text for quote in "\"'")

    def _explains(self, old: str, new: str, is_writing: bool) -> bool:
        """Only in writing is a small difference a correction. In a name or a value it is another thing."""
        before = words(_MASK.sub("secret", old))
        after = words(_MASK.sub("secret", new))
        old_exact = set(_EXACT.findall(old))
        new_exact = set(_EXACT.findall(new))
        if len(before) > _MOST_WORDS or not all(map(self._quotes, new_exact - old_exact)):
            return False
        if _changes_case(old, new) and not self._task.is_about_case:
            return False
        if before == after:
            return old_exact <= new_exact and (is_writing or old.casefold() == new.casefold())
        may_be_corrected = is_writing and old_exact == new_exact
        for lost, gained in _differences(before, after, forgives_doubling=may_be_corrected):
            if is_writing and self._turns_unasked(lost, gained):
                return False
            if not self._asks_for(lost, gained) and not (may_be_corrected and is_correction(lost, gained)):
                return False
        return True

    def turns_a_meaning(self, old: Part, new: Part) -> bool:
        changes = _differences(words(old.text)[:_MOST_WORDS], words(new.text)[:_MOST_WORDS], forgives_doubling=True)
        return any(self._turns_unasked(lost, gained) for lost, gained in changes)

    def _turns_unasked(self, lost: list[str], gained: list[str]) -> bool:
        """The "not" of "do not touch the links" asks for nothing."""
        is_asked_for = not self._task.corrects or self._task.asks_with({*lost, *gained})
        return turns_the_meaning(lost, gained) and not (is_asked_for and self._asks_for(lost, gained))

    def _quotes(self, exact: str) -> bool:
        """1.2 is not in "1.2.4"."""
        piece = re.escape(exact.strip("](`"))
        return bool(re.search(rf"(?<!\d)(?<!\d\.){piece}(?!\.?\d)", self._task.text))

    def _asks_for(self, lost: list[str], gained: list[str]) -> bool:
        if len(lost) == len(gained) == 1 and is_a_switch(lost[0]) and is_a_switch(gained[0]):
            return any(order.switches_to(gained[0]) for order in orders_in(self._task.text))
        unexplained = [word for word in lost if word not in self._words or word in NEGATIONS]
        return self._words.issuperset(gained) and len(unexplained) <= len(gained)


def _differences(before: list[str], after: list[str], forgives_doubling: bool) -> Iterator[tuple[list[str], list[str]]]:
    """The words that went at each place, and those that came."""
    for operation, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        lost = before[old_start:old_end]
        gained = after[new_start:new_end]
        was_doubled = not gained and lost in (before[old_start - 1 : old_start], before[old_end : old_end + 1])
        if operation != "equal" and not (was_doubled and forgives_doubling):
            yield lost, gained


def _gives(order: Order, old: str, new: str) -> bool:
    """Whether the new value is this order's, and not another's of the same task."""
    if is_a_switch(new) and old.casefold() != new.casefold():
        return order.switches_to(new)
    return set(words(new)) - set(words(old)) <= order.words


def _changes_case(old: str, new: str) -> bool:
    """Other than by giving a word a capital, which is a correction."""
    old_words = set(re.findall(r"\w+", old))
    folded = set(map(str.casefold, old_words))
    recased = [word for word in set(re.findall(r"\w+", new)) - old_words if word.casefold() in folded]
    return not all(word.istitle() for word in recased)
