"""The checks on a translation's wording, which is all of it but its placeholders. Each `check` raises Refused."""

import re
import unicodedata
from collections import Counter
from functools import cache
from typing import Any

from offhand.translate.catalogues.catalogue import Refused
from offhand.translate.languages import Language

_ENOUGH_TO_TELL = 40  # Letters. On fewer, CLD2 errs too often.
_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)?")
_NOT_A_WORD = re.compile(r"\S*[\w][./_\\=@][\w]\S*|--?\w+")  # A path, an address or an option.
_SENTENCE_END = re.compile(r"[.!?؟।](?=\s|$)|[。！？]")
_NUMBER = re.compile(r"\d{1,40}(?:[,.'’\u00a0\u202f ]\d{3}\b){0,9}")
_ENGLISH = re.compile(r"\b(the|this|here|sorry|cannot|unable|translat(?:ed?|ion)|kept|which|would|please)\b")
_LABELLED_TRANSLATION = re.compile(
    r"[^:：]{0,40}(translat|übersetz|tradu|перев[оё]д|翻[訳译譯]|번역|ترجم)[^:：]{0,30}[:：]", re.I
)
_LABEL_ABOUT_LANGUAGE = re.compile(r"[^:]*(translat|locali|language|i18n)[^:]*:", re.I)
# CLD2 spells some codes in its own way, and cannot tell these neighbours apart reliably.
_FAMILIES = ("no nb nn da", "hr bs sr sr-ME sl", "id in ms", "he iw", "zh zh-Hant yue", "es gl ast", "fil tl", "cs sk")


def check_for_remarks(source: str, text: str, language: Language) -> None:
    """Refuse a text in which the model talks about its work, in English or in the language that it writes."""
    is_labelled = _LABELLED_TRANSLATION.match(text) and not _LABEL_ABOUT_LANGUAGE.match(source)
    english = set(_ENGLISH.findall(text.lower())) if language.base not in ("", "en") else set()
    if is_labelled or (len(english) > 1 and not english.issubset(_ENGLISH.findall(source.lower()))):
        raise Refused("it has a remark that is no part of the translation")


def check_sentences(source: str, text: str) -> None:
    for sentence in set(_sentences(source)).intersection(_sentences(text)):
        if ordinary_words(sentence) > 2:
            raise Refused("part of it is not translated")


def check_numbers(source: str, text: str) -> None:
    """Refuse a text that has one number in the place of another. A single digit may be spelled out."""
    old = _numbers(source)
    new = _numbers(text)
    if old - new and new.keys() - old.keys():
        raise Refused(f"the number {max(old - new)} changed")


def check_length(source: str, text: str) -> None:
    old = _size(source)
    new = _size(text)
    breaks_off = _SENTENCE_END.match(source.rstrip()[-1:]) and not _SENTENCE_END.match(text.rstrip()[-1:])
    least = 0.5 if breaks_off or len(_sentences(text)) < len(_sentences(source)) else 0.3
    if (old >= 40 and new < least * old) or (is_sentence(source) and not any(map(str.isalpha, text))):
        raise Refused("much of it is missing")
    if new > 3 * old + 50:
        raise Refused("it says far more than the source")
    if new > 1.5 * old and text.count(text[:10]) > 2 * source.count(source[:10]) + 1:
        raise Refused("it repeats itself")


def check_script(source: str, text: str, language: Language) -> None:
    scripts = language.scripts()
    if not scripts:
        return
    foreign = [letter for letter in _letters_outside((*scripts, "Latn"), text) if letter not in source]
    if len(foreign) > 1 or (foreign and foreign[0] >= "\u3040"):  # From there on, one character is a word.
        raise Refused(f"it has letters of another script ({''.join(foreign[:8])})")
    if "Latn" in scripts or _letters_outside(("Latn",), text):
        return
    plain_words = [word.casefold() for word in _words(text) if len(word) > 3 and word[1:].islower()]
    known = source.casefold()
    if any(word not in known for word in plain_words):
        raise Refused(f"it is not in the script of {language.name}")


def check_language(source: str, text: str, language: Language) -> None:
    """Refuse a text in which the detector finds other languages, and nothing of the right one."""
    # CLD2 takes rare characters for Japanese. Real Japanese has kana, which is another script.
    right = _family(language) | {"ja"} if language.base == "zh" else _family(language)
    found = _languages_in(text, language)
    if not found or right & found.keys():
        return
    # Names and quoted titles that it shares with the source say nothing of its language.
    shared = set(_words(source))
    found = _languages_in(" ".join(word for word in dict.fromkeys(_words(text)) if word not in shared), language)
    if found and not right & found.keys():
        raise Refused(f"it is in {next(iter(found.values()))}, not in {language.name}")


def is_recognised(wording: str, language: Language) -> bool:
    """Return whether the detector finds more of this language in a text than of any other."""
    return next(iter(_languages_in(wording, language)), None) in _family(language)


def is_clearly_in(wording: str, language: Language) -> bool:
    """Return whether a text is in this language, by its script where that is not Latin."""
    if "Latn" in language.scripts():
        return is_recognised(wording, language)
    letters = sum(map(str.isalpha, wording))
    return len(_letters_outside(language.scripts(), wording)) < 0.75 * letters


def is_sentence(wording: str) -> bool:
    """Return whether no other language would say it the same way, as it may a name, an address or a short label."""
    if len(_words(wording)) >= 3 and ordinary_words(wording) >= 2:
        return True
    return len(wording) >= 12 and len(_letters_outside(("Latn",), wording)) >= 8


def is_a_name(wording: str) -> bool:
    """Return whether a text cannot be ordinary words, as "OK" and "GitHub" cannot, and "Save" can."""
    words = _words(wording)
    return not ordinary_words(wording) and not (words and all(word[1:].islower() for word in words))


def ordinary_words(wording: str) -> int:
    """Count the words that are no names: those in lower case, or in a script that has no case."""
    return sum(word == word.lower() for word in _words(wording) if len(word) > 1)


def _words(wording: str) -> list[str]:
    composed = unicodedata.normalize("NFC", wording)  # An accent that stands apart would split its word.
    return _WORD.findall(_NOT_A_WORD.sub(" ", composed))


def _sentences(wording: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(wording) if len(sentence.strip()) > 3]


def _size(wording: str) -> int:
    """Return a text's length, with a Chinese character or a Korean syllable counted as three letters."""
    return sum(3 if "\u3400" <= letter <= "\ud7af" else 1 for letter in " ".join(wording.split()))


def _numbers(wording: str) -> Counter[int]:
    """Return the numbers over nine, in any script's digits and however their thousands are set apart."""
    numbers = [int("".join(filter(str.isdecimal, number))) for number in _NUMBER.findall(wording)]
    return Counter(number for number in numbers if number > 9)


def _languages_in(wording: str, language: Language) -> dict[str, str]:
    """Return the codes and names of a text's languages, the commonest first, or none where that cannot be told."""
    known = _family(language) & _detected_codes()
    if not known or sum(map(str.isalpha, wording)) < _ENOUGH_TO_TELL:
        return {}
    import pycld2

    printable = "".join(letter if letter.isprintable() else " " for letter in wording)  # CLD2 refuses the others.
    hint = language.base if language.base in known else min(known)
    _, _, guesses = pycld2.detect(printable, isPlainText=True, hintLanguage=hint)
    return {code: name.title() for name, code, _, _ in guesses if code != "un"}


@cache
def _family(language: Language) -> set[str]:
    families = map(str.split, _FAMILIES)
    return next((set(codes) for codes in families if language.base in codes), {language.base})


@cache
def _detected_codes() -> set[str]:
    try:
        import pycld2
    except ImportError:  # It has no wheel for some platforms.
        return set()
    return {code for name, code in pycld2.LANGUAGES if name in pycld2.DETECTED_LANGUAGES}


def _letters_outside(scripts: tuple[str, ...], text: str) -> list[str]:
    return list(_other_letter(scripts).findall(text))


@cache
def _other_letter(scripts: tuple[str, ...]) -> Any:
    import regex

    allowed = "".join(rf"\p{{Script={script}}}" for script in (*scripts, "Common", "Inherited"))
    return regex.compile(rf"[^\P{{Letter}}{allowed}]")
