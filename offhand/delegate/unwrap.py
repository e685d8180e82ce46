"""Take the file out of a model's reply: its fence, tags and chatter go, and the file's own content stays whole.

Chatter that is missed here fails a parser, or else is among the changed lines that the receipt shows.
"""

import re

from offhand import formats
from offhand.core.errors import Rejected
from offhand.core.fences import Fence, fences_in
from offhand.core.finding import Finding
from offhand.core.wording import brief
from offhand.formats.format import Nature

NO_CHANGES = "NO CHANGES"
_FILE_TAG = re.compile(r"^<file path=[^>\n]*>", re.M)
_XML = (".xml", ".xlf", ".xliff")  # These may have a <file> of their own.
_MARKUP = re.compile(r"\s*(</?(file|tool[-_]call|think|response|answer)\b[^>]*>|<{7} |>{7} |NO CHANGES)")
_ASSENT = r"((sure|certainly|of course|okay|done)[,.!]\s*)?"
_OPENER = re.compile(
    rf"{_ASSENT}(here (you go|it is)\W+|(here('s|’s| is| are)|below is|i('ve| have))\b"
    r".*\b(file|version|translat\w+|code|content|json|yaml|page|text)\b.*[:.])?",
    re.I,
)
_CLOSER = re.compile(
    rf"{_ASSENT}(let me know if|(i )?hope (th|it)|would you like|\W*(changes( made)?|explanation)\W*:\W*$"
    r"|i(['’]ve| have)? (also )?(added|kept|translated|updated|fixed|corrected|changed|renamed|removed))",
    re.I,
)
_NOTHING_TO_CHANGE = re.compile(r"\bno (\w+ )?(change|typo|error|edit|mistake|occurrence)s?\b|nothing to \w+", re.I)
_REFUSAL = re.compile(r"(i['’]m |i am )?(sorry, )?(but )?i(['’]m| am)? (can ?not|can['’]t|unable|not able)", re.I)


def says_nothing_changes(reply: str, original: str) -> bool:
    """Whether a reply is a short remark that the file needs no change, and not the file itself."""
    remark = reply.strip()
    if len(remark) > 300 or "\n" in remark or _REFUSAL.match(remark):
        return False
    return bool(_NOTHING_TO_CHANGE.search(remark)) and not _NOTHING_TO_CHANGE.search(original[:300])


def unwrap(reply: str, name: str, original: str = "") -> str:
    """Return the file in a reply, or raise Rejected. A line that its earlier text, `original`, has is never chatter."""
    own = set(map(str.strip, original.split("\n")))
    is_prose = formats.of(name).nature is Nature.PROSE
    reply = reply.replace("\r\n", "\n").removeprefix("\ufeff")
    if not _FILE_TAG.search(original):
        reply = _inside_tag(reply, name)
    lines = _trimmed(reply.split("\n"))
    if original and " \n" not in original:
        lines = [line.rstrip(" ") for line in lines]
    fences = [fence for fence in fences_in(lines) if lines[fence.line].startswith(fence.marks)]
    if fences and _is_wrapper(lines, fences, is_prose, own, original):
        lines = _inside_fence(lines, fences, is_prose, own)
    else:
        lines = _without_chatter(lines, is_prose, own, original)
    text = "\n".join(_trimmed(lines))
    if not text or (_REFUSAL.match(text) and not _REFUSAL.match(original)):
        raise Rejected([Finding(f"the reply is not the file: {brief(text, 80) or 'it is empty'}")])
    return text + "\n"


def require_no_markup(name: str, old: str, new: str) -> None:
    """Raise Rejected for a new line that belongs to the conversation, such as a lone fence or half an edit block."""
    fresh = sorted(set(new.split("\n")) - set(old.split("\n")))
    strays = [] if name.endswith(_XML) else list(filter(_MARKUP.match, fresh))
    if formats.of(name).nature is not Nature.PROSE and len(fences_in(new.split("\n"))) % 2:
        strays += [fence.marks for fence in fences_in(fresh)]
    if strays:
        raise Rejected([Finding(f"`{brief(strays[0], 60)}` is not part of the file")])


def _trimmed(lines: list[str]) -> list[str]:
    filled = [at for at, line in enumerate(lines) if line.strip()]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def _inside_tag(reply: str, name: str) -> str:
    """Return a reply without the tag in which the file was shown, and without any other file that it echoes."""
    tags = _FILE_TAG.findall(reply)
    if not tags:
        return reply if name.endswith(_XML) else reply.rstrip().removesuffix("</file>")
    echoed = _FILE_TAG.split(reply)[1:]
    wanted = next((text for tag, text in zip(tags, echoed, strict=True) if f'"{name}"' in tag), echoed[-1])
    return wanted.rsplit("</file>", 1)[0]


def _is_wrapper(lines: list[str], fences: list[Fence], is_prose: bool, own: set[str], original: str) -> bool:
    """Whether the first fence opens the model's own code block, and not one that the file holds."""
    first = fences[0]
    before = [line for line in lines[: first.line] if line.strip()]
    if len(before) > 5 or any(line.strip() in own for line in before):
        return False
    if not is_prose:  # A fence that follows code lies inside a string or a comment.
        return not any(map(_looks_like_code, before))
    if original:
        return len(fences_in(lines)) > len(fences_in(original.split("\n"))) and all(map(_introduces, before))
    if first.language.lower() in ("markdown", "md", "mdx", "rst"):
        return all(map(_introduces, before))
    is_the_only_block = len(fences) < 3 or bool(fences[1].language) or len(first.marks) > 3
    holds_the_rest = bool(before) or fences[-1].line == len(lines) - 1
    is_plain = first.language in ("", "text")
    return is_plain and is_the_only_block and holds_the_rest and all(map(_OPENER.fullmatch, before))


def _inside_fence(lines: list[str], fences: list[Fence], is_prose: bool, own: set[str]) -> list[str]:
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
    rest = _trimmed(lines[1:])
    stands_above_the_file = _introduces(lines[0]) and original.lstrip("\n").startswith(f"{rest[0]}\n")
    has_opener = lines[0].strip() not in own and (stands_above_the_file or bool(_OPENER.fullmatch(lines[0])))
    if has_opener:
        lines = rest
    if is_prose and not original and not has_opener:
        return lines  # A letter may well end with "Let me know".
    # A closing remark lies below the last line that the file had and, in prose, beyond the file's length.
    last_own = max((at for at, line in enumerate(lines) if line.strip() and line.strip() in own), default=0)
    if is_prose:
        last_own = max(last_own, original.strip().count("\n") if original else len(lines) - 2)
    remarks = (at for at in range(last_own + 1, len(lines)) if _CLOSER.match(lines[at]))
    return lines[: next(remarks, None)]


def _looks_like_code(line: str) -> bool:
    return line.startswith(("#", "/", "--", " ", "\t", '"', "'")) or any(sign in line for sign in "=<;{")


def _introduces(line: str) -> bool:
    """Whether a line is talk about the work or, in any language, a sentence that ends in a colon."""
    is_a_sentence = line[0].isupper() and " " in line
    return (is_a_sentence and line.endswith(":")) or bool(_OPENER.fullmatch(line) or _CLOSER.match(line))
