"""Check every file name, range and quotation in an answer. A near miss is repaired, and what is false is marked."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from offhand.core.errors import DelegateError
from offhand.core.fences import code_blocks, fences_in
from offhand.core.finding import Finding
from offhand.core.wording import brief
from offhand.project.evidence import SourceMaterial, is_name_of_a_thing
from offhand.project.references import Quotation, Reference, commits_in, find_in

MARK = "(unverified)"
NEARBY_LINES = 5
LONGEST_LINE = 20_000
MOST_NAMESAKES = 20
_BLOCK_QUOTE = re.compile(r"\s*> ?")
_MARGIN = re.compile(r"^\s*(> ?)?(\d+[:|] ?)?")  # Of a block quote, or a line number.
_OMISSION = re.compile(r"\W*(\.\.\.|…)(?![\w(\[])")  # But not `...rest`, which is code.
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


@dataclass(frozen=True)
class _Claim:
    reference: Reference
    own: Quotation | None  # The one right after it.
    beside: list[Quotation]  # All that are nearer to it than to any other reference.


def check(answer: str, evidence: SourceMaterial, all_blocks: bool = True) -> list[AnswerPart]:
    """Without `all_blocks`, a block is a quotation only after a line that names a file. Others are new work."""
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
    lines = answer.split("\n")
    block_at = {number: block for block in code_blocks(lines) for number in block}
    for number, line in enumerate(lines):
        block = block_at.get(number)
        if block is None:
            yield AnswerPart(line, is_block=bool(_BLOCK_QUOTE.match(line)))
        elif number == block.start:
            yield AnswerPart("\n".join(lines[block.start : block.stop]), is_block=True)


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
        if len(part.text) > LONGEST_LINE:
            part.faults.append(Fault(len(part.text), Finding("a line is too long to be checked to its end")))
        references, quotations = self._find(part)
        for reference in references:
            beside = [quote for quote in quotations if _nearest(quote, references) is reference]
            own = next((quote for quote in beside if _follows(quote, reference, part.text)), None)
            claim = _Claim(reference, own, beside)
            try:
                self._check_reference(part, claim)
            except DelegateError as error:
                is_citation = reference.first is not None
                part.faults.append(Fault(reference.end, Finding(f"{reference}: {error}"), is_citation))
                if own and is_citation:
                    quotations.remove(own)  # One mark is enough.
        for quotation in filter(_is_a_claim, quotations):
            self._require(part, _quoted_words(quotation), quotation.end)
        for commit in commits_in(part.text[:LONGEST_LINE]):
            if not any(quote.start <= commit.start() < quote.end for quote in quotations):
                self._require(part, commit[0][:7], commit.end())

    def check_block(self, part: AnswerPart) -> None:
        for line in part.text.split("\n"):
            if fences_in([line]) or _OMISSION.match(line) or self._is_a_caption(line):
                continue
            text = _MARGIN.sub("", line, count=1)
            if re.search(r"\w", text) and not part.faults:
                self._require(part, text.strip(), len(part.text))

    def _find(self, part: AnswerPart) -> tuple[list[Reference], list[Quotation]]:
        return find_in(part.text[:LONGEST_LINE], self.evidence.known_start)

    def _is_a_caption(self, line: str) -> bool:
        """As in `# src/cart.py:4`, at the top of a block."""
        caption = re.fullmatch(r"\s*(?:#|//|--) *([^\s:]+)[:\d-]*\s*", line)
        return bool(caption and self.evidence.files_meant_by(caption[1]))

    def _require(self, part: AnswerPart, text: str, end: int) -> None:
        if self.evidence.holds(text, self.named_files) or self.evidence.has_folder(text):
            part.confirmed = True
        else:
            part.faults.append(Fault(end, Finding(f"`{brief(text, 60)}` is not in the files")))

    def _check_reference(self, part: AnswerPart, claim: _Claim) -> None:
        """A file that is not here is no invention if the evidence names it: an output of the code, or in a log."""
        reference = claim.reference
        if not reference.path:
            self._check_lines_alone(part, claim)
            return
        part.names_a_file = True
        names = self._files_meant_by(claim)
        self.recent_files = list(dict.fromkeys(names[:1] + self.recent_files))
        if reference.first is None:
            if not names and not self.evidence.holds(reference.path, self.named_files):
                raise DelegateError("there is no such file")
        elif len(names) > 1:
            raise DelegateError(f"{len(names)} files have that name; give its folder")
        elif names:
            part.citations.append(self._located(names[0], claim))
        elif not self.evidence.gives_place(reference.path, reference.first):
            raise DelegateError("there is no such file")
        part.confirmed = True

    def _files_meant_by(self, claim: _Claim) -> list[str]:
        """Several only where nothing in the answer or the evidence tells them apart."""
        path = claim.reference.path
        names = self.evidence.files_meant_by(path)
        if not names and claim.own:  # Only a quotation can show that a namesake in another folder was meant.
            return self._holding([claim.own], self.evidence.namesakes(path))
        if len(names) <= 1:
            return names
        names = [name for name in names if name in self.named_exactly] or names
        met_in_searches = [name for name in names if self.evidence.holds(f"{name}:")]
        return self._holding(claim.beside, names) or met_in_searches or names

    def _holding(self, quotations: list[Quotation], names: list[str]) -> list[str]:
        texts = [quotation.text for quotation in quotations]
        return [name for name in names[:MOST_NAMESAKES] if any(map(self.evidence.file(name).holds, texts))]

    def _check_lines_alone(self, part: AnswerPart, claim: _Claim) -> None:
        """They belong to a file that their own line names, or else to one of those that the lines above do."""
        candidates = self.recent_files[:1] if part.names_a_file else self.recent_files
        quoted = self._holding(claim.beside, candidates)
        errors = []
        for name in quoted or candidates:
            try:
                citation = self._located(name, claim)
            except DelegateError as error:
                errors.append(error)
                continue
            if quoted or len(candidates) == 1:  # A guess at the file is not shown as a fact.
                part.citations.append(citation)
            return
        if errors:
            raise errors[0]

    def _located(self, name: str, claim: _Claim) -> Citation:
        """A citation stands if its quotation is on its lines, or if it has none of its own and the lines exist.

        It is moved to a quotation that is nearby or in just one place. Otherwise it is false.
        """
        file = self.evidence.file(name)
        own = claim.own
        first = claim.reference.first or 0
        last = max(claim.reference.last or 0, first)
        cited = range(1, len(file.lines) + 1)[max(first - 1, 0) : last]  # Without the lines that do not exist.
        quotations = [own] if own else claim.beside
        quoted_lines = {number for quote in quotations for number in file.places(_quoted_words(quote))}
        if own and not quoted_lines:
            raise DelegateError(f"`{brief(own.text, 60)}` is not in that file")
        if not quoted_lines.isdisjoint(cited):
            return Citation(claim.reference, LineRange(name, cited[0], cited[-1]), own)
        nearest = min(quoted_lines, key=lambda number: abs(number - first), default=0)
        is_near = own and abs(nearest - first) <= NEARBY_LINES
        # A bare name may be that of the function around the line, so it does not claim to stand on it.
        claims_the_line = own and not is_name_of_a_thing(own.text)
        is_the_only_match = len(quoted_lines) == 1 and (claims_the_line or not cited)
        if is_near or is_the_only_match:
            return Citation(claim.reference, LineRange(name, nearest, nearest), own)
        if not cited:
            raise DelegateError(f"the file has {len(file.lines)} lines")
        if claims_the_line:
            raise DelegateError("the quote is not on that line")
        return Citation(claim.reference, LineRange(name, cited[0], cited[-1]), None)


def _nearest(quotation: Quotation, references: list[Reference]) -> Reference:
    """A quotation more often follows its citation than leads up to it."""

    def distance(reference: Reference) -> int:
        if reference.end <= quotation.start:
            return quotation.start - reference.end
        return reference.start - quotation.end + len(" at ")

    return min(references, key=distance)


def _follows(quotation: Quotation, reference: Reference, line: str) -> bool:
    """With no word between them, and within one sentence."""
    between = line[reference.end : quotation.start]
    return quotation.start >= reference.end and not re.search(r"[\w.;,)]", between)


def _is_a_claim(quotation: Quotation) -> bool:
    if not re.search(r"\w", quotation.text):
        return False
    looks_like_code = re.search(r"[_=(){};]", quotation.text)
    return bool(quotation.is_code or looks_like_code or len(quotation.text.split()) >= _SHORTEST_QUOTATION_WORDS)


def _quoted_words(quotation: Quotation) -> str:
    """Writers put their own full stop inside quotation marks."""
    return quotation.text if quotation.is_code else quotation.text.rstrip(".,;")
