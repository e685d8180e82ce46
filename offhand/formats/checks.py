"""The checks on a changed file that chores and jobs share. `old` is None for a new file; line ends are LF."""

import re
from collections import Counter

from offhand import formats
from offhand.core.finding import Finding
from offhand.core.wording import brief
from offhand.formats.format import Nature, Part
from offhand.formats.omissions import Comparison

_ASIDE = re.compile(r"(?:^|\s)(?:#|//+|\{?/\*+|<!--|--|;)\s*(.*)|^([(\[].*[)\]]|(?:\.\.\.|…)(?!\w).*)$")
_DOTS = r"(?:\.\.\.|…)"
_REST = r"(?:rest|remainder|remaining|other|existing|previous|same|more|original|everything else)"
_PLAIN_ELISION = re.compile(
    rf"""^\W*(the\ )?{_REST}\b.{{0,60}}\b(unchanged|(remains?|stays?)\ the\ same|as\ before|omitted|go(es)?\ here)\W*$
    | ^\W*(the\ )?(rest\ of\ (the\ )?(file|code|class)|(code\ )?(unchanged|omitted|truncated|snip|same\ as\ before))\W*$
    | ^\W*{_DOTS}\W{{0,3}}(the\ )?(rest|existing|remaining|unchanged|repeat)\b | (omitted|truncated)\ for\ brevity
    | 其余.{{0,8}}(不变|省略)""",
    re.I | re.X,
)
_POSSIBLE_ELISION = re.compile(
    rf"^\W*{_DOTS}|{_DOTS}\W*$|^\W*(the )?({_REST}|repeat|similar(ly)?|and so on|etc)\b|unchanged|omitted|brevity", re.I
)


def syntax(name: str, old: str | None, new: str) -> list[Finding]:
    """Return the syntax errors that the old text did not have. `Format.reads` tells whether a parser looked."""
    return formats.of(name).syntax(old, new)


def elisions(name: str, old: str | None, new: str) -> list[Finding]:
    """Return a fault for a remark that stands in for text, such as `// ... rest unchanged`."""
    old_lines = Counter(map(str.strip, (old or "").split("\n")))
    new_lines = Counter(map(str.strip, new.split("\n")))
    is_prose = formats.of(name).nature is Nature.PROSE
    suspects = []
    for line in new_lines - old_lines:
        aside = _ASIDE.search(line) if len(line) < 200 else None
        if aside is None or (is_prose and line.startswith("#")):
            continue
        remark = aside[1] or aside[2] or ""
        if _PLAIN_ELISION.search(remark):
            return [_left_out(line)]
        if _POSSIBLE_ELISION.search(remark):
            suspects.append(line)
    # Such words are ordinary in a comment. They are an elision where they took the place of something.
    if not suspects or not old:
        return []
    shrank = len(new) - len(suspects[0]) < len(old)
    return [_left_out(suspects[0])] if shrank and missing(name, old, new) else []


def missing(name: str, old: str, new: str) -> list[Part]:
    """Return the declarations, bodies, statements, keys, rows, sections or lines that are gone, and not renamed."""
    return compare(name, old, new).missing


def compare(name: str, old: str, new: str) -> Comparison:
    file_format = formats.of(name)
    if file_format.nature is Nature.DATA and (file_format.error(old) or file_format.error(new)):
        file_format = formats.of("")  # Keys cannot be compared with lines.
    return Comparison(file_format.parts(old), file_format.parts(new))


def _left_out(line: str) -> Finding:
    return Finding(f"part of the file is left out (`{brief(line, 80)}`): write every line")
