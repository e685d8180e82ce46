"""JSON catalogues (flat, nested, i18next, ICU, with comments), and Flutter's ARB."""

import json
import re
from functools import cached_property

from offhand.core.loose_json import dig, parse_json
from offhand.formats import json_tree
from offhand.formats.tree import Node
from offhand.translate import placeholders
from offhand.translate.catalogues.catalogue import Message
from offhand.translate.catalogues.keyed import KeyedCatalogue, language_key

_QUOTED_ARGUMENT = re.compile(r"(?<!')'(?=[{}<#])")
_NOTES = ("description", "placeholders")  # Chrome extensions and FormatJS keep these beside the text.


class JsonCatalogue(KeyedCatalogue):
    def parse(self, text: str) -> Node:
        return json_tree.parse(text)

    def parse_source(self, text: str) -> Node:
        # Parts of it are copied, and whatever reads the target may take only strict JSON.
        strict = json_tree.blanked(text)
        if strict != text:
            strict = "".join(f"{line.rstrip()}\n" for line in strict.split("\n") if line.strip())
        return self.parse(strict)

    def fill(self, node: Node, text: str, source: Node) -> None:
        node.value = json.dumps(text, ensure_ascii=False)

    def body(self, root: Node) -> Node:
        body = language_key(root, self.pair) or root
        for node in body.children:
            _set_notes_apart(node)
        return body

    def finish(self, root: Node) -> None:
        top = language_key(root, self.pair)
        if top and not top.key.startswith(self.pair.language.base):
            top.head = top.head.replace(top.key, self.pair.language.code, 1)

    def escaped(self, message: Message, text: str) -> str:
        # ICU takes `'{` as the start of a quotation. A curly apostrophe is right in every other framework.
        if _QUOTED_ARGUMENT.search(message.general_source):
            return text
        return _QUOTED_ARGUMENT.sub("''" if self.doubles_apostrophes else "’", text)

    @cached_property
    def doubles_apostrophes(self) -> bool:
        return "''" in self.pair.source or placeholders.is_icu(self.pair.source)


class ArbCatalogue(JsonCatalogue):
    @staticmethod
    def stated_languages(text: str) -> list[str]:
        return [str(dig(parse_json(text), "@@locale"))]

    def body(self, root: Node) -> Node:
        notes = {node.key[1:]: node for node in root.children if node.key.startswith("@")}
        for node in root.children:
            if node.key in notes:
                node.note = node.note or _description(notes[node.key])
        for note in notes.values():
            _keep_as_it_is(note)
        return root

    def finish(self, root: Node) -> None:
        stated = root.child("@@locale")
        language = self.pair.language
        if stated and language.code and not (self.target and stated.value.startswith(f'"{language.base}')):
            stated.value = json.dumps(language.code.replace("-", "_"))

    @cached_property
    def doubles_apostrophes(self) -> bool:
        # Flutter reads `''` as one only with `use-escaping`, which is off unless the project sets it.
        return "''" in self.pair.source


def _description(holder: Node) -> str:
    field = holder.child("description")
    return (field and field.text) or ""


def _set_notes_apart(node: Node) -> None:
    """Keep what describes a message, or the file, from being translated."""
    if node.key in ("$schema", "@metadata"):
        _keep_as_it_is(node)
    texts = [field for field in node.children if field.key not in _NOTES]
    if len(texts) == 1 and texts[0].key in ("message", "defaultMessage"):
        texts[0].note = texts[0].note or _description(node)
        for field in node.children:
            if field.key in _NOTES:
                _keep_as_it_is(field)


def _keep_as_it_is(node: Node) -> None:
    for leaf in node.leaves():
        leaf.text = None
