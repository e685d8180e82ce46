"""YAML catalogues, as Rails, Symfony and Hugo keep them."""

from typing import Any

from offhand.formats.tree import Node
from offhand.formats.yaml_tree import parse, scalar
from offhand.translate.catalogues.keyed import KeyedCatalogue, language_key


class YamlCatalogue(KeyedCatalogue):
    def parse(self, text: str) -> Node:
        return parse(text)

    def fill(self, node: Node, text: str, source: Node) -> None:
        node.value = scalar(text, like='"' if node.in_brackets else node.value)
        if node.head and not node.head[-1].isspace():
            node.head += " "

    def body(self, root: Node) -> Node:
        return language_key(root, self.pair) or root

    def written(self, answers: Any) -> str:
        if self.target and self.target.is_empty:  # Nothing but comments.
            self.target = None
            return self.pair.target.rstrip().removesuffix("{}").removesuffix("---") + "\n" + super().written(answers)
        return super().written(answers)

    def finish(self, root: Node) -> None:
        top = language_key(root, self.pair)
        language = self.pair.language
        if not top or not language.code:
            return
        code = top.key if self.target and top.key.startswith(language.base) else language.code
        key, colon, rest = top.head.partition(":")
        if key.strip("\"' ") != code:
            top.head = scalar(code) + colon + rest
