"""Apply a model's edit to a text, forgiving the slips in spacing that models make."""

import re

from offhand.core.errors import DelegateError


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
    times = exact_matches or len(starts)
    raise DelegateError(f"`old` occurs {times} times. Read the file, and copy enough lines to match just once.")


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
