"""Python, read by its own parser. Syntax newer than the interpreter that runs offhand is left to ast-grep."""

import ast
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache

from offhand.core.finding import Finding, Weight
from offhand.formats.format import Comment, Format, Part, Unit
from offhand.formats.python_behaviour import FUNCTIONS, behaviour_changes

_NEWER_SYNTAX = re.compile(r"""\s*(type \w+.*=|(async )?(def|class) \w+\[|except [\w.]+, )|.*\b[fFtT][rR]?["']""")
_PARSER_LOCK = threading.Lock()


class Python(Format):
    has_hints = True
    has_docstrings = True

    @cached_property
    def _grammar(self) -> Format:
        from offhand.formats.source import Source

        return Source("python")

    def error(self, text: str) -> str | None:
        error = _parsed(text)
        if not isinstance(error, SyntaxError):
            return None
        if _NEWER_SYNTAX.match(error.text or "") and not isinstance(error, IndentationError):
            return self._grammar.error(text)
        return f"line {error.lineno}: {error.msg}"

    def reads(self, text: str) -> bool:
        return True

    def syntax(self, old: str | None, new: str) -> list[Finding]:
        if old and self.error(old):
            return self._grammar.syntax(old, new)
        return super().syntax(old, new)

    def parts(self, text: str) -> list[Part]:
        tree = _parsed(text)
        if isinstance(tree, SyntaxError):
            return self._grammar.parts(text)
        return list(_parts(tree.body, re.split(r"\r\n?|\n", text), 0))

    def comments(self, text: str) -> list[Comment]:
        docstrings = [Comment(ast.get_docstring(node) or "", getattr(node, "name", "")) for node in _documentable(text)]
        remarks = self._grammar.comments(text) if "#" in text else []
        return remarks + [docstring for docstring in docstrings if docstring.text]

    def behaviour(self, old: str, new: str) -> list[Finding]:
        if isinstance(_parsed(old), SyntaxError) or isinstance(_parsed(new), SyntaxError):
            return [Finding("this Python cannot parse it, so it is not proved that the code stayed", Weight.DOUBT)]
        with _parsing():
            trees = (ast.parse(old), ast.parse(new))
        try:
            return behaviour_changes(*trees)
        except RecursionError:
            return self._grammar.behaviour(old, new)

    def undocumented(self, text: str) -> list[str]:
        names = [getattr(node, "name", "_") for node in _documentable(text) if not ast.get_docstring(node)]
        return [name for name in names if not name.startswith("_")]


@contextmanager
def _parsing() -> Iterator[None]:
    """Neither the warning filters nor, in Python 3.11, the building of a tree are safe in two threads at once."""
    with _PARSER_LOCK, warnings.catch_warnings(action="ignore"):
        yield


def _documentable(text: str) -> Iterator[ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Module]:
    waiting: list[object] = [_parsed(text)]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Module):
            yield node
        waiting += reversed(getattr(node, "body", []) + getattr(node, "orelse", []))


@lru_cache(maxsize=4)
def _parsed(text: str) -> ast.Module | SyntaxError:
    try:
        with _parsing():
            tree = ast.parse(text)
            # Only the compiler sees a `return` that slid out of its function, or a late `from __future__`.
            compile(tree, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError) as error:
        return SyntaxError(str(error))
    return tree


def _parts(statements: list[ast.stmt], lines: list[str], depth: int) -> Iterator[Part]:
    for node in statements:
        last_line = node.end_lineno or node.lineno
        text = "\n".join(lines[node.lineno - 1 : last_line])
        part = Part(Unit.DECLARATION, _name_of(node), text, node.lineno, last_line, depth)
        if isinstance(node, FUNCTIONS):
            yield part._replace(body_lines=_body_lines(node.body))
        elif part.name:
            yield part
        elif depth == 0 and not isinstance(node, ast.Import | ast.ImportFrom) and not _does_nothing(node):
            yield part._replace(unit=Unit.STATEMENT, name=lines[node.lineno - 1].strip())
        if isinstance(node, ast.ClassDef | ast.If | ast.Try):
            yield from _parts(node.body + getattr(node, "orelse", []), lines, depth + 1)


def _name_of(node: ast.stmt) -> str:
    if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
        return node.name
    if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
        return node.targets[0].id
    if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
        return node.target.id
    return ""


def _does_nothing(node: ast.stmt) -> bool:
    if isinstance(node, ast.Raise):
        return "NotImplementedError" in ast.unparse(node)
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def _body_lines(body: list[ast.stmt]) -> int:
    return sum((node.end_lineno or node.lineno) - node.lineno + 1 for node in body if not _does_nothing(node))
