"""Take the file out of a model's reply: its fence and chatter go, and the file's own content stays whole."""

import re

from offhand.core.errors import Rejected
from offhand.core.finding import Finding
from offhand.formats.parsers import STRICT

_FENCE = re.compile(r"(`{3,}|~{3,}) ?([^`]*?)\s*")
_SUBJECT = r"\b(file|version|translat\w+|code|content|document|module|result|output|json|yaml|markdown|text|page)\b"
_OPENER = re.compile(
    r"((sure|certainly|of course|okay|ok)[,.!]\s*)?"
    rf"((here('s|’s| is| are)|below (is|are)|i('ve| have))\b.*{_SUBJECT}.*[:.])?",
    re.I,
)
_CLOSER = re.compile(
    r"(let me know|feel free|i hope th|hope this helps|would you like|i('ve| have)? (added|kept|translated|updated))\b",
    re.I,
)
_ABOUT_THE_WORK = re.compile(rf"{_SUBJECT}|\b(changes|adjust\w*|anything else|helps|placeholders|docstrings)\b", re.I)
_CODE_LINE = re.compile(r"^\s*(#|//|/\*|\*\s|<|--)|[;{=(`]\s*$|^\s*[\w. ]+ = |\"\"\"|'''")


def unwrap(reply: str, kind: str, source: str = "") -> str:
    """`source` is the text that this answer is a new version of. A line that it has is never chatter."""
    own = set(map(str.strip, source.split("\n")))
    lines = re.sub(r"\A(\s*\n)", "", reply.replace("\r\n", "\n").removeprefix("\ufeff")).rstrip("\n").split("\n")
    fences = [(at, found) for at, line in enumerate(lines) if (found := _FENCE.fullmatch(line[:200]))]
    if fences and _is_wrapper(lines, fences, kind, own, source):
        (first, opened), (last, closed) = fences[0], fences[-1]
        inner = [found for _, found in fences[1:-1] if found[1].startswith(opened[1])]
        # Inner fences come in pairs, and unless the file has bare ones of its own, the first names a language.
        ambiguous = inner and not inner[0][2] and kind not in ("markdown", *STRICT) and inner[0][1] not in own
        if first == last or closed[2] or len(inner) % 2 or ambiguous:
            raise Rejected([Finding("the reply is not one whole file: send it alone, with no code fence around it")])
        lines = lines[first + 1 : last]
    else:
        opened_with_chatter = len(lines) > 1 and _is_opener(lines[0], own)
        lines = lines[opened_with_chatter:]
        closing = lines[-1].strip()
        if len(lines) > 2 and not lines[-2].strip() and closing not in own and _CLOSER.match(closing):
            # A letter may well end with "Let me know", and so may a translation whose source has as many lines.
            extra = opened_with_chatter or not source or len(lines) > len(source.strip("\n").split("\n"))
            lines = lines[:-1] if extra and (opened_with_chatter or _ABOUT_THE_WORK.search(closing)) else lines
    text = "\n".join(lines).strip("\n")
    echoed = re.fullmatch(r'<file path="[^"\n]*">\n(.*)\n</file>\s*', text, re.S)
    return (echoed[1] if echoed and not source.startswith("<file ") else text).strip("\n") + "\n"


def _is_opener(line: str, own: set[str]) -> bool:
    return bool(line.strip() not in own and len(line) < 300 and _OPENER.fullmatch(line.strip()))


def _is_wrapper(
    lines: list[str], fences: list[tuple[int, re.Match[str]]], kind: str, own: set[str], source: str
) -> bool:
    first, fence = fences[0]
    before = [line for line in lines[:first] if line.strip()]
    if len(before) > 5 or any(line.strip() in own for line in before):
        return False
    if kind not in ("markdown", "prose"):
        # In code or data, a fence that follows code lies inside a string or a comment.
        return not any(map(_CODE_LINE.search, before))
    # A page has fences of its own. One more pair than its source had, or a fence that says "markdown", is a wrapper.
    labelled = fence[2].lower() in ("markdown", "md", "mdx", "rst")
    if source and len(fences) <= sum(bool(_FENCE.fullmatch(line[:200])) for line in source.split("\n")):
        return False
    introduced = all(_is_opener(line, own) or (labelled and line.endswith(":")) for line in before)
    alone = len(fences) == 2 or fences[1][1][2] or len(fence[1]) > 3 or source
    whole = before or fences[-1][0] == len(lines) - 1 or source
    return introduced and bool(labelled or (fence[2] in ("", "text") and alone and whole))
