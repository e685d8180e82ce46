"""A plan's Markdown as sections of labelled lines, however a person typed it."""

import re
from dataclasses import dataclass, field
from enum import StrEnum

from markdown_it import MarkdownIt

BULLET = r"[\s>]*(?:(?:[-*+•–]|\d+[.)])\s+)?(?:\[[ xX]\]\s+)?"
LONGEST_LABELLED_LINE = 2000
_LABELLED = re.compile(
    rf"""{BULLET} [*_`]* (?P<name>[a-z][a-z()\ _‐‑–-]{{0,10}}?[a-z)]) [*_`]* \s* [:：]
    (?: [*_]{{1,2}}(?=\s|`|$) | `(?=\s|$) )?  # Emphasis may close after the colon.
    (?P<rest>)""",
    re.IGNORECASE | re.VERBOSE,
)
_RULE = re.compile(r"\s*([-=*_]\s*){3,}")
_LIST_ITEM = re.compile(r"\s|[-*+•`]|\d+[.)]")


class Label(StrEnum):
    FILES = "files"
    DO = "do"
    DONE_WHEN = "done-when"


LABELS = {"files": Label.FILES, "file": Label.FILES, "do": Label.DO, "donewhen": Label.DONE_WHEN}  # By bare letters.


class Malformed(Exception):
    def __init__(self, line: int, fault: str) -> None:
        super().__init__(f"line {line}: {fault}")


@dataclass(frozen=True)
class PlanLine:
    number: int
    text: str
    fenced: bool = False

    @property
    def name(self) -> str:
        """The bare letters of the word or two before a colon, whether or not they are one of our labels."""
        found = self._labelled()
        return bare_letters(found["name"]) if found else ""

    @property
    def label(self) -> Label | None:
        return LABELS.get(self.name)

    def without_name(self) -> "PlanLine":
        found = self._labelled()
        return PlanLine(self.number, self.text[found.start("rest") :].strip()) if found else self

    def _labelled(self) -> re.Match[str] | None:
        return None if self.fenced else _LABELLED.match(self.text[:LONGEST_LABELLED_LINE])


@dataclass
class Section:
    title: str
    level: int
    number: int
    lines: list[PlanLine] = field(default_factory=list)

    @property
    def text(self) -> str:
        heading = f"{'#' * self.level} {self.title}".strip()
        return f"{heading}\n{joined(self.lines)}".strip()

    @property
    def labels(self) -> set[Label]:
        return {line.label for line in self.lines if line.label}

    def by_label(self) -> dict[Label | None, list[PlanLine]]:
        """Return the lines under each label, and under None the others."""
        groups: dict[Label | None, list[PlanLine]] = {None: []}
        current = None
        for line in self.lines:
            if line.label:
                current = line.label
                if current in groups:
                    fault = f"a second `{current}:` under one heading; give each step its own heading"
                    raise Malformed(line.number, fault)
                groups[current] = [line.without_name()]
                continue
            if current in (Label.FILES, Label.DONE_WHEN) and _ends_list(line, groups[current]):
                current = None
            groups[current].append(line)
        return groups


def read_sections(text: str) -> list[Section]:
    """Split a plan at its headings, and mark the lines that lie in code blocks."""
    fenced: set[int] = set()
    heading_levels = {}
    for block in MarkdownIt("commonmark").parse(text):
        if block.map and block.type == "fence":
            fenced.update(range(*block.map))
        elif block.map and block.type == "heading_open":
            heading_levels[block.map[0]] = int(block.tag.removeprefix("h"))
    sections = [Section("", 0, 1)]
    for index, raw in enumerate(text.split("\n")):
        line = PlanLine(index + 1, raw.rstrip(), index in fenced)
        level = heading_levels.get(index)
        if not level and not line.fenced and re.match(r"#{2,6}\w", raw):
            level = 2  # For Markdown "##Step" is no heading, but it is meant as one.
        if level and not line.label:  # For Markdown a label with a rule right under it is a heading too.
            sections.append(Section(raw.strip("# \t"), level, line.number))
        elif line.fenced or not _RULE.fullmatch(raw):
            sections[-1].lines.append(line)
    return sections


def joined(lines: list[PlanLine]) -> str:
    return "\n".join(line.text for line in lines)


def bare_letters(name: str) -> str:
    return "".join(filter(str.isalpha, name.lower()))


def _ends_list(line: PlanLine, so_far: list[PlanLine]) -> bool:
    """Return whether ordinary text resumes at this line, after a list of files or commands."""
    if line.name and "`" not in line.text:
        return True
    is_first = not any(earlier.text for earlier in so_far)
    return not (is_first or line.fenced or not line.text or _LIST_ITEM.match(line.text))
