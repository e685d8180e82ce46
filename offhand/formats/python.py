"""Python, whose syntax and behaviour its own parser judges, unless it is newer than the interpreter."""

import ast
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache

from offhand.core.finding import Finding, doubt
from offhand.formats.format import Format
from offhand.formats.python_behaviour import Names, behaviour_changes
from offhand.formats.source import SourceCode

_NEWER_SYNTAX = re.compile(r"""\s*(type \w+.*=|(async )?(def|class) \w+\[|except [\w.]+, )|.*\b[fFtT][rR]?["']""")
_PARSER_LOCK = threading.Lock()


class Python(SourceCode):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.has_hints = True

    def error(self, text: str) -> str | None:
        error = _syntax_error(text)
        if error is None:
            return None
        if _NEWER_SYNTAX.match(error.text or "") and not isinstance(error, IndentationError):
            return super().error(text)
        return f"line {error.lineno}: {error.msg}"

    def syntax(self, old: str | None, new: str) -> list[Finding]:
        if old and self.error(old):
            return super().syntax(old, new)
        return Format.syntax(self, old, new)

    def behaviour(self, old: str, new: str) -> list[Finding]:
        if _syntax_error(old) or _syntax_error(new):
            return [doubt("this Python cannot parse it, so it is not proved that the code stayed")]
        with _parsing():
            trees = (ast.parse(old), ast.parse(new))
        try:
            return behaviour_changes(*trees)
        except RecursionError:
            return super().behaviour(old, new)


def undefined(text: str) -> set[str]:
    """Return the names that a module uses, and nowhere imports or defines."""
    with _parsing(), suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        return Names(ast.parse(text)).unknown
    return set()


@contextmanager
def _parsing() -> Iterator[None]:
    # Neither the warning filters nor, in Python 3.11, the building of a tree are safe in two threads at once.
    with _PARSER_LOCK, warnings.catch_warnings(action="ignore"):
        yield


@lru_cache(maxsize=4)
def _syntax_error(text: str) -> SyntaxError | None:
    try:
        with _parsing():
            # Only the compiler sees a `return` that slid out of its function, or a late `from __future__`.
            compile(text, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError) as error:
        return SyntaxError(str(error))
    return None
