"""JSON catalogues (flat, nested, i18next, ICU, with comments), and Flutter's ARB."""

import json
import re
from functools import cached_property

from ast_grep_py import SgNode, SgRoot

from offhand import formats
from offhand.core.loose_json import parse_json
from offhand.formats import placeholders
from offhand.formats.catalogues.catalogue import Message, texts_of
from offhand.formats.catalogues.keyed import KeyedCatalogue, language_key
from offhand.formats.catalogues.tree import Node, Syntax

_QUOTED_ARGUMENT = re.compile(r"(?<!')'(?=[{}<#])")
_STRING = r'("(?:[^"\\\n]|\\.)*+")'
_COMMENT = re.compile(rf"{_STRING}|\n?[ \t]*(?://.*|/\*[\s\S]*?\*/)")
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[]}}])")
_TEXT_FIELDS = ("message", "defaultMessage")  # Chrome extensions and FormatJS keep notes beside the text.


class JsonSyntax(Syntax):
    def read(self, text: str) -> Node:
        tops = [node for node in SgRoot(text, "json").root().named_children() if node.kind() != "comment"]
        if len(tops) != 1 or tops[0].kind() not in ("object", "array"):
            raise _not_json(text)
        root = self._node(text, "", 0, tops[0])
        root.foot += text[root.end :]
        return root

    def fill(self, node: Node, text: str, source: Node) -> None:
        node.value = json.dumps(text, ensure_ascii=False)

    def _node(self, text: str, key: str, start: int, value: SgNode) -> Node:
        span = value.range()
        value_start = span.start.index
        end = span.end.index
        kind = value.kind()
        if kind not in ("object", "array"):
            raw = text[value_start:end]
            decoded = _string(raw) if kind == "string" else None
            return Node(key, start, end, text[start:value_start], raw, text=decoded, is_empty=raw == "null")
        children: list[Node] = []
        for member in value.children():
            member_kind = member.kind()
            if member_kind == "pair":
                name, *_, inner = member.children()
                children.append(self._node(text, _string(name.text()), member.range().start.index, inner))
            elif member_kind == "ERROR" and member.text() != "," or not member.text():
                raise _not_json(text)
            elif member.is_named() and member_kind not in ("comment", "ERROR"):
                children.append(self._node(text, str(len(children)), member.range().start.index, member))
        node = Node(key, start, end, "", separator=",", is_list=kind == "array")
        return node.adopt(text, children, value_start + 1, end - 1)


class JsonCatalogue(KeyedCatalogue):
    syntax = JsonSyntax()

    def read_source(self, text: str) -> Node:
        """Parts of it are copied, and whatever reads the target may take only strict JSON."""
        if parse_json(text) is None:
            for lenience in (_COMMENT, _TRAILING_COMMA):
                text = lenience.sub(lambda found: found[1] or "", text)
        return self.syntax.read(text)

    def body(self, root: Node) -> Node:
        body = language_key(root, self.pair) or root
        for node in body.children:
            _set_notes_apart(node)
        return body

    def finish(self, root: Node) -> None:
        top = language_key(root, self.pair)
        if top and self.pair.language.code and not top.key.startswith(self.pair.language.base):
            top.head = top.head.replace(top.key, self.pair.language.code, 1)

    def escaped(self, message: Message, text: str) -> str:
        """ICU takes `'{` as the start of a quotation. A curly apostrophe is right in every other framework."""
        if any(map(_QUOTED_ARGUMENT.search, texts_of(message.source))):
            return text
        return _QUOTED_ARGUMENT.sub(self.apostrophe, text)

    @cached_property
    def apostrophe(self) -> str:
        return "''" if any("''" in text or placeholders.is_icu(text) for text in self.sources()) else "’"


class ArbCatalogue(JsonCatalogue):
    @staticmethod
    def stated_languages(text: str) -> list[str]:
        return re.findall(r'"@@locale"\s*:\s*"([\w-]+)"', text)

    def body(self, root: Node) -> Node:
        notes = {node.key[1:]: node for node in root.children if node.key.startswith("@")}
        for node in root.children:
            fields = notes[node.key].children if node.key in notes else []
            node.note = node.note or next((field.text or "" for field in fields if field.key == "description"), "")
        for note in notes.values():
            _make_plain(note)
        return root

    def finish(self, root: Node) -> None:
        for node in root.children:
            is_right = node.value.strip('"').startswith(self.pair.language.base) and self.target
            if node.key == "@@locale" and self.pair.language.code and not is_right:
                node.value = json.dumps(self.pair.language.code.replace("-", "_"))

    @cached_property
    def apostrophe(self) -> str:
        """Flutter reads `''` as one only with `use-escaping`, which is off unless the project sets it."""
        return "''" if any("''" in text for text in self.sources()) else "’"


def _string(literal: str) -> str:
    return json.loads(literal, strict=False) if "\\" in literal else literal[1:-1]


def _not_json(text: str) -> ValueError:
    return ValueError(formats.of(".json").error(text) or "it is not a JSON object with keys in double quotes")


def _set_notes_apart(node: Node) -> None:
    if node.key in ("$schema", "@metadata"):
        _make_plain(node)
    fields = {field.key: field for field in node.children}
    text_field = next((fields[name] for name in _TEXT_FIELDS if name in fields), None)
    if text_field and fields.keys() <= {text_field.key, "description", "placeholders"}:
        text_field.note = text_field.note or (fields["description"].text or "" if "description" in fields else "")
        for field in node.children:
            if field is not text_field:
                _make_plain(field)


def _make_plain(node: Node) -> None:
    """It is copied into a new file as it is, and never translated."""
    for leaf in node.leaves():
        leaf.text = None
