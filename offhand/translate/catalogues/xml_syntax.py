"""What the XML catalogues share: elements with their places in the text, and messages that hold markup."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from xml.parsers import expat

from offhand.formats.tree import Node, leaf
from offhand.translate.catalogues.catalogue import Refused

_TAG = r"""</?([\w:.-]+)(?:"[^"]*"|'[^']*'|[^<>"'])*+>"""
_OPENING = re.compile(_TAG)
_PIECE = re.compile(rf"{_TAG}|<!\[CDATA\[([\s\S]*?)\]\]>|<!--[\s\S]*?-->")
_CHARACTER = re.compile(r"&(?:lt|gt|amp|quot|apos|#\w+);")
_OWN_ENTITY = re.compile(r"&(?!(?:lt|gt|amp|quot|apos);)[\w.-]+;")
Convert = Callable[[str], str]


@dataclass(slots=True)
class Element:
    tag: str
    attributes: dict[str, str]
    start: int
    inner_start: int
    inner_end: int = 0
    end: int = 0
    children: list["Element"] = field(default_factory=list)

    def child(self, tag: str) -> "Element | None":
        return next((child for child in self.children if child.tag == tag), None)

    def inner(self, text: str) -> str:
        return text[self.inner_start : self.inner_end]


def parse(text: str) -> Element:
    """Return the document's top element. Raises ValueError."""
    data = text.encode()
    parser = expat.ParserCreate("utf-8")
    open_elements = [Element("", {}, 0, 0)]
    seen = [0, 0]  # Bytes, and the characters that they make.

    def position() -> int:
        seen[1] += len(data[seen[0] : parser.CurrentByteIndex].decode())
        seen[0] = parser.CurrentByteIndex
        return seen[1]

    def start(tag: str, attributes: dict[str, str]) -> None:
        opening = _OPENING.match(text, position())
        if opening is None:
            raise ValueError(f"line {parser.CurrentLineNumber}: an entity holds elements")
        element = Element(tag, attributes, *opening.span())
        open_elements[-1].children.append(element)
        open_elements.append(element)

    def end(_: str) -> None:
        element = open_elements.pop()
        if text[element.inner_start - 2] == "/":
            element.inner_end = element.end = element.inner_start
        else:
            element.inner_end = position()
            element.end = text.index(">", element.inner_end) + 1

    parser.StartElementHandler = start
    parser.EndElementHandler = end
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        raise ValueError(str(error)) from None
    return open_elements[0].children[0]


def with_attribute(markup: str, name: str, value: str) -> str:
    """Return the markup with a new value for the first attribute of this name, if it has one."""
    attribute = f' {name}="{html.escape(value)}"'
    old = re.search(rf"""\s{name}\s*=\s*(["']).*?\1""", markup)
    return markup.replace(old[0], attribute, 1) if old else markup


def container(text: str, key: str, element: Element, children: list[Node]) -> Node:
    node = Node(key, element.start, element.end, "")
    return node.adopt(text, children, element.inner_start, element.inner_end)


def document(text: str, top: Element, children: list[Node]) -> Node:
    root = Node("", 0, len(text), "").adopt(text, children, top.inner_start, top.inner_end)
    if not children and top.inner_end < top.end:
        root.spacing = "\n    "
    return root


def opaque(text: str, key: str, element: Element) -> Node:
    """Return the node of an element that holds no message."""
    return Node(key, element.start, element.end, text[element.start : element.end])


def holder(text: str, key: str, element: Element, inner: Element, decoded: str) -> Node:
    """Return the node of an element whose message is the content of `inner`."""
    node = leaf(text, key, (element.start, element.end), (inner.inner_start, inner.inner_end), decoded)
    node.is_empty = inner.inner_end == inner.end  # <string/> cannot be filled, only replaced.
    if node.is_empty:
        node.text = None
    return node


def decoded(content: str, unescape: Convert = str) -> str:
    """Return an element's content as a message: tags as they are written, all else as the characters it stands for."""
    pieces = []
    at = 0
    for piece in _PIECE.finditer(content):
        pieces.append(unescape(_characters(content[at : piece.start()])))
        pieces.append(piece[0] if piece[1] else unescape(piece[2] or ""))
        at = piece.end()
    return "".join(pieces) + unescape(_characters(content[at:]))


def encoded(text: str, like: str, escape: Convert = str) -> str:
    """Return a message as an element's content. Raises Refused.

    Only the tags and entities that are real in `like`, the source's content, are real in the result.
    """
    if like.lstrip('" \n\t').startswith("<![CDATA["):
        return "<![CDATA[" + escape(text).replace("]]>", "]]]]><![CDATA[>") + "]]>"
    real = {piece[1] for piece in _PIECE.finditer(like)}
    pieces = []
    at = 0
    for tag in _OPENING.finditer(text):
        if tag[1] in real:
            pieces += [html.escape(escape(text[at : tag.start()]), quote=False), tag[0]]
            at = tag.end()
    content = "".join(pieces) + html.escape(escape(text[at:]), quote=False)
    try:
        expat.ParserCreate().Parse(f"<message>{content}</message>", True)
    except expat.ExpatError as error:
        raise Refused(f"its tags do not nest, or XML cannot hold it ({expat.ErrorString(error.code)})") from None
    for entity in _OWN_ENTITY.findall(like):
        content = content.replace(f"&amp;{entity[1:]}", entity)
    return content


def _characters(text: str) -> str:
    return _CHARACTER.sub(lambda reference: html.unescape(reference[0]), text)
