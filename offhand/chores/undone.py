"""Work that a task spells out, and that a file plainly does not show."""

import re
from contextlib import suppress

from offhand.chores.aim import Aim
from offhand.chores.kinds import Task
from offhand.chores.orders import Order, is_a_switch, orders_in
from offhand.formats.format import Format, Nature, Part
from offhand.formats.likeness import words

_SETS = {"set", "change", "bump", "update", "upgrade", "raise", "lower", "increase", "reduce", "decrease"}
_PLAIN_VALUE = re.compile(r"-?\d[\d.]*|true|false", re.I)
_NO_VALUE = re.compile(r"\w*case|latest|newest|default|empty|blank|nothing|none|null|zero|one|two|today|now", re.I)
_SETTING = re.compile(r"""(\w+)["']?[ \t]*(?::[ \t]*\w+[ \t]*)?[:=][ \t]*(?=["'\d]|true\b|false\b)""", re.I)


def unset_values(task: Task, file_format: Format, text: str) -> list[str]:
    """A file that lacks the setting is not at fault, since a glob may name many."""
    orders = [order for order in orders_in(task.text) if order.value]
    if task.has_a_condition or all(order.words.isdisjoint(_SETS) for order in orders):
        return []
    if file_format.nature is not Nature.DATA:
        return [f"it does not have {order.value}" for order in orders if _is_absent(order, text)]
    aim = Aim(task, file_format.parts(text))
    faults = []
    for order in filter(_spells_a_value, orders):
        keys = [key for key in aim.candidates(order) if not key.is_group]
        if keys and not any(_holds(key, order) for key in keys):
            faults.append(f"{keys[0].label} is not {order.value}")
    return faults


def uncommented(task: Task, file_format: Format, text: str) -> list[str]:
    """The functions that still lack what the task asks for. Where it asks for only some, code cannot tell which."""
    if task.adds_docstrings and file_format.has_docstrings:
        return file_format.undocumented(text)
    if task.is_selective or not (task.documents_functions or task.comments_code):
        return []
    wants_one_on_each = task.documents_functions and not file_format.has_docstrings
    if not wants_one_on_each and file_format.comments(text):
        return []  # A comment may stand anywhere.
    named = {part.name for part in file_format.outline(text)}.intersection(re.findall(r"\w+", task.text))
    named -= {"add", "write"}  # These are the task's own verbs.
    return [name for name in file_format.undocumented(text) if name in named or not named]


def _spells_a_value(order: Order) -> bool:
    """In "change the names to French", the last word is no value."""
    if _PLAIN_VALUE.fullmatch(order.value) or order.quotes_its_value:
        return True
    is_a_description = _NO_VALUE.fullmatch(order.value) or order.value.istitle()
    return "set" in order.words and not is_a_description


def _holds(key: Part, order: Order) -> bool:
    if is_a_switch(key.value) and is_a_switch(order.value):
        return order.switches_to(key.value)
    with suppress(ValueError):
        return float(key.value) == float(order.value)
    return _mentions(key.value, order.value)


def _is_absent(order: Order, text: str) -> bool:
    if not (_PLAIN_VALUE.fullmatch(order.value) or order.quotes_its_value) or _mentions(text, order.value):
        return False
    lines = (line for line in text.split("\n") if len(line) < 300)
    names = [setting[1] for line in lines for setting in _SETTING.finditer(line)]
    return bool(order.subject) and any(order.subject == set(words(name)) for name in names)


def _mentions(text: str, value: str) -> bool:
    """1000 may be written 1_000."""
    pattern = rf"(?<!\d){re.escape(value)}(?!\d)"
    return any(re.search(pattern, spelling, re.I) for spelling in (text, text.replace("_", "")))
