"""Catalogues that are a plain list of keys: Java's .properties and Apple's .strings."""

import re

import javaproperties

from offhand.formats.catalogues.catalogue import Message, Pair, texts_of
from offhand.formats.catalogues.keyed import KeyedCatalogue
from offhand.formats.catalogues.tree import Node, Syntax, leaf

_PROPERTY_KEY = re.compile(r"(?:[^\\=:\s]|\\.)*[ \t]*[=:]?[ \t]*", re.S)
_LONE_APOSTROPHE = re.compile(r"(?<!')'(?!')")
_NUMBERED_ARGUMENT = re.compile(r"\{\d+[,}]")
_BLANK = r"(?:\s|//.*|/\*[\s\S]*?\*/)*+"
_APPLE_WORD = r'"(?:[^"\\]|\\[\s\S])*+"|[\w.$:/-]+'
_APPLE_ENTRY = re.compile(
    rf"({_BLANK})({_APPLE_WORD})(?:{_BLANK}={_BLANK}(?!;)|(?={_BLANK};))({_APPLE_WORD}|){_BLANK};"
)
_APPLE_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


class PropertiesSyntax(Syntax):
    def __init__(self, ascii_only: bool) -> None:
        self.ascii_only = ascii_only

    def read(self, text: str) -> Node:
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
        line = javaproperties.join_key_value("", text, separator="", ensure_ascii=self.ascii_only)
        node.value = re.sub(r"\\([:=#!])|(\\.)", r"\1\2", line) if text[0] not in ":=" else line
        if node.head[-1:] not in "=: \t":
            node.head += "="


class PropertiesCatalogue(KeyedCatalogue):
    def __init__(self, pair: Pair) -> None:
        """A file with only \\u escapes may be read as Latin-1, so it stays ASCII."""
        model = pair.target or pair.source
        self.syntax = PropertiesSyntax(ascii_only=model.isascii() and "\\u" in model)
        super().__init__(pair)

    def escaped(self, message: Message, text: str) -> str:
        """MessageFormat, which fills {0}, swallows an apostrophe that is not doubled."""
        source = " ".join(texts_of(message.source))
        if "''" in source or (_NUMBERED_ARGUMENT.search(source) and not _LONE_APOSTROPHE.search(source)):
            return _LONE_APOSTROPHE.sub("''", text)
        return text


class AppleStringsSyntax(Syntax):
    """Read here, since the libraries for it do not say where in the file a value stands."""

    def read(self, text: str) -> Node:
        children = []
        at = 0
        while entry := _APPLE_ENTRY.match(text, at):
            at = entry.end()
            key = _apple_text(entry[2])
            value = _apple_text(entry[3] or entry[2])  # `"key";` is short for `"key" = "key";`.
            node = leaf(text, key, (entry.start(2), at), entry.span(3), value)
            notes = re.findall(r"/\*(.*?)\*/\s*\Z", entry[1])
            node.note = "".join(notes).replace("No comment provided by engineer.", "").strip()
            children.append(node)
        at += len(re.compile(_BLANK).findall(text, at)[0])
        if at < len(text):
            raise ValueError(f'line {text.count(chr(10), 0, at) + 1} is not `"key" = "value";`')
        return _flat_root(text, children)

    def fill(self, node: Node, text: str, source: Node) -> None:
        escaped = text.replace("\\", "\\\\").replace('"', '\\"')
        for letter, character in _APPLE_ESCAPES.items():
            escaped = escaped.replace(character, f"\\{letter}")
        if not node.value:
            node.head += " = "
        node.value = f'"{escaped}"'


class AppleStringsCatalogue(KeyedCatalogue):
    syntax = AppleStringsSyntax()


def _flat_root(text: str, children: list[Node]) -> Node:
    inner_start = 0 if children else len(text.rstrip())
    return Node("", 0, len(text), "", spacing="\n").adopt(text, children, inner_start, len(text))


def _apple_text(word: str) -> str:
    def unescaped(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 16)) if escape[1] else _APPLE_ESCAPES.get(escape[2], escape[2])

    if not word.startswith('"'):
        return word
    text = re.sub(r"\\(?:[uU]([0-9a-fA-F]{4})|([\s\S]))", unescaped, word[1:-1])
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
