""".NET's resx."""

from offhand.formats.tree import Node
from offhand.translate.catalogues import xml_syntax
from offhand.translate.catalogues.catalogue import Message
from offhand.translate.catalogues.keyed import KeyedCatalogue
from offhand.translate.catalogues.xml_syntax import Element


class ResxCatalogue(KeyedCatalogue):
    def parse(self, text: str) -> Node:
        top = xml_syntax.parse(text)
        return xml_syntax.document(text, top, [_entry(text, element) for element in top.children])

    def fill(self, node: Node, text: str, source: Node) -> None:
        node.value = xml_syntax.encoded(text, like="")

    def escaped(self, message: Message, text: str) -> str:
        xml_syntax.encoded(text, like="")
        return text


def _entry(text: str, element: Element) -> Node:
    name = element.attributes.get("name", "")
    key = f"{name}\0{element.tag}"
    value = element.child("value")
    is_text = not element.attributes.keys() & {"type", "mimetype"} and not name.startswith(">>")
    if element.tag != "data" or value is None or not is_text:
        node = xml_syntax.opaque(text, key, element)
        node.source_only = element.tag in ("data", "metadata")  # Icons and sizes come from the neutral file.
        return node
    node = xml_syntax.holder(text, key, element, value, xml_syntax.decoded(value.inner(text)))
    comment = element.child("comment")
    node.note = xml_syntax.decoded(comment.inner(text)) if comment else ""
    return node
