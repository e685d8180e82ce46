"""Secrets whose label is not beside them: a Kubernetes Secret's data, a record's value, a column of a table."""

import re
from collections.abc import Iterator
from itertools import pairwise

from offhand.secrets.mask_files import is_named
from offhand.secrets.mask_rules import LABELS, RECORDS, Bar, Span, compiled, span_of
from offhand.secrets.mask_values import bar_of, clears, is_reference, lowered

RECORD_CHARS = 500
HEADING_WORDS = 4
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
_ROW = re.compile(r"""(?:(?<![^,;\t\n])"[^"]{0,4000}+"|.)++""")  # A quoted cell may go on in the next line.
_UNLIKE_A_HEADING = re.compile(r"[=<>{}@:]|\w\(|[.!]\s*$")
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


def value_fields(text: str, label: Span) -> Iterator[Span]:
    """Yield the fields, such as `value`, that hold the value of a record which this label names."""
    border = compiled(RECORDS["border"])
    if compiled(RECORDS["named"]).search(text, max(label[0] - 120, 0), label[0]):
        earliest = max(label[0] - RECORD_CHARS, 0)
        start = max([earliest, *(found.end() for found in border.finditer(text, earliest, label[1]))])
    elif opening := compiled(RECORDS["opened"]).match(text, label[1]):
        start = opening.end()
    else:
        return
    latest = label[1] + RECORD_CHARS
    end = border.search(text, max(start, label[1]), latest)
    for field in compiled(RECORDS["field"]).finditer(text, start, end.end() if end else latest):
        yield field.span()


def table_columns(text: str, name: str) -> Iterator[Span]:
    """Yield the cells under a secret's label, in a CSV, a Markdown table or a database's output."""
    is_all_table = is_named("table", name)
    read_up_to = 0
    for hint in compiled(LABELS["hints"]).finditer(lowered(text)):
        if hint.start() < read_up_to:
            continue
        start = text.rfind("\n", 0, hint.start()) + 1
        read_up_to = text.find("\n", start) + 1 or len(text)
        heading = text[start:read_up_to].rstrip()
        delimiter = max(",;\t|", key=heading.count)
        is_prose = start and not is_all_table and ", " in heading and delimiter == ","
        if is_prose or not _starts_a_table(text, start, heading, delimiter):
            continue
        bars = _bars(text, (start, start + len(heading)), delimiter)
        for row in _ROW.finditer(text, read_up_to) if any(bars) else ():
            if start and not is_all_table and delimiter not in row[0] and row[0].strip("+-\r"):
                break
            read_up_to = row.end()
            yield from _secret_cells(text, row.span(), delimiter, bars)


def _starts_a_table(text: str, start: int, line: str, delimiter: str) -> bool:
    """Whether a line is a row of headings, and not prose, code or one more row like that above it."""
    borders = f"{delimiter} \r\n"
    width = line.strip(borders).count(delimiter)
    if not width or (delimiter != "|" and _UNLIKE_A_HEADING.search(line)):
        return False
    if not start:
        return True
    above = text[text.rfind("\n", 0, start - 1) + 1 : start]
    return above.strip(borders).count(delimiter) != width and not re.search(r"\d\d", line)


def inserted_columns(text: str) -> Iterator[Span]:
    """Yield the strings that an SQL statement puts into a secret's column."""
    if "INSERT INTO" in text or "insert into" in text:
        for table in _INSERT.finditer(text):
            bars = _bars(text, table.span(1), ",")
            for row in _sql_rows(text, table.end()) if any(bars) else ():
                yield from (cell for cell in _secret_cells(text, row, ",", bars) if text[cell[0] - 1] == "'")


def _sql_rows(text: str, start: int) -> Iterator[Span]:
    while row := _SQL_ROW.match(text, start):
        yield row.span(1)
        start = row.end()


def _bars(text: str, heading: Span, delimiter: str) -> list[Bar | None]:
    labels = [text[start:end] for start, end in _cells(text, heading, delimiter)]
    return [bar_of(label) if label.count(" ") < HEADING_WORDS else None for label in labels]


def _secret_cells(text: str, row: Span, delimiter: str, bars: list[Bar | None]) -> Iterator[Span]:
    for bar, (start, end) in zip(bars, _cells(text, row, delimiter), strict=False):
        if bar and "\n" not in text[start:end] and clears(bar, text[start:end]):
            yield start, end


def _cells(text: str, row: Span, delimiter: str) -> Iterator[Span]:
    """Each cell, without its quotes and the spaces round it."""
    cell = re.compile(
        rf"""[ \r\n]*+(?:"((?:[^"]|"")*+)"|'((?:[^']|'')*+)'|`([^`]*+)`|((?:[^{delimiter}]*[^{delimiter}\s])?))"""
        rf"[^{delimiter}]*[{delimiter}]?"
    )
    return map(span_of, cell.finditer(text, *row))
