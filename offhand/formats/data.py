"""Formats that hold values: each is a parser, and the walk over what it yields."""

import csv
import io
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from offhand.core.finding import Finding
from offhand.formats.comments import is_ordinary
from offhand.formats.format import Comment, Format, Nature, Part, Unit, first_difference


class Data(Format):
    nature = Nature.DATA
    record_name = "value"
    comment_pattern = ""  # Matches strings too, so that a mark inside one is passed over. Group 1 is a comment.

    def parse(self, text: str) -> Any:
        """Return the text as dictionaries, lists and plain values."""
        raise NotImplementedError

    def error(self, text: str) -> str | None:
        value = _parsed(self, text)
        return (str(value) or type(value).__name__) if isinstance(value, Exception) else None

    def reads(self, text: str) -> bool:
        return self.error(text) is None

    def parts(self, text: str) -> list[Part]:
        if self.error(text):
            return super().parts(text)
        return list(_keys(_parsed(self, text), ""))

    def records(self, text: str) -> list[list[str]]:
        """Return the values that belong together, spelled alike in every format."""
        values = [] if self.error(text) else map(_spelled, _leaves(_parsed(self, text)))
        return [[value] for value in values if value]

    def keys(self, text: str) -> list[str]:
        return [_spelled(part.name.rpartition(".")[2]) for part in self.parts(text) if part.unit is Unit.KEY]

    def comments(self, text: str) -> list[Comment]:
        matches = re.finditer(self.comment_pattern, text) if self.comment_pattern else []
        return [Comment(*match.span(1), is_ordinary(match[1])) for match in matches if match[1]]

    def behaviour(self, old: str, new: str) -> list[Finding]:
        if self.error(old) or self.error(new):
            return super().behaviour(old, new)
        before = [f"{part.name} = {part.text};" for part in self.parts(old)]
        after = [f"{part.name} = {part.text};" for part in self.parts(new)]
        return first_difference(before, after)


class Toml(Data):
    comment_pattern = r'''"""[\s\S]*?"""|\'\'\'[\s\S]*?\'\'\'|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|(#.*)'''

    def parse(self, text: str) -> Any:
        import tomllib

        return tomllib.loads(text)


class Xml(Data):
    comment_pattern = r"<!\[CDATA\[[\s\S]*?\]\]>|(<!--[\s\S]*?-->)"

    def parse(self, text: str) -> Any:
        from xml.etree import ElementTree

        return _element_values([ElementTree.fromstring(text)])


class Po(Data):
    comment_pattern = r"(?m)^(#.*)"

    def parse(self, text: str) -> Any:
        from offhand.formats.gettext_po import parse

        catalogue = parse(text)
        entries = {entry.msgid_with_context: entry.msgstr_plural or entry.msgstr for entry in catalogue}
        return {"the header": catalogue.metadata} | entries


class Properties(Data):
    comment_pattern = r"(?m)^[ \t]*([#!].*)"

    def parse(self, text: str) -> Any:
        import javaproperties

        return javaproperties.loads(text)


class AppleStrings(Data):
    comment_pattern = r'"(?:[^"\\]|\\.)*"|(//.*|/\*[\s\S]*?\*/)'

    def parse(self, text: str) -> Any:
        from offhand.formats.apple_strings import parse_strings

        return {node.key: node.text for node in parse_strings(text).children}


class Table(Data):
    record_name = "row"

    def parse(self, text: str) -> Any:
        # Spreadsheets save with any of these.
        delimiter = max(",;\t|", key=text[:2000].count)
        rows = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True)
        return [row for row in rows if any(row)]

    def syntax(self, old: str | None, new: str) -> list[Finding]:
        if self.error(new):
            return super().syntax(old, new)
        widths = self._widths(new)
        was_ragged = old and len(self._widths(old)) != 1
        if len(widths) > 1 and not was_ragged:
            return [Finding(f"not a valid table: its rows have {min(widths)} to {max(widths)} columns")]
        return []

    def _widths(self, text: str) -> set[int]:
        return set() if self.error(text) else set(map(len, _parsed(self, text)))

    def parts(self, text: str) -> list[Part]:
        if self.error(text):
            return Format.parts(self, text)
        rows = [", ".join(row) for row in _parsed(self, text)]
        return [Part(Unit.ROW, row, row) for row in rows]

    def records(self, text: str) -> list[list[str]]:
        rows = [] if self.error(text) else _parsed(self, text)[1:]
        return [list(filter(None, map(_spelled, row))) for row in rows]


@lru_cache(maxsize=4)
def _parsed(data_format: Data, text: str) -> Any:
    try:
        return data_format.parse(text)
    except Exception as error:  # The parsers' errors have no common base.
        return error


def _spelled(value: Any) -> str:
    text = "" if value is None else str(value).strip()
    if re.fullmatch(r"-?\d+\.\d*0", text):
        return text.rstrip("0").rstrip(".")
    return text.lower() if text in ("True", "False") else text


def _members(value: Any) -> list[tuple[str, Any]]:
    """Return the keys and values inside a value. An item of a list has no key, since its index may shift."""
    if isinstance(value, dict):
        return [(str(key), inner) for key, inner in value.items()]
    return [("", inner) for inner in value] if isinstance(value, list) else []


def _keys(holder: Any, path: str) -> Iterator[Part]:
    for key, value in _members(holder):
        name = f"{path}.{key}".lstrip(".") if key else f"{path}[]"
        members = _members(value)
        if members:
            inner_keys = " ".join(inner for inner, _ in members[:20])
            yield Part(Unit.KEY, name, f"{key} with {inner_keys}")
            yield from _keys(value, name)
        else:
            yield Part(Unit.KEY, name, f"{key}: {value!r}")


def _leaves(value: Any) -> Iterator[Any]:
    if not isinstance(value, dict | list):
        yield value
    for _, inner in _members(value):
        yield from _leaves(inner)


def _element_values(elements: Any) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for element in elements:
        name = element.get("name") or element.get("id") or element.tag.rpartition("}")[2]
        content: dict[str, Any] = dict(element.attrib) | _element_values(element)
        texts = [element.text or "", *(child.tail or "" for child in element)]
        if any(map(str.strip, texts)):
            content["text"] = " ".join(" ".join(texts).split())
        found.setdefault(name, []).append(content)
    return found
