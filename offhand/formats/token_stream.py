"""A syntax tree as a flat list that comments, hints and layout do not alter."""

from ast_grep_py import SgNode, SgRoot

from offhand.formats.comments import lines_without
from offhand.formats.grammars import GRAMMARS

_CLOSE = "\0)"
_WRAPPERS = {"parenthesized_expression", "formal_parameters", "required_parameter", "empty_statement"}
_LITERALS = ("string", "heredoc_body", "regex", "char_literal", "character_literal", "sigil", "quoted_attribute_value")
_HINTS = {
    "type_annotation",
    "type_predicate_annotation",
    "asserts_annotation",
    "type_parameters",
    "type_arguments",
    "interface_declaration",
    "type_alias_declaration",
}
_TYPE_ONLY = ("import type ", "export type ", "export interface ")
_ELIXIR_DOCS = ("@doc ", "@moduledoc ", "@typedoc ")
_ELIXIR_HINTS = ("@spec ", "@type ", "@typep ", *_ELIXIR_DOCS)
_BORROWED_COMMENTS = ("js_comment", "html_comment")  # The grammar takes `//` in CSS for a comment. A browser does not.
_EMBEDDED = {"script_element": "javascript", "style_element": "css"}
_QUOTES_ALIKE = {"javascript", "typescript", "tsx", "css", "html", "dart", "lua"}
_FORMATTERS_MARKS = str.maketrans("", "", " \t,;()'\"\\")


def is_comment(node: SgNode) -> bool:
    kind = node.kind()
    if kind == "jsx_expression":
        return all(map(is_comment, node.named_children()))
    return (kind.endswith("comment") or kind == "haddock") and kind not in _BORROWED_COMMENTS


def is_docstring(language: str, node: SgNode) -> bool:
    kind = node.kind()
    if language == "elixir" and kind == "unary_operator" and node.text().startswith(_ELIXIR_DOCS):
        return node.text().split()[1].startswith(('"', "~"))
    if language != "python" or kind != "expression_statement":
        return False
    is_a_string = [child.kind() for child in node.children()] == ["string"]
    return is_a_string and all(map(is_comment, node.prev_all()))


class TokenStream:
    def __init__(self, language: str, root: SgNode) -> None:
        self.grammar = GRAMMARS[language]
        self.tokens: list[str] = []
        self.hints = 0
        self._ignored: list[tuple[int, int]] = []
        waiting: list[SgNode | None] = [root]
        while waiting:
            node = waiting.pop()
            if node is None:
                self._close()
            else:
                waiting += self._take(node)

    def code_lines(self, text: str) -> list[str]:
        """Return the lines that hold more than comments and hints."""
        return list(filter(None, lines_without(text, self._ignored)))

    def bare_characters(self, text: str) -> list[str]:
        """Return the characters of the code that no formatter adds or drops."""
        return list("".join(self.code_lines(text)).translate(_FORMATTERS_MARKS))

    def _ignore(self, node: SgNode, after: int = 0) -> None:
        span = node.range()
        self._ignored.append((span.start.index + after, span.end.index))

    def _take(self, node: SgNode) -> list[SgNode | None]:
        """Note a node, and return what is to be taken next, last first. None closes the node."""
        kind = node.kind()
        if is_comment(node) or is_docstring(self.grammar.name, node):
            self._ignore(node)
        elif self._is_hint(node, kind):
            self.hints += 1
            self._ignore(node)
        elif _is_literal(node, kind):
            self._take_literal(node.text())
        elif node.is_leaf():
            self._take_leaf(node, kind)
        elif kind in _WRAPPERS:
            return [child for child in reversed(node.children()) if child.kind() not in ("(", ")", ";")]
        else:
            self.tokens.append(f"\0{kind}")
            return [None, *reversed(node.children())]
        return []

    def _close(self) -> None:
        if self.tokens[-1].startswith("\0") and self.tokens[-1] != _CLOSE:
            self.tokens.pop()  # It held only comments.
        else:
            self.tokens.append(_CLOSE)

    def _is_hint(self, node: SgNode, kind: str) -> bool:
        if self.grammar.name == "elixir":
            return kind == "unary_operator" and node.text().startswith(_ELIXIR_HINTS)
        if not self.grammar.typed:
            return False
        if kind in ("import_statement", "export_statement"):
            return node.text().startswith(_TYPE_ONLY)
        return kind in _HINTS

    def _take_literal(self, text: str) -> None:
        # A formatter swaps the quotes, and with them what is escaped.
        if self.grammar.name in _QUOTES_ALIKE and text.startswith(("'", '"')):
            content = text[1:-1].replace("\\'", "'").replace('\\"', '"')
            text = f'"{content}"'
        self.tokens.append(text)

    def _take_leaf(self, node: SgNode, kind: str) -> None:
        text = node.text()
        if kind == "raw_text":
            self._take_embedded(node)
        elif kind == "text":
            self.tokens += text.split()
        elif kind == "jsx_text" and text.strip():
            self.tokens += [*text.split(), _CLOSE]  # A comment between two lines of text takes away their space.
        elif kind == "preproc_arg" and '"' not in text:  # The grammar leaves a trailing comment inside it.
            code = text.partition("//")[0]
            self.tokens.append(code.strip())
            self._ignore(node, after=len(code))
        elif text.strip() and not self._is_optional(node, kind):
            self.tokens.append(text.strip())

    def _take_embedded(self, node: SgNode) -> None:
        element = node.parent()
        language = _EMBEDDED[element.kind()] if element else "javascript"
        inner = TokenStream(language, SgRoot(node.text(), language).root())
        self.tokens += inner.tokens
        offset = node.range().start.index
        self._ignored += [(offset + start, offset + end) for start, end in inner._ignored]

    def _is_optional(self, node: SgNode, kind: str) -> bool:
        if kind == ";" and self.grammar.optional_semicolons:
            statement = node.parent()
            return not (statement and statement.kind() == "for_clause")
        if kind != ",":
            return False
        following = next_code(node)
        return following is not None and following.kind() in (")", "]", "}", ">")


def next_code(node: SgNode) -> SgNode | None:
    """Return the next sibling that is no comment and no attribute."""
    following = node.next()
    while following and (is_comment(following) or following.kind() == "attribute_item"):
        following = following.next()
    return following


def _is_literal(node: SgNode, kind: str) -> bool:
    if kind == "element":
        return node.text().lower().startswith(("<pre", "<textarea"))
    return node.is_named() and any(word in kind for word in _LITERALS)
