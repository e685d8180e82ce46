"""Take the file out of a model's reply: its fence, tags and chatter go, and the file's own content stays whole."""

import re
from typing import NamedTuple

from offhand import formats
from offhand.core.errors import Rejected
from offhand.core.finding import Finding
from offhand.core.wording import brief
from offhand.formats.format import Nature

NO_CHANGES = "NO CHANGES"
_FENCE = re.compile(r"(`{3,}|~{3,}) ?([^`]{0,100}?)\s*")
_FILE_TAG = re.compile(r"\s*<file path=[^>]*>\s*")
_TAG_OF_A_FILE = re.compile(r"<file path=[^>\n]*>|</file>")
_SPACE_AT_THE_END = re.compile(r"(?<![ \t])[ \t]++$", re.M)
_XML = (".xml", ".xlf", ".xliff")  # These may have a <file> of their own.
_SUBJECT = r"\b(file|version|translat\w+|code|content|document|module|result|output|json|yaml|markdown|text|page)\b"
_OPENER = re.compile(
    r"((sure( thing)?|certainly|of course|okay|ok|absolutely|done)[,.!]\s*)?(here you (go|are)[:.!]|here it is[:.!]"
    rf"|(here('s|’s| is| are)|below (is|are)|i('ve| have))\b.*{_SUBJECT}.*[:.]"
    r"|(the )?(corrected|updated|revised) \w+:)?",
    re.I,
)
_CLOSER = re.compile(
    r"((sure|okay|done|note)\W+)?(let me know|feel free|(i )?hope (th|it)|would you like"
    r"|\W*(the )?(changes( made| i made)?|corrections|explanation)\W*:\W*$"
    r"|i(['’]ve| have)? (also )?(added|kept|translated|updated|fixed|corrected|changed|made|renamed|removed|found))",
    re.I,
)
_ABOUT_THE_WORK = re.compile(
    rf"{_SUBJECT}|\b(changes|adjust\w*|anything else|helps|placeholders|docstrings|typos?)\b", re.I
)
_CODE_LINE = re.compile(r"^\s*(#|//|/\*|\*\s|<|--)|[;{=(`]\s*$|^\s*[\w. ]+ = |\"\"\"|'''")
_SENTENCE = re.compile(r"[A-ZÀ-Þ][a-zß-ÿ'’]*[,!]?( [^\s=;{}]+)+ ?[:.!]")
_NOTHING_TO_CHANGE = re.compile(
    r"\bno (\w+ )?(changes?|typos?|errors?|edits?|mistakes?|issues?|occurrences?)\b|nothing (needs? )?to (be )?\w+"
    r"|already (correct|fine|ha[sv])|^\W*unchanged\W*$",
    re.I,
)
_REFUSAL = re.compile(
    r"((i['’]m |i am )?sorry|i apologi[sz]e|as an ai\b[\w ]*)?[, ]*(but )?"
    r"i(['’]m| am)? (can ?not|can['’]t|unable|not able)",
    re.I,
)
_NEVER_A_FILES = re.compile(
    r"\s*(</?(file|tool[-_]call|think|response|answer)\b[^>]*>.*|<{7} .*|>{7} .*|NO CHANGES\W*)"
)


class _Fence(NamedTuple):
    line: int
    marks: str
    language: str


def says_nothing_changes(reply: str, original: str) -> bool:
    remark = reply.strip()
    if len(remark) > 300 or remark.count("\n") > 2 or _REFUSAL.match(remark):
        return False
    shares_a_line = not set(remark.split("\n")).isdisjoint(filter(None, original.split("\n")))
    is_the_files_own = shares_a_line or _NOTHING_TO_CHANGE.search(original[:300])
    return remark.strip("`*.\n ") == NO_CHANGES or (bool(_NOTHING_TO_CHANGE.search(remark)) and not is_the_files_own)


def unwrap(reply: str, name: str, original: str = "") -> str:
    """`original` is the text that this answer is a new version of. A line that it has is never chatter."""
    own = _lines_of(original)
    is_prose = formats.of(name).nature is Nature.PROSE
    reply = reply.replace("\r\n", "\n").removeprefix("\ufeff")
    if original and not _TAG_OF_A_FILE.search(original):
        reply = _TAG_OF_A_FILE.sub(r"\n\g<0>\n", reply)
    if original and not _SPACE_AT_THE_END.search(original):
        reply = _SPACE_AT_THE_END.sub("", reply)
    lines = _trimmed(_inside_tag(reply.split("\n"), name, own))
    fences = _fences(lines)
    if fences and _is_wrapper(lines, fences, is_prose, own, original):
        lines = _inside_fence(lines, fences, is_prose, own)
    else:
        lines = _without_chatter(lines, is_prose, own, original)
    text = "\n".join(_trimmed(lines))
    if not text or (_REFUSAL.match(text) and not _REFUSAL.match(original)):
        raise Rejected([Finding(f"the reply is not the file: {brief(text, 80) or 'it is empty'}")])
    return text + "\n"


def strays(name: str, old: str, new: str, instructions: str) -> list[Finding]:
    """New lines that belong to the conversation, not to the file."""
    fresh = _lines_of(new) - _lines_of(old)
    asked = {line.strip() for line in instructions.split("\n") if len(line) > 8}
    found = [line for line in fresh if _NEVER_A_FILES.fullmatch(line) and not name.endswith(_XML) or line in asked]
    if formats.of(name).nature is not Nature.PROSE and len(_fences(new.split("\n"))) % 2:
        found += filter(_FENCE.fullmatch, fresh)
    return [Finding(f"`{brief(line, 60)}` is not part of the file") for line in sorted(found)[:1]]


def _lines_of(text: str) -> set[str]:
    return set(map(str.strip, text.split("\n")))


def _trimmed(lines: list[str]) -> list[str]:
    filled = [at for at, line in enumerate(lines) if line.strip()]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def _inside_tag(lines: list[str], name: str, own: set[str]) -> list[str]:
    """Models echo the tag in which they were shown the file, and sometimes the other files too."""
    tags = [at for at, line in enumerate(lines) if _FILE_TAG.fullmatch(line) and line.strip() not in own]
    if not tags:
        is_closed = _trimmed(lines)[-1:] == ["</file>"] and "</file>" not in own and not name.endswith(_XML)
        return _trimmed(lines)[:-1] if is_closed else lines
    start = next((at for at in tags if f'"{name}"' in lines[at]), tags[-1]) + 1
    ends = (at for at in range(start, len(lines)) if lines[at].strip() == "</file>")
    return lines[start : next(ends, len(lines))]


def _fences(lines: list[str]) -> list[_Fence]:
    matches = enumerate(map(_FENCE.fullmatch, lines))
    return [_Fence(at, found[1], found[2]) for at, found in matches if found]


def _is_wrapper(lines: list[str], fences: list[_Fence], is_prose: bool, own: set[str], original: str) -> bool:
    first = fences[0]
    before = [line for line in lines[: first.line] if line.strip()]
    if len(before) > 5 or any(line.strip() in own for line in before):
        return False
    if not is_prose:  # In code or data, a fence that follows code lies inside a string or a comment.
        return not any(map(_CODE_LINE.search, before))
    # A page has fences of its own. One more pair than it had, or a fence that says "markdown", is a wrapper.
    if original and len(fences) <= len(_fences(original.split("\n"))):
        return False
    labelled = first.language.lower() in ("markdown", "md", "mdx", "rst")
    introduced = all(_is_opener(line, own) or ((labelled or original) and line.endswith(":")) for line in before)
    if labelled or original:
        return introduced
    alone = len(fences) < 3 or fences[1].language or len(first.marks) > 3
    reaches_the_end = before or fences[-1].line == len(lines) - 1
    return bool(introduced and first.language in ("", "text") and alone and reaches_the_end)


def _inside_fence(lines: list[str], fences: list[_Fence], is_prose: bool, own: set[str]) -> list[str]:
    first = fences[0]
    last = fences[-1]
    inner = [fence for fence in fences[1:-1] if fence.marks.startswith(first.marks)]
    # Inner fences come in pairs, and unless the file has bare ones of its own, the first names a language.
    ambiguous = inner and not inner[0].language and not is_prose and inner[0].marks not in own
    if first is last or last.language or len(inner) % 2 or ambiguous:
        raise Rejected([Finding("the reply is not one whole file: send the file alone, with no code fence around it")])
    return lines[first.line + 1 : last.line]


def _without_chatter(lines: list[str], is_prose: bool, own: set[str], original: str) -> list[str]:
    if len(lines) < 2:
        return lines
    opened_with_chatter = _is_opener(lines[0], own) or _introduces(lines, is_prose, own, original)
    if opened_with_chatter:
        lines = _trimmed(lines[1:])
    if original:
        return lines[: _closing_remark(lines, is_prose, own, original)]
    # A letter may well end with "Let me know".
    stands_apart = len(lines) > 2 and not lines[-2].strip()
    is_chatter = _CLOSER.match(lines[-1]) and (opened_with_chatter or _ABOUT_THE_WORK.search(lines[-1]))
    return lines[:-1] if stands_apart and is_chatter else lines


def _closing_remark(lines: list[str], is_prose: bool, own: set[str], original: str) -> int:
    """Where the model starts to talk, below the last line that the file had and beyond its length."""
    last_own = max((at for at, line in enumerate(lines) if line.strip() and line.strip() in own), default=0)
    for at in range(last_own + 1, len(lines)):
        is_talk = _CLOSER.match(lines[at]) and (not is_prose or at >= original.strip().count("\n") + 1)
        if is_talk or (not is_prose and not lines[at - 1].strip() and _SENTENCE.fullmatch(lines[at])):
            return at
    return len(lines)


def _is_opener(line: str, own: set[str]) -> bool:
    return bool(line.strip() not in own and len(line) < 300 and _OPENER.fullmatch(line.strip()))


def _introduces(lines: list[str], is_prose: bool, own: set[str], original: str) -> bool:
    """In any language: a sentence right above the start of the file. In prose it must end in a colon, or be talk."""
    if lines[0].strip() in own or not _SENTENCE.fullmatch(lines[0]):
        return False
    following = _trimmed(lines[1:5])[:1]
    starts_the_file = following == _trimmed(original.split("\n", 20))[:1]
    if is_prose:
        return starts_the_file and bool(lines[0].endswith(":") or _CLOSER.match(lines[0]))
    return starts_the_file or not lines[1].strip()
