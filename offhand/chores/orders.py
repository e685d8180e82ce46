"""A task as separate orders, so that "set a to 1 and b to 2" gives each key its own value."""

import re
from functools import cached_property

from offhand.formats.likeness import words

_VERBS = """set change bump update upgrade raise lower increase reduce decrease make turn switch toggle enable disable
    add append insert remove delete drop rename replace use"""
_FILLERS = """the a an of in for under on off to from with and then also please its it all every each both is be should
    key value field setting option entry section number file"""
_NO_SUBJECT = frozenset(_VERBS.split() + _FILLERS.split())
_VERB = re.compile(rf"\s*((please|also|then)\s+)*({'|'.join(_VERBS.split())})\b", re.I)
_CLAUSE_END = re.compile(r"[.,;]\s+|\n|\s+and\s+")
_GIVES_A_VALUE = re.compile(r"\b(to|with)\b|=|\s\d|\b(on|off|true|false)\W*$", re.I)
_VALUE = re.compile(r"(\b(to|with)\s|=).*?(?=\s(in|for|under)\s|$)", re.I)
_ONE_VALUE = re.compile(r"""\bto\s+(?:([`"'])(?P<quoted>.+?)\1|(?P<bare>\S+?))(?:\s(?:in|for|under)\s.*)?\.?$""", re.I)
_ON = {"true", "yes", "on", "enable"}
_OFF = {"false", "no", "off", "disable"}


class Order:
    def __init__(self, clauses: list[str]) -> None:
        self._clauses = clauses
        self.text = ", ".join(clauses)
        self.words = set(words(self.text))
        self.adds = not self.words.isdisjoint({"add", "append", "insert"})
        self.is_for_all = not self.words.isdisjoint({"all", "every", "each", "both", "everywhere"})

    @cached_property
    def subjects(self) -> list[set[str]]:
        """For each clause, the words that say what is to change, without those that say into what."""
        clauses = self._clauses if self.adds else [_VALUE.sub("", clause) for clause in self._clauses]
        return [_subject(clause) for clause in clauses]

    @cached_property
    def subject(self) -> set[str]:
        return set().union(*self.subjects)

    @cached_property
    def value(self) -> str:
        """What something is to be set to, where that is one word or is in quotes."""
        found = None if self.adds else _ONE_VALUE.search(self.text)
        return found["quoted"] or found["bare"] if found else ""

    @property
    def quotes_its_value(self) -> bool:
        return any(f"{quote}{self.value}{quote}" in self.text for quote in "`\"'")

    def switches_to(self, value: str) -> bool:
        if not self.words.isdisjoint({"toggle", "flip", "invert"}):
            return True
        return not self.words.isdisjoint(_ON if value.casefold() in _ON else _OFF)


def orders_in(task: str) -> list[Order]:
    groups: list[list[str]] = [[]]
    for clause in filter(str.strip, _CLAUSE_END.split(task[:4000])):
        if _VERB.match(clause) and any(map(_VERB.match, groups[-1])):
            groups.append([])
        groups[-1].append(clause.strip())
        if _GIVES_A_VALUE.search(clause):
            groups.append([])
    *complete, rest = groups
    if complete and not any(map(_VERB.match, rest)):  # As in "set the tags to a, b and c".
        complete[-1] += rest
    else:
        complete.append(rest)
    return [Order(clauses) for clauses in complete]


def is_a_switch(value: str) -> bool:
    return value.casefold() in _ON | _OFF


def _subject(clause: str) -> set[str]:
    """A key may itself be called `key` or `update`."""
    said = words(clause)
    telling = set(said) - _NO_SUBJECT
    keys_in_full = {word for name in re.findall(r"\w+[._]\w[\w.]*|[a-z]+[A-Z]\w*", clause) for word in words(name)}
    return telling | keys_in_full or set(said[1:]) - {"the"}
