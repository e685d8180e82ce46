"""Find the file names, line numbers and quotations in a line of an answer, in whatever form they are written."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

_RANGE = r"L?(?P<first>\d{1,9})(?:(?: ?[-–—] ?| to | through )L?(?P<last>\d{1,9}))?(?!\w|\.\d)"
_WORD = re.compile(r"""(?:(?!\]\(|\(\d+[,)])[^\s`'"“”‘’*,;:<>|#=]){1,300}""")
# After a name: `:12`, `:12:5`, `#L12-L14`, `, lines 12 to 14`, ` (line 12)` or `(12)`.
_LINES_AFTER = re.compile(rf"(?P<emphasis>[`*]*)(?::|#|\(|[,:]? \(?(?:at |on |around )?[Ll]ines? ){_RANGE}(?::\d+)?")
_LINES_BEFORE = re.compile(rf"\b[Ll]ines? {_RANGE} (?:of|in) [`*]*$")
# With no name of their own, these mean the file that was named last.
_LINES_ALONE = re.compile(rf"(?:\b[Ll]ines? |(?<![^\s(`])(?::|(?=L\d\d))){_RANGE}`?")
_NEXT_IN_LIST = re.compile(rf"(?:,|, ?:| and :){_RANGE}")
_QUOTATION = re.compile(
    r"""(?P<ticks>`+)(?P<code>.+?)(?P=ticks)
    | (?<!\w)"(?P<plain>[^"]+)"(?!\w) | “(?P<curly>[^”]+)” | (?<![\w'])'(?P<single>[^']{12,})'(?!\w)""",
    re.VERBOSE,
)
_FILE_NAME = re.compile(
    r"""[\w.\[(~/\\@$+-][^{}]*\w\]?\.(pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|swift|scala|c|cc|cpp|h|hpp|cs|rb|php|lua
    |exs?|dart|sh|ps1|sql|tf|proto|html?|s?css|json|ya?ml|toml|ini|cfg|conf|xml|csv|mdx?|rst|txt|log|po|gradle|lock)
    | (.*/)?(Makefile|Dockerfile)""",
    re.VERBOSE,
)
_PRODUCT_NAME = re.compile(r"(Node|Vue|Next|Nuxt|React|Express|Nest|Three|Chart|D3|Ember|Angular|Alpine)\.js", re.I)
_COMMIT = re.compile(r"(?<![\w#./-])(?=\d*[a-f])(?=[a-f]*\d)[\da-f]{7,40}(?![\w/-])")


@dataclass(frozen=True)
class Reference:
    start: int
    end: int
    path: str  # As written. Empty for a line number that stands alone.
    first: int | None = None
    last: int | None = None
    in_list: bool = False  # Its span starts with the comma that joins it to the one before.

    def __str__(self) -> str:
        if self.first is None:
            return self.path
        return f"{self.path}:{self.first}" if self.path else f"line {self.first}"


@dataclass(frozen=True)
class Quotation:
    start: int
    end: int
    text: str
    is_code: bool  # In backticks.


def find_in(line: str, known_start: Callable[[str], int | None]) -> tuple[list[Reference], list[Quotation]]:
    """Return a line's references to files and its quotations.

    `known_start` says where the name of a real file starts in a text that ends with one. It may hold spaces.
    """
    quotations = list(_quotations(line))
    references: list[Reference] = []
    for reference in _references(line, known_start):
        around = next((quote for quote in quotations if quote.start <= reference.start < quote.end), None)
        if around and not _is_all_of(reference, around, line):
            continue  # It is a part of some quoted code.
        if around:
            quotations.remove(around)
            start = min(around.start, reference.start)
            end = max(around.end, reference.end)
            reference = replace(reference, start=start, end=end)
        references.append(reference)
    return references, [quote for quote in quotations if not any(_holds(outer, quote) for outer in references)]


def commits_in(line: str) -> list[re.Match[str]]:
    return list(_COMMIT.finditer(line))


def _quotations(line: str) -> Iterator[Quotation]:
    for found in _QUOTATION.finditer(line):
        text = found["code"] or found["plain"] or found["curly"] or found["single"]
        yield Quotation(found.start(), found.end(), text.strip(), is_code=bool(found["code"]))


def _references(line: str, known_start: Callable[[str], int | None]) -> list[Reference]:
    named: list[Reference] = []
    for word in _WORD.finditer(line):
        inside_the_last = named and word.start() < named[-1].end
        if not inside_the_last and (reference := _named(line, word, known_start)):
            named += [reference, *_further_lines(line, reference)]
    alone = [_with_lines(found.start(), found.end(), "", found) for found in _LINES_ALONE.finditer(line)]
    alone = [lines for lines in alone if not any(_overlap(lines, other) for other in named)]
    return sorted(named + alone, key=lambda reference: reference.start)


def _named(line: str, word: re.Match[str], known_start: Callable[[str], int | None]) -> Reference | None:
    """Return the reference that this word makes if it is a file's name, with the line numbers around it."""
    path = _without_punctuation(word[0])
    start = word.start() + word[0].index(path)
    end = start + len(path)
    is_url = path.startswith("//")
    is_call = line.startswith("()", end)
    if not path or is_url or is_call:
        return None
    lines_after = _LINES_AFTER.match(line, end)
    real_start = known_start(line[:end])
    if real_start is not None and (lines_after or "." in path or "/" in path):
        start = min(start, real_start)
    elif not _FILE_NAME.fullmatch(path) or _PRODUCT_NAME.fullmatch(path):
        return None
    path = line[start:end]
    if lines_after:
        if line.endswith(lines_after["emphasis"][::-1], 0, start):  # It closes inside the reference, so it opens there.
            start -= len(lines_after["emphasis"])
        opened_a_bracket = "(" in lines_after[0] and line.startswith(")", lines_after.end())
        return _with_lines(start, lines_after.end() + int(opened_a_bracket), path, lines_after)
    if lines_before := _LINES_BEFORE.search(line, 0, start):
        closing_tick = int(lines_before[0].endswith("`") and line.startswith("`", end))
        return _with_lines(lines_before.start(), end + closing_tick, path, lines_before)
    return Reference(start, end, path)


def _further_lines(line: str, reference: Reference) -> Iterator[Reference]:
    """Yield the lines listed after a reference's first, as in `cart.py:3,7,9`."""
    position = reference.end
    while reference.first is not None and (found := _NEXT_IN_LIST.match(line, position)):
        yield replace(_with_lines(found.start(), found.end(), "", found), in_list=True)
        position = found.end()


def _with_lines(start: int, end: int, path: str, lines: re.Match[str]) -> Reference:
    return Reference(start, end, path, int(lines["first"]), int(lines["last"] or lines["first"]))


def _without_punctuation(word: str) -> str:
    """Return a word without the sentence's punctuation around it."""
    # Brackets that belong to a name, as in app/[id]/page.tsx, come in pairs.
    word = word.rstrip(".!?)]}_")
    while word.startswith(("(", "[")) and _leaves_a_bracket_open(word):
        word = word[1:]
    return word


def _leaves_a_bracket_open(word: str) -> bool:
    opened = word.count("(") + word.count("[")
    closed = word.count(")") + word.count("]")
    return opened > closed


def _is_all_of(reference: Reference, quotation: Quotation, line: str) -> bool:
    """Return whether a quotation holds no letter besides this reference."""
    rest = line[quotation.start : reference.start] + line[reference.end : quotation.end]
    return not any(map(str.isalpha, rest))


def _holds(reference: Reference, quotation: Quotation) -> bool:
    return reference.start <= quotation.start and quotation.end <= reference.end


def _overlap(one: Reference, other: Reference) -> bool:
    return one.start < other.end and other.start < one.end
