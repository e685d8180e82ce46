"""Catalogues that are a plain list of keys: Java's .properties and Apple's .strings."""

import re
from functools import cached_property

import javaproperties

from offhand.formats import backslashes
from offhand.formats.apple_strings import parse_strings
from offhand.formats.tree import Node, flat_root, leaf
from offhand.translate.catalogues.catalogue import Message
from offhand.translate.catalogues.keyed import KeyedCatalogue

_PROPERTY_KEY = re.compile(r"(?:[^\\=:\s]|\\.)*[ \t]*[=:]?[ \t]*", re.S)
_LONE_APOSTROPHE = re.compile(r"(?<!')'(?!')")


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
        return flat_root(text, children)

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
