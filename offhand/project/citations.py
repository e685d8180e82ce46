"""Check every file name, range and quotation in an answer. A near miss is repaired, and what is false is marked."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from offhand.core.errors import DelegateError
from offhand.core.fences import code_blocks, fences_in
from offhand.core.finding import Finding
from offhand.core.wording import brief
from offhand.project.references import Quotation, Reference, commits_in, find_in
from offhand.project.source_material import SourceMaterial, is_name_of_a_thing

MARK = "(unverified)"
NEARBY_LINES = 5
LONGEST_LINE = 20_000
MOST_NAMESAKES = 20
_MARGIN = re.compile(r"^\s*(> ?)?(\d+[:|] ?)?")  # Of a block quote, or a line number.
_OMISSION = re.compile(r"\W*(\.\.\.|…)(?![\w(\[])")  # But not `...rest`, which is code.
_SIGNS_OF_CODE = set("_=(){};")
_SHORTEST_QUOTATION_WORDS = 3  # Fewer words in quotation marks are mostly a term, or irony.


@dataclass(frozen=True)
class LineRange:
    name: str
    first: int
    last: int

    def __str__(self) -> str:
        if self.first == self.last:
            return f"{self.name}:{self.first}"
        return f"{self.name}:{self.first}-{self.last}"


@dataclass(frozen=True)
class Citation:
    """A reference that proved true, perhaps after a repair."""

    reference: Reference
    place: LineRange
    quotation: Quotation | None  # The one right after it, which claims to be that very line.


@dataclass(frozen=True)
class Fault:
    end: int  # Where in its line a mark belongs.
    finding: Finding
    is_citation: bool = False


@dataclass
class AnswerPart:
    """A line of prose, or a quoted block with its fences."""

    text: str
    is_block: bool = False
    citations: list[Citation] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    names_a_file: bool = False
    confirmed: bool = False  # Whether anything in it was checked and found true.


def check(answer: str, evidence: SourceMaterial, all_blocks: bool = True) -> list[AnswerPart]:
    """Split an answer into parts, each with its true citations and its faults.

    Without `all_blocks`, a block is a quotation only after a line that names a file. Others are new work.
    """
    checker = _Checker(evidence)
    parts = list(_parts(answer))
    mentioned = [part for part in parts if not part.is_block]
    checker.note_files_named_in(mentioned)
    introduction = AnswerPart("")
    for part in parts:
        if not part.is_block:
            checker.check_line(part)
        elif all_blocks or introduction.names_a_file:
            checker.check_block(part)
        if part.text.strip():
            introduction = part
    return parts


def _parts(answer: str) -> Iterator[AnswerPart]:
    """Split an answer into its code blocks and its other lines."""
    lines = answer.split("\n")
    done = 0
    for block in code_blocks(lines):
        yield from map(_line_part, lines[done : block.start])
        yield AnswerPart("\n".join(lines[block.start : block.stop]), is_block=True)
        done = block.stop
    yield from map(_line_part, lines[done:])


def _line_part(line: str) -> AnswerPart:
    return AnswerPart(line, is_block=line.lstrip().startswith(">"))


class _Checker:
    def __init__(self, evidence: SourceMaterial) -> None:
        self.evidence = evidence
        self.named_files: list[str] = []  # Anywhere in the answer. A quotation may come from any of them.
        self.named_exactly: set[str] = set()  # Those that no other file could be taken for.
        self.recent_files = list(evidence.names) if len(evidence.names) == 1 else []  # Named so far, latest first.

    def note_files_named_in(self, parts: list[AnswerPart]) -> None:
        for part in parts:
            references, _ = self._find(part)
            for reference in references:
                names = self.evidence.files_meant_by(reference.path)
                self.named_files += names[:MOST_NAMESAKES]
                if len(names) == 1:
                    self.named_exactly.update(names)

    def check_line(self, part: AnswerPart) -> None:
        """Note the citations and the faults of a line of prose."""
        if len(part.text) > LONGEST_LINE:
            part.faults.append(Fault(len(part.text), Finding("a line is too long to be checked to its end")))
        references, quotations = self._find(part)
        for reference in references:
            own = next((quote for quote in quotations if _follows(quote, reference, part.text)), None)
            try:
                self._check_reference(part, reference, own)
            except DelegateError as error:
                is_citation = reference.first is not None
                part.faults.append(Fault(reference.end, Finding(f"{reference}: {error}"), is_citation))
                if own and is_citation:
                    quotations.remove(own)  # One mark is enough.
        for quotation in filter(_is_a_claim, quotations):
            self._check_quoted(part, _quoted_words(quotation), quotation.end)
        for commit in commits_in(part.text[:LONGEST_LINE]):
            if not any(quote.start <= commit.start() < quote.end for quote in quotations):
                self._check_quoted(part, commit[0][:7], commit.end())

    def check_block(self, part: AnswerPart) -> None:
        """Note a fault for the first line of a quoted block that is not in the files."""
        for line in part.text.split("\n"):
            if fences_in([line]) or _OMISSION.match(line) or self._is_a_caption(line):
                continue
            text = _MARGIN.sub("", line, count=1)
            if _has_a_word(text) and not part.faults:
                self._check_quoted(part, text.strip(), len(part.text))

    def _find(self, part: AnswerPart) -> tuple[list[Reference], list[Quotation]]:
        return find_in(part.text[:LONGEST_LINE], self.evidence.known_start)

    def _is_a_caption(self, line: str) -> bool:
        """Return whether a block's line only names its file, as `# src/cart.py:4` does."""
        caption = re.fullmatch(r"\s*(?:#|//|--) *([^\s:]+)[:\d-]*\s*", line)
        return bool(caption and self.evidence.files_meant_by(caption[1]))

    def _check_quoted(self, part: AnswerPart, text: str, end: int) -> None:
        """Note whether a quoted text is in the evidence. A mark would go at `end`."""
        if self.evidence.holds(text, self.named_files) or self.evidence.has_folder(text):
            part.confirmed = True
        else:
            part.faults.append(Fault(end, Finding(f"`{brief(text, 60)}` is not in the files that were read")))

    def _check_reference(self, part: AnswerPart, reference: Reference, quotation: Quotation | None) -> None:
        """Note a reference as true, or raise. `quotation` is the one right after it."""
        if not reference.path:
            self._check_lines_alone(part, reference, quotation)
            return
        part.names_a_file = True
        names = self.evidence.files_meant_by(reference.path)
        names = self._narrowed([name for name in names if name in self.named_exactly] or names, quotation)
        self.recent_files = list(dict.fromkeys(names[:1] + self.recent_files))
        # A file that is not here is no invention if the evidence names it: an output of the code, or in a log.
        if reference.first is None:
            if not names and not self.evidence.holds(reference.path, self.named_files):
                raise DelegateError("there is no such file")
        elif len(names) > 1:
            raise DelegateError(f"{len(names)} files have that name; give its folder")
        elif names:
            part.citations.append(self._located(names[0], reference, quotation))
        elif not self.evidence.gives_place(reference.path, reference.first):
            raise DelegateError("there is no such file")
        part.confirmed = True

    def _narrowed(self, names: list[str], quotation: Quotation | None) -> list[str]:
        """Return those of several files that hold the quotation, or all of them if none does."""
        if len(names) < 2 or not quotation:
            return names
        return [name for name in names[:MOST_NAMESAKES] if self.evidence.file(name).holds(quotation.text)] or names

    def _check_lines_alone(self, part: AnswerPart, reference: Reference, quotation: Quotation | None) -> None:
        """Raise unless bare line numbers fit the file that their own line names, or else one named further up."""
        candidates = self._narrowed(self.recent_files[:1] if part.names_a_file else self.recent_files, quotation)
        errors = []
        for name in candidates:
            try:
                citation = self._located(name, reference, quotation)
            except DelegateError as error:
                errors.append(error)
                continue
            if len(candidates) == 1:  # A guess at the file is not shown as a fact.
                part.citations.append(citation)
            return
        if errors:
            raise errors[0]

    def _located(self, name: str, reference: Reference, quotation: Quotation | None) -> Citation:
        """Return the citation, moved to its quotation if that is nearby or in just one place. Raise if it is false."""
        file = self.evidence.file(name)
        first = reference.first or 0
        last = max(reference.last or 0, first)
        cited = range(1, len(file.lines) + 1)[max(first - 1, 0) : last]  # Without the lines that do not exist.
        if quotation:
            quoted_lines = set(file.places(_quoted_words(quotation)))
            if not quoted_lines:
                raise DelegateError(f"`{brief(quotation.text, 60)}` is not in that file")
            if not quoted_lines.isdisjoint(cited):
                return Citation(reference, LineRange(name, cited[0], cited[-1]), quotation)
            nearest = min(quoted_lines, key=lambda number: abs(number - first))
            # A bare name may be that of the function around the line, so it does not claim to stand on it.
            must_move = not cited or not is_name_of_a_thing(quotation.text)
            if abs(nearest - first) <= NEARBY_LINES or (must_move and len(quoted_lines) == 1):
                return Citation(reference, LineRange(name, nearest, nearest), quotation)
            if cited and must_move:
                raise DelegateError("the quote is not on that line")
        if not cited:
            raise DelegateError(f"the file has {len(file.lines)} lines")
        return Citation(reference, LineRange(name, cited[0], cited[-1]), None)


def _follows(quotation: Quotation, reference: Reference, line: str) -> bool:
    """Return whether a quotation comes right after a reference, with no word or full stop between them."""
    between = line[reference.end : quotation.start]
    return quotation.start >= reference.end and not re.search(r"[\w.;,)]", between)


def _is_a_claim(quotation: Quotation) -> bool:
    """Return whether a quotation claims to be from the files, and is not just a term."""
    if not _has_a_word(quotation.text):
        return False
    looks_like_code = not _SIGNS_OF_CODE.isdisjoint(quotation.text)
    return quotation.is_code or looks_like_code or len(quotation.text.split()) >= _SHORTEST_QUOTATION_WORDS


def _has_a_word(text: str) -> bool:
    return any(map(str.isalnum, text))


def _quoted_words(quotation: Quotation) -> str:
    """Return a quotation's text without the punctuation that writers put inside quotation marks."""
    return quotation.text if quotation.is_code else quotation.text.rstrip(".,;")
