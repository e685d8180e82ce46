"""What offhand can tell about a kind of file."""

from enum import StrEnum
from os.path import commonprefix
from typing import NamedTuple

from offhand.core.finding import Finding, doubt
from offhand.core.wording import brief

BADGE_ADDRESS = r"[^\s\"()]*(?:shields\.io|badge)"  # Of an image in prose that a badge service draws.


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


class Part(NamedTuple):
    """Something that a file holds, and that an edit could lose."""

    unit: Unit
    name: str
    text: str  # By this it is recognised under another name.
    line: int = 0  # From 1, or 0 where the parser does not say.
    last_line: int = 0
    depth: int = 0
    body_lines: int | None = None  # Of a function. 0 for one that is empty or a stub.

    @property
    def label(self) -> str:
        name = brief(self.name, 50)
        return f"the body of {name}" if self.unit is Unit.BODY else name


class Comment(NamedTuple):
    start: int
    end: int
    is_usual: bool  # Whether it has the form and the place of a comment that only people read.
    is_docstring: bool = False


class Format:
    nature = Nature.CODE
    has_hints = False  # Whether types can be added to its code, which otherwise stays the same.

    def __init__(self, name: str) -> None:
        self.name = name

    def error(self, text: str) -> str | None:
        """Return the first syntax error."""
        return None

    def reads(self, text: str) -> bool:
        """Whether a parser knows this text, so that its new version can be checked."""
        return False

    def syntax(self, old: str | None, new: str) -> list[Finding]:
        """Return the errors of `new` that `old` did not have. `old` is None for a new file."""
        error = self.error(new)
        if error is None or (old and self.error(old)):
            return []
        return [Finding(f"not valid {self.name}: {brief(error, 200)}")]

    def parts(self, text: str) -> list[Part]:
        """Return what a text holds, in its order. A text that does not parse is taken as lines."""
        lines = enumerate(map(str.strip, text.split("\n")), 1)
        return [Part(Unit.LINE, line, line, number, number) for number, line in lines if line]

    def outline(self, text: str) -> list[Part]:
        """Return the declarations or headings, each with its lines and depth."""
        return [part for part in self.parts(text) if part.unit in (Unit.DECLARATION, Unit.SECTION)]

    def comments(self, text: str) -> list[Comment]:
        return []

    def behaviour(self, old: str, new: str) -> list[Finding]:
        """Return the differences other than comments, docstrings, hints and layout."""
        return [doubt("no parser reads it, so it is not proved that only comments changed")]


class Prose(Format):
    nature = Nature.PROSE

    def behaviour(self, old: str, new: str) -> list[Finding]:
        return first_difference(old.split(), new.split())


def first_difference(old: list[str], new: list[str]) -> list[Finding]:
    """Return a fault that quotes where two streams of tokens part. Marks of structure start with NUL."""
    if old == new:
        return []
    shown_old = [token for token in old if not token.startswith("\0")]
    shown_new = [token for token in new if not token.startswith("\0")]
    rule = "only comments, docstrings, hints or layout may change"
    if shown_old == shown_new:
        return [Finding(f"{rule}, but the same words now nest differently")]
    at = len(commonprefix([shown_old, shown_new]))
    window = slice(max(at - 4, 0), at + 4)
    before = brief(" ".join(shown_old[window]), 100)
    after = brief(" ".join(shown_new[window]), 100)
    return [Finding(f"{rule}, but `{before}` became `{after}`")]
