"""Apple's .strings files, as a tree."""

import re

from offhand.formats import backslashes
from offhand.formats.tree import Node, flat_root, leaf

_BLANK = r"(?:\s|//.*|/\*[\s\S]*?\*/)*+"
_WORD = r'"(?:[^"\\]|\\[\s\S])*+"|[\w.$:/-]+'
_ENTRY_OR_END = re.compile(rf"({_BLANK})(?:\Z|({_WORD})(?:{_BLANK}={_BLANK}(?!;)|(?={_BLANK};))({_WORD}|){_BLANK};)")


def parse_strings(text: str) -> Node:
    """Return a .strings file as a tree. Raises ValueError."""
    # The libraries for this format do not say where in the file a value stands.
    children = []
    at = 0
    while (entry := _ENTRY_OR_END.match(text, at)) and entry[2]:
        at = entry.end()
        value = entry[3] or entry[2]  # `"key";` is short for `"key" = "key";`.
        node = leaf(text, backslashes.read(entry[2]), (entry.start(2), at), entry.span(3), backslashes.read(value))
        comment = entry[1].rpartition("/*")[2].rpartition("*/")[0]
        node.note = comment.replace("No comment provided by engineer.", "").strip()
        children.append(node)
    if entry is None:
        line = text.count("\n", 0, at) + 1
        raise ValueError(f'the entry at or after line {line} is not `"key" = "value";`')
    return flat_root(text, children)
