"""Find Markdown's code fences in what a model or a person wrote. A Markdown file has a whole parser instead."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_FENCE = re.compile(r"\s*(`{3,}|~{3,})([^`]*)")


class Fence(NamedTuple):
    line: int  # From 0.
    marks: str
    language: str


def fences_in(lines: Sequence[str]) -> list[Fence]:
    """Return each line that could open or close a code block."""
    matches = enumerate(map(_FENCE.fullmatch, lines))
    return [Fence(line, found[1], found[2].strip()) for line, found in matches if found]


def code_blocks(lines: Sequence[str]) -> Iterator[range]:
    """Yield the lines of each code block, with its fences. One that is never closed runs to the end."""
    fences = iter(fences_in(lines))
    for opening in fences:
        closings = (fence.line for fence in fences if fence.marks.startswith(opening.marks) and not fence.language)
        yield range(opening.line, next(closings, len(lines) - 1) + 1)


def ends_in_a_code_block(text: str) -> bool:
    lines = [*text.split("\n"), ""]  # Only a block that is still open reaches this last line.
    return any(block.stop == len(lines) for block in code_blocks(lines))
