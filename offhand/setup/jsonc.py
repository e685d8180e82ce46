"""Give a JSON text new content, keeping its comments and the layout of whatever stays."""

import json
from dataclasses import dataclass
from typing import Any

import json5
from json5.dumper import ModelDumper
from json5.loader import DefaultLoader
from json5.model import Comment, JSONArray, JSONObject
from json5.parser import parse_source

Gap = list[str | Comment]  # The whitespace and comments between two tokens.
Container = JSONObject | JSONArray


@dataclass(frozen=True)
class Member:
    """An object's pair or an array's item, as the parser's nodes."""

    gap: Gap  # What comes before it.
    key: Any  # None in an array.
    value: Any

    @property
    def first_node(self) -> Any:
        return self.key or self.value

    @property
    def name(self) -> Any:
        """What it is known by: its key, or in an array its content."""
        return DefaultLoader().load(self.first_node)


def rewrite(text: str, content: dict[str, Any]) -> str:
    document = parse_source(text)
    document.value = _updated(document.value, content, "\n")
    return json5.dumps(document, dumper=ModelDumper())  # type: ignore[arg-type]


def _updated(node: Any, value: Any, margin: str) -> Any:
    """`margin` is the line end and indentation that lead to this node's line."""
    old = DefaultLoader().load(node)
    if old == value:
        return node
    if isinstance(node, Container) and type(old) is type(value):
        _update_members(node, value, margin)
        return node
    fresh = _node(value, margin)
    fresh.wsc_before = node.wsc_before
    fresh.wsc_after = node.wsc_after
    return fresh


def _update_members(node: Container, value: Any, margin: str) -> None:
    closing = _take_closing_gap(node)
    old = _members(node)
    edit = _Edit(_inner_margin(old) or margin + "  ")
    new = edit.match_pairs(old, value) if isinstance(node, JSONObject) else edit.match_items(old, value)
    closing = _joined(edit.orphans, closing, margin)
    for key, content in new:
        # A comment at the end stays beside the member that it followed.
        comments = _through_last_comment(closing)
        closing = closing[len(comments) :] or [margin]
        edit.add(key, content, comments)
    _put_members(node, edit.members, closing)


class _Edit:
    """Builds a container's new members from its old ones. Each `match` returns what is still to add at the end."""

    def __init__(self, margin: str) -> None:
        self.margin = margin
        self.members: list[Member] = []
        self.orphans: Gap = []  # The comments of members that have gone.

    def match_pairs(self, old: list[Member], wanted: dict[str, Any]) -> list[tuple[str | None, Any]]:
        pending = dict(wanted)
        for member in old:
            if member.name in pending:
                self._keep(member, pending.pop(member.name))
            else:
                self._drop(member)
        return list(pending.items())

    def match_items(self, old: list[Member], wanted: list[Any]) -> list[tuple[str | None, Any]]:
        old_items = [member.name for member in old]
        pending = list(wanted)
        for member, item in zip(old, old_items, strict=True):
            while item in pending and pending[0] not in old_items:  # New items come before this one.
                self.add(None, pending.pop(0), [])
            if pending and (pending[0] == item or pending[0] not in old_items):  # It stays, or is changed in place.
                self._keep(member, pending.pop(0))
            else:
                self._drop(member)
        return [(None, item) for item in pending]

    def add(self, key: str | None, content: Any, comments: Gap) -> None:
        key_node = None if key is None else _node(key, self.margin)
        value_node = _node(content, self.margin)
        value_node.wsc_before = [" "]
        self.members.append(Member([*comments, self.margin], key_node, value_node))

    def _keep(self, member: Member, content: Any) -> None:
        gap = _joined(self.orphans, member.gap, self.margin)
        self.members.append(Member(gap, member.key, _updated(member.value, content, self.margin)))
        self.orphans = []

    def _drop(self, member: Member) -> None:
        self.orphans = _through_last_comment(_joined(self.orphans, member.gap, self.margin))


def _node(value: Any, margin: str) -> Any:
    text = json.dumps(value, indent=2, ensure_ascii=False)
    return parse_source(text.replace("\n", margin)).value


def _take_closing_gap(node: Container) -> Gap:
    """The parser hangs the gap before the closing bracket on whatever comes last."""
    if not node.values:
        return node.leading_wsc
    last = node.trailing_comma or node.values[-1]
    closing = last.wsc_after
    last.wsc_after = []
    return closing


def _members(node: Container) -> list[Member]:
    keys = node.keys if isinstance(node, JSONObject) else [None] * len(node.values)
    members = []
    leading = node.leading_wsc  # The parser hangs the first gap on the container.
    for key, value in zip(keys, node.values, strict=True):
        members.append(Member(leading + (key or value).wsc_before, key, value))
        leading = []
    return members


def _put_members(node: Container, members: list[Member], closing: Gap) -> None:
    for member in members:
        member.first_node.wsc_before = member.gap
    if isinstance(node, JSONObject):
        node.keys = [member.key for member in members]
    node.values = [member.value for member in members]
    if members:
        node.leading_wsc = []
        last = node.trailing_comma or node.values[-1]
        last.wsc_after += closing
    else:
        node.leading_wsc = closing
        node.trailing_comma = None


def _inner_margin(members: list[Member]) -> str | None:
    """The margin of the first member that starts a line."""
    for member in members:
        if member.gap and _breaks_line(member.gap[-1]):
            indentation = str(member.gap[-1]).rpartition("\n")[2]
            return "\n" + indentation
    return None


def _breaks_line(part: str | Comment) -> bool:
    return isinstance(part, str) and "\n" in part


def _through_last_comment(gap: Gap) -> Gap:
    kept = list(gap)
    while kept and not isinstance(kept[-1], Comment):
        kept.pop()
    return kept


def _joined(comments: Gap, gap: Gap, margin: str) -> Gap:
    """Put a removed member's comments before a gap. A // comment needs a line end after it."""
    starts_a_line = bool(gap) and _breaks_line(gap[0])
    if comments and not starts_a_line:
        return [*comments, margin, *gap]
    return comments + gap
