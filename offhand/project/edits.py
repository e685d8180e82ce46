"""Apply a model's edit to a text, forgiving the slips in spacing that models make."""

import math
import re
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from offhand.core.errors import DelegateError, Rejected
from offhand.core.finding import Finding
from offhand.core.wording import brief, some

EXAMPLE = "<<<<<<< SEARCH\nthe old lines\n=======\nthe new lines\n>>>>>>> REPLACE"
_COMPARED_LINES = 10
_SHOWN_CHARS = 300  # Of a line.
_START = re.compile(r"^[ \t]*<{5,9} ?SEARCH\W*?\n", re.M)
_DIVIDER = re.compile(r"^[ \t]*={5,9}[ \t]*\n", re.M)
_END = re.compile(r"^[ \t]*>{5,9} ?REPLACE", re.M)
_INDENT = re.compile(r"^[ \t]*(?=\S)", re.M)


class EditBlock(NamedTuple):
    old: str
    new: str


class NoSingleMatch(DelegateError):
    def __init__(self, lines: list[int]) -> None:
        places = f"occurs {len(lines)} times, at lines {some(list(map(str, lines)), 20)}" if lines else "was not found"
        super().__init__(f"`old` {places}.")
        self.lines = lines  # The numbers of those on which a match starts.


def blocks_in(reply: str, text: str) -> list[EditBlock]:
    """Return a reply's edit blocks for `text`. Raises Rejected for one that is not whole."""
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
        blocks.append(EditBlock(body[: divider.start()], body[divider.end() :]))
    return blocks


def apply(text: str, blocks: Sequence[EditBlock]) -> str:
    """Return the text with each block applied in turn, or raise Rejected. A block with no old lines adds to the end."""
    edited = text if text.endswith("\n") or not text else text + "\n"
    for block in dict.fromkeys(blocks):
        old, new = with_tabs_of(edited, block)
        try:
            edited = _replace_lines(edited, old, new) if old.strip() else edited + new
        except NoSingleMatch as error:
            fault = f"the SEARCH text `{brief(old, 80)}` occurs {len(error.lines)} times in the file"
            raise Rejected([Finding(fault, detail="Copy enough whole lines to match just once.")]) from None
    return edited


def _replace_lines(text: str, old: str, new: str) -> str:
    # Whole lines come first: `x = 1` is one line even where `max = 1` is another.
    padded = f"\n{text}"
    start = padded.find(f"\n{old}")
    if start >= 0 and padded.find(f"\n{old}", start + 1) < 0:
        return text[:start] + new + text[start + len(old) :]
    return replace_once(text, old.removesuffix("\n"), new.removesuffix("\n"))


def replace_once(text: str, old: str, new: str) -> str:
    """Replace the one exact match or, failing that, the one run of lines that differs from `old` only in spacing."""
    if not old.strip():
        raise DelegateError("`old` is empty.")
    old, new = with_tabs_of(text, EditBlock(old, new))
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
    if exact_matches:
        ends = accumulate((before + old).count("\n") for before in text.split(old)[:-1])
        starts = [end - old.count("\n") for end in ends]
    raise NoSingleMatch([start + 1 for start in starts])


def nearest_lines(text: str, old: str) -> str:
    """Return the numbered run of lines that is most like `old`, and a line on either side."""
    lines = text.split("\n")
    old_lines = old.strip("\n").split("\n")
    pairs = [set(pairwise(line.strip())) for line in lines]
    wanted = [set(pairwise(line.strip())) for line in old_lines[:_COMPARED_LINES]]

    def likeness(start: int) -> float:
        compared = zip(pairs[start : start + len(wanted)], wanted, strict=False)
        return sum(len(real & given) / (len(real | given) + 1) for real, given in compared)

    start = max(range(len(lines)), key=likeness)
    numbers = range(len(lines))[max(start - 1, 0) : start + len(old_lines) + 1]
    return "\n".join(f"{number + 1}: {lines[number][:_SHOWN_CHARS]}" for number in numbers)


def with_tabs_of(text: str, edit: EditBlock) -> EditBlock:
    """Return an edit that was typed with spaces as it would be with tabs, if those are what the text uses."""
    old, new = edit
    is_a_slip = text.count("\n\t") > text.count("\n  ") and "\n\t" not in f"\n{new}"
    only_respaces = old.split() == new.split()
    is_among_spaces = "\n\t" not in f"\n{old}" and "\n  " in f"\n{old}" and f"\n{old}" in text
    if not is_a_slip or only_respaces or is_among_spaces:
        return edit
    level = " " * _spaces_to_a_level(old, new)

    def with_tabs(typed: str) -> str:
        return _INDENT.sub(lambda indent: indent[0].replace(level, "\t"), typed)

    return EditBlock(with_tabs(old), with_tabs(new))


def _spaces_to_a_level(*typed: str) -> int:
    """Return the smallest step between two lines' indents. A step of 1 only aligns a comment's stars."""
    depths = [[len(indent) for indent in _INDENT.findall(text)] for text in typed]
    # A first line with no indent may start in the middle of a line of the file.
    known = [each[1:] if each[:1] == [0] else each for each in depths]
    steps = [abs(after - before) for each in known for before, after in pairwise(each)]
    usual = max(math.gcd(4, *depths[-1]), 2)
    return min((step for step in steps if step > 1), default=usual)


def _loose_matches(lines: list[str], old_lines: list[str]) -> list[int]:
    words = [line.split() for line in lines]
    wanted = [line.split() for line in old_lines]
    starts = [start for start, first in enumerate(words) if first == wanted[0]]
    return [start for start in starts if words[start : start + len(wanted)] == wanted]


def _reindented(new: str, old_lines: list[str], real_lines: list[str]) -> list[str]:
    """Return the new lines, with each indent that the model got wrong in the old ones put right."""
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

    return _INDENT.sub(corrected, new).split("\n")


def _indent(line: str) -> str:
    return line.removesuffix(line.lstrip())


def _starts_inside_indent(text: str, old: str) -> bool:
    """Whether a match is exact only by luck, since the model has the indentation wrong."""
    line_so_far = text[: text.index(old)].rpartition("\n")[2]
    return old[0] in " \t" and line_so_far.isspace()
