"""Whether a value could be a secret, judged by its characters and its label."""

import base64
import re
from functools import lru_cache

from offhand.secrets.mask_rules import LABELS, VALUES, Bar, compiled

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-zñ]+|\d+|[^\W\da-zA-Z_]+")
_PLAIN_WORD = re.compile(r"\W*[^\W\d_]+(?:['’/-][^\W\d_]+)*\W*")
_NAME = re.compile(r"[:@$*&-]*[A-Za-z]+(?:(?:[-_.:/]+|#(?=[a-z_]+$))[A-Za-z]+)*(?:-\d)?[-_.:,;?]?|[a-z]+!")
_SPEAKABLE = re.compile(
    r"(?<![a-z])[A-Z]?(?=[a-z]{3})(?:[b-df-hj-np-tv-xz]{0,3}[aeiouy]{1,2})+[b-df-hj-np-tv-xz]{0,3}(?![a-z])"
)
_CHANGE = re.compile(r"(?=[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z](?![a-z]{2})|\w[!@#%^&*|~]|[!@#%^&*|~]\w)")
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4})+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")


def lowered(text: str) -> str:
    """Return the text in lower case, with every character in its place."""
    return text.replace("İ", "I").lower()  # The one letter whose lower case is longer.


def words(label: str) -> str:
    return " ".join(_WORD.findall(label)).lower()


@lru_cache(maxsize=4096)
def bar_of(label: str) -> Bar | None:
    """What a value under this label must look like to be a secret. None if the label names no secret."""
    spoken = words(label)
    if compiled(LABELS["about"]).search(spoken):
        return None
    if label.isupper() and spoken.endswith(" token"):  # A variable, and not a parser's token.
        return Bar.LITERAL
    for bar in (Bar.LITERAL, Bar.MIXED, Bar.RANDOM):
        if compiled(LABELS[bar.name.lower()]).search(spoken):
            return bar
    return None


@lru_cache(maxsize=64)  # Several rules may find the same value.
def clears(bar: Bar, value: str) -> bool:
    if bar is Bar.ANY:
        return True
    if _is_noise(value):
        return True
    if len(value) < 4 or is_reference(value):
        return False
    if bar is Bar.LITERAL:
        return not is_sentence(value)
    if bar is Bar.MIXED:
        return is_mixed(value)
    return is_random(value)


def _is_noise(value: str) -> bool:
    """A long key drawn from the whole keyboard. By chance it may hold a space, or what starts a reference."""
    if len(value) < 32 or value.count(" ") * 12 > len(value) or "OFFHAND_MASK" in value:
        return False
    return len(set(value) & set("!@#$%^&*(+=|~<;")) > 2 and is_random(value.replace(" ", ""))


def is_reference(value: str) -> bool:
    return bool(compiled(VALUES["reference"]).search(value))


def is_sentence(value: str) -> bool:
    """Words for a person to read. A passphrase has no capital to start it, and does not speak of passwords."""
    if "\\u0" in value or re.fullmatch(r"[A-Z][a-z]+[.:?]", value):
        return True
    if not value.isascii() and not re.search(r"[\d!@#$%&*]\w|\d$", value):
        return True
    parts = value.split()
    plain_words = [part for part in parts if _PLAIN_WORD.fullmatch(part)]
    is_mostly_words = len(plain_words) * 3 >= len(parts) * 2
    if len(parts) < 2 or not is_mostly_words:
        return False
    return not value[0].islower() or value.endswith((".", ":", "?")) or any(map(bar_of, parts))


def is_name(value: str) -> bool:
    """A word, or words joined as in an identifier."""
    return bool(_NAME.fullmatch(value)) and not is_random(value)


def is_mixed(value: str) -> bool:
    if len(value) < 6 or is_sentence(value) or " " in value or is_name(value):
        return False
    has_letters = bool(re.search("[A-Za-z]{2}", value))
    return is_random(value) or (has_letters and bool(re.search(r"[\d!@#%^&*]", value)))


def is_distinctive(value: str) -> bool:
    """Whether a secret is unlikely to stand anywhere by chance."""
    return len(value) >= 8 and is_mixed(value)


@lru_cache(maxsize=64)
def is_random(value: str) -> bool:
    """Letters, digits and cases change far more often in a generated key than in any name."""
    if len(value) < 12 or " " in value or "\\u" in value or not value.isascii():
        return False
    sample = value[:64]
    changes = len(_CHANGE.findall(sample))
    if changes < 3 or changes * 10 < len(sample):
        return False
    return sum(map(len, _SPEAKABLE.findall(sample))) * 2 < len(sample)


def decoded(value: str) -> str:
    """The text that this is the base64 of, or nothing."""
    if not _BASE64.fullmatch(value):
        return ""
    text = base64.b64decode(value).decode("latin-1")
    if text.isascii() and "".join(text.split()).isprintable():
        return text
    return ""
