"""Compare the comments of two versions of a file: which must stay, and whether the only change is new ones."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from offhand.core.credit import line_changes
from offhand.core.finding import Finding, doubt
from offhand.core.wording import brief, some
from offhand.formats.format import Comment, Format
from offhand.formats.likeness import words

_OPENINGS = ("#!/", "#! /", "<?", "@charset")  # Each counts only as a file's first bytes.
_PUNCTUATION = "/*#-=:[{|"  # What the first word of an ordinary comment is made of.
_LICENCE = re.compile(r"copyright|©|\blicen[sc]ed?\b|\bSPDX-|all rights reserved|@preserve", re.I)
_PRAGMA = re.compile(
    r"""\A//(go:|line\ |export\ |\ ?\+build\ |/\ ?<reference).* | \A//\ Code\ generated\ .* | \A\#:schema.*
    | (?:\A|\#|//)[\s/*<!{-]*(?: (?P<encoding>(?:en)?coding[:=]\s*[\w-]+) | (?:type|pyright|ty):\s*ignore\S*
        | noqa(?::[\ A-Z\d,]+)?
        | (?:pylint|mypy|pyright|ruff|flake8|fmt|isort|pragma|rubocop|swiftlint|swiftformat|yaml-language-server|tslint
            |frozen_string_literal|typed|phpcs|lint|ignore|ignore_for_file|swift-tools-version|renovate|checkov|tfsec)
            :\s*\S+
        | (?:eslint|stylelint|oxlint|ktlint)-(?:dis|en)able.* | (?:prettier|biome|deno-lint|deno-fmt)-ignore.*
        | (?:shellcheck|yamllint)\ (?:disable|enable|source|shell)\S* | (?:istanbul|c8|v8)\ ignore.*
        | clang-format\ o\w+ | nolint\S* | NOLINT\S* | no(?:sec|inspection)\b | webpack[A-Z]\w+:.*
        | @(?:ts-[a-z-]+|flow\b|jsx\w*|(?:vi|je)\w*-environment|vite-ignore|generated|formatter:\w+|dart\s*=)
        | [@\#]__(?:PURE|NO_SIDE_EFFECTS)__ | \#\ sourceMappingURL=\S+ )
    | (?P<annotation>\B@(?:[A-Z]|dataProvider\ |(?:phpstan|psalm)-(?:ignore|suppress)).*)""",
    re.X,
)
_ONLY_IN = {"encoding": ("python", "ruby"), "annotation": ("php",)}  # Elsewhere these pragmas are prose.
_FOR_THE_NEXT_LINE = ("disable-next-line", "@ts-ignore", "@ts-expect-error", "NOLINTNEXTLINE", "disable:next")


class _Placed(NamedTuple):
    """A comment with its place. In two versions with the same code, an equal one stands as it stood."""

    text: str
    code_above: int  # Lines.
    beside: str = ""  # The code on its own line.
    below: str = ""  # The code on the very next line, which a tool may take it to be about.
    header_line: int = 0  # Its line, if no code comes before it. Tools look for a header by its line.


class Commented:
    """A text, taken apart into its lines of code and its comments."""

    def __init__(self, file_format: Format, text: str) -> None:
        self.text = text
        self._language = file_format.name
        found = file_format.comments(text)
        self._lines = lines_without(text, [(comment.start, comment.end) for comment in found])
        self._code_numbers = [number for number, line in enumerate(self._lines) if line]
        self.code = list(filter(None, self._lines))
        self.comments: list[_Placed] = []
        self.unusual: set[_Placed] = set()
        line = 0
        counted = 0
        for comment in found:
            line += text.count("\n", counted, comment.start)
            counted = comment.start
            self.comments.append(self._placed(comment, line))
            if not comment.is_usual:
                self.unusual.add(self.comments[-1])

    def pragmas(self) -> Counter[tuple[str, str]]:
        """Count the comments that tools obey, each with the first word of the line that it acts on."""
        found: Counter[tuple[str, str]] = Counter()
        for comment in self.comments:
            is_for_the_next = any(mark in comment.text for mark in _FOR_THE_NEXT_LINE)
            subject = words(comment.below if is_for_the_next else comment.beside)[:1]  # A hint leaves this word alone.
            for pragma in _PRAGMA.finditer(comment.text):
                if not pragma.lastgroup or self._language in _ONLY_IN[pragma.lastgroup]:
                    found[brief(pragma[0]), "".join(subject)] += 1
        return found

    def _placed(self, comment: Comment, line: int) -> _Placed:
        text = self.text[comment.start : comment.end]
        code_above = bisect_left(self._code_numbers, line)
        if comment.is_docstring or self._lines[line]:
            return _Placed(text, code_above, beside=self._lines[line][:300])
        next_line = line + text.count("\n") + 1
        below = self._lines[next_line][:300] if next_line < len(self._lines) else ""
        if code_above or any(mark in text for mark in _FOR_THE_NEXT_LINE):
            return _Placed(text, code_above, below=below)
        return _Placed(text, code_above, header_line=line + 1)


def lines_without(text: str, spans: Iterable[tuple[int, int]]) -> list[str]:
    """Return a text's lines, as many as it had, less these spans and the space at each line's end."""
    kept = []
    at = 0
    for start, end in spans:
        kept += [text[at:start], "\n" * text.count("\n", start, end)]
        at = end
    kept.append(text[at:])
    return [line.rstrip() for line in "".join(kept).split("\n")]


def is_ordinary(comment: str) -> bool:
    """Whether a space follows a comment's mark. Comments for tools, such as `//go:embed`, mostly have none."""
    mark = comment.split(maxsplit=1)[0]
    # Lua's documentation is `---@param`.
    return mark.startswith("---") or mark == "<!--" or not mark.strip(_PUNCTUATION)


def faults(old: Commented, new: Commented) -> list[Finding]:
    """Return a fault for a first line, a licence or a pragma that is gone or has moved."""
    first_line = old.text.partition("\n")[0]
    if first_line.startswith(_OPENINGS) and not new.text.startswith(first_line.split()[0]):
        return [Finding(f"`{brief(first_line, 40)}` must stay at the very top")]
    kept_words = " ".join(word for comment in new.comments for word in words(comment.text))
    for line in (line for comment in old.comments for line in comment.text.split("\n")):
        if _LICENCE.search(line) and " ".join(words(line)) not in kept_words:
            return [Finding(f"the licence notice must stay: `{brief(line, 80)}`")]
    lost = old.pragmas() - new.pragmas()
    return [Finding(f"tools read the comment `{brief(text, 80)}`, so it must stay in its place") for text, _ in lost]


def gone(old: Commented, new: Commented) -> list[Finding]:
    """Return a doubt about the comments whose text is no longer there."""
    kept = {comment.text for comment in new.comments}
    return _about("comments were changed or removed", [each.text for each in old.comments if each.text not in kept])


def doubts(old: Commented, new: Commented) -> list[Finding]:
    """Return the doubts about a change. There are none if it only adds ordinary comments in their usual places."""
    _, removed_lines = line_changes(old.text, new.text)
    before = Counter(old.comments)
    after = Counter(new.comments)
    if old.code != new.code or "" in removed_lines or before == after:
        return [*gone(old, new), doubt("hints or layout changed, and nothing ran it")]
    displaced = [comment.text for comment in before - after]
    unusual = [comment.text for comment in after - before if comment in new.unusual]
    unusual += [text for text, _ in new.pragmas() - old.pragmas()]
    findings = _about("comments were changed, moved or removed", displaced)
    return findings + _about("a tool may act on new comments", unusual)


def _about(statement: str, comments: list[str]) -> list[Finding]:
    quoted = [f"`{brief(comment, 50)}`" for comment in dict.fromkeys(comments)]
    return [doubt(f"{statement}: {some(quoted, 2)}")] if quoted else []
