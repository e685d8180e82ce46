"""Find the secrets in a text, by the rules in mask_rules.toml."""

import re
import string
from collections.abc import Iterable, Iterator

from offhand.secrets import mask_rules
from offhand.secrets.mask_blocks import inserted_columns, kubernetes_secrets, table_columns, value_fields
from offhand.secrets.mask_files import FileKind, is_named, kind_of
from offhand.secrets.mask_rules import Bar, Rule, Span, compiled, span_of
from offhand.secrets.mask_values import (
    bar_of,
    clears,
    decoded,
    is_distinctive,
    is_mixed,
    is_name,
    is_random,
    is_reference,
    lowered,
    words,
)

LOOK_BACK = 320
_LABEL_CHARACTERS = string.ascii_letters + string.digits + "_.-"
_DIFF_HEADER = re.compile(r'^diff --(?:git "?a/.* "?b/|cc )(.*?)"?$(?:\n(?!@@|diff --).*)*', re.M)
# With every character of a token made an x, looking for long words is a plain search, which is many times quicker.
_AS_X = bytes(ord("x") if chr(byte) in f"{_LABEL_CHARACTERS}$+/~:,=" else ord(" ") for byte in range(256))
_LONG_WORD = re.compile(b"x" * 16 + b"x*")
_UNLIKE_A_NAME = re.compile(r"\d|[A-Z]{3}|[a-z]{16}")
_ASSIGNED = re.compile(r"""[=:][ \t>]{0,9}+["']?([\w+/-]{8,20000}+={0,2})(?![^\s"',;])""", re.A)
_ASSIGNED_LITERAL = re.compile(r"""[=:][ \t>]{0,9}+(?:"([^\s"\\/]{8,400})"|'([^\s'\\/]{8,400})')""")
_ANY_VALUE = re.compile(
    r"""^[-+ \t]*+(?!@@)(?:(?:export )?["']?[\w.-]{1,80}["']?[ \t]*[=:](?![=\n]))?[ \t]*+(\S.*)""", re.M
)
_WORD_OF_A_VALUE = re.compile(r"[\w+!%^*-]+")
_EXPRESSION = re.compile(
    r"""[\w$@:.>?!&*-]*+[(\[{<]  # A call, an index or a generic type
    | [A-Za-z_$@][\w$]*(?:(?:\??\.|->|::)[A-Za-z_]+)+\W*$  # An attribute
    | [a-z_]+[,)]+:?$  # An argument""",
    re.X,
)
_COMMENT = re.compile(r"(?:^|\s)(?:#|//|/?\*|<!--)")


def secrets_in(text: str, name: str) -> list[Span]:
    """Where the secrets are, in no order. Spans may overlap, and none crosses a line's end."""
    is_diff = "diff --" in text and kind_of(name, text) is FileKind.TEXT
    headers = list(_DIFF_HEADER.finditer(text)) if is_diff else []
    starts = [0, *(header.end() for header in headers)]
    ends = [*(header.start() for header in headers), len(text)]
    names = [name, *(header[1] for header in headers)]
    spans = []
    for start, end, part_name in zip(starts, ends, names, strict=True):
        part = _Search(text[start:end], part_name)
        spans += [(start + left, start + right) for left, right in part.spans()]
    return spans


def certain_secrets_in(text: str) -> list[Span]:
    """Return the secrets that are no examples: makers' tokens, private keys, and generated keys under a label."""
    search = _Search(text, "")
    keys = search.places(rule for rule in mask_rules.PLACES if rule.bar is Bar.ANY)
    generated = [span for span in search.spans() if is_random(text[slice(*span)])]
    spans = [*search.shapes(), *keys, *generated]
    # A sentence's punctuation must not go into a file as a part of the secret.
    return [(start, start + len(text[start:end].rstrip(".,;:!?)"))) for start, end in spans]


def unlabelled_in(text: str) -> Iterator[Span]:
    """For a person's own settings: every quoted value that looks like a password."""
    for found in _ASSIGNED_LITERAL.finditer(text):
        if clears(Bar.MIXED, found[1] or found[2]):
            yield span_of(found)


def in_secret_settings(text: str, name: str) -> Iterator[Span]:
    """For a file such as .env.test: what any settings file hides, and any word of a value that looks like a key."""
    yield from secrets_in(text, "settings.conf")
    is_a_store = is_named("doubtful", name)  # In a secrets.yml, every literal is one.
    for found in _ANY_VALUE.finditer(text):
        value = found[1].strip("\"', \r")
        if is_a_store and clears(Bar.LITERAL, value) and not value.endswith(":"):
            start = text.index(value, found.start(1))
            yield start, start + len(value)
        for word in _WORD_OF_A_VALUE.finditer(text, *found.span(1)):
            is_compound = "_" in word[0] or "-" in word[0]  # As is test_db_1.
            if is_random(word[0]) or (is_distinctive(word[0]) and not is_compound):
                yield word.span()


class _Search:
    def __init__(self, text: str, name: str) -> None:
        self.text = text
        self.name = name
        self.kind = kind_of(name, text)
        self.ascii = text.encode("ascii", "replace").lower()  # One byte for each character.

    def spans(self) -> Iterator[Span]:
        if self.kind is FileKind.SECRET:
            yield from map(span_of, _ANY_VALUE.finditer(self.text))
            return
        yield from self.shapes()
        yield from self.places(mask_rules.PLACES)
        yield from self._labelled()
        yield from self._unlabelled()
        yield from kubernetes_secrets(self.text)
        if self.kind is not FileKind.MESSAGES:
            yield from inserted_columns(self.text)
        if self.kind is FileKind.TEXT:
            yield from table_columns(self.text, self.name)
        if is_named("private", self.name) and self.kind is FileKind.CODE:
            yield from unlabelled_in(self.text)

    def shapes(self) -> Iterator[Span]:
        shapes = compiled(rf"(?:(?<![A-Za-z0-9])|(?<=\\[nt])|(?<=%[23][0DA]))(?:{mask_rules.SHAPES})")
        for word in _LONG_WORD.finditer(self.ascii.translate(_AS_X)):
            if _UNLIKE_A_NAME.search(self.text, *word.span()):
                yield from (found.span() for found in shapes.finditer(self.text, *word.span()))

    def places(self, rules: Iterable[Rule]) -> Iterator[Span]:
        for rule in rules:
            for hint in rule.at:
                at = self.ascii.find(hint)
                while at >= 0:
                    found = self._match(rule, at, at)
                    if found:
                        yield from (span for span in self._values(rule, found) if self._counts_in_place(rule, span))
                    at = self.ascii.find(hint, at + 1)

    def _counts_in_place(self, rule: Rule, span: Span) -> bool:
        value = self.text[slice(*span)]
        if rule.bar is Bar.LITERAL and (
            value.lower() in ("pass", "password", "token") or self.kind is FileKind.MESSAGES
        ):
            return is_mixed(value) and not is_reference(value)
        return clears(rule.bar, value)

    def _match(self, rule: Rule, start: int, end: int) -> re.Match[str] | None:
        """Match a rule round the label or hint between these two places."""
        after = compiled(rule.pattern).match(self.text, end)
        if not after or not rule.before:
            return after
        before = compiled(rf"(?:{rule.before})\Z").search(self.text, self._line_start(start), start)
        if before and rule.pattern:
            return after
        return before

    def _values(self, rule: Rule, found: re.Match[str]) -> list[Span]:
        if rule.inner:
            return [span_of(inner) for inner in compiled(rule.inner).finditer(self.text, *span_of(found))]
        return [span_of(found)]

    def _line_start(self, at: int) -> int:
        earliest = max(at - LOOK_BACK, 0)
        return max(self.text.rfind("\n", earliest, at) + 1, earliest)

    def _label_start(self, at: int) -> int:
        earliest = max(at - 80, 0)
        head = self.text[earliest:at]
        return at - len(head.removeprefix(head.rstrip(_LABEL_CHARACTERS)).lstrip(".-"))

    def _labelled(self) -> Iterator[Span]:
        hints = compiled(rf"(?:{mask_rules.LABELS['hints']})[\wñ-]{{0,80}}+(?![;)]|,(?!\ ?value)|\.(?!equals))")
        read_up_to = 0
        for hint in hints.finditer(lowered(self.text)):
            if hint.start() < read_up_to:
                continue
            label = self._label_start(hint.start()), hint.end()
            bar = bar_of(self.text[slice(*label)])
            if bar is None:
                continue
            if self.kind is FileKind.MESSAGES:
                bar = max(bar, Bar.MIXED)
            for span in self._under_label(label, bar):
                read_up_to = span[1]
                yield span
            for field in value_fields(self.text, label):
                yield from self._under_label(field, bar)

    def _under_label(self, label: Span, bar: Bar) -> Iterator[Span]:
        name = self.text[slice(*label)]
        for rule in mask_rules.labelled_from(self.text, label[1]):
            if rule.label and not compiled(rule.label).search(name):
                continue
            if bar + rule.stricter > Bar.RANDOM or (rule.settings_only and self.kind is not FileKind.SETTINGS):
                continue
            found = self._match(rule, *label)
            if found:
                for span in self._values(rule, found):
                    yield from self._judged(rule, Bar(bar + rule.stricter), label, span)
                return

    def _judged(self, rule: Rule, bar: Bar, label: Span, span: Span) -> Iterator[Span]:
        start, end = span
        value = self.text[start:end]
        is_quoted = self.text[start - 1] in "\"'`" and self.text[end : end + 1] in "\"'`\\"
        if rule.bare and not is_quoted and not rule.settings_only:
            if not self._is_bare_value(label, start, value):
                return
            value = _without_closers(value)
        if clears(bar, value) and not self._is_code(self.text[slice(*label)], value, is_quoted):
            yield start, start + len(value)

    def _is_code(self, label: str, value: str, is_quoted: bool) -> bool:
        """An expression, a field's name as in PASSWORD = "password", or a message's key."""
        if self.kind is FileKind.CODE and not is_quoted and _EXPRESSION.match(value):
            return not is_random(value)
        if is_name(value) and (self.kind is FileKind.CODE or value.istitle() or value == label):
            return words(value) in words(label) or value.count(".") > 1
        return False

    def _is_bare_value(self, label_span: Span, start: int, value: str) -> bool:
        """Whether what follows a label without quotes is its value, and not code or the next word of a sentence."""
        if _EXPRESSION.match(value) and not (is_random(value) and "(" not in value):
            return False
        label = self.text[slice(*label_span)]
        joint = self.text[label_span[1] : start]
        line = self.text[self._line_start(label_span[0]) : label_span[0]]
        ends_line = self._ends_line(start + len(value))
        is_in_string = any((line + joint).count(quote) % 2 for quote in "\"'`")
        if self.kind is FileKind.CODE and not is_in_string:
            stands_alone = ends_line and not re.search(r"[_.]|[;,]$", value) and not bar_of(value)
            return is_mixed(value) and (stands_alone or bool(_COMMENT.search(line)))
        if (joint == ":" and "=" in value) or self.text.startswith(" = ", start + len(value)):
            return False
        if not is_name(_without_closers(value)):
            return True
        if line.endswith("-") and line.strip("+-"):  # An option. In prose, the next word is not its value.
            return not value.isupper() and (joint == "=" or self.kind is FileKind.SETTINGS or " -" in line[:-2])
        if joint == "=" or (self.kind is FileKind.SETTINGS and line.endswith((", ", "{", "{ ")) and joint == ": "):
            return True
        is_setting = not line.strip("+- \t") and not label.istitle() and self.kind is not FileKind.CODE
        return ends_line and (is_setting or label.isupper())

    def _unlabelled(self) -> Iterator[Span]:
        """Under any label: base64 that hides a secret, and a generated key in a variable."""
        for found in _ASSIGNED.finditer(self.text):
            value = found[1]
            if len(value) < 32 and value in (value.lower(), value.upper()):
                continue
            plain = decoded(value)
            if plain:
                ends_yaml_line = found[0] == f": {value}" and self._ends_line(found.end())
                is_secret = (ends_yaml_line and is_mixed(plain.strip())) or bool(secrets_in(plain, ""))
            else:
                is_secret = 20 <= len(value) <= 100 and self._is_private_variable(found.start()) and is_random(value)
            if is_secret:
                yield found.span(1)

    def _is_private_variable(self, end: int) -> bool:
        head = self.text[max(end - 60, 0) : end].rstrip("\"' ")
        name = head.removeprefix(head.rstrip(_LABEL_CHARACTERS))
        return name.isupper() and not compiled(mask_rules.LABELS["public"]).search(name.lower())

    def _ends_line(self, at: int) -> bool:
        return self.text[at : at + 1] in ("", "\n", "\r")


def _without_closers(value: str) -> str:
    """Without the punctuation of the text around it."""
    if re.search(r"[(\[{]", value):
        return value.rstrip(",;")
    return value.rstrip(",;)]}")
