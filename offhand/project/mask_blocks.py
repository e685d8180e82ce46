"""Secrets whose label is not beside them: a Kubernetes Secret's data, and a column of a table."""

import re
from collections.abc import Iterator
from itertools import pairwise

from offhand.project.mask_rules import Span, span_of
from offhand.project.mask_values import bar_of, clears, is_reference

# These read patterns rather than YAML, CSV or SQL, since the text may be a diff or a part of a file.
_SECRET_KIND = re.compile(r"""kind["']?: ?["']?Secret\b""")
_DOCUMENT_END = re.compile(r"^[+-]?---\s*$", re.M)
_DATA_BLOCK = re.compile(
    r"""^[+-]?(\ *)(?:data|stringData):[ \t\r]*((?:\n(?:[+-]?\1\ .*|\r?$))+)
    | (?:"data"|stringData"?|\sdata):\ ?\{([^{}]*)""",
    re.M | re.X,
)
_DATA_VALUE = re.compile(
    r"""[\w"]:\ ?+(?![|>][-+]?\s)(?: "([^"\n]+)" | '([^'\n]+)' | (\S(?:.*\S)?) ) | ^[+-]?\ +([^\s:]+)$""", re.M | re.X
)
_CSV = re.compile(r"""([\w "-]{0,60}([,;\t])(?:[\w "-]{1,60}\2){0,200}[\w "-]{1,60})\r?\n(.+)""", re.S)
_MARKDOWN_TABLE = re.compile(r"^(\|.*)\n\|[-|: ]{4,}\r?\n((?:\|.*\n?)+)", re.M)
_INSERT = re.compile(r"""(?:INSERT INTO|insert into) \S{1,200} ?\(([^()]{1,4000})\)\s*(?i:values)\s*""")
_SQL_ROW = re.compile(r"""\(((?:'[^']{0,4000}+'|\([^()]{0,200}\)|[^()'])++)\)[,\s]*""")


def kubernetes_secrets(text: str) -> Iterator[Span]:
    if not _SECRET_KIND.search(text):
        return
    borders = [0, *(found.end() for found in _DOCUMENT_END.finditer(text)), len(text)]
    for start, end in pairwise(borders):
        if _SECRET_KIND.search(text, start, end):
            for block in _DATA_BLOCK.finditer(text, start, end):
                spans = map(span_of, _DATA_VALUE.finditer(text, *span_of(block)))
                yield from (span for span in spans if not is_reference(text[slice(*span)]))


def secret_columns(text: str) -> Iterator[Span]:
    if table := _CSV.match(text):
        yield from _under(text, table.span(1), _lines(text, table.span(3)), table[2])
    if "\n|" in text:
        for table in _MARKDOWN_TABLE.finditer(text):
            yield from _under(text, table.span(1), _lines(text, table.span(2)), "|")
    if "INSERT INTO" in text or "insert into" in text:
        for table in _INSERT.finditer(text):
            yield from _under(text, table.span(1), _sql_rows(text, table.end()), ",", quoted_only=True)


def _lines(text: str, span: Span) -> Iterator[Span]:
    return (line.span() for line in re.compile(r".+").finditer(text, *span))


def _sql_rows(text: str, start: int) -> Iterator[Span]:
    while row := _SQL_ROW.match(text, start):
        yield row.span(1)
        start = row.end()


def _under(text: str, heading: Span, rows: Iterator[Span], delimiter: str, quoted_only: bool = False) -> Iterator[Span]:
    """The cells under each heading that is a secret's label."""
    bars = [bar_of(text[start:end]) for start, end in _cells(text, heading, delimiter)]
    if not any(bars):
        return
    for row in rows:
        for bar, (start, end) in zip(bars, _cells(text, row, delimiter), strict=False):
            is_literal = text[start - 1] == "'" or not quoted_only
            if bar and is_literal and "\n" not in text[start:end] and clears(bar, text[start:end]):
                yield start, end


def _cells(text: str, row: Span, delimiter: str) -> Iterator[Span]:
    """Each cell, without its quotes and the spaces round it."""
    cell = re.compile(
        rf"""[ \r\n]*+(?:"((?:[^"]|"")*+)"|'((?:[^']|'')*+)'|`([^`]*+)`|((?:[^{delimiter}]*[^{delimiter}\s])?))"""
        rf"[^{delimiter}]*[{delimiter}]?"
    )
    return map(span_of, cell.finditer(text, *row))
