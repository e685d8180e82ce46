"""A file of keys as a tree that holds every one of its characters, so that what is not touched prints as it was."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_BEFORE_COMMA = re.compile(r"(?:\s|//.*|#.*|/\*[\s\S]*?\*/)*+(?=,)")


@dataclass(slots=True)
class Node:
    """A key with its value, which prints as lead, head, value or children, foot, its parent's separator, and tail."""

    key: str  # What follows a NUL only tells it from others, and is no part of a message's id.
    start: int
    end: int
    head: str
    value: str = ""
    foot: str = ""
    text: str | None = None  # The value as a reader sees it, if it is text.
    lead: str = ""  # The line break, comments and indentation before it.
    tail: str = ""  # The rest of its last line.
    children: list["Node"] = field(default_factory=list)
    separator: str = ""
    ends_with_separator: bool = False
    spacing: str = ""  # The lead for a new child.
    is_list: bool = False
    in_brackets: bool = False  # In YAML, where a comma would end a text that has no quotes.
    is_empty: bool = False  # A null, or a container with nothing in it.
    source_only: bool = False  # It has no place in a translation.
    is_anchor: bool = False  # Other nodes may refer to it.
    outdated: bool = False
    original: str | None = None  # The source text, in a format that keeps it beside the translation.
    id: str = ""  # An XLIFF unit's.
    resname: str = ""
    note: str = ""
    answer: str | None = None

    @property
    def holds_answers(self) -> bool:
        return any(leaf.answer is not None for leaf in self.leaves())

    def child(self, key: str) -> "Node | None":
        return next((child for child in self.children if child.key == key), None)

    def leaves(self) -> Iterator["Node"]:
        if not self.children:
            yield self
        for child in self.children:
            yield from child.leaves()

    def adopt(self, text: str, children: list["Node"], inner_start: int, inner_end: int) -> "Node":
        """Take these children, and share out the text that lies between them."""
        self.children = children
        self.is_empty = not children
        self.head = text[self.start : inner_start]
        previous = None
        at = inner_start
        for child in children:
            child.lead = self._after(previous, text[at : child.start], last=False)
            previous = child
            at = child.end
        self.foot = self._after(previous, text[at:inner_end], last=True) + text[inner_end : self.end]
        if children and not self.spacing:
            _, line_break, indent = children[-1].lead.rpartition("\n")
            self.spacing = line_break + indent.removesuffix(indent.lstrip())
        return self

    def _after(self, previous: "Node | None", gap: str, last: bool) -> str:
        """Give the previous child, or else the head, the start of a gap, and return the rest."""
        if previous is None:
            end_of_header = max(gap.rfind("\n\n"), gap.find("\n") if self.head else 0, 0)
            self.head += gap[:end_of_header]
            return gap[end_of_header:]
        comma = _BEFORE_COMMA.match(gap) if self.separator else None
        if comma:
            previous.foot += comma[0]
            gap = gap[comma.end() + 1 :]
            self.ends_with_separator = last
        line_end = max(gap.find("\n"), 0)
        rest_of_line = gap[:line_end]
        if rest_of_line.count("/*") + rest_of_line.count("<!--") > rest_of_line.count("*/") + rest_of_line.count("-->"):
            return gap  # A comment goes on below, and nothing may be put inside it.
        previous.tail = rest_of_line
        return gap[line_end:]

    def insert(self, at: int, child: "Node") -> None:
        child.lead = self.spacing
        child.tail = ""
        if at == 0 and self.children and not self.children[0].lead.startswith("\n"):
            first = self.children[0]
            child.lead = first.lead[: len(first.lead) - len(first.lead.lstrip())]
            first.lead = self.spacing + first.lead.lstrip()
        self.children.insert(at, child)

    def printed(self) -> str:
        pieces: list[str] = []
        self._print(pieces)
        return "".join(pieces)

    def _print(self, pieces: list[str]) -> None:
        pieces += (self.lead, self.head, self.value)
        for child in self.children:
            child._print(pieces)
            if child is not self.children[-1] or self.ends_with_separator:
                pieces.append(self.separator)
            pieces.append(child.tail)
        pieces.append(self.foot)


def leaf(source: str, key: str, span: tuple[int, int], value: tuple[int, int], text: str | None) -> Node:
    """Return the node that lies at `span` in the source, with its value at `value`."""
    start, end = span
    value_start, value_end = value
    head = source[start:value_start]
    foot = source[value_end:end]
    return Node(key, start, end, head, source[value_start:value_end], foot, text)


def flat_root(text: str, children: list[Node]) -> Node:
    inner_start = 0 if children else len(text.rstrip())
    return Node("", 0, len(text), "", spacing="\n").adopt(text, children, inner_start, len(text))
