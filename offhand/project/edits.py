"""Apply a model's edit to a text, forgiving the slips in spacing that models make."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from offhand.core.errors import DelegateError, Rejected
from offhand.core.finding import Finding
from offhand.core.wording import brief

EXAMPLE = "<<<<<<< SEARCH\nthe old lines\n=======\nthe new lines\n>>>>>>> REPLACE"
_START = re.compile(r"^[ \t]*<{5,9} ?SEARCH\W*?\n", re.M)
_DIVIDER = re.compile(r"^[ \t]*={5,9}[ \t]*\n", re.M)
_END = re.compile(r"^[ \t]*>{5,9} ?REPLACE", re.M)


class Block(NamedTuple):
    old: str
    new: str


class NoSingleMatch(DelegateError):
    def __init__(self, times: int) -> None:
        super().__init__(f"`old` occurs {times} times. Read the file, and copy enough lines to match just once.")
        self.times = times


def blocks_in(reply: str, text: str) -> list[Block]:
    """A reply's edit blocks for `text`. Raises Rejected for one that is not whole."""
    before, *chunks = _START.split(reply.replace("\r\n", "\n"))
    if _START.search(text) and before.strip() and before[:40] in text:
        return []  # A whole file that happens to show such a block.
    blocks = []
    for chunk in chunks:
        body, *rest = _END.split(chunk)
        dividers = list(_DIVIDER.finditer(body))
        if not rest or not dividers:
            raise Rejected([Finding("an edit block is not whole", detail=f"Each has this form:\n{EXAMPLE}")])
        # A heading's underline looks like the divider, but is part of the file.
        divider = next((found for found in dividers if body[: found.end()] not in text), dividers[-1])
        blocks.append(Block(body[: divider.start()], body[divider.end() :]))
    return blocks


def apply(text: str, blocks: Sequence[Block]) -> str:
    """One after another. A block with no old lines adds to the end. Raises Rejected."""
    edited = text if text.endswith("\n") or not text else text + "\n"
    for old, new in dict.fromkeys(blocks):
        try:
            edited = _replace_lines(edited, old, new) if old.strip() else edited + new
        except NoSingleMatch as error:
            fault = f"the SEARCH text `{brief(old, 80)}` occurs {error.times} times in the file"
            raise Rejected([Finding(fault, detail="Copy enough whole lines to match just once.")]) from None
    return edited


def _replace_lines(text: str, old: str, new: str) -> str:
    """Whole lines come first: `x = 1` is one line even where `max = 1` is another. Else it may be part of a line."""
    padded = f"\n{text}"
    start = padded.find(f"\n{old}")
    if start >= 0 and padded.find(f"\n{old}", start + 1) < 0:
        return text[:start] + new + text[start + len(old) :]
    return replace_once(text, old.removesuffix("\n"), new.removesuffix("\n"))


def replace_once(text: str, old: str, new: str) -> str:
    """An exact match wins. Failing that, whole lines that differ only in spacing, with `new` indented to fit."""
    if not old.strip():
        raise DelegateError("`old` is empty.")
    exact_matches = text.count(old)
    if exact_matches == 1 and not _starts_inside_indent(text, old):
        return text.replace(old, new)
    lines = text.split("\n")
    old_lines = old.strip("\n").split("\n")
    starts = _loose_matches(lines, old_lines)
    if len(starts) == 1:
        matched = slice(starts[0], starts[0] + len(old_lines))
        lines[matched] = _reindented(new.strip("\n"), old_lines, lines[matched])
        return "\n".join(lines)
    if exact_matches == 1:
        return text.replace(old, new)
    raise NoSingleMatch(exact_matches or len(starts))


def _loose_matches(lines: list[str], old_lines: list[str]) -> list[int]:
    words = [line.split() for line in lines]
    wanted = [line.split() for line in old_lines]
    starts = [start for start, first in enumerate(words) if first == wanted[0]]
    return [start for start in starts if words[start : start + len(wanted)] == wanted]


def _reindented(new: str, old_lines: list[str], real_lines: list[str]) -> list[str]:
    """The new lines, with each indent that the model got wrong in the old ones put right."""
    if not new:
        return []
    real_indents = {}
    for given, real in zip(old_lines, real_lines, strict=True):
        if given.strip():
            real_indents[_indent(given)] = _indent(real)

    def corrected(indent: re.Match[str]) -> str:
        for given in sorted(real_indents, key=len, reverse=True):
            if indent[0].startswith(given):
                return real_indents[given] + indent[0].removeprefix(given)
        return indent[0]

    return re.sub(r"(?m)^[ \t]*(?=\S)", corrected, new).split("\n")


def _indent(line: str) -> str:
    return line.removesuffix(line.lstrip())


def _starts_inside_indent(text: str, old: str) -> bool:
    """Such a match is exact only by luck: the model has the indentation wrong, for the new lines too."""
    line_so_far = text[: text.index(old)].rpartition("\n")[2]
    return old[0] in " \t" and line_so_far.isspace()
