"""Whether a text is in the language that it should be in."""

import re
import unicodedata
from collections import Counter
from functools import cache
from typing import Any

from offhand.formats.languages import Language

ENOUGH_TO_TELL = 40  # Letters. On fewer, CLD2 errs too often.
_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)?")
_NOT_A_WORD = re.compile(r"\S*[\w][./_\\=@][\w]\S*|--?\w+")  # A path, an address or an option.
_WIDE = re.compile("[\u3400-\ud7af]")
_SENTENCE_END = re.compile(r"[.!?؟।](?=\s|$)|[。！？]")
_NUMBER = re.compile(r"\d{1,40}(?:[,.'’\u00a0\u202f ]\d{3}\b){0,9}")
_ENGLISH = re.compile(r"\b(the|this|here|sorry|cannot|unable|translat(?:ed?|ion)|kept|which|would|please)\b")
_LABELLED_TRANSLATION = re.compile(
    r"[^:：]{0,40}(translat|übersetz|tradu|перев[оё]д|翻[訳译譯]|번역|ترجم)[^:：]{0,30}[:：]", re.I
)
_LABEL_ABOUT_LANGUAGE = re.compile(r"[^:]*(translat|locali|language|i18n)[^:]*:", re.I)
# CLD2 spells some codes in its own way, and cannot tell these neighbours apart reliably.
_FAMILIES = ("no nb nn da", "hr bs sr sr-ME sl", "id in ms", "he iw", "zh zh-Hant yue", "es gl ast", "fil tl", "cs sk")


def words_in(wording: str) -> list[str]:
    composed = unicodedata.normalize("NFC", wording)  # An accent that stands apart would split its word.
    return _WORD.findall(_NOT_A_WORD.sub(" ", composed))


def ordinary_words(wording: str) -> int:
    """Those that are no names: in lower case, or in a script that has no case."""
    return sum(word == word.lower() for word in words_in(wording) if len(word) > 1)


def could_be_ordinary(wording: str) -> bool:
    """A label such as "Save" could be a word as well as a name. "OK" and "GitHub" could not."""
    words = words_in(wording)
    return bool(words) and all(word[1:].islower() for word in words)


def is_sentence(wording: str) -> bool:
    """Unlike a name, an address or a short label, no other language would say it the same way."""
    if len(words_in(wording)) >= 3 and ordinary_words(wording) >= 2:
        return True
    return len(wording) >= 12 and not wording.isascii() and len(_letters_outside(("Latn",)).findall(wording)) >= 8


def size(wording: str) -> int:
    """Its length, with a Chinese character or a Korean syllable counted as the three letters that it is worth."""
    text = " ".join(wording.split())
    return len(text) + 2 * len(_WIDE.findall(text))


def sentences(wording: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(wording) if len(sentence.strip()) > 3]


def ends_a_sentence(wording: str) -> bool:
    return bool(_SENTENCE_END.match(wording.rstrip()[-1:]))


def has_a_remark(source: str, text: str, language: Language) -> bool:
    """Whether the model talks about its work, in English or in the language that it writes."""
    if _LABELLED_TRANSLATION.match(text) and not _LABEL_ABOUT_LANGUAGE.match(source):
        return True
    english = set(_ENGLISH.findall(text.lower())) if language.base not in ("", "en") else set()
    return len(english) > 1 and not english.issubset(_ENGLISH.findall(source.lower()))


def loops(source: str, text: str) -> bool:
    ends = [(side[:10], side[-10:]) for side in (source, text)]
    repeats = [max(map(side.count, pieces)) for side, pieces in zip((source, text), ends, strict=True)]
    return len(text) > len(source) * 1.5 and repeats[1] > 2 * repeats[0] + 1


def numbers(wording: str) -> Counter[str]:
    """In any script's digits, and however their thousands are set apart."""
    return Counter(str(int(re.sub(r"\D", "", number))) for number in _NUMBER.findall(wording))


def wrong_script(source: str, text: str, language: Language) -> str | None:
    scripts = language.scripts()
    if not scripts or (text.isascii() and "Latn" in scripts):
        return None
    foreign = [letter for letter in _letters_outside((*scripts, "Latn")).findall(text) if letter not in source]
    if len(foreign) > 1 or (foreign and foreign[0] >= "\u3040"):
        return f"it has letters of another script ({''.join(foreign[:8])})"
    if "Latn" in scripts or _letters_outside(("Latn",)).search(text):
        return None
    known = "".join(words_in(source)).casefold()
    new_words = [word for word in words_in(text) if len(word) > 3 and word.casefold() not in known]
    if any(word[1:].islower() for word in new_words):
        return f"it is not in the script of {language.name}"
    return None


def can_tell(language: Language) -> bool:
    return _detector() is not None and bool(_family(language) & _known_codes())


def other_language(wording: str, language: Language) -> str | None:
    """Return the name of the language that a text is in, if none of it is in the right one."""
    found = _languages_in(wording, language)
    # CLD2 takes rare characters for Japanese. Real Japanese has kana, which is another script.
    right = _family(language) | {"ja"} if language.base == "zh" else _family(language)
    return next(iter(found.values())) if found and right.isdisjoint(found) else None


def is_recognised(wording: str, language: Language) -> bool:
    """Return whether the detector finds this language in a text, and more of it than of any other."""
    return next(iter(_languages_in(wording, language)), None) in _family(language)


def _languages_in(wording: str, language: Language) -> dict[str, str]:
    """Return the codes and names of a text's languages, the commonest first, or none where that cannot be told."""
    if not can_tell(language) or sum(map(str.isalpha, wording)) < ENOUGH_TO_TELL:
        return {}
    hint = language.base if language.base in _known_codes() else min(_family(language) & _known_codes())
    _, _, guesses = _detector().detect(_printable(wording), isPlainText=True, hintLanguage=hint)
    return {code: name.title() for name, code, _, _ in guesses if code != "un"}


def is_clearly_in(wording: str, language: Language) -> bool:
    if "Latn" not in language.scripts():
        own_letters = len(_letters_outside(("Latn",)).findall(wording))
        return own_letters > sum(map(str.isalpha, wording)) / 4 and not wrong_script("", wording, language)
    if not can_tell(language):
        return False
    reliable, _, guesses = _detector().detect(_printable(wording), isPlainText=True)
    return bool(reliable) and guesses[0][1] in _family(language)


def _printable(text: str) -> str:
    """CLD2 refuses control characters."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else " " for letter in text)


@cache
def _family(language: Language) -> set[str]:
    families = map(str.split, _FAMILIES)
    return next((set(codes) for codes in families if language.base in codes), {language.base})


@cache
def _detector() -> Any:
    """None on a platform for which pycld2 has no wheel."""
    try:
        import pycld2
    except ImportError:
        return None
    return pycld2


@cache
def _known_codes() -> set[str]:
    detected = set(_detector().DETECTED_LANGUAGES)
    return {code for name, code in _detector().LANGUAGES if name in detected}


@cache
def _letters_outside(scripts: tuple[str, ...]) -> Any:
    import regex

    allowed = "".join(rf"\p{{Script={script}}}" for script in (*scripts, "Common", "Inherited"))
    return regex.compile(rf"[^\P{{Letter}}{allowed}]")
