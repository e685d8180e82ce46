"""Find known secrets by their values alone, for output that has lost their labels."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from offhand.secrets.mask_rules import Span
from offhand.secrets.mask_values import is_distinctive

SHORTEST = 4
_WORD = re.compile(r"\w+")
_FIELD = re.compile(r"[^\s=:,;]+")  # What `cut` or `awk` may leave of a value.


class KnownValues:
    """Each is filed under its longest word, so that one pass over a text finds any number of them."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self._by_word: defaultdict[str, list[str]] = defaultdict(list)
        for value in values:
            self._by_word[max(_WORD.findall(value), key=len, default="")].append(value)

    def spans(self, text: str) -> Iterator[Span]:
        if not self._by_word or self._by_word.keys().isdisjoint(_WORD.findall(text)):  # Most texts, and far quicker.
            return
        for word in _WORD.finditer(text):
            for value in self._by_word.get(word[0], ()):
                start = word.start() - value.index(word[0])
                if start >= 0 and text.startswith(value, start):
                    yield start, start + len(value)


def telling_values(secrets: Collection[str], shown: str) -> KnownValues:
    """Return the secrets and their distinctive parts, less plain words that stand in `shown`, such as `postgres`."""
    plain = {secret for secret in secrets if len(secret) >= SHORTEST and not is_distinctive(secret)}
    words = "\n".join(set(shown.split()))  # A fraction of the text.
    plain -= {words[start:end] for start, end in KnownValues(plain).spans(words)}
    parts = {part for secret in secrets for part in (secret, *_FIELD.findall(secret))}
    return KnownValues(plain.union(filter(is_distinctive, parts)))
