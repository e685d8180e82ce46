"""The words that every kind of catalogue shares."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from offhand.translate.languages import UNKNOWN, Language

Text = str | dict[str, str]  # A plural is its forms by CLDR category.
_MASK_NUMBER = re.compile(r"(?<=OFFHAND_MASK_)\d+")  # It differs from call to call.


class Refused(ValueError):
    """Says what is wrong with one message, to the model and in the receipt."""


class Message(NamedTuple):
    id: str
    source: Text
    current: Text | None = None  # What the target has. Of a plural, the forms that are not empty.
    forms: tuple[str, ...] = ()  # Those that a plural must have in the target.
    outdated: bool = False  # Marked as fuzzy, or made from an earlier source text.
    note: str = ""  # From the developer to the translator.

    @property
    def general_source(self) -> str:
        return self.source if isinstance(self.source, str) else self.source["other"]


class Origins:
    """Which source text each translation was made from. It holds only hashes."""

    def __init__(self, known: dict[str, str] | None = None) -> None:
        self.known = known or {}

    def add(self, key: str, translation: Text, source: Text) -> None:
        place = _place(key, translation)
        self.known.pop(place, None)  # The latest come last.
        self.known[place] = digest(source)

    def add_all(self, triples: Iterable[tuple[str, Text, Text]]) -> None:
        for triple in triples:
            self.add(*triple)

    def source_of(self, key: str, translation: Text) -> str | None:
        return self.known.get(_place(key, translation)) if self.known else None


def _place(key: str, translation: Text) -> str:
    return digest((key, sorted(texts_of(translation))))


def digest(value: object) -> str:
    text = _MASK_NUMBER.sub("", repr(value))
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


@dataclass(frozen=True)
class Pair:
    """A source and its translation. For a file that is translated in place, the two texts are the same."""

    name: str  # The target's.
    source: str
    target: str = ""  # Empty for one that does not exist yet.
    language: Language = UNKNOWN
    source_language: Language = UNKNOWN
    origins: Origins = field(default_factory=Origins)
    linked: frozenset[str] = frozenset()  # The fragments that other pages link to.

    @property
    def changes_language(self) -> bool:
        return not self.language.code or self.language.base != self.source_language.base


class Catalogue:
    """The messages of a pair of files. Making one raises ValueError for a text that is not of its format."""

    bilingual = False  # The file holds the source texts beside the translations.
    multilingual = False  # It holds every language.
    fixed_forms = False  # A plural has a fixed number of forms, so that there is no place for another.
    markdown = False

    def __init__(self, pair: Pair) -> None:
        self.pair = pair
        self.messages: dict[str, Message] = {}

    @staticmethod
    def holds_messages(text: str) -> bool:
        return True

    @staticmethod
    def stated_languages(text: str) -> list[str]:
        """Return the languages that a file says it is translated into."""
        return []

    def escaped(self, message: Message, text: str) -> str:
        """Return an answer as it should read back from the file. Raises Refused for one that cannot stand there."""
        return text

    def written(self, answers: Mapping[str, Text]) -> str:
        """Return the target with these translations. Call it once."""
        raise NotImplementedError

    def note_origins(self, answers: Mapping[str, Text], refused: Iterable[str]) -> None:
        """Record which source text each answer was made from."""
        for message_id, answer in answers.items():
            self.pair.origins.add(message_id, answer, self.messages[message_id].source)
        for message_id in refused:  # Where the source's text stands in for one, the next call must find it outdated.
            self.pair.origins.add(message_id, self.messages[message_id].source, "")

    def reads_back(self, written: "Catalogue", answers: Mapping[str, Text]) -> bool:
        """Return whether the written file has the answers, and every other translation as it was."""
        for message in self.messages.values():
            expected = answers.get(message.id, message.current)
            found = written.messages.get(message.id)
            if expected and not (found and _spaced_alike(expected) <= _spaced_alike(found.current)):
                return False
        return True

    def removed(self) -> list[str]:
        """Return the passages that writing takes out of the target, since the source has deleted theirs."""
        return []

    def unmatched(self) -> list[str]:
        """Return what only the target has, where that stays and a reader would see it."""
        return []

    def faults(self) -> list[str]:
        """Return what the format's own tools would refuse in the target, though it can be read."""
        return []

    def origins(self) -> Iterator[tuple[str, Text, Text]]:
        """Yield the key, translation and source of each message that is up to date."""
        for message in self.messages.values():
            if message.current and not message.outdated:
                yield message.id, message.current, message.source

    def _add(self, message: Message) -> str:
        """Add a message, and return its id, which is made unique."""
        if message.id in self.messages:
            message = message._replace(id=f"{message.id} ({len(self.messages)})")
        origin = self.pair.origins.source_of(message.id, message.current or "")
        if origin and origin != digest(message.source):
            message = message._replace(outdated=True)
        self.messages[message.id] = message
        return message.id


def texts_of(text: Text | None) -> list[str]:
    if isinstance(text, dict):
        return list(text.values())
    return [text] if text else []


def _spaced_alike(text: Text | None) -> set[str]:
    return {" ".join(form.split()) for form in texts_of(text)}
