"""The backslash escapes that Android's strings and Apple's have in common."""

import re

_ESCAPE_OR_QUOTE = re.compile(r'\\[uU]([0-9a-fA-F]{4})|\\([\s\S])|"')
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r"}
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t", "\r": "\\r"})


def read(literal: str) -> str:
    """Return the text that a literal stands for. A quote that is not escaped is no part of it."""

    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 16)) if escape[1] else _CONTROLS.get(escape[2], escape[2] or "")

    # Two escapes may be the halves of one character.
    return _ESCAPE_OR_QUOTE.sub(character, literal).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def escaped(text: str) -> str:
    return text.translate(_ESCAPES)
