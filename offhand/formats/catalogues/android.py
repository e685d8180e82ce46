"""Android's strings.xml."""

import re

from offhand.formats.catalogues import xml_syntax
from offhand.formats.catalogues.catalogue import Message
from offhand.formats.catalogues.keyed import KeyedCatalogue
from offhand.formats.catalogues.tree import Node, Syntax
from offhand.formats.catalogues.xml_syntax import Element

_ESCAPE = re.compile(r'\\u([0-9a-fA-F]{4})|\\([\s\S])|"')
_HARMLESS = re.compile(r'\\.|"(?:[^"\\]|\\.)*"|<[^>]*>')
_CONTROLS = {"n": "\n", "t": "\t"}
_REFERENCE = re.compile(r"\s*[@?][\w:]+/")


class AndroidSyntax(Syntax):
    def read(self, text: str) -> Node:
        top = xml_syntax.parse(text)
        return xml_syntax.document(text, top, [_resource(text, element) for element in top.children])

    def fill(self, node: Node, text: str, source: Node) -> None:
        content = xml_syntax.encoded(text, source.value, _escaped)
        node.value = re.sub(r"^ | $|(?<= ) ", r"\\u0020", re.sub(r"^[@?]", r"\\\g<0>", content))


class AndroidCatalogue(KeyedCatalogue):
    syntax = AndroidSyntax()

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
        """A new message may use a prefix, such as xliff:, that only the source declares."""
        for declaration, prefix in re.findall(r'(\sxmlns:(\w+)="[^"]*")', self.source.head):
            if f"xmlns:{prefix}=" not in root.head and re.search(rf"[<\s]{prefix}:\w", root.printed()):
                root.head = root.head.replace("<resources", f"<resources{declaration}", 1)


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
    if _REFERENCE.match(content):
        return xml_syntax.opaque(text, key, element)
    if not content.startswith('"'):
        content = re.sub(r"[ \t\n]+", " ", content)
    return xml_syntax.holder(text, key, element, element, xml_syntax.decoded(content, _unescaped))


def _unescaped(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 16)) if escape[1] else _CONTROLS.get(escape[2], escape[2] or "")

    return _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _escaped(text: str) -> str:
    return re.sub(r"""[\\'"]""", r"\\\g<0>", text).replace("\n", "\\n").replace("\t", "\\t")
