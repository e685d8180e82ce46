"""JSON, also with comments and trailing commas: its values, their places in the text, and edits that keep the rest."""

import json
import re
from typing import Any

from offhand.formats.tree import Node

# Both match strings too, so that a mark inside one is passed over.
COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*+"|(//.*|/\*[\s\S]*?\*/)')
_TRAILING_COMMA = re.compile(r'"(?:[^"\\\n]|\\.)*+"|(,)(?=\s*[]}])')
_DECODER = json.JSONDecoder(parse_constant=int)  # `int` refuses NaN and Infinity, which are not JSON.


def loads(text: str) -> Any:
    """Return the text's value. Raises ValueError, with the line and column."""
    return _DECODER.decode(blanked(text))


def blanked(text: str) -> str:
    """Return strict JSON in which everything keeps its place: comments and trailing commas become spaces."""

    def spaces(found: re.Match[str]) -> str:
        return "\n".join(" " * len(line) for line in found[0].split("\n")) if found[1] else found[0]

    return _TRAILING_COMMA.sub(spaces, COMMENT.sub(spaces, text))


def parse(text: str) -> Node:
    """Return the text as a tree that prints as it was. Raises ValueError."""
    strict = blanked(text)
    _DECODER.decode(strict)
    root = _node(text, strict, "", 0, _next_token(strict, 0))
    root.foot += text[root.end :]
    return root


def rewrite(text: str, content: dict[str, Any], colon: str = ": ") -> str:
    """Return the text with this content, keeping every comment and the layout of whatever stays."""
    root = parse(text)
    _update(root, loads(text), content, "\n", colon)
    return root.printed()


def _next_token(strict: str, at: int) -> int:
    while strict[at] in " \t\r\n,:":
        at += 1
    return at


def _node(text: str, strict: str, key: str, start: int, value_start: int) -> Node:
    if strict[value_start] not in "[{":
        value, end = _DECODER.raw_decode(strict, value_start)
        node = Node(key, start, end, text[start:value_start], text[value_start:end], is_empty=value is None)
        node.text = value if isinstance(value, str) else None
        return node
    is_list = strict[value_start] == "["
    children: list[Node] = []
    at = _next_token(strict, value_start + 1)
    while strict[at] not in "]}":
        name, name_end = (str(len(children)), at) if is_list else _DECODER.raw_decode(strict, at)
        children.append(_node(text, strict, name, at, _next_token(strict, name_end)))
        at = _next_token(strict, children[-1].end)
    return Node(key, start, at + 1, "", separator=",", is_list=is_list).adopt(text, children, value_start + 1, at)


def _update(node: Node, old: Any, new: Any, margin: str, colon: str) -> None:
    """Give an object or an array new members. `margin` is the line end and indentation that lead to its line."""
    spacing = node.spacing if "\n" in node.spacing else margin + "  "
    unused = list(node.children)
    members = []
    for key, value in enumerate(new) if node.is_list else new.items():
        member = _take(unused, old, key, value)
        if member is None:
            head = "" if node.is_list else _spelled(key, spacing, colon) + colon
            member = Node("", 0, 0, head, _spelled(value, spacing, colon))
        elif not node.is_list and old[key] != value:
            if member.value:
                member.value = _spelled(value, spacing, colon)
            else:
                _update(member, old[key], value, spacing, colon)
        members.append(member)
    if members == node.children:
        return
    # Each starts a line, since what now comes before it may end in a // comment.
    for member in members:
        member.lead = _on_a_new_line(member.lead, spacing)
    comments = [comment for gone in unused for comment in COMMENT.findall(gone.printed() + gone.tail) if comment]
    node.foot = "".join(spacing + comment for comment in comments) + margin + node.foot.lstrip()
    node.children = members


def _take(unused: list[Node], old: Any, key: Any, value: Any) -> Node | None:
    """Remove and return the member that can hold this value: an equal item, or that of the same key and type."""
    for at, member in enumerate(unused):
        if isinstance(old, list):
            fits = old[int(member.key)] == value
        else:
            fits = member.key == key and type(old[key]) is type(value)
        if fits:
            return unused.pop(at)
    return None


def _spelled(value: Any, margin: str, colon: str) -> str:
    return json.dumps(value, indent=2, separators=(",", colon), ensure_ascii=False).replace("\n", margin)


def _on_a_new_line(lead: str, spacing: str) -> str:
    return lead if lead.startswith("\n") else spacing + lead.lstrip()
