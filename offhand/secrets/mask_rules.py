"""The rules in mask_rules.toml, as objects. A pattern is compiled only once a text needs it."""

import re
import tomllib
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Any

_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
Span = tuple[int, int]


class Bar(IntEnum):
    """What a value must look like to count as a secret."""

    ANY = 0
    LITERAL = 1
    MIXED = 2
    RANDOM = 3


@dataclass(frozen=True)
class Rule:
    name: str
    at: tuple[bytes, ...] = ()
    before: str = ""
    label: str = ""
    pattern: str = ""
    inner: str = ""
    bar: Bar = Bar.LITERAL
    stricter: bool = False
    bare: bool = False
    settings_only: bool = False


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    for name, piece in reversed(_TABLES["pieces"].items()):
        pattern = pattern.replace(f"<{name}>", piece)
    return re.compile(pattern, re.VERBOSE | re.MULTILINE | re.ASCII)


def span_of(found: re.Match[str]) -> Span:
    """A pattern's value is the last group that matched."""
    return found.span(found.lastindex or 0)


def _rule(row: dict[str, Any]) -> Rule:
    row["at"] = tuple(hint.encode() for hint in row.get("at", ()))
    row["bar"] = Bar[row.get("bar", "literal").upper()]
    return Rule(**row)


SHAPES = "|".join(_TABLES["shapes"].values())
LABELS: dict[str, str] = _TABLES["labels"]
VALUES: dict[str, str] = _TABLES["values"]
RECORDS: dict[str, str] = _TABLES["records"]
FILES: dict[str, str] = _TABLES["files"]
LABELLED = [_rule(row) for row in _TABLES["labelled"]]
PLACES = [_rule(row) for row in _TABLES["places"]]
# One match tells the first rule whose pattern fits, which is far quicker than trying each.
_ANY_LABELLED = "|".join(f"(?:{rule.pattern})(?P<rule{number}>)" for number, rule in enumerate(LABELLED))


def labelled_from(text: str, label_end: int) -> list[Rule]:
    """The rules that may give this label a value."""
    first = compiled(_ANY_LABELLED).match(text, label_end)
    if not first:
        return []
    return LABELLED[int(str(first.lastgroup).removeprefix("rule")) :]
