"""Markdown and MDX as a row of blocks, each with the places where it holds prose."""

import re
from collections.abc import Iterator
from enum import StrEnum
from functools import cache, lru_cache
from itertools import accumulate, groupby
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from offhand.core.fences import code_blocks
from offhand.core.finding import Finding
from offhand.formats.format import BADGE_ADDRESS, Part, Prose, Unit, first_difference

_FRONT_MATTER = re.compile(r"---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|\Z)")
_NESTING = 10  # Of braces. A regular expression needs a bound.
_EXPRESSION = r"\{(?:`(?:[^`\\]|\\.)*+`|[^{}]|" * _NESTING + r"\{\}" + r")*+\}" * _NESTING
_TAG = rf"""</?(?:[A-Za-z][\w.-]*(?=[\s/>])(?:"[^"]*"|'[^']*'|{_EXPRESSION}|[^<>"'{{])*+)?>"""
# Markdown's rules do not hold inside an MDX tag that runs over several lines.
_LONG_TAG = re.compile(rf"^[ \t]*(?![^\n]*>[ \t]*$){_TAG}[ \t]*$", re.M)
_MARKUP = rf"{_TAG}|<!--[\s\S]*?-->|\{{[%{{:/].*?[%}}/]?\}}+|\[![A-Z]+\]|\[\[toc\]\]|\$\$[\s\S]*?\$\$"
_MARKUP_LINES = re.compile(rf"""^(?:(?>[ \t]*(?:{_MARKUP}))++[ \t]*|(?::::|<<<|!!! |\?\?\?|=== ").*)$""", re.M)
_LABEL = re.compile(
    r"""\s(?:title|alt|label|aria-label|description|summary|placeholder|caption)="([^"\n{]+)"
    | :::+\ ?[\w-]+\[([^\]\n]+)\] | :::+\ ?(?:tip|note|info|warning|danger|caution|details)\ +([^{\n]*[^{\s])
    | (?:!!!|\?\?\?\+?|===)\ [\w\ ]*"([^"\n]+)" """,
    re.X,
)
_BADGE_TAG = re.compile(rf'<img\b[^<>]*\bsrc="{BADGE_ADDRESS}')
_VERBATIM_HTML = re.compile(r"\s*<(pre|script|style|textarea|!--|\?|!\[CDATA)", re.I)
_INDENTED_PROSE = re.compile(r'^(!!!|\?\?\?\+?|===) [\w"]', re.M)  # MkDocs indents what an admonition holds.
_HEADING_ID = re.compile(r"\s*\{[#:][^{}]*\}$")
_NOT_WORDS = re.compile(rf"`+[^`]*`+|\]\([^)]*\)|<?https?://\S+|{_TAG}")
_TRANSLATED_KEYS = {"title", "description", "summary", "subtitle", "tagline", "excerpt", "label", "sidebar_label"}
_TRANSLATED_KEYS |= {"text", "details", "alt", "linkTitle", "linkText", "caption", "content"}


class Setting(StrEnum):
    """Where a piece of prose stands, which decides how it is written."""

    PARAGRAPH = "paragraph"
    HEADING = "heading"
    CELL = "cell"
    LABEL = "label"  # An attribute's value, or a directive's title.
    HTML = "html"
    YAML = "yaml"


class Span(NamedTuple):
    setting: Setting
    start: int
    end: int
    text: str
    margin: str = ""  # What each further line starts with, inside a quote or a list.


class Block(NamedTuple):
    shape: str  # Equal for a block and its translation.
    start: int  # Blocks are whole lines. `end` is before the last line end.
    end: int
    spans: tuple[Span, ...] = ()

    @property
    def is_heading(self) -> bool:
        return self.shape.startswith("h")


class Markdown(Prose):
    def reads(self, text: str) -> bool:
        return True

    def syntax(self, old: str | None, new: str) -> list[Finding]:
        if _has_open_fence(new) and not _has_open_fence(old or ""):
            return [Finding("not valid markdown: a code fence is never closed")]
        if old and _FRONT_MATTER.match(old) and not _FRONT_MATTER.match(new) and "---" in new[:2000]:
            return [Finding("not valid markdown: the front matter must stay at the top, between two `---`")]
        return []

    def parts(self, text: str) -> list[Part]:
        found = []
        line = 1
        counted = 0
        for block in blocks(text, self.name):
            line += text.count("\n", counted, block.start)
            counted = block.start
            raw = text[block.start : block.end]
            part = Part(Unit.PASSAGE, raw.strip(), raw, line, line + raw.count("\n"))
            if block.shape == "row":
                part = part._replace(unit=Unit.ROW)
            elif block.is_heading:
                title = raw.partition("\n")[0].strip("# ")
                part = part._replace(unit=Unit.SECTION, name=title, depth=int(block.shape[1]) - 1)
            found.append(part)
        return found

    def behaviour(self, old: str, new: str) -> list[Finding]:
        pages = [re.sub(r"<!--[\s\S]*?-->", "", parser(inline=True).render(text)) for text in (old, new)]
        return first_difference(*map(str.split, pages))


@cache
def parser(html: bool = True, indented_code: bool = True, inline: bool = False) -> MarkdownIt:
    rules = {"code": indented_code, "inline": inline}
    built = MarkdownIt("commonmark", {"html": html}).enable("table")
    return built.disable([rule for rule, wanted in rules.items() if not wanted])


@lru_cache(maxsize=6)
def blocks(text: str, dialect: str) -> list[Block]:
    """Return a page's blocks. Every line that is not blank is in exactly one."""
    return _BlockReader(text, dialect).read()


def has_words(text: str) -> bool:
    return any(map(str.isalpha, _NOT_WORDS.sub("", text)))


def _without_long_tags(mdx: str) -> str:
    """Return a text with blank lines for each tag that runs over several, unless it is in a code block."""
    lines = mdx.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    in_code = {starts[number] for block in code_blocks(lines) for number in block}
    return _LONG_TAG.sub(lambda tag: tag[0] if tag.start() in in_code else "\n" * tag[0].count("\n"), mdx)


def _has_open_fence(text: str) -> bool:
    for token in parser().parse(text + "\n"):
        if token.type == "fence" and token.map:
            first, after = token.map
            lines_of_marks = after - first - token.content.count("\n")
            if lines_of_marks < 2:
                return True
    return False


class _BlockReader:
    def __init__(self, text: str, dialect: str) -> None:
        self.text = text.replace("\r", " ").replace("\0", " ")  # The parser would count and keep these otherwise.
        self.dialect = dialect
        self.is_mdx = dialect == "mdx"
        self.lines = self.text.split("\n")
        self.starts = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self.module_code = ""  # An MDX import or export that has not ended yet.

    def read(self) -> list[Block]:
        front = _FRONT_MATTER.match(self.text)
        body = "\n" * front[0].count("\n") + self.text[front.end() :] if front else self.text
        found = list(self._front_matter(front)) if front else []
        if self.is_mdx:
            body = _without_long_tags(body)
        indented_code = self.dialect == "markdown" and not _INDENTED_PROSE.search(body)
        tokens = parser(not self.is_mdx, indented_code).parse(body)
        for at in range(len(tokens)):
            found += self._blocks_of(tokens, at)
        return sorted(found + list(self._other_lines(found)), key=lambda block: block.start)

    def _block(self, shape: str, first: int, after: int, spans: tuple[Span, ...] = ()) -> Block:
        while after > first + 1 and not self.lines[after - 1].strip():
            after -= 1
        return Block(shape, self.starts[first], self.starts[after] - 1, spans)

    def _other_lines(self, found: list[Block]) -> Iterator[Block]:
        ends = {block.start: block.end for block in found}
        covered = -1
        for number, line in enumerate(self.lines):
            covered = ends.get(self.starts[number], covered)
            if line.strip() and self.starts[number] > covered:
                yield self._block("markup", number, number + 1, self._labels(number, number + 1))

    def _front_matter(self, front: re.Match[str]) -> Iterator[Block]:
        from offhand.formats import yaml_tree

        try:
            keys = yaml_tree.parse(front[1]).children
        except ValueError:
            return
        for key in keys:
            spans = []
            for leaf in key.leaves():
                if leaf.key in _TRANSLATED_KEYS and leaf.text and has_words(leaf.text):
                    start = front.start(1) + leaf.start + len(leaf.head)
                    spans.append(Span(Setting.YAML, start, start + len(leaf.value), leaf.text))
            end = self.text.index("\n", front.start(1) + key.end)
            yield Block(f"front matter {key.key}", front.start(1) + key.start, end, tuple(spans))

    def _blocks_of(self, tokens: list[Token], at: int) -> list[Block]:
        token = tokens[at]
        if not token.map:
            return []
        first, after = token.map
        if token.type in ("fence", "code_block"):
            return [self._block("code", first, after)]
        if token.type == "heading_open":
            title = _HEADING_ID.sub("", tokens[at + 1].content)
            return [self._block(token.tag, first, after, self._in_line(first, [title], Setting.HEADING))]
        if token.type == "tr_open":
            return [self._block("row", first, after, self._in_line(first, _cells(tokens, at), Setting.CELL))]
        if token.type == "html_block" and _VERBATIM_HTML.match(token.content):
            return [self._block("markup", first, after)]
        if token.type == "html_block":
            return list(self._runs(token.content.rstrip("\n"), first, "paragraph", Setting.HTML))
        if token.type != "paragraph_open":
            return []
        content = tokens[at + 1].content
        if self._is_module_code(content, token.level):
            return [self._block("markup", first, after)]
        shape = "item" if at and tokens[at - 1].type == "list_item_open" else "paragraph"
        return list(self._runs(content, first, shape, Setting.PARAGRAPH))

    def _is_module_code(self, content: str, level: int) -> bool:
        if not self.module_code and not (self.is_mdx and level == 0 and content.startswith(("import ", "export "))):
            return False
        code = self.module_code + content.replace("\\`", "")
        is_open = code.count("`") % 2 or code.count("{") > code.count("}")
        self.module_code = code if is_open else ""
        return True

    def _in_line(self, number: int, texts: list[str], setting: Setting) -> tuple[Span, ...]:
        spans = []
        at = self.starts[number]
        for text in texts:
            start = self.text.find(text, at, at + len(text) + len(self.lines[number]))
            if start >= 0:
                at = start + len(text)
                if has_words(text):
                    spans.append(Span(setting, start, at, text))
        return tuple(spans)

    def _runs(self, content: str, first: int, shape: str, setting: Setting) -> Iterator[Block]:
        """Yield a paragraph or a piece of HTML, cut where lines of prose and lines of mere markup alternate."""
        rows = [row.lstrip() for row in content.split("\n")]
        blanked = _MARKUP_LINES.sub(lambda markup: "\n" * markup[0].count("\n"), "\n".join(rows)).split("\n")
        numbers = range(len(rows))
        for is_prose, group in groupby(numbers, key=lambda number: bool(blanked[number].strip())):
            run = list(group)
            top = first + run[0]
            after = first + run[-1] + 1
            if is_prose:
                spans = self._prose([rows[number] for number in run], top, setting)
                yield self._block(shape, top, after, spans)
            elif any(self.lines[number].strip() for number in range(top, after)):
                yield self._block("markup", top, after, self._labels(top, after))

    def _prose(self, rows: list[str], top: int, setting: Setting) -> tuple[Span, ...]:
        text = "\n".join(rows).rstrip()
        column = self.lines[top].rfind(rows[0].rstrip())
        if column < 0 or not has_words(text):
            return ()
        last = top + len(rows) - 1
        end = self.starts[last] + len(self.lines[last].rstrip())
        margin = re.sub(r"[^>\t]", " ", self.lines[top][:column])
        marker = re.match(r"\[[ xX]\] +|\[\^[^\]]+\]: *|", text)  # A task's box, or a footnote's label.
        skip = marker.end() if marker else 0
        return (Span(setting, self.starts[top] + column + skip, end, text[skip:], margin),)

    def _labels(self, top: int, after: int) -> tuple[Span, ...]:
        spans = []
        for label in _LABEL.finditer(self.text, self.starts[top], self.starts[after] - 1):
            group = label.lastindex or 0
            if has_words(label[group]) and not self._is_in_a_badge(label):
                spans.append(Span(Setting.LABEL, *label.span(group), label[group]))
        return tuple(spans)

    def _is_in_a_badge(self, label: re.Match[str]) -> bool:
        tag = self.text.rfind("<", max(label.start() - 500, 0), label.start())
        return tag >= 0 and bool(_BADGE_TAG.match(self.text, tag))


def _cells(tokens: list[Token], row: int) -> list[str]:
    cells = []
    at = row
    while tokens[at].type != "tr_close":
        if tokens[at].type == "inline":
            cells.append(tokens[at].content.replace("|", "\\|"))
        at += 1
    return cells
