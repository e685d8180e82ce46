"""A syntax tree as a flat list that comments, hints and layout do not alter."""

import re

from ast_grep_py import SgNode, SgRoot

from offhand.formats import comments
from offhand.formats.grammars import GRAMMARS

_CLOSE = "\0)"
_WRAPPERS = {"parenthesized_expression", "formal_parameters", "required_parameter", "empty_statement"}
_LITERAL = re.compile(r"string|heredoc_body|regex|char(acter)?_literal|sigil|quoted_attribute_value")
_TEXT = {"text", "jsx_text"}
_HINTS = {
    "type_annotation",
    "type_predicate_annotation",
    "asserts_annotation",
    "type_parameters",
    "type_arguments",
    "interface_declaration",
    "type_alias_declaration",
}
_TYPE_ONLY = re.compile(r"(import|export)\s+(type|interface)\b")
_ELIXIR_DOC = re.compile(r"@(doc|moduledoc|typedoc|spec|typep?)\b")
_EMBEDDED = {"script_element": "javascript", "style_element": "css"}
_SIMPLE_QUOTES = re.compile(r"'((?:[^\\\n]|\\.)*)'|\"((?:[^\\\n]|\\.)*)\"")
_QUOTES_ALIKE = {"javascript", "typescript", "tsx", "css", "html", "dart", "lua"}


def is_comment(node: SgNode) -> bool:
    kind = node.kind()
    return kind.endswith("comment") or kind == "haddock"


class TokenStream:
    def __init__(self, language: str, root: SgNode) -> None:
        self.language = language
        self.grammar = GRAMMARS[language]
        self.tokens: list[str] = []
        self.strings: list[str] = []
        self.hints: list[str] = []
        self._ignored: list[tuple[int, int]] = []
        waiting: list[SgNode | None] = [root]
        while waiting:
            node = waiting.pop()
            if node is None:
                self._close()
            else:
                waiting += self._take(node)

    def code_lines(self, text: str) -> list[str]:
        code = self._without_ignored(text)
        continued = re.sub(r"\\\n(?=[ \t]*\n)", "\\\\ ends here\n", code)
        return [line.rstrip() for line in continued.split("\n") if line.strip()]

    def bare_words(self, text: str) -> list[str]:
        """Every character that no formatter adds or drops."""
        return re.findall(r"[^\s,;()'\"\\]", self._without_ignored(text))

    def _without_ignored(self, text: str) -> str:
        kept = []
        at = 0
        for start, end in self._ignored:
            kept.append(text[at:start])
            at = end
        return "".join(kept) + text[at:]

    def _ignore(self, node: SgNode, after: int = 0) -> None:
        span = node.range()
        self._ignored.append((span.start.index + after, span.end.index))

    def _take(self, node: SgNode) -> list[SgNode | None]:
        """Note a node, and return what is to be taken next, last first. None closes the node."""
        kind = node.kind()
        if is_comment(node):
            self._take_comment(node)
        elif self._is_hint(node, kind):
            self.hints.append(re.sub(r"//.*|/\*[\s\S]*?\*/|[\s;,]", "", node.text()).replace("'", '"'))
            self._ignore(node)
        elif self._is_documentation(node, kind):
            self._ignore(node)
        elif node.is_named() and _LITERAL.search(kind) or _is_preformatted(node, kind):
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

    def _take_comment(self, node: SgNode) -> None:
        """A pragma must keep its place, and Go compiles the comment above `import "C"`."""
        self._ignore(node)
        following = node.next()
        if self.language == "go" and following and following.text() == 'import "C"':
            self.tokens.append(node.text())
        elif comments.binds_the_next_line(node.text()) and following and is_comment(following):
            self.tokens.append(f"{node.text()} (above another comment)")

    def _is_hint(self, node: SgNode, kind: str) -> bool:
        if not self.grammar.typed:
            return False
        if kind in ("import_statement", "export_statement"):
            return bool(_TYPE_ONLY.match(node.text()))
        return kind in _HINTS

    def _is_documentation(self, node: SgNode, kind: str) -> bool:
        if kind == "jsx_expression":
            return all(map(is_comment, node.named_children()))
        return self.language == "elixir" and kind == "unary_operator" and bool(_ELIXIR_DOC.match(node.text()))

    def _take_literal(self, text: str) -> None:
        quoted = _SIMPLE_QUOTES.fullmatch(text) if self.language in _QUOTES_ALIKE else None
        if quoted:
            content = re.sub(r"\\(['\"])|(\\.)", r"\1\2", text[1:-1])
            text = f'"{content}"'
        self.tokens.append(text)
        self.strings.append(text)

    def _take_leaf(self, node: SgNode, kind: str) -> None:
        text = node.text()
        if kind == "raw_text":
            self._take_embedded(node)
        elif kind in _TEXT:
            self.tokens += text.split()
        elif kind == "preproc_arg":  # The grammar leaves a trailing comment inside it.
            code = re.sub(r'//[^"\n]*$', "", text)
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
        following = node.next()
        while following and is_comment(following):
            following = following.next()
        return following is not None and following.kind() in (")", "]", "}", ">")


def _is_preformatted(node: SgNode, kind: str) -> bool:
    return kind == "element" and bool(re.match(r"<(pre|textarea)\b", node.text(), re.I))
