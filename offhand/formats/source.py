"""Source code, in every language that ast-grep reads: its errors, its declarations and its comments."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ast_grep_py import SgNode, SgRoot

from offhand.core.finding import Finding, doubt
from offhand.core.wording import brief
from offhand.formats.comments import is_ordinary
from offhand.formats.format import Comment, Format, Part, Unit, first_difference
from offhand.formats.grammars import GRAMMARS
from offhand.formats.token_stream import TokenStream, is_comment, is_docstring, next_code

# A kind of node with one of these in its name may go unremarked.
_PREAMBLE = ("import", "include", "using", "use_decl", "package", "php_tag", "bang", "empty_statement", "preproc_")
_ANONYMOUS_FUNCTIONS = {"arrow_function", "function_expression", "func_literal", "lambda_literal", "closure_expression"}
_BODIES = {"function_body", "block", "compound_statement", "do_block"}
_ELIXIR_DEFINITION = re.compile(r"def(?:module|protocol|impl|macrop?|guardp?|p)?\s+([\w.?!]+)")
_STUB = re.compile(r"(pass|\.\.\.|;|:|todo!\(\)|unimplemented!\(\)|(raise|throw|panic)\b.*(implemented|todo).*)?", re.I)
_COMMENT_START = r"""\A(\{?/[/*]|#|--|<!--|\{-|=begin|@\w*doc |r?["']{3})"""
_BRACKETS = ("()", "[]", "{}")


class SourceCode(Format):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.grammar = GRAMMARS[name]
        self.has_hints = self.grammar.typed
        self._functions = set(self.grammar.functions.split())
        self._declarations = self._functions | set(self.grammar.declarations.split())

    def error(self, text: str) -> str | None:
        return next(iter(_errors(self.name, text)), None)

    def reads(self, text: str) -> bool:
        return True

    def syntax(self, old: str | None, new: str) -> list[Finding]:
        # A grammar has gaps. Where it fails on sound code, only brackets that no longer pair are sure proof.
        errors = _errors(self.name, new)
        if not errors:
            return []
        known = _errors(self.name, old or "")
        quoted = {error.partition(": ")[2] for error in known}
        first = next((error for error in errors if error.partition(": ")[2] not in quoted), errors[0])
        trusted = not known and (old or not self.grammar.unreliable)
        if trusted or self._loses_a_bracket(old or "", new):
            return [Finding(f"not valid {self.name}: {first}")]
        if len(errors) > len(known):
            return [doubt(f"it may not be valid {self.name}: {first}")]
        return []

    def parts(self, text: str) -> list[Part]:
        found = []
        for node in _tree(self.name, text).named_children():
            declared = list(self._declared_in(node))
            if declared:
                found += declared
            elif not self._is_remark(node) and not any(word in node.kind() for word in _PREAMBLE):
                found.append(_part(Unit.STATEMENT, brief(node.text(), 80), node, 0))
        return found

    def comments(self, text: str) -> list[Comment]:
        holds_another_language = any(piece in text for piece in self.grammar.foreign.split())
        found: list[Comment] = []
        for node in _tree(self.name, text).find_all(regex=_COMMENT_START):
            start = node.range().start.index
            is_inner = bool(found) and start < found[-1].end  # Some grammars have a comment inside each comment.
            documents = is_docstring(self.name, node)
            if (documents or is_comment(node)) and not is_inner:
                is_usual = not holds_another_language and self._is_usual(node)
                found.append(Comment(start, start + len(node.text().rstrip()), is_usual, documents))
        return found

    def behaviour(self, old: str, new: str) -> list[Finding]:
        before = TokenStream(self.name, _tree(self.name, old))
        after = TokenStream(self.name, _tree(self.name, new))
        findings = first_difference(before.tokens, after.tokens)
        # Around an error, a mere comment can make the parser recover differently.
        if findings and _errors(self.name, old) and before.code_lines(old) == after.code_lines(new):
            return [doubt("the parser does not read all of it, so it is not proved that only comments changed")]
        if not findings and after.hints < before.hints:
            return [Finding("existing types were dropped")]
        # A grammar may leave some characters out of its tree.
        return findings or first_difference(before.bare_characters(old), after.bare_characters(new))

    def _is_usual(self, node: SgNode) -> bool:
        """Whether a comment or a docstring has the language's usual form, in a place where that form is allowed."""
        text = node.text()
        if any(piece in text for piece in self.grammar.live_in_comments.split()):
            return False
        mark = text.split(maxsplit=1)[0]
        if mark in self.grammar.item_docs.split():
            if text.startswith(f"{mark}     "):  # Markdown's indented code, which Rust runs as a test.
                return False
            documented = next_code(node)
            return documented is not None and documented.kind() in self._declarations
        if mark in self.grammar.file_docs.split():
            return all(map(is_comment, node.prev_all()))
        return is_ordinary(text) or not is_comment(node)

    def _loses_a_bracket(self, old: str, new: str) -> bool:
        # The text's count may be off for a bracket in a string, and the tree's for an error. Both must say so.
        in_text = _unpaired(new)
        in_tree = _unpaired(self._punctuation(new))
        if not any(in_text) or not any(in_tree):
            return False
        return in_text != _unpaired(old) and in_tree != _unpaired(self._punctuation(old))

    def _punctuation(self, text: str) -> str:
        leaves = filter(SgNode.is_leaf, _walk(_tree(self.name, text)))
        return "".join(leaf.text() for leaf in leaves if not leaf.is_named())

    def _declared_in(self, top: SgNode) -> Iterator[Part]:
        waiting = [(top, 0)]
        while waiting:
            node, depth = waiting.pop()
            name = self._declared_name(node)
            function = _function_of(node, self._functions)
            if name:
                part = _part(Unit.DECLARATION, name, node, depth)
                yield part._replace(body_lines=self._body_lines(function)) if function else part
                depth += 1
            if not (name and function):
                inside = reversed(node.named_children())
                waiting += [(child, depth) for child in inside if not _is_local(child, node)]

    def _body_lines(self, function: SgNode) -> int | None:
        """Count the lines of code in a function's body. A stub has 0, and a mere signature None."""
        body = function.field("body")
        if body is None:
            body = next((child for child in function.children() if child.kind() in _BODIES), None)
        if body is None:
            return 0 if self.name == "ruby" else None  # Ruby has no node for an empty one.
        code = body.text()
        for remark in filter(self._is_remark, body.find_all(regex=_COMMENT_START)):
            code = code.replace(remark.text(), "", 1)
        code = code.strip().removeprefix("{").removesuffix("}").strip()
        if _STUB.fullmatch(code):
            return 0
        return sum(1 for line in code.split("\n") if line.strip())

    def _is_remark(self, node: SgNode) -> bool:
        return is_comment(node) or is_docstring(self.name, node)

    def _declared_name(self, node: SgNode) -> str:
        kind = node.kind()
        if kind in ("assignment_expression", "pair") and _function_of(node, self._functions):
            return node.children()[0].text()  # exports.total = function () {…}
        if kind not in self._declarations:
            return ""
        if self.name == "elixir":
            definition = _ELIXIR_DEFINITION.match(node.text())
            return definition[1] if definition else ""
        if kind.endswith("_specifier") and not (node.field("body") and node.field("name")):
            return ""  # A use of a C struct, or one that its typedef names.
        return _name_of(node)


@lru_cache(maxsize=4)
def _tree(language: str, text: str) -> SgNode:
    return SgRoot(text.encode(errors="replace").decode(), language).root()


@lru_cache(maxsize=4)
def _errors(language: str, text: str) -> list[str]:
    root = _tree(language, text)
    broken = root.find_all(kind="ERROR")
    # The parser makes up a token that it misses, and gives it no text.
    missing = [node for node in root.find_all(regex=r"\A\z") if node.is_leaf() and _was_made_up(node)]
    lines = text.split("\n")
    numbers = sorted(node.range().start.line for node in broken + missing)
    return [f"line {number + 1}: `{brief(lines[number], 80)}`" for number in numbers]


def _unpaired(text: str) -> list[int]:
    return [text.count(pair[0]) - text.count(pair[1]) for pair in _BRACKETS]


def _was_made_up(node: SgNode) -> bool:
    return not node.is_named() or "identifier" in node.kind()


def _walk(root: SgNode) -> Iterator[SgNode]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        if not is_comment(node):
            waiting += reversed(node.children())


def _part(unit: Unit, name: str, node: SgNode, depth: int) -> Part:
    text = node.text().rstrip()
    line = node.range().start.line + 1
    return Part(unit, name, text, line, line + text.count("\n"), depth)


def _is_local(node: SgNode, parent: SgNode) -> bool:
    """Whether a node declares a variable inside a callback, which is no declaration of the file's."""
    holder = parent.parent() if node.kind() in ("lexical_declaration", "variable_declaration") else None
    return holder is not None and holder.kind().endswith(("function", "function_expression", "_statement", "_clause"))


def _function_of(node: SgNode, functions: set[str]) -> SgNode | None:
    if node.kind() in functions:
        return node
    value = node.field("value") or node.field("right")
    return value if value and value.kind() in _ANONYMOUS_FUNCTIONS else None


def _name_of(node: SgNode) -> str:
    inner = node
    while deeper := inner.field("declarator") or inner.field("signature"):
        inner = deeper
    if inner.kind() == "method_signature" and not inner.field("name"):  # Dart wraps it once more.
        inner = inner.named_children()[-1]
    named = inner.field("name") or inner.field("left")
    if named:
        return brief(named.text(), 80)
    if inner is not node and inner.kind().endswith("identifier"):
        return inner.text()
    for child in inner.named_children():
        if child.kind() in ("simple_identifier", "type_identifier", "variable_declaration") and not node.field("type"):
            return brief(child.text().partition(":")[0], 80)
    return brief(re.split(r"[{=(]", inner.text(), maxsplit=1)[0], 80)
