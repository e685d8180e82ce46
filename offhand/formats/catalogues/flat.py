"""Catalogues that are a plain list of keys: Java's .properties and Apple's .strings."""

import re
from functools import cached_property

import javaproperties

from offhand.formats.catalogues import backslashes
from offhand.formats.catalogues.catalogue import Message
from offhand.formats.catalogues.keyed import KeyedCatalogue
from offhand.formats.catalogues.tree import Node, leaf

_PROPERTY_KEY = re.compile(r"(?:[^\\=:\s]|\\.)*[ \t]*[=:]?[ \t]*", re.S)
_LONE_APOSTROPHE = re.compile(r"(?<!')'(?!')")
_BLANK = r"(?:\s|//.*|/\*[\s\S]*?\*/)*+"
_WORD = r'"(?:[^"\\]|\\[\s\S])*+"|[\w.$:/-]+'
_ENTRY_OR_END = re.compile(rf"({_BLANK})(?:\Z|({_WORD})(?:{_BLANK}={_BLANK}(?!;)|(?={_BLANK};))({_WORD}|){_BLANK};)")


class PropertiesCatalogue(KeyedCatalogue):
    def parse(self, text: str) -> Node:
        children = []
        at = 0
        for element in javaproperties.parse(text):
            if isinstance(element, javaproperties.KeyValue):
                line = element.source.rstrip("\r\n")
                start = at + len(line) - len(line.lstrip())
                end = at + len(line)
                value_start = start + len(_PROPERTY_KEY.findall(line.lstrip())[0])
                children.append(leaf(text, element.key, (start, end), (value_start, end), element.value))
            at += len(element.source)
        return _flat_root(text, children)

    def fill(self, node: Node, text: str, source: Node) -> None:
        node.value = javaproperties.join_key_value("", text, separator="", ensure_ascii=self._stays_ascii)
        for mark in ":=#!".replace(text[0], ""):  # The library escapes these, which people do not.
            node.value = node.value.replace(f"\\{mark}", mark)
        if node.head[-1:] not in "=: \t":
            node.head += "="

    def escaped(self, message: Message, text: str) -> str:
        # MessageFormat, which fills {0}, swallows an apostrophe that is not doubled.
        source = message.general_source
        if "''" in source or (re.search(r"\{\d+[,}]", source) and "'" not in source):
            return _LONE_APOSTROPHE.sub("''", text)
        return text

    @cached_property
    def _stays_ascii(self) -> bool:
        # A file with only \u escapes may be read as Latin-1.
        model = self.pair.target or self.pair.source
        return model.isascii() and "\\u" in model


class AppleStringsCatalogue(KeyedCatalogue):
    def parse(self, text: str) -> Node:
        return parse_strings(text)

    def fill(self, node: Node, text: str, source: Node) -> None:
        if not node.value:
            node.head += " = "
        node.value = f'"{backslashes.escaped(text)}"'


def parse_strings(text: str) -> Node:
    """Return a .strings file as a tree. Raises ValueError."""
    # The libraries for this format do not say where in the file a value stands.
    children = []
    at = 0
    while (entry := _ENTRY_OR_END.match(text, at)) and entry[2]:
        at = entry.end()
        value = entry[3] or entry[2]  # `"key";` is short for `"key" = "key";`.
        node = leaf(text, backslashes.read(entry[2]), (entry.start(2), at), entry.span(3), backslashes.read(value))
        comment = entry[1].rpartition("/*")[2].rpartition("*/")[0]
        node.note = comment.replace("No comment provided by engineer.", "").strip()
        children.append(node)
    if entry is None:
        line = text.count("\n", 0, at) + 1
        raise ValueError(f'the entry at or after line {line} is not `"key" = "value";`')
    return _flat_root(text, children)


def _flat_root(text: str, children: list[Node]) -> Node:
    inner_start = 0 if children else len(text.rstrip())
    return Node("", 0, len(text), "", spacing="\n").adopt(text, children, inner_start, len(text))
