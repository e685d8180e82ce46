"""YAML as a tree that prints as it was read, and the way to write a text into it."""

import json
import re
import textwrap
from collections.abc import Iterator
from typing import Any

import yaml

from offhand.formats.tree import Node
from offhand.formats.yaml_data import LOADER, is_text

_BEFORE_A_VALUE = re.compile(r"(?:\s|#.*|[&!]\S*)*+")  # Comments, anchors and tags.
_PLAIN = re.compile(r"[^\W\d_](?:[^:#\s]| (?=[^#\s]))*")
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_LITERAL_BLOCK = re.compile(r"\|[-+]?[ \t]*\n+( +)")
_NULLS = ("", "~", "null")


def parse(text: str) -> Node:
    """Return the text as a tree that prints as it was. Raises ValueError."""
    try:
        events = yaml.parse(text, LOADER)
        starts = (event for event in events if isinstance(event, yaml.NodeEvent))
        documents = [_node(text, "", 0, event, events) for event in starts]
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from None
    if len(documents) > 1:
        raise ValueError("it holds several YAML documents")
    if not documents or documents[0].is_empty:
        return Node("", 0, len(text), "", is_empty=True)
    root = documents[0]
    root.foot += text[root.end :]
    return root


def scalar(text: str, like: str = "") -> str:
    """Return a text as YAML, in the style of the scalar `like` where that style can hold it."""
    if not _UNPRINTABLE.search(text):
        block = _LITERAL_BLOCK.match(like)
        if block and not text[0].isspace() and not text.endswith("\n\n"):
            header = "|" if text.endswith("\n") else "|-"
            return f"{header}\n" + textwrap.indent(text.removesuffix("\n"), block[1], lambda line: line != "\n")
        if like.startswith("'") and "\n" not in text:
            return "'" + text.replace("'", "''") + "'"
        if not like.startswith('"') and _PLAIN.fullmatch(text) and is_text(text):
            return text
    quoted = json.dumps(text, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda character: f"\\u{ord(character[0]):04x}", quoted)


def _node(text: str, key: str, start: int, event: Any, events: Iterator[Any]) -> Node:
    if isinstance(event, yaml.CollectionStartEvent):
        return _collection(text, key, start, event, events)
    value_start = event.start_mark.index
    end = event.end_mark.index
    if isinstance(event, yaml.AliasEvent):
        return Node(key, start, end, text[start:value_start], text[value_start:end])
    if event.anchor or event.tag:
        value_start = min(_value_start(text, value_start), end)
    raw = text[value_start:end].rstrip(" \n")
    node = Node(key, start, value_start + len(raw), text[start:value_start], raw, is_anchor=bool(event.anchor))
    if event.style or (is_text(raw) and not raw.startswith(":")):  # Ruby reads `:day` as a symbol.
        node.text = event.value
    node.is_empty = raw in _NULLS
    if node.is_empty:
        node.text = ""
    return node


def _collection(text: str, key: str, start: int, event: Any, events: Iterator[Any]) -> Node:
    is_list = isinstance(event, yaml.SequenceStartEvent)
    children: list[Node] = []
    while not isinstance(inner := next(events), yaml.CollectionEndEvent):
        inner_start = inner.start_mark.index
        if not is_list:
            if not isinstance(inner, yaml.ScalarEvent):
                raise ValueError(f"line {inner.start_mark.line + 1}: a key is not plain text")
            children.append(_node(text, inner.value, inner_start, next(events), events))
            continue
        if not event.flow_style:
            inner_start = _value_start(text, children[-1].end if children else event.start_mark.index)
        children.append(_node(text, str(len(children)), inner_start, inner, events))
    closing: Any = inner
    node = Node(key, start, closing.end_mark.index, "", is_list=is_list, is_anchor=bool(event.anchor))
    if event.flow_style:
        node.separator = ","
        for child in children:
            child.in_brackets = True
        return node.adopt(text, children, event.end_mark.index, closing.start_mark.index)
    first = children[0].start
    line_start = text.rfind("\n", 0, first) + 1
    node.spacing = "\n" + " " * (first - line_start)
    node.end = children[-1].end
    inner_start = first if text[line_start:first].strip() else max(line_start - 1, start)
    return node.adopt(text, children, inner_start, node.end)


def _value_start(text: str, after: int) -> int:
    gap = _BEFORE_A_VALUE.match(text, after)
    return gap.end() if gap else after
