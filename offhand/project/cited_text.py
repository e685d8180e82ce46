"""Word a checked answer: with its false parts marked, and for `research` with the source beside each citation."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence

from offhand.core.loose_json import parse_json
from offhand.core.wording import brief
from offhand.project.citations import MARK, AnswerPart, Citation, LineRange, check
from offhand.project.source_material import SourceMaterial

EXCERPT_LINES = 12
Replacement = tuple[int, int, str]  # The span of a line to replace, and its new text.


def checked_against(answer: str, files: Mapping[str, str], task: str) -> tuple[str, list[str]]:
    """Return an answer about these files with its citations repaired or marked, and every doubt about it."""
    if parse_json(answer) is not None:  # Its quotation marks are syntax, and a mark would break it.
        return answer, []
    evidence = SourceMaterial(files, lambda name: files[name].removesuffix("\n").split("\n"), [task], search_all=True)
    parts = check(answer, evidence, all_blocks=False)
    return _with_marks(parts), [fault.finding.text for part in parts for fault in part.faults]


def _with_marks(parts: Sequence[AnswerPart]) -> str:
    """Return the answer with its citations repaired or marked."""
    # The rest is not touched, since it may be code or data.
    lines = []
    for part in parts:
        edits = [_repair(citation) for citation in part.citations if _was_repaired(citation)]
        edits += [(fault.end, fault.end, f" {MARK}") for fault in part.faults if fault.is_citation]
        lines.append(_edited(part.text, edits))
    return "\n".join(lines)


def with_sources(parts: Sequence[AnswerPart], evidence: SourceMaterial, most_lines: int) -> list[str]:
    """Return the answer's lines, with each cited line beside its citation and each range below, while there is room."""
    parts = [part for part in parts if part.text.strip()]
    room = most_lines - sum(part.text.count("\n") + 1 for part in parts)
    shown: set[LineRange] = set()
    lines = []
    for part, following in zip(parts, [*parts[1:], AnswerPart("")], strict=False):
        lines += _worded(part, evidence).split("\n")
        is_quoted_already = following.is_block and not following.faults
        for place in (citation.place for citation in part.citations):
            if place.first == place.last or place in shown or is_quoted_already:
                continue
            excerpt = _excerpt(place, evidence)
            if len(excerpt) <= room:
                lines += excerpt
                room -= len(excerpt)
                shown.add(place)
    return lines


def _worded(part: AnswerPart, evidence: SourceMaterial) -> str:
    if part.is_block and part.faults:
        return f"{MARK} This is not in the files:\n{part.text}"
    edits = [_with_source_line(citation, part.text, evidence) for citation in part.citations]
    edits += [(fault.end, fault.end, f" {MARK}") for fault in part.faults]
    return _edited(part.text, edits).rstrip()


def _with_source_line(citation: Citation, line: str, evidence: SourceMaterial) -> Replacement:
    """Return the replacement that repairs a citation and, for a single line, quotes it."""
    start, end, text = _repair(citation)
    place = citation.place
    if place.first != place.last:
        return start, end, text
    quotation = citation.quotation
    if quotation and not re.search(r"[(\[*]", line[end : quotation.start]):
        end = quotation.end  # The real line takes the place of the model's copy.
    source = brief(evidence.file(place.name).lines[place.first - 1], 140)
    if not source:
        return start, end, f"{text} (a blank line)"
    ticks = "``" if "`" in source else "`"
    return start, end, f"{text} {ticks}{source}{ticks}"


def _repair(citation: Citation) -> Replacement:
    reference = citation.reference
    text = f", {citation.place}" if reference.in_list else str(citation.place)
    return reference.start, reference.end, text


def _was_repaired(citation: Citation) -> bool:
    reference = citation.reference
    return (reference.first, reference.last) != (citation.place.first, citation.place.last)


def _excerpt(place: LineRange, evidence: SourceMaterial) -> list[str]:
    last = min(place.last, place.first + EXCERPT_LINES - 1)
    source = evidence.file(place.name).lines[place.first - 1 : last]
    unindented = textwrap.dedent("\n".join(source)).split("\n")
    lines = [f"  {number}: {line[:160]}".rstrip() for number, line in enumerate(unindented, place.first) if line]
    if last < place.last:
        lines.append("  …")
    return lines


def _edited(text: str, edits: Iterable[Replacement]) -> str:
    for start, end, replacement in sorted(edits, reverse=True):
        text = text[:start] + replacement + text[end:]
    return text
