"""Comments and hints that a change must not lose: licences, pragmas, and whatever it was not asked to touch."""

import re
from collections import Counter
from collections.abc import Sequence

from offhand.core.finding import Finding, Weight
from offhand.core.wording import brief, some
from offhand.formats.format import Comment, Retyped
from offhand.formats.likeness import words

_LICENCE = re.compile(r"copyright|©|\blicen[sc]ed?\b|\bSPDX-|all rights reserved|@preserve", re.I)
_PRAGMA = re.compile(
    r"""\A\#!/.* | \A//(go:|line\ |export\ |\ ?\+build\ |/\ ?<reference).* | \A//\ Code\ generated\ .* | \A\#:schema.*
    | (?:\A|\#|//)[\s/*<!{-]*(?: (?:en)?coding[:=]\s*[\w-]+ | (?:type|pyright|ty):\s*ignore\S* | noqa(?::[\ A-Z\d,]+)?
        | (?:pylint|mypy|pyright|ruff|flake8|fmt|isort|pragma|rubocop|swiftlint|swiftformat|yaml-language-server|tslint
            |frozen_string_literal|typed|phpcs|lint|ignore|ignore_for_file|swift-tools-version|renovate|checkov|tfsec)
            :\s*\S+
        | (?:eslint|stylelint|oxlint|ktlint)-(?:dis|en)able.* | (?:prettier|biome|deno-lint|deno-fmt)-ignore.*
        | (?:shellcheck|yamllint)\ (?:disable|enable|source|shell)\S* | (?:istanbul|c8|v8)\ ignore.*
        | clang-format\ o\w+ | nolint\S* | NOLINT\S* | no(?:sec|inspection)\b | webpack[A-Z]\w+:.*
        | @(?:ts-[a-z-]+|flow\b|jsx\w*|(?:vi|je)\w*-environment|vite-ignore|generated|formatter:\w+|dart\s*=)
        | [@\#]__(?:PURE|NO_SIDE_EFFECTS)__ | \#\ sourceMappingURL=\S+ )
    | @(?:[A-Z]\w*\\[\w\\]+|Route\(|dataProvider\ |(?:phpstan|psalm)-(?:ignore|suppress)).*""",
    re.X,
)
_NEXT_LINE = re.compile(r"disable-next-line|@ts-(ignore|expect-error)|NOLINTNEXTLINE|disable:next")
_NEXT_CODE = re.compile(r"\S[^\n]*")
Span = tuple[int, int]


def binds_the_next_line(comment: str) -> bool:
    return bool(_NEXT_LINE.search(comment))


def with_subjects(text: str, spans: Sequence[Span]) -> list[Comment]:
    """The comments at these places, each with the code that it stands beside or above."""
    pieces = []
    at = 0
    for start, end in spans:
        pieces += [text[at:start], re.sub(r"[^\n]", " ", text[start:end])]
        at = end
    code = "".join(pieces) + text[at:]
    found = []
    below = None
    for start, end in spans:
        line_start = code.rfind("\n", max(start - 300, 0), start) + 1
        beside = code[max(line_start, start - 300) : start].strip()
        if below is None or below.start() < start:
            below = _NEXT_CODE.search(code, end)
        subject = beside or (below[0][:300] if below else "")
        first_words = " ".join(words(subject)[:3])
        found.append(Comment(text[start:end].strip(), first_words, bool(beside)))
    return found


def lost_meaning(old: Sequence[Comment], new: Sequence[Comment]) -> list[Finding]:
    """A licence or a pragma that went or moved is a fault. A new pragma may hide something."""
    kept_words = " ".join(words(" ".join(comment.text for comment in new)))
    for comment in old:
        notices = [line for line in comment.text.split("\n") if _LICENCE.search(line)]
        for line in notices:
            if " ".join(words(line)) not in kept_words:
                return [Finding(f"the licence notice must stay: `{brief(line, 80)}`")]
    before = _pragmas(old)
    after = _pragmas(new)
    for pragma in before - after:
        return [Finding(f"tools read the comment `{brief(pragma.text, 80)}`, so it must stay in its place")]
    gained = [brief(pragma.text, 40) for pragma in after - before]
    return [Finding(f"new comments that tools obey: {some(gained, 3)}", Weight.DOUBT)] if gained else []


def dropped(old: Sequence[Comment], new: Sequence[Comment]) -> list[str]:
    """Comments that were neither kept, nor reworded in their place, nor moved."""
    old_texts = {comment.text for comment in old}
    new_texts = {comment.text for comment in new}
    fresh = [comment for comment in new if comment.text not in old_texts]
    subjects = {comment.subject for comment in fresh}
    fresh_words = {word for comment in fresh for word in words(comment.text)}
    gone = []
    for comment in old:
        if comment.text in new_texts or comment.subject in subjects:
            continue
        own_words = set(words(comment.text))
        if len(own_words & fresh_words) < 0.7 * len(own_words):
            gone.append(brief(comment.text, 50))
    return gone


def changed_hints(old: Sequence[str], new: Sequence[str]) -> list[Finding]:
    gone = [brief(hint, 40) for hint in Counter(old) - Counter(new)]
    if not gone:
        return []
    if len(new) < len(old):
        return [Finding(f"existing types were dropped: {some(gone, 3)}")]
    return [Retyped(f"existing types were changed: {some(gone, 3)}", Weight.DOUBT)]


def _pragmas(comments: Sequence[Comment]) -> Counter[Comment]:
    """One that acts on a line is known by that line's first word, which a hint does not change."""
    found: Counter[Comment] = Counter()
    for comment in comments:
        is_local = comment.beside_code or binds_the_next_line(comment.text) or comment.text.startswith("//go:")
        place = comment.subject.partition(" ")[0] if is_local else ""
        found.update(Comment(" ".join(pragma[0].split()), place) for pragma in _PRAGMA.finditer(comment.text))
    return found
