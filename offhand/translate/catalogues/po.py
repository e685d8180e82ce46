"""gettext's PO. polib reads it; an answer replaces only the entry's own `msgstr` lines."""

import gettext
import io
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import polib

from offhand.core.wording import brief
from offhand.formats.gettext_po import parse
from offhand.translate import placeholders
from offhand.translate.catalogues.catalogue import Catalogue, Message, Pair, Refused, Text

_TRANSLATION = re.compile(r'^[ \t]*msgstr.*(?:\n[ \t]*(?:msgstr|").*)*', re.M)
_OBSOLETE = re.compile(r"(?:^#[^~\n].*\n)*(?:^#~.*\n?)+\n?", re.M)
# A line with only that flag, the earlier msgid, or the flag among others.
_FUZZY = re.compile(r"^#, *fuzzy *\n|^#\|.*\n|^(#,.*?)(?: fuzzy,|, fuzzy$)", re.M)
_RULE = re.compile(r"nplurals\s*=\s*(\d+)\s*;\s*plural\s*=\s*([^;]+)")
_EMPTY_HEADER = 'msgid ""\nmsgstr ""\n\n'


@dataclass
class _Entry:
    parsed: polib.POEntry
    head: str  # All from the previous entry's end to this one's `msgstr`.
    translation: str

    def set(self, translation: str) -> None:
        """Replace the `msgstr` lines, and take off what marks them as fuzzy."""
        self.translation = translation
        above, blank_line, own = self.head.rpartition("\n\n")
        self.head = above + blank_line + _FUZZY.sub(r"\1", own)


class _File:
    def __init__(self, text: str) -> None:
        parsed = parse(text)
        self.metadata = parsed.metadata
        live = [entry for entry in parsed if not entry.obsolete]
        if len(_TRANSLATION.findall(text)) == len(live):
            text = _EMPTY_HEADER + text
        places = list(_TRANSLATION.finditer(text))
        if len(places) != len(live) + 1:
            raise ValueError("an entry has no msgstr, or more than one")
        ends = [0, *(place.end() for place in places)]
        entries = []
        for entry, place, start in zip([polib.POEntry(), *live], places, ends, strict=False):
            entries.append(_Entry(entry, text[start : place.start()], place[0]))
        self.header = entries[0]
        self.entries = {entry.parsed.msgid_with_context: entry for entry in entries[1:]}
        if len(self.entries) < len(live):
            raise ValueError("a msgid occurs twice")
        self.rest = text[ends[-1] :]

    def add(self, key: str, model: _Entry) -> _Entry:
        """Add a copy of the source's entry, and drop an obsolete one that gettext would take for its duplicate."""

        def unless_revived(obsolete: re.Match[str]) -> str:
            return "" if any(entry.msgid_with_context == key for entry in parse(obsolete[0])) else obsolete[0]

        if polib.escape(model.parsed.msgid[:20]) in self.rest:
            self.rest = _OBSOLETE.sub(unless_revived, self.rest)
        self.entries[key] = _Entry(model.parsed, "\n\n" + model.head.rpartition("\n\n")[2].lstrip("\n"), "")
        return self.entries[key]

    def set_field(self, name: str, value: str) -> None:
        field = f'"{name}: {value}\\n"'
        old = re.compile(rf'"{name}:(?:(?!\\n").)*(?:\n"(?:(?!\\n").)*)*?\\n"')
        text, count = old.subn(lambda _: field, self.header.translation, count=1)
        self.header.translation = text if count else f"{text}\n{field}"

    def printed(self) -> str:
        entries = [self.header, *self.entries.values()]
        return "".join(entry.head + entry.translation for entry in entries) + self.rest


class PoCatalogue(Catalogue):
    bilingual = True
    fixed_forms = True

    def __init__(self, pair: Pair) -> None:
        super().__init__(pair)
        self._source = _File(pair.source)
        self._is_new = not pair.target.strip()
        self._target = _File(pair.target) if pair.target.strip() and pair.target != pair.source else self._source
        self._keys: dict[str, str] = {}
        for number, (key, entry) in enumerate(self._source.entries.items(), 1):
            message_id = key.replace("\x04", ": ")
            if len(message_id) > 60:
                message_id = f"{brief(message_id, 24)} ({number})"
            if entry.parsed.msgid.strip():
                self._keys[self._add(self._message(message_id, key, entry.parsed))] = key

    @staticmethod
    def stated_languages(text: str) -> list[str]:
        return re.findall(r'"Language: *([\w@-]+)', text)[:1]

    def escaped(self, message: Message, text: str) -> str:
        key = self._keys[message.id]
        entries = [file.entries[key] for file in (self._source, self._target) if key in file.entries]
        _check_format(message.general_source, text, {flag for entry in entries for flag in entry.parsed.flags})
        return text

    def written(self, answers: Mapping[str, Text]) -> str:
        if self._is_new:
            for blank in self._target.entries.values():
                blank.translation = self._translation({} if blank.parsed.msgid_plural else "")
        for message_id, answer in answers.items():
            key = self._keys[message_id]
            entry = self._target.entries.get(key)
            if entry is None or entry.parsed.msgid_plural != self._source.entries[key].parsed.msgid_plural:
                entry = self._target.add(key, self._source.entries[key])
            entry.set(self._translation(answer))
        if answers:
            self._complete_header()
        return self._target.printed() if answers or self._is_new else self.pair.target

    @cached_property
    def _is_own_header(self) -> bool:
        """Return whether the target's header is its own, and no copy of another language's."""
        stated = self._target.metadata.get("Language", "")
        return not self._is_new and (not stated or stated.startswith(self.pair.language.base))

    @cached_property
    def _rule(self) -> str:
        stated = self._target.metadata.get("Plural-Forms", "")
        return stated if self._is_own_header and _RULE.search(stated) else self.pair.language.gettext_rule()

    @cached_property
    def _slots(self) -> list[str]:
        """Return the CLDR category of each `msgstr[n]`: the one that most of its numbers have."""
        count, expression = _RULE.findall(self._rule)[0]
        slot_of = gettext.c2py(expression.strip())
        votes: list[Counter[str]] = [Counter() for _ in range(min(int(count), 10))]
        for number in range(200):
            if slot_of(number) < len(votes):
                votes[slot_of(number)][self.pair.language.category_of(number)] += 1
        return [max(vote, key=vote.__getitem__) if vote else "other" for vote in votes]

    def _message(self, message_id: str, key: str, entry: polib.POEntry) -> Message:
        twin = None if self._is_new else self._target.entries.get(key)
        if twin and twin.parsed.msgid_plural != entry.msgid_plural:
            twin = None
        outdated = twin is not None and twin.parsed.fuzzy
        if not entry.msgid_plural:
            # Where msgids are mere keys, the English file has the text.
            has_text = self.pair.source != self.pair.target and self.pair.source_language.base == "en"
            source = entry.msgstr if has_text and entry.msgstr else entry.msgid
            return Message(message_id, source, twin and twin.parsed.msgstr or None, (), outdated, entry.comment)
        texts = twin.parsed.msgstr_plural if twin else {}
        current = {form: texts[slot] for slot, form in enumerate(self._slots) if texts.get(slot)}
        source_forms = {"one": entry.msgid, "other": entry.msgid_plural}
        forms = tuple(dict.fromkeys(self._slots))
        return Message(message_id, source_forms, current or None, forms, outdated, entry.comment)

    def _translation(self, answer: Text) -> str:
        if isinstance(answer, str):
            return _field("msgstr", answer)
        return "\n".join(_field(f"msgstr[{slot}]", answer.get(form, "")) for slot, form in enumerate(self._slots))

    def _complete_header(self) -> None:
        file = self._target
        code = self.pair.language.code.replace("-", "_")
        if code and not (self._is_own_header and file.metadata.get("Language")):
            file.set_field("Language", code)
            file.header.set(file.header.translation)
        has_plurals = any(entry.parsed.msgid_plural for entry in file.entries.values())
        stated_rule = file.metadata.get("Plural-Forms")
        if stated_rule != self._rule and (has_plurals or stated_rule or self._is_new):
            file.set_field("Plural-Forms", self._rule)
        if "charset=utf-8" not in file.metadata.get("Content-Type", "").lower():
            file.set_field("Content-Type", "text/plain; charset=UTF-8")


def _check_format(source: str, text: str, flags: set[str]) -> None:
    """Raise Refused for what `msgfmt --check-format` refuses under these flags, though other programs take it."""
    if flags & {"python-format", "lua-format"} and "1$" in text and "1$" not in source:
        raise Refused("this program cannot number its % placeholders, so they must keep their order")
    kept = placeholders.marks_of(text).positional
    lost = placeholders.marks_of(source).positional.keys() - kept.keys()
    if not lost or placeholders.is_date_pattern(source):
        return
    # Python's `%` raises for an argument that is left over. C's printf finds one only by the types of those before it.
    needs_all = flags & {"python-format", "lua-format", "ruby-format"}
    has_a_gap = flags & {"c-format", "objc-format"} and min(lost) < max(kept, default=0)
    if needs_all or has_a_gap:
        raise Refused(f"it lost placeholder no. {min(lost)}, which this program needs even in a form for one number")


def _field(name: str, text: str) -> str:
    """Return a `msgstr` as gettext writes it, with a line for each of the text's."""
    lines = io.StringIO(text).readlines()
    if len(lines) > 1:
        lines.insert(0, "")
    return f"{name} " + "\n".join(f'"{polib.escape(line)}"' for line in lines or [""])
