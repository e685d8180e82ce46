"""Split a long file at its natural seams into pieces that each parse alone, and put the answers back in place."""

import itertools
import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from offhand.formats.parsers import parse, syntax_error

Span = tuple[int, int]
_JSON_GAP = re.compile(r"[\s,:]*")


@dataclass(frozen=True)
class Piece:
    """The text from `start` to `end`. What lies between pieces is kept as it is and never sent."""

    start: int
    end: int
    opening: str = ""  # Shown with the piece so that it parses: a bracket, or a PO file's header.
    closing: str = ""

    def of(self, text: str) -> str:
        return self.opening + text[self.start : self.end] + self.closing


def split(kind: str, text: str, size: int) -> list[Piece]:
    if syntax_error(kind, text):
        kind = ""
    if kind == "json" and text.lstrip()[0] in "{[":
        return list(_json_pieces(text, len(text) - len(text.lstrip()), size))
    if kind == "yaml" and len(documents := parse(kind, text)) == 1:
        return list(_yaml_pieces(text, documents[0], (0, len(text)), size))
    lines = [0, *(found.end() for found in re.finditer("\n", text))]
    if kind == "markdown" and "\r" not in text:
        cuts = [lines[block.map[0]] for block in parse(kind, text) if block.level == 0 and block.map]
    elif kind == "python" and "\r" not in text:
        cuts = [lines[a.end_lineno] for a, b in itertools.pairwise(parse(kind, text).body) if b.lineno > a.end_lineno]
    else:
        cuts = [found.end() for found in re.finditer(r"\n\n(?=\S)", text)] or (lines if kind != "po" else [])
    spans = [_trimmed(text, span) for span in _packed(itertools.pairwise([0, *cuts, len(text)]), size)]
    header = text[: _po_header_end(text)] if kind == "po" else ""
    return [Piece(start, end, header if start >= len(header) else "") for start, end in spans if start < end]


def join(kind: str, text: str, pieces: Sequence[Piece], answers: Sequence[str]) -> str:
    parts, at = [], 0
    for piece, answer in zip(pieces, answers, strict=True):
        if piece.closing:
            answer = answer.strip()[1:-1].strip()
        elif piece.opening:
            answer = answer[_po_header_end(answer) :]
        elif kind == "yaml" and _indent(answer) != (indent := _indent(piece.of(text))):
            answer = textwrap.indent(textwrap.dedent(answer), indent)
        parts += [text[at : piece.start], answer.strip("\n")]
        at = piece.end
    return "".join(parts) + text[at:]


def _packed(spans: Iterable[Span], size: int) -> list[Span]:
    packed: list[Span] = []
    for start, end in spans:
        if packed and end - packed[-1][0] <= size:
            start = packed.pop()[0]
        packed.append((start, end))
    return packed


def _trimmed(text: str, span: Span) -> Span:
    body = text[span[0] : span[1]]
    return span[1] - len(body.lstrip("\n")), span[0] + len(body.rstrip("\n"))


def _indent(text: str) -> str:
    found = re.search(r"(?m)^( *)[^\s#]", text)
    return found[1] if found else ""


def _po_header_end(text: str) -> int:
    found = re.search(r'(?m)^msgid ""\nmsgstr .*\n(?:".*\n)*\n*', text)
    return found.end() if found and not re.search("(?m)^msg", text[: found.start()]) else 0


def _json_pieces(text: str, bracket: int, size: int) -> Iterator[Piece]:
    def skip(at: int) -> int:
        return at + len(gap[0]) if (gap := _JSON_GAP.match(text, at)) else at

    decode, values, members = json.JSONDecoder().raw_decode, {}, []
    at = skip(bracket + 1)
    opening = text[bracket:at]
    while text[at] not in "]}":
        value = skip(decode(text, at)[1]) if text[bracket] == "{" else at
        end = decode(text, value)[1]
        values[at] = value
        members.append((at, end))
        at = skip(end)
    for start, end in _packed(members, size):
        if end - start > size and text[values[start]] in "{[":
            yield from _json_pieces(text, values[start], size)
        else:
            yield Piece(start, end, opening, "\n" + text[at])


def _yaml_pieces(text: str, node: Any, span: Span, size: int) -> Iterator[Piece]:
    block = node.id != "scalar" and not node.flow_style
    members = [it if node.id == "mapping" else (it, None) for it in node.value] if block else []
    values = {text.rfind("\n", 0, key.start_mark.index) + 1: value for key, value in members}
    # An item that starts below its dash, or an alias to an earlier node, is no place to cut.
    cuts = [
        at
        for at, value in values.items()
        if span[0] <= at < span[1] and (value or text[at : at + 80].lstrip()[:1] == "-")
    ]
    for start, end in _packed(itertools.pairwise([span[0], *sorted(cuts), span[1]]), size):
        inner = values.get(start)
        below = text.rfind("\n", 0, inner.start_mark.index) + 1 if inner else 0
        if end - start > size and inner and inner.id != "scalar" and start < below < end:
            yield from _yaml_pieces(text, inner, (below, end), size)
        elif re.search(r"(?m)^ *(?!---|%)[^\s#]", text[start:end]):
            yield Piece(*_trimmed(text, (start, end)))


def parts_of(text: str, size: int) -> list[str]:
    """Plain slices for reading, cut at a line end wherever there is one."""
    parts, at = [], 0
    while at < len(text):
        end = text.rfind("\n", at + size // 2, at + size) + 1 if at + size < len(text) else 0
        parts.append(text[at : end or at + size])
        at += len(parts[-1])
    return parts
