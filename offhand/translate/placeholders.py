"""The parts of a message that a translation must leave alone, in every common framework."""

import re
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from offhand.formats.format import BADGE_ADDRESS

_PRINTF = r"%(?:\d+\$)?[-+#0,]?\d*(?:\.[\d*]+)?(?:hh|ll|[hlqz])?[sdifuxXeEgcrp@]"
_URL = r"https?://[\w./?=&#~+%:@-]*[\w/]"
# Ends a turn in a chat template, as <|im_end|> does. A server that is set up wrongly lets it through.
MODEL_MARKER = r"<[|｜][^\s<>|｜]{1,40}[|｜]>"
_MARK = re.compile(
    rf"""\{{\{{\{{?[^{{}}]{{1,120}}\}}\}}\}}? | \{{%[^{{}}]{{1,300}}%\}} | [%$]\{{[^{{}}]{{1,120}}\}}
    | \$t\([^()]{{1,120}}\) | (?P<percent>%%) | %<\w+>[\d.]*[a-z]? | %\(\w+\)[-+\#0]?\d*(?:\.\d+)?[a-zA-Z]
    | %(?:\d\$)?\#@\w+@ | %arg\b | %[a-z_]{{3,}}% | \$[A-Z][A-Z_\d]+\$ | OFFHAND_MASK_\d+_ | @(?:\.\w+)?:[\w.]*\w
    | {MODEL_MARKER} | {_URL} | (?P<printf>(?<![\d%]){_PRINTF}|(?<=\d)%\d\$[sd@])
    | (?P<tag></?[a-zA-Z\d][\w:.-]*)(?P<attributes>\s(?:"[^"]*"|[^<>"]){{0,600}}?)?/?>
    | (?P<brace>\{{\s*(?P<argument>[^\s{{}},:!]{{0,60}})\s*(?:[,:!][^{{}}]{{0,80}})?\}})""",
    re.X | re.A,
)
_MARKDOWN_MARK = re.compile(
    r"(?<!`)(`+)(?!`)[\s\S]*?(?<!`)\1(?!`)|\]\(\s*(<[^>]*>|(?:[^\s()]|\([^\s()]*\))*)|\]\[[^\[\]]+\]|\[\^[^\]]+\]"
)
# An image that is a link, or that a badge service draws. Its text names a service, and mostly stays as it is.
_BADGE_TEXT = re.compile(rf"(?<=\[!\[)[^\[\]]*|(?<=!\[)[^\[\]]*(?=\]\({BADGE_ADDRESS})")
# These are placeholders only where the source has them, since a translation may well say "$5" or "Note:this".
_LITERAL = re.compile(
    r"(?<![^\s(\"'])(?::[a-z][a-z_]{2,}(?![\w:/])|\$[a-z_]\w+)|(?<![\d%])%L?[1-9](?![\d$.,a-zA-Z])|__[a-zA-Z]+__"
    r"|`[^`'\n]+`(?!\w)"
    r"|(?<=>)[^<>%{]+(?=</xliff:g>)|[\w.+-]+@[\w-]+\.[a-z]{2,}(?<!example\.com)\b|\$1(?![\d.,]\d|\d)",
    re.A,
)
_REPEATED_CONVERSION = re.compile(r"^[^%|]*(%\w)[^|]*\|[^%|]*\1")  # As in "%d file|%d files".
_CHOICE = re.compile(r"\{\s*\w+\s*,\s*(?:plural|selectordinal|select)\s*,")
_ATTRIBUTE = re.compile(r"""([\w:-]+)=("[^"]*"|'[^']*'|\{[^{}]*\})""")
_TRANSLATED_ATTRIBUTES = {"title", "alt", "label", "aria-label", "placeholder", "description", "text", "example", "dir"}
_DATE_FIELD = re.compile(r"%[-_0^]?([a-zA-Z])(?![a-z]{2})")
_DATE_FIELDS = {"year": "YyFD", "month": "mBbhFD", "day": "deFD", "hour": "HIklRT", "minute": "MRT"}


class Choice(NamedTuple):
    """An ICU plural or select."""

    name: str
    type: str
    branches: dict[str, str]  # The text of each, with its arguments in braces.


class Marks(NamedTuple):
    named: frozenset[str]  # Each counts once, since a language may repeat it.
    positional: dict[int, str]  # printf's conversions, by the argument that each takes.
    counted: Counter[str]  # Tags, and other marks of which there must be as many.
    choices: list[Choice]
    wording: str  # What is left for a translator.
    tags_nest: bool
    mixes_numbering: bool  # As in `%1$s %s`, which most printf refuse.

    @property
    def arguments(self) -> frozenset[str]:
        return self.named | {f"{conversion} (argument {place})" for place, conversion in self.positional.items()}


def is_icu(text: str) -> bool:
    return bool(_CHOICE.search(text))


@lru_cache(maxsize=512)
def marks_of(text: str, markdown: bool = False) -> Marks:
    """Return a message's placeholders, tags and choices, and the wording that is left without them."""
    named: set[str] = set()
    choices: list[Choice] = []
    if markdown:
        named.update(_normalised(mark[0]) for mark in _MARKDOWN_MARK.finditer(text))
        text = _MARKDOWN_MARK.sub(" ", _BADGE_TEXT.sub("", text))
    elif is_icu(text):
        from pyicumessageformat import Parser

        with suppress(SyntaxError):  # Its braces are then left in the wording, where they count as strays.
            text = _flattened(Parser({"require_other": False}).parse(text.replace("'", "’")), choices)
    conversions = []
    tags = []
    counted: Counter[str] = Counter()
    for mark in _MARK.finditer(text):
        if mark["printf"] and not markdown:
            conversions.append(mark[0])
        elif mark["tag"]:
            attributes = _ATTRIBUTE.findall(mark["attributes"] or "")
            fixed = sorted(f"{name}={value[1:-1]}" for name, value in attributes if name not in _TRANSLATED_ATTRIBUTES)
            tags.append(mark["tag"])
            counted[" ".join([mark["tag"], *fixed]) + ">"] += 1
        elif mark["brace"] and not mark["argument"]:
            counted["{}"] += 1
        elif mark["brace"]:
            named.add(f"{{{mark['argument']}}}")
        elif not mark["percent"]:
            named.add(re.sub(r"\s|(?<=[\s?:])'[^']*'", "", mark[0]))  # An expression may hold text to translate.
    if _REPEATED_CONVERSION.search(text):  # Each variant takes the same arguments.
        conversions = max((re.findall(_PRINTF, variant) for variant in text.split("|")), key=len)
    mixes_numbering = len({"$" in conversion for conversion in conversions}) > 1
    wording = _MARK.sub(" ", text)
    return Marks(frozenset(named), _by_argument(conversions), counted, choices, wording, _nest(tags), mixes_numbering)


def has_printf(text: str) -> bool:
    return bool(marks_of(text).positional)


def literals(source: str) -> list[str]:
    """Return the pieces of a source text that its translation must have too."""
    return _LITERAL.findall(source)


def date_fields(text: str) -> set[str]:
    """Return what a strftime pattern shows."""
    letters = {field.lstrip("-_0^")[:1] for field in text.split("%")[1:]}
    return {field for field, codes in _DATE_FIELDS.items() if letters.intersection(codes)}


def is_date_pattern(text: str) -> bool:
    return "%" in text and bool(set(_DATE_FIELD.findall(text)) & set("YyBbHIMm"))


def _normalised(markdown_mark: str) -> str:
    mark = " ".join(markdown_mark.split())
    return mark.casefold() if mark.startswith("][") else mark


def _by_argument(conversions: list[str]) -> dict[int, str]:
    """Return printf's conversions by the argument that each takes, whether or not they are numbered."""
    found: dict[int, str] = {}
    unnumbered = 0
    for conversion in conversions:
        number, dollar, _ = conversion[1:].partition("$")
        if not dollar:
            unnumbered += 1
        place = int(number) if dollar else unnumbered
        letter = "%" + conversion.lstrip("%$0123456789-+#,.*").replace("i", "d")
        known = found.get(place, letter)
        found[place] = letter if known == letter else f"{known} and {letter}"
    return found


def _nest(tags: list[str]) -> bool:
    """Return whether tags, each given as `<b` or `</b`, nest. One that is never closed, as `<br`, is passed over."""
    closed = {tag.replace("</", "<") for tag in tags if tag.startswith("</")}
    open_tags = [""]
    for tag in tags:
        if tag in closed:
            open_tags.append(tag)
        elif tag.startswith("</") and open_tags.pop() != tag.replace("</", "<"):
            return False
    return len(open_tags) == 1


def _flattened(nodes: list[Any], choices: list[Choice]) -> str:
    """Return a parsed ICU message with all its branches in a row, and add its choices to the list."""
    pieces = []
    for node in nodes:
        if isinstance(node, str):
            pieces.append(node)
        elif "options" in node:
            branches = {key: _flattened(inner, choices) for key, inner in node["options"].items()}
            choices.append(Choice(node["name"], node["type"], branches))
            pieces.append(" ".join(branches.values()))
        else:
            pieces.append(f"{{{node['name']}}}")
    return "".join(pieces)
