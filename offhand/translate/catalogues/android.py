"""Android's strings.xml."""

import re

from offhand.formats import backslashes
from offhand.formats.tree import Node
from offhand.translate.catalogues import xml_syntax
from offhand.translate.catalogues.catalogue import Message
from offhand.translate.catalogues.keyed import KeyedCatalogue
from offhand.translate.catalogues.xml_syntax import Element

_HARMLESS = re.compile(r'\\.|"(?:[^"\\]|\\.)*"|<[^>]*>')  # An escape, a quotation or a tag.


class AndroidCatalogue(KeyedCatalogue):
    def parse(self, text: str) -> Node:
        top = xml_syntax.parse(text)
        return xml_syntax.document(text, top, [_resource(text, element) for element in top.children])

    def fill(self, node: Node, text: str, source: Node) -> None:
        content = xml_syntax.encoded(text, source.value, _escaped)
        if content.startswith(("@", "?")):  # It would be a reference.
            content = "\\" + content
        node.value = re.sub(r"^ | $|(?<= ) ", r"\\u0020", content)  # Android drops these spaces.

    @staticmethod
    def holds_messages(text: str) -> bool:
        return "<resources" in text

    def escaped(self, message: Message, text: str) -> str:
        xml_syntax.encoded(text, self.source_leaf(message).value)
        return text

    def faults(self) -> list[str]:
        strings = [leaf for leaf in self.target.leaves() if leaf.text] if self.target else []
        names = [leaf.key.partition("\0")[0] for leaf in strings if "'" in _HARMLESS.sub("", leaf.value)]
        return [f"{name}: an apostrophe must be escaped" for name in names]

    def finish(self, root: Node) -> None:
        # A new message may use a prefix, such as xliff:, that only the source declares.
        for name, address in xml_syntax.parse(self.pair.source).attributes.items():
            prefix = name.removeprefix("xmlns:")
            if prefix != name and f"{name}=" not in root.head and f"{prefix}:" in root.printed():
                root.head = root.head.replace("<resources", f'<resources {name}="{address}"', 1)


def _resource(text: str, element: Element) -> Node:
    attributes = element.attributes
    kind = "string" if (element.tag, attributes.get("type")) == ("item", "string") else element.tag
    key = f"{attributes.get('name')}\0{attributes.get('product', '')}\0{kind}"
    if attributes.get("translatable") == "false" or kind not in ("string", "plurals", "string-array"):
        node = xml_syntax.opaque(text, key, element)
        node.source_only = True
    elif kind == "string":
        node = _string(text, key, element)
    else:
        items = [
            _string(text, item.attributes.get("quantity", str(at)), item) for at, item in enumerate(element.children)
        ]
        node = xml_syntax.container(text, key, element, items)
        node.is_list = element.tag == "string-array"
    return node


def _string(text: str, key: str, element: Element) -> Node:
    content = element.inner(text).strip(" \t\n")
    if content.startswith(("@", "?")) and "/" in content:  # A reference to another resource.
        return xml_syntax.opaque(text, key, element)
    if not content.startswith('"'):
        content = re.sub(r"[ \t\n]+", " ", content)
    return xml_syntax.holder(text, key, element, element, xml_syntax.decoded(content, backslashes.read))


def _escaped(text: str) -> str:
    return backslashes.escaped(text).replace("'", "\\'")
