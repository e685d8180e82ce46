"""What offhand can tell about a kind of file."""

from enum import StrEnum
from typing import NamedTuple

from offhand.core.finding import Finding, Weight
from offhand.core.wording import brief


class Nature(StrEnum):
    CODE = "code"  # Only running it shows that a change is right. Whatever is unknown counts as code.
    DATA = "data"
    PROSE = "prose"


class Unit(StrEnum):
    DECLARATION = "declaration"
    BODY = "body"  # Of a declaration that is still there.
    STATEMENT = "statement"  # At the top of a file, and no declaration or import.
    KEY = "key"
    ROW = "row"
    SECTION = "section"
    PASSAGE = "passage"
    LINE = "line"


class ValueType(StrEnum):
    UNTYPED = ""  # In a format where everything is text.
    STRING = "string"
    NUMBER = "number"
    BOOLEAN = "boolean"
    NULL = "null"
    OTHER = "value of another type"  # Such as a date, an alias or an empty list.


class Part(NamedTuple):
    """Something that a file holds, and that an edit could lose."""

    unit: Unit
    name: str
    text: str  # By this it is recognised under another name.
    line: int = 0  # From 1, or 0 where the parser does not say.
    last_line: int = 0
    depth: int = 0
    body_lines: int | None = None  # Of a function. 0 for one that is empty or a stub.
    is_group: bool = False  # A key that only holds others.
    address: tuple[str, ...] = ()  # A key's path, in which a list's item is its own name, or else # and its place.
    value: str = ""  # Of a key that is no group.
    value_type: ValueType = ValueType.UNTYPED

    @property
    def label(self) -> str:
        name = brief(self.name, 50)
        return f"the body of {name}" if self.unit is Unit.BODY else name


class Comment(NamedTuple):
    text: str
    subject: str  # What it stands at: the line of code beside or below it, or the name that it documents.
    beside_code: bool = False


class Retyped(Finding):
    """An existing hint was changed, which is a doubt if the task is about types and a fault if it is not."""


class Format:
    nature = Nature.CODE
    has_hints = False  # Whether types can be added without changing what runs.
    has_docstrings = False  # Whether the language itself says what is documented.

    def __init__(self, name: str) -> None:
        self.name = name

    def error(self, text: str) -> str | None:
        """The first syntax error."""
        return None

    def reads(self, text: str) -> bool:
        """Whether a parser knows this text, so that its new version can be checked."""
        return False

    def syntax(self, old: str | None, new: str) -> list[Finding]:
        """Errors of `new` that `old` did not have. `old` is None for a new file."""
        error = self.error(new)
        if error is None or (old and self.error(old)):
            return []
        return [Finding(f"not valid {self.name}: {brief(error, 200)}")]

    def parts(self, text: str) -> list[Part]:
        """In the file's order. Never raises: a text that does not parse is taken as lines."""
        lines = enumerate(map(str.strip, text.split("\n")), 1)
        return [Part(Unit.LINE, line, line, number, number) for number, line in lines if line]

    def outline(self, text: str) -> list[Part]:
        """The declarations or headings, each with its lines and depth."""
        return [part for part in self.parts(text) if part.unit in (Unit.DECLARATION, Unit.SECTION)]

    def comments(self, text: str) -> list[Comment]:
        return []

    def undocumented(self, text: str) -> list[str]:
        """Public functions and classes with no docstring or, in a language without those, no comment above them."""
        return []

    def behaviour(self, old: str, new: str) -> list[Finding]:
        """What differs besides comments, docstrings, hints and layout. Nothing at all is proof that nothing does."""
        return [Finding("no parser reads it, so it is not proved that only comments changed", Weight.DOUBT)]


class Prose(Format):
    nature = Nature.PROSE

    def behaviour(self, old: str, new: str) -> list[Finding]:
        return first_difference(old.split(), new.split())


def first_difference(old: list[str], new: list[str]) -> list[Finding]:
    """Where two streams of tokens part, for a change that must leave them equal. Marks of structure start with NUL."""
    if old == new:
        return []
    shown_old = [token for token in old if not token.startswith("\0")]
    shown_new = [token for token in new if not token.startswith("\0")]
    rule = "only comments, docstrings, hints or layout may change"
    if shown_old == shown_new:
        return [Finding(f"{rule}, but the same words now nest differently")]
    at = _common_length(shown_old, shown_new)
    window = slice(max(at - 4, 0), at + 4)
    before = brief(" ".join(shown_old[window]), 100)
    after = brief(" ".join(shown_new[window]), 100)
    return [Finding(f"{rule}, but `{before}` became `{after}`")]


def _common_length(old: list[str], new: list[str]) -> int:
    for at, (before, after) in enumerate(zip(old, new, strict=False)):
        if before != after:
            return at
    return min(len(old), len(new))
